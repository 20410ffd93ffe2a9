/* The route from a reference fitted to the posterior, which needs no ladder from the prior and so
 * does not cross between modes. It has two targets: the posterior, and for WBIC and lambda
 * prior x likelihood^(1 / log n).
 *
 * 1. Find the mode, if the parameters are few, and search for others.
 * 2. Adapt a reference to each target from the mode. Where it is close, independent proposals give
 *    that target's draws, and F by importance sampling.
 * 3. Otherwise pilot chains tune NUTS and fit the reference. Fresh chains give the draws, and a path
 *    from the reference gives F.
 *
 * Trial and pilot draws make these choices, and none of them enters an estimate. */
#include "route/reference.h"

#include "base/linalg.h"
#include "base/special.h"
#include "route/maximum.h"
#include "route/target.h"
#include "sample/reference/fit.h"
#include "sample/tempering/run.h"

enum { POSTERIOR, WBIC, TARGETS };

enum {
    STARTS = 32,
    GRADIENTS_A_START = 60, /* a guess, for progress */
    STEP_WARMUP = 32,       /* where only the step has to be tuned */
    PILOT_PART = 3,         /* the pilot draws this part of the planned draws, */
    SCATTERED_CHAINS = 2,   /* and from scattered starts has this many times the chains */
    SWAP_PAIRS = 1000
};

/* Seconds on the ladder: up to which it is preferred, for a log-concave model and for any other; and
 * up to which it is taken for a posterior with several modes. */
static const double QUICK_IF_CONCAVE = 0.15, QUICK = 1.5, BEARABLE = 3600;

/* Of proposals. NUTS takes some 30 gradients an effective draw, but is the safer where that is cheap. */
static const double MIN_EFFICIENCY = 0.08, MIN_EFFICIENCY_IF_CHEAP = 0.4, CHEAP = 5000;

/* Chains whose means are this many of their own standard deviations apart lie in different modes. */
static const double APART = 6;

/* Of the pilot's draws, about this part are effective. */
static const double PILOT_EFFICIENCY = 0.5;

/* Of the time allowed, the posterior leaves the rest to WBIC. */
static const double POSTERIOR_TIME = 0.75;

/* Past these, WBIC's chains get a warning. They need only the loss to mix. */
static const double MAX_WBIC_RHAT = 1.05, MIN_WBIC_ESS = 100;

typedef struct route {
    const tk_reference_request *request;
    tk_pool *pool;
    tk_inference *inference;
    size_t count;
    tk_target targets[TARGETS];
    tk_plan pilot_plan;
    tk_run pilot;
    tk_reference reference;
    bool declines;
} route;

static bool may_take_ladder(const tk_model *model, const tk_plan *plan, double seconds)
{
    tk_plan tempered = *plan;
    tempered.temper = true;
    return plan->routes & TK_ROUTE_LADDER && tk_ladder_route.effort(model, &tempered) < seconds;
}

static void meet_several_modes(route *self)
{
    self->declines = may_take_ladder(self->request->model, self->request->plan, BEARABLE);
    if (!self->declines)
        TK_WARN(self->inference, "several_modes",
                "the posterior seems to have several modes, and a fitted reference may not weigh them "
                "rightly. Give priors that leave one, such as a positive scale or loading, or use "
                "--route ladder, which may take very long.");
}

static tokui_status search_for_modes(route *self, tokui_error *err)
{
    const tk_reference_request *request = self->request;
    tk_modality modality = TK_ONE_MODE;
    tk_pool_stage(self->pool, "searching for other modes", 0.1,
                  (double)(request->starts * GRADIENTS_A_START));
    TK_TRY(tk_mode_search(request->model, request->mode, request->starts,
                          self->targets[self->count - 1].plan.beta, &request->plan->random,
                          self->pool, &modality, err));
    if (modality == TK_SEVERAL_MODES)
        meet_several_modes(self);
    else if (modality == TK_PERHAPS_ONE)
        TK_WARN(self->inference, "one_mode_assumed",
                "it is sampled around one mode, which few of %zu climbs from the prior reached. If it "
                "may have a hidden one, --route ladder runs the ladder.",
                request->starts);
    return TOKUI_OK;
}

