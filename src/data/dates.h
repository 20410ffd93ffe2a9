/* Dates and times as numbers of days since 1 January 1970. */
#ifndef TK_DATA_DATES_H
#define TK_DATA_DATES_H

#include <stdbool.h>
#include <stddef.h>

/* The ways of writing a date that are known. Day first and month first are different ones. */
enum { TK_DATE_FORMS = 20 };

/* A time of day may follow, with an offset from UTC. */
bool tk_cell_date(const char *cell, size_t form, double *days);

#endif
