/* `param` lines: from unconstrained coordinates to the prior's support, with the Jacobian. */
#include <math.h>
#include <string.h>

#include "base/special.h"
#include "model/language/compile/compiler.h"
#include "model/language/graph/draw.h"

static tk_shape declared_shape(tk_compiler *c, const tk_expr *left)
{
    tk_shape shape = {0};
    if (left->kind != TK_EXPR_INDEX)
        return shape;
    if (left->count < 2 || left->count > 3)
        tk_refuse(c, left->at, "a parameter has one size, as in b[3] or b[group], or two");
    for (const tk_expr *size = left->first->next; size && !tk_failed(c); size = size->next) {
        const tk_ref ref = tk_compile_scalar(c, size, "a size");
        const char *column = tk_plain_column(c, ref);
        const tk_input *coded = tk_levels_input(c, ref);
        tk_axis *axis = &shape.axes[shape.rank++];
        if (column)
            *axis = tk_levels_axis(c, size->at, column);
        else if (coded)
            *axis = (tk_axis){coded->levels->count, coded->levels, .column = coded->name};
        else
            axis->length = tk_whole_number(c, size->at, ref, TK_MAX_PARAMETERS, "a size");
    }
    return shape;
}

static unsigned dist_varies(const tk_compiler *c, const tk_dist *dist)
{
    unsigned varies = tk_varies(c->graph, dist->low) | tk_varies(c->graph, dist->high);
    for (size_t k = 0; k < dist->count; k++)
        varies |= tk_varies(c->graph, dist->arguments[k]) |
                  (dist->components ? dist_varies(c, &dist->components[k]) : 0);
    return varies;
}

static void refuse_rows(tk_compiler *c, const tk_dist *dist)
{
    if (dist_varies(c, dist) & TK_BY_ROW)
        tk_refuse(c, c->statement->right->at,
                  "a prior cannot change from row to row; take one number from a column "
                  "with mean(x) or sd(x), or one a level with by_level(x, group)");
}

static void check_prior(tk_compiler *c, const tk_statement *statement, tk_shape shape,
                        const tk_dists *dists)
{
    const size_t at = statement->right->at;
    const bool is_simplex = dists->items->distribution->form == TK_FORM_DIRICHLET;
    if (tk_dist_is_user_defined(dists->items))
        tk_refuse(c, at,
                  "a prior must be a named distribution, which can be drawn from; write the "
                  "parameter as a function of one that has such a prior");
    if (dists->items->is_discrete)
        tk_refuse(c, at,
                  "a parameter must be continuous; sum a discrete one out with mixture(...)");
    for (size_t i = 0; i < dists->count; i++)
        refuse_rows(c, &dists->items[i]);
    if (statement->is_ordered && (shape.rank == 0 || is_simplex))
        tk_refuse(c, statement->left->at, "only a vector that is not a simplex can be ordered");
    shape.rank -= is_simplex;
    if (dists->shape.rank > shape.rank)
        tk_refuse(c, at, "the prior's arguments make %s, but '%s' is declared as %s",
                  tk_shape_words(c, dists->shape), statement->name, tk_shape_words(c, shape));
    tk_broadcast(c, at, shape, dists->shape);
}

static tk_ref element(tk_compiler *c, tk_ref transform, unsigned range)
{
    return tk_graph_add(c->graph, (tk_node){.op = TK_OP_PARAMETER,
                                            .range = (uint8_t)range,
                                            .operand = {transform},
                                            .index = (uint32_t)c->parameter_elements++});
}

static tk_ref bounded_formula(tk_compiler *c, const char *text, const tk_ref *arguments)
{
    static const char *const NAMES[] = {"low", "high", NULL};
    return tk_substitute(c->graph, tk_compile_formula(c, text, NAMES), arguments);
}

/* The same map as tk_constrain, of `y`. */
static tk_ref constrain(tk_compiler *c, tk_ref y, tk_ref low, tk_ref high, tk_ref *log_jacobian)
{
    static const char *const MAPS[4][2] = {
        {"y", "0"},
        {"low + exp(y)", "y"},
        {"high - exp(y)", "y"},
        {"low + (high - low) * inv_logit(y)", "log(high - low) + y - 2 * log1p_exp(y)"}};
    tk_graph *g = c->graph;
    const char *const *map =
        MAPS[!tk_equals(g, low, -INFINITY) + 2 * !tk_equals(g, high, INFINITY)];
    const tk_ref arguments[] = {y, low, high};
    const unsigned range =
        (tk_binary(g, TK_OP_LESS_EQUAL, TK_ZERO, low) == TK_ONE ? TK_POSITIVE : 0) |
        (tk_binary(g, TK_OP_LESS_EQUAL, high, TK_ONE) == TK_ONE ? TK_BELOW_ONE : 0);
    *log_jacobian = bounded_formula(c, map[1], arguments);
    return element(c, bounded_formula(c, map[0], arguments), range);
}

