/* Changes of coordinates that leave fewer functions for the algebra. The pair does not depend on
 * the coordinates, once the prior has the Jacobian.
 *
 *   exp(a + b)     is exp(a) exp(b), and exp(log(a)) is a, so a softmax is a ratio
 *   sqrt(v)        v = u^2 for u >= 0, and the prior v^h becomes u^(2h + 1)
 *   v^2            is a coordinate u >= 0 of a global ideal, if v occurs nowhere else, and the
 *                  prior |v|^h becomes u^((h - 1)/2)
 *   g(c v + d)     is a coordinate in v's place, if g' > 0 and v occurs nowhere else; and so is
 *                  any such function of an input */
#include <stdlib.h>

#include "ideal/ideal.h"

enum { MAX_MULTIPLE = 8, MAX_SUMMANDS = 1000 };

/* exp of a sum, as a product times exp of the summands that have inputs. */
typedef struct exponential {
    tk_term product, rest;
    int summands_left;
    bool widens_domain; /* a logarithm has gone whose argument may be below 0 */
} exponential;

static void add_summand(tk_terms *terms, tk_term multiple, tk_term term, exponential *found)
{
    const tk_term_node node = terms->nodes[term];
    const tk_fraction times = terms->nodes[multiple].fraction;
    const bool is_whole = tk_term_is_fraction(terms, multiple) && times.denominator == 1 &&
                          llabs(times.numerator) <= MAX_MULTIPLE;
    tk_term factor = TK_NO_TERM;
    if (node.op == TK_FORMULA_ADD && found->summands_left-- > 0) {
        add_summand(terms, multiple, node.a, found);
        add_summand(terms, multiple, node.b, found);
    } else if (node.op == TK_FORMULA_MULTIPLY && tk_term_is_fraction(terms, node.a)) {
        add_summand(terms, tk_term_multiply(terms, multiple, node.a), node.b, found);
    } else if (node.op == TK_FORMULA_NUMBER && term != TK_TERM_ONE && !node.digits) {
        add_summand(terms, tk_term_multiply(terms, multiple, term), TK_TERM_ONE, found);
    } else if (is_whole && node.op == TK_FORMULA_LOG1P) {
        factor = tk_term_add(terms, TK_TERM_ONE, node.a);
        found->widens_domain |= !tk_term_is_nonnegative(terms, factor);
    } else if (is_whole && node.op == TK_FORMULA_SOFTPLUS) {
        factor = tk_term_add(terms, TK_TERM_ONE, tk_term_call(terms, TK_FORMULA_EXP, node.a));
    } else if (node.contents & TK_OF_INPUTS) {
        found->rest = tk_term_add(terms, found->rest, tk_term_multiply(terms, multiple, term));
    } else if (is_whole) {
        factor = tk_term_call(terms, TK_FORMULA_EXP, term);
    } else {
        const bool is_negative = tk_term_span(terms, multiple).high < 0;
        const tk_term size = is_negative ? tk_term_negate(terms, multiple) : multiple;
        const tk_term own =
            tk_term_call(terms, TK_FORMULA_EXP, tk_term_multiply(terms, size, term));
        found->product = is_negative ? tk_term_divide(terms, found->product, own)
                                     : tk_term_multiply(terms, found->product, own);
    }
    if (factor != TK_NO_TERM)
        found->product = tk_term_multiply(terms, found->product,
                                          tk_term_power(terms, factor, (int)times.numerator));
}

static tk_term expand_call(tk_terms *terms, tk_term term, void *context)
{
    const tk_term_node node = terms->nodes[term],
                       argument = terms->nodes[node.op >= TK_FORMULA_EXP ? node.a : term];
    exponential found = {TK_TERM_ONE, TK_TERM_ZERO, MAX_SUMMANDS, false};
    tk_ideal *ideal = context; /* or NULL */
    if (node.op == TK_FORMULA_SQRT && argument.op == TK_FORMULA_MULTIPLY &&
        tk_term_is_nonnegative(terms, argument.a) && tk_term_is_nonnegative(terms, argument.b)) {
        const tk_term first = expand_call(terms, tk_term_call(terms, node.op, argument.a), NULL);
        return tk_term_multiply(terms, first,
                                expand_call(terms, tk_term_call(terms, node.op, argument.b), NULL));
    }
    if (node.op != TK_FORMULA_EXP)
        return term;
    add_summand(terms, TK_TERM_ONE, node.a, &found);
    if (ideal && ideal->is_global)
        ideal->has_false_zeros |= found.widens_domain;
    return tk_term_multiply(terms, found.product, tk_term_call(terms, TK_FORMULA_EXP, found.rest));
}

void tk_expand_exponentials(tk_ideal *ideal)
{
    tk_ideal_rewrite(ideal, &(tk_rewriting){.rule = expand_call, .context = ideal});
}

