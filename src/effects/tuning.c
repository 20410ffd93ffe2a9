/* An unbiased estimate whose log has the variance v leaves importance sampling exp(-v) of its
 * efficiency. So the nodes, and then the draws of the shared effects, are doubled or so until the v
 * that repeated estimates show is small. The groups' variances add up, so with many groups a few
 * repeats measure them well. */
#include "effects/tuning.h"

#include <string.h>

#include "base/special.h"
#include "effects/score.h"

enum {
    MIN_NODES = 4,
    GROUP_REPEATS = 200, /* groups times repeats that measure a lattice */
    SHARED_REPEATS = 24,
    MAX_SHARED_DRAWS = 32,
    MAX_DERIVATIVES_A_ROW = 16
};

/* Variances to reach: by the unbiased rule's nodes and by its draws, and by the smooth rule's
 * nodes. Where an estimate costs less than CHEAP nanoseconds, they are lower by that proportion,
 * squared. */
static const double OF_NODES = 0.04, OF_DRAWS = 0.25, OF_SMOOTH = 1e-3, CHEAP = 1e5;

/* Nanoseconds of one quadrature, past which it takes no more nodes than a few a dimension. */
static const double MAX_COST = 2e7;

/* From one lattice to the next, and from one scale to the next. */
static const double NODE_GROWTH = 1.25, SCALE_GROWTH = 1.2;

/* In several dimensions the variance falls only like a power of the nodes, so they grow like this
 * power of its excess, up to a limit. */
static const double GROWTH_POWER = 0.35, MAX_NODE_GROWTH = 4;

static double variance_of_lattice(tk_quadrature *quadrature, const double *centres,
                                  const tk_random *random)
{
    const tk_group_layout *layout = quadrature->of->layout;
    const size_t pairs = 1 + GROUP_REPEATS / layout->group_count / 2;
    double *first = quadrature->of->log_joints, sum = 0;
    tk_random own = *random;
    for (size_t chunk = 0; chunk < layout->chunk_count; chunk++) {
        const tk_span span = tk_chunk(layout, chunk);
        for (size_t repeat = 0; repeat < 2 * pairs; repeat++) {
            tk_integrate(quadrature, span, centres, &own);
            for (size_t g = span.first_group; g < span.end_group; g++) {
                if (repeat % 2)
                    sum += pow(quadrature->log_integrals[g] - first[g], 2);
                first[g] = quadrature->log_integrals[g];
            }
        }
    }
    return isnan(sum) ? INFINITY : sum / (double)(2 * pairs);
}

/* Moves the scale by steps of SCALE_GROWTH for as long as that helps. */
static double tune_scale(tk_quadrature *quadrature, const double *centres, const tk_random *random,
                         tk_lattice *lattice)
{
    enum { MAX_STEPS = 6 };
    double least = variance_of_lattice(quadrature, centres, random), best = lattice->scale;
    const double first = best;
    for (int direction = 1; direction >= -1 && best == first; direction -= 2)
        for (int step = 0; step < MAX_STEPS; step++) {
            lattice->scale = best * pow(SCALE_GROWTH, direction);
            const double variance = variance_of_lattice(quadrature, centres, random);
            if (!(variance < least))
                break;
            least = variance;
            best = lattice->scale;
        }
    lattice->scale = best;
    return least;
}

double tk_tune_lattice(tk_quadrature *quadrature, const double *centres, double variance,
                       size_t min_nodes, size_t max_nodes, const tk_random *random,
                       tk_lattice *lattice)
{
    const size_t dim = quadrature->of->layout->max_local;
    double widening = 1;
    for (size_t nodes = dim > 0 ? min_nodes : 1;;) {
        *lattice = tk_lattice_of(dim, nodes);
        const double usual = lattice->scale;
        lattice->scale *= widening;
        const double found = tune_scale(quadrature, centres, random, lattice);
        if (found <= variance || nodes >= max_nodes || dim == 0)
            return found;
        widening = lattice->scale / usual;
        const double growth =
            dim > 1 ? fmin(fmax(pow(found / variance, GROWTH_POWER), NODE_GROWTH), MAX_NODE_GROWTH)
                    : NODE_GROWTH;
        nodes = tk_min_size((size_t)ceil(growth * (double)nodes), max_nodes);
    }
}

size_t tk_affordable_nodes(const tk_integrand *integrand)
{
    enum { NODES_A_DIMENSION = 32 };
    const double min_nodes = (double)(NODES_A_DIMENSION * integrand->layout.max_local);
    return (size_t)fmin(fmax(MAX_COST / tk_pass_cost(integrand), min_nodes), TK_MAX_NODES_A_GROUP);
}

static tokui_status measure_noise(tk_likelihood *likelihood, const tk_random *random, tk_pool *pool,
                                  double *noise, tokui_error *err)
{
    double mean = 0, squares = 0;
    for (size_t repeat = 0; repeat < SHARED_REPEATS; repeat++) {
        const tk_random own = tk_random_child(random, repeat);
        const double value = tk_likelihood_estimate(likelihood, &own), gap = value - mean;
        mean += gap / (double)(repeat + 1);
        squares += gap * (value - mean);
        TK_TRY(tk_pool_step(pool, err));
    }
    *noise = isnan(squares) ? INFINITY : squares / (SHARED_REPEATS - 1);
    return TOKUI_OK;
}

static double lowered_if_cheap(const tk_marginal_model *marginal, double variance)
{
    static const double MIN_FACTOR = 1e-3;
    return variance * fmax(pow(fmin(1, marginal->unbiased.base.cost / CHEAP), 2), MIN_FACTOR);
}

