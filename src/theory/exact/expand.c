/* Each node of a formula becomes a ratio of polynomials with integer coefficients, once. A call of
 * a function becomes a variable of its own, or a symbol if its argument is a constant. The cost is
 * that of the products, which the ring limits. */
#include "theory/exact/expand.h"

#include <stdlib.h>

enum { MAX_GENERATORS = 4096 };

/* Symbols are told apart in floating point. Within these limits, rounding errors are far smaller
 * than the gap. */
static const double MIN_GAP = 1e-4, MAX_ARGUMENT = 100;

int tk_count_calls(const tk_problem *problem)
{
    int count = 0;
    for (int i = 0; i < problem->formulas.count; i++)
        count += problem->formulas.nodes[i].op >= TK_FORMULA_EXP ? 2 : 0;
    return count;
}

tk_expander tk_expander_new(tk_ring *ring, const tk_problem *problem)
{
    const int count = problem->formulas.count;
    return (tk_expander){ring,
                         problem,
                         {TK_SCOPED(ring, tk_ratio, count), TK_SCOPED(ring, tk_ratio, count)},
                         .calls = TK_SCOPED(ring, tk_call, tk_count_calls(problem))};
}

static tk_ratio number(tk_ring *ring, const char *digits)
{
    fmpq *value = tk_fractions(ring, 2);
    fmpz *power = fmpq_numref(value + 1);
    slong shift = 0;
    for (bool fraction = false; *digits && *digits != 'e' && *digits != 'E'; digits++) {
        if (*digits == '.') {
            fraction = true;
            continue;
        }
        fmpz_mul_ui(fmpq_numref(value), fmpq_numref(value), 10);
        fmpz_add_si(fmpq_numref(value), fmpq_numref(value), *digits - '0');
        shift -= fraction;
    }
    shift += *digits ? strtol(digits + 1, NULL, 10) : 0;
    fmpz_set_ui(power, 10);
    fmpz_pow_ui(power, power, (ulong)FLINT_ABS(shift));
    if (shift >= 0)
        fmpq_mul_fmpz(value, value, power);
    else
        fmpq_div_fmpz(value, value, power);
    return (tk_ratio){tk_poly_integer(ring, fmpq_numref(value)),
                      tk_poly_integer(ring, fmpq_denref(value))};
}

static tk_ratio add(tk_ring *ring, tk_ratio a, tk_ratio b)
{
    if (tk_poly_equal(ring, a.bottom, b.bottom))
        return (tk_ratio){tk_poly_add(ring, a.top, b.top), a.bottom};
    const tk_poly *shared = tk_common_divisor(ring, a.bottom, b.bottom);
    const tk_poly *left = tk_quotient(ring, b.bottom, shared),
                  *right = tk_quotient(ring, a.bottom, shared);
    if (!left || !right) {
        left = b.bottom;
        right = a.bottom;
    }
    return (tk_ratio){
        tk_poly_add(ring, tk_poly_mul(ring, a.top, left), tk_poly_mul(ring, b.top, right)),
        tk_poly_mul(ring, a.bottom, left)};
}

static tk_ratio variable(tk_expander *self, int index, bool at_point)
{
    tk_ring *ring = self->ring;
    const tk_coordinate *coordinate = &self->problem->coordinates[index];
    const bool held = at_point && !coordinate->is_input;
    const tk_ratio offset = {held ? ring->zero : ring->variables[TK_FIRST_VARIABLE + index],
                             ring->one};
    if (coordinate->is_free && !held)
        return offset;
    return coordinate->at < 0 ? offset : add(ring, offset, tk_expand(self, coordinate->at, true));
}

static bool is_same_call(tk_ring *ring, const tk_call *call, tk_formula_op function,
                         tk_ratio argument)
{
    return call->function == function && tk_poly_cross(ring, argument.top, call->argument.bottom,
                                                       argument.bottom, call->argument.top)
                                                 ->length == 0;
}

static bool is_of_symbols(const tk_poly *p)
{
    return tk_poly_is_constant(p) || tk_poly_leader(p).variable < TK_FIRST_VARIABLE;
}

/* NaN if the terms cancel so far that rounding may have spoilt the sum. */
static double rounded_value(const tk_expander *self, const tk_poly *p)
{
    double sum = 0, size = 0;
    for (int t = 0; t < p->length; t++) {
        double term = fmpz_get_d(tk_coefficient_at(p, t));
        for (int j = 0; j < p->terms[t].count; j++) {
            const tk_power power = p->terms[t].powers[j];
            term *= pow(self->symbol_values[power.variable - TK_FIRST_CONSTANT], power.exponent);
        }
        sum += term;
        size += fabs(term);
    }
    return fabs(sum) >= MIN_GAP * size ? sum : NAN;
}

