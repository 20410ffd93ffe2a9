/* Stacking (Yao et al. 2018) maximises mean_i log sum_j z_j P_ij over weights z on the simplex,
 * where P_ij is model j's predictive density of observation i. That is to minimise
 *   f(z) = sum(z) - mean(log(P z))   over z >= 0,
 * whose solution sums to 1 by itself. A primal-dual interior-point method (Koenker and Mizera
 * 2014) takes Newton's steps towards
 *   grad f = s,   z_j s_j = mu,
 * as mu falls to 0. A step costs O(n models^2), and some tens are needed. */
#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "base/linalg.h"
#include "base/special.h"
#include "criteria/weights.h"
#include "simd/elementwise.h"
#include "simd/series.h"

enum { BLOCK = 256, MAX_STEPS = 300 };
static const double FINAL_GAP = 1e-17, FINAL_RESIDUAL = 1e-11;

/* A step goes at most this part of the way to the boundary. */
static const double STEP_BACK = 0.99;

/* In proportion; it keeps identical models from making the system singular. */
static const double RIDGE = 1e-11;

/* mu is the duality gap times a centring parameter between these. It grows with the residual, as
 * far from the central path a weight could be lost early. */
static const double MIN_CENTRING = 0.02, MAX_CENTRING = 0.5;

typedef struct problem {
    size_t models, n;
    double *densities; /* a row a model; each observation's largest is 1 */
    double *ratios;    /* of one block: densities over the mixture's */
    double *weights, *slacks, *gradient, *hessian, *step;
} problem;

static void scale_densities(problem *p, const double *const *elpd)
{
    for (size_t i = 0; i < p->n; i++) {
        double top = -INFINITY;
        for (size_t j = 0; j < p->models; j++)
            top = elpd[j][i] > top ? elpd[j][i] : top;
        for (size_t j = 0; j < p->models; j++)
            p->densities[j * p->n + i] = elpd[j][i] - top;
    }
    tk_elementwise_kernels_for(tk_isa_best())->exp(p->densities, p->models * p->n, p->densities);
}

static void add_block(problem *p, const tk_series_kernels *series, size_t first, size_t count)
{
    const double n = (double)p->n;
    double inverse[BLOCK] = {0};
    for (size_t j = 0; j < p->models; j++)
        for (size_t i = 0; i < count; i++)
            inverse[i] += p->weights[j] * p->densities[j * p->n + first + i];
    for (size_t i = 0; i < count; i++)
        inverse[i] = 1 / inverse[i];
    for (size_t j = 0; j < p->models; j++) {
        const double *densities = p->densities + j * p->n + first;
        double *ratios = p->ratios + j * BLOCK;
        for (size_t i = 0; i < count; i++)
            ratios[i] = densities[i] * inverse[i];
        p->gradient[j] -= series->dot(densities, inverse, count) / n;
        for (size_t h = 0; h <= j; h++)
            p->hessian[j * p->models + h] += series->dot(ratios, p->ratios + h * BLOCK, count) / n;
    }
}

static tokui_status differentiate(problem *p, tk_pool *pool, tokui_error *err)
{
    const tk_series_kernels *series = tk_series_kernels_for(tk_isa_best());
    memset(p->hessian, 0, p->models * p->models * sizeof *p->hessian);
    for (size_t j = 0; j < p->models; j++)
        p->gradient[j] = 1;
    for (size_t first = 0; first < p->n; first += BLOCK) {
        TK_TRY(tk_pool_poll(pool, err));
        add_block(p, series, first, tk_min_size(BLOCK, p->n - first));
    }
    return TOKUI_OK;
}

/* Newton's step towards gradient = slacks and weights slacks = `mu`. */
static bool take_step(problem *p, double mu)
{
    for (size_t j = 0; j < p->models; j++) {
        double *diagonal = &p->hessian[j * p->models + j];
        *diagonal = *diagonal * (1 + RIDGE) + p->slacks[j] / p->weights[j];
        p->step[j] = mu / p->weights[j] - p->gradient[j];
    }
    if (!tk_cholesky(p->hessian, p->models))
        return false;
    tk_cholesky_solve(p->hessian, p->models, p->step);
    double length = 1;
    for (size_t j = 0; j < p->models; j++)
        if (p->step[j] < 0)
            length = fmin(length, -STEP_BACK * p->weights[j] / p->step[j]);
    for (size_t j = 0; j < p->models; j++) {
        const double slack_step = (mu - p->slacks[j] * p->step[j]) / p->weights[j] - p->slacks[j];
        p->slacks[j] = fmax(p->slacks[j] + length * slack_step, (1 - STEP_BACK) * p->slacks[j]);
        p->weights[j] += length * p->step[j];
    }
    return true;
}

