/* Numbers that are written with a unit, a currency or a per cent sign. */
#ifndef TK_DATA_UNITS_H
#define TK_DATA_UNITS_H

#include <stdbool.h>

enum { TK_UNIT_BYTES = 32, TK_AMOUNT_BYTES = 64 };

typedef struct tk_amount {
    char number[TK_AMOUNT_BYTES]; /* as it is written, with its sign */
    char unit[TK_UNIT_BYTES];
} tk_amount;

/* False for a bare number, and for labels such as g1, 2b and 3rd. */
bool tk_cell_amount(const char *cell, tk_amount *amount);

/* Whatever the letter case, and in the singular or the plural. */
bool tk_same_unit(const char *a, const char *b);

#endif