const tk_poly *tk_expand_constant(tk_expander *expander, tk_formula_op function, tk_ratio argument)
{
    tk_ring *ring = expander->ring;
    if (!is_of_symbols(argument.top) || !is_of_symbols(argument.bottom))
        return NULL;
    const double at_zero = tk_formula_function(function, 0);
    if (argument.top->length == 0 && (at_zero == 0 || at_zero == 1))
        return at_zero == 0 ? ring->zero : ring->one;
    int i = 0;
    while (i < expander->symbol_count &&
           !is_same_call(ring, &expander->symbols[i], function, argument))
        i++;
    if (i == TK_MAX_SYMBOLS)
        return NULL;
    if (i == expander->symbol_count) {
        expander->symbols[expander->symbol_count++] =
            (tk_call){.function = function, .argument = argument};
        const double x =
            rounded_value(expander, argument.top) / rounded_value(expander, argument.bottom);
        expander->symbol_values[i] = fabs(x) < MAX_ARGUMENT || function == TK_FORMULA_ROUNDED
                                         ? tk_formula_function(function, x)
                                         : NAN;
    }
    return ring->variables[TK_FIRST_CONSTANT + i];
}

/* Requires that symbol number i differs from +other and from -other, if it plainly does. */
static void separate(const tk_expander *self, int i, const tk_poly *other, double value,
                     tk_germ *germ)
{
    tk_ring *ring = self->ring;
    const tk_poly *y = ring->variables[TK_FIRST_CONSTANT + i];
    const double own = self->symbol_values[i], gap = MIN_GAP * (1 + fabs(own));
    if (fabs(own - value) > gap)
        tk_germ_require_nonzero(ring, germ, tk_poly_sub(ring, y, other));
    if (fabs(own + value) > gap)
        tk_germ_require_nonzero(ring, germ, tk_poly_add(ring, y, other));
}

void tk_separate_symbols(const tk_expander *expander, tk_germ *germ)
{
    tk_ring *ring = expander->ring;
    for (int i = 0; i < expander->symbol_count; i++) {
        const tk_formula_op function = expander->symbols[i].function;
        const tk_poly *y = ring->variables[TK_FIRST_CONSTANT + i];
        if (function == TK_FORMULA_EXP || function == TK_FORMULA_ROUNDED)
            tk_germ_require_nonzero(ring, germ, y);
        if (function == TK_FORMULA_TANH)
            tk_germ_require_nonzero(ring, germ, tk_poly_cross(ring, y, y, ring->one, ring->one));
        separate(expander, i, ring->zero, 0, germ);
        separate(expander, i, ring->one, 1, germ);
        for (int j = 0; j < i; j++)
            separate(expander, i, ring->variables[TK_FIRST_CONSTANT + j],
                     expander->symbol_values[j], germ);
    }
}

static tk_ratio call(tk_expander *self, int node, tk_ratio argument)
{
    tk_ring *ring = self->ring;
    const tk_formula_op function = self->problem->formulas.nodes[node].op;
    const tk_poly *constant = tk_expand_constant(self, function, argument);
    if (constant)
        return (tk_ratio){constant, ring->one};
    int i = 0;
    while (i < self->call_count && !ring->overflow &&
           !is_same_call(ring, &self->calls[i], function, argument))
        i++;
    if (i == self->call_count)
        self->calls[self->call_count++] =
            (tk_call){function, argument,
                      TK_FIRST_VARIABLE + self->problem->formulas.variable_count + i, node};
    return (tk_ratio){ring->variables[self->calls[i].variable], ring->one};
}

/* In lowest terms, where it has variables both above and below. */
static tk_ratio multiply(tk_ring *ring, tk_ratio a, tk_ratio b)
{
    const tk_ratio product = {tk_poly_mul(ring, a.top, b.top),
                              tk_poly_mul(ring, a.bottom, b.bottom)};
    if (tk_poly_is_constant(product.top) || tk_poly_is_constant(product.bottom))
        return product;
    const tk_poly *shared = tk_common_divisor(ring, product.top, product.bottom);
    const tk_ratio reduced = {tk_quotient(ring, product.top, shared),
                              tk_quotient(ring, product.bottom, shared)};
    return reduced.top && reduced.bottom ? reduced : product;
}

