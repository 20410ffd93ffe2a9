/* A model's outputs as the columns of a Stan CSV file, which numbers its indices and lays each
 * matrix out by column. */
#ifndef TK_REPORT_STAN_NAMES_H
#define TK_REPORT_STAN_NAMES_H

#include "base/arena.h"

typedef struct tk_stan_column {
    size_t output;
    const char *name; /* such as "z.3" for "z[Harvard]" */
} tk_stan_column;

/* One for each name, in the file's order. Check the arena. */
tk_stan_column *tk_stan_columns(const char *const *names, size_t count, tk_arena *arena);

#endif
