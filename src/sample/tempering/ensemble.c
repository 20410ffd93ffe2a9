/* Non-reversible parallel tempering (Syed et al. 2022, algorithm 1). A scan moves each rung's
 * state, and then offers swaps to the even or the odd pairs of neighbours in turn. States with
 * log-likelihoods l and l' on rungs beta < beta' swap with probability
 *   min(1, exp((beta' - beta) (l - l'))).
 * A scan costs one move a rung. Each chain has a random stream for each rung, so it does not matter
 * which thread makes a move. */
#include "sample/tempering/ensemble.h"

#include "base/special.h"

/* It is long trajectories that cross between modes, so every so often one may be deeper. */
enum { LONG_EVERY = 8, LONG_EXTRA_DEPTH = 2 };

/* Below this cost of a gradient, handing rungs to other threads takes longer than moving them. */
static const double MIN_SHARED_COST = 1000;

static void set_moves(tk_ensemble *self)
{
    const tk_model *model = self->model, *surrogate = model->proposal_surrogate;
    const bool is_langevin = self->plan->sampler == TK_LANGEVIN;
    self->prior = (tk_move){&tk_prior_move, .model = model};
    self->gibbs = (tk_move){&tk_gibbs_move, .model = model};
    self->sgld = (tk_move){&tk_sgld_move, model, .batches = &self->batches};
    self->trajectory = (tk_move){is_langevin ? &tk_langevin_move : &tk_nuts_move,
                                 .model = surrogate ? surrogate : model};
    self->delayed_acceptance =
        (tk_move){&tk_delayed_acceptance_move, model, .inner = &self->trajectory};
    self->slice = (tk_move){&tk_slice_move, model, .inner = &self->trajectory};
    self->general = surrogate ? &self->delayed_acceptance : &self->trajectory;
}

void tk_ensemble_add_slices(tk_ensemble *ensemble)
{
    if (ensemble->general == &ensemble->trajectory)
        ensemble->general = &ensemble->slice;
}

