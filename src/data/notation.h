/* Columns of numbers that are not written as bare numbers. */
#ifndef TK_DATA_NOTATION_H
#define TK_DATA_NOTATION_H

#include "data/table.h"
#include "data/units.h"

typedef struct tk_notation {
    enum { TK_BARE, TK_DATES, TK_AMOUNTS } kind; /* of most cells; bare too where they are labels */
    size_t date_form;
    size_t ambiguous_row;     /* a date that another form, as good, reads otherwise; or SIZE_MAX */
    char unit[TK_UNIT_BYTES]; /* of the first amount */
} tk_notation;

/* O(rows), and O(1) for a column that starts with bare numbers or labels. */
tk_notation tk_notation_of(const tokui_table *table, size_t column);

#endif
