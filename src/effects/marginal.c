#include "effects/marginal.h"

#include <string.h>

#include "base/special.h"
#include "effects/refresh.h"
#include "effects/score.h"

/* Of the first lattice, for one local effect; it grows like the square root of a full grid. */
enum { FIRST_NODES = 8 };

/* Of the modes, in nats. An estimate is unbiased wherever its nodes lie. */
static const double SMOOTH_TOLERANCE = 1e-6, UNBIASED_TOLERANCE = 0.25;

/* For the costs: Newton's iterations, and the passes that each is worth with its sums. */
static const double ITERATIONS = 2, PASSES = 3;

/* In nanoseconds: of any evaluation, and of each entry of a group's matrix. */
static const double FIXED_COST = 2000, ENTRY_COST = 40;

typedef struct workspace {
    tk_likelihood *likelihood;
    void *joint_work;
    double *w;
} workspace;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    const tk_marginal_view *view = (const tk_marginal_view *)model;
    const tk_marginal_model *whole = view->whole;
    workspace *work = TK_NEW(arena, workspace, 1);
    if (work)
        *work = (workspace){tk_likelihood_new(&whole->integrand, &whole->coupling, &view->rule,
                                              view->rule.lattice.nodes, arena),
                            whole->joint->type->work_new(whole->joint, arena),
                            TK_NEW(arena, double, whole->joint->dim)};
    return arena->failed ? NULL : work;
}

/* Samplers never meet one theta twice but by staying there, so to them this is a fresh stream for
 * each proposal, and one that is kept with the state. */
static tk_random stream_at(const tk_marginal_model *whole, const double *theta)
{
    return tk_random_at(&whole->random, theta, whole->unbiased.base.dim);
}

static bool evaluate(const tk_model *model, void *work, const double *theta, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const tk_marginal_view *view = (const tk_marginal_view *)model;
    const tk_marginal_model *whole = view->whole;
    tk_likelihood *likelihood = ((workspace *)work)->likelihood;
    const tk_program *prior = &whole->integrand.rows.programs[TK_ROWS_PRIOR];
    double *memory = likelihood->integration.memory[TK_ROWS_PRIOR];
    tk_program_run(prior, memory, theta, powers);
    *density = (tk_density){memory[prior->root_slots[model->dim]], -INFINITY};
    const bool is_possible = density->log_prior > -INFINITY && tk_likelihood_at(likelihood, theta);
    if (is_possible && view == &whole->smooth) {
        density->log_lik = tk_smooth_log_likelihood(likelihood, &whole->random, gradient);
    } else if (is_possible) {
        const tk_random random = stream_at(whole, theta);
        density->log_lik = tk_likelihood_estimate(likelihood, &random);
    }
    for (size_t i = 0; gradient && i < model->dim; i++)
        gradient[i] = powers.prior * memory[prior->root_slots[i]] +
                      (is_possible && powers.likelihood != 0 ? powers.likelihood * gradient[i] : 0);
    return !likelihood->schur.is_out_of_memory;
}

static void draw_prior(const tk_model *model, void *scratch, tk_random *random, double *theta)
{
    const tk_marginal_model *whole = ((const tk_marginal_view *)model)->whole;
    const workspace *work = scratch;
    whole->joint->type->draw_prior(whole->joint, work->joint_work, random, work->w);
    for (size_t i = 0; i < model->dim; i++)
        theta[i] = work->w[whole->integrand.effects->population[i]];
}

static tk_estimate log_prior_mass(const tk_model *model, void *work, tk_random *random)
{
    const tk_model *joint = ((const tk_marginal_view *)model)->whole->joint;
    return joint->type->log_prior_mass(joint, ((workspace *)work)->joint_work, random);
}

static const tk_model_type TYPE = {.work_new = work_new,
                                   .evaluate = evaluate,
                                   .draw_prior = draw_prior,
                                   .log_prior_mass = log_prior_mass,
                                   .fails_for_memory = true};

