/* Hamiltonian moves on U(w) = -log(prior x likelihood^beta), under the metric w = A u.
 *
 * With momentum p ~ N(0, I) the energy is H = U(w) + |p|^2 / 2, and a leapfrog step of size e is
 *   p -= e A' grad U / 2;   w += e A p;   p -= e A' grad U / 2.
 *
 * The no-U-turn sampler (Hoffman and Gelman 2014) doubles a trajectory in random directions until
 * the sum of its momenta points against either end's, and draws from it with weights exp(-H),
 * favouring the later half (Betancourt 2017, appendix A). A tree of depth d costs 2^d gradients.
 * The Metropolis-adjusted Langevin move is one leapfrog step, taken with probability
 * min(1, exp(H - H')) (Neal 2011, section 5.2). */
#include <string.h>

#include "sample/moves/move.h"
#include "simd/trajectory.h"

/* A rise in energy past this is a divergence, and a fall past that would overflow the weights. */
static const double DIVERGENT = 1000, MAX_FALL = 600;

/* Below this rise in energy, a trajectory is being followed well. */
static const double STABLE = 5;

/* Leapfrog steps are unstable on a standard normal from here on. */
static const double MAX_STEP = 2;

typedef struct point {
    double *w, *gradient, *momentum;
    tk_density density;
    double energy;
} point;

/* What joining the two halves of a subtree needs. */
typedef struct level {
    double *last_of_earlier, *first_of_later, *sum_of_later;
} level;

typedef struct hamiltonian {
    const tk_model *model;
    void *work;
    const tk_trajectory_kernels *kernels;
    size_t bytes;
    point current, candidate, ends[2];
    double current_beta; /* that current.gradient belongs to */
    double *sum;
    level levels[TK_MAX_TREE_DEPTH + 1];

    /* The transition in progress. */
    const tk_move_context *context;
    tk_random *random;
    tk_transition report;
    point *tip;
    double step, start_energy, weight, next_pick;
    size_t leaves;
    bool failed; /* the model itself did */
} hamiltonian;

static point new_point(size_t size, tk_arena *arena)
{
    double *block = TK_NEW(arena, double, 3 * size);
    return block ? (point){.w = block, .gradient = block + size, .momentum = block + 2 * size}
                 : (point){0};
}

static void *work_new(const tk_move *move, tk_arena *arena)
{
    const tk_model *model = move->model;
    const size_t size = tk_padded(model->dim);
    hamiltonian *self = TK_NEW(arena, hamiltonian, 1);
    double *block = TK_NEW(arena, double, 3 * size * (TK_MAX_TREE_DEPTH + 1));
    if (!self || !block)
        return NULL;
    *self = (hamiltonian){.model = model,
                          .work = model->type->work_new(model, arena),
                          .kernels = tk_trajectory_kernels_for(tk_isa_best()),
                          .bytes = size * sizeof(double),
                          .current = new_point(size, arena),
                          .candidate = new_point(size, arena),
                          .ends = {new_point(size, arena), new_point(size, arena)},
                          .current_beta = NAN,
                          .sum = TK_NEW(arena, double, size)};
    for (size_t depth = 0; depth <= TK_MAX_TREE_DEPTH; depth++, block += 3 * size)
        self->levels[depth] = (level){block, block + size, block + 2 * size};
    return arena->failed ? NULL : self;
}

static void copy_point(const hamiltonian *self, point *to, const point *from)
{
    memcpy(to->w, from->w, 3 * self->bytes);
    to->density = from->density;
    to->energy = from->energy;
}

static void evaluate(hamiltonian *self, point *at)
{
    const tk_powers powers = {1, self->context->beta};
    if (!self->model->type->evaluate(self->model, self->work, at->w, powers, &at->density,
                                     at->gradient)) {
        self->failed = true;
        at->density = (tk_density){NAN, NAN};
    }
}

/* Moves the tip one step, and returns the rise in energy since the start. */
static double leapfrog(hamiltonian *self)
{
    const tk_metric *metric = self->context->metric;
    point *tip = self->tip;
    tk_metric_add(metric, true, tip->gradient, self->step / 2, tip->momentum, tip->momentum);
    tk_metric_add(metric, false, tip->momentum, self->step, tip->w, tip->w);
    evaluate(self, tip);
    const double squares =
        tk_metric_add(metric, true, tip->gradient, self->step / 2, tip->momentum, tip->momentum);
    tip->energy = squares / 2 - tk_tempered(tip->density, self->context->beta);
    self->leaves++;
    return isfinite(tip->energy) ? tip->energy - self->start_energy : INFINITY;
}

/* One new point. The candidate is a weighted reservoir sample of the subtree: it lasts until the
 * total weight passes `next_pick`, which takes one uniform a replacement instead of one a leaf. */
static bool add_leaf(hamiltonian *self)
{
    const double before = self->tip->energy - self->start_energy, rise = leapfrog(self);
    if (rise > DIVERGENT) {
        self->report.left_support = before < STABLE && self->tip->density.log_lik == -INFINITY &&
                                    self->tip->density.log_prior > -self->start_energy - DIVERGENT;
        self->report.diverged = !self->report.left_support;
        return false;
    }
    const double weight = exp(rise < -MAX_FALL ? MAX_FALL : -rise);
    self->report.acceptance += weight < 1 ? weight : 1;
    self->weight += weight;
    if (self->weight > self->next_pick) {
        copy_point(self, &self->candidate, self->tip);
        self->next_pick = self->weight / tk_random_uniform(self->random);
    }
    return true;
}

/* Extends the tip by 2^depth points; sets their first momentum and their sum. False on a U-turn
 * or a divergence. */
