/* The route of a model with group effects. They are integrated out, which leaves a model of the few
 * other parameters theta, whose likelihood is the marginal one. The reference's route samples that,
 * or where it has several modes the ladder, and the effects are then drawn given each theta.
 *
 * WBIC, lambda and the maximum are thus of the marginal likelihood, as their theory needs a number
 * of parameters that does not grow with the data. */
#include "base/special.h"
#include "effects/completion.h"
#include "effects/tuning.h"
#include "model/language/model.h"
#include "route/maximum.h"
#include "route/missed_modes.h"
#include "route/search.h"
#include "sample/budget.h"

enum {
    /* Effects in a group: with normal rows; with others at first; and if too many are then shared.
     */
    MAX_LOCAL_NORMAL = 24,
    MAX_LOCAL = 6,
    MAX_LOCAL_AT_NEED = 32,

    MAX_STARTS = 32,
    MIN_STARTS_WITH_SIGNS = 2,
    GRADIENTS_A_START = 40,
    MAXIMUM_REPEATS = 32,

    /* Draws of theta in all, at least: where only the criteria are wanted, and where it is too. */
    MIN_DRAWS = 64,
    MIN_DRAWS_SHOWN = 800,
    MIN_COMPLETED = 1000, /* draws with their effects, likewise, unless the run was stopped */
    STOPPED_DRAWS = 100
};

/* Of the log of the likelihood's estimate, past which samplers would stick. */
static const double MAX_NOISE = 1.5, HOPELESS_NOISE = 30;

/* Seconds: of one evaluation, past which the joint model is the quicker; of the search for other
 * modes; and of drawing the effects after a stop. */
static const double MAX_COST = 2, SEARCH_SECONDS = 0.1, STOPPED_SECONDS = 0.5;

/* Past this cost of a gradient in nanoseconds, the likelihood is climbed once, to this tolerance.
 */
static const double EXPENSIVE = 2e4, MAXIMUM_TOLERANCE = 1e-4;

/* Nanoseconds of a factorisation. In nats, the tolerance of the last steps to the mode, and the
 * gain in them past which the curvature is measured again. */
static const double EXPENSIVE_FACTORING = 1e6, LAST_TOLERANCE = 0.01, MAX_LAST_GAIN = 2;

/* Where the draws alone are wanted, NUTS on the joint model is quicker than on a marginal one whose
 * gradient costs this many times more. */
static const double MAX_GRADIENT_RATIO = 12;

/* To draw the effects and cross-validate costs about so many evaluations a draw. */
static const double COMPLETION_PASSES = 4;

static bool suits(const tk_model *model, const tk_plan *plan)
{
    return tk_language_model_effects(model) && plan->beta == 1 && plan->may_propose;
}

/* Where S is expensive to factor, the mode and its curvature are found with S's diagonal in the
 * determinant, and the last steps taken with the whole. */
static tokui_status find_mode(tk_marginal_model *marginal, tk_pool *pool, tk_arena *arena,
                              tk_mode *mode, tokui_error *err)
{
    const tk_model *smooth = &marginal->smooth.base, *of_theta = &marginal->unbiased.base;
    const bool is_expensive = marginal->coupling.pattern.cost > EXPENSIVE_FACTORING;
    marginal->smooth.rule.takes_diagonal = is_expensive;
    TK_TRY(tk_mode_find(of_theta, 1, NULL, pool, arena, mode, err));
    marginal->smooth.rule.takes_diagonal = false;
    if (!is_expensive || of_theta->dim == 0)
        return TOKUI_OK;
    if (!mode->w)
        return tk_mode_find(of_theta, 1, NULL, pool, arena, mode, err);
    tk_maximum top = {-INFINITY, .w = tk_arena_copy(arena, mode->w, smooth->dim, sizeof(double))};
    tk_density density;
    void *work = smooth->type->work_new(smooth, arena);
    if (arena->failed)
        return tk_no_memory(err);
    TK_TRY(tk_evaluate(smooth, work, mode->w, &density, err));
    TK_TRY(
        tk_maximize_along(smooth, (tk_powers){1, 1}, &mode->axes, LAST_TOLERANCE, pool, &top, err));
    mode->w = mode->highest = top.w;
    mode->log_density = top.value;
    const tk_mode near = *mode;
    return top.value < tk_tempered(density, 1) + MAX_LAST_GAIN
               ? TOKUI_OK
               : tk_mode_find(of_theta, 1, &near, pool, arena, mode, err);
}

