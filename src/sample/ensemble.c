#include "sample/ensemble.h"

#include <math.h>
#include <string.h>

#include "sample/slice.h"

tokui_status tk_ensemble_new(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                             tk_ensemble *ensemble, tokui_error *err)
{
    *ensemble =
        (tk_ensemble){.model = model,
                      .judge = model,
                      .plan = plan,
                      .pool = pool,
                      .lower_depth = plan->lower_depth,
                      .ladder = {.dim = model->dim, .chains = plan->chains, .form = plan->metric}};
    tk_arena *arena = &ensemble->arena;
    tk_random shuffler = tk_random_child(&plan->random, UINT64_MAX);
    if (plan->sampler == TK_SGLD)
        TK_TRY(tk_batches_new(model, plan->frame, plan->batch, &shuffler, &ensemble->batches, err));
    ensemble->chains = TK_NEW(arena, tk_chain, plan->chains);
    for (size_t c = 0; ensemble->chains && c < plan->chains; c++)
        ensemble->chains[c] = (tk_chain){
            .random = tk_random_child(&plan->random, c),
            .hamiltonian = tk_hamiltonian_new(model->guide ? model->guide : model, arena),
            .minibatch =
                plan->sampler == TK_SGLD ? tk_minibatch_chain_new(&ensemble->batches, arena) : NULL,
            .work = model->type->work_new(model, arena),
            .proposal = TK_NEW(arena, double, model->dim)};
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

void tk_ensemble_free(tk_ensemble *ensemble)
{
    tk_batches_free(&ensemble->batches);
    tk_arena_free(&ensemble->ladder.arena);
    tk_arena_free(&ensemble->arena);
}

static tk_density defined(tk_density density)
{
    density.log_lik = isfinite(density.log_lik) ? density.log_lik : -INFINITY;
    return density;
}

tokui_status tk_ensemble_evaluate(tk_ensemble *ensemble, size_t chain, const double *w,
                                  tk_density *density, tokui_error *err)
{
    const tk_model *model = ensemble->judge;
    tk_chain *self = &ensemble->chains[chain];
    if (!model->type->evaluate(model, self->work, w, (tk_powers){1, 1}, density, NULL))
        return tk_model_failed(err);
    self->undefined += isnan(density->log_lik) ? 1 : 0;
    *density = defined(*density);
    return TOKUI_OK;
}

bool tk_ensemble_is_exact(const tk_ensemble *ensemble, const tk_rung *rung)
{
    return ensemble->model->dim == 0 || (rung->beta == 0 && ensemble->model->type->draw_prior);
}

bool tk_ensemble_is_gibbs(const tk_ensemble *ensemble, const tk_rung *rung)
{
    return ensemble->plan->sampler == TK_GIBBS &&
           (rung->beta == 1 || ensemble->model->type->gibbs_tempers);
}

/* A trajectory on the guide is reversible for the guide's posterior, so one Metropolis test on the
 * ratio of the two likelihoods makes it exact (Christen and Fox 2005). */
static tokui_status correct_guide(tk_ensemble *ensemble, size_t chain, double beta, tk_state *state,
                                  tokui_error *err)
{
    tk_chain *self = &ensemble->chains[chain];
    tk_density exact;
    TK_TRY(tk_ensemble_evaluate(ensemble, chain, self->proposal, &exact, err));
    const double gain = (exact.log_lik - self->last.to.log_lik) -
                        (state->density.log_lik - self->last.from.log_lik);
    if (log(tk_random_uniform(&self->random)) < beta * gain) {
        memcpy(state->w, self->proposal, ensemble->model->dim * sizeof *state->w);
        state->density = exact;
    }
    return TOKUI_OK;
}

/* In intervals as wide as the rung next to the prior would need. */
static tokui_status slice(tk_ensemble *ensemble, size_t chain, tk_rung *rung, tokui_error *err)
{
    tk_chain *self = &ensemble->chains[chain];
    tk_state *state = &rung->seats[chain].state;
    for (size_t i = 0; i < ensemble->model->dim; i++)
        self->proposal[i] =
            4 * fmax(rung->metric.scale[i], ensemble->ladder.rungs[1].metric.scale[i]);
    const tk_slicer slicer = {ensemble->model, self->work, rung->beta, self->proposal};
    if (!tk_slice_sweep(&slicer, &self->random, state->w, &state->density))
        return tk_model_failed(err);
    state->density = defined(state->density);
    return TOKUI_OK;
}

/* Metropolis-Hastings with a proposal that does not depend on the state. */
static tokui_status propose(tk_ensemble *ensemble, size_t chain, double beta, tk_state *state,
                            tokui_error *err)
{
    const tk_laplace *laplace = &ensemble->laplace;
    tk_chain *self = &ensemble->chains[chain];
    tk_density density;
    tk_laplace_draw(laplace, beta, &self->random, self->proposal);
    TK_TRY(tk_ensemble_evaluate(ensemble, chain, self->proposal, &density, err));
    const double gain = (tk_tempered(density, beta) - tk_tempered(state->density, beta)) -
                        (tk_laplace_log_density(laplace, beta, self->proposal) -
                         tk_laplace_log_density(laplace, beta, state->w));
    if (log(tk_random_uniform(&self->random)) < gain) {
        memcpy(state->w, self->proposal, ensemble->model->dim * sizeof *state->w);
        state->density = density;
    }
    self->last = (tk_transition){.acceptance = fmin(1, exp(gain)),
                                 .energy = -tk_tempered(state->density, beta)};
    return TOKUI_OK;
}

tokui_status tk_ensemble_explore(tk_ensemble *ensemble, size_t chain, tk_rung *rung, bool tuning,
                                 double *jump, tokui_error *err)
{
    const tk_model *model = ensemble->model;
    const tk_plan *plan = ensemble->plan;
    tk_chain *self = &ensemble->chains[chain];
    tk_seat *seat = &rung->seats[chain];
    tk_state *state = &seat->state;
    TK_TRY(tk_pool_poll(ensemble->pool, err));
    if (tk_ensemble_is_exact(ensemble, rung)) {
        if (model->dim > 0)
            model->type->draw_prior(model, self->work, &self->random, state->w);
        self->prior_draws++;
        return tk_ensemble_evaluate(ensemble, chain, state->w, &state->density, err);
    }
    if (ensemble->laplace.mode)
        return propose(ensemble, chain, rung->beta, state, err);
    if (tk_ensemble_is_gibbs(ensemble, rung)) {
        model->type->gibbs(model, self->work, rung->beta, &self->random, state->w);
        TK_TRY(tk_ensemble_evaluate(ensemble, chain, state->w, &state->density, err));
        self->last =
            (tk_transition){.acceptance = 1, .energy = -tk_tempered(state->density, rung->beta)};
        return TOKUI_OK;
    }

    const bool is_lower = rung->beta < plan->beta && ensemble->ladder.count > 1;
    /* Now and then a long trajectory, as it is those that cross between modes. */
    const size_t lower = ensemble->lower_depth + (self->scans % 8 == 7 ? 2 : 0);
    const size_t depth = is_lower && lower < plan->max_depth ? lower : plan->max_depth;
    const tk_dynamics dynamics = {.beta = rung->beta,
                                  .step = tuning ? seat->tuner.step : rung->step,
                                  .metric = &rung->metric,
                                  .max_depth = plan->sampler == TK_LANGEVIN ? 0 : depth};
    if (plan->sampler == TK_SGLD && !tuning) {
        TK_TRY(tk_minibatch_move(self->minibatch, &dynamics, &self->random, state->w,
                                 &state->density, &self->gradients, err));
        self->last =
            (tk_transition){.acceptance = 1, .energy = -tk_tempered(state->density, rung->beta)};
        return TOKUI_OK;
    }
    double *w = state->w;
    if (model->guide)
        w = memcpy(self->proposal, w, model->dim * sizeof *w);
    self->last = tk_hamiltonian_move(self->hamiltonian, &dynamics, &self->random, w, jump);
    if (self->last.failed)
        return tk_model_failed(err);
    self->gradients += self->last.gradients;
    seat->divergences += self->last.diverged;
    if (tuning)
        tk_step_tuner_update(&seat->tuner, plan->acceptance, self->last.acceptance);
    if (model->guide)
        return correct_guide(ensemble, chain, rung->beta, state, err);
    state->density = defined(self->last.to);
    return ensemble->is_slicing ? slice(ensemble, chain, rung, err) : TOKUI_OK;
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
        tk_seat *lower = &rungs[k].seats[chain], *upper = &rungs[k + 1].seats[chain];
        const double gain = lower->state.density.log_lik - upper->state.density.log_lik;
        chances[k] = gain >= 0 ? 1 : exp((rungs[k + 1].beta - rungs[k].beta) * gain);
        /* No spacing could help a state without likelihood, so it does not count. */
        lower->swap_chance += isfinite(gain) ? chances[k] : 0;
        lower->swap_offers += isfinite(gain);
    }
    for (size_t k = self->scans++ % 2; k < top; k += 2)
        if (tk_random_uniform(&self->random) < chances[k]) {
            const tk_state lower = rungs[k].seats[chain].state;
            rungs[k].seats[chain].state = rungs[k + 1].seats[chain].state;
            rungs[k + 1].seats[chain].state = lower;
        }
    tk_state *hottest = &rungs[0].seats[chain].state, *coldest = &rungs[top].seats[chain].state;
    self->round_trips += hottest->journey == TK_FROM_TOP;
    hottest->journey = TK_FROM_BOTTOM;
    if (coldest->journey == TK_FROM_BOTTOM)
        coldest->journey = TK_FROM_TOP;
}

void tk_ensemble_clear_counts(tk_ensemble *ensemble)
{
    for (size_t c = 0; c < ensemble->plan->chains; c++) {
        ensemble->chains[c].round_trips = 0;
        for (size_t k = 0; k < ensemble->ladder.count; k++) {
            tk_seat *seat = &ensemble->ladder.rungs[k].seats[c];
            seat->swap_chance = seat->swap_offers = 0;
            seat->divergences = 0;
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
