/* Axes along which a log density curves like a standard normal's, from differences of its gradient.
 */
#ifndef TK_SAMPLE_CURVATURE_H
#define TK_SAMPLE_CURVATURE_H

#include "base/pool.h"
#include "model/model.h"
#include "sample/metric.h"

typedef struct tk_axes {
    size_t dim;
    double *forward;   /* the map A of w = A u, by columns */
    double *backward;  /* its inverse, by rows; right only if A started as the identity */
    double log_volume; /* log |A|, likewise */
    bool is_settled;   /* the last pass changed little */
} tk_axes;

/* Those of `metric`. Check the arena. */
tk_axes tk_axes_of(const tk_metric *metric, tk_arena *arena);

/* Turns and scales the axes to the curvature at `w`. Each pass works in the last one's axes, so
 * together they resolve scales that differ by far more than one Hessian's digits. */
tokui_status tk_axes_fit(tk_axes *axes, const tk_model *model, tk_powers powers, const double *w,
                         tk_pool *pool, tokui_error *err);

/* Measured along the axes, which started as the identity. */
double tk_axes_squared_distance(const tk_axes *axes, const double *from, const double *to);

/* `metric` has the dense form. */
void tk_axes_to_metric(const tk_axes *axes, tk_metric *metric);

#endif
