/* Multi-start maximisation by L-BFGS. */
#ifndef TK_SAMPLE_MAXIMIZE_H
#define TK_SAMPLE_MAXIMIZE_H

#include "base/pool.h"
#include "model/model.h"
#include "sample/curvature.h"
#include "sample/metric.h"

typedef struct tk_maximum_search {
    tk_powers powers;
    size_t count;
    const double *const *starts;
    const tk_metric *metric; /* to precondition with */
} tk_maximum_search;

typedef struct tk_maximum {
    double value; /* NaN if every start ran into a degenerate point */
    double *w;    /* the caller's array, or NULL */
} tk_maximum;

tokui_status tk_maximize(const tk_model *model, const tk_maximum_search *search, tk_pool *pool,
                         tk_maximum *maximum, tokui_error *err);

/* Fits `axes` to the curvature at a maximum found so far, whose `w` is set, and climbs on from
 * there under them. That finds what a metric made for another density hides. */
tokui_status tk_maximize_further(const tk_model *model, tk_powers powers, tk_axes *axes,
                                 tk_pool *pool, tk_maximum *maximum, tokui_error *err);

#endif
