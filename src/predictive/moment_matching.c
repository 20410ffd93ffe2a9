/* Importance weighted moment matching (Paananen, Piironen, Buerkner and Vehtari 2021). An affine
 * map T takes draws w of the posterior, p(w) / Z, towards that without row i, p_i(w) / Z_i. Then
 *   r = p_i(T w) |T'| / p(w)   has the mean   Z_i / Z = 1 / p(y_i | the other rows).
 * The moved draws keep the constant Z, so this needs no second integral. But T may lose a mode, so
 * as in the paper the estimate takes the draws both moved and unmoved, each x with the ratio
 *   p_i(x) / (p(x) + p(T^-1 x) / |T'|).
 *
 * T is fitted on draws from the chains' first halves, whitened to z, and used on the second halves.
 * The paper's step gives z the mean and covariance that the weights r^a give it; here a <= 1 keeps
 * half of the draws effective. Such steps are short, so a longer one is tried first. Least squares
 * gives log p and log r as quadratics in z, so that p r^a is a normal distribution whose moments
 * are known for any a; with many coordinates log r is taken as linear. A step is kept if it raises
 * the mean of log r, which bounds log(Z_i / Z) from below, and else a is cut.
 *
 * A row costs one or two thousand evaluations of the density, without gradients. */
#include "predictive/moment_matching.h"

#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "criteria/importance.h"
#include "criteria/psis.h"

/* The draws that fit T, in all and for each coordinate; and those that use it. */
enum {
    MIN_FITTING = 128,
    FOR_QUADRATIC = 24,
    FOR_COVARIANCE = 10,
    FOR_VARIANCES = 4,
    ESTIMATING = 352
};
enum { USUAL_STEPS = 3, MAX_STEPS = 24 };

/* T is good at the first power a, and may do at the second. */
static const double GOOD_POWER = 1, FAIR_POWER = 0.55, STEP_EFFICIENCY = 0.5;

/* A quadratic takes so many draws for each of its terms. A long step that fails is cut so much. */
static const double DRAWS_A_TERM = 2.5, CUT = 3;

/* T is widened by this over the root of the dimension, which thins the ratios' tail. */
static const double WIDENING = 0.15;

/* An estimate needs the first efficiency and a low Pareto k, or else the second. */
static const double MIN_EFFICIENCY = 0.1, SURE_EFFICIENCY = 0.7;

/* Some of the draws, whitened, with their log densities. */
typedef struct sample {
    size_t count;
    double *z, *log_density;
} sample;

/* w = centre + factor z. The factor is lower triangular, or where it is diagonal a vector. */
typedef struct affine {
    double *centre, *factor;
} affine;

typedef struct matcher {
    tk_arena arena;
    const tk_draws *draws;
    size_t dim, factor_size;
    bool is_dense;
    affine whitening;
    sample fitting, estimating;
    size_t terms;          /* 1, z and the products of its pairs; 0 where they are too many */
    double *of_posterior;  /* the coefficients of log p */
    affine to_standard;    /* from the normal distribution that they give */
    double *design, *gram; /* those of each fitting draw, and the Cholesky factor of their sums */
    tk_matched_row *rows;
    tk_pool *pool;
} matcher;

/* One row's belongings. */
typedef struct attempt {
    tk_arena arena;
    size_t row;
    void *work;
    affine map, trial, step;
    double *w, *log_ratios, *trial_ratios, *weights;
    double *coefficients, *precision;
    affine normal;
} attempt;

static size_t of_each_half(const tk_draws *draws, size_t wanted)
{
    return draws->chains * tk_min_size(draws->length / 2, (wanted - 1) / draws->chains + 1);
}

static size_t count_terms(size_t dim)
{
    return 1 + dim * (dim + 3) / 2;
}

static size_t fitting_count(const tk_draws *draws, size_t effort)
{
    const size_t dim = draws->model->dim;
    const bool has_quadratic =
        DRAWS_A_TERM * (double)count_terms(dim) <= (double)(FOR_QUADRATIC * dim);
    return of_each_half(
        draws,
        effort * tk_max_size(MIN_FITTING, (has_quadratic ? FOR_QUADRATIC : FOR_COVARIANCE) * dim));
}

