#include "model/language/scalar_distribution.h"

#include "model/language/compile/compile.h"
#include "model/language/graph/draw.h"
#include "model/language/graph/walk.h"

tokui_status tk_scalar_distribution_parse(const char *name, const char *text, tk_arena *arena,
                                          tk_scalar_distribution **scalar, tokui_error *err)
{
    tk_scalar_distribution *self = TK_NEW(arena, tk_scalar_distribution, 1);
    if (!self)
        return tk_no_memory(err);
    TK_TRY(tk_compile_distribution(&(tk_source){name, text}, arena, &self->model, err));
    const tk_graph *graph = &self->model.graph;
    tk_walk walk = {.graph = graph, .arena = arena};
    self->dist = &self->model.responses->dist;
    self->density_nodes = tk_walk_from(&walk, &self->model.responses->log_density, 1);
    self->values = walk.values;
    if (!self->values)
        return tk_no_memory(err);
    for (size_t ref = 0; ref < graph->count; ref++)
        self->values[ref] = graph->nodes[ref].value;
    *scalar = self;
    return TOKUI_OK;
}

double tk_scalar_distribution_log_density(tk_scalar_distribution *scalar, double x)
{
    const double *const inputs[] = {&x};
    tk_evaluate_nodes(&scalar->model.graph, scalar->density_nodes, &(tk_leaves){.inputs = inputs},
                      scalar->values);
    return scalar->values[scalar->model.responses->log_density];
}

double tk_scalar_distribution_draw(const tk_scalar_distribution *scalar, tk_random *random)
{
    return tk_dist_draw(&scalar->model.graph, scalar->dist, scalar->values, random);
}
