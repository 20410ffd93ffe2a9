/* A row's leave-one-out density is Z / Z_i, the evidence with it over that without it. The two
 * posteriors differ by the factor p(y_i | w) alone, so bridge sampling between the draws of both
 * gives that ratio (Meng and Wong 1996), far better than either's draws alone. Where they hardly
 * overlap, it is exp(F_i - F), from a run for each free energy. */
#include "study/validation/loo_refits.h"

#include "criteria/mbar.h"
#include "criteria/total.h"
#include "study/validation/refits.h"

/* Past this error of a bridge, its draws overlap too little for the error to be trusted. */
static const double MAX_BRIDGE_ERROR = 0.25;

typedef struct repair {
    tk_refits refits;
    size_t *rows;           /* of each fold */
    tk_estimate *estimates; /* by row */
    double shared_error;
} repair;

static tokui_status log_lik_of_row(const tk_model *held, const tk_draws *draws, tk_arena *arena,
                                   tk_tempered_draws *rung, tokui_error *err)
{
    double *log_lik = TK_NEW(arena, double, tk_draws_count(draws) + TK_MAX_LANES);
    void *work = held->type->work_new(held, arena);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < tk_draws_count(draws); s++) {
        if (!held->type->pointwise(held, work, tk_draws_at(draws, s), 0, 1, log_lik + s))
            return tk_model_failed(held, err);
        log_lik[s] = isfinite(log_lik[s]) ? log_lik[s] : -INFINITY;
    }
    *rung = (tk_tempered_draws){rung->beta, draws->chains, draws->length, log_lik};
    return TOKUI_OK;
}

static tokui_status bridge(void *context, size_t fold, size_t thread, const tk_model *trained,
                           const tk_inference *found, tk_pool *pool, tokui_error *err)
{
    (void)thread, (void)trained, (void)pool;
    const repair *self = context;
    tk_arena arena = {0};
    tk_frame frame;
    tk_model *held = NULL;
    tk_tempered_draws rungs[] = {{.beta = 0}, {.beta = 1}};
    tk_mbar_estimates ratio;
    tokui_status status = tk_rebind_fold(&self->refits, fold, true, &arena, &frame, &held, err);
    if (status == TOKUI_OK)
        status = log_lik_of_row(held, &found->draws, &arena, &rungs[0], err);
    if (status == TOKUI_OK)
        status = log_lik_of_row(held, &self->refits.of->inference.draws, &arena, &rungs[1], err);
    if (status == TOKUI_OK)
        status = tk_mbar(rungs, 2, false, NAN, &ratio, err);
    if (status == TOKUI_OK && ratio.free_energy.mcse < MAX_BRIDGE_ERROR)
        self->estimates[self->rows[fold]] = tk_scaled(ratio.free_energy, -1);
    tk_model_free(held);
    tk_arena_free(&arena);
    return status;
}

static tokui_status take_energy(void *context, size_t fold, size_t thread, const tk_model *trained,
                                const tk_inference *found, tk_pool *pool, tokui_error *err)
{
    (void)thread, (void)trained, (void)pool, (void)err;
    const repair *self = context;
    self->estimates[self->rows[fold]] = found->free_energy.estimate;
    return TOKUI_OK;
}

static tokui_status whole_energy(const repair *self, tk_estimate *energy, tokui_error *err)
{
    tk_assessment *of = self->refits.of;
    *energy = of->inference.free_energy.estimate;
    if (tk_has_free_energy(&of->inference))
        return TOKUI_OK;
    const tk_plan plan = tk_refit_plan(&self->refits, SIZE_MAX);
    tk_inference found = {0};
    tk_pool part;
    tk_pool_part(&of->pool, tk_pool_claim(&of->pool, 0.3), &part);
    const tokui_status status = tk_infer(of->model, &plan, &part, &found, err);
    *energy = found.free_energy.estimate;
    tk_arena_free(&found.arena);
    return status;
}

/* Makes a fold of each chosen row that has no estimate yet. */
static void deal_folds(repair *self, const bool *is_chosen)
{
    tk_folds *folds = &self->refits.folds;
    folds->count = 0;
    for (size_t i = 0; i < self->refits.of->model->n; i++) {
        folds->of[i] = SIZE_MAX;
        if (is_chosen[i] && isnan(self->estimates[i].value)) {
            folds->of[i] = folds->count;
            self->rows[folds->count++] = i;
        }
    }
}

static tokui_status run_refits(repair *self, const bool *is_chosen, tokui_error *err)
{
    const tk_folds *folds = &self->refits.folds;
    deal_folds(self, is_chosen);
    TK_TRY(tk_refits_run(&self->refits, err));
    deal_folds(self, is_chosen);
    if (folds->count == 0 || self->refits.of->model->improper)
        return TOKUI_OK;
    tk_estimate whole;
    self->refits.wants_evidence = true;
    self->refits.predict = take_energy;
    self->refits.stream = TK_STREAM_REFIT_EVIDENCE;
    TK_TRY(whole_energy(self, &whole, err));
    TK_TRY(tk_refits_run(&self->refits, err));
    for (size_t fold = 0; fold < folds->count; fold++)
        self->estimates[self->rows[fold]].value -= whole.value;
    self->shared_error = (double)folds->count * whole.mcse;
    deal_folds(self, is_chosen);
    return TOKUI_OK;
}

tokui_status tk_refit_rows(tk_assessment *of, const bool *is_chosen, tk_estimate *estimates,
                           double *shared_error, tokui_error *err)
{
    tk_arena arena = {0};
    repair self = {
        {of, {.of = TK_NEW(&arena, size_t, of->model->n)}, TK_STREAM_REFITS, bridge, &self, false},
        TK_NEW(&arena, size_t, of->model->n),
        estimates,
        0};
    const tokui_status status =
        arena.failed ? tk_no_memory(err) : run_refits(&self, is_chosen, err);
    *shared_error = self.shared_error;
    tk_arena_free(&arena);
    return status;
}

double tk_refit_effort(tk_assessment *of)
{
    const tk_plan plan = tk_refit_plan(&(tk_refits){.of = of}, 0);
    return tk_effort_of(of->model, &plan);
}