static tokui_status adapt_target(route *self, size_t index, tokui_error *err)
{
    const tk_model *model = self->request->model;
    tk_target *target = &self->targets[index];
    const tk_random random = tk_random_for(&self->request->plan->random, TK_STREAM_PILOT, 1 + index);
    tk_pool_stage(self->pool, "fitting the reference", 0.08, 500 + 30 * (double)model->dim);
    TK_TRY(tk_reference_adapt(model, target->plan.beta, self->request->mode, &random, self->pool,
                              &self->inference->arena, &target->adapted, err));
    target->by_proposals =
        target->plan.may_propose &&
        target->adapted.efficiency >=
            (tk_cost_of(model) < CHEAP ? MIN_EFFICIENCY_IF_CHEAP : MIN_EFFICIENCY);
    return TOKUI_OK;
}

/* All chains at the mode, under its curvature. */
static tokui_status start_at_mode(route *self, tk_target *target, tokui_error *err)
{
    tk_arena *arena = &self->inference->arena;
    const tk_mode *mode = &target->adapted.mode;
    const size_t dim = mode->axes.dim, chains = target->plan.chains;
    tk_metric metric = tk_metric_new(dim, TK_METRIC_DENSE, arena);
    double *w = TK_NEW(arena, double, chains *dim);
    if (arena->failed)
        return tk_no_memory(err);
    tk_axes_to_metric(&mode->axes, &metric);
    for (size_t c = 0; c < chains; c++)
        tk_add_scaled(w + c * dim, 1, mode->w, dim);
    target->start = (tk_start){w, tk_arena_copy(arena, &metric, 1, sizeof metric),
                               pow((double)dim, -0.25), .keep_metric = true};
    target->plan.warmup = tk_min_size(STEP_WARMUP, target->plan.warmup);
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

static bool lie_apart(const tk_draws *draws)
{
    for (size_t i = 0; i < draws->model->dim; i++) {
        double lowest = INFINITY, highest = -INFINITY, variance = 0;
        for (size_t c = 0; c < draws->chains; c++) {
            double mean = 0;
            for (size_t s = c * draws->length; s < (c + 1) * draws->length; s++)
                mean += tk_draws_at(draws, s)[i] / (double)draws->length;
            for (size_t s = c * draws->length; s < (c + 1) * draws->length; s++)
                variance += pow(tk_draws_at(draws, s)[i] - mean, 2) / (double)tk_draws_count(draws);
            lowest = fmin(lowest, mean);
            highest = fmax(highest, mean);
        }
        if (highest - lowest > APART * sqrt(variance))
            return true;
    }
    return false;
}

static tokui_status run_pilot(route *self, tk_pool *part, tokui_error *err)
{
    const tk_plan *whole = self->request->plan;
    const tk_target *posterior = &self->targets[POSTERIOR];
    const tk_start *start = posterior->start.w ? &posterior->start : NULL;
    tk_plan *plan = &self->pilot_plan;
    *plan = tk_plan_at(whole, 1, TK_STREAM_PILOT);
    plan->chains *= start ? 1 : SCATTERED_CHAINS;
    plan->warmup = start ? posterior->plan.warmup : whole->temper ? 2 * whole->warmup : whole->warmup;
    plan->draws = tk_max_size(whole->draws / PILOT_PART, TK_MIN_SCANS);
    tk_pool_part(self->pool, tk_pool_claim(self->pool, 0.3), part);
    part->portion.time_allowed /= 2;
    TK_TRY(tk_run_start(self->request->model, plan, start, part, &self->pilot, err));
    tk_pool_stage(part, "fitting the reference", 1, (double)(plan->chains * plan->draws));
    const tokui_status status = tk_run_extend(&self->pilot, plan->draws, err);
    tk_pool_finish(part);
    self->inference->sampling.gradients += tk_run_gradients(&self->pilot);
    self->inference->sampling.warmup += self->pilot.warmup + self->pilot.scans;
    /* A pilot that has only run out of its own time serves as it is. */
    TK_TRY(status == TOKUI_ECANCELLED ? tk_pool_poll(self->pool, err) : status);
    if (!start && !tk_is_unimodal(self->request->model) && lie_apart(&self->pilot.draws))
        meet_several_modes(self);
    return TOKUI_OK;
}

static tokui_status fit_to_pilot(route *self, tokui_error *err)
{
    const tk_draws *pilot = &self->pilot.draws;
    tk_target *posterior = &self->targets[POSTERIOR];
    const size_t count = tk_draws_count(pilot);
    const tk_weighted_draws draws = {count, pilot->model->dim, pilot->w, NULL,
                                     PILOT_EFFICIENCY * (double)count};
    TK_TRY(tk_reference_fit(&draws,
                            posterior->adapted.is_near_normal ? &posterior->adapted.reference : NULL,
                            self->pool, &self->inference->arena, &self->reference, err));
    self->reference.wide_share = 0;
    posterior->reference = &self->reference;
    return TOKUI_OK;
}

/* Gives each target that needs NUTS its start, and the posterior its reference. */
static tokui_status prepare_nuts(route *self, tk_pool *part, tokui_error *err)
{
    const tk_target *posterior = &self->targets[POSTERIOR];
    const bool needs_path = !posterior->by_proposals && posterior->plan.wanted & TK_WANT_EVIDENCE &&
                            !self->request->model->improper;
    bool needs_pilot = needs_path;
    for (tk_target *target = self->targets; target < self->targets + self->count; target++) {
        if (!target->by_proposals && target->adapted.is_near_normal)
            TK_TRY(start_at_mode(self, target, err));
        needs_pilot |= !target->by_proposals && !target->start.w;
    }
    if (!needs_pilot)
        return TOKUI_OK;
    TK_TRY(run_pilot(self, part, err));
    for (tk_target *target = self->targets; target < self->targets + self->count; target++) {
        if (target != posterior && target->start.w)
            continue;
        const tk_draws *pilot = &self->pilot.draws;
        target->start =
            (tk_start){tk_run_states(&self->pilot, target->plan.chains, &self->inference->arena),
                       &pilot->metric, pilot->step, .keep_metric = target == posterior};
        target->plan.warmup = target == posterior ? tk_min_size(STEP_WARMUP, target->plan.warmup)
                                                  : target->plan.warmup;
    }
    if (self->inference->arena.failed)
        return tk_no_memory(err);
    return needs_path && !self->declines ? fit_to_pilot(self, err) : TOKUI_OK;
}

static tokui_status sample_target(void *context, size_t index, size_t thread, tokui_error *err)
{
    (void)thread;
    tk_target *target = &((route *)context)->targets[index];
    tk_inference *found = &target->found;
    const tokui_status status =
        target->by_proposals ? tk_target_by_proposals(target, err) : tk_target_by_nuts(target, err);
    tk_pool_finish(&target->pool);
    return index == POSTERIOR ? status : tk_absorb_stop(status, found);
}

static tokui_status sample_targets(route *self, tokui_error *err)
{
    const double share = tk_pool_claim(self->pool, 0.95), of_wbic = self->count > 1 ? 0.3 : 0;
    tk_pool_part(self->pool, share * (1 - of_wbic), &self->targets[POSTERIOR].pool);
    tk_pool_part(self->pool, share * of_wbic, &self->targets[WBIC].pool);
    if (self->count > 1)
        self->targets[POSTERIOR].pool.portion.time_allowed *= POSTERIOR_TIME;
    /* Each target sees a stop for itself, and keeps what it can. */
    tk_pool both;
    tk_pool_past_stop(self->pool, &both);
    return tk_pool_for(&both, self->count, sample_target, self, err);
}

/* The chance that draws of the two would swap, were they neighbours on a ladder. */
static double swap_rate(const tk_draws *hot, const tk_draws *cold)
{
    double rate = 0;
    for (size_t k = 0; k < SWAP_PAIRS; k++) {
        const double gain = hot->records[k * tk_draws_count(hot) / SWAP_PAIRS].density.log_lik -
                            cold->records[k * tk_draws_count(cold) / SWAP_PAIRS].density.log_lik;
        rate += fmin(1, exp((cold->beta - hot->beta) * gain)) / SWAP_PAIRS;
    }
    return rate;
}

static void take_wbic(route *self)
{
    tk_inference *inference = self->inference;
    tk_target *target = &self->targets[WBIC];
    const tk_inference *found = &target->found;
    const char *why_not = tk_why_no_wbic(self->request->model);
    inference->wbic = tk_entry_of(target->summary.mean_loss, why_not ? why_not : TK_STOPPED_REASON);
    inference->lambda_hat = tk_entry_of(target->summary.lambda_hat, inference->wbic.reason);
    inference->is_unfinished |= found->is_unfinished;
    inference->sampling.gradients += found->sampling.gradients;
    if (inference->wbic.reason)
        return;
    if (target->by_proposals)
        tk_warnings_copy(&inference->arena, &inference->warnings, &found->warnings);
    else if (found->convergence.rhat > MAX_WBIC_RHAT || found->convergence.ess_bulk < MIN_WBIC_ESS)
        TK_WARN(inference, "wbic_not_mixed",
                "the chains for WBIC and lambda have not mixed (R-hat %.3f, effective draws %.0f), so "
                "their errors may be understated. No other number rests on them. Raise --iterations.",
                found->convergence.rhat, found->convergence.ess_bulk);
    target->summary.swap_rate = swap_rate(&found->draws, &inference->draws);
}

/* The ladder samples the prior, and so divides by its mass of itself. */
static void normalise_prior(route *self)
{
    const tk_model *model = self->request->model;
    tk_estimate *energy = &self->inference->free_energy.estimate;
    if (!model->type->log_prior_mass || !self->inference->free_energy.applies || model->improper)
        return;
    tk_random random = tk_random_for(&self->request->plan->random, TK_STREAM_PRIOR_CHECK, 1);
    void *work = model->type->work_new(model, &self->inference->arena);
    if (!work)
        return;
    const tk_estimate mass = model->type->log_prior_mass(model, work, &random);
    energy->value += mass.value;
    energy->mcse = hypot(energy->mcse, mass.mcse);
}

static void take_findings(route *self)
{
    tk_inference *inference = self->inference;
    const tk_plan *plan = self->request->plan;
    tk_inference *found = &self->targets[POSTERIOR].found;
    inference->method = "fitted reference";
    inference->is_unfinished = found->is_unfinished;
    inference->draws = found->draws;
    inference->convergence = found->convergence;
    inference->free_energy = found->free_energy;
    if (plan->wanted & TK_WANT_EVIDENCE && self->request->model->improper)
        inference->free_energy = tk_null_entry(self->request->model->improper);
    inference->sampling.gradients += found->sampling.gradients;
    inference->sampling.warmup += found->sampling.warmup;
    inference->sampling.divergences = found->sampling.divergences;
    tk_warnings_copy(&inference->arena, &inference->warnings, &found->warnings);
    tk_arena_merge(&inference->arena, &found->arena);
    if (plan->wanted & TK_WANT_THEORY && plan->temper)
        take_wbic(self);
    const tk_rung_summary rungs[] = {self->targets[WBIC].summary, self->targets[POSTERIOR].summary};
    if (inference->wbic.applies && !inference->wbic.reason) {
        inference->sampling.rung_count = TARGETS;
        inference->sampling.rungs = tk_arena_copy(&inference->arena, rungs, TARGETS, sizeof *rungs);
    }
}

static tokui_status follow(route *self, tk_pool *pilot_pool, tokui_error *err)
{
    const tk_reference_request *request = self->request;
    const bool has_mode = request->mode->w != NULL;
    if (has_mode && !tk_is_unimodal(request->model))
        TK_TRY(search_for_modes(self, err));
    for (size_t index = 0; has_mode && !self->declines && index < self->count; index++)
        TK_TRY(adapt_target(self, index, err));
    self->declines |= request->needs_proposals && !self->targets[POSTERIOR].by_proposals;
    if (!self->declines)
        TK_TRY(prepare_nuts(self, pilot_pool, err));
    if (self->declines)
        return TOKUI_OK;
    TK_TRY(sample_targets(self, err));
    take_findings(self);
    normalise_prior(self);
    return TOKUI_OK;
}

tokui_status tk_sample_reference(const tk_reference_request *request, tk_pool *pool,
                                 tk_inference *inference, tokui_error *err)
{
    const tk_plan *plan = request->plan;
    const tk_estimate none = {NAN, NAN, NAN};
    const bool wants_wbic = plan->wanted & TK_WANT_THEORY && plan->temper && plan->wbic_beta < 1;
    const size_t warnings = inference->warnings.count;
    route self = {request, pool, inference, .count = wants_wbic ? TARGETS : 1};
    for (size_t index = 0; index < TARGETS; index++) {
        const double beta = index == POSTERIOR ? 1 : plan->wbic_beta;
        self.targets[index] = (tk_target){
            request,
            tk_plan_at(plan, beta, index == POSTERIOR ? TK_STREAM_POSTERIOR : TK_STREAM_WBIC),
            .found.convergence = {NAN, NAN, NAN}, .summary = {beta, none, none, NAN}};
    }
    tk_pool pilot_pool;
    const tokui_status status = follow(&self, &pilot_pool, err);
    if (self.declines)
        inference->warnings.count = warnings;
    tk_run_release(&self.pilot, &inference->arena);
    for (size_t index = 0; index < TARGETS; index++) {
        inference->arena.failed |= self.targets[index].found.arena.failed;
        tk_arena_free(&self.targets[index].found.arena);
    }
    return status;
}

static bool suits(const tk_model *model, const tk_plan *plan)
{
    if (model->dim == 0 || plan->beta != 1 || !(plan->temper || plan->may_temper))
        return false;
    if (!(plan->routes & TK_ROUTE_LADDER))
        return true;
    const bool is_concave = model->geometry == TK_GEOMETRY_LOG_CONCAVE;
    return !tk_has_labels(model) && !model->type->latent.gibbs &&
           !may_take_ladder(model, plan, is_concave ? QUICK_IF_CONCAVE : QUICK);
}

static tokui_status run(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                        tk_inference *inference, tokui_error *err)
{
    tk_mode mode;
    tk_pool_stage(pool, "finding the mode", 0.03, GRADIENTS_A_START + 4 * (double)model->dim);
    TK_TRY(tk_mode_find(model, 1, NULL, pool, &inference->arena, &mode, err));
    const tk_reference_request request = {model, plan, &mode, STARTS, .min_draws = plan->draws};
    TK_TRY(tk_sample_reference(&request, pool, inference, err));
    return inference->method && plan->wanted & TK_WANT_THEORY && plan->temper
               ? tk_infer_maximum(pool, inference, err)
               : TOKUI_OK;
}

static double effort(const tk_model *model, const tk_plan *plan)
{
    (void)plan;
    return 1e-9 * tk_cost_of(model) * (model->dim > TK_MAX_MODE_DIM / 4 ? 3e5 : 1e4);
}

const tk_route tk_reference_route = {TK_ROUTE_REFERENCE, suits, run, effort};
