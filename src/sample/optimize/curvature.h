/* Axes along which a log density curves like a standard normal's. */
#ifndef TK_SAMPLE_OPTIMIZE_CURVATURE_H
#define TK_SAMPLE_OPTIMIZE_CURVATURE_H

#include "base/pool.h"
#include "model/model.h"
#include "sample/metric.h"

typedef struct tk_axes {
    size_t dim;
    double *forward; /* the map A of w = A u, by columns */
    bool is_settled; /* the last pass changed little */
} tk_axes;

/* Those of `metric`. Check the arena. */
tk_axes tk_axes_of(const tk_metric *metric, tk_arena *arena);

/* Makes A A' the inverse of minus the Hessian at `w`, in at most `passes`. */
tokui_status tk_axes_fit(tk_axes *axes, const tk_model *model, tk_powers powers, const double *w,
                         size_t passes, tk_pool *pool, tokui_error *err);

/* Sets `lower`, which starts as zeros, to the Cholesky factor of A A', by rows. `scratch` has room
 * for one axis. */
void tk_axes_cholesky(const tk_axes *axes, double *scratch, double *lower);

/* `metric` has the dense form. */
void tk_axes_to_metric(const tk_axes *axes, tk_metric *metric);

#endif
