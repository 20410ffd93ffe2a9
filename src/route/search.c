/* A mode with the Laplace mass m and the log-likelihood l at its top holds about m exp(-l) of the
 * prior. At beta its mass is so about m exp((beta - 1) l), which shows before any sampling whether
 * one mode takes over from another along a ladder. The number of starts is set by the time that a
 * ladder would take. */
#include "route/search.h"

#include "base/special.h"
#include "sample/budget.h"

enum {
    MIN_STARTS = 2 * TK_START_KINDS,
    MAX_STARTS = 32 * TK_START_KINDS,
    PERSISTENCE = 12 /* times the starts, while there seem to be modes left to find */
};

/* The time for a search from the rows. */
static const double PART_OF_LADDER = 0.15, MIN_SECONDS = 0.03, MAX_SECONDS = 0.2;

/* Nats of the prior's mass: between two modes, past which a ladder is slow to cross; and that one
 * mode lacks, past which a ladder is very long. */
static const double TRANSITION = 6, FAR_PER_PARAMETER = 20;

tokui_status tk_with_mode_search(tk_searching_sampler sample, const tk_model *model,
                                 const tk_plan *plan, tk_pool *pool, tk_inference *inference,
                                 tokui_error *err)
{
    tk_mode_search modes = {0};
    const tokui_status status =
        sample(&(tk_reference_request){model, plan, &modes, .min_draws = plan->draws}, pool,
               inference, err);
    tk_arena_free(&modes.arena);
    return status;
}

bool tk_can_search_for_modes(const tk_reference_request *request)
{
    const size_t dim = request->model->dim;
    return dim > 0 && dim <= TK_MAX_MODE_DIM && request->plan->beta == 1 &&
           request->plan->sampler != TK_SGLD;
}

bool tk_may_repair(const tk_plan *plan)
{
    return plan->may_propose && plan->routes & TK_ROUTE_REFERENCE;
}

size_t tk_starts_for(const tk_model *model)
{
    if (tk_is_unimodal(model))
        return 0;
    if (!model->type->move_to_row)
        return (tk_has_labels(model) ? 1 : 2) * (size_t)MIN_STARTS;
    /* Only starts from the rows gain much from their number. */
    const double ladder_seconds = tk_ladder_route.effort(model, &(tk_plan){.temper = true});
    const double seconds = fmin(fmax(PART_OF_LADDER * ladder_seconds, MIN_SECONDS), MAX_SECONDS);
    return tk_evaluations_in(model, seconds / tk_start_evaluations(model), 2 * (size_t)MIN_STARTS,
                             MAX_STARTS);
}

tokui_status tk_begin_mode_search(const tk_reference_request *request, const tk_mode *known,
                                  size_t starts, tk_pool *pool, tokui_error *err)
{
    const tk_random random = tk_random_for(&request->plan->random, TK_STREAM_MODE_SEARCH, 0);
    TK_TRY(tk_mode_search_start(request->model, &random, request->modes, err));
    if (known && known->w)
        TK_TRY(tk_mode_search_add(request->modes, known, err));
    tk_pool_stage(pool, "searching for modes", 0.1,
                  (double)starts * tk_start_evaluations(request->model));
    return tk_mode_search_extend(request->modes, starts, pool, err);
}

tokui_status tk_complete_mode_search(const tk_reference_request *request, size_t starts,
                                     tk_pool *pool, tokui_error *err)
{
    return tk_mode_search_complete(request->modes, PERSISTENCE * tk_max_size(starts, MIN_STARTS),
                                   pool, err);
}

tokui_status tk_search_for_modes(const tk_reference_request *request, const tk_mode *known,
                                 size_t starts, tk_pool *pool, tokui_error *err)
{
    TK_TRY(tk_begin_mode_search(request, known, starts, pool, err));
    return tk_count_smooth_modes(request->modes) > 1
               ? tk_complete_mode_search(request, starts, pool, err)
               : TOKUI_OK;
}

tokui_status tk_log_prior_mass_of(const tk_mode_search *modes, size_t mode, double *log_mass,
                                  tokui_error *err)
{
    const tk_model *model = tk_smooth_version(modes->starts.model);
    tk_arena arena = {0};
    tk_density density = {0};
    void *work = model->type->work_new(model, &arena);
    const tokui_status status =
        work ? tk_evaluate(model, work, modes->optima[mode].mode.w, &density, err)
             : tk_no_memory(err);
    *log_mass = modes->optima[mode].log_mass - density.log_lik;
    tk_arena_free(&arena);
    return status;
}

/* Near beta = 0 the mode that holds the most of the prior dominates. If another does at beta = 1,
 * the ladder has a first-order transition between them, which its chains cross seldom or never. A
 * mode very far out in the prior needs hundreds of rungs even if it is alone. */
static tokui_status has_transition(const tk_mode_search *modes, bool *has, tokui_error *err)
{
    double of_heaviest = NAN, log_prior_mass = NAN;
    *has = false;
    for (size_t k = 0; k < modes->count; k++) {
        TK_TRY(tk_log_prior_mass_of(modes, k, &log_prior_mass, err));
        of_heaviest = k == 0 ? log_prior_mass : of_heaviest;
        *has |= modes->optima[k].is_smooth && modes->optima->is_smooth &&
                log_prior_mass > of_heaviest + TRANSITION;
    }
    *has |= of_heaviest < -FAR_PER_PARAMETER * (double)(modes->starts.model->dim + 2);
    return TOKUI_OK;
}

/* Under a very wide prior, no draw may have any likelihood. */
static tokui_status climb_from_origin(tk_mode_search *modes, tk_pool *pool, tokui_error *err)
{
    const tk_model *model = modes->starts.model;
    const double *origin = model->start ? model->start : TK_NEW(&modes->arena, double, model->dim);
    return origin ? tk_mode_search_climb_from(modes, &origin, 1, pool, err) : tk_no_memory(err);
}

tokui_status tk_search_before_ladder(const tk_reference_request *request, tk_pool *pool,
                                     tk_inference *inference, tokui_error *err)
{
    const tk_model *model = request->model;
    const tk_plan *plan = request->plan;
    const size_t starts = tk_starts_for(model);
    bool is_hard = false;
    if (!tk_can_search_for_modes(request) || !tk_may_repair(plan) || starts == 0 ||
        model->type->latent.gibbs || (tk_has_labels(model) && !model->type->move_to_row))
        return TOKUI_OK;
    TK_TRY(tk_begin_mode_search(request, NULL, starts, pool, err));
    TK_TRY(climb_from_origin(request->modes, pool, err));
    TK_TRY(has_transition(request->modes, &is_hard, err));
    if (is_hard)
        TK_TRY(tk_complete_mode_search(request, starts, pool, err));
    return is_hard && tk_unseen_mass(request->modes) < TK_TOLERATED_UNSEEN
               ? tk_sample_reference(request, pool, inference, err)
               : TOKUI_OK;
}
