#include "predictive/predictive.h"

#include "predictive/pointwise_pass.h"

tokui_status tk_predictive_from_blocks(const tk_block_source *source, tk_pool *pool,
                                       tk_model_result *model, tokui_error *err)
{
    tk_pool_stage(pool, "cross-validating", 0, 1);
    const tk_pointwise_pass_input input = {{source->chains, source->draws, .n = source->n},
                                           .blocks = source,
                                           .share = tk_pool_claim(pool, 1)};
    tk_pointwise_pass pass = {0};
    tokui_status status = tk_pointwise_pass_add(&pass, &input, pool, err);
    if (status == TOKUI_OK)
        status = tk_pointwise_pass_total(&pass, model, err);
    if (status == TOKUI_OK)
        tk_set_pareto(model, pass.points, pass.n, pass.chains * pass.draws, NULL, TK_REFIT_ADVICE);
    tk_pointwise_pass_free(&pass);
    return status == TOKUI_OK && model->arena.failed ? tk_no_memory(err) : status;
}

tokui_status tk_predictive_from_exact(size_t n, const double *log_predictive,
                                      const double *log_leave_one_out, const double *variance,
                                      tk_model_result *model, tokui_error *err)
{
    tk_arena arena = {0};
    tk_pointwise *points = TK_NEW(&arena, tk_pointwise, n);
    if (!points)
        return tk_no_memory(err);
    for (size_t i = 0; i < n; i++)
        points[i] = (tk_pointwise){.lpd = log_predictive[i],
                                   .variance = variance[i],
                                   .elpd_is = log_leave_one_out[i],
                                   .elpd_loo = log_leave_one_out[i]};
    const tokui_status status = tk_set_totals(model, points, n, &(tk_total_errors){0}, err);
    tk_arena_free(&arena);
    return status;
}
