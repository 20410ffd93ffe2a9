/* Warm-up runs in doubling rounds, and spaces the rungs anew after each. The first anchors are the
 * heaviest variational optima. The bound is loose where classes overlap, so their weights then
 * follow how often the top rung takes each. New anchors come from the top rung too: the mean sums
 * of an anchor's states, which fit a skewed mode better than its optimum, and the states that were
 * covered least. Those that the next round seldom takes are dropped. */
#include "latent/warmup.h"

#include <float.h>

#include "base/special.h"

enum { FIRST_ROUND = 8, MAX_OPTIMA = 8, KEPT_ANCHORS = 4, NEW_MEANS = 2, MIN_VISITS = 16 };

/* In nats: how far below the heaviest an optimum may be, and the scale of the first weights. */
static const double WINDOW = 15, FLATTENING = 4;

/* Of its weight, an anchor keeps the first share from round to round. An optimum always keeps the
 * second share of its first weight, as a short round may miss a mode that matters. */
static const double MEMORY = 0.25, RESERVE = 0.4;

/* The weight of a new anchor, and the least that stays. */
static const double NEW_WEIGHT = 0.08, MIN_WEIGHT = 0.02;

static void take_optima(const tk_optima *optima, tk_anchors *anchors)
{
    const double top = tk_optimum_log_mass(optima, optima->items);
    for (size_t m = 0; m < tk_min_size(optima->count, MAX_OPTIMA); m++) {
        const double below = top - tk_optimum_log_mass(optima, &optima->items[m]);
        if (below < WINDOW)
            tk_anchors_add(anchors, optima->items[m].sums, exp(-below / FLATTENING), DBL_MIN);
    }
    tk_anchors_prune(anchors, 0, 0);
    for (size_t m = 0; m < anchors->count; m++)
        anchors->items[m].min_weight = RESERVE * anchors->items[m].weight;
}

/* Leaves each anchor's mean sums in the first chain's tally, and its visits. */
static double pool_tallies(const tk_exchange *exchange)
{
    const size_t size = exchange->path->model->components->size;
    tk_top_tally *all = &exchange->chains->tally;
    double total = 0;
    for (size_t m = 0; m < exchange->path->anchors->count; m++) {
        for (size_t c = 1; c < exchange->chain_count; c++) {
            const tk_top_tally *own = &exchange->chains[c].tally;
            all->visits[m] += own->visits[m];
            tk_add_scaled(all->sums + m * size, 1, own->sums + m * size, size);
        }
        for (size_t f = 0; f < size && all->visits[m] > 0; f++)
            all->sums[m * size + f] /= all->visits[m];
        total += all->visits[m];
    }
    return total;
}

static void refit_anchors(const tk_exchange *exchange, bool adds)
{
    tk_anchors *anchors = exchange->path->anchors;
    const tk_top_tally *all = &exchange->chains->tally;
    const size_t count = anchors->count, size = anchors->components->size;
    const double total = pool_tallies(exchange);
    for (size_t m = 0; m < count; m++)
        anchors->items[m].weight =
            MEMORY * anchors->items[m].weight + (1 - MEMORY) * all->visits[m] / total;
    tk_anchors_prune(anchors, adds ? KEPT_ANCHORS : TK_MAX_ANCHORS, MIN_WEIGHT);
    for (size_t m = 0; adds && m < tk_min_size(count, NEW_MEANS); m++)
        if (all->visits[m] >= MIN_VISITS)
            tk_anchors_add(anchors, all->sums + m * size, all->visits[m] / total / 2, 0);
    for (size_t c = 0; adds && c < exchange->chain_count; c++)
        if (isfinite(exchange->chains[c].tally.worst_ratio))
            tk_anchors_add(anchors, exchange->chains[c].tally.worst_sums, NEW_WEIGHT, 0);
    tk_anchors_prune(anchors, TK_MAX_ANCHORS, 0);
}

tokui_status tk_exchange_warm_up(tk_exchange *exchange, const tk_optima *optima, size_t planned,
                                 const tk_random *random, tk_pool *pool, size_t *scans,
                                 tokui_error *err)
{
    take_optima(optima, exchange->path->anchors);
    TK_TRY(tk_exchange_start(exchange, random, err));
    for (size_t round = FIRST_ROUND; exchange->is_warming_up; round *= 2) {
        double t[TK_MAX_ANCHORED_RUNGS];
        size_t count = 0;
        TK_TRY(tk_exchange_extend(exchange, round, pool, err));
        TK_TRY(tk_space_rungs(exchange->series, exchange->rung_count, t, &count, err));
        *scans += round;
        const bool is_last = 2 * round >= planned;
        refit_anchors(exchange, count > 2 && 4 * round < planned);
        TK_TRY(tk_exchange_restart(exchange, t, count, true, err));
        if (is_last) {
            TK_TRY(tk_exchange_extend(exchange, round / 4, pool, err));
            *scans += round / 4;
            exchange->is_warming_up = false;
            TK_TRY(tk_exchange_restart(exchange, t, count, false, err));
        }
    }
    return TOKUI_OK;
}
