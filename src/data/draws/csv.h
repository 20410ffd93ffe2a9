/* Draws as delimited text, a row each: Stan's CSV, or a plain table. */
#ifndef TK_DATA_DRAWS_CSV_H
#define TK_DATA_DRAWS_CSV_H

#include "data/draws/outline.h"
#include "data/draws/stan.h"

typedef struct tk_csv {
    const tk_draws_request *request;
    tk_lines lines;
    tk_outline outline;
    tk_stan_settings settings;
    bool is_stan;
    bool has_approximation; /* a column holds the density of one */
} tk_csv;

/* Reads up to the first rows. Close it after a failure too. */
tokui_status tk_csv_open(tk_draws_input *input, const tk_draws_request *request, tk_csv *csv,
                         tokui_error *err);

/* Adds the file's chains to the rows of `draws`. */
tokui_status tk_csv_read(tk_csv *csv, tk_given_draws *draws, tokui_error *err);

void tk_csv_close(tk_csv *csv);

#endif
