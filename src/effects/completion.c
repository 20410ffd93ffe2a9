/* A draw of theta and one of the effects given it make a draw of the joint posterior. For normal
 * rows the effects are drawn exactly. For others they are resampled from the nodes of the estimate
 * that the sampler accepted (Andrieu and Roberts 2009), and further draws at the same theta come
 * from refresh.c. Each distinct theta costs one evaluation of the marginal likelihood. */
#include "effects/completion.h"

#include <string.h>

#include "effects/refresh.h"

/* One thread's. */
typedef struct completer {
    tk_likelihood *likelihood;
    void *joint_work;
    double *z, *values;
} completer;

typedef struct completion {
    const tk_marginal_model *marginal;
    const tk_draws *of_theta;
    tk_draws *draws;
    tk_pool *pool;
    completer *completers;
} completion;

static tokui_status complete_draw(const completion *self, const completer *own, size_t from,
                                  size_t to, bool is_first, tokui_error *err)
{
    const tk_marginal_model *marginal = self->marginal;
    const tk_group_layout *layout = &marginal->integrand.layout;
    const tk_effects *effects = marginal->integrand.effects;
    const double *theta = tk_draws_at(self->of_theta, from);
    const tk_random random = tk_marginal_stream(marginal, theta);
    tk_random chooser = tk_random_for(&marginal->random, TK_STREAM_EFFECTS, to);
    double *w = tk_draws_at(self->draws, to);
    if (is_first || marginal->integrand.is_normal)
        tk_likelihood_draw(own->likelihood, &random, &chooser, own->z);
    else
        tk_refresh_effects(own->likelihood, &chooser, own->z);
    for (size_t i = 0; i < effects->population_dim; i++)
        w[effects->population[i]] = theta[i];
    for (size_t e = 0; e < layout->effect_count; e++)
        if (layout->coordinates[e] != TK_NO_COORDINATE)
            w[layout->coordinates[e]] = own->z[e];
    tk_effects_from_standard(effects, own->values, w);
    tk_draw_record *record = &self->draws->records[to];
    *record = self->of_theta->records[from];
    TK_TRY(tk_evaluate(marginal->joint, own->joint_work, w, &record->density, err));
    return tk_pool_step(self->pool, err);
}

static bool repeats_the_last(const tk_draws *draws, size_t s)
{
    return s % draws->length > 0 && memcmp(tk_draws_at(draws, s), tk_draws_at(draws, s - 1),
                                           draws->model->dim * sizeof(double)) == 0;
}

/* A run of equal draws of theta shares one mode, and so goes to the item of its first. */
static tokui_status complete_run(void *context, size_t first, size_t thread, tokui_error *err)
{
    const completion *self = context;
    const completer *own = &self->completers[thread];
    const tk_draws *of_theta = self->of_theta;
    const size_t few = of_theta->length, many = self->draws->length;
    if (repeats_the_last(of_theta, first))
        return TOKUI_OK;
    if (!tk_likelihood_at(own->likelihood, tk_draws_at(of_theta, first)))
        return tk_no_memory(err);
    for (size_t s = first; s == first || (s % few > 0 && repeats_the_last(of_theta, s)); s++)
        for (size_t i = s % few * many / few; i < (s % few + 1) * many / few; i++)
            TK_TRY(complete_draw(self, own, s, s / few * many + i, i == first % few * many / few,
                                 err));
    return TOKUI_OK;
}

/* The joint model's scales, as its draws show them. */
static void measure_scales(tk_draws *draws)
{
    const size_t dim = draws->model->dim, count = tk_draws_count(draws);
    double *scale = memset(draws->metric.scale, 0, dim * sizeof *scale);
    for (size_t s = 0; s < count; s++) {
        const double *w = tk_draws_at(draws, s),
                     *other = tk_draws_at(draws, (s + count / 2) % count);
        for (size_t i = 0; i < dim; i++)
            scale[i] += (w[i] - other[i]) * (w[i] - other[i]);
    }
    for (size_t i = 0; i < dim; i++)
        scale[i] = sqrt(scale[i] / (double)(2 * count));
}

tokui_status tk_marginal_complete(const tk_marginal_model *marginal, const tk_draws *of_theta,
                                  size_t length, tk_pool *pool, tk_arena *arena, tk_draws *draws,
                                  tokui_error *err)
{
    const tk_model *joint = marginal->joint;
    const tk_rule *rule = &marginal->unbiased.rule;
    const size_t count = of_theta->chains * length, threads = tk_pool_threads(pool);
    *draws = (tk_draws){joint,
                        1,
                        of_theta->chains,
                        length,
                        TK_NEW(arena, double, count * joint->dim),
                        TK_NEW(arena, tk_draw_record, count),
                        tk_metric_new(joint->dim, TK_METRIC_DIAGONAL, arena),
                        of_theta->step};
    tk_arena scratch = {0};
    completion self = {marginal, of_theta, draws, pool, TK_NEW(&scratch, completer, threads)};
    for (size_t t = 0; !scratch.failed && t < threads; t++)
        self.completers[t] =
            (completer){tk_likelihood_new(&marginal->integrand, &marginal->coupling, rule,
                                          rule->lattice.nodes, &scratch),
                        joint->type->work_new(joint, &scratch),
                        TK_NEW(&scratch, double, marginal->integrand.layout.effect_count),
                        TK_NEW(&scratch, double, marginal->integrand.effects->model->graph.count)};
    tk_pool_stage(pool, "drawing the group effects", 0.8, (double)count);
    const tokui_status status =
        scratch.failed || arena->failed
            ? tk_no_memory(err)
            : tk_pool_for(pool, tk_draws_count(of_theta), complete_run, &self, err);
    if (status == TOKUI_OK)
        measure_scales(draws);
    tk_arena_free(&scratch);
    return status;
}
