/* The criteria from another sampler's draws of the pointwise log-likelihood.
 *
 * Make a tokui_loo, give it each model's draws in one of four ways, and finish it. After a failure
 * it can only be freed. One thread at a time may use it. */
#ifndef TOKUI_LOO_H
#define TOKUI_LOO_H

#include "tokui/evidence.h"

typedef struct tokui_loo tokui_loo;

typedef struct tokui_loo_options {
    size_t size;
    size_t threads; /* 0 means one for each processor */
    uint64_t seed;  /* of the bootstrap in pseudo-BMA+ */
    double r_eff;   /* 0 estimates it where the draws have chains, and takes 1 elsewhere */
    /* To leave out groups: a label for each observation, in the first model's order. Give them as
     * strings, or as a file with one a line, or as a file and a column of the table in it. */
    const char *const *groups;
    size_t group_count;
    const char *groups_file, *groups_column;
    const char *encoding;    /* of text files: an iconv name; NULL means UTF-8 */
    tokui_progress progress; /* runs from 0 to 1 in each call */
    void *user;
} tokui_loo_options;
#define TOKUI_LOO_OPTIONS_INIT                                                                     \
    {                                                                                              \
        .size = sizeof(tokui_loo_options), .seed = 1                                               \
    }

typedef enum tokui_number_type { TOKUI_FLOAT64, TOKUI_FLOAT32 } tokui_number_type;

/** One dimension of a grid of observations, as xarray has it. */
typedef struct tokui_dimension {
    const char *name;
    size_t length;
    const char *const *coordinates; /* in UTF-8; NULL counts from 0 */
} tokui_dimension;

/** An array of log-likelihoods, borrowed for the length of a call. */
typedef struct tokui_log_lik {
    size_t size;
    const void *values;
    tokui_number_type type;
    size_t chains; /* 0 for draws that are not in the order of Markov chains */
    size_t draws;  /* in each chain */
    size_t observations;
    /* In bytes, as NumPy has them. All 0 means values[chain][draw][observation]. */
    ptrdiff_t chain_stride, draw_stride, observation_stride;
    const char *const *labels; /* one an observation, in UTF-8; or NULL */
    const double *r_eff;       /* one an observation; or NULL. For tokui_loo_add_observations */
    size_t chain;              /* for tokui_loo_add_draws, where chains come one after another */
    /* The block as one variable on a grid, whose last dimension varies fastest. Its observations
     * then pair across models as NetCDF's do, and `labels` only name them. Or NULL. */
    const tokui_dimension *dimensions;
    size_t dimension_count;
    const double *observed; /* the data, one an observation, to check that models share them */
} tokui_log_lik;
#define TOKUI_LOG_LIK_INIT                                                                         \
    {                                                                                              \
        .size = sizeof(tokui_log_lik)                                                              \
    }

typedef struct tokui_draws_options {
    size_t size;
    char separator;       /* of CSV; 0 tells it from the file */
    char decimal;         /* likewise */
    const char *variable; /* of Stan CSV or NetCDF; "a,b" joins two. NULL finds it */
    /* The Stan CSV that generated quantities were made from, which tells their warm-up. NULL takes
     * the file that they name. */
    const char *fitted_params;
} tokui_draws_options;
#define TOKUI_DRAWS_OPTIONS_INIT                                                                   \
    {                                                                                              \
        .size = sizeof(tokui_draws_options)                                                        \
    }

/** `options` may be NULL, and nothing that it points to need outlive the call. */
TOKUI_API tokui_status tokui_loo_new(const tokui_loo_options *options, tokui_loo **loo,
                                     tokui_error *err);

/** Ends the model so far, if any, and names the next. NULL names it by its file or its number. */
TOKUI_API tokui_status tokui_loo_begin_model(tokui_loo *loo, const char *name, tokui_error *err);

/** Declares that the draws from here on are from prior times likelihood^beta. A model with draws at
 *  beta = 1/log n gets WBIC and lambda; one with draws at several from 0 to 1, the free energy. */
TOKUI_API tokui_status tokui_loo_set_beta(tokui_loo *loo, double beta, tokui_error *err);

/** All the draws of some further observations, or of all of them. They are not copied, unless there
 *  are groups or a beta. */
TOKUI_API tokui_status tokui_loo_add_observations(tokui_loo *loo, const tokui_log_lik *block,
                                                  tokui_error *err);

/** Further draws of all the observations: of every chain at once, or, with `chains` = 1, of chain
 *  number `chain`, counting up from 0. They are kept in memory or in a temporary file. */
TOKUI_API tokui_status tokui_loo_add_draws(tokui_loo *loo, const tokui_log_lik *block,
                                           tokui_error *err);

/** Stan CSV, plain CSV, .npy or ArviZ's NetCDF, gzipped or not; "-" is standard input. Stan
 *  files in a row are chains of one model. Any other file that follows draws starts a model of its
 *  own. `options` may be NULL. */
TOKUI_API tokui_status tokui_loo_add_file(tokui_loo *loo, const char *path,
                                          const tokui_draws_options *options, tokui_error *err);

/** A whole model, from a sample with `n` and `pointwise`. Observations of high Pareto k are
 * repaired by moment matching. The density needs no constants. There may be no groups and no beta.
 */
TOKUI_API tokui_status tokui_loo_add_sample(tokui_loo *loo, const tokui_sample *sample,
                                            tokui_error *err);

/** Ends the last model and compares them all. The result outlives `loo`. Observations are paired
 *  across models by label, or else by position. That gives the warning "paired_by_position", unless
 *  all the draws came from memory and without labels. */
TOKUI_API tokui_status tokui_loo_finish(tokui_loo *loo, tokui_result **result, tokui_error *err);

TOKUI_API void tokui_loo_free(tokui_loo *loo);

/** What to estimate for each observation as if it had been left out, and where to put it. */
typedef struct tokui_loo_query {
    size_t size;
    /* "log_weights", which are normalised; "mean", "variance", "sd" or "quantile" of `values`; or
     * "pit", the probability that `values` give to less than log_lik->observed. */
    const char *kind;
    /* Replicates or any other function of the draws, for the same draws and observations as the
     * log-likelihood, with or without chains. Not needed for the weights. */
    const tokui_log_lik *values;
    const double *probabilities; /* of the quantiles */
    size_t probability_count;
    /* Each observation's estimates in turn: one; one a probability; or for the weights one a draw,
     * chain after chain. `mcse` is as long or NULL, and is not written for the weights. */
    double *estimates, *mcse;
    double *pareto_k, *n_eff; /* one an observation, or NULL */
} tokui_loo_query;
#define TOKUI_LOO_QUERY_INIT                                                                       \
    {                                                                                              \
        .size = sizeof(tokui_loo_query)                                                            \
    }

/** Answers a query by Pareto-smoothed importance sampling; it needs no tokui_loo. `options` may be
 *  NULL, and has no groups; its seed breaks the ties of PIT values. Unless `warnings` is NULL it
 *  receives lines of a code, a blank and a message, or no lines, for tokui_text_free. */
TOKUI_API tokui_status tokui_loo_expect(const tokui_log_lik *log_lik, const tokui_loo_query *query,
                                        const tokui_loo_options *options, char **warnings,
                                        tokui_error *err);

#endif
