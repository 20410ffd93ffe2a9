/* Choosing the columns of a text file that hold log-likelihoods. */
#ifndef TK_DATA_DRAWS_COLUMNS_H
#define TK_DATA_DRAWS_COLUMNS_H

#include "data/draws/outline.h"

enum { TK_COLUMN_UNUSED = -1, TK_COLUMN_CHAIN = -2 };

typedef struct tk_column_choice {
    size_t width, n;
    int32_t *targets; /* each column's observation, or one of the above */
    int32_t *runs;    /* how many columns from each on are all unused, or observations in order */
    bool has_chain;
    bool guessed_row_numbers; /* the first column is left out for its values, not for its name */
} tk_column_choice;

bool tk_header_has(const tk_outline *outline, const char *name);

/* Takes the requested variables; else log_lik; else, unless the file is Stan's, every column that
 * does not number the rows. Fills in `labels` unless it is NULL. */
tokui_status tk_columns_choose(const tk_outline *outline, const char *variables, bool is_stan,
                               tk_arena *arena, tk_column_choice *columns,
                               tk_observation_labels *labels, tokui_error *err);

#endif
