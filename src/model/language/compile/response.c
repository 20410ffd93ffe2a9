/* `column ~ distribution` lines. */
#include <math.h>

#include "model/language/compile/compiler.h"
#include "model/language/graph/draw.h"

static void describe_end(const tk_compiler *c, tk_ref end, const char *otherwise, char *words)
{
    if (tk_is_constant(c->graph, end))
        snprintf(words, 32, "%.15g", c->graph->nodes[end].value);
    else
        snprintf(words, 32, "%s", otherwise);
}

/* Refuses data that no value of the parameters could explain, and returns the rest of the test. */
static tk_ref require_support(tk_compiler *c, size_t at, const tk_dist *dist, tk_ref y)
{
    tk_graph *g = c->graph;
    const char *name = dist->distribution->name;
    const tk_ref all = tk_dist_supports(c, dist, y);
    if (dist->is_discrete)
        tk_require(c, at, tk_is_whole(c, y), y, "%s needs a whole number", name);
    for (int upper = 0; upper < 2; upper++) {
        const tk_ref end = upper ? dist->high : dist->low;
        const bool open =
            dist->distribution->is_open && end == (upper ? dist->whole_high : dist->whole_low);
        char words[32];
        describe_end(c, end, upper ? "this row's upper end" : "this row's lower end", words);
        tk_require(
            c, at,
            tk_binary(g, open ? TK_OP_LESS : TK_OP_LESS_EQUAL, upper ? y : end, upper ? end : y), y,
            "%s needs a value %s %s", name,
            upper ? (open ? "below" : "of at most") : (open ? "above" : "of at least"), words);
    }
    return dist->components || tk_varies(g, all) & TK_BY_POINT
               ? tk_require(c, at, all, y, "the mixture needs a value in some component's support")
               : TK_ONE;
}

static bool is_categorical(const tk_dist *dist)
{
    return dist->distribution->form == TK_FORM_CATEGORICAL ||
           dist->distribution->form == TK_FORM_CATEGORICAL_LOGIT;
}

static bool has_labels(const tk_compiler *c, const tk_dist *dist)
{
    for (size_t k = 1; dist->components && k < dist->count; k++) {
        const tk_dist *a = &dist->components[k - 1], *b = &dist->components[k];
        for (size_t i = 0; a->distribution == b->distribution && i < a->count && i < b->count; i++)
            if (a->arguments[i] != b->arguments[i] && tk_varies(c->graph, a->arguments[i]) &
                                                          tk_varies(c->graph, b->arguments[i]) &
                                                          TK_BY_POINT)
                return true;
    }
    return false;
}

static bool same_column(const tk_input *a, const tk_input *b)
{
    return a->is_given == b->is_given && strcmp(a->name, b->name) == 0;
}

/* 1 in the rows where a continuous distribution with extra zeros has one. */
static tk_ref is_extra_zero(tk_compiler *c, const tk_dist *dist, tk_ref y)
{
    return dist->components && dist->components->is_discrete != dist->is_discrete
               ? tk_binary(c->graph, TK_OP_EQUAL, y, TK_ZERO)
               : TK_ZERO;
}

/* A code for the kind of event that a row's likelihood is of, and 0 for an ordinary row. Models can
 * be ranked only if their rows' codes agree. */
static tk_ref outcome_of(tk_compiler *c, const tk_dist *dist, const tk_transform *transform,
                         const tk_censoring *censoring, tk_ref y)
{
    static const char *const NAMES[] = {"is_condition", "is_zero", "is_right", "is_left",
                                        "is_between",   "own",     NULL};
    const tk_ref formula = tk_compile_formula(c,
                                              "(is_condition ? 1 + y : 0) + 3 * is_zero + 4 * "
                                              "is_right + 5 * is_left + 6 * is_between + own",
                                              NAMES);
    return tk_substitute(c->graph, formula,
                         (tk_ref[]){y, transform->is_condition ? TK_ONE : TK_ZERO,
                                    is_extra_zero(c, dist, y), censoring->is_right,
                                    censoring->is_left, censoring->is_between,
                                    dist->is_discrete ? TK_ZERO : transform->outcome});
}

/* `vector` is what the distribution's density takes: y, or a dirichlet's shares; or NULL for no
 * density. */
