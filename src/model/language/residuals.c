/* Each residual is solved by Newton's method with differences for derivatives, which takes one step
 * where it is linear in the coordinate. */
#include "model/language/residuals.h"

#include <math.h>

#include "model/language/graph/draw.h"
#include "model/language/graph/walk.h"

enum { MAX_RESIDUALS = 256, MAX_NODES = 200000, MAX_STEPS = 12, MAX_HALVINGS = 8, TRIES = 3 };

/* In proportion: the difference for a derivative, and a step that is small enough to stop at. */
static const double DIFFERENCE = 1e-6, SMALL_STEP = 1e-11;

typedef struct tk_residual {
    tk_ref sides[2];
    tk_ref_list nodes;
    size_t coordinate_count;
    size_t *coordinates;
} residual;

static bool is_residual(const tk_graph *graph, const tk_node *node)
{
    if (node->op != TK_OP_SUBTRACT && node->op != TK_OP_LESS && node->op != TK_OP_LESS_EQUAL)
        return false;
    const unsigned left = tk_varies(graph, node->operand[0]),
                   right = tk_varies(graph, node->operand[1]);
    return (left == TK_BY_ROW && right & TK_BY_POINT) || (right == TK_BY_ROW && left & TK_BY_POINT);
}

static residual residual_at(tk_walk *walk, const tk_node *node, tk_arena *arena)
{
    const tk_ref_list nodes = tk_walk_from(walk, node->operand, 2);
    residual own = {{node->operand[0], node->operand[1]},
                    {nodes.count, tk_arena_copy(arena, nodes.refs, nodes.count, sizeof(tk_ref))},
                    .coordinates = TK_NEW(arena, size_t, nodes.count)};
    for (size_t at = 0; own.coordinates && at < nodes.count; at++)
        if (walk->graph->nodes[nodes.refs[at]].op == TK_OP_COORDINATE)
            own.coordinates[own.coordinate_count++] = walk->graph->nodes[nodes.refs[at]].index;
    return own;
}

tk_residuals tk_residuals_find(const tk_model_graph *model, tk_arena *arena)
{
    const tk_graph *graph = &model->graph;
    tk_residuals found = {graph, 0, TK_NEW(arena, residual, MAX_RESIDUALS)};
    tk_arena scratch = {0};
    tk_walk whole = {.graph = graph, .arena = &scratch}, part = whole;
    tk_ref_list roots = {0};
    for (size_t r = 0; r < model->response_count; r++)
        tk_add_root(&roots, model->responses[r].log_density, &scratch);
    const tk_ref_list nodes = tk_walk_from(&whole, roots.refs, roots.count);
    size_t kept = 0;
    for (size_t at = 0;
         at < nodes.count && found.count < MAX_RESIDUALS && kept < MAX_NODES && !arena->failed;
         at++)
        if (is_residual(graph, &graph->nodes[nodes.refs[at]])) {
            found.items[found.count] = residual_at(&part, &graph->nodes[nodes.refs[at]], arena);
            kept += found.items[found.count++].nodes.count;
        }
    arena->failed |= scratch.failed;
    tk_arena_free(&scratch);
    return found;
}

typedef struct equation {
    const tk_graph *graph;
    const residual *of;
    tk_leaves leaves;
    double *values, *unknown;
} equation;

static double value_at(const equation *self, double x)
{
    *self->unknown = x;
    tk_evaluate_nodes(self->graph, self->of->nodes, &self->leaves, self->values);
    return self->values[self->of->sides[0]] - self->values[self->of->sides[1]];
}

/* False, with the unknown as it was, if no step brings the residual nearer to zero. */
static bool solve(const equation *self)
{
    const double start = *self->unknown;
    double x = start, value = value_at(self, x);
    for (int steps = 0; steps < MAX_STEPS; steps++) {
        const double h = DIFFERENCE * (1 + fabs(x));
        double step = -value * h / (value_at(self, x + h) - value), next = NAN;
        if (!isfinite(step) || fabs(step) < SMALL_STEP * fabs(x))
            break;
        for (int halvings = 0; halvings < MAX_HALVINGS; halvings++, step /= 2)
            if (fabs(next = value_at(self, x + step)) < fabs(value))
                break;
        if (!(fabs(next) < fabs(value)))
            break;
        x += step;
        value = next;
    }
    *self->unknown = x;
    return x != start || value == 0;
}

void tk_residuals_solve(const tk_residuals *residuals, const double *const *inputs, size_t row,
                        double *values, tk_random *random, double *w)
{
    if (residuals->count == 0)
        return;
    /* One is surely solved, and the others all, some or none. */
    const size_t chosen = tk_random_index(random, residuals->count);
    const double share = (double)tk_random_index(random, 3) / 2;
    size_t used[MAX_RESIDUALS], used_count = 0;
    for (size_t r = 0; r < residuals->count; r++) {
        const residual *own = &residuals->items[r];
        const bool is_wanted = tk_random_uniform(random) < share || r == chosen;
        const size_t first = tk_random_index(random, own->coordinate_count);
        for (size_t k = 0; is_wanted && k < TRIES && k < own->coordinate_count; k++) {
            const size_t j = own->coordinates[(first + k) % own->coordinate_count];
            size_t place = 0;
            while (place < used_count && used[place] != j)
                place++;
            if (place == used_count &&
                solve(&(equation){
                    residuals->graph, own, {w, .inputs = inputs, .row = row}, values, w + j})) {
                used[used_count++] = j;
                break;
            }
        }
    }
}
