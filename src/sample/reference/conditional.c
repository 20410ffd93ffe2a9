/* Weighted maximum likelihood, with only the terms that the draws support. From E effective draws a
 * term costs 1 / (2 E) nats of divergence and gains about t^2 / (2 E), where t^2 is its chi-squared
 * statistic; choosing among m terms takes 2 log m more (Foster and George 1994).
 *
 * 1. The location's parents enter by forward selection, on the sweep operator (Goodnight 1979).
 * 2. At that normal fit, score tests admit the scale's parents, the skew and the tails.
 * 3. If any enter, all are refined by scoring with the outer product of the gradients (Berndt,
 *    Hall, Hall and Hausman 1974).
 *
 * O(draws (candidates^2 + iterations terms^2)). */
#include "sample/reference/conditional.h"

#include <string.h>

#include "base/linalg.h"
#include "simd/elementwise.h"
#include "simd/series.h"

/* The parameters: the terms' coefficients follow these. */
enum { LOCATION, LOG_SCALE, EPSILON, LOG_DELTA, FIRST_TERM };
enum { WIDTH = TK_MAX_CANDIDATE_PARENTS + 1, MAX_PARAMETERS = FIRST_TERM + 2 * WIDTH };
enum { MAX_ITERATIONS = 12, MAX_HALVINGS = 4 };

/* For a term of the scale or the shape. Their statistics are less steady than a normal theory says.
 */
static const double NONLINEAR_THRESHOLD = 6;

/* A delta of 1/2 gives exponential tails. None is above 1, for tails lighter than the normal's
 * would fit draws that have missed a tail, and then hide it. */
static const double MAX_LOG_DELTA = 0.7, MAX_EPSILON = 1.5;

/* Of the residual variance, in proportion; of the information; and on a gain in nats, times E. */
static const double MIN_RESIDUAL = 1e-10, RIDGE = 1e-4, SMALL_GAIN = 0.25;

struct tk_conditional_work {
    const tk_series_kernels *series;
    const tk_sinh_arcsinh_kernels *kernels;
    const tk_elementwise_kernels *elementwise;
    size_t stride;
    tk_sinh_arcsinh map;
    double *inverse_scale, *features, *scores;
    double matrix[MAX_PARAMETERS * MAX_PARAMETERS];

    const tk_columns_of_draws *draws;
    tk_conditional *fitted;
};

tk_conditional_work *tk_conditional_work_new(size_t count, tk_arena *arena)
{
    tk_conditional_work *work = TK_NEW(arena, tk_conditional_work, 1);
    if (!work)
        return NULL;
    work->series = tk_series_kernels_for(tk_isa_best());
    work->kernels = tk_sinh_arcsinh_kernels_for(tk_isa_best());
    work->elementwise = tk_elementwise_kernels_for(tk_isa_best());
    work->stride = tk_padded(count);
    work->map = tk_sinh_arcsinh_new(count, arena);
    work->inverse_scale = TK_NEW(arena, double, work->stride);
    work->features = TK_NEW(arena, double, WIDTH * work->stride);
    work->scores = TK_NEW(arena, double, MAX_PARAMETERS * work->stride);
    return arena->failed ? NULL : work;
}

/* Sets `matrix` to the weighted products of the first `count` rows of `scores`. */
static void weighted_products(tk_conditional_work *work, size_t count)
{
    const size_t n = work->draws->count;
    double *weighted = work->map.z;
    for (size_t a = 0; a < count; a++) {
        for (size_t s = 0; s < n; s++)
            weighted[s] = work->draws->weights[s] * work->scores[a * work->stride + s];
        for (size_t b = 0; b <= a; b++)
            work->matrix[a * count + b] = work->matrix[b * count + a] =
                work->series->dot(weighted, work->scores + b * work->stride, n);
    }
}

static void sweep_on(double *a, size_t size, size_t k)
{
    const double pivot = a[k * size + k];
    for (size_t j = 0; j < size; j++)
        a[k * size + j] /= pivot;
    for (size_t i = 0; i < size; i++)
        if (i != k)
            tk_add_scaled(a + i * size, -a[i * size + k], a + k * size, size);
}

