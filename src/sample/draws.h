/* A plain view of draws, whatever made them. */
#ifndef TK_SAMPLE_DRAWS_H
#define TK_SAMPLE_DRAWS_H

#include "criteria/convergence.h"
#include "model/model.h"
#include "sample/metric.h"

/* The sampler's side of one draw. */
typedef struct tk_draw_record {
    tk_density density;
    double acceptance, energy;
    size_t depth, gradients;
    bool diverged;
} tk_draw_record;

typedef struct tk_draws {
    const tk_model *model;
    double beta;           /* they are of prior x likelihood^beta */
    size_t chains, length; /* `length` in each chain; 0 where there are none */
    double *w;             /* by chain, draw and coordinate */
    tk_draw_record *records;

    /* The posterior's scales, and the step of any trajectories under them. */
    tk_metric metric;
    double step;
} tk_draws;

static inline size_t tk_draws_count(const tk_draws *draws)
{
    return draws->chains * draws->length;
}

/* Draw number `s`, counted over the chains end to end. */
static inline double *tk_draws_at(const tk_draws *draws, size_t s)
{
    return draws->w + s * draws->model->dim;
}

/* Series of the draws other than a coordinate. */
#define TK_OF_LOG_PRIOR SIZE_MAX
#define TK_OF_LOG_LIK (SIZE_MAX - 1)

/* tk_convergence_update_worst for one coordinate of the draws, or one of those. */
tokui_status tk_draws_update_worst(const tk_draws *draws, size_t series, tk_convergence *worst,
                                   tokui_error *err);

/* Keeps the last of every `every` draws, and then the first `length` of each chain. */
void tk_draws_thin(tk_draws *draws, size_t every, size_t length);

#endif
