/* The route of a factor model. Its posterior is a shell of equivalent rotations, which no reference
 * fits and which chains go round in vain. So the highest of a few modes fixes the rotation, and
 * another route samples what is left. Where the reference declines that, the ladder takes the model
 * as it was. */
#include "route/maximum.h"
#include "route/route.h"

enum { STARTS = 16, GRADIENTS_A_START = 100 };

/* In nats: of a climb; between two that have ended at one mode; and how much lower a mode does not
 * matter. */
static const double TOLERANCE = 0.002, SAME_LOG_DENSITY = 0.05, NEGLIGIBLE = 12;

/* Seconds on the ladder, up to which it is preferred. */
static const double QUICK = 0.2;

/* The starts lie so near the origin, which is a saddle. */
static const double START_SD = 0.2;

static bool suits(const tk_model *model, const tk_plan *plan)
{
    if (!model->type->latent.identify || model->factor_count == 0 || plan->beta != 1)
        return false;
    return !(plan->routes & TK_ROUTE_LADDER) ||
           (plan->may_propose && tk_ladder_route.effort(model, &(tk_plan){.temper = true}) > QUICK);
}

typedef struct search {
    const tk_model *model;
    const tk_random *random;
    tk_pool *pool;
    tk_metric metric;
    double *points;
    tk_maximum maxima[STARTS];
} search;

static tokui_status climb(void *context, size_t index, size_t thread, tokui_error *err)
{
    (void)thread;
    search *self = context;
    tk_random random = tk_random_for(self->random, TK_STREAM_CENTRING, index);
    double *w = self->maxima[index].w = self->points + index * self->model->dim;
    for (size_t i = 0; i < self->model->dim; i++)
        w[i] = START_SD * tk_random_normal(&random);
    const tk_maximum_search from = {{1, 1}, 1, &(const double *){w}, &self->metric, TOLERANCE};
    return tk_maximize(self->model, &from, self->pool, &self->maxima[index], err);
}

static tokui_status fix_rotation(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                                 tk_arena *arena, tk_model **identified, tokui_error *err)
{
    search self = {model, &plan->random, pool, tk_metric_new(model->dim, TK_METRIC_DIAGONAL, arena),
                   .points = TK_NEW(arena, double, STARTS * model->dim)};
    if (arena->failed)
        return tk_no_memory(err);
    tk_pool_stage(pool, "searching for modes", 0.05, STARTS * GRADIENTS_A_START);
    TK_TRY(tk_pool_for(pool, STARTS, climb, &self, err));
    const tk_maximum *best = self.maxima;
    for (const tk_maximum *top = self.maxima; top < self.maxima + STARTS; top++)
        best = top->value > best->value || isnan(best->value) ? top : best;
    bool has_other_mode = false;
    for (const tk_maximum *top = self.maxima; top < self.maxima + STARTS; top++)
        has_other_mode |=
            !(top->value > best->value - SAME_LOG_DENSITY || top->value < best->value - NEGLIGIBLE);
    TK_TRY(model->type->latent.identify(model, best->w, identified, err));
    (*identified)->geometry = has_other_mode ? TK_GEOMETRY_UNKNOWN : TK_GEOMETRY_UNIMODAL;
    return TOKUI_OK;
}

static tokui_status restore(const tk_model *model, tk_inference *inference, tokui_error *err)
{
    tk_draws *draws = &inference->draws;
    const tk_model *identified = draws->model;
    double *w = TK_NEW(&inference->arena, double, tk_draws_count(draws) * model->dim);
    void *work = identified->type->work_new(identified, &inference->arena);
    draws->metric = tk_metric_new(model->dim, TK_METRIC_DIAGONAL, &inference->arena);
    if (inference->arena.failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < tk_draws_count(draws); s++)
        draws->records[s].density.log_prior -= identified->type->latent.restore(
            identified, work, tk_draws_at(draws, s), w + s * model->dim);
    draws->w = w;
    draws->model = model;
    inference->minor_modes.count = 0;
    if (inference->max_log_lik.applies)
        tk_set_maximum(model, inference->max_log_lik.estimate, inference->max_log_lik.reason,
                       inference);
    return TOKUI_OK;
}

static tokui_status run(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                        tk_inference *inference, tokui_error *err)
{
    const tk_route *route =
        plan->temper || plan->may_temper ? &tk_reference_route : &tk_ladder_route;
    tk_model *identified = NULL;
    TK_TRY(fix_rotation(model, plan, pool, &inference->arena, &identified, err));
    tokui_status status = route->run(identified, plan, pool, inference, err);
    if (status == TOKUI_OK && inference->method)
        status = restore(model, inference, err);
    tk_model_free(identified);
    return status;
}

static double effort(const tk_model *model, const tk_plan *plan)
{
    return tk_reference_route.effort(model, plan);
}

const tk_route tk_identified_route = {TK_ROUTE_REFERENCE, suits, run, effort};
