/* Leave-one-out weights from another sampler's draws, and expectations under them:
 *   E[x_i | y without i] = sum_s w_is x_is,   w_is proportional to 1 / p(y_i | draw s),
 * with Pareto smoothing of the weights (Vehtari et al. 2024). The estimates themselves are those of
 * criticism/loo_predictive.c. Each observation takes at most a sort of its draws. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/options.h"
#include "base/random.h"
#include "base/special.h"
#include "criteria/ess.h"
#include "criteria/psis.h"
#include "data/draws/values.h"
#include "simd/importance.h"
#include "study/criticism/loo_predictive.h"
#include "study/loo/state.h"
#include "study/setup/settings.h"

typedef enum kind { LOG_WEIGHTS, MEAN, VARIANCE, SD, QUANTILE, PIT } kind;
static const char *const KINDS[] = {"log_weights", "mean", "variance", "sd",
                                    "quantile",    "pit",  NULL};

typedef struct workspace {
    tk_arena arena;
    tk_psis_work psis;
    tk_ess_work *ess;
    tk_loo_predictive predictive;
    double *columns[2]; /* of log-likelihoods, and of values */
    double *log_ratios, *weights, *spare;
} workspace;

typedef struct job {
    tk_arena arena;
    tokui_log_lik block;
    tokui_loo_query query;
    tokui_loo_options options;
    kind kind;
    tk_matrix log_lik, values;
    size_t count, step; /* the draws in all, and the observations that a task takes */
    double *pareto_k;
    tk_pool *pool;
    workspace *workspaces[TK_MAX_THREADS];
} job;

static tokui_status read_kind(job *self, tokui_error *err)
{
    size_t chosen = 0;
    TK_TRY(tk_choose_word("kind of estimate", self->query.kind ? self->query.kind : "", KINDS,
                          &chosen, err));
    self->kind = (kind)chosen;
    return TOKUI_OK;
}

static tokui_status read_values(job *self, tokui_error *err)
{
    tokui_log_lik values;
    TK_TRY(tk_options_copy(&values, sizeof values, self->query.values, err));
    TK_TRY(tk_loo_matrix_of(&values, &self->values, err));
    const tk_matrix *ours = &self->log_lik, *theirs = &self->values;
    if (theirs->chains * theirs->draws != self->count || theirs->n != ours->n ||
        (theirs->chains > 1 && ours->chains > 1 && theirs->chains != ours->chains))
        return tk_fail(err, TOKUI_EDATA,
                       "the values have %zu x %zu draws of %zu observations, but the "
                       "log-likelihood has %zu x %zu of %zu; both must come from the same draws",
                       theirs->chains, theirs->draws, theirs->n, ours->chains, ours->draws,
                       ours->n);
    return TOKUI_OK;
}

static tokui_status check_targets(const job *self, tokui_error *err)
{
    const tokui_loo_query *query = &self->query;
    if ((self->kind == QUANTILE) != (query->probabilities && query->probability_count > 0))
        return tk_fail(err, TOKUI_EINVAL, "quantiles need probabilities, and nothing else does");
    for (size_t p = 0; self->kind == QUANTILE && p < query->probability_count; p++)
        if (!(query->probabilities[p] > 0 && query->probabilities[p] < 1))
            return tk_fail(err, TOKUI_EINVAL, "probability %zu is %g; it must be between 0 and 1",
                           p + 1, query->probabilities[p]);
    if (self->kind == PIT && !self->block.observed)
        return tk_fail(err, TOKUI_EINVAL, "PIT values need the observed data");
    for (size_t i = 0; self->kind == PIT && i < self->log_lik.n; i++)
        if (!isfinite(self->block.observed[i]))
            return tk_fail(err, TOKUI_EDATA, "observed value %zu is %g; it must be finite", i + 1,
                           self->block.observed[i]);
    return TOKUI_OK;
}

static tokui_status read_request(job *self, const tokui_log_lik *log_lik,
                                 const tokui_loo_query *query, const tokui_loo_options *given,
                                 tokui_error *err)
{
    tokui_loo_options *options = &self->options;
    TK_TRY(tk_options_copy(&self->block, sizeof self->block, log_lik, err));
    TK_TRY(tk_options_copy(&self->query, sizeof self->query, query, err));
    TK_TRY(tk_loo_read_options(given, options, err));
    if (options->groups || options->groups_file || !self->query.estimates)
        return tk_fail(err, TOKUI_EINVAL,
                       "tokui_loo_expect needs a place for its estimates, and takes no groups");
    TK_TRY(read_kind(self, err));
    TK_TRY(tk_loo_matrix_of(&self->block, &self->log_lik, err));
    TK_TRY(tk_loo_check_r_eff(&self->block, err));
    self->count = self->log_lik.chains * self->log_lik.draws;
    if (self->count < 2)
        return tk_fail(err, TOKUI_EDATA, "there is only one draw; the weights need many");
    if (self->kind != LOG_WEIGHTS)
        TK_TRY(read_values(self, err));
    return check_targets(self, err);
}

