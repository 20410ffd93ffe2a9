/* Generalised stepping stones (Fan et al. 2011), solved by MBAR. With q the reference and
 *   l(w) = log(prior x likelihood / q),   rung t has the density q exp(t l) / Z(t),
 * so Z(0) = 1 and F = -log Z(1). With the two ends alone that is the optimal bridge sampler (Meng
 * and Wong 1996).
 *
 * Rungs t < t' are at most sqrt((t' - t) (E'[l] - E[l])) standard deviations of l apart: the root
 * of their Jeffreys divergence. A gap that is too long is split where half its length lies,
 * supposing that 1 / sd(l) is linear in t, as it is between two normal densities. For a path of
 * length D the error e takes about (D / e)^2 effective draws in all. */
#include "sample/reference/path.h"

#include <string.h>

#include "base/special.h"
#include "sample/tempering/stopping.h"

enum {
    FIRST_SCANS = 64, /* that place the rungs */
    RUNG_WARMUP = 24,
    PROPOSALS_PER_DRAW = 4 /* as each is one evaluation, where a draw takes tens of gradients */
};

static const double MAX_GAP = 3;

/* A split keeps this far from the gap's ends, in proportion. */
static const double MIN_SPLIT = 0.01;

typedef struct tilted {
    tk_model base;
    const tk_model *model;
    const tk_reference *reference;
} tilted;

typedef struct tilted_work {
    void *inner;
    tk_reference_work reference;
    double *gradient;
} tilted_work;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    const tilted *self = (const tilted *)model;
    tilted_work *work = TK_NEW(arena, tilted_work, 1);
    if (work)
        *work = (tilted_work){self->model->type->work_new(self->model, arena),
                              tk_reference_work_new(self->reference, arena),
                              TK_NEW(arena, double, model->dim)};
    return arena->failed ? NULL : work;
}

static bool evaluate(const tk_model *model, void *scratch, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const tilted *self = (const tilted *)model;
    tilted_work *work = scratch;
    tk_density own;
    const double t = powers.likelihood;
    if (!self->model->type->evaluate(self->model, work->inner, w, (tk_powers){t, t}, &own,
                                     gradient))
        return false;
    density->log_prior = tk_reference_log_density(self->reference, &work->reference, w,
                                                  gradient ? work->gradient : NULL);
    density->log_lik = tk_tempered(own, 1) - density->log_prior;
    for (size_t i = 0; gradient && i < model->dim; i++)
        gradient[i] += (powers.prior - t) * work->gradient[i];
    return true;
}

/* NULL if the arena fails. */
static tk_model *tilt(const tk_model *model, const tk_reference *reference, tk_arena *arena)
{
    tilted *self = TK_NEW(arena, tilted, 1);
    tk_model_type *type = TK_NEW(arena, tk_model_type, 1);
    if (arena->failed)
        return NULL;
    *type = (tk_model_type){work_new, evaluate, .fails_for_memory = model->type->fails_for_memory};
    *self = (tilted){
        {.type = type, .n = model->n, .dim = model->dim, .cost = model->cost}, model, reference};
    if (model->proposal_surrogate)
        self->base.proposal_surrogate = tilt(model->proposal_surrogate, reference, arena);
    return arena->failed ? NULL : &self->base;
}

/* Brings `ratios` up to date with the draws. */
static tokui_status gather_ratios(tk_path *path, tokui_error *err)
{
    const tk_reference *reference = path->proposals.reference.parts;
    const tk_draws *draws = &path->posterior->draws;
    double *top = TK_NEW(&path->arena, double, tk_draws_count(draws));
    tk_reference_work work = tk_reference_work_new(reference, &path->arena);
    if (path->arena.failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < tk_draws_count(draws); s++)
        top[s] = tk_tempered(draws->records[s].density, 1) -
                 tk_reference_log_density(reference, &work, tk_draws_at(draws, s), NULL);
    path->ratios[0] = (tk_tempered_draws){0, 1, path->proposals.count, path->proposals.log_ratios};
    for (size_t k = 0; k < path->count; k++)
        path->ratios[k + 1] = *path->rungs[k]->run.rungs;
    path->ratios[path->count + 1] = (tk_tempered_draws){1, draws->chains, draws->length, top};
    return TOKUI_OK;
}

