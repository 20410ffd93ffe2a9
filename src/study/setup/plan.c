/* The sampler's plan that follows from the settings. */
#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/special.h"
#include "study/setup/settings.h"

static size_t or_else(size_t given, size_t otherwise)
{
    return given > 0 ? given : otherwise;
}

/* Without a model file's folder, so that its numbers do not depend on where it is run from; and
 * evenly spaced and without quotation marks, so that they are the same from every client. */
static uint64_t stream_key(const char *name)
{
    for (size_t step; name[step = strcspn(name, "/(")] == '/';)
        name += step + 1;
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
    /* A Langevin step is one gradient, where a NUTS draw is some tens. */
    const bool langevin = settings->sampler == TK_LANGEVIN;
    const tk_latent *latent = &model->type->latent;
    const bool gibbs = settings->automatic && settings->routes & TK_ROUTE_LADDER && latent->gibbs &&
                       (!latent->prefers_gibbs || latent->prefers_gibbs(model)) &&
                       (latent->at_any_beta || given->beta == 1);
    const bool needs_ladder = model->is_unnormalised && temper &&
                              settings->wanted & TK_WANT_EVIDENCE &&
                              settings->routes & TK_ROUTE_LADDER;
    const size_t effort = langevin ? 10 : 1;
    tk_plan plan = {.random = tk_random_child(&root, stream_key(name)),
                    .sampler = gibbs ? TK_GIBBS : settings->sampler,
                    .metric = settings->metric,
                    .batch = or_else(given->batch, 256),
                    .step = sqrt(given->step),
                    .step_factor = 1,
                    .temper = temper,
                    .wanted = settings->wanted,
                    .routes = needs_ladder ? TK_ROUTE_LADDER : settings->routes,
                    .may_propose = settings->automatic,
                    .may_draw_fewer = !given->iterations,
                    .plain_depth = or_else(given->max_depth, 10),
                    .max_moves = given->budget ? SIZE_MAX : effort * 1000000,
                    .beta = 1,
                    .wbic_beta = temper && settings->wanted & TK_WANT_THEORY
                                     ? tk_wbic_beta(tk_observed_rows(model))
                                     : NAN,
                    .chains = or_else(given->chains, 4),
                    .warmup = or_else(given->warmup, effort * (temper ? 100 : 500)),
                    .draws = or_else(given->iterations, effort * (temper ? 500 : 1000)),
                    .max_depth = or_else(given->max_depth, temper ? 8 : 10),
                    /* Short trajectories renew the log-likelihood at a third of the cost, and swaps
                       do the rest. */
                    .lower_depth = or_else(given->max_depth, model->dim <= 64    ? 4
                                                             : model->dim <= 512 ? 5
                                                                                 : 6),
                    .acceptance = given->acceptance > 0 ? given->acceptance
                                  : langevin            ? 0.574 /* Roberts and Rosenthal 1998 */
                                                        : 0.8,
                    .precision = !(settings->wanted & TK_WANT_EVIDENCE) ? INFINITY
                                 : given->precision > 0                 ? given->precision
                                                                        : 0.1};
    plan.max_draws = or_else(given->budget, temper              ? effort * 20000
                                            : given->iterations ? plan.draws
                                                                : 4 * plan.draws);
    plan.draws = given->iterations ? plan.draws : tk_min_size(plan.draws, plan.max_draws);
    plan.max_draws = tk_max_size(plan.max_draws, plan.draws);
    return plan;
}
