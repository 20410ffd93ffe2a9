#include "model/language/normalisation.h"

#include <math.h>

#include "model/language/graph/draw.h"
#include "model/language/graph/walk.h"

enum { TRIES = 7, HALF_POINTS = 3000, MAX_COUNT = 10000 };

/* The grid's step in t and its scale s; and relative errors of the rule and of the density. */
static const double STEP = 0.007, SCALE = 1e-3, RULE_TOLERANCE = 0.003, MASS_TOLERANCE = 0.02;

/* A share of the sum of counts at which it has converged; and where the grid ends. */
static const double NEGLIGIBLE_TERM = 1e-9, MAX_WIDTH = 1e100;

typedef struct integrand {
    const tk_model_graph *model;
    const tk_response *response;
    tk_simulation_work work;
    tk_ref_list by_row;
    double low, high;
} integrand;

static double density_at(const integrand *self, double y)
{
    self->work.row[self->response->input] = y;
    tk_evaluate_nodes(&self->model->graph, self->by_row, &(tk_leaves){.inputs = self->work.cells},
                      self->work.values);
    const double log_density = self->work.values[self->response->log_density];
    return isnan(log_density) ? 0 : exp(log_density);
}

/* NaN where the terms have not died away. */
static double sum_counts(const integrand *self)
{
    double total = 0, term = 0;
    for (int k = 0; k < MAX_COUNT; k++) {
        if (self->low + k > self->high)
            return total;
        term = density_at(self, self->low + k);
        total += term;
    }
    return term < NEGLIGIBLE_TERM * total ? total : NAN;
}

static double integrate(const integrand *self, double own)
{
    const double centre = tk_unconstrain(own, self->low, self->high);
    double halves[2] = {0}, y[3] = {0};
    for (int k = -HALF_POINTS; k <= HALF_POINTS; k++) {
        y[0] = y[1];
        y[1] = y[2];
        y[2] = tk_constrain(centre + SCALE * fmax(1, fabs(centre)) * sinh(STEP * k), self->low,
                            self->high);
        const double width = fabs(y[2] - y[0]);
        if (k >= 2 - HALF_POINTS && width > 0 && width < MAX_WIDTH && y[1] > self->low &&
            y[1] < self->high)
            halves[k % 2 != 0] += width * density_at(self, y[1]);
    }
    const double total = (halves[0] + halves[1]) / 2;
    return isinf(total) || fabs(halves[0] - halves[1]) < RULE_TOLERANCE * total ? total : NAN;
}

/* An integral that is off, if most of those that could be found are; else 1. */
static double typical_integral(const tk_simulation *simulation, const tk_response *response,
                               const double *const *inputs, tk_arena *scratch)
{
    const tk_model_graph *model = simulation->model;
    const tk_dist *dist = &response->dist;
    integrand self = {model, response, .work = tk_simulation_work_make(simulation, scratch)};
    const tk_ref_list nodes =
        tk_walk_from(&(tk_walk){.graph = &model->graph, .arena = scratch},
                     (tk_ref[]){response->log_density, dist->low, dist->high}, 3);
    self.by_row.refs = TK_NEW(scratch, tk_ref, nodes.count);
    for (size_t at = 0; at < nodes.count && !scratch->failed; at++)
        if (tk_varies(&model->graph, nodes.refs[at]) & TK_BY_ROW)
            self.by_row.refs[self.by_row.count++] = nodes.refs[at];
    tk_random random = tk_random_seed(0);
    double off = 1;
    for (int attempt = 0, balance = 0; attempt < TRIES && !scratch->failed; attempt++) {
        for (size_t k = 0; k < model->input_count; k++)
            self.work.row[k] = inputs[k] ? inputs[k][0] : NAN;
        tk_simulate_prior(simulation, &self.work, &random, self.work.point);
        tk_evaluate_nodes(&model->graph, nodes,
                          &(tk_leaves){.w = self.work.point, .inputs = self.work.cells},
                          self.work.values);
        self.low = self.work.values[dist->low];
        self.high = self.work.values[dist->high];
        /* A column that the formula leaves out is not read. */
        const double own = inputs[response->input] ? inputs[response->input][0] : 0;
        const double total = dist->is_discrete ? sum_counts(&self) : integrate(&self, own);
        const bool is_off = fabs(total - 1) > MASS_TOLERANCE;
        off = is_off ? total : off;
        balance += isnan(total) ? 0 : is_off ? 1 : -1;
        if (attempt == TRIES - 1 && balance > 0)
            return off;
    }
    return 1;
}

void tk_check_normalisation(const tk_simulation *simulation, const double *const *inputs,
                            tk_arena *arena, tk_warnings *warnings)
{
    const tk_model_graph *model = simulation->model;
    tk_arena scratch = {0};
    for (size_t r = 0; r < model->response_count && !model->improper; r++) {
        const tk_response *response = &model->responses[r];
        if (!tk_dist_is_user_defined(&response->dist) ||
            model->graph.nodes[response->restore].op != TK_OP_ARGUMENT)
            continue;
        const double total = typical_integral(simulation, response, inputs, &scratch);
        if (total != 1)
            tk_warn(
                arena, warnings, "unnormalised",
                "the density of '%s' adds up to %.3g, not 1, so its free energy and elpd cannot "
                "be compared with another model's. Keep all its constants, and give its support, "
                "as in T[0, ].",
                model->inputs[response->input].name, total);
    }
    arena->failed |= scratch.failed;
    tk_arena_free(&scratch);
}