void tk_marginal_set_costs(tk_marginal_model *marginal)
{
    const tk_integrand *integrand = &marginal->integrand;
    const double pass = tk_pass_cost(integrand), factoring = marginal->coupling.cost;
    const double design = tk_program_cost(&integrand->rows.programs[TK_ROWS_DESIGN]);
    const double blocks =
        ENTRY_COST * (double)integrand->layout.group_blocks[integrand->layout.group_count];
    const tk_rule *unbiased = &marginal->unbiased.rule;
    double moving = 0;
    for (size_t i = 0; i < integrand->effects->population_dim; i++)
        moving += integrand->effects->moves_covariance[i];
    const double mode =
        FIXED_COST + design +
        (integrand->is_normal ? 1 : ITERATIONS) * (PASSES * pass + blocks + factoring);
    const double draws = (double)tk_max_size(unbiased->shared_draws, 1);
    marginal->unbiased.base.cost = mode + pass * draws * (double)unbiased->lattice.nodes;
    marginal->smooth.base.cost = 2 * mode + 2 * pass * (double)marginal->smooth.rule.lattice.nodes +
                                 (factoring > 0 ? moving * (design + blocks + factoring) : 0);
}

tokui_status tk_marginal_make(const tk_model *joint, const tk_effects *effects, size_t max_local,
                              const tk_random *random, tk_arena *arena,
                              tk_marginal_model **marginal, tokui_error *err)
{
    tk_marginal_model *self = *marginal = TK_NEW(arena, tk_marginal_model, 1);
    if (!self)
        return tk_no_memory(err);
    const tk_group_layout *layout = &self->integrand.layout;
    self->joint = joint;
    self->random = *random;
    TK_TRY(tk_layout_best(joint, effects, max_local, arena, &self->integrand.layout, err));
    TK_TRY(tk_integrand_make(joint, effects, arena, &self->integrand, err));
    TK_TRY(tk_coupling_make(layout, arena, &self->coupling, err));
    tk_rule rule = {.tolerance = SMOOTH_TOLERANCE};
    if (!self->integrand.is_normal) {
        const double nodes =
            layout->max_local > 0 ? FIRST_NODES * pow((double)layout->max_local, 1.5) : 1;
        rule.lattice = tk_lattice_of(layout->max_local, (size_t)fmin(nodes, TK_MAX_NODES_A_GROUP));
    }
    const tk_model base = {.type = &TYPE,
                           .n = joint->n,
                           .dim = effects->population_dim,
                           .improper = joint->improper,
                           .is_scale = effects->moves_covariance,
                           .geometry = joint->geometry};
    self->smooth = self->unbiased = (tk_marginal_view){base, self, rule};
    self->unbiased.base.proposal_surrogate = &self->smooth.base;
    self->unbiased.rule.tolerance = UNBIASED_TOLERANCE;
    self->unbiased.rule.shared_draws = !self->integrand.is_normal;
    tk_marginal_set_costs(self);
    return TOKUI_OK;
}

/* One thread's. */
typedef struct completer {
    workspace *work;
    double *z, *values;
} completer;

typedef struct completion {
    const tk_marginal_model *marginal;
    const tk_draws *of_theta;
    tk_draws *draws;
    tk_pool *pool;
    completer *completers;
} completion;

static tokui_status complete_draw(const completion *self, const completer *own, size_t from,
                                  size_t to, bool is_first, tokui_error *err)
{
    const tk_marginal_model *marginal = self->marginal;
    const tk_group_layout *layout = &marginal->integrand.layout;
    const tk_effects *effects = marginal->integrand.effects;
    const double *theta = tk_draws_at(self->of_theta, from);
    const tk_random random = stream_at(marginal, theta);
    tk_random chooser = tk_random_for(&marginal->random, TK_STREAM_EFFECTS, to);
    double *w = tk_draws_at(self->draws, to);
    if (is_first || marginal->integrand.is_normal)
        tk_likelihood_draw(own->work->likelihood, &random, &chooser, own->z);
    else
        tk_refresh_effects(own->work->likelihood, &chooser, own->z);
    for (size_t i = 0; i < effects->population_dim; i++)
        w[effects->population[i]] = theta[i];
    for (size_t e = 0; e < layout->effect_count; e++)
        if (layout->coordinates[e] != TK_NO_COORDINATE)
            w[layout->coordinates[e]] = own->z[e];
    tk_effects_from_standard(effects, own->values, w);
    tk_draw_record *record = &self->draws->records[to];
    *record = self->of_theta->records[from];
    TK_TRY(tk_evaluate(marginal->joint, own->work->joint_work, w, &record->density, err));
    return tk_pool_step(self->pool, err);
}

