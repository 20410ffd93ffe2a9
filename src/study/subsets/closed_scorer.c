#include "study/subsets/closed_scorer.h"

#include <string.h>

#include "base/linalg.h"

/* Of a standardised column's spread: with less left by the others it adds nothing. */
static const double DETERMINED = 1e-9;

typedef struct scorer {
    tk_subset_scorer base;
    const tk_conjugate *whole;
    size_t p;
    size_t *first;      /* the first column of each term, and then p */
    double *columns;    /* p vectors of p, each of length 1 */
    double *response;   /* likewise, but of its own length */
    double rest, total; /* its sum of squares outside the columns' span, and in all */
} scorer;

/* Rows of p, one for each column on the stack. */
typedef struct stack {
    size_t term_count, *terms;
    size_t *heights; /* the columns below each term, and then all */
    size_t inverted; /* the columns of R^-1 that are up to date */
    size_t *columns;
    double *basis, *factor, *inverse; /* the last two are transposed */
    double *residuals;                /* a row more: the response less its fit on those below */
    double *coordinates;
    tk_subset has;
    tk_subset_fit fit;
} stack;

static void *work_new(const tk_subset_scorer *base, tk_arena *arena)
{
    const scorer *self = (const scorer *)base;
    const size_t p = self->p;
    stack *work = TK_NEW(arena, stack, 1);
    if (work)
        *work = (stack){.terms = TK_NEW(arena, size_t, base->space->count),
                        .heights = TK_NEW(arena, size_t, base->space->count + 1),
                        .columns = TK_NEW(arena, size_t, p),
                        .basis = TK_NEW(arena, double, p *p),
                        .factor = TK_NEW(arena, double, p *p),
                        .inverse = TK_NEW(arena, double, p *p),
                        .residuals = TK_NEW(arena, double, (p + 1) * p),
                        .coordinates = TK_NEW(arena, double, p),
                        .fit = {.means = TK_NEW(arena, double, p + 1),
                                .variances = TK_NEW(arena, double, p + 1)}};
    if (!work || arena->failed)
        return NULL;
    memcpy(work->residuals, self->response, p * sizeof(double));
    return work;
}

/* False if those on the stack determine the column. */
static bool push_column(const scorer *self, stack *work, size_t k, size_t column)
{
    const size_t p = self->p;
    double *q = memcpy(work->basis + k * p, self->columns + column * p, p * sizeof *q),
           *r = work->factor + k * p;
    for (size_t j = 0; j < k; j++) {
        r[j] = tk_long_dot(q, work->basis + j * p, p);
        tk_add_scaled(q, -r[j], work->basis + j * p, p);
    }
    r[k] = sqrt(tk_long_dot(q, q, p));
    if (!(r[k] > DETERMINED))
        return false;
    const double scale = 1 / r[k];
    for (size_t i = 0; i < p; i++)
        q[i] *= scale;
    double *left = memcpy(work->residuals + (k + 1) * p, work->residuals + k * p, p * sizeof *left);
    work->coordinates[k] = tk_long_dot(left, q, p);
    tk_add_scaled(left, -work->coordinates[k], q, p);
    work->columns[k] = column;
    return true;
}

/* Returns the number of columns. */
static size_t move_to(const scorer *self, stack *work, const tk_subset *set)
{
    size_t kept = 0;
    while (kept < work->term_count && tk_subset_has(set, work->terms[kept]))
        kept++;
    while (work->term_count > kept)
        work->has = tk_subset_flipped(work->has, work->terms[--work->term_count]);
    size_t k = work->heights[kept];
    work->inverted = work->inverted < k ? work->inverted : k;
    for (size_t t = 0; t < self->base.space->count; t++) {
        if (!tk_subset_has(set, t) || tk_subset_has(&work->has, t))
            continue;
        for (size_t column = self->first[t]; column < self->first[t + 1]; column++)
            k += push_column(self, work, k, column);
        work->terms[work->term_count++] = t;
        work->heights[work->term_count] = k;
    }
    work->has = *set;
    return k;
}

