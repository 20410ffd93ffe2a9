/* The covariance W that the components of a normal mixture share, with their number chosen by a
 * penalised likelihood. On whitened rows z, EM takes
 *   r_ij in proportion to pi_j exp(z_i' W^-1 mu_j - mu_j' W^-1 mu_j / 2),
 *   W = I - sum pi_j mu_j mu_j'.
 * Each number of components is tried from several starts by k-means++ (Arthur and Vassilvitskii
 * 2007), in the metric of the last number's W. The rows are first sorted by their length, so that
 * the same ones are chosen in any order and any basis. It takes at most 1000 rows, and some
 * thousands of steps of O(rows p components). */
#include "model/families/parts/within.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/linalg.h"
#include "base/random.h"
#include "base/special.h"
#include "simd/elementwise.h"

enum {
    MAX_ROWS = 1000,
    ROWS_A_COLUMN = 3, /* at least, and for each component */
    MAX_COMPONENTS = 12,
    PATIENCE = 4, /* numbers of components that gain nothing */
    STARTS = 12,
    MEANS_STEPS = 3,
    MAX_STEPS = 30
};

/* In nats: the penalty for each parameter, and the gain of a step at which EM ends. */
static const double PENALTY = 2, TOLERANCE = 0.05;

/* Added to W's diagonal, as tied values would make it singular. */
static const double RIDGE = 1e-4;

/* k-means is EM with a fixed W so many times narrower. */
static const double SHARPNESS = 20;

typedef struct fit {
    size_t k;
    double log_lik;
    double *means, *root; /* k runs of p, and W's Cholesky factor */
    double weights[MAX_COMPONENTS];
} fit;

typedef struct rows {
    size_t n, p, stride;
    const tk_elementwise_kernels *kernels;
    double *z;                            /* by column */
    double *responsibilities, *top, *sum; /* a run for each component, and two more */
    double *run, *inverse;                /* room for p, and p x p */
} rows;

/* Sets the responsibilities, and returns the log-likelihood up to a constant. */
static double expect(const rows *of, const fit *at, double sharpness)
{
    const size_t n = of->n, p = of->p;
    double log_lik = 0;
    for (size_t j = 0; j < at->k; j++) {
        double *responsibilities = of->responsibilities + j * of->stride;
        tk_cholesky_solve(at->root, p, memcpy(of->run, at->means + j * p, p * sizeof *of->run));
        const double constant = log(at->weights[j]) - tk_dot(of->run, at->means + j * p, p) / 2;
        of->kernels->combine(of->z, of->stride, of->run, p, n, responsibilities);
        for (size_t i = 0; i < n; i++) {
            responsibilities[i] = sharpness * (responsibilities[i] + constant);
            of->top[i] =
                j == 0 || responsibilities[i] > of->top[i] ? responsibilities[i] : of->top[i];
        }
    }
    memset(of->sum, 0, n * sizeof *of->sum);
    for (double *responsibilities = of->responsibilities;
         responsibilities < of->responsibilities + at->k * of->stride;
         responsibilities += of->stride) {
        tk_add_scaled(responsibilities, -1, of->top, n);
        of->kernels->exp(responsibilities, n, responsibilities);
        tk_add_scaled(of->sum, 1, responsibilities, n);
    }
    for (double *responsibilities = of->responsibilities;
         responsibilities < of->responsibilities + at->k * of->stride;
         responsibilities += of->stride)
        for (size_t i = 0; i < n; i++)
            responsibilities[i] /= of->sum[i];
    of->kernels->log(of->sum, n, of->sum);
    for (size_t i = 0; i < n; i++)
        log_lik += of->top[i] + of->sum[i];
    tk_cholesky_invert(at->root, p, of->inverse);
    for (size_t c = 0; c < p; c++)
        log_lik -= (double)n * (log(at->root[c * p + c]) + of->inverse[c * p + c] / 2);
    return log_lik;
}

static void maximise(const rows *of, bool means_alone, fit *at)
{
    const size_t n = of->n, p = of->p;
    for (size_t entry = 0; entry < p * p && !means_alone; entry++)
        at->root[entry] = entry % (p + 1) == 0 ? 1 + RIDGE : 0;
    for (size_t j = 0; j < at->k; j++) {
        const double *responsibilities = of->responsibilities + j * of->stride;
        double *mean = at->means + j * p, count = RIDGE;
        for (size_t i = 0; i < n; i++)
            count += responsibilities[i];
        for (size_t c = 0; c < p; c++)
            mean[c] = tk_long_dot(responsibilities, of->z + c * of->stride, n) / count;
        at->weights[j] = means_alone ? 1 : count / (double)n;
        for (size_t c = 0; c < p && !means_alone; c++)
            tk_add_scaled(at->root + c * p, -at->weights[j] * mean[c], mean, p);
    }
    if (!means_alone)
        tk_cholesky(at->root, p);
}

