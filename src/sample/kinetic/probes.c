/* The largest curvature comes from power iteration on H v = (g(u + d v) - g(u)) / d. A difference
 * over the length of a step also sees the kinks of a loss that is not smooth.
 *
 * For a negative log-likelihood at its optimum, the Hessian equals the covariance J of the rows'
 * gradients. So a loss is one after multiplication by v'Hv / v'Jv, which for a squared error is
 * 1 / (2 sigma^2). Lyddon, Holmes and Walker (2019) set a loss's scale by the same identity. */
#include "sample/kinetic/probes.h"

#include <math.h>
#include <string.h>

#include "base/special.h"

enum { SCALE_BATCHES = 128, MIN_SCALE_ROWS = 2, MAX_SCALE_ROWS = 16 };

static void add_multiple(float *y, double factor, const float *x, size_t count)
{
    for (size_t i = 0; i < count; i++)
        y[i] += (float)factor * x[i];
}

static void normalise(const float *x, double length, size_t count, float *unit)
{
    for (size_t i = 0; i < count; i++)
        unit[i] = (float)((double)x[i] / length);
}

static tokui_status keep_gradient(tk_dynamics *dynamics, const float *u, tk_minibatch rows,
                                  tokui_error *err)
{
    tk_loss *loss = &dynamics->loss;
    double value = NAN;
    TK_TRY(tk_loss_at(loss, u, rows, true, &value, err));
    memcpy(dynamics->spare, loss->gradient, loss->dim * sizeof *loss->gradient);
    return TOKUI_OK;
}

tokui_status tk_probe_curvature(tk_dynamics *dynamics, float *u, size_t batch, double distance,
                                size_t iterations, tk_stiffest *stiffest, tokui_error *err)
{
    tk_loss *loss = &dynamics->loss;
    const size_t dim = loss->dim;
    const tk_minibatch rows = tk_draw_batch(loss, batch, &dynamics->random);
    float *v = stiffest->direction, *change = loss->gradient;
    if (stiffest->size == 0) {
        for (size_t i = 0; i < dim; i++)
            v[i] = (float)tk_random_normal(&dynamics->random);
        normalise(v, sqrt(tk_float_dot(v, v, dim)), dim, v);
    }
    TK_TRY(keep_gradient(dynamics, u, rows, err));
    for (size_t k = 0; k < iterations; k++) {
        double value = NAN;
        TK_TRY(tk_pool_poll(dynamics->pool, err));
        add_multiple(u, distance, v, dim);
        TK_TRY(tk_loss_at(loss, u, rows, true, &value, err));
        add_multiple(u, -distance, v, dim);
        add_multiple(change, -1, dynamics->spare, dim);
        const double length = sqrt(tk_float_dot(change, change, dim));
        if (!(length > 0 && isfinite(length)))
            break;
        stiffest->size = length / distance;
        stiffest->curvature = tk_float_dot(change, v, dim) / distance;
        normalise(change, length, dim, v);
    }
    return TOKUI_OK;
}

tokui_status tk_probe_gradient_noise(tk_dynamics *dynamics, const float *u, size_t batch,
                                     double *variance, tokui_error *err)
{
    tk_loss *loss = &dynamics->loss;
    double value = NAN;
    TK_TRY(keep_gradient(dynamics, u, tk_draw_batch(loss, batch, &dynamics->random), err));
    TK_TRY(tk_loss_at(loss, u, tk_draw_batch(loss, batch, &dynamics->random), true, &value, err));
    add_multiple(dynamics->spare, -1, loss->gradient, loss->dim);
    *variance = tk_float_dot(dynamics->spare, dynamics->spare, loss->dim) / 2;
    return TOKUI_OK;
}

tokui_status tk_probe_likelihood_scale(tk_dynamics *dynamics, const float *u,
                                       const tk_stiffest *stiffest, double *scale, tokui_error *err)
{
    tk_loss *loss = &dynamics->loss;
    const size_t rows =
        tk_max_size(MIN_SCALE_ROWS, tk_min_size(loss->n / SCALE_BATCHES, MAX_SCALE_ROWS));
    double mean = 0, squares = 0;
    for (size_t b = 0; b < SCALE_BATCHES; b++) {
        double value = NAN;
        TK_TRY(tk_pool_poll(dynamics->pool, err));
        TK_TRY(
            tk_loss_at(loss, u, tk_draw_batch(loss, rows, &dynamics->random), true, &value, err));
        const double derivative = tk_float_dot(loss->gradient, stiffest->direction, loss->dim);
        const double away = derivative - mean;
        mean += away / (double)(b + 1);
        squares += away * (derivative - mean);
    }
    const double variance = squares / (SCALE_BATCHES - 1) * (double)rows;
    *scale = stiffest->curvature > 0 && variance > 0 ? stiffest->curvature / variance : INFINITY;
    return TOKUI_OK;
}
