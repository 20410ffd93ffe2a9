/* A model with its group effects integrated out, as a model of theta alone. */
#ifndef TK_EFFECTS_MARGINAL_H
#define TK_EFFECTS_MARGINAL_H

#include "base/pool.h"
#include "effects/likelihood.h"
#include "sample/draws.h"

typedef struct tk_marginal_model tk_marginal_model;

/* The model interface under one rule. It offers evaluate, draw_prior and log_prior_mass. */
typedef struct tk_marginal_view {
    tk_model base;
    const tk_marginal_model *whole;
    tk_rule rule;
} tk_marginal_view;

struct tk_marginal_model {
    const tk_model *joint;
    tk_integrand integrand;
    tk_coupling coupling;
    tk_random random;

    /* For normal rows the two are alike and exact. For others, the likelihood of `unbiased` is an
     * estimate whose random stream follows from theta, and it has no gradient; `smooth` is its
     * surrogate. */
    tk_marginal_view unbiased, smooth;
    double noise; /* the variance of that log-likelihood at a typical theta */
};

/* `joint` has the effects, and must outlive the result, which lives in `arena`. `max_local` is as
 * for tk_layout_best. The rules are coarse until they are tuned. */
tokui_status tk_marginal_make(const tk_model *joint, const tk_effects *effects, size_t max_local,
                              const tk_random *random, tk_arena *arena,
                              tk_marginal_model **marginal, tokui_error *err);

/* Brings the views' costs up to date with their rules. */
void tk_marginal_set_costs(tk_marginal_model *marginal);

/* The random stream of the likelihood's estimate at theta. Samplers never meet one theta twice but
 * by staying there, so to them it is fresh for each proposal, and is kept with the state. */
static inline tk_random tk_marginal_stream(const tk_marginal_model *marginal, const double *theta)
{
    return tk_random_at(&marginal->random, theta, marginal->unbiased.base.dim);
}

#endif
