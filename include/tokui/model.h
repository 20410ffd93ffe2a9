/* Models of your own, as functions. */
#ifndef TOKUI_MODEL_H
#define TOKUI_MODEL_H

#include "tokui/fit.h"

/** A model of `n` observations on `dim` unconstrained parameters w.
 *
 *  Each function returns 0, or nonzero to end the run. A density of -infinity or NaN turns down
 *  that point alone. `gradient` may be NULL; else it receives `dim` numbers. Several threads call
 *  the functions at once; with `threads` at 1 in the options, only the calling thread does. */
typedef struct tokui_model {
    size_t size;
    const char *name;
    size_t dim, n;
    void *user;

    /** Normalised, and with the Jacobian of any transform to w. */
    int (*log_prior)(void *user, const double *w, double *value, double *gradient);

    /** The sum over all observations, with every constant. */
    int (*log_lik)(void *user, const double *w, double *value, double *gradient);

    /* Optional from here on. */

    int improper; /* the prior is not normalised, so there is no free energy */
    const char *const *parameter_names;

    /** The log-likelihood of each of `count` observations. Without it, no LOO and no WAIC. */
    int (*pointwise)(void *user, const double *w, const size_t *rows, size_t count, double *values);

    /** The sum over `count` observations, for minibatches and for refits. */
    int (*log_lik_of)(void *user, const double *w, const size_t *rows, size_t count, double *value,
                      double *gradient);

    /** A draw from the prior that depends on `seed` alone. Without it, the prior is sampled. */
    int (*draw_prior)(void *user, uint64_t seed, double *w);

    const double *start; /* where chains start, in place of a random point near the origin */

    /** The values that summaries and draws show in place of w; `parameter_names` then names these.
     */
    size_t output_count;
    int (*outputs)(void *user, const double *w, double *values);

    /** Nonzero where log_prior lacks its constant, but has a finite integral. The free energy is
     *  then that of the normalised prior, and only the ladder gives it. */
    size_t unnormalised;
} tokui_model;
#define TOKUI_MODEL_INIT                                                                           \
    {                                                                                              \
        .size = sizeof(tokui_model)                                                                \
    }

/** tokui_compare for `count` models of the same observations. */
TOKUI_API tokui_status tokui_compare_models(const tokui_model *const *models, size_t count,
                                            const tokui_options *options, tokui_result **result,
                                            tokui_error *err);

/** tokui_fit for a model of your own. `user` must outlive the posterior. */
TOKUI_API tokui_status tokui_fit_model(const tokui_model *model, const tokui_options *options,
                                       tokui_result **result, tokui_posterior **posterior,
                                       tokui_error *err);

#endif
