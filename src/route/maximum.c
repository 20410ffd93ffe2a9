/* The maximum is the highest of a few climbs by L-BFGS from the likeliest draws, under the
 * posterior's metric. Among few parameters it is then climbed again under the likelihood's own
 * curvature. A model with hidden classes is climbed by EM instead (latent/em.c). A start costs some
 * hundred gradients. */
#include "route/maximum.h"

#include "base/special.h"
#include "latent/em.h"

enum {
    STARTS_WITH_LABELS = 32,
    STARTS = 8,
    MAX_RESCALED_DIM = 32,
    MAX_RESCALINGS = 8,
    MAX_PASSES = 12,
    GRADIENTS_A_START = 100 /* a guess, for progress */
};

static const double NEGLIGIBLE_GAIN = 1e-6;

void tk_set_maximum(const tk_model *model, tk_estimate max_log_lik, const char *why_not,
                    tk_inference *inference)
{
    const tk_singularities *theory = &model->type->theory;
    inference->max_log_lik = tk_entry_of(
        max_log_lik, why_not ? why_not
                             : "no maximum of the likelihood was found: it grows without bound, as "
                               "when a variance shrinks onto the data");
    /* Parameters that the data cannot tell apart, such as a rotation of factors, do not count. */
    inference->parameter_count =
        theory->learning_coefficient
            ? 2 * tk_fraction_value(theory->learning_coefficient(model, model->nesting.size).lambda)
            : (double)model->dim;
}

/* Where the prior is far narrower than the likelihood in some direction, as on raw columns with a
 * large offset, the posterior's metric makes that direction look flat. */
static tokui_status climb_under_own_curvature(const tk_model *model,
                                              const tk_maximum_search *search, tk_pool *pool,
                                              tk_arena *arena, tk_maximum *maximum,
                                              tokui_error *err)
{
    tk_axes axes = tk_axes_of(search->metric, arena);
    if (arena->failed)
        return tk_no_memory(err);
    double before = -INFINITY;
    for (int round = 0; round < MAX_RESCALINGS && maximum->value > before + NEGLIGIBLE_GAIN;
         round++) {
        before = maximum->value;
        TK_TRY(tk_axes_fit(&axes, model, search->powers, maximum->w, MAX_PASSES, pool, err));
        TK_TRY(tk_maximize_along(model, search->powers, &axes, 0, pool, maximum, err));
    }
    return TOKUI_OK;
}

/* The draws are cut into runs, and the likeliest of each is a start: far enough apart to lie in
 * different modes, and high enough to lie in good ones. */
tokui_status tk_find_maximum(const tk_model *model, const tk_draws *draws, double tolerance,
                             tk_pool *pool, tk_maximum *maximum, tokui_error *err)
{
    const size_t total = tk_draws_count(draws);
    const size_t count = tolerance > 0 ? 1 : tk_has_labels(model) ? STARTS_WITH_LABELS : STARTS;
    const tk_draw_record *records = draws->records;
    const double *starts[STARTS_WITH_LABELS];
    const tk_maximum_search search = {
        {0, 1}, tk_min_size(count, total), starts, &draws->metric, tolerance};
    for (size_t start = 0; start < search.count; start++) {
        size_t best = start * total / search.count;
        for (size_t s = best; s < (start + 1) * total / search.count; s++)
            best = records[s].density.log_lik > records[best].density.log_lik ? s : best;
        starts[start] = tk_draws_at(draws, best);
    }
    maximum->value = records->density.log_lik;
    if (model->dim == 0)
        return TOKUI_OK;
    tk_pool_stage(pool, "maximising the likelihood", 0.5, (double)(count * GRADIENTS_A_START));
    TK_TRY(tk_maximize(model, &search, pool, maximum, err));
    if (tolerance > 0 || model->dim > MAX_RESCALED_DIM || tk_has_labels(model))
        return TOKUI_OK;
    tk_arena arena = {0};
    const tokui_status status =
        climb_under_own_curvature(model, &search, pool, &arena, maximum, err);
    tk_arena_free(&arena);
    return status;
}

static double mean_log_lik(const tk_draws *draws)
{
    double mean = 0;
    for (size_t s = 0; s < tk_draws_count(draws); s++)
        mean += draws->records[s].density.log_lik / (double)tk_draws_count(draws);
    return mean;
}

tokui_status tk_infer_maximum(const tk_random *random, tk_pool *pool, tk_inference *inference,
                              const double **point, tokui_error *err)
{
    const tk_model *model = inference->draws.model;
    tk_maximum maximum = {.w = TK_NEW(&inference->arena, double, model->dim)};
    if (!maximum.w)
        return tk_no_memory(err);
    const tk_random own = tk_random_for(random, TK_STREAM_MAXIMUM, 0);
    const tokui_status status =
        tk_classes_of(model) ? tk_maximize_by_em(tk_classes_of(model), &own, pool, &maximum, err)
                             : tk_find_maximum(model, &inference->draws, 0, pool, &maximum, err);
    /* Below the posterior, all the maxima that matter were spurious. */
    if (tk_classes_of(model) && maximum.value < mean_log_lik(&inference->draws))
        maximum.value = NAN;
    *point = status == TOKUI_OK && isfinite(maximum.value) ? maximum.w : NULL;
    tk_set_maximum(model,
                   (tk_estimate){status == TOKUI_OK ? maximum.value : NAN, maximum.error, NAN},
                   status == TOKUI_OK ? NULL : TK_STOPPED_REASON, inference);
    return tk_absorb_stop(status, inference);
}
