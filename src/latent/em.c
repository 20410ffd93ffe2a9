/* EM (Dempster, Laird and Rubin 1977) finds the maxima from starts in the data, as the variational
 * search at a very large beta. It crawls near a boundary, and ignores how a stationary first state
 * depends on the transitions, so L-BFGS finishes the best few. */
#include "latent/em.h"

#include "latent/optima.h"

enum { FINISHED = 3, GRADIENTS_TO_FINISH = 100 };

/* In nats: an optimum this far below the best is not worth finishing. */
static const double BEHIND = 10;

typedef struct finish {
    const tk_model *model; /* of which the optima may be an approximation's */
    const tk_optima *optima;
    tk_random random;
    tk_metric metric;
    double *points, *sums, *scratch;
} finish;

/* The highest of many maxima varies by about r times the gap between ranks r and r + 1, and
 * by less the more climbs reach it. */
static double error_of(const tk_optima *optima, size_t first)
{
    const tk_variational *best = &optima->items[first], *above = best;
    const double hits = (double)optima->hits[first];
    double sum = 0, rank = 0;
    for (const tk_variational *own = best + 1; own < optima->items + optima->count; own++)
        if (own->occupied == best->occupied) {
            rank++;
            sum += rank * (above->bound - own->bound) / optima->beta;
            above = own;
        }
    return rank > 0 ? fmin(sum / rank, hits > 1 ? BEHIND : INFINITY) / hits : 0;
}

/* Of the optima from number `first` on that have its number of classes. */
static tokui_status finish_from(finish *self, size_t first, tk_pool *pool, tk_maximum *maximum,
                                tokui_error *err)
{
    const tk_optima *optima = self->optima;
    const tk_model *model = self->model;
    const tk_variational *best = &optima->items[first];
    const double *starts[FINISHED] = {self->points};
    tk_maximum_search search = {{0, 1}, 0, starts, .metric = &self->metric};
    for (const tk_variational *own = best;
         own < optima->items + optima->count && search.count < FINISHED; own++) {
        if (own->occupied != best->occupied || own->bound < best->bound - BEHIND * optima->beta)
            continue;
        double *w = self->points + search.count * model->dim;
        tk_components_draw(optima->model->components, own->sums, self->scratch, &self->random, w);
        starts[search.count++] = w;
    }
    for (size_t f = 0; f < optima->model->components->size; f++)
        self->sums[f] = best->sums[f] / optima->beta;
    tk_conjugate_scales(optima->model->components, self->sums, starts[0], &self->random,
                        self->scratch, self->metric.scale);
    tk_pool_stage(pool, "maximising the likelihood", 0.5,
                  (double)(search.count * GRADIENTS_TO_FINISH));
    TK_TRY(tk_maximize(model, &search, pool, maximum, err));
    maximum->error = error_of(optima, first);
    return TOKUI_OK;
}

static tokui_status maximize(const tk_model *model, tk_optima *optima, const tk_random *random,
                             tk_pool *pool, tk_maximum *maximum, tokui_error *err)
{
    const tk_components *components = optima->model->components;
    tk_arena *arena = &optima->arena;
    tk_pool_stage(pool, "maximising the likelihood", 0.5, (double)tk_optima_climbs(optima->model));
    TK_TRY(tk_optima_search(optima, NULL, random, pool, err));
    finish self = {model,
                   optima,
                   tk_random_child(random, 0),
                   tk_metric_new(components->dim, TK_METRIC_DIAGONAL, arena),
                   TK_NEW(arena, double, FINISHED * components->dim),
                   TK_NEW(arena, double, components->size),
                   TK_NEW(arena, double, components->scratch_size + components->dim)};
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t first = 0; first < optima->count && isnan(maximum->value); first++)
        TK_TRY(finish_from(&self, first, pool, maximum, err));
    return TOKUI_OK;
}

tokui_status tk_maximize_by_em(const tk_classes *model, const tk_random *random, tk_pool *pool,
                               tk_maximum *maximum, tokui_error *err)
{
    const tk_model *searched = model->base.approximation ? model->base.approximation : &model->base;
    tk_optima optima = {tk_classes_of(searched), .beta = TK_MAXIMISING_BETA};
    maximum->value = NAN;
    const tokui_status status = maximize(&model->base, &optima, random, pool, maximum, err);
    tk_arena_free(&optima.arena);
    return status;
}
