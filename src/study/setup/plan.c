/* The sampler's plan that follows from the settings. */
#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/special.h"
#include "platform/paths.h"
#include "study/setup/settings.h"

/* The defaults: for a plain chain, and for each rung of a ladder. */
enum { CHAINS = 4, BATCH = 256, MAX_MOVES = 1000000 };
enum { PLAIN_WARMUP = 500, PLAIN_DRAWS = 1000, PLAIN_DEPTH = 10, MAX_PLAIN_GROWTH = 4 };
enum { LADDER_WARMUP = 100, LADDER_DRAWS = 500, LADDER_DEPTH = 8, MAX_LADDER_DRAWS = 20000 };
/* The second is optimal for Langevin steps (Roberts and Rosenthal 1998). */
static const double NUTS_ACCEPTANCE = 0.8, LANGEVIN_ACCEPTANCE = 0.574;

/* Below the top rung, short trajectories renew the log-likelihood at a third of the cost, and swaps
 * do the rest. */
static size_t lower_depth_for(size_t dim)
{
    return dim <= 64 ? 4 : dim <= 512 ? 5 : 6;
}

static size_t or_else(size_t given, size_t otherwise)
{
    return given > 0 ? given : otherwise;
}

/* Without a model file's folder, so that its numbers do not depend on where it is run from; and
 * evenly spaced and without quotation marks, so that they are the same from every client. */
static uint64_t stream_key(const char *name)
{
    name = tk_past_folders(name, strcspn(name, "("));
    uLong key = 0;
    for (bool is_inside = false; *name; is_inside |= *name++ == '(') {
        const char *even = !is_inside               ? NULL
                           : *name == '+'           ? " + "
                           : *name == '~'           ? " ~ "
                           : *name == ','           ? ", "
                           : strchr(" `\"'", *name) ? ""
                                                    : NULL;
        key = crc32_z(key, (const unsigned char *)(even ? even : name), even ? strlen(even) : 1);
    }
    return key;
}

tk_plan tk_plan_for(const tk_settings *settings, const tk_model *model, const char *name,
                    bool temper)
{
    const tokui_options *given = &settings->options;
    const tk_random root = tk_random_seed(given->seed);
    const bool langevin = settings->sampler == TK_LANGEVIN;
    const tk_latent *latent = &model->type->latent;
    const bool gibbs = settings->automatic && settings->routes & TK_ROUTE_LADDER && latent->gibbs &&
                       (!latent->prefers_gibbs || latent->prefers_gibbs(model)) &&
                       (latent->at_any_beta || given->beta == 1);
    const bool needs_ladder = model->is_unnormalised && temper &&
                              settings->wanted & TK_WANT_EVIDENCE &&
                              settings->routes & TK_ROUTE_LADDER;
    const size_t effort = langevin ? TK_LANGEVIN_EFFORT : 1;
    tk_plan plan = {
        .random = tk_random_child(&root, stream_key(name)),
        .sampler = gibbs ? TK_GIBBS : settings->sampler,
        .metric = settings->metric,
        .batch = or_else(given->batch, BATCH),
        .step = sqrt(given->step),
        .step_factor = 1,
        .temper = temper,
        .wanted = settings->wanted,
        .routes = needs_ladder ? TK_ROUTE_LADDER : settings->routes,
        .may_propose = settings->automatic,
        .may_draw_fewer = !given->iterations,
        .plain_depth = or_else(given->max_depth, PLAIN_DEPTH),
        .max_moves = given->budget ? SIZE_MAX : effort * MAX_MOVES,
        .beta = 1,
        .wbic_beta = temper && settings->wanted & TK_WANT_THEORY
                         ? tk_wbic_beta(tk_observed_rows(model))
                         : NAN,
        .chains = or_else(given->chains, CHAINS),
        .warmup = or_else(given->warmup, effort * (temper ? LADDER_WARMUP : PLAIN_WARMUP)),
        .draws = or_else(given->iterations, effort * (temper ? LADDER_DRAWS : PLAIN_DRAWS)),
        .max_depth = or_else(given->max_depth, temper ? LADDER_DEPTH : PLAIN_DEPTH),
        .lower_depth = or_else(given->max_depth, lower_depth_for(model->dim)),
        .acceptance = given->acceptance > 0 ? given->acceptance
                      : langevin            ? LANGEVIN_ACCEPTANCE
                                            : NUTS_ACCEPTANCE,
        .precision = !(settings->wanted & TK_WANT_EVIDENCE) ? INFINITY
                     : given->precision > 0                 ? given->precision
                                                            : TK_USUAL_PRECISION};
    plan.max_draws = or_else(given->budget, temper              ? effort * MAX_LADDER_DRAWS
                                            : given->iterations ? plan.draws
                                                                : MAX_PLAIN_GROWTH * plan.draws);
    plan.draws = given->iterations ? plan.draws : tk_min_size(plan.draws, plan.max_draws);
    plan.max_draws = tk_max_size(plan.max_draws, plan.draws);
    return plan;
}