static tokui_status tune_shared_draws(tk_marginal_model *marginal, tk_likelihood *likelihood,
                                      tk_rule *rule, const double *theta, tk_pool *pool,
                                      tokui_error *err)
{
    const tk_random random = tk_random_for(&marginal->random, TK_STREAM_QUADRATURE, 1);
    *rule = marginal->unbiased.rule;
    rule->shared_draws = 1;
    rule->corrects_skew = false;
    for (;; rule->corrects_skew = true) {
        if (rule->shared_draws == 1)
            tk_likelihood_at(likelihood, theta);
        marginal->unbiased.rule = *rule;
        tk_marginal_set_costs(marginal);
        TK_TRY(measure_noise(likelihood, &random, pool, &marginal->noise, err));
        /* Past this, the best of the draws is all that counts, and more of them help little. */
        const bool is_hopeless = rule->corrects_skew && marginal->noise > 2 * log(MAX_SHARED_DRAWS);
        if (marginal->noise <= lowered_if_cheap(marginal, OF_DRAWS) || is_hopeless ||
            rule->shared_draws == MAX_SHARED_DRAWS)
            return TOKUI_OK;
        rule->shared_draws *= rule->corrects_skew ? 2 : 1;
    }
}

/* By forward differences. */
static tokui_status differentiate_mode(tk_marginal_model *marginal, tk_likelihood *likelihood,
                                       const tk_mode *mode, tk_pool *pool, tk_arena *arena,
                                       tokui_error *err)
{
    static const double STEP = 0.02; /* in standard deviations */
    const size_t dim = marginal->smooth.base.dim, count = marginal->integrand.layout.effect_count;
    double *theta = tk_arena_copy(arena, mode->w, dim, sizeof *theta);
    double *mode_derivatives = TK_NEW(arena, double, dim *count);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < dim; i++) {
        double step = 0;
        for (size_t j = 0; j < dim; j++)
            step = hypot(step, STEP * mode->axes.forward[j * dim + i]);
        theta[i] += step;
        if (tk_likelihood_at(likelihood, theta))
            for (size_t e = 0; e < count; e++)
                mode_derivatives[i * count + e] =
                    (likelihood->integration.z[e] - marginal->smooth.rule.mode[e]) / step;
        theta[i] = mode->w[i];
        TK_TRY(tk_pool_step(pool, err));
    }
    marginal->smooth.rule.theta = marginal->unbiased.rule.theta = theta;
    marginal->smooth.rule.mode_derivatives = marginal->unbiased.rule.mode_derivatives =
        mode_derivatives;
    return TOKUI_OK;
}

static tokui_status tune(tk_marginal_model *marginal, const tk_mode *mode, tk_pool *pool,
                         tk_arena *scratch, tk_arena *arena, tokui_error *err)
{
    const double *theta = mode->highest;
    const tk_group_layout *layout = &marginal->integrand.layout;
    const size_t max_nodes = tk_affordable_nodes(&marginal->integrand);
    const tk_random random = tk_random_for(&marginal->random, TK_STREAM_QUADRATURE, 0);
    tk_rule rule = marginal->smooth.rule;
    tk_likelihood *likelihood =
        tk_likelihood_new(&marginal->integrand, &marginal->coupling, &rule,
                          tk_max_size(max_nodes, rule.lattice.nodes), scratch);
    if (!likelihood)
        return tk_no_memory(err);
    marginal->noise = INFINITY;
    if (!tk_likelihood_at(likelihood, theta))
        return likelihood->schur.is_out_of_memory ? tk_no_memory(err) : TOKUI_OK;
    tk_smooth_log_likelihood(likelihood, &marginal->random, NULL);
    tk_rule *const rules[] = {&marginal->unbiased.rule, &marginal->smooth.rule};
    const double variances[] = {lowered_if_cheap(marginal, OF_NODES),
                                lowered_if_cheap(marginal, OF_SMOOTH)};
    double found[2];
    for (size_t r = 0, min_nodes = MIN_NODES; r < 2; r++) {
        found[r] = tk_tune_lattice(
            &likelihood->quadrature, likelihood->centres, variances[r], min_nodes,
            tk_min_size(max_nodes, r == 0 ? max_nodes : 2 * min_nodes), &random, &rule.lattice);
        rules[r]->lattice = rule.lattice;
        rules[r]->mode =
            tk_arena_copy(arena, likelihood->integration.z, layout->effect_count, sizeof(double));
        rules[r]->shift =
            tk_arena_copy(arena, likelihood->shift, layout->shared_count, sizeof(double));
        min_nodes = rule.lattice.nodes;
        TK_TRY(arena->failed ? tk_no_memory(err) : tk_pool_step(pool, err));
    }
    marginal->noise = found[0];
    tk_marginal_set_costs(marginal);
    rule = marginal->smooth.rule;
    if (mode->w && mode->axes.dim * layout->effect_count <= MAX_DERIVATIVES_A_ROW * layout->n)
        TK_TRY(differentiate_mode(marginal, likelihood, mode, pool, arena, err));
    if (layout->shared_count > 0)
        TK_TRY(tune_shared_draws(marginal, likelihood, &rule, theta, pool, err));
    return likelihood->schur.is_out_of_memory ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_marginal_tune(tk_marginal_model *marginal, const tk_mode *mode, tk_pool *pool,
                              tk_arena *arena, tokui_error *err)
{
    if (marginal->integrand.is_normal)
        return TOKUI_OK;
    tk_arena scratch = {0};
    tk_pool_stage(pool, "tuning the quadrature", 0.02, SHARED_REPEATS);
    const tokui_status status = tune(marginal, mode, pool, &scratch, arena, err);
    tk_arena_free(&scratch);
    return status;
}
