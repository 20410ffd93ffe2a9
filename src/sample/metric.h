/* The linear map w = A u under which a target looks most like a standard normal. */
#ifndef TK_SAMPLE_METRIC_H
#define TK_SAMPLE_METRIC_H

#include "base/arena.h"
#include "simd/trajectory.h"

typedef enum tk_metric_form { TK_METRIC_AUTO, TK_METRIC_DIAGONAL, TK_METRIC_DENSE } tk_metric_form;

enum { TK_MAX_DENSE_DIM = 1000 };

typedef struct tk_metric {
    size_t dim;
    tk_metric_form form;
    bool is_dense;          /* now; else A is the diagonal `scale` */
    bool is_lower;          /* a dense A is triangular, which halves the cost */
    double *scale;          /* padded */
    double *columns, *rows; /* of a dense A, each padded */
    const tk_trajectory_kernels *kernels;
} tk_metric;

/* out = base + factor A x, or with A', on padded vectors. Returns |out|^2. */
static inline double tk_metric_add(const tk_metric *metric, bool transposed, const double *x,
                                   double factor, const double *base, double *out)
{
    if (!metric->is_dense)
        return metric->kernels->add_diagonal(metric->scale, x, metric->dim, factor, base, out);
    const tk_filling filling = !metric->is_lower ? TK_SQUARE : transposed ? TK_UPPER : TK_LOWER;
    return metric->kernels->add_dense(transposed ? metric->rows : metric->columns, filling, x,
                                      metric->dim, factor, base, out);
}

/* The identity. Check the arena. */
tk_metric tk_metric_new(size_t dim, tk_metric_form form, tk_arena *arena);
void tk_metric_copy(tk_metric *to, const tk_metric *from);

/* Fits A to `count` jumps: each is a chain's change in w, then the change in the gradient. Unlike
 * moments about a mean, jumps do not see the distance between modes. */
tokui_status tk_metric_fit(tk_metric *metric, const double *jumps, size_t count, tokui_error *err);

#endif