/* Of the finite ratios. Far down the lower tail a draw says nothing of the overlap, so each counts
 * as at most a few of the upper tail's standard deviations below the median. */
static tokui_status robust_moments(const tk_tempered_draws *rung, tk_arena *arena, double *mean,
                                   double *sd, tokui_error *err)
{
    static const double MAX_DEVIATIONS = 10, ONE_SD_QUANTILE = 0.84;
    size_t count = rung->chains * rung->draws;
    double *sorted = tk_arena_copy(arena, rung->log_lik, count, sizeof *sorted), *x = sorted;
    if (!sorted)
        return tk_no_memory(err);
    tk_sort_numbers(sorted, count);
    for (; count > 1 && !isfinite(*x); count--)
        x++;
    const double median = x[count / 2], n = (double)count;
    const double floor = median - MAX_DEVIATIONS * (x[(size_t)(ONE_SD_QUANTILE * n)] - median);
    double variance = *mean = 0;
    for (size_t s = 0; s < count; s++)
        *mean += fmax(x[s], floor) / n;
    for (size_t s = 0; s < count; s++)
        variance += pow(fmax(x[s], floor) - *mean, 2) / n;
    *sd = sqrt(variance);
    tk_arena_release(arena, sorted);
    return TOKUI_OK;
}

/* Makes room for a rung at t, to be started by `draw_rung`. */
static tokui_status insert_rung(tk_path *path, size_t place, double t, tokui_error *err)
{
    tk_path_rung *rung = TK_NEW(&path->arena, tk_path_rung, 1);
    if (!rung)
        return tk_no_memory(err);
    rung->plan = *path->plan;
    rung->plan.random = tk_random_for(&path->plan->random, TK_STREAM_PATH, 1 + path->count);
    rung->plan.beta = t;
    rung->plan.warmup = RUNG_WARMUP;
    for (size_t k = path->count++; k > place; k--)
        path->rungs[k] = path->rungs[k - 1];
    path->rungs[place] = rung;
    return TOKUI_OK;
}

static tokui_status split_long_gaps(tk_path *path, tokui_error *err)
{
    double mean[TK_MAX_PATH_RUNGS + 2], sd[TK_MAX_PATH_RUNGS + 2];
    const size_t gaps = path->count + 1;
    for (size_t k = 0; k <= gaps; k++)
        TK_TRY(robust_moments(&path->ratios[k], &path->arena, &mean[k], &sd[k], err));
    for (size_t k = gaps; k-- > 0 && path->count < TK_MAX_PATH_RUNGS;) {
        const double t = path->ratios[k].beta, width = path->ratios[k + 1].beta - t;
        if (width * (mean[k + 1] - mean[k]) <= MAX_GAP * MAX_GAP)
            continue;
        const double half = sqrt(sd[k + 1]) / (sqrt(sd[k]) + sqrt(sd[k + 1]));
        TK_TRY(insert_rung(path, k, t + width * fmin(fmax(half, MIN_SPLIT), 1 - MIN_SPLIT), err));
    }
    return TOKUI_OK;
}

typedef struct extension {
    tk_path *path;
    tk_pool *pool;
    size_t scans, posterior_scans;
    double share; /* of the progress, for each run */
    const double *starts;
} extension;

static tokui_status draw_rung(void *context, size_t k, size_t thread, tokui_error *err)
{
    (void)thread;
    const extension *self = context;
    const tk_path *path = self->path;
    tk_path_rung *rung = k > 0 ? path->rungs[k - 1] : NULL;
    tk_run *run = rung ? &rung->run : path->posterior;
    tk_pool *pool = rung ? &rung->pool : run->ensemble.pool;
    const size_t scans = rung ? self->scans : self->posterior_scans;
    tk_pool_finish(pool);
    if (pool)
        tk_pool_part(self->pool, self->share, pool);
    if (!run->rungs) {
        const tk_draws *draws = &path->posterior->draws;
        const tk_start start = {self->starts, &draws->metric, draws->step, .keep_metric = true};
        TK_TRY(tk_run_start(path->tilted, &rung->plan, &start, pool, run, err));
    }
    tk_pool_stage(pool, "sampling", 1, (double)(path->plan->chains * (scans - run->scans)));
    TK_TRY(tk_run_extend(run, scans, err));
    tk_pool_finish(pool);
    return TOKUI_OK;
}