/* Breaks a stick, in logarithms so that tiny weights keep their digits. At 0 all are equal. */
static tk_ref constrain_simplex(tk_compiler *c, size_t width, tk_ref *elements)
{
    tk_graph *g = c->graph;
    tk_ref log_stick = TK_ZERO, log_jacobian = TK_ZERO;
    for (size_t k = 0; k < width; k++) {
        tk_ref log_piece = log_stick;
        if (k + 1 < width) {
            const tk_ref u = tk_leaf(g, TK_OP_COORDINATE, c->model->dim++);
            const tk_ref odds =
                tk_binary(g, TK_OP_SUBTRACT, u, tk_constant(g, log((double)(width - 1 - k))));
            log_stick = tk_binary(g, TK_OP_SUBTRACT, log_stick, tk_unary(g, TK_OP_SOFTPLUS, odds));
            log_piece = tk_binary(g, TK_OP_ADD, log_stick, odds);
        }
        log_jacobian = tk_binary(g, TK_OP_ADD, log_jacobian, log_piece);
        elements[k] = element(c, tk_unary(g, TK_OP_EXP, log_piece),
                              width > 1 ? TK_POSITIVE | TK_BELOW_ONE : TK_POSITIVE);
    }
    return log_jacobian;
}

static void note_improper(tk_compiler *c, const char *reason)
{
    if (!c->model->improper)
        c->model->improper =
            tk_arena_printf(c->arena, "the prior of '%s' %s", c->statement->name, reason);
}

static bool same_dist(tk_compiler *c, const tk_dist *a, const tk_dist *b)
{
    const tk_ref y = tk_leaf(c->graph, TK_OP_ARGUMENT, 0);
    return a->low == b->low && a->high == b->high &&
           tk_dist_density(c, a, &y) == tk_dist_density(c, b, &y);
}

/* Sorting identical draws multiplies the density by the number of their orders. */
static tk_ref compile_element(tk_compiler *c, const tk_parameter *p, size_t i, tk_ref *elements)
{
    tk_graph *g = c->graph;
    const tk_dist *dist = &p->dists[i % p->dist_count];
    tk_ref low = dist->low, log_density = TK_ZERO, valid = dist->is_valid;
    const size_t place = p->is_ordered ? i % p->width : 0;
    const bool is_alike = place > 0 && same_dist(c, dist, &p->dists[(i - 1) % p->dist_count]);
    if (place > 0)
        low = is_alike ? elements[i - 1] : tk_extreme(c, TK_OP_MAX, low, elements[i - 1]);
    if (place > 0 && !is_alike)
        note_improper(c,
                      "is ordered with unequal arguments, so its normalising constant is unknown");
    tk_ref y = tk_leaf(g, TK_OP_COORDINATE, c->model->dim++), location = TK_ZERO, scale = TK_ONE;
    const bool is_hierarchical =
        !p->is_ordered && tk_dist_is_hierarchical(g, dist, &location, &scale);
    const bool is_non_centred = is_hierarchical && c->text->is_non_centred;
    c->model->hierarchical_count += is_hierarchical;
    c->model->is_non_centred |= is_non_centred;
    if (is_non_centred)
        y = tk_binary(g, TK_OP_ADD, location, tk_binary(g, TK_OP_MULTIPLY, scale, y));
    elements[i] = constrain(c, y, low, dist->high, &log_density);
    if (is_non_centred)
        log_density = tk_binary(g, TK_OP_ADD, log_density, tk_unary(g, TK_OP_LOG, scale));
    const bool is_flat = dist->distribution->form == TK_FORM_FLAT;
    if (is_flat)
        note_improper(c, "is flat");
    else if (is_alike)
        log_density = tk_binary(g, TK_OP_ADD, log_density, tk_constant(g, log((double)place + 1)));
    if (dist->components)
        valid = tk_both(c, valid, tk_dist_supports(c, dist, elements[i]));
    return tk_guard(c, valid,
                    tk_binary(g, TK_OP_ADD, log_density, tk_dist_density(c, dist, &elements[i])));
}

