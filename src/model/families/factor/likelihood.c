/* With C the rows' mean square about the means, a row's log density is on average
 *   constant - (log |Psi| + log |L L'| + tr(P C)) / 2,
 * by Woodbury's identity, and its derivative in the covariance is (P C P - P) / 2. Where cells are
 * missing, the derivative is the same with C's expectation (Fisher's identity). A gradient is O(p^2
 * k) however many rows are whole, and a row's own density is O(p k). */
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/factor/factor.h"

enum { BLOCK = 128 };

/* In rough nanoseconds for each pass of each loop. */
double tk_factor_cost(const tk_factors *self)
{
    const double p = (double)self->p, k = (double)self->k;
    double cost = 100 + p * (10 + k * (8 + 0.8 * k + 0.2 * p));
    for (size_t r = 0; r < self->incomplete_count; r++) {
        const double m = (double)self->incomplete[r].count;
        cost += m * (20 + 0.8 * p + m * (10 + m / 2));
    }
    return cost;
}

void *tk_factor_work_new(const tk_model *model, tk_arena *arena)
{
    const tk_factors *self = (const tk_factors *)model;
    const size_t p = self->p, k = self->k, stride = self->stride;
    tk_factor_work *work = TK_NEW(arena, tk_factor_work, 1);
    if (work)
        *work = (tk_factor_work){TK_NEW(arena, double, stride),
                                 TK_NEW(arena, double, stride),
                                 TK_NEW(arena, double, k *k),
                                 TK_NEW(arena, double, k *stride),
                                 TK_NEW(arena, double, p *stride),
                                 TK_NEW(arena, double, stride),
                                 0,
                                 tk_factor_moments_new(self, arena),
                                 TK_NEW(arena, double, p),
                                 TK_NEW(arena, double, 2 * p * p),
                                 TK_NEW(arena, double, (8 * k + 4) * stride + 2 * (size_t)BLOCK)};
    return arena->failed ? NULL : work;
}

static void set_precision(const tk_factors *self, tk_factor_work *work)
{
    const size_t p = self->p, stride = self->stride;
    for (size_t i = 0; i < p; i++) {
        for (size_t h = 0; h < self->k; h++)
            work->scratch[h] = -work->whitened[h * stride + i];
        self->kernels->combine(work->whitened, stride, work->scratch, self->k, p,
                               work->precision + i * stride);
        work->precision[i * stride + i] += work->inverses[i];
    }
    self->kernels->combine(work->precision, stride, work->means, p, p, work->weighted_means);
}

bool tk_factor_expand(const tk_factors *self, const double *w, tk_factor_work *work)
{
    const size_t p = self->p, k = self->k, stride = self->stride;
    work->log_normaliser = self->log_units[p];
    for (size_t i = 0; i < p; i++) {
        work->inverses[i] = -fmax(w[p * k + i], log(TK_MIN_UNIQUENESS));
        work->log_normaliser += work->inverses[i] / 2;
        work->means[i] = tk_factor_mean(self, w, i);
    }
    self->kernels->exp(work->inverses, p, work->inverses);
    for (size_t h = 0; h < k; h++) {
        double *own = work->whitened + h * stride;
        for (size_t i = 0; i < p; i++)
            own[i] = work->inverses[i] * w[h * p + i];
        for (size_t l = 0; l <= h; l++)
            work->root[h * k + l] = tk_long_dot(own, w + l * p, p) + (l == h);
    }
    if (!tk_cholesky(work->root, k))
        return false;
    for (size_t h = 0; h < k; h++) {
        double *own = work->whitened + h * stride;
        const double inverse = 1 / work->root[h * k + h];
        self->kernels->combine(work->whitened, stride, work->root + h * k, h, p, work->scratch);
        for (size_t i = 0; i < p; i++)
            own[i] = (own[i] - work->scratch[i]) * inverse;
        work->log_normaliser += log(inverse);
    }
    if (self->incomplete_count > 0)
        set_precision(self, work);
    return isfinite(work->log_normaliser);
}

/* Sets C A by factors, and then C's diagonal, at the start of the scratch space. Returns tr(P C).
 */
static double trace_about_means(const tk_factors *self, tk_factor_moments moments,
                                const tk_factor_work *work)
{
    const size_t p = self->p, stride = self->stride;
    const double *means = work->means;
    double *diagonal = work->scratch + self->k * stride;
    for (size_t i = 0; i < p; i++)
        diagonal[i] = moments.second[i * stride + i] + means[i] * (means[i] - 2 * moments.first[i]);
    double trace = tk_long_dot(diagonal, work->inverses, p);
    for (size_t h = 0; h < self->k; h++) {
        const double *own = work->whitened + h * stride;
        const double of_means = tk_long_dot(own, means, p);
        double *product = work->scratch + h * stride;
        self->kernels->combine(moments.second, stride, own, p, p, product);
        tk_add_scaled(product, of_means - tk_long_dot(own, moments.first, p), means, p);
        tk_add_scaled(product, -of_means, moments.first, p);
        trace -= tk_long_dot(own, product, p);
    }
    return trace;
}

