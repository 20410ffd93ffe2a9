#include "study/validation/refits.h"

static const double MAX_RHAT = 1.05;

typedef struct job {
    const tk_refits *refits;
    double share; /* of each refit */
    atomic_size_t unmixed;
} job;

/* One refit's belongings. */
typedef struct attempt {
    tk_frame frame;
    tk_model *trained;
    tk_inference inference;
    tk_pool pool;
} attempt;

tokui_status tk_rebind_fold(const tk_refits *refits, size_t fold, bool inside, tk_arena *arena,
                            tk_frame *frame, tk_model **part, tokui_error *err)
{
    const tk_frame *whole = &refits->of->study->candidates.frame;
    size_t *rows = TK_NEW(arena, size_t, whole->n), n = 0;
    if (!rows)
        return tk_no_memory(err);
    for (size_t i = 0; i < whole->n; i++)
        if ((refits->folds.of[i] == fold) == inside)
            rows[n++] = tk_frame_row(whole, i);
    *frame = (tk_frame){whole->table, rows, n};
    return refits->of->model->type->rebind(refits->of->model, frame, true, part, err);
}

tk_plan tk_refit_plan(const tk_refits *refits, size_t index)
{
    const tk_assessment *of = refits->of;
    tk_plan plan = of->plan;
    if (refits->wants_evidence) {
        tk_settings settings = of->study->settings;
        settings.wanted = TK_WANT_EVIDENCE;
        plan = tk_plan_for(&settings, of->model, "", true);
        plan.frame = of->plan.frame;
    } else {
        plan.wanted = TK_WANT_PREDICTION;
        plan.wbic_beta = NAN;
        plan.precision = INFINITY;
    }
    plan.random = tk_random_for(&of->plan.random, refits->stream, index);
    return plan;
}

static tokui_status refit(job *self, size_t fold, size_t thread, attempt *own, tokui_error *err)
{
    const tk_refits *refits = self->refits;
    const tk_assessment *of = refits->of;
    TK_TRY(tk_rebind_fold(refits, fold, false, &own->inference.arena, &own->frame, &own->trained,
                          err));
    if (!of->inference.exact) {
        tk_plan plan = tk_refit_plan(refits, fold);
        plan.frame = &own->frame;
        TK_TRY(tk_infer(own->trained, &plan, &own->pool, &own->inference, err));
        if (own->inference.is_unfinished)
            return tk_fail(err, TOKUI_ECANCELLED, "interrupted");
        self->unmixed += own->inference.convergence.rhat > MAX_RHAT;
    }
    return refits->predict(refits->context, fold, thread, own->trained,
                           of->inference.exact ? NULL : &own->inference, &own->pool, err);
}

static tokui_status run_fold(void *context, size_t fold, size_t thread, tokui_error *err)
{
    job *self = context;
    attempt own = {0};
    tk_pool_part(&self->refits->of->pool, self->share, &own.pool);
    const tokui_status status = refit(self, fold, thread, &own, err);
    tk_pool_finish(&own.pool);
    tk_model_free(own.trained);
    tk_arena_free(&own.inference.arena);
    return status;
}

tokui_status tk_refit_fold(const tk_refits *refits, size_t fold, double share, size_t *unmixed,
                           tokui_error *err)
{
    job self = {refits, share, 0};
    const tokui_status status = run_fold(&self, fold, 0, err);
    *unmixed += self.unmixed;
    return status;
}

void tk_warn_of_refits(tk_model_result *result, size_t unmixed, size_t count)
{
    if (unmixed > 0)
        TK_WARN(
            result, "poor_mixing",
            "the chains of %zu of %zu refits have not mixed (R-hat above %g). Raise --iterations.",
            unmixed, count, MAX_RHAT);
}

tokui_status tk_refits_run(const tk_refits *refits, tokui_error *err)
{
    const size_t count = refits->folds.count;
    job self = {refits, tk_pool_claim(&refits->of->pool, 0.9) / (double)count, 0};
    TK_TRY(tk_pool_for(&refits->of->pool, count, run_fold, &self, err));
    tk_warn_of_refits(refits->of->result, self.unmixed, count);
    return TOKUI_OK;
}