/* Finds the mode and tunes the rules. Leaves `*marginal` NULL if they cannot be made fine enough.
 */
static tokui_status prepare(const tk_model *model, const tk_plan *plan, size_t max_local,
                            tk_pool *pool, tk_arena *arena, tk_marginal_model **marginal,
                            tk_mode *mode, tokui_error *err)
{
    const tk_random random = tk_random_for(&plan->random, TK_STREAM_QUADRATURE, 0);
    tk_marginal_model *made = NULL;
    *marginal = NULL;
    TK_TRY(tk_marginal_make(model, tk_language_model_effects(model), max_local, &random, arena,
                            &made, err));
    const tk_model *of_theta = &made->unbiased.base;
    if (of_theta->cost > 1e9 * MAX_COST)
        return TOKUI_OK;
    if (!made->integrand.is_normal && of_theta->dim > 0) {
        /* Rules that are tuned near the mode make the rest of the way cheaper. */
        tk_pool_stage(pool, "finding the mode", 0.05, GRADIENTS_A_START);
        TK_TRY(tk_mode_approach(of_theta, pool, arena, mode, err));
        TK_TRY(tk_marginal_tune(made, mode, pool, arena, err));
        if (made->noise > HOPELESS_NOISE)
            return TOKUI_OK;
        made->unbiased.base.start = mode->highest;
    }
    tk_pool_stage(pool, "finding the mode", 0.15, GRADIENTS_A_START + 4 * (double)of_theta->dim);
    TK_TRY(find_mode(made, pool, arena, mode, err));
    made->unbiased.base.start = NULL;
    TK_TRY(tk_marginal_tune(made, mode, pool, arena, err));
    *marginal = made->noise <= MAX_NOISE ? made : NULL;
    return TOKUI_OK;
}

static tokui_status sample_theta(const tk_reference_request *request, const tk_mode *mode,
                                 size_t starts, tk_pool *pool, tk_inference *inference,
                                 tokui_error *err)
{
    const tk_model *of_theta = request->model;
    const tk_plan *plan = request->plan;
    bool is_repaired = false, is_tempered = false;
    if (of_theta->dim > 0 && !tk_has_labels(of_theta)) {
        if (of_theta->dim <= TK_MAX_MODE_DIM)
            TK_TRY(tk_search_for_modes(request, mode, starts, pool, err));
        TK_TRY(tk_sample_reference(request, pool, inference, err));
    }
    if (!inference->method && (plan->temper || plan->may_temper) &&
        tk_gradient_cost(request) <= TK_PROHIBITIVE_GRADIENT) {
        tk_plan tempered = *plan;
        tempered.temper = is_tempered = true;
        tempered.wbic_beta = tk_wbic_beta(of_theta->n);
        TK_TRY(tk_sample_ladder(of_theta, &tempered, pool, inference, err));
    }
    if (!inference->method)
        return TOKUI_OK;
    TK_TRY(tk_check_modes(request, starts, NULL, pool, inference, &is_repaired, err));
    inference->minor_modes.count = 0; /* they lack their effects */
    inference->method =
        is_tempered && !is_repaired ? "integrated effects, tempered nuts" : "integrated effects";
    return TOKUI_OK;
}

