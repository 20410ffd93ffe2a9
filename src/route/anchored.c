/* The route of mixtures, latent classes and hidden Markov models.
 *
 * 1. Search for the variational optima, from the rows.
 * 2. Run chains along a path from anchors at those optima to the posterior: over the labels, with
 *    the parameters integrated out, where that can be done, and else over the parameters. The
 *    multistate Bennett estimator gives F.
 * 3. Do the same for prior x likelihood^(1 / log n), which gives WBIC and lambda.
 * 4. Search for the maximum likelihood by EM, and finish it by L-BFGS.
 *
 * Where the optima show a regular model of few parameters, a reference fitted to one labelling
 * takes the place of the paths. A mixture of one long column that is not regular is left to the
 * ladder, whose trajectories on the condensed rows follow its long ridges. */
#include "base/special.h"
#include "latent/warmup.h"
#include "route/diagnostics.h"
#include "route/maximum.h"
#include "route/one_labelling.h"
#include "sample/tempering/stopping.h"

enum {
    WARMUP = 256,
    MIN_WARMUP = 32,
    MIN_DRAWS = 128,
    KEPT_TIMES = 2,     /* the planned draws are kept, at most */
    MIXING_BUDGET = 32, /* times the planned draws */
    ROUND_TRIPS = 20,
    WBIC_PART = 2, /* of the planned draws; or where they are cheap, so many times those */
    WBIC_TIMES = 4,
    FEW_ROWS = 100, /* up to these, or to so many for each parameter, the labels mix faster */
    ROWS_A_PARAMETER = 3,
    MAX_REGULAR_DIM = 64
};

/* Nats by which the best optimum of a regular model tops all others: at beta = 1, and for WBIC. */
static const double REGULAR_MARGIN = 20, REGULAR_MARGIN_FOR_WBIC = 12;

/* Nanoseconds for the scans of one rung of one chain, past which fewer are made; and up to which
 * WBIC gets more. */
static const double AFFORDABLE = 1.5e8, CHEAP = 5e6;

/* Of the time allowed, the posterior leaves the rest to WBIC and the maximum. */
static const double POSTERIOR_TIME = 0.7;

/* One temperature. */
typedef struct target {
    tk_plan plan;
    tk_pool pool;
    tk_arena arena;
    tk_optima optima;
    tk_exchange exchange;
    tk_estimate free_energy;
    tk_convergence convergence;
    size_t round_trips;
} target;

static bool suits(const tk_model *model, const tk_plan *plan)
{
    return tk_classes_of(model) && plan->beta == 1 && plan->may_propose;
}

static bool prefers_labels(const tk_classes *model)
{
    return tk_is_collapsible(model) &&
           (model->components->k == 1 ||
            model->base.n <= tk_max_size(FEW_ROWS, ROWS_A_PARAMETER * model->base.dim));
}

static size_t affordable(const target *self, size_t planned, size_t min_scans)
{
    const double scans = AFFORDABLE / tk_cost_of(&self->optima.model->base);
    if (!self->plan.may_draw_fewer)
        return planned;
    return tk_min_size(planned, (size_t)fmax(scans, (double)min_scans));
}

static tokui_status assess(target *self, tokui_error *err)
{
    const tk_exchange *exchange = &self->exchange;
    const tk_tempered_draws *top = &exchange->series[exchange->rung_count - 1];
    tk_mbar_estimates estimates;
    self->convergence = (tk_convergence){NAN, NAN, NAN};
    self->round_trips = 0;
    for (size_t c = 0; c < exchange->chain_count; c++)
        self->round_trips += exchange->chains[c].round_trips;
    if (exchange->draws.length == 0) {
        TK_TRY(tk_convergence_update_worst(top[1].log_lik, top->chains, top->draws,
                                           &self->convergence, err));
    } else {
        TK_TRY(tk_draws_update_worst(&exchange->draws, TK_OF_LOG_LIK, &self->convergence, err));
        TK_TRY(tk_draws_update_worst(&exchange->draws, TK_OF_LOG_PRIOR, &self->convergence, err));
    }
    if (!(self->plan.wanted & TK_WANT_EVIDENCE))
        return TOKUI_OK;
    TK_TRY(tk_mbar(exchange->series, exchange->rung_count, true, NAN, &estimates, err));
    self->free_energy = estimates.free_energy;
    return TOKUI_OK;
}