size_t tk_matching_evaluations(const tk_draws *draws)
{
    const size_t fitting = fitting_count(draws, 1);
    if (tk_has_labels(draws->model) || fitting < MIN_FITTING ||
        fitting < FOR_VARIANCES * draws->model->dim)
        return 0;
    return USUAL_STEPS * fitting + 2 * of_each_half(draws, ESTIMATING);
}

static affine affine_new(const matcher *self, tk_arena *arena)
{
    return (affine){TK_NEW(arena, double, self->dim), TK_NEW(arena, double, self->factor_size)};
}

static void apply(const matcher *self, const affine *map, const double *z, double *w)
{
    for (size_t i = 0; i < self->dim; i++)
        w[i] = map->centre[i] + (self->is_dense ? tk_dot(map->factor + i * self->dim, z, i + 1)
                                                : map->factor[i] * z[i]);
}

static double log_determinant(const matcher *self, const affine *map)
{
    double sum = 0;
    for (size_t i = 0; i < self->dim; i++)
        sum += log(map->factor[self->is_dense ? i * self->dim + i : i]);
    return sum;
}

/* `out` is `outer` after `inner`. */
static void compose(const matcher *self, const affine *outer, const affine *inner, affine *out)
{
    const size_t dim = self->dim;
    apply(self, outer, inner->centre, out->centre);
    memset(out->factor, 0, self->factor_size * sizeof(double));
    for (size_t i = 0; i < dim; i++) {
        for (size_t k = 0; self->is_dense && k <= i; k++)
            tk_add_scaled(out->factor + i * dim, outer->factor[i * dim + k],
                          inner->factor + k * dim, k + 1);
        if (!self->is_dense)
            out->factor[i] = outer->factor[i] * inner->factor[i];
    }
}

/* The map from a standard z to these weighted points. False where they do not spread. */
static bool fit_moments(const matcher *self, const double *points, const double *weights,
                        affine *map)
{
    const size_t dim = self->dim;
    memset(map->centre, 0, dim * sizeof(double));
    memset(map->factor, 0, self->factor_size * sizeof(double));
    for (size_t s = 0; s < self->fitting.count; s++)
        tk_add_scaled(map->centre, weights[s], points + s * dim, dim);
    for (size_t s = 0; s < self->fitting.count; s++)
        for (size_t i = 0; i < dim; i++) {
            const double *x = points + s * dim, offset = weights[s] * (x[i] - map->centre[i]);
            for (size_t j = self->is_dense ? 0 : i; j <= (self->is_dense ? dim - 1 : i); j++)
                map->factor[self->is_dense ? i * dim + j : i] += offset * (x[j] - map->centre[j]);
        }
    if (self->is_dense)
        return tk_cholesky(map->factor, dim);
    for (size_t i = 0; i < dim; i++)
        map->factor[i] = sqrt(map->factor[i]);
    return isfinite(log_determinant(self, map));
}

static tokui_status take_sample(matcher *self, size_t count, bool is_late, sample *own,
                                tokui_error *err)
{
    const tk_draws *draws = self->draws;
    const tk_model *model = draws->model;
    const size_t each = count / draws->chains, half = draws->length / 2;
    *own = (sample){count, TK_NEW(&self->arena, double, count * self->dim),
                    TK_NEW(&self->arena, double, count)};
    void *work = model->type->work_new(model, &self->arena);
    if (self->arena.failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < count; s++) {
        const double *w = tk_draws_at(draws, s / each * draws->length + (is_late ? half : 0) +
                                                 s % each * half / each);
        tk_density density;
        TK_TRY(tk_evaluate(model, work, w, &density, err));
        own->log_density[s] = tk_tempered(density, 1);
        memcpy(own->z + s * self->dim, w, self->dim * sizeof *w);
    }
    return TOKUI_OK;
}

/* Overwrites w with its z. */
static void invert(const matcher *self, const affine *map, double *w)
{
    tk_add_scaled(w, -1, map->centre, self->dim);
    if (self->is_dense)
        tk_solve_lower(map->factor, self->dim, w);
    for (size_t i = 0; !self->is_dense && i < self->dim; i++)
        w[i] /= map->factor[i];
}

