/* The free energy from another sampler's draws of the posterior and its log density. */
#ifndef TOKUI_EVIDENCE_H
#define TOKUI_EVIDENCE_H

#include "tokui/result.h"

/** Draws of a posterior, with the density that they come from. All is borrowed for one call. */
typedef struct tokui_sample {
    size_t size;
    const char *name;
    size_t chains, draws, dim; /* `draws` in each chain */
    const double *values;      /* [chain][draw][parameter] */
    void *user;

    /** The log of prior times likelihood, with every constant, at `count` points of `dim` numbers.
     *  `gradients` is NULL or receives as many. -infinity or NaN marks a point outside the support.
     *  Only the calling thread calls it. It returns 0, or nonzero to end the run. */
    int (*log_density)(void *user, const double *points, size_t count, double *values,
                       double *gradients);
    size_t has_gradient; /* 0 if `gradients` must always be NULL */

    /* Optional from here on. */

    const double *lower, *upper; /* each parameter's bounds, which may be infinite */
    const char *const *parameter_names;
    size_t n; /* the number of observations, so that a comparison can check it */

    /** What is known against the constants, as a clause that says what to do. With `improper` there
     *  is no free energy; with `unnormalised` it is put in doubt. */
    const char *improper, *unnormalised;

    /** The text of the Stan program that gives the density, to be searched for such faults. */
    const char *stan_program;
    size_t stan_propto;  /* nonzero if Stan is leaving out the constants of `~` statements */
    size_t stan_trusted; /* nonzero to search for nothing else */

    /** For tokui_loo_add_sample: the log-likelihood of each of the `n` observations at one point.
     */
    int (*pointwise)(void *user, const double *point, double *values);
} tokui_sample;
#define TOKUI_SAMPLE_INIT                                                                          \
    {                                                                                              \
        .size = sizeof(tokui_sample)                                                               \
    }

typedef struct tokui_evidence_options {
    size_t size;
    uint64_t seed;
    size_t threads;   /* for fitting the reference; 0 means one for each processor */
    double precision; /* the Monte Carlo error of the free energy to run until; 0 means 0.1 */
    size_t budget;    /* of evaluations of the density; 0 means 500,000 */
    tokui_progress progress;
    void *user;
} tokui_evidence_options;
#define TOKUI_EVIDENCE_OPTIONS_INIT                                                                \
    {                                                                                              \
        .size = sizeof(tokui_evidence_options), .seed = 1                                          \
    }

/** A result of one model, with "free_energy" and "mcse_free_energy". `options` may be NULL. */
TOKUI_API tokui_status tokui_evidence(const tokui_sample *sample,
                                      const tokui_evidence_options *options, tokui_result **result,
                                      tokui_error *err);

/** Ranks the models of `count` results by their free energies. Each is given as the text of
 *  tokui_result_json, and may come from tokui_compare too. `names`, or any of them, may be NULL;
 *  else it renames that result's one model. */
TOKUI_API tokui_status tokui_evidence_compare(const char *const *results, const char *const *names,
                                              size_t count, tokui_result **result,
                                              tokui_error *err);

#endif
