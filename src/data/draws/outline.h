/* Telling from a text file's first lines how it is laid out. */
#ifndef TK_DATA_DRAWS_OUTLINE_H
#define TK_DATA_DRAWS_OUTLINE_H

#include "data/draws/draws.h"
#include "data/draws/fields.h"

/* Rows to look at. */
enum { TK_OUTLINE_ROWS = 24 };

typedef struct tk_outline {
    tk_dialect dialect;
    size_t width;
    const tk_line *header;  /* in the batch, or NULL */
    size_t body;            /* the batch's first line after the header and any titles */
    bool header_is_numbers; /* as pandas writes for an array */
    bool header_is_short;   /* it has no cell above the row names, as R's write.table has it */
    bool first_counts_rows; /* the first column goes up by one a row */
} tk_outline;

tokui_status tk_outline_of(const tk_lines *lines, const tk_draws_request *request,
                           tk_outline *outline, tokui_error *err);

#endif
