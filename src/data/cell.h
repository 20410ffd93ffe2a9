/* What one cell's text means. */
#ifndef TK_DATA_CELL_H
#define TK_DATA_CELL_H

#include <stdbool.h>

#include "base/error.h"

/* Whatever the letter case. `words` ends with NULL. */
bool tk_cell_is_one_of(const char *cell, const char *const *words);

/* What a spreadsheet saves for one, such as #DIV/0! or #WERT!. It counts as missing. */
bool tk_cell_is_failed_formula(const char *cell);

/* That, or #N/A or one of its translations. A line that starts with one is no comment. */
bool tk_cell_is_spreadsheet_error(const char *cell);

bool tk_cell_is_missing(const char *cell);

/* Reads a number written with this decimal mark, and perhaps thousands separators. */
bool tk_cell_number(const char *cell, char decimal, double *value);

/* Refuses a caller's mark unless it is a point, a comma, or 0 for either. */
tokui_status tk_check_decimal(char decimal, tokui_error *err);

/* Reads yes/no or true/false as 1/0. */
bool tk_cell_truth(const char *cell, double *value);

#endif