static void whiten(const matcher *self, const sample *own)
{
    for (size_t s = 0; s < own->count; s++)
        invert(self, &self->whitening, own->z + s * self->dim);
}

/* These are of the attempt's `w`. */
static tokui_status log_posterior(const matcher *self, attempt *own, double *value,
                                  tokui_error *err)
{
    tk_density density;
    TK_TRY(tk_evaluate(self->draws->model, own->work, own->w, &density, err));
    *value = isfinite(tk_tempered(density, 1)) ? tk_tempered(density, 1) : -INFINITY;
    return TOKUI_OK;
}

static tokui_status log_lik_of_row(const matcher *self, attempt *own, double *value,
                                   tokui_error *err)
{
    const tk_model *model = self->draws->model;
    const size_t first = own->row - own->row % TK_MAX_LANES;
    double log_lik[2 * TK_MAX_LANES];
    if (!model->type->pointwise(model, own->work, own->w, first, own->row - first + 1, log_lik))
        return tk_model_failed(model, err);
    *value = log_lik[own->row - first];
    return TOKUI_OK;
}

static double log_jacobian_of(const matcher *self, const affine *map)
{
    return log_determinant(self, map) - log_determinant(self, &self->whitening);
}

static double or_nothing(double log_ratio)
{
    return isfinite(log_ratio) ? log_ratio : -INFINITY;
}

/* Of the fitting draws. Without a map they stay, which takes the row's density alone. */
static tokui_status find_ratios(const matcher *self, attempt *own, const affine *map,
                                double *log_ratios, tokui_error *err)
{
    const sample *of = &self->fitting;
    const double log_jacobian = map ? log_jacobian_of(self, map) : 0;
    for (size_t s = 0; s < of->count; s++) {
        double moved = of->log_density[s], log_lik = 0;
        apply(self, map ? map : &self->whitening, of->z + s * self->dim, own->w);
        if (map)
            TK_TRY(log_posterior(self, own, &moved, err));
        TK_TRY(log_lik_of_row(self, own, &log_lik, err));
        log_ratios[s] = or_nothing(moved - log_lik + log_jacobian - of->log_density[s]);
    }
    return tk_pool_poll(self->pool, err);
}

/* The ratio at x, from the log densities there and at T^-1 x. */
static double split_ratio(double at_x, double log_lik, double at_source, double log_jacobian)
{
    return or_nothing(at_x - log_lik -
                      tk_log_sum_exp((double[]){at_x, at_source - log_jacobian}, 2));
}

/* The sum of each estimating draw's two ratios. */
static tokui_status find_split_ratios(const matcher *self, attempt *own, tokui_error *err)
{
    const sample *of = &self->estimating;
    const double log_jacobian = log_jacobian_of(self, &own->map);
    for (size_t s = 0; s < of->count; s++) {
        double moved = 0, source = 0, log_lik[2];
        apply(self, &own->map, of->z + s * self->dim, own->w);
        TK_TRY(log_posterior(self, own, &moved, err));
        TK_TRY(log_lik_of_row(self, own, &log_lik[0], err));
        apply(self, &self->whitening, of->z + s * self->dim, own->w);
        TK_TRY(log_lik_of_row(self, own, &log_lik[1], err));
        invert(self, &own->map, memcpy(own->step.centre, own->w, self->dim * sizeof *own->w));
        apply(self, &self->whitening, own->step.centre, own->w);
        TK_TRY(log_posterior(self, own, &source, err));
        const double both[] = {split_ratio(moved, log_lik[0], of->log_density[s], log_jacobian),
                               split_ratio(of->log_density[s], log_lik[1], source, log_jacobian)};
        own->log_ratios[s] = or_nothing(tk_log_sum_exp(both, 2));
    }
    return tk_pool_poll(self->pool, err);
}