static void invert(stack *work, size_t k, size_t p)
{
    for (size_t j = work->inverted; j < k; j++) {
        const double *r = work->factor + j * p;
        double *own = memset(work->inverse + j * p, 0, j * sizeof *own);
        own[j] = 1 / r[j];
        for (size_t i = 0; i < j; i++)
            tk_add_scaled(own, -r[i] / r[j], work->inverse + i * p, i + 1);
    }
    work->inverted = k;
}

/* On the scale of the data. `noise` is E[v] there. */
static void set_moments(const scorer *self, stack *work, size_t k, double tau, double noise)
{
    const tk_scaling response = self->whole->scaling, *scalings = self->whole->predictors->scalings;
    const double n = (double)self->whole->base.n, shrinkage = n / (n + tau), root = sqrt(n);
    double *means = memset(work->fit.means, 0, (self->p + 1) * sizeof *means);
    double *variances = memset(work->fit.variances, 0, (self->p + 1) * sizeof *variances);
    invert(work, k, self->p);
    means[0] = response.centre;
    variances[0] = noise / (n + tau);
    for (size_t j = 0; j < k; j++) {
        const double along = shrinkage * response.sd * work->coordinates[j];
        double of_intercept = 0;
        for (size_t i = 0; i <= j; i++) {
            const size_t column = work->columns[i];
            const double weight = work->inverse[j * self->p + i] / (root * scalings[column].sd);
            means[1 + column] += weight * along;
            variances[1 + column] += shrinkage * noise * weight * weight;
            of_intercept -= weight * scalings[column].centre;
        }
        means[0] += of_intercept * along;
        variances[0] += shrinkage * noise * of_intercept * of_intercept;
    }
}

static tokui_status score(tk_subset_scorer *base, void *scratch, const tk_subset *set,
                          bool with_moments, tk_pool *pool, const tk_subset_fit **fit,
                          tokui_error *err)
{
    (void)pool, (void)err;
    const scorer *self = (const scorer *)base;
    stack *work = scratch;
    const size_t k = move_to(self, work, set);
    const double n = (double)self->whole->base.n, m = (double)k + 1;
    const double unit = self->whole->scaling.sd * self->whole->scaling.sd;
    const double *left = work->residuals + k * self->p, tau = base->pilot_variance / unit;
    const double residual = self->rest + tk_long_dot(left, left, self->p);
    const double rate = tau + (n * residual + tau * self->total) / (2 * (n + tau));
    work->fit.pilot_variance =
        unit * (n < m + 3 ? self->total / n : fmax(residual / (n - m), 1e-16));
    work->fit.energy = (1 + n / 2) * log(rate) + m * log1p(n / tau) / 2;
    if (with_moments)
        set_moments(self, work, k, tau, unit * rate / (n / 2));
    *fit = &work->fit;
    return TOKUI_OK;
}

tk_subset_scorer *tk_closed_scorer_new(const tk_subset_space *space, const tk_conjugate *whole,
                                       tk_arena *arena)
{
    const tk_design *design = whole->predictors;
    const size_t p = design->width, n = whole->base.n, side = p + 2;
    scorer *self = TK_NEW(arena, scorer, 1);
    if (self)
        *self = (scorer){
            {space, p + 1, whole->base.output_names, work_new, score, whole->pilot_variance},
            whole,
            p,
            TK_NEW(arena, size_t, space->count + 1),
            tk_arena_copy(arena, design->lower ? design->lower : &(double){1}, p * p,
                          sizeof(double)),
            TK_NEW(arena, double, p),
            pow(whole->factor[side * side - 1], 2),
            tk_dot(whole->y, whole->y, n)};
    if (!self || arena->failed)
        return NULL;
    for (size_t c = 0; c < p; c++)
        self->first[design->terms[c] + 1] = c + 1;
    for (size_t i = 0; i < n; i++)
        tk_add_scaled(self->response, whole->y[i] / sqrt((double)n),
                      whole->design + i * (p + 1) + 1, p);
    return &self->base;
}
