/* With the map from w to z that the header gives, and the wide share s, the density is
 *   q(w) = |dz / dw| ((1 - s) N(z) + (s / 2) t_4(z)) + (s / 2) t_1(L^-1 (w - centre)) / det L,
 * where t_nu is the spherical Student distribution. Each step of the map is triangular or a
 * rotation, so its Jacobian is a product, and it is inverted one coordinate at a time. The last
 * step is that of Jones and Pewsey (2009). The header gives the costs. */
#include "sample/reference/reference.h"

#include <string.h>

#include "base/linalg.h"
#include "base/special.h"

/* Of Student's t as z, and as the whitened point; and on |h|. */
static const double SHAPED_FREEDOM = 4, PLAIN_FREEDOM = 1, FEATURE_BOUND = 3;

double tk_scale_feature(double x)
{
    return x / sqrt(1 + x * x / (FEATURE_BOUND * FEATURE_BOUND));
}

static double feature_derivative(double x)
{
    const double stretch = 1 + x * x / (FEATURE_BOUND * FEATURE_BOUND);
    return 1 / (stretch * sqrt(stretch));
}

tk_reference tk_reference_at(const tk_mode *mode, tk_arena *arena)
{
    const size_t dim = mode->axes.dim;
    const tk_reference reference = {dim, tk_arena_copy(arena, mode->w, dim, sizeof(double)),
                                    TK_NEW(arena, double, dim *dim),
                                    .diagonal = TK_NEW(arena, double, dim)};
    if (arena->failed)
        return reference;
    tk_axes_cholesky(&mode->axes, reference.diagonal, reference.lower);
    for (size_t j = 0; j < dim; j++)
        reference.diagonal[j] = reference.lower[j * dim + j];
    return reference;
}

tk_sinh_arcsinh tk_sinh_arcsinh_new(size_t count, tk_arena *arena)
{
    tk_sinh_arcsinh map;
    double **arrays[] = {&map.r,       &map.delta, &map.epsilon, &map.z, &map.log_jacobian,
                         &map.asinh_r, &map.df_dr, &map.df_dy};
    for (size_t a = 0; a < sizeof arrays / sizeof *arrays; a++)
        *arrays[a] = TK_NEW(arena, double, tk_padded(count));
    for (size_t i = 0; map.delta && i < tk_padded(count); i++)
        map.delta[i] = 1;
    return map;
}

tk_reference_work tk_reference_work_new(const tk_reference *reference, tk_arena *arena)
{
    const size_t dim = reference->dim;
    tk_reference_work work = {.kernels = tk_sinh_arcsinh_kernels_for(tk_isa_best()),
                              .x = TK_NEW(arena, double, dim),
                              .inverse_scale = TK_NEW(arena, double, dim),
                              .map = tk_sinh_arcsinh_new(dim, arena),
                              .log_constant = -(double)dim * TK_LOG_2PI / 2};
    for (size_t p = 0; p < dim && !arena->failed; p++) {
        work.log_constant -= log(reference->diagonal[p]);
        if (!reference->conditionals)
            continue;
        work.map.delta[p] = reference->conditionals[p].delta;
        work.map.epsilon[p] = reference->conditionals[p].epsilon;
        work.inverse_scale[p] = exp(-reference->conditionals[p].log_scale);
    }
    return work;
}

/* x = Q x, or Q' x. */
static void rotate(const tk_reference *reference, bool transposed, double *x)
{
    const size_t dim = reference->dim;
    double turned[TK_MAX_FUNNEL_DIM] = {0};
    for (size_t j = 0; j < dim; j++)
        if (transposed)
            tk_add_scaled(turned, x[j], reference->funnel.rotation + j * dim, dim);
        else
            turned[j] = tk_dot(reference->funnel.rotation + j * dim, x, dim);
    memcpy(x, turned, dim * sizeof *x);
}

/* Multiplies the later elements of `values` by their scales at x to this power, and returns the
 * log of the product. */
static double apply_scales(const tk_reference *reference, const double *x, double power,
                           double *values)
{
    const tk_funnel *funnel = &reference->funnel;
    double features[TK_MAX_FUNNEL_DIM], sum = 0;
    for (size_t k = 0; k < funnel->scales; k++)
        features[k] = tk_scale_feature(x[k] + funnel->offsets[k]);
    for (size_t j = funnel->scales; j < reference->dim; j++) {
        const double log_factor =
            power * tk_dot(funnel->slopes + j * funnel->scales, features, funnel->scales);
        values[j] *= exp(log_factor);
        sum += log_factor;
    }
    return sum;
}