static tk_ratio compute(tk_expander *self, int node, bool at_point)
{
    tk_ring *ring = self->ring;
    const tk_formula *formula = &self->problem->formulas.nodes[node];
    if (formula->op == TK_FORMULA_NUMBER)
        return number(ring, formula->digits);
    if (formula->op == TK_FORMULA_VARIABLE)
        return variable(self, formula->a, at_point);
    const tk_ratio a = tk_expand(self, formula->a, at_point);
    if (formula->op == TK_FORMULA_NEGATE)
        return (tk_ratio){tk_poly_sub(ring, ring->zero, a.top), a.bottom};
    if (formula->op == TK_FORMULA_POWER)
        return (tk_ratio){tk_poly_pow(ring, a.top, formula->b),
                          tk_poly_pow(ring, a.bottom, formula->b)};
    if (formula->op >= TK_FORMULA_EXP)
        return call(self, node, a);
    const tk_ratio b = tk_expand(self, formula->b, at_point);
    if (formula->op == TK_FORMULA_ADD)
        return add(ring, a, b);
    if (formula->op == TK_FORMULA_MULTIPLY)
        return multiply(ring, a, b);
    self->divides_by_zero |= b.top->length == 0;
    if (b.top->length == 0)
        return a;
    return multiply(ring, a, (tk_ratio){b.bottom, b.top});
}

tk_ratio tk_expand(tk_expander *expander, int node, bool at_point)
{
    tk_ratio *known = &expander->known[at_point][node];
    if (expander->ring->overflow)
        return (tk_ratio){expander->ring->one, expander->ring->one};
    if (!known->top)
        *known = compute(expander, node, at_point);
    return *known;
}

tk_germ tk_prior_germ(tk_expander *expander)
{
    tk_germ germ = tk_germ_new(expander->ring);
    for (int v = 0; v < expander->problem->formulas.variable_count; v++) {
        const tk_coordinate *coordinate = &expander->problem->coordinates[v];
        const tk_fraction h = coordinate->prior;
        if (coordinate->is_free && !coordinate->is_input)
            germ.roles[TK_FIRST_VARIABLE + v] = TK_PARAMETER;
        if (coordinate->is_free || coordinate->at < 0 ||
            tk_expand(expander, coordinate->at, true).top->length == 0)
            germ.costs[TK_FIRST_VARIABLE + v] =
                tk_rational_of(expander->ring, h.numerator + h.denominator, h.denominator);
    }
    return germ;
}

bool tk_is_plainly_nonnegative(const tk_problem *problem, int node)
{
    const tk_formula *formula = &problem->formulas.nodes[node];
    switch (formula->op) {
    case TK_FORMULA_NUMBER:
        return true;
    case TK_FORMULA_POWER:
        return formula->b % 2 == 0 || tk_is_plainly_nonnegative(problem, formula->a);
    case TK_FORMULA_ADD:
    case TK_FORMULA_MULTIPLY:
    case TK_FORMULA_DIVIDE:
        return tk_is_plainly_nonnegative(problem, formula->a) &&
               tk_is_plainly_nonnegative(problem, formula->b);
    default:
        return false;
    }
}

/* False if there would be too many. */
static bool push_products(tk_expander *self, const tk_formula *formula, int exponent, tk_germ *germ)
{
    tk_germ left = {0}, right = {0};
    tk_push_generators(self, formula->a, exponent, &left);
    tk_push_generators(self, formula->b, exponent, &right);
    if (left.count > 1 && right.count > 1 && (int64_t)left.count * right.count > MAX_GENERATORS)
        return false;
    for (int i = 0; i < left.count; i++)
        for (int j = 0; j < right.count; j++) {
            tk_product product = tk_product_copy(self->ring, left.generators[i]);
            for (int k = 0; k < right.generators[j].count; k++)
                tk_product_push(self->ring, &product, right.generators[j].factors[k].base,
                                right.generators[j].factors[k].exponent);
            tk_germ_push(self->ring, germ, product);
        }
    return true;
}

void tk_push_generators(tk_expander *expander, int node, int exponent, tk_germ *germ)
{
    tk_ring *ring = expander->ring;
    const tk_formula *formula = &expander->problem->formulas.nodes[node];
    if (formula->op == TK_FORMULA_POWER && (int64_t)exponent * formula->b >= TK_MAX_MONOMIAL_DEGREE)
        tk_overflow(ring);
    if (!tk_spend(ring, 1))
        return;
    if (formula->op == TK_FORMULA_POWER && formula->b > 0) {
        tk_push_generators(expander, formula->a, exponent * formula->b, germ);
    } else if (formula->op == TK_FORMULA_NEGATE) {
        tk_push_generators(expander, formula->a, exponent, germ);
    } else if (formula->op == TK_FORMULA_ADD &&
               tk_is_plainly_nonnegative(expander->problem, node)) {
        tk_push_generators(expander, formula->a, exponent, germ);
        tk_push_generators(expander, formula->b, exponent, germ);
    } else if (formula->op != TK_FORMULA_MULTIPLY ||
               !push_products(expander, formula, exponent, germ)) {
        const tk_poly *p = tk_expand(expander, node, false).top;
        tk_product product = {0};
        if (!tk_poly_is_constant(p))
            tk_product_push(ring, &product, p, exponent);
        if (p->length > 0)
            tk_germ_push(ring, germ, product);
    }
}