static tk_ref compile_simplex(tk_compiler *c, const tk_parameter *p, size_t row, tk_ref *elements)
{
    const tk_dist *dist = &p->dists[row % p->dist_count];
    const tk_ref log_jacobian = constrain_simplex(c, p->width, elements + row * p->width);
    return tk_guard(c, dist->is_valid,
                    tk_binary(c->graph, TK_OP_ADD, log_jacobian,
                              tk_dist_density(c, dist, elements + row * p->width)));
}

static tk_parameter start_parameter(tk_compiler *c, size_t count, size_t width, tk_dist *dists,
                                    size_t dist_count)
{
    return (tk_parameter){.count = count,
                          .width = width,
                          .first_coordinate = c->model->dim,
                          .first_node = (tk_ref)c->graph->count,
                          .dists = dists,
                          .dist_count = dist_count,
                          .is_ordered = c->statement->is_ordered,
                          .levels = {c->declared.axes[0].levels, c->declared.axes[1].levels}};
}

static void finish_parameter(tk_compiler *c, tk_parameter p, tk_ref log_prior)
{
    const size_t count = c->model->parameter_count;
    const char *last = count > 0 ? c->model->parameters[count - 1].name : NULL;
    const char *name = c->statement->name;
    p.name = last && strcmp(last, name) == 0 ? last : tk_arena_strdup(c->arena, name);
    p.log_prior = log_prior;
    (void)TK_PUSH(&c->scratch, c->prior_terms, c->prior_term_count, log_prior);
    (void)TK_PUSH(c->arena, c->model->parameters, c->model->parameter_count, p);
}

tk_ref tk_add_parameter(tk_compiler *c, tk_dist *dist)
{
    const tk_parameter p = start_parameter(c, 1, 1, dist, 1);
    tk_ref value = TK_ZERO;
    refuse_rows(c, dist);
    finish_parameter(c, p, compile_element(c, &p, 0, &value));
    return value;
}

static tk_ref take_element(tk_compiler *c, const tk_joint_element *element, const void *context)
{
    (void)context;
    return tk_add_parameter(c, element->dist);
}

static tk_value compile_elements(tk_compiler *c, const tk_statement *statement, tk_shape shape)
{
    const size_t width = shape.rank > 0 ? shape.axes[shape.rank - 1].length : 0;
    const tk_dists dists = tk_compile_dists(c, statement->right, width);
    if (dists.count > 0 && !tk_failed(c))
        check_prior(c, statement, shape, &dists);
    tk_value value = tk_value_new(c, shape);
    if (dists.count == 0 || tk_failed(c))
        return value;
    const tk_parameter p =
        start_parameter(c, value.count, tk_max_size(width, 1), dists.items, dists.count);
    value.is_simplex = dists.items->distribution->form == TK_FORM_DIRICHLET;
    const tk_value terms = tk_value_vector(c, value.is_simplex ? p.count / p.width : p.count);
    for (size_t i = 0; i < terms.count && !tk_failed(c); i++)
        terms.refs[i] = value.is_simplex ? compile_simplex(c, &p, i, value.refs)
                                         : compile_element(c, &p, i, value.refs);
    finish_parameter(c, p, tk_reduce(c->graph, TK_OP_ADD, terms.refs, terms.count));
    return value;
}

tk_value tk_compile_parameter(tk_compiler *c, const tk_statement *statement)
{
    const tk_shape shape = c->declared = declared_shape(c, statement->left);
    const tk_expr *prior = statement->right;
    size_t count = 1;
    for (size_t axis = 0; axis < shape.rank; axis++)
        count *= shape.axes[axis].length;
    c->declared_elements += count;
    if (c->declared_elements > TK_MAX_PARAMETERS)
        tk_refuse(c, statement->left->at, "this brings the parameters to %zu; the limit is %d",
                  c->declared_elements, TK_MAX_PARAMETERS);
    const tk_distribution *d = tk_called_distribution(c, prior);
    const bool is_whole = d && prior->kind == TK_EXPR_CALL && !statement->is_ordered;
    if (is_whole && d->form == TK_FORM_MULTI_NORMAL)
        return tk_compile_multi_normal(c, prior, shape, take_element, NULL);
    if (is_whole && d->form == TK_FORM_CORRELATION)
        return tk_compile_correlation(c, prior, shape);
    return compile_elements(c, statement, shape);
}