static tokui_status sample(const tk_marginal_model *marginal, const tk_mode *mode,
                           const tk_plan *plan, tk_pool *pool, tk_inference *inference,
                           tokui_error *err)
{
    const tk_model *of_theta = &marginal->unbiased.base, *smooth = &marginal->smooth.base;
    const size_t least = plan->wanted & TK_WANT_DRAWS ? MIN_DRAWS_SHOWN : MIN_DRAWS;
    const size_t starts = tk_evaluations_in(
        smooth, SEARCH_SECONDS / tk_start_evaluations(smooth),
        marginal->integrand.effects->may_change_sign ? MIN_STARTS_WITH_SIGNS : 0, MAX_STARTS);
    tk_mode_search modes = {0};
    const tk_reference_request request = {
        of_theta,
        plan,
        &modes,
        .min_draws = (least + plan->chains - 1) / plan->chains,
        .joint = marginal->joint,
        .coordinates = marginal->integrand.effects->population,
        .cost_of_use = COMPLETION_PASSES * of_theta->cost,
        .needs_proposals = !plan->temper && !plan->may_temper && smooth->cost > EXPENSIVE &&
                           smooth->cost > MAX_GRADIENT_RATIO * marginal->joint->cost};
    const tokui_status status = sample_theta(&request, mode, starts, pool, inference, err);
    tk_arena_free(&modes.arena);
    return status;
}

/* If the log of an unbiased estimate is normal with the variance v, its mean is v / 2 too low, and
 * under the power beta it is beta v higher again. v is known only at one theta. */
static void allow_for_noise(double noise, double beta, tk_inference *inference)
{
    tk_estimate *wbic = &inference->wbic.estimate;
    wbic->value -= (0.5 - beta) * noise;
    wbic->mcse = hypot(wbic->mcse, noise / 4);
    inference->lambda_hat.estimate.value -= beta * beta * noise;
}

/* The mean of some unbiased estimates at `theta`. */
static tokui_status average_estimates(const tk_marginal_model *marginal, const double *theta,
                                      tk_arena *arena, tk_estimate *log_lik, tokui_error *err)
{
    const tk_rule *rule = &marginal->unbiased.rule;
    tk_likelihood *likelihood = tk_likelihood_new(&marginal->integrand, &marginal->coupling, rule,
                                                  rule->lattice.nodes, arena);
    if (!likelihood || !tk_likelihood_at(likelihood, theta))
        return !likelihood || likelihood->schur.is_out_of_memory ? tk_no_memory(err) : TOKUI_OK;
    double estimates[MAXIMUM_REPEATS], variance = 0;
    for (size_t repeat = 0; repeat < MAXIMUM_REPEATS; repeat++) {
        const tk_random random = tk_random_for(&marginal->random, TK_STREAM_MAXIMUM, repeat);
        estimates[repeat] = tk_likelihood_estimate(likelihood, &random);
    }
    log_lik->value = tk_log_sum_exp(estimates, MAXIMUM_REPEATS) - log(MAXIMUM_REPEATS);
    for (size_t repeat = 0; repeat < MAXIMUM_REPEATS; repeat++)
        variance += pow(expm1(estimates[repeat] - log_lik->value), 2) / (MAXIMUM_REPEATS - 1);
    log_lik->mcse = hypot(sqrt(variance / MAXIMUM_REPEATS), MAXIMUM_TOLERANCE);
    return TOKUI_OK;
}

static tokui_status maximise(const tk_marginal_model *marginal, tk_pool *pool, tk_arena *scratch,
                             tk_inference *inference, tokui_error *err)
{
    const tk_model *smooth = &marginal->smooth.base;
    const bool is_exact = marginal->integrand.is_normal;
    tk_maximum maximum = {.w = TK_NEW(scratch, double, smooth->dim)};
    if (!maximum.w)
        return tk_no_memory(err);
    const tokui_status status = tk_find_maximum(
        smooth, &inference->draws, smooth->cost > EXPENSIVE || !is_exact ? MAXIMUM_TOLERANCE : 0,
        pool, &maximum, err);
    tk_estimate found = {status == TOKUI_OK ? maximum.value : NAN, maximum.error, NAN};
    if (!is_exact && isfinite(found.value))
        TK_TRY(average_estimates(marginal, maximum.w, scratch, &found, err));
    tk_set_maximum(smooth, found, status == TOKUI_OK ? NULL : TK_STOPPED_REASON, inference);
    return tk_absorb_stop(status, inference);
}

