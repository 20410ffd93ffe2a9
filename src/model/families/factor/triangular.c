/* The factor model without its freedom to turn the factors. For any orthogonal Q, one rotation
 * makes B = Q' W lower triangular with a positive diagonal. The prior of W is the same in every
 * basis, so integrating the rotation out gives B that prior times
 *   prod_h area(k - h) B_hh^(k - h - 1),    for h from 0,
 * where area(v) = 2 pi^(v / 2) / Gamma(v / 2) is that of a sphere in v dimensions (Bartlett's
 * decomposition; Leung and Drton 2016). The free energy is unchanged. Q starts with the directions
 * that measure the factors of a given point best, strongest first, which leaves the posterior near
 * that point close to normal. The coordinates are B by factors, with the logs of its diagonal.
 *
 * Where few cells are missing, samplers propose on a surrogate whose moments are their expectation
 * at that point. */
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "model/families/factor/factor.h"

/* The share of the cells that are missing, times sqrt(dim), is about the surrogate's error in nats.
 */
static const double MAX_SURROGATE_ERROR = 1;

typedef struct triangular {
    tk_model base;
    const tk_factors *original;
    double *basis, *transposed; /* Q by columns and by rows */
    double log_areas, log_lik_offset;
} triangular;

typedef struct work {
    void *of_original;
    double *w, *gradient, *run;
} work;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    const tk_model *original = &((const triangular *)model)->original->base;
    work *own = TK_NEW(arena, work, 1);
    if (own)
        *own = (work){tk_factor_work_new(original, arena), TK_NEW(arena, double, original->dim),
                      TK_NEW(arena, double, original->dim),
                      TK_NEW(arena, double, ((const tk_factors *)original)->stride)};
    return arena->failed ? NULL : own;
}

static double restore(const tk_model *model, void *scratch, const double *u, double *w)
{
    const triangular *self = (const triangular *)model;
    const tk_factors *original = self->original;
    const size_t p = original->p, k = original->k;
    double *run = ((work *)scratch)->run, log_jacobian = self->log_areas;
    for (size_t h = 0; h < k; u += p - h++) {
        const double *own = self->basis + h * original->stride, diagonal = exp(*u);
        original->kernels->combine(own + original->stride, original->stride, u + 1, p - h - 1, p,
                                   run);
        for (size_t i = 0; i < p; i++)
            w[h * p + i] = run[i] + diagonal * own[i];
        log_jacobian += (double)(k - h) * *u;
    }
    memcpy(w + p * k, u, (original->base.dim - p * k) * sizeof *w);
    return log_jacobian;
}

/* Q' x from the diagonal down, for each factor's run of x; and then the rest as it is. */
static void project(const triangular *self, const double *x, double *run, double *u)
{
    const tk_factors *original = self->original;
    const size_t p = original->p, k = original->k;
    for (size_t h = 0; h < k; u += p - h++) {
        original->kernels->combine(self->transposed, original->stride, x + h * p, p, p, run);
        memcpy(u, run + h, (p - h) * sizeof *u);
    }
    memcpy(u, x + p * k, (original->base.dim - p * k) * sizeof *u);
}

static bool evaluate(const tk_model *model, void *scratch, const double *u, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const triangular *self = (const triangular *)model;
    const size_t p = self->original->p, k = self->original->k;
    work *own = scratch;
    const double log_jacobian = restore(model, own, u, own->w);
    tk_factor_evaluate(&self->original->base, own->of_original, own->w, powers, density,
                       gradient ? own->gradient : NULL);
    density->log_prior += log_jacobian;
    density->log_lik += self->log_lik_offset;
    if (gradient)
        project(self, own->gradient, own->run, gradient);
    for (size_t h = 0, at = 0; gradient && h < k; at += p - h++)
        gradient[at] = gradient[at] * exp(u[at]) + powers.prior * (double)(k - h);
    return true;
}

static bool is_degenerate(const tk_model *model, void *scratch, const double *u)
{
    const tk_model *original = &((const triangular *)model)->original->base;
    work *own = scratch;
    restore(model, own, u, own->w);
    return original->type->theory.is_degenerate(original, own->of_original, own->w);
}

/* Turns the factors so that W' Psi^-1 W is diagonal and descends. */
static void to_canonical_axes(const tk_factors *original, const double *w, const tk_factor_work *at,
                              double *rotated_loadings)
{
    const size_t p = original->p, k = original->k;
    double *information = at->scratch, *axes = information + k * k;
    for (size_t entry = 0; entry < k * k; entry++)
        information[entry] = -tk_dot(at->root + entry / k * k, at->root + entry % k * k,
                                     tk_min_size(entry / k, entry % k) + 1);
    tk_symmetric_eigen(information, k, axes);
    memcpy(rotated_loadings + p * k, w + p * k, (original->base.dim - p * k) * sizeof *w);
    for (size_t entry = 0; entry < k * k; entry++)
        tk_add_scaled(rotated_loadings + tk_place_among(information, k + 1, k, entry / k) * p,
                      axes[entry], w + entry % k * p, p);
}