/* Adds rows as means until there are k, with chances in proportion to their squared distance from
 * the nearest. `metric` holds the rows times the inverse of the root. */
static void seed_means(const rows *of, const double *metric, size_t k, tk_random *random, fit *at)
{
    const size_t n = of->n, p = of->p;
    double *nearest = of->top;
    for (size_t i = 0; i < n; i++)
        nearest[i] = 1;
    for (size_t j = 0; j < k; j++) {
        double left = 0;
        size_t row = 0;
        for (size_t i = 0; i < n; i++)
            left += nearest[i];
        for (left *= tk_random_uniform(random); row + 1 < n && (left -= nearest[row]) > 0;)
            row++;
        for (size_t c = 0; c < p && j >= at->k; c++)
            at->means[j * p + c] = of->z[c * of->stride + row];
        at->weights[j] = 1;
        tk_solve_lower(at->root, p, memcpy(of->run, at->means + j * p, p * sizeof *of->run));
        for (size_t i = 0; i < n; i++) {
            double distance = 0;
            for (size_t c = 0; c < p; c++)
                distance += pow(metric[i * p + c] - of->run[c], 2);
            nearest[i] = j == 0 ? distance : fmin(nearest[i], distance);
        }
    }
    at->k = k;
}

static void run_em(const rows *of, fit *at)
{
    for (int step = 0; step < MEANS_STEPS; step++) {
        expect(of, at, SHARPNESS);
        maximise(of, step + 1 < MEANS_STEPS, at);
    }
    at->log_lik = -INFINITY;
    for (int step = 0; step < MAX_STEPS; step++) {
        const double before = at->log_lik;
        if (!((at->log_lik = expect(of, at, 1)) > before + TOLERANCE))
            break;
        maximise(of, false, at);
    }
}

static fit fit_new(size_t p, tk_arena *arena)
{
    return (fit){
        1, -INFINITY, TK_NEW(arena, double, MAX_COMPONENTS *p), TK_NEW(arena, double, p *p), {1}};
}

static void copy_fit(size_t p, fit *to, const fit *from)
{
    to->k = from->k;
    to->log_lik = from->log_lik;
    memcpy(to->means, from->means, from->k * p * sizeof *to->means);
    memcpy(to->root, from->root, p * p * sizeof *to->root);
}

/* Leaves the chosen W's root in `chosen`. */
static void search(const rows *of, tk_arena *arena, fit *chosen)
{
    const size_t n = of->n, p = of->p, most = tk_min_size(MAX_COMPONENTS, n / ROWS_A_COLUMN - p);
    fit last = fit_new(p, arena), best = fit_new(p, arena), own = fit_new(p, arena);
    double *metric = TK_NEW(arena, double, n *p);
    tk_random random = tk_random_seed(0);
    if (arena->failed)
        return;
    for (size_t c = 0; c < p; c++)
        best.root[c * p + c] = 1;
    best.log_lik = expect(of, &best, 1);
    copy_fit(p, chosen, &best);
    for (size_t k = 2; k <= most && k <= chosen->k + PATIENCE; k++) {
        copy_fit(p, &last, &best);
        best.log_lik = -INFINITY;
        for (size_t i = 0; i < n; i++) {
            for (size_t c = 0; c < p; c++)
                metric[i * p + c] = of->z[c * of->stride + i];
            tk_solve_lower(last.root, p, metric + i * p);
        }
        for (int start = 0; start < STARTS; start++) {
            copy_fit(p, &own, &last);
            own.k = start % 2 == 0 ? 0 : last.k;
            seed_means(of, metric, k, &random, &own);
            run_em(of, &own);
            if (own.log_lik > best.log_lik)
                copy_fit(p, &best, &own);
        }
        if (best.log_lik > chosen->log_lik + PENALTY * (double)((k - chosen->k) * (p + 1)))
            copy_fit(p, chosen, &best);
    }
}

/* Of `count` runs of p + 1, whose first place it sets to the squared length of the rest. Sets the
 * root of their covariance. */
