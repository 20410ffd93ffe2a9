/* What the comments of a Stan CSV file say about its rows. CmdStan's and RStan's are understood. */
#ifndef TK_DATA_DRAWS_STAN_H
#define TK_DATA_DRAWS_STAN_H

#include "data/draws/lines.h"
#include "platform/files.h"

/* Starts as {0}. */
typedef struct tk_stan_settings {
    bool seen; /* whether any comment was Stan's */
    char model[128], method[32];
    char fitted_params[TK_PATH_BYTES]; /* the run that generated quantities were made from */
    size_t samples, iterations, warmup, thin, chains, id;
    bool saves_warmup, fixed_parameters;
} tk_stan_settings;

void tk_stan_read_comment(tk_stan_settings *settings, const tk_line *comment);

/* Whether the comment is the one that follows the warm-up. */
bool tk_stan_ends_warmup(const tk_line *comment);

/* The rows that come before the draws: saved warm-up, or the mean of a variational fit. */
size_t tk_stan_leading_rows(const tk_stan_settings *settings);

/* The draws of a complete run; 0 where it is not known. */
size_t tk_stan_planned_draws(const tk_stan_settings *settings);

/* Whether the draws come from an approximation, not from a Markov chain. */
bool tk_stan_is_approximate(const tk_stan_settings *settings);

/* Whether the rows are the steps of an optimiser. */
bool tk_stan_is_optimum(const tk_stan_settings *settings);

/* Whether each row was computed from a row of another run, warm-up and all. */
bool tk_stan_is_generated(const tk_stan_settings *settings);

/* Gives generated quantities, which are in the file `name`, the method and lengths of the run that
 * they were made from. That is the file `given`; or for NULL the one that their comments name, at
 * that path or beside them. Leaves them as they are if there is no such run. */
tokui_status tk_stan_inherit(tk_stan_settings *settings, const char *name, const char *given,
                             tokui_error *err);

#endif
