/* A missed mode can only make F too high. Importance sampling from a mixture at the known modes
 * gives a second estimate of exp(-F), which is unbiased, and so is seldom far too high however poor
 * the mixture is. A run conflicts with it in either of two ways:
 *   - its F is above the second one by more than their errors allow;
 *   - a mode holds much more of the importance weights than of its draws.
 * The repair has draws of its own, so the choice does not favour them. */
#include "route/missed_modes.h"

#include "base/linalg.h"
#include "base/special.h"
#include "criteria/importance.h"
#include "route/maximum.h"
#include "route/search.h"
#include "sample/budget.h"
#include "sample/reference/proposals.h"

enum {
    DRAWS_CLIMBED = 6,
    DRAWS_ASSIGNED = 1000,
    MIN_TRIAL = 200,
    MAX_TRIAL = 2000,
    TRIAL_PER_MODE = 40,
    MIN_EFFECTIVE = 100,
    FEW_VISITS = 5
};

static const double TRIAL_SECONDS = 0.1;

/* Two estimates of F conflict past so many errors and nats, and agree within the last. */
static const double CONFLICT_ERRORS = 3.5, CONFLICT_NATS = 0.02, AGREEMENT_ERRORS = 2;

/* Modes that hold this many nats less than the run has found cannot conflict with it. */
static const double FAR_LIGHTER = 4;

/* A mode is neglected if it has under a third of the draws that its mass calls for; a run conflicts
 * if such modes hold the first share of the mass, or where the weights are uneven the second. */
static const double NEGLECT = 3, NEGLECTED_MASS = 0.03, NEARLY_ALL = 0.99;

/* In nats: modes of the same log density, which are taken to be mirror images; and the range of a
 * log-likelihood, and the error of F, that show nothing of the model. */
static const double SAME_LOG_DENSITY = 0.01, FLAT_RANGE = 1e-8, FLAT_ERROR = 1e-3;

static tokui_status climb_from_draws(tk_mode_search *modes, const tk_draws *draws,
                                     const double *point, tk_pool *pool, tokui_error *err)
{
    const size_t count = tk_draws_count(draws);
    const double *points[DRAWS_CLIMBED + 1];
    for (size_t k = 0; k < DRAWS_CLIMBED; k++)
        points[k] = tk_draws_at(draws, (2 * k + 1) * count / (2 * (size_t)DRAWS_CLIMBED));
    points[DRAWS_CLIMBED] = point;
    return tk_mode_search_climb_from(modes, points, DRAWS_CLIMBED + (point != NULL), pool, err);
}

/* What the second estimate says. */
typedef struct trial {
    tk_proposals drawn;
    tk_estimate free_energy;
    bool is_sharp; /* its weights are even enough for its error to be trusted */
    bool is_lower, shows_neglect;
} trial;

static tokui_status find_neglect(const tk_mode_search *modes, const tk_inference *inference,
                                 trial *self, tokui_error *err)
{
    const tk_proposals *drawn = &self->drawn;
    const size_t parts = drawn->reference.count, count = tk_draws_count(&inference->draws);
    const size_t assigned = tk_min_size(count, DRAWS_ASSIGNED);
    double *masses = TK_NEW(&self->drawn.arena, double, parts);
    double *visits = TK_NEW(&self->drawn.arena, double, parts);
    tk_mixture_work work = tk_mixture_work_new(&drawn->reference, &self->drawn.arena);
    TK_TRY(drawn->arena.failed ? tk_no_memory(err) : tk_proposals_masses(drawn, masses, err));
    for (size_t s = 0; s < assigned; s++) {
        tk_mixture_log_density(&drawn->reference, &work,
                               tk_draws_at(&inference->draws, s * count / assigned));
        tk_add_scaled(visits, 1 / (double)assigned, work.responsibilities, parts);
    }
    double neglected = 0;
    for (size_t k = 0; k < parts; k++) {
        double visited = 0;
        for (size_t other = 0; other < parts; other++)
            if (fabs(modes->optima[other].mode.log_density - modes->optima[k].mode.log_density) <
                SAME_LOG_DENSITY)
                visited += visits[other];
        neglected += NEGLECT * visited < masses[k] ? masses[k] : 0;
    }
    const double seen = inference->free_energy.estimate.value - self->free_energy.value;
    self->shows_neglect = neglected * (tk_has_free_energy(inference) && seen < 0 ? exp(seen) : 1) >
                          (self->is_sharp ? NEGLECTED_MASS : NEARLY_ALL);
    return TOKUI_OK;
}