/* NULL for lack of memory. */
static workspace *workspace_of(job *self, size_t thread)
{
    workspace *work = self->workspaces[thread];
    if (work || !(work = self->workspaces[thread] = tk_arena_owner(sizeof *work)))
        return work && !work->arena.failed ? work : NULL;
    tk_arena *arena = &work->arena;
    work->psis = tk_psis_work_new(arena, self->count);
    work->ess = tk_ess_work_new(arena, self->log_lik.chains, self->log_lik.draws);
    work->predictive = tk_loo_predictive_new(self->count, arena);
    for (size_t c = 0; c < 1U + (self->kind != LOG_WEIGHTS); c++)
        work->columns[c] = TK_NEW(arena, double, self->step *tk_gather_stride(self->count));
    work->log_ratios = TK_NEW(arena, double, self->count);
    work->predictive.weights = work->weights = TK_NEW(arena, double, self->count);
    work->spare = TK_NEW(arena, double, self->count);
    return arena->failed ? NULL : work;
}

static double r_eff_of(const job *self, const workspace *work, size_t i, const double *log_lik)
{
    if (self->block.r_eff || self->options.r_eff > 0)
        return self->block.r_eff ? self->block.r_eff[i] : self->options.r_eff;
    if (self->block.chains == 0)
        return 1;
    const double top = tk_series_kernels_for(tk_isa_best())->extent(log_lik, self->count).high;
    tk_importance_kernels_for(tk_isa_best())->exp_about(log_lik, self->count, top, 1, work->spare);
    const double ess = tk_split_ess(work->ess, work->spare, DBL_EPSILON);
    return isnan(ess) ? 1 : ess / (double)self->count;
}

static tokui_status check_values(const job *self, size_t i, const double *x, tokui_error *err)
{
    for (size_t s = 0; s < self->count; s++)
        if (!tk_log_lik_is_usable(x[s]))
            return tk_fail(err, TOKUI_EDATA,
                           "draw %zu, observation %zu: the value is %g; it must be finite and "
                           "within 1e150",
                           s + 1, i + 1, x[s]);
    return TOKUI_OK;
}

static void put(const job *self, size_t place, tk_estimate estimate)
{
    self->query.estimates[place] = estimate.value;
    if (self->query.mcse)
        self->query.mcse[place] = estimate.mcse;
}

static tk_estimate moment_of(const job *self, const workspace *work, const double *x)
{
    if (self->kind == MEAN)
        return tk_loo_mean(&work->predictive, x);
    const tk_estimate variance = tk_loo_variance(&work->predictive, x, work->spare);
    const double sd = sqrt(variance.value);
    return self->kind == VARIANCE ? variance
                                  : (tk_estimate){sd, sd == 0 ? 0 : variance.mcse / (2 * sd), NAN};
}

/* Under equal weights they are the usual sample quantiles, as in R's loo. */
static void put_quantiles(const job *self, const tk_loo_predictive *predictive, size_t i)
{
    const size_t count = self->query.probability_count;
    for (size_t p = 0; p < count; p++) {
        const double probability = self->query.probabilities[p];
        tk_estimate quantile = tk_loo_quantile_estimate(predictive, probability);
        if (isnan(self->pareto_k[i]))
            quantile.value = tk_ranked_quantile(predictive->sorted, self->count, probability);
        put(self, i * count + p, quantile);
    }
}

static void estimate(const job *self, workspace *work, size_t i, const double *x)
{
    tk_loo_predictive *predictive = &work->predictive;
    if (self->kind != QUANTILE && self->kind != PIT) {
        put(self, i, moment_of(self, work, x));
        self->pareto_k[i] =
            fmax(self->pareto_k[i],
                 tk_psis_product_shape(&work->psis, work->log_ratios, x, self->kind == MEAN ? 1 : 2,
                                       predictive->r_eff));
        return;
    }
    tk_loo_predictive_sort(predictive, x);
    if (self->kind == QUANTILE) {
        put_quantiles(self, predictive, i);
        return;
    }
    const tk_random seed = tk_random_seed(self->options.seed);
    tk_random random = tk_random_child(&seed, i);
    put(self, i, tk_loo_pit(predictive, self->block.observed[i], tk_random_uniform(&random)));
}