static void gradient_through_funnel(const tk_reference *reference, const double *x,
                                    double *gradient)
{
    const tk_funnel *funnel = &reference->funnel;
    for (size_t k = 0; k < funnel->scales; k++) {
        const double derivative = feature_derivative(x[k] + funnel->offsets[k]);
        for (size_t j = funnel->scales; j < reference->dim; j++)
            gradient[k] -=
                (1 + gradient[j] * x[j]) * funnel->slopes[j * funnel->scales + k] * derivative;
    }
    apply_scales(reference, x, -1, gradient);
    rotate(reference, true, gradient);
}

static void whiten(const tk_reference *reference, const double *w, double *x)
{
    for (size_t j = 0; j < reference->dim; j++)
        x[j] = (w[j] - reference->centre[j]) / (reference->lower ? 1 : reference->diagonal[j]);
    if (reference->lower)
        tk_solve_lower(reference->lower, reference->dim, x);
}

/* Returns the log of the Jacobian. */
static double undo_funnel(const tk_reference *reference, double *x)
{
    if (reference->funnel.scales == 0)
        return 0;
    rotate(reference, false, x);
    tk_add_scaled(x, -1, reference->funnel.offsets, reference->funnel.scales);
    return apply_scales(reference, x, -1, x);
}

void tk_reference_standardise(const tk_reference *reference, const double *w, double *x)
{
    whiten(reference, w, x);
    undo_funnel(reference, x);
}

static double location_of(const tk_conditional *own, const double *x)
{
    double sum = own->location;
    for (size_t k = 0; k < own->location_terms; k++)
        sum += own->terms[k].coefficient * x[own->terms[k].parent];
    return sum;
}

static double log_scale_of(const tk_conditional *own, const double *x)
{
    double sum = own->log_scale;
    for (size_t k = own->location_terms; k < own->location_terms + own->scale_terms; k++)
        sum += own->terms[k].coefficient * tk_scale_feature(x[own->terms[k].parent]);
    return sum;
}

/* Overwrites z with w. */
static void map_from_normal(const tk_reference *reference, bool is_shaped, double *x, double *w)
{
    const size_t dim = reference->dim;
    for (size_t p = 0; p < dim; p++) {
        const double z = w[p];
        const tk_conditional *own =
            is_shaped && reference->conditionals ? &reference->conditionals[p] : NULL;
        if (!own) {
            x[p] = z;
            continue;
        }
        const bool is_plain = own->delta == 1 && own->epsilon == 0;
        const double r = is_plain ? z : sinh((asinh(z) + own->epsilon) / own->delta);
        x[own->coordinate] = location_of(own, x) + exp(log_scale_of(own, x)) * r;
    }
    if (is_shaped && reference->funnel.scales > 0) {
        apply_scales(reference, x, 1, x);
        tk_add_scaled(x, 1, reference->funnel.offsets, reference->funnel.scales);
        rotate(reference, true, x);
    }
    for (size_t j = 0; j < dim; j++)
        w[j] = reference->centre[j] + (reference->lower
                                           ? tk_long_dot(reference->lower + j * dim, x, j + 1)
                                           : reference->diagonal[j] * x[j]);
}

void tk_reference_point(const tk_reference *reference, tk_reference_work *work, const double *z,
                        double *w)
{
    memcpy(w, z, reference->dim * sizeof *w);
    map_from_normal(reference, true, work->x, w);
}

void tk_reference_draw(const tk_reference *reference, tk_reference_work *work, tk_random *random,
                       double *w)
{
    double width = 1;
    const double part = tk_random_uniform(random);
    const bool is_shaped = part >= reference->wide_share / 2;
    const double shape = (is_shaped ? SHAPED_FREEDOM : PLAIN_FREEDOM) / 2;
    if (part < reference->wide_share)
        width = sqrt(shape) * exp(-tk_random_log_gamma(random, shape) / 2);
    for (size_t p = 0; p < reference->dim; p++)
        w[p] = width * tk_random_normal(random);
    map_from_normal(reference, is_shaped, work->x, w);
}

/* Student's t at |z|^2 = `squares`, times (2 pi)^(dim / 2). */
static double log_student(double freedom, size_t dim, double squares)
{
    const double half = (double)dim / 2, shape = freedom / 2;
    return tk_lgamma(shape + half) - tk_lgamma(shape) - half * log(shape) -
           (shape + half) * log1p(squares / freedom);
}

/* The log density of the whitened point, times (2 pi)^(dim / 2). `log_jacobian` is that of its map
 * to z. */
