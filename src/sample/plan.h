/* What a sampler is asked to do. */
#ifndef TK_SAMPLE_PLAN_H
#define TK_SAMPLE_PLAN_H

#include "base/random.h"
#include "data/table.h"
#include "sample/metric.h"

/* Rungs where a model's Gibbs step is not valid use NUTS. */
typedef enum tk_sampler { TK_NUTS, TK_LANGEVIN, TK_GIBBS, TK_SGLD } tk_sampler;

typedef struct tk_plan {
    tk_random random;
    tk_sampler sampler;
    tk_metric_form metric;
    bool temper;          /* over a ladder from the prior; else at `beta` alone */
    bool may_approximate; /* propose from the normal approximation where that is close */
    double beta;          /* of the draws that are kept */
    double wbic_beta;     /* NaN if WBIC is not wanted */
    size_t chains;
    size_t warmup;      /* in each chain; a ladder may take more */
    size_t draws;       /* in each chain, at least */
    size_t max_draws;   /* the budget for reaching `precision` and for mixing */
    size_t max_moves;   /* the same over all rungs, which bounds the time of a long ladder */
    size_t max_depth;   /* of a NUTS tree */
    size_t lower_depth; /* the same below the top rung, for as long as that mixes well enough */
    double acceptance;
    double precision; /* the Monte Carlo error of F to stop at */
    double share;     /* of the whole call's progress */

    /* For SGLD, which takes no ladder. */
    const tk_frame *frame; /* the model's rows */
    size_t batch;
    double step;        /* of the noise, under the identity metric; 0 has NUTS tune both */
    double step_factor; /* on either */
} tk_plan;

#endif