static tokui_status run_observation(const job *self, workspace *work, size_t i,
                                    const double *log_lik, const double *x, tokui_error *err)
{
    TK_TRY(tk_check_column(log_lik, self->log_lik.chains, self->log_lik.draws, i,
                           self->block.labels ? self->block.labels[i] : NULL, false, err));
    if (x)
        TK_TRY(check_values(self, i, x, err));
    const double r_eff = work->predictive.r_eff = r_eff_of(self, work, i, log_lik);
    for (size_t s = 0; s < self->count; s++)
        work->log_ratios[s] = -log_lik[s];
    const tk_weighting weighting =
        x ? tk_psis_weights(&work->psis, work->log_ratios, r_eff, work->weights)
          : tk_psis_log_weights(&work->psis, work->log_ratios, r_eff,
                                self->query.estimates + i * self->count);
    self->pareto_k[i] = weighting.pareto_k;
    if (self->query.n_eff)
        self->query.n_eff[i] = r_eff * weighting.efficiency * (double)self->count;
    if (x)
        estimate(self, work, i, x);
    return TOKUI_OK;
}

static tokui_status run_some(void *context, size_t task, size_t thread, tokui_error *err)
{
    job *self = context;
    workspace *work = workspace_of(self, thread);
    if (!work)
        return tk_no_memory(err);
    const size_t first = task * self->step,
                 width = tk_min_size(self->step, self->log_lik.n - first);
    ptrdiff_t stride = 0, value_stride = 0;
    const double *log_lik =
        tk_matrix_columns(&self->log_lik, first, width, work->columns[0], &stride);
    const double *values =
        self->kind == LOG_WEIGHTS
            ? NULL
            : tk_matrix_columns(&self->values, first, width, work->columns[1], &value_stride);
    for (size_t i = 0; i < width; i++)
        TK_TRY(run_observation(self, work, first + i, log_lik + (ptrdiff_t)i * stride,
                               values ? values + (ptrdiff_t)i * value_stride : NULL, err));
    tk_pool_advance(self->pool, (double)width / (double)self->log_lik.n);
    return tk_pool_poll(self->pool, err);
}

static tokui_status write_warnings(const job *self, char **warnings, tokui_error *err)
{
    const double threshold = tk_pareto_threshold(self->count), *k = self->pareto_k;
    size_t high = 0, unfitted = 0, worst = 0;
    for (size_t i = 0; i < self->log_lik.n; i++) {
        unfitted += isinf(k[i]) != 0;
        if (isfinite(k[i]) && k[i] > threshold)
            worst = high++ == 0 || k[i] > k[worst] ? i : worst;
    }
    tk_text text = {0};
    tk_text_append(&text, "", 0);
    if (high > 0)
        tk_text_printf(&text,
                       "high_pareto_k Pareto k is above %.2f for %zu of %zu observations, and "
                       "reaches %.2f at observation %zu, so their estimates are unreliable. Take "
                       "more draws if k is below 0.7; otherwise refit without each of them.\n",
                       threshold, high, self->log_lik.n, k[worst], worst + 1);
    if (unfitted > 0)
        tk_text_printf(&text,
                       "no_pareto_fit No Pareto tail can be fitted for %zu of %zu observations, "
                       "so their reliability is unknown. Take more draws, and look for a stuck "
                       "chain or rounded values.\n",
                       unfitted, self->log_lik.n);
    return tk_text_finish(&text, warnings, err);
}

static tokui_status run(job *self, char **warnings, tokui_error *err)
{
    const tokui_loo_options *options = &self->options;
    const size_t n = self->log_lik.n;
    self->step = tk_max_size(1, tk_min_size(tk_gather_width(self->count), n));
    self->pareto_k = self->query.pareto_k ? self->query.pareto_k : TK_NEW(&self->arena, double, n);
    if (!self->pareto_k)
        return tk_no_memory(err);
    const size_t tasks = (n + self->step - 1) / self->step;
    TK_TRY(tk_pool_new(tasks > 1 ? options->threads : 1, options->progress, options->user,
                       &self->pool, err));
    TK_TRY(tk_pool_for(self->pool, tasks, run_some, self, err));
    return warnings ? write_warnings(self, warnings, err) : TOKUI_OK;
}

tokui_status tokui_loo_expect(const tokui_log_lik *log_lik, const tokui_loo_query *query,
                              const tokui_loo_options *options, char **warnings, tokui_error *err)
{
    job self = {0};
    tokui_status status = read_request(&self, log_lik, query, options, err);
    if (status == TOKUI_OK)
        status = run(&self, warnings, err);
    tk_pool_free(self.pool);
    for (size_t thread = 0; thread < TK_MAX_THREADS; thread++)
        if (self.workspaces[thread])
            tk_arena_free(&self.workspaces[thread]->arena);
    tk_arena_free(&self.arena);
    return status;
}
