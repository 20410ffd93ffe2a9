/* Ancestral sampling: each parameter is drawn given those before it, and each response given the
 * parameters and the earlier responses. A draw evaluates once each node that the arguments need,
 * and those that vary by row once a row. */
#include "model/language/simulation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/special.h"
#include "data/cell.h"
#include "model/language/graph/draw.h"
#include "model/language/graph/tail_index.h"
#include "model/language/graph/walk.h"

enum { MAX_PRIOR_ATTEMPTS = 1000 };

/* The nodes under the roots whose variation by row is as given. */
static tk_ref_list keep_nodes(tk_walk *walk, tk_ref_list roots, unsigned by_row, tk_arena *arena)
{
    tk_ref_list nodes = tk_walk_from(walk, roots.refs, roots.count);
    size_t kept = 0;
    for (size_t at = 0; at < nodes.count; at++)
        if ((tk_varies(walk->graph, nodes.refs[at]) & TK_BY_ROW) == by_row)
            nodes.refs[kept++] = nodes.refs[at];
    return (tk_ref_list){kept, tk_arena_copy(arena, nodes.refs, kept, sizeof *nodes.refs)};
}

tk_simulation tk_simulation_make(const tk_model_graph *model, tk_arena *arena)
{
    tk_simulation s = {model, .for_point = TK_NEW(arena, tk_ref_list, model->response_count),
                       .for_row = TK_NEW(arena, tk_ref_list, model->response_count),
                       .widest = model->response_count};
    tk_arena scratch = {0};
    tk_walk walk = {.graph = &model->graph, .arena = &scratch};
    tk_ref_list roots = {0};
    for (size_t i = 0; i < model->parameter_count; i++) {
        const tk_parameter *p = &model->parameters[i];
        s.widest = tk_max_size(s.widest, p->width);
        for (size_t k = 0; k < p->dist_count; k++)
            tk_add_dist_roots(&roots, &p->dists[k], &scratch);
    }
    s.for_prior = keep_nodes(&walk, roots, 0, arena);
    for (size_t r = 0; r < model->response_count && !arena->failed; r++) {
        roots.count = 0;
        tk_add_dist_roots(&roots, &model->responses[r].dist, &scratch);
        tk_add_root(&roots, model->responses[r].mean, &scratch);
        s.for_point[r] = keep_nodes(&walk, roots, 0, arena);
        s.for_row[r] = keep_nodes(&walk, roots, TK_BY_ROW, arena);
    }
    arena->failed |= scratch.failed;
    tk_arena_free(&scratch);
    return s;
}

tk_simulation_work tk_simulation_work_make(const tk_simulation *simulation, tk_arena *arena)
{
    const tk_model_graph *model = simulation->model;
    const tk_simulation_work work = {.values = TK_NEW(arena, double, model->graph.count),
                                     .tail_indices = TK_NEW(arena, double, model->graph.count),
                                     .vector = TK_NEW(arena, double, simulation->widest),
                                     .point = TK_NEW(arena, double, model->dim),
                                     .row = TK_NEW(arena, double, model->input_count),
                                     .cells = TK_NEW(arena, const double *, model->input_count)};
    for (size_t i = 0; i < model->input_count && !arena->failed; i++)
        work.cells[i] = &work.row[i];
    return work;
}

static void draw_ordered(const tk_graph *graph, const tk_dist *dist, size_t width,
                         tk_simulation_work *work, tk_random *random, double *w)
{
    double *x = work->vector;
    for (size_t k = 0; k < width; k++)
        x[k] = tk_dist_draw(graph, dist, work->values, random);
    tk_sort_numbers(x, width);
    for (size_t k = 0; k < width; k++)
        w[k] =
            tk_unconstrain(x[k], k ? x[k - 1] : work->values[dist->low], work->values[dist->high]);
}

/* Each coordinate is the log odds of a piece against the rest of the stick. */
static void draw_simplex(const tk_dist *dist, tk_simulation_work *work, tk_random *random,
                         double *w)
{
    double *logs = work->vector;
    tk_dist_draw_simplex(dist, work->values, random, logs);
    for (size_t k = dist->count - 1; k-- > 0;) {
        w[k] = logs[k] - logs[k + 1] + log((double)(dist->count - 1 - k));
        logs[k] = tk_log_sum_exp(logs + k, 2);
    }
}