/* By Householder's QR decomposition of Psi^-1 W. On the canonical axes, Q' W is then triangular. */
static void set_basis(triangular *self, const double *rotated_loadings, const tk_factor_work *at)
{
    const size_t p = self->original->p, stride = self->original->stride;
    double *rows = self->transposed, *v = at->scratch;
    for (size_t i = 0; i < p; i++)
        rows[i * stride + i] = 1;
    for (size_t h = 0; h < self->original->k; h++) {
        memset(v, 0, p * sizeof *v);
        for (size_t i = 0; i < p; i++)
            tk_add_scaled(v + h, at->inverses[i] * rotated_loadings[h * p + i],
                          rows + i * stride + h, p - h);
        const double length = copysign(sqrt(tk_dot(v, v, p)), v[h]);
        v[h] += length;
        for (double *row = rows; row < rows + p * stride && length != 0; row += stride) {
            tk_add_scaled(row, -tk_dot(row, v, p) / (length * v[h]), v, p);
            row[h] *= -copysign(1, length);
        }
    }
    for (size_t entry = 0; entry < p * p; entry++)
        self->basis[entry / p * stride + entry % p] = rows[entry % p * stride + entry / p];
}

/* `at` is expanded at w. */
static void add_surrogate(triangular *self, const double *w, tk_factor_work *at)
{
    tk_arena *arena = &self->base.arena;
    const tk_factors *original = self->original;
    tk_factors *filled = tk_arena_copy(arena, original, 1, sizeof *original);
    triangular *surrogate = tk_arena_copy(arena, self, 1, sizeof *self);
    tk_density exact, own;
    if (arena->failed)
        return;
    tk_factor_integrate_rows(original, true, at);
    filled->moments = at->expected;
    filled->incomplete_count = 0;
    tk_factor_evaluate(&original->base, at, w, (tk_powers){1, 1}, &exact, NULL);
    tk_factor_evaluate(&filled->base, at, w, (tk_powers){1, 1}, &own, NULL);
    surrogate->original = filled;
    surrogate->log_lik_offset = exact.log_lik - own.log_lik;
    surrogate->base.cost = tk_factor_cost(filled);
    self->base.proposal_surrogate = &surrogate->base;
}

static void fill(triangular *self, const double *w)
{
    static const tk_model_type TYPE = {work_new, evaluate, .latent.restore = restore,
                                       .theory = {tk_regular_coefficient, NULL, is_degenerate}};
    tk_model *base = &self->base;
    const tk_factors *original = self->original;
    const size_t p = original->p, k = original->k;
    tk_factor_work *at = tk_factor_work_new(&original->base, &base->arena);
    double *rotated_loadings = TK_NEW(&base->arena, double, original->base.dim);
    double *start = TK_NEW(&base->arena, double, original->base.dim);
    self->basis = TK_NEW(&base->arena, double, (p + 1) * original->stride);
    self->transposed = TK_NEW(&base->arena, double, p * original->stride);
    if (base->arena.failed)
        return;
    tk_factor_expand(original, w, at);
    to_canonical_axes(original, w, at, rotated_loadings);
    set_basis(self, rotated_loadings, at);
    project(self, rotated_loadings, at->scratch, start);
    for (size_t h = 0, place = 0; h < k; place += p - h++) {
        const double half = (double)(k - h) / 2;
        start[place] = log(fmax(start[place], 1 / sqrt((double)original->base.n)));
        self->log_areas += log(2) + half * (TK_LOG_2PI - log(2)) - tk_lgamma(half);
    }
    base->type = &TYPE;
    base->n = original->base.n;
    base->blank_rows = original->base.blank_rows;
    base->dim = original->base.dim - k * (k - 1) / 2;
    base->cost = original->base.cost;
    base->start = start;
    if (original->incomplete_count > 0 &&
        (double)original->base.missing_cells * sqrt((double)base->dim) <
            MAX_SURROGATE_ERROR * (double)(base->n * p))
        add_surrogate(self, w, at);
}

tokui_status tk_factor_identify(const tk_model *model, const double *w, tk_model **twin,
                                tokui_error *err)
{
    triangular *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    self->original = (const tk_factors *)model;
    fill(self, w);
    return tk_model_finish(&self->base, TOKUI_OK, twin, err);
}