/* The power of the ratios that keeps STEP_EFFICIENCY, by bisection of its log. */
static double power_for(const double *log_ratios, size_t count)
{
    enum { BISECTIONS = 10 };
    static const double MIN_LOG_POWER = -20, MAX_LOG_POWER = 2;
    double low = MIN_LOG_POWER, high = MAX_LOG_POWER;
    for (int step = 0; step < BISECTIONS; step++) {
        const double middle = (low + high) / 2;
        if (tk_importance_efficiency(log_ratios, count, exp(middle), NULL) >= STEP_EFFICIENCY)
            low = middle;
        else
            high = middle;
    }
    return exp(low);
}

static void swap_in_trial(attempt *own)
{
    const affine map = own->map;
    double *ratios = own->log_ratios;
    own->map = own->trial;
    own->trial = map;
    own->log_ratios = own->trial_ratios;
    own->trial_ratios = ratios;
}

/* The fitting draws' z have the identity for their covariance, so the slope is a covariance. */
static bool propose_shift(const matcher *self, attempt *own, double power)
{
    const sample *of = &self->fitting;
    memset(own->step.centre, 0, self->dim * sizeof(double));
    for (size_t s = 0; s < of->count; s++)
        tk_add_scaled(own->step.centre,
                      power * (own->log_ratios[s] - own->log_ratios[0]) / (double)of->count,
                      of->z + s * self->dim, self->dim);
    apply(self, &own->map, own->step.centre, own->trial.centre);
    memcpy(own->trial.factor, own->map.factor, self->factor_size * sizeof(double));
    return isfinite(tk_dot(own->step.centre, own->step.centre, self->dim));
}

/* The coefficients of `factor` x the values, by least squares. */
static void regress(const matcher *self, const double *values, double factor, double *coefficients)
{
    memset(coefficients, 0, self->terms * sizeof *coefficients);
    for (size_t s = 0; s < self->fitting.count; s++)
        tk_add_scaled(coefficients, factor * (values[s] - values[0]),
                      self->design + s * self->terms, self->terms);
    tk_cholesky_solve(self->gram, self->terms, coefficients);
}

/* The map from a standard normal to the distribution with this log density. False if there is
 * none. */
static bool normal_of(const matcher *self, const double *coefficients, double *precision,
                      affine *map)
{
    const size_t dim = self->dim;
    for (size_t i = 0, k = 1 + dim; i < dim; i++)
        for (size_t j = 0; j <= i; j++, k++)
            precision[i * dim + j] = precision[j * dim + i] = -coefficients[k];
    if (!isfinite(tk_dot(coefficients, coefficients, self->terms)) || !tk_cholesky(precision, dim))
        return false;
    tk_cholesky_solve(precision, dim, memcpy(map->centre, coefficients + 1, dim * sizeof(double)));
    tk_cholesky_invert(precision, dim, map->factor);
    return tk_cholesky(map->factor, dim);
}

static bool propose_long_step(const matcher *self, attempt *own, double power)
{
    if (self->terms == 0)
        return propose_shift(self, own, power);
    regress(self, own->log_ratios, power, own->coefficients);
    tk_add_scaled(own->coefficients, 1, self->of_posterior, self->terms);
    if (!normal_of(self, own->coefficients, own->precision, &own->normal))
        return false;
    compose(self, &own->normal, &self->to_standard, &own->step);
    compose(self, &own->map, &own->step, &own->trial);
    return true;
}

static bool propose_moments(const matcher *self, attempt *own, double power)
{
    tk_importance_efficiency(own->log_ratios, self->fitting.count, fmin(power, 1), own->weights);
    if (!fit_moments(self, self->fitting.z, own->weights, &own->step))
        return false;
    compose(self, &own->map, &own->step, &own->trial);
    return true;
}

/* Takes the trial map if it is better, or if nothing can tell. */
static tokui_status try_step(const matcher *self, attempt *own, bool *is_kept, tokui_error *err)
{
    double before = 0, after = 0;
    TK_TRY(find_ratios(self, own, &own->trial, own->trial_ratios, err));
    for (size_t s = 0; s < self->fitting.count; s++) {
        before += own->log_ratios[s];
        after += own->trial_ratios[s];
    }
    *is_kept = after >= before;
    if (*is_kept)
        swap_in_trial(own);
    return TOKUI_OK;
}