static bool whiten(double *x, size_t count, size_t p, double *mean, double *root)
{
    memset(mean, 0, p * sizeof *mean);
    memset(root, 0, p * p * sizeof *root);
    for (const double *row = x + 1; row < x + count * (p + 1); row += p + 1)
        tk_add_scaled(mean, 1 / (double)count, row, p);
    for (double *row = x + 1; row < x + count * (p + 1); row += p + 1) {
        tk_add_scaled(row, -1, mean, p);
        for (size_t c = 0; c < p; c++)
            tk_add_scaled(root + c * p, row[c] / (double)count, row, c + 1);
    }
    if (!tk_cholesky(root, p))
        return false;
    for (double *row = x + 1; row < x + count * (p + 1); row += p + 1) {
        tk_solve_lower(root, p, row);
        row[-1] = tk_dot(row, row, p);
    }
    return true;
}

/* Of pointers to runs. Ties keep their order, which qsort need not do by itself. */
static int by_length(const void *first, const void *second)
{
    const double *a = *(const double *const *)first, *b = *(const double *const *)second;
    return *a != *b ? (*a > *b) - (*a < *b) : (a > b) - (a < b);
}

/* `kept` of the `count` runs of p + 1, evenly spaced by length. NULL if the arena fails. */
static double *thin(const double *x, size_t count, size_t p, size_t kept, tk_arena *arena)
{
    const double **sorted = TK_NEW(arena, const double *, count);
    double *thinned = TK_NEW(arena, double, (p + 1) * kept);
    if (arena->failed)
        return NULL;
    for (size_t i = 0; i < count; i++)
        sorted[i] = x + i * (p + 1);
    qsort((void *)sorted, count, sizeof *sorted, by_length);
    for (size_t i = 0; i < kept; i++)
        memcpy(thinned + i * (p + 1), sorted[(2 * i + 1) * count / (2 * kept)],
               (p + 1) * sizeof *x);
    return thinned;
}

/* Overwrites lower triangular `right` with left x right. */
static void multiply_roots(const double *left, size_t p, double *right)
{
    for (size_t i = p; i-- > 0;)
        for (size_t j = 0; j <= i; j++) {
            double sum = 0;
            for (size_t c = j; c <= i; c++)
                sum += left[i * p + c] * right[c * p + j];
            right[i * p + j] = sum;
        }
}

static bool estimate(const double *x, size_t n, size_t p, tk_arena *arena, double *within)
{
    double *whole = TK_NEW(arena, double, (n + 1) * (p + 1)),
           *roots = TK_NEW(arena, double, 2 * p * p);
    const size_t stride = tk_padded(tk_min_size(n, MAX_ROWS));
    double *block = TK_NEW(arena, double, (p + MAX_COMPONENTS + 2) * stride + p * (p + 1));
    fit chosen = fit_new(p, arena);
    size_t count = 0;
    if (arena->failed)
        return false;
    for (size_t i = 0; i < n; i++) {
        double *row = whole + count * (p + 1) + 1;
        for (size_t c = 0; c < p; c++)
            row[c] = x[c * n + i];
        count += isnan(tk_dot(row, row, p)) ? 0 : 1;
    }
    double *responsibilities = block + p * stride,
           *top = responsibilities + MAX_COMPONENTS * stride;
    const rows of = {tk_min_size(count, MAX_ROWS),
                     p,
                     stride,
                     tk_elementwise_kernels_for(tk_isa_best()),
                     block,
                     responsibilities,
                     top,
                     top + stride,
                     top + 2 * stride,
                     top + 2 * stride + p};
    if (count < ROWS_A_COLUMN * (p + 2) || !whiten(whole, count, p, of.run, roots))
        return false;
    double *thinned = thin(whole, count, p, of.n, arena);
    if (!thinned || !whiten(thinned, of.n, p, of.run, roots + p * p))
        return false;
    for (size_t at = 0; at < of.n * p; at++)
        of.z[at % p * stride + at / p] = thinned[at / p * (p + 1) + 1 + at % p];
    search(&of, arena, &chosen);
    multiply_roots(roots + p * p, p, chosen.root);
    multiply_roots(roots, p, chosen.root);
    for (size_t i = 0; i < p; i++)
        for (size_t j = 0; j < p; j++)
            within[i * p + j] = tk_dot(chosen.root + i * p, chosen.root + j * p, p);
    return true;
}

bool tk_within_covariance(const double *x, size_t n, size_t p, tk_arena *arena, double *within)
{
    tk_arena scratch = {0};
    const bool is_found = estimate(x, n, p, &scratch, within);
    arena->failed |= scratch.failed;
    tk_arena_free(&scratch);
    return is_found && !arena->failed;
}
