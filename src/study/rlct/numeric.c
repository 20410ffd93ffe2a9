/* The rung at inverse temperature b samples exp(-b n K), so one tempered run gives Z at every
 * smaller n. The slope of -log Z against log n is about lambda - (m - 1) / log n, so slopes over
 * two ranges of n are extrapolated in 1 / log n. That needs nothing from the algebra. */
#include <math.h>

#include "sample/tempering/stopping.h"
#include "study/rlct/findings.h"
#include "study/rlct/potential.h"
#include "study/setup/settings.h"

enum { MAX_DIM = 200, CHAINS = 16 };

/* Long paths through thin valleys cost far more than they gain: the swaps do the mixing. */
enum { MAX_DEPTH = 4 };
/* An estimate disagrees with a proved bound from so many of its errors on. */
static const double SIGNIFICANT = 4;

/* The rung, from `first` to `last`, that is nearest to beta on a logarithmic scale. */
static size_t nearest_rung(const tk_run *run, size_t first, size_t last, double beta)
{
    size_t best = first;
    for (size_t k = first; k <= last; k++)
        if (fabs(log(run->rungs[k].beta / beta)) < fabs(log(run->rungs[best].beta / beta)))
            best = k;
    return best;
}

/* The slopes between rungs 0 and 1 and between rungs 1 and 2 of `marks`, from some of the chains.
 */
static tokui_status slopes_of(const tk_run *run, const size_t *marks, size_t first_chain,
                              size_t chains, tk_tempered_draws *scratch, double *slopes,
                              tokui_error *err)
{
    for (size_t k = marks[0]; k <= marks[2]; k++) {
        const tk_tempered_draws *rung = &run->rungs[k];
        scratch[k] = (tk_tempered_draws){rung->beta, chains, rung->draws,
                                         rung->log_lik + first_chain * rung->draws};
    }
    for (int half = 0; half < 2; half++) {
        const size_t first = marks[half], last = marks[half + 1];
        tk_mbar_estimates found;
        TK_TRY(tk_mbar(scratch + first, last - first + 1, true, NAN, &found, err));
        slopes[half] = found.free_energy.value / log(scratch[last].beta / scratch[first].beta);
    }
    return TOKUI_OK;
}

/* The mean of 1 / log n between two values of log n. */
static double mean_reciprocal(double from, double to)
{
    return log(to / from) / (to - from);
}

/* The errors come from the spread of the independent chains, which shows slow mixing too. */
static tokui_status measure(const tk_run *run, tk_arena *arena, tk_slope *found, tokui_error *err)
{
    const size_t last = run->ensemble.ladder.count - 1;
    if (last < 3)
        return TOKUI_OK;
    const size_t first = nearest_rung(run, 1, last - 2, 1 / sqrt(found->last_n));
    const size_t marks[] = {
        first, nearest_rung(run, first + 1, last - 1, sqrt(run->rungs[first].beta)), last};
    const double log_n[] = {log(found->last_n * run->rungs[first].beta),
                            log(found->last_n * run->rungs[marks[1]].beta), log(found->last_n)};
    tk_tempered_draws *scratch = TK_NEW(arena, tk_tempered_draws, last + 1);
    if (!scratch || log_n[0] < 1)
        return scratch ? TOKUI_OK : tk_no_memory(err);
    const double late = mean_reciprocal(log_n[1], log_n[2]);
    const double reach = late / (mean_reciprocal(log_n[0], log_n[1]) - late);
    double pooled[2], own[2], slope_squares = 0, lambda_squares = 0;
    TK_TRY(slopes_of(run, marks, 0, CHAINS, scratch, pooled, err));
    for (size_t c = 0; c < CHAINS; c++) {
        TK_TRY(slopes_of(run, marks, c, 1, scratch, own, err));
        slope_squares += pow(own[1] - pooled[1], 2);
        lambda_squares += pow((1 + reach) * (own[1] - pooled[1]) - reach * (own[0] - pooled[0]), 2);
    }
    found->first_n = exp(log_n[0]);
    found->middle_n = exp(log_n[1]);
    found->slope = (tk_estimate){pooled[1], sqrt(slope_squares / (CHAINS * (CHAINS - 1))), NAN};
    found->lambda = (tk_estimate){pooled[1] + reach * (pooled[1] - pooled[0]),
                                  sqrt(lambda_squares / (CHAINS * (CHAINS - 1))), NAN};
    found->error = hypot(found->lambda.mcse, (found->lambda.value - found->slope.value) / 2);
    return TOKUI_OK;
}

static void add_warnings(const tk_run *run, tokui_rlct_result *result)
{
    const tk_slope *found = &result->numeric;
    const tk_bounds *proved = &result->threshold.value;
    const double lambda = found->lambda.value, slack = SIGNIFICANT * found->error;
    if (!isfinite(lambda + slack))
        TK_WARN(result, "no_estimate",
                "There is no numeric estimate: n K is too flat or too steep on the cube. Change "
                "--numeric-n or --radius.");
    else if (!tk_run_has_round_trips(run))
        TK_WARN(result, "not_mixed",
                "The sampler seldom crossed its range of n, so the numeric estimate may be off. "
                "Lower --numeric-n.");
    else if (lambda + slack < proved->lower_value || lambda - slack > proved->upper_value)
        TK_WARN(result, "disagreement",
                "The numeric estimate is outside the proved range. It sees every zero of K in the "
                "cube, and n may be short of the limit. Try a smaller --radius or a larger "
                "--numeric-n.");
}

static tokui_status sample(const tokui_rlct_options *options, const tk_model *model, tk_pool *pool,
                           tokui_rlct_result *result, tokui_error *err)
{
    const tokui_options sampling = {
        .size = sizeof sampling, .seed = options->seed, .chains = CHAINS};
    tk_settings settings;
    TK_TRY(tk_settings_read(&sampling, &settings, err));
    tk_plan plan = tk_plan_for(&settings, model, "rlct", true);
    plan.max_depth = MAX_DEPTH;
    plan.max_draws = 2 * plan.draws;
    tk_run run = {0};
    tokui_status status = tk_run_sampler(model, &plan, pool, &run, err);
    if (status == TOKUI_OK)
        status = measure(&run, &result->arena, &result->numeric, err);
    if (status == TOKUI_OK)
        add_warnings(&run, result);
    tk_run_free(&run);
    return status;
}

tokui_status tk_rlct_estimate(const tokui_rlct_options *options, tokui_rlct_result *result,
                              tokui_error *err)
{
    const tk_estimate none = {NAN, NAN, NAN};
    if (result->problem.formulas.variable_count > MAX_DIM)
        return tk_fail(err, TOKUI_EINVAL, "a numeric estimate takes at most %d variables", MAX_DIM);
    result->has_slope = true;
    result->numeric = (tk_slope){NAN, NAN, options->numeric_n, options->radius, none, none, NAN};
    tk_model *model = NULL;
    tk_pool *pool = NULL;
    tokui_status status =
        tk_potential_new(&result->problem, options->numeric_n, options->radius, &model, err);
    if (status == TOKUI_OK)
        status = tk_pool_new(options->threads, options->progress, options->user, &pool, err);
    if (status == TOKUI_OK)
        status = sample(options, model, pool, result, err);
    tk_pool_free(pool);
    tk_model_free(model);
    return status;
}
