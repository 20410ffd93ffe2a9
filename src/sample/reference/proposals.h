/* Independent draws from a reference, weighed against a model. */
#ifndef TK_SAMPLE_REFERENCE_PROPOSALS_H
#define TK_SAMPLE_REFERENCE_PROPOSALS_H

#include "criteria/importance.h"
#include "sample/draws.h"
#include "sample/reference/mixture.h"

/* Starts with its first five fields. Its arrays live in its arena. */
typedef struct tk_proposals {
    const tk_model *model;
    double beta;
    tk_reference_mixture reference;
    tk_random random;
    bool keeps_points;

    tk_arena arena;
    size_t count;
    double *w; /* with `keeps_points` */
    tk_density *densities;
    double *log_ratios; /* of prior x likelihood^beta to the reference; never NaN */
    tk_controls *controls;
    struct tk_proposer *proposers;
} tk_proposals;

/* Draws until there are `count`, on all threads, each a step of the pool's stage. If that is cut
 * short by a stop, or after `at_least` by the time allowed, it gives TOKUI_ECANCELLED and keeps the
 * draws that were made. */
tokui_status tk_proposals_extend(tk_proposals *proposals, size_t count, size_t at_least,
                                 tk_pool *pool, tokui_error *err);

/* Sets each part's share of the target's mass, as the proposals show it. They keep their points. */
tokui_status tk_proposals_masses(const tk_proposals *proposals, double *masses, tokui_error *err);

/* Assigns the proposals to `draws->chains` chains of the independence sampler, and keeps
 * `draws->length` evenly spaced states of each, in `arena`. There must be that many. */
tokui_status tk_proposals_to_chains(const tk_proposals *proposals, tk_arena *arena, tk_draws *draws,
                                    tokui_error *err);

/* The mean of the loss, minus the log-likelihood, and beta^2 times its variance. */
tokui_status tk_proposals_loss(const tk_proposals *proposals, tk_estimate *mean_loss,
                               tk_estimate *lambda_hat, tokui_error *err);

#endif