static void draw_parameter(const tk_graph *graph, const tk_parameter *p, tk_simulation_work *work,
                           tk_random *random, double *w)
{
    if (p->dists->distribution->form == TK_FORM_DIRICHLET)
        for (size_t row = 0; row < p->count / p->width; row++)
            draw_simplex(&p->dists[row % p->dist_count], work, random, w + row * (p->width - 1));
    else if (p->is_ordered)
        for (size_t i = 0; i < p->count; i += p->width)
            draw_ordered(graph, &p->dists[i % p->dist_count], p->width, work, random, w + i);
    else
        for (size_t i = 0; i < p->count; i++)
            w[i] = tk_dist_draw_unconstrained(graph, &p->dists[i % p->dist_count], work->values,
                                              random);
}

/* Turns the parameter's coordinates from the non-centred form to the centred one, or back. */
static void change_centring(const tk_model_graph *model, const tk_parameter *p,
                            const double *values, bool to_centred, double *w)
{
    tk_ref location = TK_ZERO, scale = TK_ONE;
    for (size_t i = 0; model->is_non_centred && !p->is_ordered && i < p->count; i++)
        if (tk_dist_is_hierarchical(&model->graph, &p->dists[i % p->dist_count], &location,
                                    &scale)) {
            double *x = w + p->first_coordinate + i;
            *x = to_centred ? values[location] + values[scale] * *x
                            : (*x - values[location]) / values[scale];
        }
}

void tk_simulation_centre(const tk_simulation *simulation, tk_simulation_work *work, double *w)
{
    const tk_model_graph *model = simulation->model;
    tk_evaluate_nodes(&model->graph, simulation->for_prior, &(tk_leaves){.w = w}, work->values);
    for (size_t i = 0; i < model->parameter_count; i++)
        change_centring(model, &model->parameters[i], work->values, true, w);
}

static bool runs_over(const tk_parameter *p, const tk_levels *const *levels, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (p->levels[0] == levels[k] || p->levels[1] == levels[k])
            return true;
    return false;
}

/* With `levels` NULL, every parameter. */
static bool try_prior(const tk_simulation *s, tk_simulation_work *work,
                      const tk_levels *const *levels, size_t count, tk_random *random, double *w)
{
    const tk_model_graph *model = s->model;
    tk_ref_list next = {0, s->for_prior.refs};
    const tk_ref *end = next.refs + s->for_prior.count;
    for (size_t i = 0; i < model->parameter_count; i++) {
        const tk_parameter *p = &model->parameters[i];
        next = (tk_ref_list){0, next.refs + next.count};
        while (next.refs + next.count < end && next.refs[next.count] < p->first_node)
            next.count++;
        tk_evaluate_nodes(&model->graph, next, &(tk_leaves){.w = w}, work->values);
        if (levels && !runs_over(p, levels, count))
            continue;
        draw_parameter(&model->graph, p, work, random, w + p->first_coordinate);
        change_centring(model, p, work->values, false, w);
    }
    for (size_t i = 0; i < model->dim; i++)
        if (isnan(w[i]))
            return false;
    return true;
}

/* Where one parameter can put another's arguments outside their domain, the prior has no density;
 * drawing again samples the rest of it. */
void tk_simulate_prior(const tk_simulation *simulation, tk_simulation_work *work, tk_random *random,
                       double *w)
{
    for (int attempt = 0; attempt < MAX_PRIOR_ATTEMPTS; attempt++)
        if (try_prior(simulation, work, NULL, 0, random, w))
            return;
}

void tk_simulate_levels(const tk_simulation *simulation, tk_simulation_work *work,
                        const tk_levels *const *levels, size_t count, tk_random *random, double *w)
{
    try_prior(simulation, work, levels, count, random, w);
}

static bool is_always_valid(const tk_model_graph *model)
{
    for (const tk_parameter *p = model->parameters;
         p && p < model->parameters + model->parameter_count; p++)
        for (size_t k = 0; k < p->dist_count; k++)
            if (p->dists[k].is_valid != TK_ONE)
                return false;
    return true;
}