/* `fraction` is of the progress that is left. */
static tokui_status extend(tk_path *path, size_t scans, size_t posterior_scans, double fraction,
                           tk_pool *pool, tokui_error *err)
{
    const tk_draws *draws = &path->posterior->draws;
    const tk_reference *reference = path->proposals.reference.parts;
    const bool is_expensive = reference->lower && reference->dim > TK_MAX_FUNNEL_DIM; /* O(dim^2) */
    const size_t proposals = (is_expensive ? 1 : PROPOSALS_PER_DRAW) * draws->chains * scans;
    tk_pool_stage(pool, "sampling", fraction / 10, (double)(proposals - path->proposals.count));
    TK_TRY(tk_proposals_extend(&path->proposals, proposals, FIRST_SCANS, pool, err));
    extension work = {path,
                      pool,
                      scans,
                      tk_max_size(posterior_scans, path->posterior->scans),
                      tk_pool_claim(pool, fraction) / (double)(path->count + 1),
                      .starts = tk_run_states(path->posterior, draws->chains, &path->arena)};
    if (!work.starts)
        return tk_no_memory(err);
    return tk_pool_for(pool, path->count + 1, draw_rung, &work, err);
}

static bool has_draws(const tk_path *path)
{
    bool has_all = path->posterior->scans >= TK_MIN_SCANS && path->proposals.count >= TK_MIN_SCANS;
    for (size_t k = 0; k < path->count; k++)
        has_all &= path->rungs[k]->run.scans >= TK_MIN_SCANS;
    return has_all;
}

static tokui_status estimate(tk_path *path, tokui_error *err)
{
    tk_mbar_estimates found;
    TK_TRY(gather_ratios(path, err));
    TK_TRY(tk_mbar(path->ratios, path->count + 2, false, NAN, &found, err));
    path->free_energy = found.free_energy;
    return tk_run_assess(path->posterior, err);
}

static tokui_status sample(tk_path *path, tk_pool *pool, tokui_error *err)
{
    const tk_plan *plan = path->plan;
    size_t scans = tk_min_size(FIRST_SCANS, plan->draws), posterior_scans = plan->draws;
    size_t before = 0;
    do {
        before = path->count;
        TK_TRY(extend(path, scans, scans, 0.05, pool, err));
        TK_TRY(gather_ratios(path, err));
        TK_TRY(split_long_gaps(path, err));
    } while (before != path->count);
    const size_t most =
        tk_min_size(plan->max_draws, plan->max_moves / tk_max_size(path->count + 1, 1));
    scans = tk_max_size(scans, plan->draws / (path->count > 0 ? 2 : 1));
    for (;;) {
        TK_TRY(extend(path, scans, posterior_scans, 0.7, pool, err));
        TK_TRY(estimate(path, err));
        const double wanted =
            tk_scans_for_precision(scans, path->free_energy.mcse, plan->precision);
        const size_t longer = tk_max_size(scans, tk_min_size((size_t)wanted, most));
        TK_TRY(tk_scans_for_mixing(path->posterior, &posterior_scans, err));
        posterior_scans = tk_max_size(tk_min_size(posterior_scans, most), longer);
        if (longer == scans && posterior_scans <= path->posterior->scans)
            return TOKUI_OK;
        scans = longer;
    }
}

tokui_status tk_path_sample(tk_run *posterior, const tk_reference *reference, tk_pool *pool,
                            tk_path *path, tokui_error *err)
{
    const tk_model *model = posterior->draws.model;
    path->plan = posterior->ensemble.plan;
    path->posterior = posterior;
    path->proposals =
        (tk_proposals){model,
                       1,
                       {1, reference, NULL},
                       .random = tk_random_for(&path->plan->random, TK_STREAM_PATH, 0)};
    path->free_energy = (tk_estimate){NAN, NAN, NAN};
    if (!(path->tilted = tilt(model, reference, &path->arena)))
        return tk_no_memory(err);
    const tokui_status status = sample(path, pool, err);
    if (status == TOKUI_ECANCELLED && has_draws(path))
        TK_TRY(estimate(path, err));
    return status;
}

void tk_path_free(tk_path *path)
{
    for (size_t k = 0; k < path->count; k++)
        tk_run_free(&path->rungs[k]->run);
    tk_arena_free(&path->proposals.arena);
    tk_arena_free(&path->arena);
}
