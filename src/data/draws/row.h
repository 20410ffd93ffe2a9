/* One line of a text file as one draw. */
#ifndef TK_DATA_DRAWS_ROW_H
#define TK_DATA_DRAWS_ROW_H

#include "data/draws/columns.h"
#include "simd/decimals.h"

typedef struct tk_row_format {
    tk_dialect dialect;
    tk_column_choice columns;
    const char *const *labels; /* or NULL */
    bool from_prior;
    const tk_decimals_kernels *kernels;
} tk_row_format;

/* Writes columns.n values, and `*chain` if a column gives it. `draw` is for the error, which does
 * not name the file or the line. */
tokui_status tk_row_parse(const tk_row_format *format, const tk_line *line, size_t draw,
                          double *values, double *chain, tokui_error *err);

#endif