tk_estimate tk_simulate_prior_mass(const tk_simulation *simulation, tk_simulation_work *work,
                                   tk_random *random)
{
    enum { MIN_TRIES = 1000, MAX_TRIES = 100000, MAX_NUMBERS = 20000000 };
    if (is_always_valid(simulation->model))
        return (tk_estimate){0, 0, NAN};
    const size_t most = tk_min_size(MAX_TRIES, MAX_NUMBERS / simulation->model->dim);
    size_t tries = 0, valid = 0;
    for (; tries < MIN_TRIES || (valid < tries && tries < most); tries++)
        valid += try_prior(simulation, work, NULL, 0, random, work->point);
    const double share = (double)valid / (double)tries;
    return (tk_estimate){log(share), sqrt((1 - share) / (double)valid), NAN};
}

static double level_number(const char *name)
{
    double number = NAN;
    return tk_cell_number(name, '.', &number) || tk_cell_truth(name, &number) ? number : NAN;
}

/* A drawn response as another input would read the same cell. */
static double as_input(const tk_input *response, double value, const tk_input *input)
{
    if (input == response || isnan(value))
        return value;
    const char *name = response->levels ? response->levels->names[(size_t)value - 1] : NULL;
    const double number = name ? level_number(name) : value;
    if (input->kind == TK_INPUT_INDICATOR)
        return name ? strcmp(name, input->text) == 0 : number == level_number(input->text);
    for (size_t k = 0; input->levels && k < input->levels->count; k++)
        if (name ? strcmp(name, input->levels->names[k]) == 0
                 : number == level_number(input->levels->names[k]))
            return (double)k + 1;
    return input->levels ? NAN : number;
}

static bool is_truncated(const tk_dist *dist)
{
    bool found = dist->is_truncated;
    for (size_t k = 0; dist->components && k < dist->count; k++)
        found |= is_truncated(&dist->components[k]);
    return found;
}

static bool is_affine(const tk_graph *graph, tk_ref formula)
{
    const tk_node *node = &graph->nodes[formula];
    const bool is_linear = node->op == TK_OP_NEGATE || node->op == TK_OP_ADD ||
                           node->op == TK_OP_SUBTRACT || node->op == TK_OP_MULTIPLY ||
                           (node->op == TK_OP_DIVIDE && tk_is_constant(graph, node->operand[1]));
    return tk_op_arity(node->op) == 0 ||
           (is_linear && is_affine(graph, node->operand[0]) && is_affine(graph, node->operand[1]));
}

/* The draw stands for a mean that has no formula, if it exists: a log-t variate has none. */
static double response_mean(const tk_graph *graph, const tk_response *response,
                            const double *values, double draw)
{
    const tk_dist *dist = &response->dist;
    const bool is_plain = is_affine(graph, response->restore);
    if (is_plain && !is_truncated(dist))
        return tk_evaluate_formula(graph, response->restore, &values[response->mean]);
    return tk_tail_index(graph, response, values, INFINITY) > 1 ? draw : NAN;
}

static void draw_response(const tk_model_graph *model, const tk_response *response,
                          tk_simulation_work *work, tk_random *random, double *value, double *mean)
{
    const tk_graph *graph = &model->graph;
    const tk_dist *dist = &response->dist;
    *mean = work->values[response->mean];
    if (dist->distribution->form == TK_FORM_DIRICHLET) {
        if (response->part == 0)
            tk_dist_draw_simplex(dist, work->values, random, work->vector);
        *value = exp(work->vector[response->part]);
        return;
    }
    const double variate = tk_dist_draw(graph, dist, work->values, random);
    *value = tk_evaluate_formula(graph, response->restore, &variate);
    *mean = response_mean(graph, response, work->values, *value);
}

void tk_simulate_responses(const tk_simulation *simulation, tk_simulation_work *work,
                           const double *const *inputs, size_t n, const double *w,
                           tk_random *random, double *responses, double *means)
{
    const tk_model_graph *model = simulation->model;
    const tk_leaves leaves = {.w = w, .inputs = work->cells};
    for (size_t r = 0; r < model->response_count; r++)
        tk_evaluate_nodes(&model->graph, simulation->for_point[r], &leaves, work->values);
    for (size_t i = 0; i < n; i++) {
        for (size_t k = 0; k < model->input_count; k++)
            work->row[k] = inputs[k] ? inputs[k][i] : NAN;
        for (size_t r = 0; r < model->response_count; r++) {
            const tk_response *response = &model->responses[r];
            double *value = &responses[r * n + i];
            tk_evaluate_nodes(&model->graph, simulation->for_row[r], &leaves, work->values);
            draw_response(model, response, work, random, value, &means[r * n + i]);
            for (size_t k = 0; k < model->input_count && r + 1 < model->response_count; k++)
                if (model->inputs[k].response == r + 1)
                    work->row[k] =
                        as_input(&model->inputs[response->input], *value, &model->inputs[k]);
        }
    }
}

