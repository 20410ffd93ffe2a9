/* Each group is predicted as a new one, with its own effects integrated out (Merkle, Furr and
 * Rabe-Hesketh 2019): jointly for elpd_group, and row by row for elpd_kfold. predictive/groups.c
 * does so by importance sampling, and only the groups whose weights fail cost a refit. */
#include "study/validation/group_validation.h"

#include "criteria/total.h"
#include "predictive/groups.h"
#include "study/validation/refits.h"

typedef struct validation {
    tk_arena arena;
    tk_assessment *of;
    tk_random random;
    tk_new_groups *integrals;
    tk_left_out_group *groups;
    double *rows;
    size_t *group_of_fold;
    bool *is_refitted;
} validation;

static tokui_status predict(void *context, size_t fold, size_t thread, const tk_model *trained,
                            const tk_inference *found, tk_pool *pool, tokui_error *err)
{
    (void)trained, (void)pool;
    const validation *self = context;
    return tk_predict_group(self->integrals, &found->draws, self->group_of_fold[fold], thread,
                            &self->random, self->groups, self->rows, err);
}

static tokui_status refit_unreliable(validation *self, tokui_error *err)
{
    const tk_group_layout *layout = &self->integrals->groups.layout;
    tk_refits refits = {self->of,
                        {.of = TK_NEW(&self->arena, size_t, layout->n)},
                        TK_STREAM_FOLDS,
                        predict,
                        .context = self};
    if (!refits.folds.of)
        return tk_no_memory(err);
    for (size_t g = 0; g < layout->group_count; g++) {
        self->is_refitted[g] = !self->groups[g].is_reliable;
        for (size_t i = layout->group_rows[g]; i < layout->group_rows[g + 1]; i++)
            refits.folds.of[layout->rows[i]] = self->is_refitted[g] ? refits.folds.count : SIZE_MAX;
        self->group_of_fold[refits.folds.count] = g;
        refits.folds.count += self->is_refitted[g];
    }
    TK_TRY(tk_check_fold_count(&refits.folds, &self->of->study->settings.options, err));
    return refits.folds.count > 0 ? tk_refits_run(&refits, err) : TOKUI_OK;
}

/* The groups share their draws, but each refit has its own. */
static double error_of(const validation *self, bool of_rows)
{
    double shared[TK_GROUP_BATCHES] = {0}, error = 0;
    for (size_t g = 0; g < self->integrals->groups.layout.group_count; g++) {
        const double *parts = of_rows ? self->groups[g].of_rows : self->groups[g].of_group;
        for (size_t b = 0; b < TK_GROUP_BATCHES && !self->is_refitted[g]; b++)
            shared[b] += parts[b];
        error = hypot(error, self->is_refitted[g] ? tk_error_of_batches(parts) : 0);
    }
    return hypot(error, tk_error_of_batches(shared));
}

static tokui_status validate(validation *self, tokui_error *err)
{
    tk_assessment *of = self->of;
    tk_model_result *result = of->result;
    TK_TRY(tk_new_groups_make(&of->inference.draws, of->study->folds.of, &self->random,
                              tk_pool_threads(&of->pool), &self->arena, &self->integrals, err));
    if (!self->integrals)
        return TOKUI_OK;
    const size_t count = self->integrals->groups.layout.group_count, n = of->model->n;
    double *joint = TK_NEW(&self->arena, double, count);
    self->groups = TK_NEW(&self->arena, tk_left_out_group, count);
    self->group_of_fold = TK_NEW(&self->arena, size_t, count);
    self->is_refitted = TK_NEW(&self->arena, bool, count);
    self->rows = TK_NEW(&result->arena, double, n);
    if (self->arena.failed || !self->rows)
        return tk_no_memory(err);
    tk_pool part;
    tk_pool_part(&of->pool, tk_pool_claim(&of->pool, 0.6), &part);
    TK_TRY(tk_leave_groups_out(self->integrals, &of->inference.draws, &self->random, &part,
                               self->groups, self->rows, err));
    tk_pool_finish(&part);
    TK_TRY(refit_unreliable(self, err));
    for (size_t g = 0; g < count; g++)
        joint[g] = self->groups[g].log_density;
    result->pointwise[TK_POINTWISE_ELPD_KFOLD] = self->rows;
    tk_result_set(result, TK_ELPD_KFOLD, tk_total(self->rows, NULL, n, error_of(self, true)));
    tk_result_set(result, TK_ELPD_GROUP, tk_total(joint, NULL, count, error_of(self, false)));
    return TOKUI_OK;
}

tokui_status tk_validate_groups(tk_assessment *assessment, tokui_error *err)
{
    validation self = {.of = assessment,
                       .random = tk_random_for(&assessment->plan.random, TK_STREAM_GROUPS, 0)};
    const tokui_status status = validate(&self, err);
    tk_arena_free(&self.arena);
    return status;
}