static bool build(hamiltonian *self, size_t depth, double *first, double *sum)
{
    const double *last = self->tip->momentum;
    if (depth == 0) {
        const bool stable = add_leaf(self);
        memcpy(first, last, self->bytes);
        memcpy(sum, last, self->bytes);
        return stable;
    }
    const level *halves = &self->levels[depth];
    if (!build(self, depth - 1, first, sum))
        return false;
    memcpy(halves->last_of_earlier, last, self->bytes);
    return build(self, depth - 1, halves->first_of_later, halves->sum_of_later) &&
           self->kernels->join(&(tk_stretch){first, halves->last_of_earlier, sum},
                               &(tk_stretch){halves->first_of_later, last, halves->sum_of_later},
                               self->model->dim);
}

static void accept_candidate(hamiltonian *self)
{
    const point old = self->current;
    self->current = self->candidate;
    self->candidate = old;
}

static void no_u_turn(hamiltonian *self)
{
    const level *halves = &self->levels[0];
    double tree_weight = 1;
    copy_point(self, &self->ends[0], &self->current);
    copy_point(self, &self->ends[1], &self->current);
    memcpy(self->sum, self->current.momentum, self->bytes);
    uint64_t directions = tk_random_bits(self->random);
    for (bool onward = true; onward && self->report.depth < self->context->max_depth;) {
        const size_t side = (directions >>= 1) & 1;
        self->tip = &self->ends[side];
        self->step = side ? self->context->step : -self->context->step;
        self->weight = self->next_pick = 0;
        memcpy(halves->last_of_earlier, self->tip->momentum, self->bytes);
        if (!build(self, self->report.depth, halves->first_of_later, halves->sum_of_later))
            break;
        self->report.depth++;
        if (tk_random_uniform(self->random) * tree_weight < self->weight)
            accept_candidate(self);
        tree_weight += self->weight;
        onward = self->kernels->join(
            &(tk_stretch){self->ends[1 - side].momentum, halves->last_of_earlier, self->sum},
            &(tk_stretch){halves->first_of_later, self->tip->momentum, halves->sum_of_later},
            self->model->dim);
    }
    self->report.acceptance /= (double)self->leaves;
}

static void langevin(hamiltonian *self)
{
    copy_point(self, &self->candidate, &self->current);
    self->tip = &self->candidate;
    self->step = self->context->step;
    self->report.acceptance = fmin(1, exp(-leapfrog(self)));
    if (tk_random_uniform(self->random) < self->report.acceptance)
        accept_candidate(self);
}

/* Moves the state by `trajectory`, from a fresh momentum. */
static tokui_status step_by(void (*trajectory)(hamiltonian *), const tk_move_context *context,
                            tk_state *state, tk_transition *transition, tokui_error *err)
{
    hamiltonian *self = context->move_work;
    const size_t dim = self->model->dim, bytes = dim * sizeof *state->w;
    double *w = state->w, *jump = context->jump;
    point *current = &self->current;
    self->context = context;
    self->random = context->random;
    self->leaves = 0;
    if (self->current_beta != context->beta || memcmp(current->w, w, bytes) != 0) {
        memcpy(current->w, w, bytes);
        evaluate(self, current);
        self->current_beta = context->beta;
    }
    self->report = (tk_transition){.from = current->density};
    if (jump)
        memcpy(jump + dim, current->gradient, bytes);

    current->energy = -tk_tempered(current->density, context->beta);
    for (size_t i = 0; i < dim; i++) {
        current->momentum[i] = tk_random_normal(self->random);
        current->energy += current->momentum[i] * current->momentum[i] / 2;
    }
    self->start_energy = current->energy;
    if (isfinite(current->energy))
        trajectory(self);
    else
        self->report.diverged = true;

    for (size_t i = 0; jump && i < dim; i++) {
        jump[i] = current->w[i] - w[i];
        jump[dim + i] = current->gradient[i] - jump[dim + i];
    }
    memcpy(w, current->w, bytes);
    state->density = current->density;
    if (!isfinite(state->density.log_lik))
        state->density.log_lik = -INFINITY;
    *transition = self->report;
    transition->energy = current->energy;
    transition->gradients = self->leaves;
    return self->failed ? tk_model_failed(self->model, err) : TOKUI_OK;
}

static tokui_status nuts_step(const tk_move *move, const tk_move_context *context, tk_state *state,
                              tk_transition *transition, tokui_error *err)
{
    (void)move;
    return step_by(no_u_turn, context, state, transition, err);
}

static tokui_status langevin_step(const tk_move *move, const tk_move_context *context,
                                  tk_state *state, tk_transition *transition, tokui_error *err)
{
    (void)move;
    return step_by(langevin, context, state, transition, err);
}

static double mean_log_scale(const tk_metric *metric)
{
    double sum = 0;
    for (size_t i = 0; i < metric->dim; i++)
        sum += log(metric->scale[i]);
    return sum / (double)metric->dim;
}

static tokui_status adapt(const tk_adaptation *seen, tk_tuning *tuning, tokui_error *err)
{
    tuning->step = seen->step;
    if (seen->jump_count == 0)
        return TOKUI_OK;
    const double before = mean_log_scale(&tuning->metric);
    TK_TRY(tk_metric_fit(&tuning->metric, seen->jumps, seen->jump_count, err));
    /* Where the metric has shrunk, the step no longer has to be small on its behalf. */
    const double shrinkage = fmax(0, before - mean_log_scale(&tuning->metric));
    tuning->step = fmin(MAX_STEP, tuning->step * exp(shrinkage));
    return TOKUI_OK;
}

const tk_move_type tk_nuts_move = {work_new, nuts_step, adapt};
const tk_move_type tk_langevin_move = {work_new, langevin_step, adapt};