tokui_status tk_ensemble_use_sgld(tk_ensemble *ensemble, tokui_error *err)
{
    const tk_plan *plan = ensemble->plan;
    tk_random random = tk_random_for(&plan->random, TK_STREAM_BATCHES, 0);
    TK_TRY(tk_batches_new(ensemble->model, plan->frame, plan->batch, &random, &ensemble->batches,
                          err));
    ensemble->batches.survives_blow_up = plan->survives_blow_up;
    ensemble->general = &ensemble->sgld;
    for (size_t c = 0; c < plan->chains; c++)
        ensemble->scratch[c].move_work = tk_sgld_move.work_new(&ensemble->sgld, &ensemble->arena);
    return ensemble->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

const tk_move *tk_ensemble_move(const tk_ensemble *ensemble, const tk_rung *rung)
{
    const tk_model *model = ensemble->model;
    if (model->dim == 0 || (rung->beta == 0 && model->type->draw_prior))
        return &ensemble->prior;
    if (ensemble->plan->sampler == TK_GIBBS && (rung->beta == 1 || model->type->latent.at_any_beta))
        return &ensemble->gibbs;
    return ensemble->general;
}

static tk_chain new_chain(const tk_plan *plan, size_t index, tk_arena *arena)
{
    const size_t rungs = plan->temper ? TK_MAX_RUNGS : 1;
    const tk_chain chain = {.random = tk_random_for(&plan->random, TK_STREAM_CHAINS, index),
                            .of_rung = TK_NEW(arena, tk_random, rungs)};
    for (size_t k = 0; chain.of_rung && k < rungs; k++)
        chain.of_rung[k] = tk_random_child(&chain.random, k);
    return chain;
}

tokui_status tk_ensemble_new(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                             tk_ensemble *ensemble, tokui_error *err)
{
    const size_t threads = tk_pool_threads(pool);
    *ensemble =
        (tk_ensemble){.model = model,
                      .plan = plan,
                      .pool = pool,
                      .ladder = {.dim = model->dim, .chains = plan->chains, .form = plan->metric},
                      .lower_depth = plan->lower_depth,
                      .shares_rungs = plan->temper && threads > plan->chains &&
                                      tk_cost_of(model) > MIN_SHARED_COST};
    set_moves(ensemble);
    tk_arena *arena = &ensemble->arena;
    const size_t count = ensemble->shares_rungs ? threads : plan->chains;
    ensemble->chains = TK_NEW(arena, tk_chain, plan->chains);
    ensemble->scratch = TK_NEW(arena, tk_scratch, count);
    for (size_t c = 0; !arena->failed && c < plan->chains; c++)
        ensemble->chains[c] = new_chain(plan, c, arena);
    for (size_t s = 0; !arena->failed && s < count; s++)
        ensemble->scratch[s] =
            (tk_scratch){model->type->work_new(model, arena),
                         ensemble->trajectory.type->work_new(&ensemble->trajectory, arena),
                         TK_NEW(arena, double, model->dim)};
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

void tk_ensemble_free(tk_ensemble *ensemble)
{
    tk_batches_free(&ensemble->batches);
    tk_arena_free(&ensemble->ladder.arena);
    tk_arena_free(&ensemble->arena);
}

static size_t depth_on(const tk_ensemble *ensemble, const tk_chain *chain, const tk_rung *rung)
{
    const tk_plan *plan = ensemble->plan;
    if (rung->beta >= plan->beta || ensemble->ladder.count == 1)
        return plan->max_depth;
    const bool is_long = chain->scans % LONG_EVERY == LONG_EVERY - 1;
    return tk_min_size(ensemble->lower_depth + (is_long ? LONG_EXTRA_DEPTH : 0), plan->max_depth);
}

typedef struct exploration {
    tk_ensemble *ensemble;
    const tk_scan *scan;
} exploration;

static tokui_status explore_rung(void *argument, size_t item, size_t thread, tokui_error *err)
{
    tk_ensemble *ensemble = ((exploration *)argument)->ensemble;
    const tk_scan *scan = ((exploration *)argument)->scan;
    const size_t k = scan->first_rung + item;
    const tk_rung *rungs = ensemble->ladder.rungs, *rung = &rungs[k];
    const tk_chain *chain = &ensemble->chains[scan->chain];
    const tk_scratch *scratch = &ensemble->scratch[ensemble->shares_rungs ? thread : scan->chain];
    tk_replica *replica = &rung->replicas[scan->chain];
    const tk_move *move = tk_ensemble_move(ensemble, rung);
    const tk_move_context context = {
        .beta = rung->beta,
        .step = scan->is_tuning ? replica->tuner.step : rung->tuning.step,
        .metric = &rung->tuning.metric,
        .widest = &rungs[ensemble->ladder.count > 1].tuning.metric,
        .max_depth = depth_on(ensemble, chain, rung),
        .random = &chain->of_rung[k],
        .model_work = scratch->model_work,
        .move_work = scratch->move_work,
        .spare = scratch->spare,
        .jump = scan->jumps ? scan->jumps + item * scan->jump_stride : NULL};
    TK_TRY(move->type->step(move, &context, &replica->state, &replica->last, err));
    replica->divergences += replica->last.diverged;
    replica->exits += replica->last.left_support;
    if (scan->is_tuning && tk_innermost(move)->type->adapt)
        tk_dual_averaging_update(&replica->tuner, ensemble->plan->acceptance,
                                 replica->last.acceptance);
    return tk_pool_step(ensemble->pool, err);
}

tokui_status tk_ensemble_explore(tk_ensemble *ensemble, const tk_scan *scan, tokui_error *err)
{
    const tk_ladder *ladder = &ensemble->ladder;
    tk_chain *chain = &ensemble->chains[scan->chain];
    TK_TRY(tk_pool_for(ensemble->shares_rungs ? ensemble->pool : NULL,
                       ladder->count - scan->first_rung, explore_rung,
                       &(exploration){ensemble, scan}, err));
    for (size_t k = scan->first_rung; k < ladder->count; k++) {
        const tk_transition *last = &ladder->rungs[k].replicas[scan->chain].last;
        chain->gradients += last->gradients;
        chain->prior_draws += last->is_prior_draw;
        chain->undefined += last->is_undefined;
    }
    return TOKUI_OK;
}

static void exchange(tk_replica *lower, tk_replica *upper)
{
    const tk_state state = lower->state;
    const tk_direction direction = lower->direction;
    lower->state = upper->state;
    lower->direction = upper->direction;
    upper->state = state;
    upper->direction = direction;
}

void tk_ensemble_swap(tk_ensemble *ensemble, size_t chain)
{
    tk_chain *self = &ensemble->chains[chain];
    tk_rung *rungs = ensemble->ladder.rungs;
    const size_t top = ensemble->ladder.count - 1;
    if (top == 0)
        return;
    /* Every pair is measured, first, though only half of them are offered a swap. */
    double chances[TK_MAX_RUNGS];
    for (size_t k = 0; k < top; k++) {
        tk_replica *lower = &rungs[k].replicas[chain], *upper = &rungs[k + 1].replicas[chain];
        const double gain = lower->state.density.log_lik - upper->state.density.log_lik;
        chances[k] = gain >= 0 ? 1 : exp((rungs[k + 1].beta - rungs[k].beta) * gain);
        /* No spacing could help a state without likelihood, so it does not count. */
        if (isfinite(gain)) {
            lower->swap_chance += chances[k];
            lower->swap_offers++;
        }
    }
    for (size_t k = self->scans++ % 2; k < top; k += 2)
        if (tk_random_uniform(&self->random) < chances[k])
            exchange(&rungs[k].replicas[chain], &rungs[k + 1].replicas[chain]);

    tk_replica *hottest = &rungs[0].replicas[chain], *coldest = &rungs[top].replicas[chain];
    if (hottest->direction == TK_FROM_TOP)
        self->round_trips++;
    hottest->direction = TK_FROM_BOTTOM;
    if (coldest->direction == TK_FROM_BOTTOM)
        coldest->direction = TK_FROM_TOP;
}

void tk_ensemble_clear_counts(tk_ensemble *ensemble)
{
    for (size_t c = 0; c < ensemble->plan->chains; c++) {
        ensemble->chains[c].round_trips = 0;
        for (size_t k = 0; k < ensemble->ladder.count; k++) {
            tk_replica *replica = &ensemble->ladder.rungs[k].replicas[c];
            replica->swap_chance = replica->swap_offers = 0;
            replica->divergences = replica->exits = 0;
        }
    }
}

size_t tk_ensemble_round_trips(const tk_ensemble *ensemble)
{
    size_t trips = 0;
    for (size_t c = 0; c < ensemble->plan->chains; c++)
        trips += ensemble->chains[c].round_trips;
    return trips;
}
