/* Whether parameters at infinity might outweigh the zeros of K.
 *
 * Far out, K and the priors of other parameters change as powers of a parameter, or exponentially
 * if it is inside a function. A tail that falls faster than that adds less to Z(n) than any power
 * of n. Nor can a parameter be far if some generator has it alone. */
#include "ideal/parameters.h"

typedef struct occurrence {
    bool occurs, is_alone, has_calls;
} occurrence;

static occurrence find_in(tk_terms *terms, tk_term whole, tk_term parameter)
{
    const tk_term_list parts = tk_term_parts(terms, &whole, 1, parameter);
    occurrence found = {.is_alone = true};
    for (size_t k = 0; k < parts.count; k++) {
        const tk_term_node *node = &terms->nodes[parts.items[k]];
        found.occurs |= parts.items[k] == parameter;
        if (parts.items[k] == parameter || !(node->contents & TK_OF_PARAMETERS))
            continue;
        found.is_alone &= node->op != TK_FORMULA_VARIABLE;
        found.has_calls |= node->op >= TK_FORMULA_EXP && node->op != TK_FORMULA_SQRT &&
                           node->op != TK_FORMULA_RELU;
    }
    tk_arena_release(terms->arena, parts.items);
    return found;
}

static tk_tail heaviest_harmless_tail(const tk_ideal *ideal, tk_term parameter)
{
    tk_tail harmless = TK_TAIL_POLYNOMIAL;
    for (size_t i = 0; i < ideal->count + ideal->prior_arguments.count; i++) {
        const bool is_generator = i < ideal->count;
        const tk_term whole = is_generator ? ideal->generators[i].term
                                           : ideal->prior_arguments.items[i - ideal->count];
        const occurrence found = find_in(ideal->terms, whole, parameter);
        if (found.occurs && is_generator && found.is_alone && !found.has_calls)
            return TK_TAIL_POLYNOMIAL;
        if (found.occurs && harmless != TK_TAIL_LIGHT)
            harmless = found.has_calls ? TK_TAIL_LIGHT : TK_TAIL_EXPONENTIAL;
    }
    return harmless;
}

/* A scale or a rate that is a parameter makes the marginal tail heavier. */
static tk_tail marginal_tail(const tk_graph *graph, const tk_dist *dist)
{
    const tk_tail tail = tk_tail_of(graph, dist);
    const bool is_bounded =
        !tk_equals(graph, dist->low, -INFINITY) && !tk_equals(graph, dist->high, INFINITY);
    if (is_bounded || dist->count == 0 || !tk_varies(graph, dist->arguments[dist->count - 1]))
        return tail;
    return tail == TK_TAIL_LIGHT ? TK_TAIL_EXPONENTIAL : TK_TAIL_POLYNOMIAL;
}

const char *tk_find_heavy_tail(const tk_ideal *ideal, const tk_elements *elements)
{
    for (size_t v = 0; v < elements->count; v++) {
        const tk_tail tail = marginal_tail(&elements->model->graph, elements->items[v].dist);
        if (tail != TK_TAIL_LIGHT && tail > heaviest_harmless_tail(ideal, ideal->parameters[v]))
            return elements->items[v].name;
    }
    return NULL;
}