static bool has_mixed(const target *self)
{
    return self->round_trips >= ROUND_TRIPS &&
           (self->plan.beta == 1 ? tk_has_mixed(&self->convergence)
                                 : tk_suffices_for_wbic(&self->convergence));
}

static size_t next_length(const target *self)
{
    const tk_plan *plan = &self->plan;
    const size_t scans = self->exchange.scans;
    const size_t for_mixing =
        has_mixed(self)
            ? 0
            : tk_min_size(2 * scans, MIXING_BUDGET * affordable(self, plan->draws, MIN_DRAWS));
    const size_t for_precision =
        (size_t)tk_scans_for_precision(scans, self->free_energy.mcse, plan->precision);
    return tk_min_size(tk_min_size(tk_max_size(for_mixing, for_precision), plan->max_draws),
                       plan->max_moves / self->exchange.rung_count);
}

static tokui_status sample(target *self, tk_inference *inference, tokui_error *err)
{
    const tk_plan *plan = &self->plan;
    const tk_classes *model = self->optima.model;
    tk_exchange *exchange = &self->exchange;
    const tk_random random = tk_random_for(&plan->random, TK_STREAM_CHAINS, 0);
    const size_t warmup = affordable(self, tk_max_size(plan->warmup, WARMUP), MIN_WARMUP);
    exchange->path = plan->beta == 1 && prefers_labels(model)
                         ? tk_label_path_new(model, &self->arena)
                         : tk_parameter_path_new(model, plan->beta, &self->arena);
    exchange->chain_count = plan->chains;
    exchange->max_kept =
        plan->beta == 1 ? KEPT_TIMES * affordable(self, plan->draws, MIN_DRAWS) : 0;
    if (!exchange->path)
        return tk_no_memory(err);
    tk_pool_stage(&self->pool, "warming up", 0.15, (double)(warmup * plan->chains));
    TK_TRY(tk_exchange_warm_up(exchange, &self->optima, warmup, &random, &self->pool,
                               &inference->sampling.warmup, err));
    for (size_t scans = affordable(self, plan->draws, MIN_DRAWS); scans > exchange->scans;
         scans = next_length(self)) {
        tk_pool_stage(&self->pool, "sampling", 0.6,
                      (double)((scans - exchange->scans) * plan->chains));
        const tokui_status status = tk_exchange_extend(exchange, scans, &self->pool, err);
        if (status != TOKUI_OK && (status != TOKUI_ECANCELLED || exchange->scans < TK_MIN_SCANS))
            return status;
        TK_TRY(assess(self, err));
        if (status != TOKUI_OK)
            return tk_absorb_stop(status, inference);
    }
    return TOKUI_OK;
}

static target target_at(const tk_model *model, const tk_plan *plan, double beta)
{
    return (target){tk_plan_at(plan, beta, beta == 1 ? TK_STREAM_POSTERIOR : TK_STREAM_WBIC),
                    .optima = {tk_classes_of(model), .beta = beta}, .free_energy = {NAN, NAN, NAN}};
}

static void close_target(target *self, tk_inference *inference)
{
    for (size_t c = 0; self->exchange.chains && c < self->exchange.chain_count; c++)
        inference->sampling.gradients += self->exchange.chains[c].gradients;
    tk_arena_free(&self->exchange.arena);
    tk_arena_free(&self->optima.arena);
    tk_arena_free(&self->arena);
}