static tk_response *add_response(tk_compiler *c, size_t at, const tk_dist *dist, tk_ref y,
                                 const tk_ref *vector)
{
    tk_model_graph *model = c->model;
    tk_graph *g = c->graph;
    const tk_transform t = tk_find_transform(c, at, y);
    if (tk_failed(c))
        return NULL;
    const size_t input = g->nodes[t.column].index;
    for (size_t r = 0; r < model->response_count; r++)
        if (same_column(&model->inputs[model->responses[r].input], &model->inputs[input]))
            tk_refuse(c, at, "'%s' already has a distribution", model->inputs[input].name);
    if (t.is_condition && !dist->is_discrete)
        tk_refuse(c, at, "a condition is 1 or 0, so its distribution is one such as bernoulli");
    const tk_censoring censoring = tk_censoring_of(c, dist, &t, y);
    c->is_exempt = tk_binary(g, TK_OP_SUBTRACT, TK_ONE, censoring.is_exact);
    const tk_ref holds = is_categorical(dist) ? TK_ONE : require_support(c, at, dist, y);
    c->is_exempt = TK_ZERO;
    const tk_ref log_jacobian =
        dist->is_discrete
            ? TK_ZERO
            : tk_ternary(g, TK_OP_SELECT, is_extra_zero(c, dist, y), TK_ZERO, t.log_jacobian);
    tk_ref density = tk_guard(c, holds, log_jacobian);
    if (vector)
        density = tk_binary(g, TK_OP_ADD, density,
                            tk_guard(c, dist->is_valid, tk_dist_density(c, dist, vector)));
    const tk_response response = {.input = input,
                                  .dist = *dist,
                                  .at = at,
                                  .log_density = tk_censor(c, &censoring, dist, density),
                                  .restore = t.restore,
                                  .outcome = outcome_of(c, dist, &t, &censoring, y),
                                  .is_censored = censoring.is_exact != TK_ONE || t.is_condition};
    if (tk_failed(c) || !TK_PUSH(c->arena, model->responses, model->response_count, response))
        return NULL;
    return &model->responses[model->response_count - 1];
}

static void compile_composition(tk_compiler *c, size_t at, const tk_dist *dist, const tk_value *y)
{
    tk_graph *g = c->graph;
    const tk_ref total = tk_reduce(g, TK_OP_ADD, dist->arguments, dist->count);
    for (size_t k = 0; k < y->count; k++) {
        tk_response *response = add_response(c, at, dist, y->refs[k], k == 0 ? y->refs : NULL);
        if (!response)
            return;
        if (g->nodes[y->refs[k]].op != TK_OP_INPUT)
            tk_refuse(c, at, "dirichlet takes columns of shares as they stand");
        response->part = k;
        response->mean = tk_binary(g, TK_OP_DIVIDE, dist->arguments[k], total);
    }
    tk_require_unit_sum(c, at, y->refs, y->count, "the shares");
}

static void check_shapes(tk_compiler *c, const tk_expr *right, const tk_value *y,
                         const tk_dists *dists)
{
    const tk_axis axis = dists->shape.axes[0];
    const tk_form form = dists->items->distribution->form;
    if (form == TK_FORM_FLAT)
        tk_refuse(c, right->at, "flat() is only a prior");
    if (dists->count == 1)
        return;
    if (form == TK_FORM_DIRICHLET || y->shape.rank == 2)
        tk_refuse(c, right->at, "a response is a column or a list of columns, not a matrix");
    else if (y->shape.rank == 0 && axis.levels)
        tk_refuse(c, right->at,
                  "the arguments make %s, but each row needs one number; index them, "
                  "as in theta[%s]",
                  tk_shape_words(c, dists->shape), axis.column);
    else if (y->shape.rank < dists->shape.rank)
        tk_refuse(c, right->at,
                  "the arguments make %s, but the response is %s; use an index, "
                  "sum(...), dot(...) or mixture(w, ...)",
                  tk_shape_words(c, dists->shape), tk_shape_words(c, y->shape));
    tk_broadcast(c, right->at, y->shape, dists->shape);
}

static tk_ref take_element(tk_compiler *c, const tk_joint_element *element, const void *context)
{
    const tk_value *all = context;
    const tk_ref y = all->refs[element->index];
    tk_response *response = add_response(c, c->statement->left->at, element->dist, y, &y);
    if (!response)
        return y;
    response->mean = element->mean;
    response->element = element->index % all->shape.axes[all->shape.rank - 1].length;
    response->covariances = tk_arena_copy(c->arena, element->row, response->element + 1, sizeof y);
    response->is_factor = element->is_factor;
    return y;
}

static tk_ref category_of(tk_compiler *c, size_t at, const tk_dists *dists, tk_ref y)
{
    const char *column = tk_plain_column(c, y);
    if (dists->is_ordinal && column && tk_is_text_column(c, column))
        tk_refuse(c, at, "text has no order; give it one, as in levels(%s, \"low\", \"high\")",
                  column);
    return tk_position(c, at, dists->categories, y);
}

