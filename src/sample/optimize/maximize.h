/* Multi-start maximisation. */
#ifndef TK_SAMPLE_OPTIMIZE_MAXIMIZE_H
#define TK_SAMPLE_OPTIMIZE_MAXIMIZE_H

#include "sample/optimize/curvature.h"

typedef struct tk_maximum_search {
    tk_powers powers;
    size_t count;
    const double *const *starts;
    const tk_metric *metric; /* to precondition with */

    /* 0 climbs as far as rounding allows. Otherwise a climb ends once a gain of this many nats
     * seems to be all that is left, which suits a model that is expensive or has an inexact
     * gradient. */
    double tolerance;
} tk_maximum_search;

typedef struct tk_maximum {
    double value; /* NaN if every start ran into a degenerate point */
    double *w;    /* the caller's array, or NULL */
    double error; /* how much it may differ from that of as many other starts */
} tk_maximum;

/* Each evaluation is a step of the pool's stage. */
tokui_status tk_maximize(const tk_model *model, const tk_maximum_search *search, tk_pool *pool,
                         tk_maximum *maximum, tokui_error *err);

/* Climbs on from a maximum found so far, whose `w` is set, preconditioned by `axes`. */
tokui_status tk_maximize_along(const tk_model *model, tk_powers powers, const tk_axes *axes,
                               double tolerance, tk_pool *pool, tk_maximum *maximum,
                               tokui_error *err);

#endif
