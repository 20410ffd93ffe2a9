/* The model of theta has the joint model's prior on theta, and the likelihood L(theta) of
 * likelihood.c. Where that is only estimated, samplers follow the gradient of the smooth version in
 * score.c, and accept by the unbiased estimate, so their draws are exact (Andrieu and Roberts
 * 2009). tk_marginal_set_costs gives the cost of an evaluation. */
#include "effects/marginal.h"

#include "base/special.h"
#include "effects/score.h"

/* The first lattice has so many nodes, times this power of the local effects. */
static const double FIRST_NODES = 8, FIRST_NODES_POWER = 1.5;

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
        const tk_random random = tk_marginal_stream(whole, theta);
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
        const double nodes = layout->max_local > 0
                                 ? FIRST_NODES * pow((double)layout->max_local, FIRST_NODES_POWER)
                                 : 1;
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