static void fit_location(tk_conditional_work *work, const size_t *candidates, size_t count)
{
    const tk_columns_of_draws *draws = work->draws;
    tk_conditional *fitted = work->fitted;
    const size_t size = count + 1;
    for (size_t c = 0; c < size; c++) {
        const size_t j = c < count ? candidates[c] : fitted->coordinate;
        for (size_t s = 0; s < draws->count; s++)
            work->scores[c * work->stride + s] = tk_column_at(draws, j)[s] - draws->mean[j];
    }
    weighted_products(work, size);
    double *a = work->matrix, *residual = &a[size * size - 1];
    const double whole = *residual, threshold = 2 + 2 * log((double)draws->dim);
    bool is_in[WIDTH] = {0};
    for (size_t entered = 0;; entered++) {
        size_t best = count;
        double gain = *residual * threshold / (threshold + draws->effective_size - (double)entered);
        for (size_t c = 0; c < count; c++) {
            const double pivot = a[c * size + c], own = pow(a[c * size + count], 2) / pivot;
            if (!is_in[c] && pivot > MIN_RESIDUAL * pow(draws->sd[candidates[c]], 2) &&
                own > gain) {
                gain = own;
                best = c;
            }
        }
        if (best == count || 2 * (double)entered > draws->effective_size)
            break;
        sweep_on(a, size, best);
        is_in[best] = true;
    }
    fitted->location = draws->mean[fitted->coordinate];
    for (size_t c = 0; c < count; c++)
        if (is_in[c]) {
            fitted->terms[fitted->location_terms++] =
                (tk_reference_term){candidates[c], a[c * size + count]};
            fitted->location -= a[c * size + count] * draws->mean[candidates[c]];
        }
    fitted->log_scale = whole > 0 ? log(fmax(*residual, MIN_RESIDUAL * whole)) / 2 : 0;
}

/* The mean log density, with the map's arrays at every draw. */
static double evaluate(tk_conditional_work *work)
{
    const tk_columns_of_draws *draws = work->draws;
    const tk_conditional *own = work->fitted;
    const size_t n = draws->count;
    const tk_sinh_arcsinh *map = &work->map;
    for (size_t s = 0; s < n; s++) {
        map->r[s] = tk_column_at(draws, own->coordinate)[s] - own->location;
        work->inverse_scale[s] = -own->log_scale;
        map->delta[s] = own->delta;
        map->epsilon[s] = own->epsilon;
    }
    for (size_t k = 0; k < own->location_terms; k++)
        tk_add_scaled(map->r, -own->terms[k].coefficient, tk_column_at(draws, own->terms[k].parent),
                      n);
    for (size_t k = 0; k < own->scale_terms; k++)
        tk_add_scaled(work->inverse_scale, -own->terms[own->location_terms + k].coefficient,
                      work->features + k * work->stride, n);
    double value = work->series->dot(draws->weights, work->inverse_scale, n);
    work->elementwise->exp(work->inverse_scale, n, work->inverse_scale);
    for (size_t s = 0; s < n; s++)
        map->r[s] *= work->inverse_scale[s];
    work->kernels->apply(map, n);
    for (size_t s = 0; s < n; s++)
        value += draws->weights[s] * (map->log_jacobian[s] - map->z[s] * map->z[s] / 2);
    return value;
}

/* Whether the residuals' skewness or kurtosis differs from a normal's (Jarque and Bera 1980). */
static bool has_shape(const tk_conditional_work *work)
{
    double third = 0, fourth = -3;
    for (size_t s = 0; s < work->draws->count; s++) {
        const double r = work->map.r[s], cube = work->draws->weights[s] * r * r * r;
        third += cube;
        fourth += cube * r;
    }
    return work->draws->effective_size * (third * third / 6 + fourth * fourth / 24) >
           NONLINEAR_THRESHOLD;
}

/* Koenker's (1981) test: the correlation of the squared residuals with the feature. */
static void try_scale_parent(tk_conditional_work *work, size_t parent)
{
    const tk_columns_of_draws *draws = work->draws;
    tk_conditional *own = work->fitted;
    double *h = work->features + own->scale_terms * work->stride;
    double mean = 0, squares = 0, product = 0, excess_squares = 0;
    for (size_t s = 0; s < draws->count; s++) {
        const double excess = work->map.r[s] * work->map.r[s] - 1, weight = draws->weights[s];
        h[s] = tk_scale_feature(tk_column_at(draws, parent)[s]);
        mean += weight * h[s];
        squares += weight * h[s] * h[s];
        product += weight * h[s] * excess;
        excess_squares += weight * excess * excess;
    }
    if (draws->effective_size * product * product >
        NONLINEAR_THRESHOLD * (squares - mean * mean) * excess_squares)
        own->terms[own->location_terms + own->scale_terms++] = (tk_reference_term){parent, 0};
}

