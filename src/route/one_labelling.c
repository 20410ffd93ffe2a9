/* Two labellings meet only where two classes coincide, as in a model with one class fewer. Where
 * that is far less likely, the posterior is k! copies of one regular mode, and its integral is that
 * of one mode under k! times the prior. */
#include "route/one_labelling.h"

#include "base/special.h"
#include "route/search.h"

/* In each chain, where their use is expensive: at so many nanoseconds a row. */
enum { MIN_DRAWS = 128 };
static const double ROW_COST = 20;

typedef struct labelling {
    tk_model base;
    const tk_model *model;
    double log_labellings;
    tk_mode near;
} labelling;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    const tk_model *inner = ((const labelling *)model)->model;
    return inner->type->work_new(inner, arena);
}

static bool evaluate(const tk_model *model, void *work, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const labelling *self = (const labelling *)model;
    const bool is_done =
        self->model->type->evaluate(self->model, work, w, powers, density, gradient);
    density->log_prior += self->log_labellings;
    return is_done;
}

static tokui_status sample(const tk_reference_request *request, tk_pool *pool,
                           tk_inference *inference, tokui_error *err)
{
    const labelling *self = (const labelling *)request->model;
    tk_mode mode;
    tk_pool_stage(pool, "finding the mode", 0.05, 8 * (double)self->base.dim);
    TK_TRY(tk_mode_find(&self->base, 1, &self->near, pool, &inference->arena, &mode, err));
    if (!mode.w)
        return TOKUI_OK;
    TK_TRY(tk_search_for_modes(request, &mode, 0, pool, err));
    tk_reference_request own = *request;
    own.min_draws = tk_min_size(own.min_draws, MIN_DRAWS);
    own.needs_proposals = true;
    own.cost_of_use = ROW_COST * (double)self->base.n;
    return tk_sample_reference(&own, pool, inference, err);
}

tokui_status tk_sample_one_labelling(const tk_classes *model, const tk_variational *optimum,
                                     const tk_plan *plan, tk_pool *pool, tk_inference *inference,
                                     tokui_error *err)
{
    static const tk_model_type TYPE = {work_new, .evaluate = evaluate};
    const tk_components *components = model->components;
    const tk_model *whole = &model->base;
    tk_arena *arena = &inference->arena;
    tk_random random = tk_random_for(&plan->random, TK_STREAM_CENTRING, 0);
    const tk_metric metric = tk_metric_new(whole->dim, TK_METRIC_DIAGONAL, arena);
    double *w = TK_NEW(arena, double, whole->dim);
    double *scratch = TK_NEW(arena, double, components->scratch_size + whole->dim);
    if (arena->failed)
        return tk_no_memory(err);
    tk_components_draw(components, optimum->sums, scratch, &random, w);
    tk_conjugate_scales(components, optimum->sums, w, &random, scratch, metric.scale);
    const labelling self = {{.type = &TYPE,
                             .n = whole->n,
                             .dim = whole->dim,
                             .blank_rows = whole->blank_rows,
                             .geometry = TK_GEOMETRY_UNIMODAL,
                             .cost = whole->cost,
                             .start = w},
                            whole,
                            tk_lgamma((double)components->k + 1),
                            {w, .axes = tk_axes_of(&metric, arena)}};
    tk_plan own = *plan;
    own.routes = TK_ROUTE_REFERENCE;
    own.sampler = TK_NUTS;
    TK_TRY(arena->failed ? tk_no_memory(err)
                         : tk_with_mode_search(sample, &self.base, &own, pool, inference, err));
    inference->draws.model = whole;
    for (size_t s = 0; s < tk_draws_count(&inference->draws); s++)
        inference->draws.records[s].density.log_prior -= self.log_labellings;
    return TOKUI_OK;
}
