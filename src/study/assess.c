#include "study/assess.h"

#include <math.h>

#include "base/special.h"
#include "sample/maximize.h"
#include "study/predictive.h"
#include "study/sampled.h"
#include "study/settings.h"

enum { STARTS = 32, FEW_STARTS = 8, MOST_RESCALED = 32, MOST_RESCALINGS = 8 };

static tk_estimate exactly(double value)
{
    return (tk_estimate){value, 0, NAN};
}

static void set_maximum(const tk_model *model, double max_log_lik, const char *why_not,
                        tk_model_result *result)
{
    const char *reason =
        why_not ? why_not
                : "no maximum of the likelihood was found: it grows without bound, as when a "
                  "variance shrinks onto the data";
    /* Parameters that the data cannot tell apart, such as a rotation of factors, do not count. */
    const double dim =
        model->type->known
            ? 2 * tk_fraction_value(model->type->known(model, model->nesting.size).lambda)
            : (double)model->dim;
    tk_result_set_or_null(result, TK_MAX_LOG_LIK, exactly(max_log_lik), reason);
    tk_result_set_or_null(result, TK_AIC, exactly(dim - max_log_lik), reason);
    tk_result_set_or_null(result, TK_BIC, exactly(dim / 2 * log((double)model->n) - max_log_lik),
                          reason);
}

tokui_status tk_assess_exactly(const tk_model *model, tk_model_result *result, tokui_error *err)
{
    const size_t n = model->n;
    double *values = TK_NEW(&result->arena, double, 3 * n);
    if (!values)
        return tk_no_memory(err);
    tk_closed_form exact = {
        .log_predictive = values, .log_leave_one_out = values + n, .variance = values + 2 * n};
    TK_TRY(model->type->closed_form(model, tk_wbic_beta(n), &exact, err));
    TK_TRY(tk_predictive_from_exact(n, exact.log_predictive, exact.log_leave_one_out,
                                    exact.variance, result, err));
    tk_arena_release(&result->arena, values);
    const char *no_wbic = tk_why_no_wbic(model);
    if (!no_wbic)
        no_wbic = "under this prior the posterior at beta = 1 / log n is improper";
    result->method = "exact";
    tk_result_set_or_null(result, TK_FREE_ENERGY, exactly(exact.free_energy), model->improper);
    tk_result_set_or_null(result, TK_WBIC, exactly(exact.wbic), no_wbic);
    tk_result_set_or_null(result, TK_LAMBDA_HAT, exactly(exact.lambda_hat), no_wbic);
    set_maximum(model, exact.max_log_lik, exact.why_no_maximum, result);
    return TOKUI_OK;
}

/* Where the prior is far narrower than the likelihood in some direction, as on raw columns with a
 * large offset, the posterior's metric makes that direction look flat. */
static tokui_status maximize(const tk_model *model, const tk_maximum_search *search, tk_pool *pool,
                             tk_arena *arena, tk_maximum *maximum, tokui_error *err)
{
    if (model->dim > MOST_RESCALED || model->has_labels)
        return tk_maximize(model, search, pool, maximum, err);
    tk_axes axes = tk_axes_of(search->metric, arena);
    maximum->w = TK_NEW(arena, double, model->dim);
    TK_TRY(arena->failed ? tk_no_memory(err) : tk_maximize(model, search, pool, maximum, err));
    double before = -INFINITY;
    for (int round = 0; round < MOST_RESCALINGS && maximum->value > before + 1e-6; round++) {
        before = maximum->value;
        TK_TRY(tk_maximize_further(model, search->powers, &axes, pool, maximum, err));
    }
    return TOKUI_OK;
}

/* The draws are cut into runs, and the likeliest of each is a start: far enough apart to lie in
 * different modes, and high enough to lie in good ones. */
tokui_status tk_assess_maximum(const tk_run *run, tk_model_result *result, tokui_error *err)
{
    const tk_model *model = run->ensemble.model;
    const tk_ladder *ladder = &run->ensemble.ladder;
    const size_t draws = ladder->chains * run->kept;
    const double *starts[STARTS];
    const tk_maximum_search search = {
        .powers = {0, 1},
        .count = tk_min_size(model->has_labels ? STARTS : FEW_STARTS, draws),
        .starts = starts,
        .metric = &ladder->rungs[ladder->count - 1].metric};
    for (size_t start = 0; start < search.count; start++) {
        size_t best = start * draws / search.count;
        for (size_t s = best; s < (start + 1) * draws / search.count; s++)
            best = run->records[s].density.log_lik > run->records[best].density.log_lik ? s : best;
        starts[start] = run->w + best * model->dim;
    }
    tk_maximum maximum = {.value = run->records[0].density.log_lik};
    tk_arena arena = {0};
    const tokui_status status =
        model->dim > 0 ? maximize(model, &search, run->ensemble.pool, &arena, &maximum, err)
                       : TOKUI_OK;
    tk_arena_free(&arena);
    set_maximum(model, maximum.value, NULL, result);
    return status;
}
