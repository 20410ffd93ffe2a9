#include "model/language/engine/plan.h"

#include "model/language/engine/algebra.h"
#include "model/language/engine/derive.h"
#include "model/language/engine/lower.h"
#include "model/language/engine/squares.h"

/* How many additions deep a row's log density is split into separate sums. */
enum { SPLIT_DEPTH = 4 };

static tk_ref sum_by_terms(tk_graph *g, tk_ref row, size_t n, unsigned depth)
{
    tk_ref rest = row;
    const tk_ref factor = tk_split_factor(g, row, &rest);
    const tk_node node = g->nodes[rest];
    if (node.varies != (TK_BY_ROW | TK_BY_POINT))
        return tk_row_sum(g, row);
    const tk_ref squares =
        node.op == TK_OP_SQUARE ? tk_sum_of_squares(g, node.operand[0], n) : TK_ZERO;
    if (squares != TK_ZERO)
        return tk_times(g, factor, squares);
    if (node.op != TK_OP_ADD || depth == 0)
        return tk_row_sum(g, row);
    const tk_ref first = sum_by_terms(g, node.operand[0], n, depth - 1);
    return tk_times(g, factor, tk_plus(g, first, sum_by_terms(g, node.operand[1], n, depth - 1)));
}

/* `densities` are the log prior and then each response's. */
static void add_gradients(const tk_ref *densities, const tk_model_graph *model, size_t n,
                          tk_arena *scratch, tk_engine_plan *plan)
{
    tk_graph *g = &plan->graph;
    const tk_ref log_prior = densities[0];
    tk_ref log_lik = TK_ZERO;
    for (size_t r = 0; r < model->response_count; r++) {
        const tk_ref row = densities[1 + r];
        plan->row_log_lik = tk_plus(g, plan->row_log_lik, row);
        log_lik = tk_plus(g, log_lik, sum_by_terms(g, row, n, SPLIT_DEPTH));
    }
    plan->with_gradient[0] = plan->with_prior_gradient[0] = log_prior;
    plan->with_gradient[1] = plan->with_prior_gradient[1] = log_lik;
    const tk_ref prior = tk_times(g, tk_leaf(g, TK_OP_ARGUMENT, TK_PRIOR_POWER), log_prior);
    const tk_ref likelihood = tk_times(g, tk_leaf(g, TK_OP_ARGUMENT, TK_LIKELIHOOD_POWER), log_lik);
    tk_derive(g, tk_plus(g, prior, likelihood), scratch, plan->with_gradient + 2, NULL);
    tk_derive(g, prior, scratch, plan->with_prior_gradient + 2, NULL);
}

tokui_status tk_engine_plan_make(const tk_model_graph *model, size_t n, tk_arena *arena,
                                 tk_engine_plan *plan, tokui_error *err)
{
    tk_arena scratch = {0};
    *plan = (tk_engine_plan){.with_gradient = TK_NEW(arena, tk_ref, model->dim + 2),
                             .with_prior_gradient = TK_NEW(arena, tk_ref, model->dim + 2),
                             .outputs = TK_NEW(arena, tk_ref, model->output_count)};
    const size_t first_output = 1 + model->response_count;
    const tk_ref_list roots = {first_output + model->output_count,
                               TK_NEW(&scratch, tk_ref, first_output + model->output_count)};
    if (tk_graph_init(&plan->graph, arena) && !scratch.failed) {
        roots.refs[0] = model->log_prior;
        for (size_t r = 0; r < model->response_count; r++)
            roots.refs[1 + r] = model->responses[r].log_density;
        for (size_t i = 0; i < model->output_count; i++)
            roots.refs[first_output + i] = model->outputs[i].ref;
        tk_lower(&model->graph, roots, NULL, &plan->graph, &scratch);
        for (size_t i = 0; i < model->output_count; i++)
            plan->outputs[i] = roots.refs[first_output + i];
        add_gradients(roots.refs, model, n, &scratch, plan);
    }
    const bool failed = scratch.failed;
    tk_arena_free(&scratch);
    return failed ? tk_no_memory(err) : tk_graph_status(&plan->graph, model->name, err);
}
