/* The rung at inverse temperature b samples exp(-b n K), so one tempered run gives Z at every
 * smaller n. Lambda is the limit of the slope of -log Z against log n. */
#include <math.h>

#include "sample/run.h"
#include "study/rlct/findings.h"
#include "study/rlct/potential.h"
#include "study/settings.h"

enum { MOST_DIM = 200 };

/* The rung, from `first` to `last`, that is nearest to beta on a logarithmic scale. */
static size_t nearest_rung(const tk_run *run, size_t first, size_t last, double beta)
{
    size_t best = first;
    for (size_t k = first; k <= last; k++)
        if (fabs(log(run->rungs[k].beta / beta)) < fabs(log(run->rungs[best].beta / beta)))
            best = k;
    return best;
}

static tokui_status slope_between(const tk_run *run, size_t first, size_t last, tk_estimate *slope,
                                  tokui_error *err)
{
    tk_multistate found;
    TK_TRY(tk_multistate_estimate(run->rungs + first, last - first + 1, true, NAN, &found, err));
    const double span = log(run->rungs[last].beta / run->rungs[first].beta);
    *slope = (tk_estimate){found.free_energy.value / span, found.free_energy.mcse / span, NAN};
    return TOKUI_OK;
}

static tokui_status measure(const tk_run *run, int multiplicity, tk_slope *found, tokui_error *err)
{
    const size_t last = run->ensemble.ladder.count - 1;
    if (last < 2)
        return TOKUI_OK;
    const size_t first = nearest_rung(run, 1, last - 1, 1 / sqrt(found->last_n));
    found->first_n = found->last_n * run->rungs[first].beta;
    TK_TRY(slope_between(run, first, last, &found->slope, err));
    found->lambda = found->slope;
    if (multiplicity > 1)
        found->lambda.value += (multiplicity - 1) * log(log(found->last_n) / log(found->first_n)) /
                               log(found->last_n / found->first_n);
    if (last - first < 2)
        return TOKUI_OK;
    const size_t middle = nearest_rung(run, first + 1, last - 1, sqrt(run->rungs[first].beta));
    tk_estimate early, late;
    TK_TRY(slope_between(run, first, middle, &early, err));
    TK_TRY(slope_between(run, middle, last, &late, err));
    /* The halves are positively correlated, so this errs on the large side. */
    found->drift = (tk_estimate){late.value - early.value, hypot(early.mcse, late.mcse), NAN};
    return TOKUI_OK;
}

static void warn_of_doubts(const tk_run *run, tokui_rlct_result *result)
{
    const tk_slope *found = &result->numeric;
    const tk_bounds *proved = &result->threshold.value;
    const double lambda = found->lambda.value, slack = 4 * found->lambda.mcse + 0.1 * lambda;
    if (!isfinite(lambda)) {
        TK_WARN(result, "no_estimate",
                "There is no numeric estimate: n K is too flat or too steep on the cube. Change "
                "--numeric-n or --radius.");
        return;
    }
    if (!tk_has_mixed(&run->convergence) || !tk_run_has_travelled(run))
        TK_WARN(result, "not_mixed",
                "The sampler has not mixed, so the numeric error is too small. Lower --numeric-n.");
    if (lambda + slack < proved->lower_value || lambda - slack > proved->upper_value)
        TK_WARN(result, "disagreement",
                "The numeric estimate is outside the proved range. It sees every zero of K in the "
                "cube, "
                "and n may be short of the limit. Try a smaller --radius or a larger --numeric-n.");
    else if (proved->multiplicity <= 1 &&
             fabs(found->drift.value) > 3 * found->drift.mcse + 0.02 * lambda)
        TK_WARN(result, "drift",
                "The slope still changes with n, by more than its Monte Carlo error. Raise "
                "--numeric-n.");
}

static tokui_status sample(const tokui_rlct_options *options, const tk_model *model, tk_pool *pool,
                           tokui_rlct_result *result, tokui_error *err)
{
    const tokui_options sampling = {.size = sizeof sampling, .seed = options->seed};
    tk_settings settings;
    TK_TRY(tk_settings_read(&sampling, &settings, err));
    tk_plan plan = tk_plan_for(&settings, model, "rlct", true);
    plan.share = 1;
    plan.max_draws = 4 * plan.draws;
    tk_run run = {0};
    tokui_status status = tk_run_sampler(model, &plan, pool, &run, err);
    if (status == TOKUI_OK)
        status = measure(&run, result->threshold.value.multiplicity, &result->numeric, err);
    if (status == TOKUI_OK)
        warn_of_doubts(&run, result);
    tk_run_free(&run);
    return status;
}

tokui_status tk_rlct_estimate(const tokui_rlct_options *options, tokui_rlct_result *result,
                              tokui_error *err)
{
    const tk_estimate none = {NAN, NAN, NAN};
    if (result->problem.formulas.variable_count > MOST_DIM)
        return tk_fail(err, TOKUI_EINVAL, "a numeric estimate takes at most %d variables",
                       MOST_DIM);
    result->has_slope = true;
    result->numeric = (tk_slope){NAN, options->numeric_n, options->radius, none, none, none};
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