static tokui_status fit_map(const matcher *self, attempt *own, tokui_error *err)
{
    const sample *of = &self->fitting;
    TK_TRY(find_ratios(self, own, NULL, own->log_ratios, err));
    double power = power_for(own->log_ratios, of->count), reach = 1;
    for (size_t step = 0; step < MAX_STEPS && (step == 0 || power < GOOD_POWER); step++) {
        bool is_kept = false;
        const bool is_long = reach > fmin(power, FAIR_POWER);
        if (is_long ? propose_long_step(self, own, reach) : propose_moments(self, own, power))
            TK_TRY(try_step(self, own, &is_kept, err));
        if (!is_long && !is_kept && (power > FAIR_POWER || reach < power / CUT))
            break;
        if (!is_long && !is_kept && propose_long_step(self, own, reach))
            TK_TRY(try_step(self, own, &is_kept, err));
        reach = is_kept ? fmin(1, CUT * reach) : reach / CUT;
        const double before = power;
        power = power_for(own->log_ratios, of->count);
        if (is_kept && power > FAIR_POWER && power <= before && before > FAIR_POWER)
            break;
    }
    return TOKUI_OK;
}

/* The ratios' plain mean is unbiased; smoothing only tells whether to believe it. */
static tokui_status estimate(const matcher *self, attempt *own, tk_matched_row *found,
                             tokui_error *err)
{
    const size_t count = self->estimating.count, chains = self->draws->chains;
    const tk_psis_work psis = tk_psis_work_new(&own->arena, count);
    if (own->arena.failed)
        return tk_no_memory(err);
    for (size_t k = 0; k < self->factor_size; k++)
        own->map.factor[k] *= 1 + WIDENING / sqrt((double)self->dim);
    TK_TRY(find_split_ratios(self, own, err));
    found->pareto_k = tk_psis_weights(&psis, own->log_ratios, 1, own->weights).pareto_k;
    const double efficiency = tk_importance_efficiency(own->log_ratios, count, 1, own->weights);
    const double threshold = tk_pareto_threshold(count);
    if (!(efficiency >= (found->pareto_k <= threshold ? MIN_EFFICIENCY : SURE_EFFICIENCY)))
        return TOKUI_OK;
    found->pareto_k = fmin(found->pareto_k, threshold);
    found->elpd.value = log((double)count) - tk_log_sum_exp(own->log_ratios, count);
    for (size_t s = 0; s < count; s++) {
        own->weights[s] *= (double)count;
        found->shifts.by[s * TK_STRETCHES / count] +=
            (float)((1 - own->weights[s]) / (double)count * TK_STRETCHES / sqrt(TK_STRETCHES - 1));
    }
    return tk_mcse_of_mean(own->weights, chains, count / chains, &found->elpd.mcse, err);
}

static tokui_status match_row(void *context, size_t index, size_t thread, tokui_error *err)
{
    (void)thread;
    const matcher *self = context;
    const tk_model *model = self->draws->model;
    const size_t most = tk_max_size(self->fitting.count, self->estimating.count);
    attempt own = {.row = self->rows[index].row};
    tk_arena *arena = &own.arena;
    own.work = model->type->work_new(model, arena);
    own.map =
        (affine){tk_arena_copy(arena, self->whitening.centre, self->dim, sizeof(double)),
                 tk_arena_copy(arena, self->whitening.factor, self->factor_size, sizeof(double))};
    own.trial = affine_new(self, arena);
    own.step = affine_new(self, arena);
    own.w = TK_NEW(arena, double, tk_padded(self->dim));
    own.log_ratios = TK_NEW(arena, double, most);
    own.trial_ratios = TK_NEW(arena, double, most);
    own.weights = TK_NEW(arena, double, most);
    own.coefficients = TK_NEW(arena, double, self->terms);
    own.precision = TK_NEW(arena, double, self->terms > 0 ? self->factor_size : 0);
    own.normal = affine_new(self, arena);
    tokui_status status = arena->failed ? tk_no_memory(err) : fit_map(self, &own, err);
    if (status == TOKUI_OK)
        status = estimate(self, &own, &self->rows[index], err);
    tk_arena_free(arena);
    return status;
}

