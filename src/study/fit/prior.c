#include "study/fit/prior.h"

tokui_status tk_sample_prior(tk_assessment *of, tokui_error *err)
{
    const tk_model *model = of->model;
    if (model->improper)
        return tk_fail(err, TOKUI_EINVAL, "--prior-only needs a proper prior: %s", model->improper);
    if (!model->type->draw_prior)
        return tk_fail(err, TOKUI_EINVAL, "--prior-only needs the function draw_prior");
    tk_arena *arena = &of->inference.arena;
    const size_t count = of->plan.chains * of->plan.draws;
    const tk_draws draws = {model,
                            0,
                            of->plan.chains,
                            of->plan.draws,
                            TK_NEW(arena, double, count * model->dim + TK_MAX_LANES),
                            TK_NEW(arena, tk_draw_record, count),
                            .metric = tk_metric_new(model->dim, TK_METRIC_DIAGONAL, arena)};
    void *work = model->type->work_new(model, arena);
    if (arena->failed)
        return tk_no_memory(err);
    tk_random random = tk_random_for(&of->plan.random, TK_STREAM_EXACT_DRAWS, 0);
    tk_pool_stage(&of->pool, "drawing from the prior", 0.9, (double)count);
    for (size_t s = 0; s < count; s++) {
        model->type->draw_prior(model, work, &random, tk_draws_at(&draws, s));
        draws.records[s].acceptance = 1;
        TK_TRY(tk_evaluate(model, work, tk_draws_at(&draws, s), &draws.records[s].density, err));
        TK_TRY(tk_pool_step(&of->pool, err));
    }
    of->inference.draws = draws;
    of->result->method = "prior";
    of->result->is_prior = true;
    return TOKUI_OK;
}