static tk_term round_constant(tk_terms *terms, tk_term term, void *context)
{
    enum { DIGITS = 4 };
    const tk_term_node node = terms->nodes[term];
    (void)context;
    if (node.op < TK_FORMULA_EXP || node.contents & TK_OF_VARIABLES)
        return term;
    return tk_term_of_double(terms, tk_round_to_digits(node.value.span.low, DIGITS));
}

void tk_round_constants(tk_ideal *ideal)
{
    tk_ideal_rewrite(ideal, &(tk_rewriting){.rule = round_constant});
}

/* The call's value at the point, or TK_NO_TERM. */
static tk_term value_at_point(tk_terms *terms, tk_term call, tk_term unknown)
{
    const tk_term at = tk_unknown_of(terms, unknown)->coordinate.at;
    if (at == TK_NO_TERM)
        return TK_NO_TERM;
    tk_rewrite_all(terms, &(tk_rewriting){1, &unknown, &at, .rule = expand_call}, &call, 1);
    return call;
}

/* The call becomes the coordinate `u`, and the old one `inverse`. */
static void substitute(tk_ideal *ideal, tk_term call, tk_term u, tk_term old, tk_term inverse)
{
    ideal->terms->nodes[u].is_positive |= tk_term_is_positive(ideal->terms, call);
    tk_ideal_rewrite(ideal,
                     &(tk_rewriting){2, (tk_term[]){call, old}, .to = (tk_term[]){u, inverse}});
}

static bool take_square_root(tk_ideal *ideal, tk_term call)
{
    tk_terms *terms = ideal->terms;
    const tk_term v = terms->nodes[call].a;
    if (terms->nodes[call].op != TK_FORMULA_SQRT || !tk_unknown_of(terms, v) ||
        tk_term_has(terms, v, TK_OF_INPUTS))
        return false;
    tk_unknown root = *tk_unknown_of(terms, v);
    tk_coordinate *own = &root.coordinate;
    if (own->at != TK_NO_TERM && !tk_term_is_nonnegative(terms, own->at))
        return false;
    if (own->range == TK_RANGE_REAL && (own->is_free || own->at == TK_TERM_ZERO))
        own->range = TK_RANGE_NONNEGATIVE;
    own->prior =
        tk_fraction_of(2 * own->prior.numerator + own->prior.denominator, own->prior.denominator);
    own->at = value_at_point(terms, call, v);
    own->room = sqrt(own->room);
    root.span = tk_term_span(terms, call);
    const tk_term u = tk_term_unknown(terms, root);
    substitute(ideal, call, u, v, tk_term_power(terms, u, 2));
    return true;
}

/* The unknown of which the term is an affine function with a slope that is not 0; or TK_NO_TERM. */
static tk_term affine_unknown(const tk_terms *terms, tk_term term)
{
    const tk_term_node *node = &terms->nodes[term];
    if (node->op != TK_FORMULA_ADD && node->op != TK_FORMULA_MULTIPLY)
        return node->op == TK_FORMULA_VARIABLE ? term : TK_NO_TERM;
    const bool is_first = !tk_term_has(terms, node->a, TK_OF_VARIABLES);
    const tk_term constant = is_first ? node->a : node->b;
    if (tk_term_has(terms, constant, TK_OF_VARIABLES) ||
        (node->op == TK_FORMULA_MULTIPLY && !tk_excludes_zero(tk_term_span(terms, constant))))
        return TK_NO_TERM;
    return affine_unknown(terms, is_first ? node->b : node->a);
}

static bool occurs_only_in(const tk_ideal *ideal, tk_term unknown, tk_term call)
{
    const tk_term_list parts = tk_ideal_parts(ideal, TK_FOR_BOTH, call);
    bool is_alone = true;
    for (size_t i = 0; i < parts.count; i++)
        is_alone &= parts.items[i] != unknown;
    tk_arena_release(ideal->terms->arena, parts.items);
    return is_alone;
}

/* Its zeros are then rational more often. Over both signs the prior only doubles. */
static bool take_square(tk_ideal *ideal, tk_term power)
{
    tk_terms *terms = ideal->terms;
    const tk_term_node node = terms->nodes[power];
    const tk_unknown *v =
        node.op == TK_FORMULA_POWER && node.b == 2 ? tk_unknown_of(terms, node.a) : NULL;
    if (!ideal->is_global || !v || !v->coordinate.is_free ||
        v->coordinate.prior.denominator > TK_MAX_DENOMINATOR / 2 ||
        !occurs_only_in(ideal, node.a, power))
        return false;
    const tk_unknown old = *v;
    const tk_fraction h = old.coordinate.prior;
    const tk_term u = tk_term_free(terms, old.name, value_at_point(terms, power, node.a),
                                   old.coordinate.range == TK_RANGE_POSITIVE ? TK_RANGE_POSITIVE
                                                                             : TK_RANGE_NONNEGATIVE,
                                   tk_fraction_of(h.numerator - h.denominator, 2 * h.denominator));
    substitute(ideal, power, u, node.a, tk_term_call(terms, TK_FORMULA_SQRT, u));
    return true;
}