static tokui_status run_trial(const tk_reference_request *request, const tk_inference *inference,
                              tk_pool *pool, trial *self, tokui_error *err)
{
    const tk_model *model = request->model;
    /* Without a free energy, only the draws' places show that they lie in a light mode. */
    const size_t parts = tk_has_free_energy(inference) ? tk_count_major_modes(request->modes)
                                                       : request->modes->count;
    const size_t count =
        tk_evaluations_in(model, TRIAL_SECONDS, MIN_TRIAL, MAX_TRIAL + TRIAL_PER_MODE * parts);
    self->drawn = (tk_proposals){
        model, 1, .random = tk_random_for(&request->plan->random, TK_STREAM_MODE_CHECK, 0),
        .keeps_points = true};
    self->drawn.reference = tk_mixture_at(request->modes, parts, &self->drawn.arena);
    tk_pool_stage(pool, "checking the modes", 0.1, (double)count);
    TK_TRY(self->drawn.arena.failed ? tk_no_memory(err)
                                    : tk_proposals_extend(&self->drawn, count, count, pool, err));
    self->free_energy = tk_importance_free_energy(self->drawn.log_ratios, count);
    self->is_sharp =
        (double)count * tk_importance_efficiency(self->drawn.log_ratios, count, 1, NULL) >
        MIN_EFFECTIVE;
    const tk_estimate *own = &inference->free_energy.estimate;
    self->is_lower = tk_has_free_energy(inference) &&
                     own->value - self->free_energy.value >
                         CONFLICT_NATS + CONFLICT_ERRORS * hypot(own->mcse, self->free_energy.mcse);
    return parts > 1 && !tk_has_labels(model) ? find_neglect(request->modes, inference, self, err)
                                              : TOKUI_OK;
}

static void warn_of_conflict(const trial *second, const char *remedy, tk_inference *inference)
{
    if (second->is_lower)
        TK_WARN(inference, "missed_mode",
                "the run has missed part of the posterior: sampling around the modes that a search "
                "found gives a free energy of %.2f ± %.2f, where the run has %.2f. %s",
                second->free_energy.value, second->free_energy.mcse,
                inference->free_energy.estimate.value, remedy);
    else
        TK_WARN(inference, "missed_mode",
                "the draws all but miss a mode that a search found, and that holds much of the "
                "posterior. %s",
                remedy);
}

/* Takes the new inference unless its F is clearly the higher. */
static tokui_status repair(const tk_reference_request *request, size_t starts, tk_pool *pool,
                           tk_inference *inference, bool *is_repaired, tokui_error *err)
{
    tk_plan plan = *request->plan;
    tk_reference_request again = *request;
    tk_inference fresh = {.convergence = {NAN, NAN, NAN}};
    plan.random = tk_random_for(&request->plan->random, TK_STREAM_REPAIR, 0);
    plan.routes = TK_ROUTE_REFERENCE;
    plan.sampler = TK_NUTS;
    again.plan = &plan;
    again.needs_proposals = false;
    tokui_status status = tk_complete_mode_search(request, starts, pool, err);
    if (status == TOKUI_OK)
        status = tk_sample_reference(&again, pool, &fresh, err);
    const tk_estimate *old = &inference->free_energy.estimate, *new = &fresh.free_energy.estimate;
    *is_repaired = status == TOKUI_OK && fresh.method && !fresh.is_unfinished &&
                   (!tk_has_free_energy(inference) ||
                    new->value - old->value < CONFLICT_ERRORS *hypot(old->mcse, new->mcse));
    if (*is_repaired) {
        /* The model and the modes may live in the old arena. */
        fresh.sampling.gradients += inference->sampling.gradients;
        tk_arena_merge(&fresh.arena, &inference->arena);
        *inference = fresh;
    } else {
        tk_arena_free(&fresh.arena);
    }
    return status;
}

/* Without a conflict, a sharp second estimate clears a run of the suspicion that its divergences
 * have hidden something, and shows a better way for one whose chains cross between modes too
 * seldom. */
static tokui_status use_second_estimate(const trial *second, const tk_reference_request *request,
                                        size_t starts, tk_pool *pool, tk_inference *inference,
                                        bool *is_repaired, tokui_error *err)
{
    const tk_estimate *own = &inference->free_energy.estimate;
    const bool is_good =
        tk_has_mixed(&inference->convergence) && own->mcse <= request->plan->precision;
    if (is_good && own->value - second->free_energy.value <
                       AGREEMENT_ERRORS * hypot(own->mcse, second->free_energy.mcse))
        tk_warnings_withdraw(&inference->warnings, "divergences");
    const bool has_own_budget =
        request->plan->max_moves == SIZE_MAX || !request->plan->may_draw_fewer;
    if (is_good || has_own_budget || starts == 0 || request->modes->count == 1 ||
        tk_has_labels(request->model))
        return TOKUI_OK;
    TK_TRY(tk_complete_mode_search(request, starts, pool, err));
    return tk_unseen_mass(request->modes) < TK_TOLERATED_UNSEEN
               ? repair(request, starts, pool, inference, is_repaired, err)
               : TOKUI_OK;
}