static double node_index(const tk_graph *graph, const double *of_nodes, tk_ref ref)
{
    return tk_varies(graph, ref) & TK_BY_ROW ? of_nodes[ref] : INFINITY;
}

/* An operation is taken to pass on its operands' heaviest tail, unless it is known to do otherwise.
 */
static double operation_index(const tk_graph *graph, const double *of_nodes, const tk_node *node)
{
    double least = INFINITY;
    for (unsigned k = 0; k < tk_op_arity(node->op); k++)
        least = fmin(least, node_index(graph, of_nodes, node->operand[k]));
    switch (node->op) {
    case TK_OP_SIN:
    case TK_OP_COS:
    case TK_OP_ATAN:
    case TK_OP_TANH:
    case TK_OP_ERF:
    case TK_OP_PHI:
    case TK_OP_INV_LOGIT:
    case TK_OP_LESS:
    case TK_OP_LESS_EQUAL:
    case TK_OP_EQUAL:
        return INFINITY;
    case TK_OP_SQUARE:
        return least / 2;
    case TK_OP_POWER:
        return tk_is_constant(graph, node->operand[1])
                   ? least / fmax(1, graph->nodes[node->operand[1]].value)
                   : least;
    case TK_OP_EXP:
    case TK_OP_EXPM1:
        return isinf(least) ? least : 0;
    default:
        return least;
    }
}

static double arguments_index(const tk_graph *graph, const double *of_nodes, const tk_dist *dist)
{
    double least = INFINITY;
    for (size_t k = 0; k < dist->count; k++)
        least =
            fmin(least, dist->components ? arguments_index(graph, of_nodes, &dist->components[k])
                                         : node_index(graph, of_nodes, dist->arguments[k]));
    return least;
}

/* The tail index that response `r`'s arguments take from the earlier responses of a row, whose
 * indices are `stride` apart. */
static double inherited_index(const tk_simulation *simulation, tk_simulation_work *work, size_t r,
                              const double *earlier, size_t stride)
{
    const tk_model_graph *model = simulation->model;
    const tk_ref_list nodes = simulation->for_row[r];
    for (size_t at = 0; at < nodes.count; at++) {
        const tk_node *node = &model->graph.nodes[nodes.refs[at]];
        const tk_input *input = node->op == TK_OP_INPUT ? &model->inputs[node->index] : NULL;
        const bool is_earlier =
            input && input->kind == TK_INPUT_NUMBERS && input->response > 0 && input->response <= r;
        work->tail_indices[nodes.refs[at]] =
            is_earlier ? earlier[(input->response - 1) * stride]
                       : operation_index(&model->graph, work->tail_indices, node);
    }
    return arguments_index(&model->graph, work->tail_indices, &model->responses[r].dist);
}

void tk_lower_to_tail_indices(const tk_simulation *simulation, tk_simulation_work *work,
                              const double *const *inputs, size_t n, const double *w,
                              double *indices)
{
    const tk_model_graph *model = simulation->model;
    const tk_leaves leaves = {.w = w, .inputs = work->cells};
    for (size_t r = 0; r < model->response_count; r++) {
        tk_evaluate_nodes(&model->graph, simulation->for_point[r], &leaves, work->values);
        for (size_t i = 0; i < n; i++) {
            for (size_t k = 0; k < model->input_count; k++)
                work->row[k] = inputs[k] ? inputs[k][i] : NAN;
            tk_evaluate_nodes(&model->graph, simulation->for_row[r], &leaves, work->values);
            const double inherited =
                r > 0 ? inherited_index(simulation, work, r, indices + i, n) : INFINITY;
            indices[r * n + i] =
                fmin(indices[r * n + i],
                     tk_tail_index(&model->graph, &model->responses[r], work->values, inherited));
        }
    }
}