static tokui_status solve(problem *p, tk_pool *pool, tokui_error *err)
{
    for (size_t j = 0; j < p->models; j++) {
        p->weights[j] = 1 / (double)p->models;
        p->slacks[j] = 1;
    }
    for (int steps = 0; steps < MAX_STEPS; steps++) {
        TK_TRY(differentiate(p, pool, err));
        const double gap = tk_dot(p->weights, p->slacks, p->models) / (double)p->models;
        double residual = 0;
        for (size_t j = 0; j < p->models; j++)
            residual = fmax(residual, fabs(p->gradient[j] - p->slacks[j]));
        if (gap < FINAL_GAP && residual < FINAL_RESIDUAL)
            return TOKUI_OK;
        if (!take_step(p, fmax(gap * fmin(MAX_CENTRING, MIN_CENTRING + residual), FINAL_GAP / 10)))
            break;
    }
    return tk_fail(err, TOKUI_ENUMERIC, "the stacking weights did not converge");
}

static void round_to_simplex(problem *p)
{
    double total = 0;
    for (size_t j = 0; j < p->models; j++) {
        if (p->weights[j] < p->slacks[j])
            p->weights[j] = 0;
        total += p->weights[j];
    }
    for (size_t j = 0; j < p->models; j++)
        p->weights[j] /= total;
}

tokui_status tk_stacking_weights(const double *const *elpd, size_t models, size_t n, tk_pool *pool,
                                 double *weights, tokui_error *err)
{
    tk_arena arena = {0};
    problem p = {.models = models,
                 .n = n,
                 .densities = TK_NEW(&arena, double, models *n),
                 .ratios = TK_NEW(&arena, double, models *BLOCK),
                 .weights = weights,
                 .slacks = TK_NEW(&arena, double, models),
                 .gradient = TK_NEW(&arena, double, models),
                 .hessian = TK_NEW(&arena, double, models *models),
                 .step = TK_NEW(&arena, double, models)};
    tokui_status status = arena.failed ? tk_no_memory(err) : TOKUI_OK;
    if (status == TOKUI_OK) {
        scale_densities(&p, elpd);
        status = solve(&p, pool, err);
    }
    if (status == TOKUI_OK)
        round_to_simplex(&p);
    tk_arena_free(&arena);
    return status;
}

tokui_status tk_stacking_errors(const double *const *elpd, const tk_shifts *const *shifts,
                                size_t models, size_t n, tk_pool *pool, double *mcse,
                                tokui_error *err)
{
    tk_arena arena = {0};
    const double **rows = TK_NEW(&arena, const double *, models);
    double *moved = TK_NEW(&arena, double, models *n);
    double *weights = TK_NEW(&arena, double, TK_STRETCHES *models);
    tokui_status status = arena.failed ? tk_no_memory(err) : TOKUI_OK;
    for (size_t s = 0; s < TK_STRETCHES && status == TOKUI_OK; s++) {
        for (size_t j = 0; j < models; j++) {
            rows[j] = moved + j * n;
            for (size_t i = 0; i < n; i++)
                moved[j * n + i] = elpd[j][i] + (shifts[j] ? shifts[j][i].by[s] : 0);
        }
        status = tk_stacking_weights(rows, models, n, pool, weights + s * models, err);
    }
    for (size_t j = 0; j < models && status == TOKUI_OK; j++) {
        double mean = 0, variance = 0;
        for (size_t s = 0; s < TK_STRETCHES; s++)
            mean += weights[s * models + j] / TK_STRETCHES;
        for (size_t s = 0; s < TK_STRETCHES; s++)
            variance += pow(weights[s * models + j] - mean, 2) / TK_STRETCHES;
        mcse[j] = sqrt(variance);
    }
    tk_arena_free(&arena);
    return status;
}
