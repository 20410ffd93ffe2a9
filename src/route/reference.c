/* The route from a reference fitted to the posterior, which needs no ladder from the prior. It has
 * two targets: the posterior, and for WBIC and lambda prior x likelihood^(1 / log n).
 *
 * 1. Search for the modes, if the parameters are few.
 * 2. Adapt a reference to each target, with a part for each mode that matters. Where it is close,
 *    independent proposals give that target's draws, and F by importance sampling.
 * 3. Otherwise pilot chains tune NUTS and fit the reference. Unless that is now close, fresh chains
 *    give the draws, and a path from the reference gives F.
 *
 * Trial and pilot draws make these choices, and none of them enters an estimate. */
#include "route/reference.h"

#include "base/linalg.h"
#include "base/special.h"
#include "route/diagnostics.h"
#include "route/missed_modes.h"
#include "route/pilot.h"
#include "route/search.h"
#include "route/target.h"
#include "sample/reference/fit.h"

enum { POSTERIOR, WBIC, TARGETS };

enum {
    GRADIENTS_TO_MODE = 60, /* a guess, for progress */
    STEP_WARMUP = 32,       /* where only the step has to be tuned */
    EXPENSIVE_DIVISOR = 3,  /* of the draws, for WBIC where gradients are expensive */
    MAX_PROPOSED_DIM = 60,  /* up to which proposals from the pilot's reference are tried */
    MANY_PARAMETERS = 20
};

/* Seconds on the ladder: up to which it is preferred, for a regular or log-concave model and for
 * any other; and up to which it is taken for a posterior with several modes, or with a funnel. */
static const double QUICK_LADDER_IF_SIMPLE = 0.15, QUICK_LADDER = 1.5, MAX_LADDER_FOR_MODES = 3600,
                    MAX_LADDER_FOR_FUNNEL = 120;

/* Nats a parameter by which the prior is wider than the posterior, past which a ladder is long. */
static const double VAGUE = 4;

/* Of proposals. NUTS takes some 30 gradients an effective draw, but is the safer where that is
 * cheap, and among many parameters, where a low efficiency is itself overestimated. */
static const double MIN_EFFICIENCY = 0.08, MIN_EFFICIENCY_IF_CHEAP = 0.4,
                    MIN_EFFICIENCY_IF_WIDE = 0.65, CHEAP = 5000;

/* The prior keeps WBIC's target narrower than the posterior times beta^(-1/2). */
static const double WIDENING_POWER = 0.35;

/* Of the pilot's draws, about this part are effective. */
static const double PILOT_EFFICIENCY = 0.5;

/* Of the time allowed, the posterior leaves the rest to WBIC. */
static const double POSTERIOR_TIME = 0.75;

typedef struct route {
    const tk_reference_request *request;
    tk_pool *pool;
    tk_inference *inference;
    size_t count;
    tk_target targets[TARGETS];
    tk_pilot pilot;
    tk_reference reference;
    tk_mode_search tempered; /* the modes of WBIC's target, where the posterior has several */
    bool declines, has_several_modes;
} route;

static bool may_take_ladder(const tk_model *model, const tk_plan *plan, double seconds)
{
    tk_plan tempered = *plan;
    tempered.temper = true;
    return plan->routes & TK_ROUTE_LADDER && tk_ladder_route.effort(model, &tempered) < seconds;
}

/* A funnel's neck holds at most the likelihood there, which is that of complete pooling. Chains
 * that start at a mode may never enter it, where the ladder does so from the prior. */
static bool has_neck(const tk_mode_search *modes)
{
    return modes->optima && modes->neck_log_lik > tk_log_mass_of_modes(modes);
}

static void handle_several_modes(route *self)
{
    self->declines =
        may_take_ladder(self->request->model, self->request->plan, MAX_LADDER_FOR_MODES);
    if (!self->declines && !self->has_several_modes)
        TK_WARN(
            self->inference, "several_modes",
            "the posterior has several modes, and not all may have been found or weighed rightly. "
            "Give priors that leave one, such as a positive scale or a narrower range for a "
            "location, and compare the runs of several seeds.");
    self->has_several_modes = true;
}

