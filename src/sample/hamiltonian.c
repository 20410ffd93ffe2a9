#include "sample/hamiltonian.h"

#include <math.h>
#include <string.h>

#include "simd/trajectory.h"

/* A rise in energy past this is a divergence. */
static const double DIVERGENT = 1000;

/* Momenta live in the metric's whitened coordinates, so kinetic energy is |p|^2 / 2. */
typedef struct point {
    double *w, *gradient, *momentum;
    tk_density density;
    double energy;
} point;

/* What joining the two halves of a subtree needs. */
typedef struct level {
    double *last_of_earlier, *first_of_later, *sum_of_later;
} level;

struct tk_hamiltonian {
    const tk_model *model;
    void *work;
    const tk_trajectory_kernels *kernels;
    size_t bytes;
    point current, candidate, ends[2];
    double current_beta; /* that current.gradient belongs to */
    double *sum;
    level levels[TK_MAX_TREE_DEPTH + 1];

    /* The transition in progress. */
    const tk_dynamics *dynamics;
    tk_random *random;
    tk_transition report;
    point *tip;
    double step, start_energy, weight, next_pick;
    size_t leaves;
};

static point new_point(size_t size, tk_arena *arena)
{
    double *block = TK_NEW(arena, double, 3 * size);
    return block ? (point){.w = block, .gradient = block + size, .momentum = block + 2 * size}
                 : (point){0};
}

tk_hamiltonian *tk_hamiltonian_new(const tk_model *model, tk_arena *arena)
{
    const size_t size = tk_padded(model->dim);
    tk_hamiltonian *self = TK_NEW(arena, tk_hamiltonian, 1);
    double *block = TK_NEW(arena, double, 3 * size * (TK_MAX_TREE_DEPTH + 1));
    if (!self || !block)
        return NULL;
    *self = (tk_hamiltonian){.model = model,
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

static void copy_point(const tk_hamiltonian *self, point *to, const point *from)
{
    memcpy(to->w, from->w, 3 * self->bytes);
    to->density = from->density;
    to->energy = from->energy;
}

static void evaluate(tk_hamiltonian *self, point *at)
{
    const tk_powers powers = {1, self->dynamics->beta};
    self->report.gradients++;
    if (!self->model->type->evaluate(self->model, self->work, at->w, powers, &at->density,
                                     at->gradient)) {
        self->report.failed = true;
        at->density = (tk_density){NAN, NAN};
    }
}

/* Moves the tip one step, and returns the rise in energy since the start. */
static double leapfrog(tk_hamiltonian *self)
{
    const tk_metric *metric = self->dynamics->metric;
    point *tip = self->tip;
    tk_metric_add(metric, true, tip->gradient, self->step / 2, tip->momentum, tip->momentum);
    tk_metric_add(metric, false, tip->momentum, self->step, tip->w, tip->w);
    evaluate(self, tip);
    const double squares =
        tk_metric_add(metric, true, tip->gradient, self->step / 2, tip->momentum, tip->momentum);
    tip->energy = squares / 2 - tk_tempered(tip->density, self->dynamics->beta);
    self->leaves++;
    return isfinite(tip->energy) ? tip->energy - self->start_energy : INFINITY;
}

/* One new point. The candidate is a weighted reservoir sample of the subtree: it lasts until the
 * total weight passes `next_pick`, which takes one uniform a replacement instead of one a leaf. */
static bool add_leaf(tk_hamiltonian *self)
{
    const double rise = leapfrog(self);
    if (rise > DIVERGENT) {
        self->report.diverged = true;
        return false;
    }
    const double weight = exp(rise < -600 ? 600 : -rise);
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
static bool build(tk_hamiltonian *self, size_t depth, double *first, double *sum)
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

static void accept_candidate(tk_hamiltonian *self)
{
    const point old = self->current;
    self->current = self->candidate;
    self->candidate = old;
}

static void no_u_turn(tk_hamiltonian *self)
{
    const level *halves = &self->levels[0];
    double tree_weight = 1;
    copy_point(self, &self->ends[0], &self->current);
    copy_point(self, &self->ends[1], &self->current);
    memcpy(self->sum, self->current.momentum, self->bytes);
    uint64_t directions = tk_random_bits(self->random);
    for (bool onward = true; onward && self->report.depth < self->dynamics->max_depth;) {
        const size_t side = (directions >>= 1) & 1;
        self->tip = &self->ends[side];
        self->step = side ? self->dynamics->step : -self->dynamics->step;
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

/* One leapfrog step from a fresh momentum is the Langevin proposal (Neal 2011). */
static void langevin(tk_hamiltonian *self)
{
    copy_point(self, &self->candidate, &self->current);
    self->tip = &self->candidate;
    self->step = self->dynamics->step;
    self->report.acceptance = fmin(1, exp(-leapfrog(self)));
    if (tk_random_uniform(self->random) < self->report.acceptance)
        accept_candidate(self);
}

tk_transition tk_hamiltonian_move(tk_hamiltonian *self, const tk_dynamics *dynamics,
                                  tk_random *random, double *w, double *jump)
{
    const size_t dim = self->model->dim, bytes = dim * sizeof *w;
    point *current = &self->current;
    self->dynamics = dynamics;
    self->random = random;
    self->report = (tk_transition){0};
    self->leaves = 0;
    if (self->current_beta != dynamics->beta || memcmp(current->w, w, bytes) != 0) {
        memcpy(current->w, w, bytes);
        evaluate(self, current);
        self->current_beta = dynamics->beta;
    }
    self->report.from = current->density;
    if (jump)
        memcpy(jump + dim, current->gradient, bytes);
    current->energy = -tk_tempered(current->density, dynamics->beta);
    for (size_t i = 0; i < dim; i++) {
        current->momentum[i] = tk_random_normal(random);
        current->energy += current->momentum[i] * current->momentum[i] / 2;
    }
    self->start_energy = current->energy;

    if (!isfinite(current->energy))
        self->report.diverged = true;
    else if (dynamics->max_depth == 0)
        langevin(self);
    else
        no_u_turn(self);

    for (size_t i = 0; jump && i < dim; i++) {
        jump[i] = current->w[i] - w[i];
        jump[dim + i] = current->gradient[i] - jump[dim + i];
    }
    memcpy(w, current->w, bytes);
    self->report.to = current->density;
    self->report.energy = current->energy;
    return self->report;
}
