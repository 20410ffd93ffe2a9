#include "route/pilot.h"

#include "base/linalg.h"
#include "base/special.h"

enum {
    PART = 3,            /* it draws this part of the planned draws, */
    SCATTERED_CHAINS = 2 /* and from scattered starts has this many times the chains */
};

/* Chains whose means are this many of their own standard deviations apart lie in different modes.
 */
static const double APART = 6;

static void project(const tk_reference_request *request, tk_arena *arena, tk_pilot *pilot)
{
    const tk_draws *joint = &pilot->run.draws;
    const size_t dim = request->model->dim, count = tk_draws_count(joint);
    tk_draws *draws = &pilot->draws;
    *draws = (tk_draws){request->model,
                        1,
                        joint->chains,
                        joint->length,
                        TK_NEW(arena, double, count *dim),
                        .metric = tk_metric_new(dim, TK_METRIC_AUTO, arena),
                        .step = joint->step};
    for (size_t i = 0; i < dim && !arena->failed; i++) {
        draws->metric.scale[i] = joint->metric.scale[request->coordinates[i]];
        for (size_t s = 0; s < count; s++)
            tk_draws_at(draws, s)[i] = tk_draws_at(joint, s)[request->coordinates[i]];
    }
}

tokui_status tk_pilot_run(const tk_reference_request *request, const tk_start *start, size_t warmup,
                          tk_pool *pool, tk_inference *inference, tk_pilot *pilot, tokui_error *err)
{
    const tk_plan *whole = request->plan;
    const bool is_expensive = tk_has_expensive_gradients(request),
               on_joint = is_expensive && request->joint;
    tk_plan *plan = &pilot->plan;
    start = on_joint ? NULL : start;
    *plan = tk_plan_at(whole, 1, TK_STREAM_PILOT);
    plan->chains *= start || is_expensive ? 1 : SCATTERED_CHAINS;
    plan->warmup = start ? warmup : whole->temper ? 2 * whole->warmup : whole->warmup;
    plan->draws = tk_max_size(whole->draws / PART, TK_MIN_SCANS);
    tk_pool_part(pool, tk_pool_claim(pool, 0.3), &pilot->pool);
    pilot->pool.portion.time_allowed /= 2;
    TK_TRY(tk_run_start(on_joint ? request->joint : request->model, plan, start, &pilot->pool,
                        &pilot->run, err));
    tk_pool_stage(&pilot->pool, "fitting the reference", 1, (double)(plan->chains * plan->draws));
    const tokui_status status = tk_run_extend(&pilot->run, plan->draws, err);
    tk_pool_finish(&pilot->pool);
    inference->sampling.gradients += tk_run_gradients(&pilot->run);
    inference->sampling.warmup += pilot->run.warmup + pilot->run.scans;
    /* A pilot that has only run out of its own time serves as it is. */
    TK_TRY(status == TOKUI_ECANCELLED ? tk_pool_poll(pool, err) : status);
    pilot->draws = pilot->run.draws;
    if (on_joint)
        project(request, &inference->arena, pilot);
    return inference->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

bool tk_pilot_is_split(const tk_pilot *pilot)
{
    const tk_draws *draws = &pilot->draws;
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

tk_start tk_pilot_start(const tk_pilot *pilot, size_t chains, bool is_same_target, tk_arena *arena)
{
    const tk_draws *draws = &pilot->draws;
    const size_t dim = draws->model->dim;
    double *w = TK_NEW(arena, double, chains *dim);
    for (size_t c = 0; w && c < chains; c++)
        tk_add_scaled(w + c * dim, 1,
                      tk_draws_at(draws, (c % draws->chains + 1) * draws->length - 1), dim);
    return (tk_start){w, &draws->metric, draws->step, is_same_target && draws->records};
}