static tokui_status adapt_target(route *self, size_t index, const tk_mode *mode, tokui_error *err)
{
    const tk_model *model = self->request->model;
    tk_target *target = &self->targets[index];
    const tk_random random = tk_random_for(&self->request->plan->random, TK_STREAM_PILOT,
                                           1 + index + (mode ? 0 : TARGETS));
    tk_pool_stage(self->pool, "fitting the reference", 0.08, 500 + 30 * (double)model->dim);
    TK_TRY(tk_reference_adapt(model, target->plan.beta, mode, &random, self->pool,
                              &self->inference->arena, &target->adapted, err));
    const bool is_wide =
        model->dim > MANY_PARAMETERS && tk_gradient_cost(self->request) < TK_PROHIBITIVE_GRADIENT;
    target->by_proposals =
        target->plan.may_propose &&
        target->adapted.efficiency >= (is_wide                     ? MIN_EFFICIENCY_IF_WIDE
                                       : tk_cost_of(model) < CHEAP ? MIN_EFFICIENCY_IF_CHEAP
                                                                   : MIN_EFFICIENCY);
    return TOKUI_OK;
}

/* Without a smooth mode, it leaves the target to the pilot chains. */
static tokui_status adapt_to_modes(route *self, size_t index, tokui_error *err)
{
    const tk_mode_search *posterior = self->request->modes, *modes = posterior;
    tk_target *target = &self->targets[index];
    if (!posterior->optima)
        return TOKUI_OK;
    if (index == WBIC && posterior->count > 1) {
        TK_TRY(tk_mode_search_at(posterior, target->plan.beta, self->pool, &self->tempered, err));
        modes = self->tempered.count > 0 ? &self->tempered : posterior;
    }
    const size_t major_count = tk_count_major_modes(modes), smooth = tk_count_smooth_modes(modes);
    if (major_count > 1 && target->plan.may_propose && modes->beta == target->plan.beta) {
        const tk_random random =
            tk_random_for(&self->request->plan->random, TK_STREAM_MODE_CHECK, 1 + index);
        tk_pool_stage(self->pool, "fitting the reference", 0.1, 1e4);
        TK_TRY(tk_mixture_adapt(modes, &random, self->pool, &self->inference->arena,
                                &target->adapted, err));
        target->by_proposals = target->adapted.efficiency >= MIN_EFFICIENCY;
    }
    if (index == POSTERIOR && major_count > 1 && tk_unseen_mass(modes) > TK_TOLERATED_UNSEEN &&
        (smooth > 1 || target->by_proposals))
        handle_several_modes(self);
    if (target->by_proposals || major_count == 0)
        return TOKUI_OK;
    target->adapted = (tk_adapted){0};
    if (smooth > 1 && index == POSTERIOR)
        handle_several_modes(self);
    else if (smooth > 1)
        TK_WARN(self->inference, "wbic_not_mixed",
                "the target of WBIC and lambda has several modes, which its chains may not weigh "
                "rightly. No other number rests on them. Go by the free energy.");
    const tk_found_mode *heaviest =
        &posterior->optima[modes == posterior ? 0 : modes->optima->origin];
    target->keeps_to_mode = posterior->count > 1 && heaviest->is_smooth;
    return heaviest->is_smooth && !self->declines ? adapt_target(self, index, &heaviest->mode, err)
                                                  : TOKUI_OK;
}

/* All chains at the mode, under its curvature. The step of a leapfrog on a standard normal should
 * shrink like dim^(-1/4) (Neal 2011). */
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
                               pow((double)dim, -0.25), target->adapted.is_near_normal};
    if (target->adapted.is_near_normal)
        target->plan.warmup = tk_min_size(STEP_WARMUP, target->plan.warmup);
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