static tokui_status compare_with_modes(const tk_reference_request *request, size_t starts,
                                       tk_pool *pool, tk_inference *inference, bool *is_repaired,
                                       tokui_error *err)
{
    const tk_plan *plan = request->plan;
    const tk_mode_search *modes = request->modes;
    if (modes->count == 0 ||
        (tk_has_free_energy(inference)
             ? tk_log_mass_of_modes(modes) + FAR_LIGHTER < -inference->free_energy.estimate.value
             : modes->count == 1))
        return TOKUI_OK;
    trial second = {0};
    const tokui_status status = run_trial(request, inference, pool, &second, err);
    tk_arena_free(&second.drawn.arena);
    TK_TRY(status);
    if (!second.is_lower && !second.shows_neglect)
        return second.is_sharp && plan->temper
                   ? use_second_estimate(&second, request, tk_may_repair(plan) ? starts : 0, pool,
                                         inference, is_repaired, err)
                   : TOKUI_OK;
    const tokui_status repaired =
        tk_may_repair(plan) ? repair(request, starts, pool, inference, is_repaired, err) : TOKUI_OK;
    if (!*is_repaired)
        warn_of_conflict(&second,
                         tk_may_repair(plan)
                             ? "Give priors that leave one mode, such as a narrower range "
                               "for a location."
                             : "Leave out --sampler and --route, so that tokui can sample "
                               "from those modes.",
                         inference);
    return repaired;
}

static void keep_minor_modes(const tk_mode_search *modes, tk_inference *inference)
{
    const size_t dim = modes->starts.model->dim;
    const double total =
        fmax(tk_log_mass_of_modes(modes),
             tk_has_free_energy(inference) ? -inference->free_energy.estimate.value : -INFINITY);
    tk_minor_modes *minor = &inference->minor_modes;
    *minor = (tk_minor_modes){0, TK_NEW(&inference->arena, double, modes->count *dim),
                              TK_NEW(&inference->arena, double, modes->count)};
    for (size_t k = 1; k < modes->count && !inference->arena.failed; k++) {
        const double log_share = modes->optima[k].log_mass - total;
        if (exp(log_share) * (double)tk_draws_count(&inference->draws) < FEW_VISITS) {
            tk_add_scaled(minor->w + minor->count * dim, 1, modes->optima[k].mode.w, dim);
            minor->log_shares[minor->count++] = log_share;
        }
    }
}

static void warn_of_flatness(const tk_model *model, tk_inference *inference)
{
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t s = 0; s < tk_draws_count(&inference->draws); s++) {
        lowest = fmin(lowest, inference->draws.records[s].density.log_lik);
        highest = fmax(highest, inference->draws.records[s].density.log_lik);
    }
    if (!model->has_constant_likelihood && highest - lowest < FLAT_RANGE &&
        tk_has_free_energy(inference) && inference->free_energy.estimate.mcse < FLAT_ERROR)
        TK_WARN(inference, "flat_likelihood",
                "the likelihood was the same at every draw, so the run has seen nothing of how it "
                "depends on the parameters, and its error means nothing. If it has a narrow peak, "
                "narrow the prior around where that may be.");
}

static tokui_status check(const tk_reference_request *request, size_t starts, const double *point,
                          tk_pool *pool, tk_inference *inference, bool *is_repaired,
                          tokui_error *err)
{
    tk_mode_search *modes = request->modes;
    const bool was_searched = modes->optima != NULL;
    const double before = was_searched ? tk_log_mass_of_modes(modes) : -INFINITY;
    if (!was_searched)
        TK_TRY(tk_begin_mode_search(request, NULL, starts, pool, err));
    if (starts > 0 || !was_searched)
        TK_TRY(climb_from_draws(modes, &inference->draws, point, pool, err));
    /* Proposals from the modes are the second estimate already, unless another has turned up. */
    if (!inference->is_by_proposals || tk_log_mass_of_modes(modes) > before + NEGLECTED_MASS)
        TK_TRY(compare_with_modes(request, starts, pool, inference, is_repaired, err));
    keep_minor_modes(modes, inference);
    return TOKUI_OK;
}

tokui_status tk_check_modes(const tk_reference_request *request, size_t starts, const double *point,
                            tk_pool *pool, tk_inference *inference, bool *is_repaired,
                            tokui_error *err)
{
    *is_repaired = false;
    if (inference->is_unfinished)
        return TOKUI_OK;
    if (tk_can_search_for_modes(request) &&
        (tk_has_free_energy(inference) || request->model->geometry == TK_GEOMETRY_UNKNOWN))
        TK_TRY(tk_absorb_stop(check(request, starts, point, pool, inference, is_repaired, err),
                              inference));
    if (request->model->dim > 0)
        warn_of_flatness(request->model, inference);
    return TOKUI_OK;
}

tokui_status tk_check_and_maximise(const tk_reference_request *request, tk_pool *pool,
                                   tk_inference *inference, tokui_error *err)
{
    const bool maximises = request->plan->wanted & TK_WANT_THEORY && request->plan->temper;
    const double *point = NULL;
    bool is_repaired = false;
    if (maximises)
        TK_TRY(tk_infer_maximum(&request->plan->random, pool, inference, &point, err));
    TK_TRY(tk_check_modes(request, tk_starts_for(request->model), point, pool, inference,
                          &is_repaired, err));
    return maximises && is_repaired
               ? tk_infer_maximum(&request->plan->random, pool, inference, &point, err)
               : TOKUI_OK;
}