static tokui_status set_design(matcher *self, tokui_error *err)
{
    const size_t dim = self->dim, count = self->fitting.count, terms = count_terms(dim);
    if (!self->is_dense || DRAWS_A_TERM * (double)terms > (double)count)
        return TOKUI_OK;
    self->design = TK_NEW(&self->arena, double, count *terms);
    self->gram = TK_NEW(&self->arena, double, terms *terms);
    if (self->arena.failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < count; s++) {
        const double *z = self->fitting.z + s * dim;
        double *row = self->design + s * terms, *next = row + 1 + dim;
        row[0] = 1;
        memcpy(row + 1, z, dim * sizeof *z);
        for (size_t i = 0; i < dim; i++)
            for (size_t j = 0; j <= i; j++)
                *next++ = z[i] * z[j] / (i == j ? 2 : 1);
        for (size_t k = 0; k < terms; k++)
            tk_add_scaled(self->gram + k * terms, row[k], row, terms);
    }
    self->terms = tk_cholesky(self->gram, terms) ? terms : 0;
    return TOKUI_OK;
}

/* Does without quadratics where log p is too far from one. */
static tokui_status fit_posterior(matcher *self, tokui_error *err)
{
    const size_t dim = self->dim;
    affine normal = affine_new(self, &self->arena);
    double *scratch = TK_NEW(&self->arena, double, self->factor_size);
    self->of_posterior = TK_NEW(&self->arena, double, self->terms);
    self->to_standard = affine_new(self, &self->arena);
    if (self->arena.failed)
        return tk_no_memory(err);
    regress(self, self->fitting.log_density, 1, self->of_posterior);
    if (!normal_of(self, self->of_posterior, scratch, &normal)) {
        self->terms = 0;
        return TOKUI_OK;
    }
    for (size_t j = 0; j < dim; j++) {
        memset(scratch, 0, dim * sizeof *scratch);
        scratch[j] = 1;
        tk_solve_lower(normal.factor, dim, scratch);
        for (size_t i = 0; i < dim; i++)
            self->to_standard.factor[i * dim + j] = scratch[i];
        tk_add_scaled(self->to_standard.centre, -normal.centre[j], scratch, dim);
    }
    return TOKUI_OK;
}

static tokui_status match_rows(matcher *self, size_t count, size_t effort, tokui_error *err)
{
    TK_TRY(take_sample(self, fitting_count(self->draws, effort), false, &self->fitting, err));
    TK_TRY(take_sample(self, of_each_half(self->draws, effort * ESTIMATING), true,
                       &self->estimating, err));
    self->is_dense = self->fitting.count >= FOR_COVARIANCE * self->dim;
    self->factor_size = self->is_dense ? self->dim * self->dim : self->dim;
    self->whitening = affine_new(self, &self->arena);
    double *equal = TK_NEW(&self->arena, double, self->fitting.count);
    if (self->arena.failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < self->fitting.count; s++)
        equal[s] = 1 / (double)self->fitting.count;
    if (!fit_moments(self, self->fitting.z, equal, &self->whitening))
        return TOKUI_OK;
    whiten(self, &self->fitting);
    whiten(self, &self->estimating);
    TK_TRY(set_design(self, err));
    if (self->terms > 0)
        TK_TRY(fit_posterior(self, err));
    return tk_pool_for(self->pool, count, match_row, self, err);
}

tokui_status tk_match_moments(const tk_draws *draws, tk_matched_row *rows, size_t count,
                              size_t effort, tk_pool *pool, tokui_error *err)
{
    matcher self = {.draws = draws, .dim = draws->model->dim, .rows = rows, .pool = pool};
    for (size_t k = 0; k < count; k++)
        rows[k] = (tk_matched_row){rows[k].row, {NAN, NAN, NAN}, .pareto_k = NAN};
    tk_pool_stage(pool, "matching moments", 0, 1);
    const tokui_status status = match_rows(&self, count, effort, err);
    tk_arena_free(&self.arena);
    return status;
}