/* Fits a reference to the pilot's draws, and tries proposals from it for the targets that have
 * none. */
static tokui_status fit_to_pilot(route *self, bool needs_path, tokui_error *err)
{
    const tk_draws *pilot = &self->pilot.draws;
    tk_target *posterior = &self->targets[POSTERIOR], *wbic = &self->targets[WBIC];
    const size_t count = tk_draws_count(pilot), dim = pilot->model->dim;
    const bool may_propose = posterior->plan.may_propose && dim <= MAX_PROPOSED_DIM;
    const tk_weighted_draws draws = {count, dim, pilot->w, NULL,
                                     .effective_size = PILOT_EFFICIENCY * (double)count};
    if (!needs_path && !may_propose)
        return TOKUI_OK;
    TK_TRY(tk_reference_fit(
        &draws, posterior->adapted.is_near_normal ? &posterior->adapted.reference : NULL,
        self->pool, &self->inference->arena, &self->reference, err));
    self->reference.wide_share = 0;
    posterior->reference = needs_path ? &self->reference : NULL;
    if (may_propose && !posterior->by_proposals) {
        posterior->adapted = (tk_adapted){.reference = self->reference};
        TK_TRY(adapt_target(self, POSTERIOR, NULL, err));
    }
    if (may_propose && self->count > WBIC && !wbic->by_proposals &&
        tk_has_expensive_gradients(self->request)) {
        tk_reference *wider = &wbic->adapted.reference;
        wbic->adapted = (tk_adapted){0};
        TK_TRY(tk_reference_fit(&draws, NULL, self->pool, &self->inference->arena, wider, err));
        for (size_t i = 0; i < dim; i++)
            wider->diagonal[i] *= pow(wbic->plan.beta, -WIDENING_POWER);
        TK_TRY(adapt_target(self, WBIC, NULL, err));
    }
    return TOKUI_OK;
}

/* Gives each target that needs NUTS its start, and the posterior its reference. */
static tokui_status prepare_nuts(route *self, tokui_error *err)
{
    const tk_reference_request *request = self->request;
    const tk_target *posterior = &self->targets[POSTERIOR];
    const bool needs_path = !posterior->by_proposals && posterior->plan.wanted & TK_WANT_EVIDENCE &&
                            !request->model->improper;
    bool needs_pilot = needs_path;
    for (tk_target *target = self->targets; target < self->targets + self->count; target++) {
        if (!target->by_proposals && (target->adapted.is_near_normal || target->keeps_to_mode))
            TK_TRY(start_at_mode(self, target, err));
        needs_pilot |= !target->by_proposals && !target->start.w;
    }
    if (!needs_pilot)
        return TOKUI_OK;
    const tk_start *start = posterior->start.w ? &posterior->start : NULL;
    TK_TRY(tk_pilot_run(request, start, posterior->plan.warmup, self->pool, self->inference,
                        &self->pilot, err));
    if (!start && !tk_is_unimodal(request->model) && tk_pilot_is_split(&self->pilot))
        handle_several_modes(self);
    if (tk_shows_funnel(&self->pilot.draws))
        self->declines |= may_take_ladder(request->model, request->plan, MAX_LADDER_FOR_FUNNEL);
    for (tk_target *target = self->targets; target < self->targets + self->count; target++) {
        if (target != posterior && target->start.w)
            continue;
        target->start = tk_pilot_start(&self->pilot, target->plan.chains, target == posterior,
                                       &self->inference->arena);
        target->plan.warmup = target->start.keep_metric
                                  ? tk_min_size(STEP_WARMUP, target->plan.warmup)
                                  : request->plan->warmup;
    }
    if (self->inference->arena.failed)
        return tk_no_memory(err);
    return self->declines ? TOKUI_OK : fit_to_pilot(self, needs_path, err);
}

static bool is_prohibitive(const tk_target *target)
{
    return !target->by_proposals && target->request->joint &&
           tk_gradient_cost(target->request) > TK_PROHIBITIVE_GRADIENT;
}

