/* What is asked of one model, and how the samplers are to go about it. */
#ifndef TK_SAMPLE_PLAN_H
#define TK_SAMPLE_PLAN_H

#include "base/random.h"
#include "data/table.h"
#include "sample/metric.h"

/* Rungs where a model's Gibbs step is not valid use NUTS. */
typedef enum tk_sampler { TK_NUTS, TK_LANGEVIN, TK_GIBBS, TK_SGLD } tk_sampler;

/* Sets of these say what is wanted. */
enum {
    TK_WANT_PREDICTION = 1,
    TK_WANT_EVIDENCE = 2,
    TK_WANT_THEORY = 4, /* WBIC, lambda and the maximum likelihood */
    TK_WANT_DRAWS = 8   /* even where closed forms need none */
};

/* Sets of these say which routes may be taken. */
enum {
    TK_ROUTE_CLOSED_FORM = 1,
    TK_ROUTE_INTEGRATED = 2,
    TK_ROUTE_REFERENCE = 4,
    TK_ROUTE_LADDER = 8,
    TK_ANY_ROUTE = 15
};

typedef struct tk_plan {
    tk_random random;
    unsigned wanted, routes;
    tk_sampler sampler;
    tk_metric_form metric;
    bool temper;      /* a ladder starts at the prior; else it has one rung, at `beta` */
    bool may_temper;  /* it does so after all if chains on one rung disagree */
    double beta;      /* of the draws that are kept */
    double wbic_beta; /* NaN if WBIC is not wanted */
    size_t chains;
    size_t warmup;       /* in each chain; a ladder may take more */
    size_t draws;        /* in each chain, at least */
    bool may_propose;    /* independent proposals may take the sampler's place */
    bool may_draw_fewer; /* where draws are expensive and nearly independent */
    size_t max_draws;    /* the budget for reaching `precision` and for mixing */
    size_t max_moves;    /* the same over all rungs, which bounds the time of a long ladder */
    size_t max_depth;    /* of a NUTS tree */
    size_t lower_depth;  /* the same below the top rung, for as long as that mixes well enough */
    size_t plain_depth;  /* the same for a route that runs no ladder after all */
    double acceptance;
    double precision;   /* the Monte Carlo error of F to stop at */
    const double *mode; /* towards which plain chains move a start that is far below it; or NULL */

    /* For SGLD, which takes no ladder. */
    const tk_frame *frame; /* the model's rows */
    size_t batch;
    double step;           /* of the noise, under the identity metric; 0 has NUTS tune both */
    double step_factor;    /* on either */
    bool survives_blow_up; /* which then counts as a divergence, and is no failure */
} tk_plan;

/* The plan for plain chains of one temperature, within a plan that may be for a ladder. */
static inline tk_plan tk_plan_at(const tk_plan *whole, double beta, tk_stream_use use)
{
    tk_plan plan = *whole;
    plan.random = tk_random_for(&whole->random, use, 0);
    plan.may_temper |= plan.temper;
    plan.temper = false;
    plan.beta = beta;
    plan.wbic_beta = beta;
    plan.max_depth = plan.plain_depth;
    return plan;
}

#endif