static tokui_status complete(const tk_marginal_model *marginal, const tk_plan *plan, tk_pool *pool,
                             tk_inference *inference, tokui_error *err)
{
    tk_draws of_theta = inference->draws;
    const size_t chains = of_theta.chains;
    const size_t planned = plan->wanted & TK_WANT_DRAWS || !plan->may_draw_fewer
                               ? plan->draws
                               : tk_min_size(plan->draws, MIN_COMPLETED / chains);
    const tokui_status status =
        tk_marginal_complete(marginal, &of_theta, tk_max_size(of_theta.length, planned), pool,
                             &inference->arena, &inference->draws, err);
    if (status != TOKUI_ECANCELLED)
        return status;
    inference->is_unfinished = true;
    const size_t few =
        tk_evaluations_in(&marginal->unbiased.base, STOPPED_SECONDS, 2 * chains, SIZE_MAX / 2);
    const size_t every = (tk_draws_count(&of_theta) + few - 1) / few;
    tk_draws_thin(&of_theta, every, of_theta.length / every);
    tk_pool anyway;
    tk_pool_past_stop(pool, &anyway);
    return tk_marginal_complete(marginal, &of_theta,
                                tk_max_size(of_theta.length, STOPPED_DRAWS / chains), &anyway,
                                &inference->arena, &inference->draws, err);
}

static tokui_status infer(const tk_marginal_model *marginal, const tk_mode *mode,
                          const tk_plan *plan, tk_pool *pool, tk_inference *inference,
                          tokui_error *err)
{
    tk_pool part;
    tk_pool_part(pool, tk_pool_claim(pool, 0.65), &part);
    TK_TRY(sample(marginal, mode, plan, &part, inference, err));
    tk_pool_finish(&part);
    if (!inference->method)
        return TOKUI_OK;
    inference->marginal = marginal;
    allow_for_noise(marginal->noise, plan->wbic_beta, inference);
    if (plan->wanted & TK_WANT_THEORY && plan->temper) {
        tk_arena scratch = {0};
        tk_pool_part(pool, tk_pool_claim(pool, 0.15), &part);
        const tokui_status status = maximise(marginal, &part, &scratch, inference, err);
        tk_pool_finish(&part);
        tk_arena_free(&scratch);
        TK_TRY(status);
    }
    return complete(marginal, plan, pool, inference, err);
}

static tokui_status run(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                        tk_inference *inference, tokui_error *err)
{
    const bool is_normal = tk_language_model_effects(model)->precision != TK_ZERO;
    tk_marginal_model *marginal = NULL;
    tk_mode mode = {0};
    TK_TRY(prepare(model, plan, is_normal ? MAX_LOCAL_NORMAL : MAX_LOCAL, pool, &inference->arena,
                   &marginal, &mode, err));
    if (!marginal && !is_normal)
        TK_TRY(prepare(model, plan, MAX_LOCAL_AT_NEED, pool, &inference->arena, &marginal, &mode,
                       err));
    return marginal ? infer(marginal, &mode, plan, pool, inference, err) : TOKUI_OK;
}

static double effort(const tk_model *model, const tk_plan *plan)
{
    static const double GRADIENTS_IF_NORMAL = 1e4, GRADIENTS = 3e4;
    (void)plan;
    const bool is_normal = tk_language_model_effects(model)->precision != TK_ZERO;
    return 1e-9 * tk_cost_of(model) * (is_normal ? GRADIENTS_IF_NORMAL : GRADIENTS);
}

const tk_route tk_integrated_route = {TK_ROUTE_INTEGRATED, suits, run, effort};