static tokui_status sample_target(void *context, size_t index, size_t thread, tokui_error *err)
{
    (void)thread;
    route *self = context;
    tk_target *target = &self->targets[index];
    tk_inference *found = &target->found;
    if (is_prohibitive(target))
        return TOKUI_OK;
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

static void take_wbic(route *self)
{
    tk_inference *inference = self->inference;
    tk_target *target = &self->targets[WBIC];
    const tk_inference *found = &target->found;
    const char *why_not = tk_why_no_wbic(self->request->model);
    if (!why_not && is_prohibitive(target))
        why_not = "no reference is close to its target, and chains would take long; --iterations "
                  "200 runs them";
    inference->wbic = tk_entry_of(target->summary.mean_loss, why_not ? why_not : TK_STOPPED_REASON);
    inference->lambda_hat = tk_entry_of(target->summary.lambda_hat, inference->wbic.reason);
    inference->is_unfinished |= found->is_unfinished;
    inference->sampling.gradients += found->sampling.gradients;
    if (inference->wbic.reason)
        return;
    if (target->by_proposals)
        tk_warnings_copy(&inference->arena, &inference->warnings, &found->warnings);
    else if (!tk_suffices_for_wbic(&found->convergence))
        tk_warn_of_wbic(&found->convergence, inference);
    const tk_tempered_draws hot = tk_log_liks_of(&found->draws, &inference->arena),
                            cold = tk_log_liks_of(&inference->draws, &inference->arena);
    if (!inference->arena.failed)
        target->summary.swap_rate = tk_swap_rate(&hot, &cold);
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

static void take_results(route *self)
{
    tk_inference *inference = self->inference;
    const tk_plan *plan = self->request->plan;
    tk_inference *found = &self->targets[POSTERIOR].found;
    inference->method = "fitted reference";
    inference->is_unfinished = found->is_unfinished;
    inference->is_by_proposals = self->targets[POSTERIOR].by_proposals;
    inference->draws = found->draws;
    inference->convergence = found->convergence;
    inference->free_energy = found->free_energy;
    if (plan->wanted & TK_WANT_EVIDENCE && self->request->model->improper)
        inference->free_energy = tk_null_entry(self->request->model->improper);
    if (inference->free_energy.applies && self->request->model->is_unnormalised)
        inference->free_energy =
            tk_null_entry("its prior is not normalised, which only --route ladder allows for");
    if (self->targets[POSTERIOR].adapted.mixture.count > 1)
        inference->free_energy.estimate.mcse =
            hypot(inference->free_energy.estimate.mcse, tk_unseen_mass(self->request->modes));
    inference->sampling.gradients += found->sampling.gradients;
    inference->sampling.warmup += found->sampling.warmup;
    inference->sampling.divergences = found->sampling.divergences;
    tk_warnings_copy(&inference->arena, &inference->warnings, &found->warnings);
    if (has_neck(self->request->modes) ||
        (!inference->is_by_proposals && tk_shows_funnel(&found->draws)))
        TK_WARN(inference, "funnel",
                "the posterior is a funnel, whose neck at a small scale the chains may not enter. "
                "Check with --route ladder, or give the scale a prior that keeps it from zero.");
    tk_arena_merge(&inference->arena, &found->arena);
    if (plan->wanted & TK_WANT_THEORY && plan->temper)
        take_wbic(self);
    const tk_rung_summary rungs[] = {self->targets[WBIC].summary, self->targets[POSTERIOR].summary};
    if (inference->wbic.applies && !inference->wbic.reason) {
        inference->sampling.rung_count = TARGETS;
        inference->sampling.rungs = tk_arena_copy(&inference->arena, rungs, TARGETS, sizeof *rungs);
    }
}

static tokui_status run_steps(route *self, tokui_error *err)
{
    const tk_reference_request *request = self->request;
    self->declines = has_neck(request->modes) &&
                     may_take_ladder(request->model, request->plan, MAX_LADDER_FOR_FUNNEL);
    for (size_t index = 0; !self->declines && index < self->count; index++)
        TK_TRY(adapt_to_modes(self, index, err));
    self->declines |= request->needs_proposals && !self->targets[POSTERIOR].by_proposals;
    if (!self->declines)
        TK_TRY(prepare_nuts(self, err));
    self->declines |= is_prohibitive(&self->targets[POSTERIOR]);
    if (self->declines)
        return TOKUI_OK;
    TK_TRY(sample_targets(self, err));
    take_results(self);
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
    if (tk_has_expensive_gradients(request))
        self.targets[WBIC].plan.draws =
            tk_max_size(plan->draws / EXPENSIVE_DIVISOR, tk_min_size(plan->draws, TK_MIN_SCANS));
    const tokui_status status = run_steps(&self, err);
    if (self.declines)
        inference->warnings.count = warnings;
    tk_arena_free(&self.tempered.arena);
    tk_run_release(&self.pilot.run, &inference->arena);
    for (size_t index = 0; index < TARGETS; index++) {
        inference->arena.failed |= self.targets[index].found.arena.failed;
        tk_arena_free(&self.targets[index].found.arena);
    }
    return status;
}

/* Going by the model's size alone. */
static bool is_for_ladder(const tk_model *model, const tk_plan *plan)
{
    const bool is_simple = model->geometry == TK_GEOMETRY_LOG_CONCAVE || model->is_regular;
    return plan->routes & TK_ROUTE_LADDER &&
           (tk_has_labels(model) || model->type->latent.gibbs ||
            may_take_ladder(model, plan, is_simple ? QUICK_LADDER_IF_SIMPLE : QUICK_LADDER));
}

static bool suits(const tk_model *model, const tk_plan *plan)
{
    if (model->dim == 0 || plan->beta != 1 || !(plan->temper || plan->may_temper))
        return false;
    return !is_for_ladder(model, plan) || (model->is_regular && plan->temper && plan->may_propose);
}

static tokui_status search_and_sample(const tk_reference_request *request, tk_pool *pool,
                                      tk_inference *inference, tokui_error *err)
{
    const tk_model *model = request->model;
    tk_mode mode;
    tk_pool_stage(pool, "finding the mode", 0.03, GRADIENTS_TO_MODE + 4 * (double)model->dim);
    if (model->dim <= TK_MAX_MODE_DIM) {
        TK_TRY(tk_mode_find(model, 1, NULL, pool, &inference->arena, &mode, err));
        TK_TRY(tk_search_for_modes(request, &mode, tk_starts_for(model), pool, err));
    }
    double log_prior_mass = 0;
    if (model->is_regular && is_for_ladder(model, request->plan)) {
        TK_TRY(request->modes->count > 0
                   ? tk_log_prior_mass_of(request->modes, 0, &log_prior_mass, err)
                   : TOKUI_OK);
        if (log_prior_mass > -VAGUE * (double)model->dim)
            return TOKUI_OK;
    }
    TK_TRY(tk_sample_reference(request, pool, inference, err));
    return inference->method ? tk_check_and_maximise(request, pool, inference, err) : TOKUI_OK;
}

static tokui_status run(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                        tk_inference *inference, tokui_error *err)
{
    return tk_with_mode_search(search_and_sample, model, plan, pool, inference, err);
}

static double effort(const tk_model *model, const tk_plan *plan)
{
    static const double GRADIENTS_BY_PROPOSALS = 1e4, GRADIENTS_BY_NUTS = 3e5;
    (void)plan;
    return 1e-9 * tk_cost_of(model) *
           (model->dim > TK_MAX_MODE_DIM / 4 ? GRADIENTS_BY_NUTS : GRADIENTS_BY_PROPOSALS);
}

const tk_route tk_reference_route = {TK_ROUTE_REFERENCE, suits, run, effort};