static double mix_parts(const tk_reference *reference, tk_reference_work *work,
                        double whitened_squares, double log_jacobian)
{
    const size_t dim = reference->dim;
    const double normal = log_jacobian - work->squares / 2, share = reference->wide_share;
    work->normal_ratio = 1;
    if (share == 0)
        return normal;
    const double parts[] = {log1p(-share) + normal,
                            log(share / 2) + log_jacobian +
                                log_student(SHAPED_FREEDOM, dim, work->squares),
                            log(share / 2) + log_student(PLAIN_FREEDOM, dim, whitened_squares)};
    const double mixed = isfinite(normal) ? tk_log_sum_exp(parts, 3) : parts[2];
    work->normal_ratio = isfinite(normal) ? exp(normal - mixed) : 0;
    return mixed;
}

/* Maps x to z, and returns the log of the Jacobian. */
static double map_to_normal(const tk_reference *reference, tk_reference_work *work)
{
    double log_jacobian = 0;
    for (size_t p = 0; p < reference->dim; p++) {
        const tk_conditional *own = &reference->conditionals[p];
        const double log_scale = log_scale_of(own, work->x);
        if (own->scale_terms > 0)
            work->inverse_scale[p] = exp(-log_scale);
        work->map.r[p] =
            (work->x[own->coordinate] - location_of(own, work->x)) * work->inverse_scale[p];
        log_jacobian -= log_scale;
    }
    work->kernels->apply(&work->map, reference->dim);
    for (size_t p = 0; p < reference->dim; p++)
        log_jacobian += work->map.log_jacobian[p];
    return log_jacobian;
}

static void gradient_in_x(const tk_reference *reference, const tk_reference_work *work,
                          double *gradient)
{
    for (size_t j = 0; j < reference->dim; j++)
        gradient[j] = reference->conditionals ? 0 : -work->x[j];
    for (size_t p = 0; reference->conditionals && p < reference->dim; p++) {
        const tk_conditional *own = &reference->conditionals[p];
        const double in_x = work->map.df_dr[p] * work->inverse_scale[p];
        const double in_log_scale = -work->map.df_dr[p] * work->map.r[p] - 1;
        gradient[own->coordinate] += in_x;
        for (size_t k = 0; k < own->location_terms + own->scale_terms; k++) {
            const tk_reference_term *term = &own->terms[k];
            gradient[term->parent] +=
                term->coefficient *
                (k < own->location_terms
                     ? -in_x
                     : in_log_scale * feature_derivative(work->x[term->parent]));
        }
    }
}

double tk_reference_log_density(const tk_reference *reference, tk_reference_work *work,
                                const double *w, double *gradient)
{
    whiten(reference, w, work->x);
    const double whitened_squares = tk_dot(work->x, work->x, reference->dim);
    double log_jacobian = undo_funnel(reference, work->x);
    log_jacobian += reference->conditionals ? map_to_normal(reference, work) : 0;
    const double *z = tk_reference_normal(reference, work);
    work->squares = tk_dot(z, z, reference->dim);
    if (gradient) {
        gradient_in_x(reference, work, gradient);
        if (reference->funnel.scales > 0)
            gradient_through_funnel(reference, work->x, gradient);
        if (reference->lower)
            tk_solve_lower_transposed(reference->lower, reference->dim, gradient);
        for (size_t j = 0; j < reference->dim && !reference->lower; j++)
            gradient[j] /= reference->diagonal[j];
    }
    return work->log_constant + mix_parts(reference, work, whitened_squares, log_jacobian);
}

void tk_reference_pull_back(const tk_reference *reference, const tk_reference_work *work,
                            double *in_w, double *in_z)
{
    const size_t dim = reference->dim;
    double *in_x = in_w;
    for (size_t j = 0; j < dim; j++) {
        if (reference->lower)
            tk_add_scaled(in_x, in_w[j], reference->lower + j * dim, j);
        in_x[j] = in_w[j] * reference->diagonal[j];
    }
    if (!reference->conditionals)
        memcpy(in_z, in_x, dim * sizeof *in_z);
    for (size_t p = dim; reference->conditionals && p-- > 0;) {
        const tk_conditional *own = &reference->conditionals[p];
        const double in_location = in_x[own->coordinate];
        const double in_r = in_location / work->inverse_scale[p];
        in_z[p] = in_r * exp(-work->map.log_jacobian[p]);
        for (size_t k = 0; k < own->location_terms + own->scale_terms; k++) {
            const tk_reference_term *term = &own->terms[k];
            in_x[term->parent] +=
                term->coefficient *
                (k < own->location_terms
                     ? in_location
                     : in_r * work->map.r[p] * feature_derivative(work->x[term->parent]));
        }
    }
}