/* After trace_about_means. The loadings' derivatives are (P C A - A) L^-1. */
static void set_row_gradient(const tk_factors *self, tk_factor_moments moments, const double *w,
                             const tk_factor_work *work, double *gradient)
{
    const size_t p = self->p, k = self->k, stride = self->stride;
    const double *inverses = work->inverses, *diagonal = work->scratch + k * stride;
    double *weights = work->scratch + (k + 1) * stride, *along = weights + stride;
    double *of_unique = gradient + p * k, *of_means = of_unique + p;
    for (size_t i = 0; i < p; i++)
        of_unique[i] = inverses[i] * (inverses[i] * diagonal[i] - 1);
    for (size_t h = k; h-- > 0;) {
        const double *own = work->whitened + h * stride, *product = work->scratch + h * stride;
        double *of_loadings = gradient + h * p;
        for (size_t l = 0; l < k; l++)
            weights[l] = tk_long_dot(work->whitened + l * stride, product, p) + (l == h);
        self->kernels->combine(work->whitened, stride, weights, k, p, along);
        for (size_t i = 0; i < p; i++) {
            of_loadings[i] = inverses[i] * product[i] - along[i];
            of_unique[i] -= own[i] * (inverses[i] * product[i] + of_loadings[i]);
        }
        for (size_t l = h + 1; l < k; l++)
            tk_add_scaled(of_loadings, -work->root[l * k + h], gradient + l * p, p);
        const double inverse = 1 / work->root[h * k + h];
        for (size_t i = 0; i < p; i++)
            of_loadings[i] *= inverse;
    }
    for (size_t i = 0; i < p; i++) {
        of_unique[i] = w[p * k + i] > log(TK_MIN_UNIQUENESS) ? of_unique[i] / (2 * inverses[i]) : 0;
        along[i] = moments.first[i] - work->means[i];
    }
    for (size_t i = 0; i < p && self->has_means; i++)
        of_means[i] = inverses[i] * along[i];
    for (const double *own = work->whitened; own < work->whitened + k * stride && self->has_means;
         own += stride)
        tk_add_scaled(of_means, -tk_long_dot(own, along, p), own, p);
}

/* Unless it is NULL, `gradient` comes as one row's derivatives, and leaves as the whole. */
static double add_prior(const tk_factors *self, const double *w, const tk_factor_work *work,
                        tk_powers powers, double *gradient)
{
    const size_t p = self->p, loadings = p * self->k, dim = self->base.dim;
    const double precision = 1 / (self->prior_sd * self->prior_sd);
    const double rows = powers.likelihood * (double)self->base.n;
    double log_prior = self->log_prior_constant - precision * tk_long_dot(w, w, loadings) / 2;
    for (size_t at = 0; gradient && at < loadings; at++)
        gradient[at] = rows * gradient[at] - powers.prior * precision * w[at];
    for (size_t at = loadings; at < dim; at++) {
        const bool is_mean = at >= loadings + p;
        const double ratio = is_mean ? 0
                             : w[at] > log(TK_MIN_UNIQUENESS)
                                 ? TK_UNIQUENESS_SCALE * work->inverses[at - loadings]
                                 : TK_UNIQUENESS_SCALE * exp(-w[at]);
        log_prior -= is_mean ? w[at] * w[at] / 2 : w[at] + ratio;
        if (gradient)
            gradient[at] = rows * gradient[at] + powers.prior * (is_mean ? -w[at] : ratio - 1);
    }
    return log_prior;
}

bool tk_factor_evaluate(const tk_model *model, void *scratch, const double *w, tk_powers powers,
                        tk_density *density, double *gradient)
{
    const tk_factors *self = (const tk_factors *)model;
    tk_factor_work *work = scratch;
    tk_factor_moments moments = self->moments;
    if (!tk_factor_expand(self, w, work)) {
        *density = (tk_density){add_prior(self, w, work, powers, NULL), -INFINITY};
        return true;
    }
    density->log_lik =
        (double)model->n * (work->log_normaliser - trace_about_means(self, moments, work) / 2);
    if (self->incomplete_count > 0)
        density->log_lik += tk_factor_integrate_rows(self, gradient != NULL, work);
    if (self->incomplete_count > 0 && gradient)
        trace_about_means(self, moments = work->expected, work);
    if (gradient)
        set_row_gradient(self, moments, w, work, gradient);
    density->log_prior = add_prior(self, w, work, powers, gradient);
    return true;
}

bool tk_factor_pointwise(const tk_model *model, void *scratch, const double *w, size_t first,
                         size_t count, double *log_lik)
{
    const tk_factors *self = (const tk_factors *)model;
    const size_t p = self->p, k = self->k, rows = tk_padded(model->n);
    tk_factor_work *work = scratch;
    double *weights = work->scratch, *centres = weights + 2 * p, *sums = centres + k;
    double *part = sums + BLOCK,
           constant = tk_factor_expand(self, w, work) ? work->log_normaliser : NAN;
    for (size_t i = 0; i < p; i++) {
        weights[i] = work->inverses[i] * work->means[i];
        weights[p + i] = -work->inverses[i] / 2;
        constant -= weights[i] * work->means[i] / 2;
    }
    for (size_t h = 0; h < k; h++)
        centres[h] = tk_long_dot(work->whitened + h * self->stride, work->means, p);
    for (size_t done = 0; done < count; done += BLOCK) {
        const size_t size = tk_min_size(BLOCK, count - done);
        const double *x = self->x + first + done;
        self->kernels->combine(x, rows, weights, 2 * p, size, sums);
        for (size_t h = 0; h < k; h++) {
            const double centre = centres[h];
            self->kernels->combine(x, rows, work->whitened + h * self->stride, p, size, part);
            for (size_t r = 0; r < size; r++)
                sums[r] += (part[r] - centre) * (part[r] - centre) / 2;
        }
        for (size_t r = 0; r < size; r++)
            log_lik[done + r] = sums[r] + constant;
    }
    size_t low = 0;
    for (size_t high = self->incomplete_count; low < high;)
        if (self->incomplete[(low + high) / 2].row < first)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    for (; low < self->incomplete_count && self->incomplete[low].row < first + count; low++)
        log_lik[self->incomplete[low].row - first] +=
            tk_factor_integrate(self, &self->incomplete[low], false, work);
    return true;
}