/* The argument at which the function is u, or TK_NO_TERM if the algebra has no such term. */
static tk_term inverse_of(tk_terms *terms, tk_formula_op function, tk_term u)
{
    if (function == TK_FORMULA_EXP)
        return tk_term_log(terms, u);
    if (function == TK_FORMULA_TANH) {
        const tk_term above = tk_term_call(terms, TK_FORMULA_LOG1P, u);
        const tk_term below = tk_term_call(terms, TK_FORMULA_LOG1P, tk_term_negate(terms, u));
        return tk_term_multiply(terms, tk_term_fraction(terms, 1, 2),
                                tk_term_subtract(terms, above, below));
    }
    const tk_term less =
        tk_term_subtract(terms, tk_term_call(terms, TK_FORMULA_EXP, u), TK_TERM_ONE);
    return function == TK_FORMULA_LOG1P      ? less
           : function == TK_FORMULA_SOFTPLUS ? tk_term_log(terms, less)
                                             : TK_NO_TERM;
}

/* The open interval that the function maps v's whole range onto. Its ends are where v is infinite
 * or, for a logarithm, 0, and the prior vanishes there. */
static bool find_image(tk_terms *terms, tk_term call, tk_term v, tk_interval_prior *image)
{
    const tk_term_node node = terms->nodes[call];
    const tk_unknown *own = tk_unknown_of(terms, v);
    *image = (tk_interval_prior){{TK_TERM_ZERO, TK_NO_TERM}, {{0, 1}, {0, 1}}, {true, true}};
    if (own->span.high < INFINITY)
        return false;
    if (node.op == TK_FORMULA_LOG1P) {
        image->ends[0] = TK_NO_TERM;
        return own->span.low == 0 && tk_term_add(terms, TK_TERM_ONE, node.a) == v;
    }
    if (node.op == TK_FORMULA_TANH) {
        image->ends[0] = tk_term_fraction(terms, -1, 1);
        image->ends[1] = TK_TERM_ONE;
    }
    return tk_term_span(terms, v).low == -INFINITY &&
           (node.op == TK_FORMULA_TANH || node.op == TK_FORMULA_EXP ||
            node.op == TK_FORMULA_SOFTPLUS);
}

static bool take_function(tk_ideal *ideal, tk_term call)
{
    tk_terms *terms = ideal->terms;
    const tk_term_node node = terms->nodes[call];
    const tk_term v = node.op >= TK_FORMULA_EXP && node.op <= TK_FORMULA_PHI
                          ? affine_unknown(terms, node.a)
                          : TK_NO_TERM;
    if (v == TK_NO_TERM)
        return false;
    tk_unknown own = *tk_unknown_of(terms, v);
    tk_interval_prior image;
    const bool is_free = own.coordinate.is_free, is_input = own.coordinate.is_input;
    const bool is_invertible =
        is_input ? !own.is_count
        : is_free
            ? ideal->is_global && find_image(terms, call, v, &image)
            : own.coordinate.range == TK_RANGE_REAL && node.value.is_smooth &&
                  tk_excludes_zero(tk_enclose_derivative(node.op, tk_term_span(terms, node.a)));
    if (!is_invertible || !occurs_only_in(ideal, v, call))
        return false;
    own.coordinate.at = value_at_point(terms, call, v);
    own.span = node.value.span;
    own.coordinate.room = fmin(own.coordinate.room, node.op == TK_FORMULA_EXP ? own.span.low : 1);
    const tk_term u = is_free ? tk_ideal_interval(ideal, own.name, own.coordinate.at, &image)
                              : tk_term_unknown(terms, own);
    tk_term inverse = v; /* only a global search reports its point */
    if (is_free) {
        const tk_term intercept = tk_term_replace(terms, node.a, v, TK_TERM_ZERO);
        const tk_term slope =
            tk_term_subtract(terms, tk_term_replace(terms, node.a, v, TK_TERM_ONE), intercept);
        inverse = tk_term_divide(
            terms, tk_term_subtract(terms, inverse_of(terms, node.op, u), intercept), slope);
    }
    substitute(ideal, call, u, v, inverse);
    return true;
}

void tk_choose_coordinates(tk_ideal *ideal)
{
    for (bool changed = true; changed && tk_terms_status(ideal->terms) == TOKUI_OK;) {
        const tk_term_list parts = tk_ideal_parts(ideal, TK_FOR_BOTH, TK_NO_TERM);
        changed = false;
        for (size_t i = 0; i < parts.count && !changed; i++)
            changed = take_square_root(ideal, parts.items[i]) ||
                      take_square(ideal, parts.items[i]) || take_function(ideal, parts.items[i]);
        tk_arena_release(ideal->terms->arena, parts.items);
        if (changed)
            tk_ideal_note(ideal,
                          "A function of one variable is taken as that variable, under its name.");
    }
}