/* The scoring step, and the gain that it promises; 0 if there is none. */
static double scoring_step(tk_conditional_work *work, bool with_shape, bool with_tails,
                           double *step)
{
    const tk_columns_of_draws *draws = work->draws;
    const tk_conditional *own = work->fitted;
    const tk_sinh_arcsinh *map = &work->map;
    const size_t n = draws->count, stride = work->stride;
    const size_t count = FIRST_TERM + own->location_terms + own->scale_terms;
    double *scores = work->scores, gradient[MAX_PARAMETERS];
    for (size_t s = 0; s < n; s++) {
        scores[LOCATION * stride + s] = -map->df_dr[s] * work->inverse_scale[s];
        scores[LOG_SCALE * stride + s] = -map->df_dr[s] * map->r[s] - 1;
        scores[EPSILON * stride + s] = with_shape ? -map->df_dy[s] : 0;
        scores[LOG_DELTA * stride + s] =
            with_tails ? own->delta * map->asinh_r[s] * map->df_dy[s] + 1 : 0;
    }
    for (size_t k = 0; k + FIRST_TERM < count; k++) {
        const bool is_location = k < own->location_terms;
        const double *base = scores + (is_location ? LOCATION : LOG_SCALE) * stride;
        const double *factor = is_location ? tk_column_at(draws, own->terms[k].parent)
                                           : work->features + (k - own->location_terms) * stride;
        for (size_t s = 0; s < n; s++)
            scores[(FIRST_TERM + k) * stride + s] = base[s] * factor[s];
    }
    weighted_products(work, count);
    for (size_t k = 0; k < count; k++) {
        step[k] = gradient[k] = work->series->dot(draws->weights, scores + k * stride, n);
        work->matrix[k * count + k] += RIDGE * (1 + work->matrix[k * count + k]);
    }
    if (!tk_cholesky(work->matrix, count))
        return 0;
    tk_cholesky_solve(work->matrix, count, step);
    if (with_tails && own->delta == 1 && step[LOG_DELTA] > 0)
        return scoring_step(work, with_shape, false, step);
    return tk_dot(gradient, step, count) / 2;
}

static double within(double x, double bound)
{
    return fmax(-bound, fmin(bound, x));
}

static void take_step(tk_conditional *own, const tk_conditional *from, const double *step,
                      double length)
{
    own->location = from->location + length * step[LOCATION];
    own->log_scale = from->log_scale + length * step[LOG_SCALE];
    own->epsilon = within(from->epsilon + length * step[EPSILON], MAX_EPSILON);
    own->delta = fmin(1, exp(within(log(from->delta) + length * step[LOG_DELTA], MAX_LOG_DELTA)));
    for (size_t k = 0; k < own->location_terms + own->scale_terms; k++)
        own->terms[k].coefficient = from->terms[k].coefficient + length * step[FIRST_TERM + k];
}

static void refine(tk_conditional_work *work, bool with_shape, double value)
{
    tk_conditional *own = work->fitted;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        double step[MAX_PARAMETERS] = {0}, tried = NAN;
        const double gain = scoring_step(work, with_shape, with_shape, step);
        if (!(gain * work->draws->effective_size > SMALL_GAIN))
            return;
        tk_reference_term terms[MAX_PARAMETERS];
        tk_conditional from = *own;
        from.terms =
            memcpy(terms, own->terms, (own->location_terms + own->scale_terms) * sizeof *terms);
        for (int halvings = 0; halvings <= MAX_HALVINGS && !(tried > value); halvings++) {
            take_step(own, &from, step, ldexp(1, -halvings));
            tried = evaluate(work);
        }
        if (!(tried > value)) {
            take_step(own, &from, step, 0);
            return;
        }
        value = tried;
    }
}

void tk_conditional_fit(const tk_columns_of_draws *draws, const size_t *candidates, size_t count,
                        size_t scale_candidates, tk_conditional_work *work, tk_conditional *fitted)
{
    work->draws = draws;
    work->fitted = fitted;
    fitted->delta = 1;
    fit_location(work, candidates, count);
    const double value = evaluate(work);
    for (size_t c = 0; c < scale_candidates; c++)
        try_scale_parent(work, candidates[c]);
    const bool with_shape = has_shape(work);
    if (with_shape || fitted->scale_terms > 0)
        refine(work, with_shape, value);
}
