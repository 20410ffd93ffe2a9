/* The route of a hierarchy whose effects x_j, of location m and scale s, cannot be integrated out.
 * Where the data say little of each x_j, the posterior is a funnel whose neck, at small s, no chain
 * enters; in the coordinates (x_j - m) / s there is none (Papaspiliopoulos, Roberts and Skold
 * 2007). Where they say much, it is the other way about.
 *
 * Given J of the x_j, log s has the standard deviation 1 / sqrt(2 J). Pilot chains on the
 * non-centred form measure how many times wider its marginal posterior is, which decides the form.
 * Any other route then samples that. */
#include "model/language/model.h"
#include "route/pilot.h"

/* Times wider: past which the non-centred form is taken, and past which the other is not trusted.
 */
static const double PREFERRED = 1.7, NEEDED = 2.5;

static bool suits(const tk_model *model, const tk_plan *plan)
{
    return tk_language_model_hierarchical(model) > 0 && plan->beta == 1 && plan->sampler != TK_SGLD;
}

/* Turns draws of the non-centred form into the model's, and sets the sd of the sum of log s over
 * the x_j, which is the log of the Jacobian between the two. */
static tokui_status centre(const tk_model *model, tk_draws *draws, double *sd, tokui_error *err)
{
    const tk_model *non_centred = draws->model;
    tk_arena arena = {0};
    void *work = model->type->work_new(model, &arena),
         *non_centred_work = non_centred->type->work_new(non_centred, &arena);
    tokui_status status = arena.failed ? tk_no_memory(err) : TOKUI_OK;
    double mean = 0, squares = 0, count = 0;
    for (size_t s = 0; s < tk_draws_count(draws) && status == TOKUI_OK; s++) {
        tk_density *density = &draws->records[s].density;
        const double before = density->log_prior;
        tk_language_model_centre(non_centred, non_centred_work, tk_draws_at(draws, s));
        status = tk_evaluate(model, work, tk_draws_at(draws, s), density, err);
        const double offset = before - density->log_prior - mean;
        if (isfinite(offset)) {
            count++;
            mean += offset / count;
            squares += offset * offset * (1 - 1 / count);
        }
    }
    draws->model = model;
    *sd = sqrt(squares / count);
    tk_arena_free(&arena);
    return status;
}

static tokui_status measure_funnel(const tk_model *model, const tk_model *non_centred,
                                   const tk_plan *plan, tk_pool *pool, double *times_wider,
                                   tokui_error *err)
{
    tk_plan own = *plan;
    tk_pilot pilot = {0};
    tk_inference tally = {0};
    own.random = tk_random_for(&plan->random, TK_STREAM_CENTRING, 0);
    own.chains = 1;
    own.sampler = TK_NUTS;
    double sd = 0;
    tokui_status status = tk_pilot_run(&(tk_reference_request){non_centred, &own, .modes = NULL},
                                       NULL, 0, pool, &tally, &pilot, err);
    if (status == TOKUI_OK)
        status = centre(model, &pilot.draws, &sd, err);
    *times_wider = sd * sqrt(2 / (double)tk_language_model_hierarchical(model));
    tk_run_free(&pilot.run);
    tk_arena_free(&tally.arena);
    return status;
}

static tokui_status sample(const tk_model *model, const tk_model *non_centred, const tk_plan *plan,
                           tk_pool *pool, tk_inference *inference, tokui_error *err)
{
    double times_wider = 0;
    TK_TRY(measure_funnel(model, non_centred, plan, pool, &times_wider, err));
    if (!plan->may_propose && times_wider > NEEDED)
        TK_WARN(inference, "funnel",
                "the posterior is a funnel, whose neck at a small scale the chains may not enter. "
                "Leave out --sampler, or write the effects as location + scale * z.");
    if (!plan->may_propose || !(times_wider > PREFERRED))
        return TOKUI_OK;
    TK_TRY(tk_infer(non_centred, plan, pool, inference, err));
    inference->minor_modes.count = 0;
    return centre(model, &inference->draws, &(double){0}, err);
}

static tokui_status run(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                        tk_inference *inference, tokui_error *err)
{
    tk_model *non_centred = NULL;
    TK_TRY(tk_language_model_non_centred(model, &non_centred, err));
    const tokui_status status = sample(model, non_centred, plan, pool, inference, err);
    tk_model_free(non_centred);
    return status;
}

static double effort(const tk_model *model, const tk_plan *plan)
{
    return fmin(tk_reference_route.effort(model, plan), tk_ladder_route.effort(model, plan));
}

const tk_route tk_non_centred_route = {TK_ROUTE_REFERENCE | TK_ROUTE_LADDER, suits, run, effort};