void tk_compile_response(tk_compiler *c, const tk_statement *statement)
{
    const size_t at = statement->left->at;
    const tk_value y = tk_compile_expr(c, statement->left);
    const tk_distribution *d = tk_called_distribution(c, statement->right);
    const tk_expr *const *clauses = statement->clauses;
    if (y.count > 1 &&
        (clauses[TK_RIGHT_CENSORED] || clauses[TK_LEFT_CENSORED] || clauses[TK_UPPER_END]))
        tk_refuse(c, at, "a censored response has a line of its own");
    if (d && d->form == TK_FORM_MULTI_NORMAL && statement->right->kind == TK_EXPR_CALL) {
        tk_compile_multi_normal(c, statement->right, y.shape, take_element, &y);
        return;
    }
    const tk_dists dists = tk_compile_dists(c, statement->right, y.shape.rank == 1 ? y.count : 0);
    if (dists.count > 0)
        check_shapes(c, statement->right, &y, &dists);
    if (dists.count == 0 || tk_failed(c))
        return;
    if (dists.items->distribution->form == TK_FORM_DIRICHLET) {
        compile_composition(c, at, dists.items, &y);
        return;
    }
    for (size_t i = 0; i < y.count; i++) {
        const tk_dist *dist = &dists.items[i % dists.count];
        const tk_ref value =
            is_categorical(dist) ? category_of(c, at, &dists, y.refs[i]) : y.refs[i];
        tk_response *response = add_response(c, at, dist, value, &value);
        if (!response)
            return;
        response->mean = tk_dist_mean(c, dist);
        c->model->has_labels |= has_labels(c, dist);
    }
}

/* A joint density needs each response to depend on earlier ones only. */
static void check_needs(tk_compiler *c, size_t r, bool *is_needed)
{
    const tk_response *response = &c->model->responses[r];
    tk_ref_list roots = {0};
    tk_add_dist_roots(&roots, &response->dist, &c->scratch);
    const tk_ref_list nodes = tk_walk_from(&c->walk, roots.refs, roots.count);
    for (size_t at = 0; at < nodes.count && !tk_failed(c); at++) {
        const tk_node *node = &c->graph->nodes[nodes.refs[at]];
        const tk_input *input = node->op == TK_OP_INPUT ? &c->model->inputs[node->index] : NULL;
        if (input && input->response > 0 && input->response <= r)
            is_needed[input->response - 1] = true;
        else if (input && input->response == r + 1 && !tk_dist_is_user_defined(&response->dist))
            tk_refuse(c, response->at, "the distribution of '%s' depends on that column itself",
                      input->name);
        else if (input && input->response > r + 1)
            tk_refuse(c, response->at,
                      "this depends on '%s', so it must come after that column's "
                      "own distribution",
                      input->name);
    }
    tk_spend_elements(c, nodes.count);
}

/* A missing response that no other depends on integrates to 1, so its row has the log density 0. */
static void allow_gaps(tk_compiler *c, size_t r)
{
    tk_model_graph *model = c->model;
    tk_response *response = &model->responses[r];
    const tk_input *own = &model->inputs[response->input];
    size_t column = 0;
    if (!c->frame || own->may_be_infinite ||
        response->dist.distribution->form == TK_FORM_DIRICHLET ||
        tk_table_find(c->table, own->name, &column, NULL) != TOKUI_OK)
        return;
    for (size_t i = 0; i < c->frame->n && !response->has_gaps; i++)
        response->has_gaps = tk_table_is_missing(c->table, tk_frame_row(c->frame, i), column);
    if (!response->has_gaps)
        return;
    for (size_t i = 0; i < model->input_count; i++)
        model->inputs[i].may_be_missing |= model->inputs[i].response == r + 1;
    const tk_ref y = tk_leaf(c->graph, TK_OP_INPUT, response->input);
    response->log_density =
        tk_ternary(c->graph, TK_OP_SELECT, tk_binary(c->graph, TK_OP_EQUAL, y, y),
                   response->log_density, TK_ZERO);
}

void tk_link_responses(tk_compiler *c)
{
    tk_model_graph *model = c->model;
    for (size_t r = 0; r < model->response_count; r++)
        for (size_t i = 0; i < model->input_count; i++)
            if (same_column(&model->inputs[i], &model->inputs[model->responses[r].input]))
                model->inputs[i].response = r + 1;
    bool *is_needed = TK_NEW(&c->scratch, bool, model->response_count);
    for (size_t r = 0; r < model->response_count && !tk_failed(c); r++)
        check_needs(c, r, is_needed);
    for (size_t r = 0; r < model->response_count && !tk_failed(c); r++)
        if (is_needed[r] && model->responses[r].is_censored)
            tk_refuse(
                c, model->responses[r].at,
                "this is censored or a condition, so no later response can depend on its value");
        else if (!is_needed[r])
            allow_gaps(c, r);
}