static void take_posterior(target *self, const tk_plan *plan, tk_inference *inference)
{
    const tk_exchange *exchange = &self->exchange;
    const tk_draws *draws = &exchange->draws;
    const size_t count = tk_draws_count(draws), dim = draws->model->dim;
    inference->method = exchange->path->method;
    inference->draws = *draws;
    inference->draws.w = tk_arena_copy(&inference->arena, draws->w, count * dim, sizeof(double));
    inference->draws.records =
        tk_arena_copy(&inference->arena, draws->records, count, sizeof *draws->records);
    inference->draws.metric = tk_metric_new(dim, TK_METRIC_DIAGONAL, &inference->arena);
    inference->draws.step = 1;
    inference->convergence = self->convergence;
    inference->sampling.round_trips = self->round_trips;
    if (self->plan.wanted & TK_WANT_EVIDENCE)
        inference->free_energy =
            tk_entry_of(self->free_energy,
                        "neighbouring rungs do not overlap; run again with a longer --warmup");
    else if (plan->wanted & TK_WANT_EVIDENCE)
        inference->free_energy = tk_null_entry(TK_UNTEMPERED_REASON);
    tk_warn_of_mixing(&self->convergence, true, inference);
    if (self->round_trips < ROUND_TRIPS)
        tk_warn_of_round_trips(inference);
    tk_warn_of_precision(&self->plan, exchange->scans, inference);
}