static bool repeats_the_last(const tk_draws *draws, size_t s)
{
    return s % draws->length > 0 && memcmp(tk_draws_at(draws, s), tk_draws_at(draws, s - 1),
                                           draws->model->dim * sizeof(double)) == 0;
}

/* A run of equal draws of theta shares one mode, and so goes to the item of its first. */
static tokui_status complete_run(void *context, size_t first, size_t thread, tokui_error *err)
{
    const completion *self = context;
    const completer *own = &self->completers[thread];
    const tk_draws *of_theta = self->of_theta;
    const size_t few = of_theta->length, many = self->draws->length;
    if (repeats_the_last(of_theta, first))
        return TOKUI_OK;
    if (!tk_likelihood_at(own->work->likelihood, tk_draws_at(of_theta, first)))
        return tk_no_memory(err);
    for (size_t s = first; s == first || (s % few > 0 && repeats_the_last(of_theta, s)); s++)
        for (size_t i = s % few * many / few; i < (s % few + 1) * many / few; i++)
            TK_TRY(complete_draw(self, own, s, s / few * many + i, i == first % few * many / few,
                                 err));
    return TOKUI_OK;
}

/* The joint model's scales, as its draws show them. */
static void measure_scales(tk_draws *draws)
{
    const size_t dim = draws->model->dim, count = tk_draws_count(draws);
    double *scale = memset(draws->metric.scale, 0, dim * sizeof *scale);
    for (size_t s = 0; s < count; s++) {
        const double *w = tk_draws_at(draws, s),
                     *other = tk_draws_at(draws, (s + count / 2) % count);
        for (size_t i = 0; i < dim; i++)
            scale[i] += (w[i] - other[i]) * (w[i] - other[i]);
    }
    for (size_t i = 0; i < dim; i++)
        scale[i] = sqrt(scale[i] / (double)(2 * count));
}

tokui_status tk_marginal_complete(const tk_marginal_model *marginal, const tk_draws *of_theta,
                                  size_t length, tk_pool *pool, tk_arena *arena, tk_draws *draws,
                                  tokui_error *err)
{
    const tk_model *joint = marginal->joint;
    const size_t count = of_theta->chains * length, threads = tk_pool_threads(pool);
    *draws = (tk_draws){joint,
                        1,
                        of_theta->chains,
                        length,
                        TK_NEW(arena, double, count * joint->dim),
                        TK_NEW(arena, tk_draw_record, count),
                        tk_metric_new(joint->dim, TK_METRIC_DIAGONAL, arena),
                        of_theta->step};
    tk_arena scratch = {0};
    completion self = {marginal, of_theta, draws, pool, TK_NEW(&scratch, completer, threads)};
    for (size_t t = 0; !scratch.failed && t < threads; t++)
        self.completers[t] =
            (completer){work_new(&marginal->unbiased.base, &scratch),
                        TK_NEW(&scratch, double, marginal->integrand.layout.effect_count),
                        TK_NEW(&scratch, double, marginal->integrand.effects->model->graph.count)};
    tk_pool_stage(pool, "drawing the group effects", 0.8, (double)count);
    const tokui_status status =
        scratch.failed || arena->failed
            ? tk_no_memory(err)
            : tk_pool_for(pool, tk_draws_count(of_theta), complete_run, &self, err);
    if (status == TOKUI_OK)
        measure_scales(draws);
    tk_arena_free(&scratch);
    return status;
}