static tokui_status infer_posterior(target *self, const tk_plan *plan, tk_inference *inference,
                                    tokui_error *err)
{
    if (!plan->temper) {
        self->plan.wanted &= ~(unsigned)TK_WANT_EVIDENCE;
        self->plan.precision = INFINITY;
    } else if (plan->wanted & TK_WANT_THEORY) {
        self->pool.portion.time_allowed *= POSTERIOR_TIME;
    }
    TK_TRY(sample(self, inference, err));
    take_posterior(self, plan, inference);
    return inference->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

static tokui_status infer_wbic(target *self, tk_inference *inference, tokui_error *err)
{
    const tk_exchange *exchange = &self->exchange;
    const tk_tempered_draws cold = tk_log_liks_of(&inference->draws, &self->arena);
    const size_t planned = self->plan.draws;
    const double cheap =
        fmin(CHEAP / tk_cost_of(inference->draws.model), (double)(WBIC_TIMES * planned));
    tk_rung_summary *rungs = TK_NEW(&inference->arena, tk_rung_summary, 2);
    if (!rungs || !cold.log_lik)
        return tk_no_memory(err);
    self->plan.wanted = TK_WANT_THEORY;
    self->plan.draws =
        tk_min_size(tk_max_size(tk_max_size(planned / WBIC_PART, TK_MIN_SCANS), (size_t)cheap),
                    self->plan.max_draws);
    TK_TRY(sample(self, inference, err));
    const tk_tempered_draws *hot = &exchange->series[exchange->rung_count];
    TK_TRY(tk_summarise_rung(hot, &rungs[0], err));
    TK_TRY(tk_summarise_rung(&cold, &rungs[1], err));
    rungs->swap_rate = tk_swap_rate(hot, &cold);
    inference->sampling.rung_count = 2;
    inference->sampling.rungs = rungs;
    inference->wbic = tk_entry_of(rungs->mean_loss, TK_STOPPED_REASON);
    inference->lambda_hat = tk_entry_of(rungs->lambda_hat, TK_STOPPED_REASON);
    if (!has_mixed(self))
        tk_warn_of_wbic(&self->convergence, inference);
    return TOKUI_OK;
}

typedef struct route {
    const tk_plan *plan;
    tk_pool *pool;
    bool wants_wbic;
    target posterior, hot;
} route;

static tokui_status search(route *self, tokui_error *err)
{
    const tk_optima *cold = &self->posterior.optima;
    const tk_random random = tk_random_for(&self->plan->random, TK_STREAM_MODE_SEARCH, 0);
    tk_pool_stage(self->pool, "searching for modes", 0.08, (double)tk_optima_climbs(cold->model));
    TK_TRY(tk_optima_search(&self->posterior.optima, NULL, &random, self->pool, err));
    tk_pool_stage(self->pool, "searching for modes", 0.02, (double)cold->count);
    return self->wants_wbic ? tk_optima_search(&self->hot.optima, cold, NULL, self->pool, err)
                            : TOKUI_OK;
}

/* Leaves the method NULL unless it serves. */
static tokui_status try_one_labelling(route *self, tk_inference *inference, tokui_error *err)
{
    const tk_optima *optima = &self->posterior.optima;
    const tk_classes *model = optima->model;
    tk_plan plan = *self->plan;
    if (prefers_labels(model) || model->base.dim > MAX_REGULAR_DIM ||
        !tk_optima_are_regular(optima, REGULAR_MARGIN))
        return TOKUI_OK;
    if (!plan.temper)
        plan.wanted &= ~(unsigned)TK_WANT_EVIDENCE;
    if (!self->wants_wbic || !tk_optima_are_regular(&self->hot.optima, REGULAR_MARGIN_FOR_WBIC))
        plan.wanted &= ~(unsigned)TK_WANT_THEORY;
    tk_pool part;
    tk_pool_part(self->pool, tk_pool_claim(self->pool, 0.7), &part);
    TK_TRY(tk_sample_one_labelling(model, optima->items, &plan, &part, inference, err));
    tk_pool_finish(&part);
    if (inference->method && !plan.temper && self->plan->wanted & TK_WANT_EVIDENCE)
        inference->free_energy = tk_null_entry(TK_UNTEMPERED_REASON);
    return TOKUI_OK;
}

static tokui_status run_steps(route *self, const tk_model *model, tk_inference *inference,
                              tokui_error *err)
{
    const tk_plan *plan = self->plan;
    const bool wants_theory = plan->wanted & TK_WANT_THEORY;
    TK_TRY(search(self, err));
    if (self->posterior.optima.count == 0)
        return TOKUI_OK;
    TK_TRY(try_one_labelling(self, inference, err));
    if (!inference->method && model->proposal_surrogate && model->class_count > 1 &&
        plan->routes & TK_ROUTE_LADDER && plan->temper)
        return TOKUI_OK;
    if (!inference->method) {
        tk_pool_part(self->pool, tk_pool_claim(self->pool, wants_theory ? 0.7 : 1),
                     &self->posterior.pool);
        TK_TRY(infer_posterior(&self->posterior, plan, inference, err));
        tk_pool_finish(&self->posterior.pool);
    }
    if (!wants_theory)
        return TOKUI_OK;
    if (plan->temper && !inference->wbic.applies) {
        const char *why_not = tk_why_no_wbic(model);
        inference->wbic = inference->lambda_hat =
            tk_null_entry(why_not ? why_not : TK_STOPPED_REASON);
        tk_pool_part(self->pool, tk_pool_claim(self->pool, 0.7), &self->hot.pool);
        if (self->hot.optima.count > 0)
            TK_TRY(tk_absorb_stop(infer_wbic(&self->hot, inference, err), inference));
        tk_pool_finish(&self->hot.pool);
    }
    return tk_infer_maximum(&plan->random, self->pool, inference, &(const double *){NULL}, err);
}

static tokui_status run(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                        tk_inference *inference, tokui_error *err)
{
    route self = {plan, pool,
                  plan->wanted & TK_WANT_THEORY && plan->temper && !tk_why_no_wbic(model),
                  target_at(model, plan, 1), target_at(model, plan, plan->wbic_beta)};
    const tokui_status status = run_steps(&self, model, inference, err);
    close_target(&self.posterior, inference);
    close_target(&self.hot, inference);
    return status;
}

static double effort(const tk_model *model, const tk_plan *plan)
{
    static const double GRADIENTS_A_CLASS = 1e4, WITH_EVIDENCE = 2e4;
    return 1e-9 * tk_cost_of(model) * (plan->temper ? WITH_EVIDENCE : GRADIENTS_A_CLASS) *
           (double)model->class_count;
}

const tk_route tk_anchored_route = {TK_ROUTE_REFERENCE, suits, run, effort};
