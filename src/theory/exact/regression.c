#include "theory/exact/regression.h"

#include <limits.h>

/* Past this the factorials alone are too long for a coefficient. */
enum { LONGEST_SERIES = 2000 };

static bool is_input(const tk_expander *self, int variable)
{
    const int index = variable - TK_FIRST_VARIABLE;
    return index >= 0 && index < self->problem->formulas.variable_count &&
           self->problem->coordinates[index].is_input;
}

/* NULL unless the variable stands for one. */
static const tk_call *call_of(const tk_expander *self, int variable)
{
    const int index = variable - TK_FIRST_VARIABLE - self->problem->formulas.variable_count;
    return index >= 0 ? &self->calls[index] : NULL;
}

static bool is_parameter(const tk_expander *self, int variable)
{
    return variable >= TK_FIRST_VARIABLE && !is_input(self, variable) && !call_of(self, variable);
}

static int input_degree(const tk_expander *self, tk_monomial term)
{
    int degree = 0;
    for (int j = 0; j < term.count; j++)
        degree += is_input(self, term.powers[j].variable) ? term.powers[j].exponent : 0;
    return degree;
}

/* Whether every term of the argument is one input times parameters. */
static bool is_ridge(const tk_expander *self, const tk_call *call)
{
    const tk_poly *p = call->argument.top;
    bool ridge =
        tk_poly_is_constant(call->argument.bottom) && !call_of(self, tk_poly_leader(p).variable);
    for (int t = 0; t < p->length; t++)
        ridge &= input_degree(self, p->terms[t]) == 1;
    return ridge;
}

/* For a polynomial plus N units a g(b.x), with one function g: past the polynomial's degree the
 * coefficients are power sums of the b, and these obey a linear recurrence of order N. It steps by
 * two degrees if g is even or odd. 0 if the change has another form. */
static int sufficient_degree(const tk_expander *self, const tk_poly *change)
{
    const tk_call *first = NULL;
    int units = 0, degree = 0;
    for (int j = 0; j < change->variable_count; j++) {
        const tk_call *call = call_of(self, change->variables[j].variable);
        first = first ? first : call;
        if (call && (tk_poly_is_constant(call->argument.top) || !is_ridge(self, call) ||
                     call->function != first->function))
            return 0;
        units += call != NULL;
    }
    for (int t = 0; t < change->length; t++) {
        int calls = 0;
        for (int j = 0; j < change->terms[t].count; j++)
            calls += call_of(self, change->terms[t].powers[j].variable)
                         ? change->terms[t].powers[j].exponent
                         : 0;
        const int own = input_degree(self, change->terms[t]);
        if (calls > 1 || (calls == 1 && own > 0))
            return 0;
        degree = FLINT_MAX(degree, own);
    }
    const bool every_degree =
        first && (first->function == TK_FORMULA_EXP || first->function == TK_FORMULA_LOG1P);
    return FLINT_MAX(1, degree + (every_degree ? units : 2 * units));
}

static bool varies_with_inputs(const tk_expander *self)
{
    for (int i = 0; i < self->call_count; i++)
        for (int side = 0; side < 2; side++) {
            const tk_poly *p = side ? self->calls[i].argument.top : self->calls[i].argument.bottom;
            for (int j = 0; j < p->variable_count; j++)
                if (is_input(self, p->variables[j].variable))
                    return true;
        }
    return false;
}

tk_expanded_regression tk_expanded_regression_new(tk_expander *expander)
{
    tk_ring *ring = expander->ring;
    tk_expanded_regression self = {expander, .enough = 1};
    for (int i = 0; i < expander->problem->root_count; i++) {
        const tk_ratio model = tk_expand(expander, expander->problem->roots[i], false);
        const tk_ratio truth = tk_expand(expander, expander->problem->roots[i], true);
        tk_polys_push(ring, &self.changes,
                      tk_poly_cross(ring, model.top, truth.bottom, truth.top, model.bottom));
    }
    self.has_series = varies_with_inputs(expander);
    for (int i = 0; i < self.changes.count && self.enough > 0; i++) {
        const int degree = self.has_series ? sufficient_degree(expander, self.changes.items[i])
                                           : 1 + tk_poly_total_degree(self.changes.items[i]);
        self.enough = degree > 0 ? FLINT_MAX(self.enough, degree) : 0;
    }
    return self;
}

/* The next that the variable has in a term, or INT_MAX. */
static int exponent_after(const tk_poly *p, int variable, int last)
{
    int next = INT_MAX;
    for (int t = 0; t < p->length; t++) {
        const int exponent = tk_monomial_exponent(p->terms[t], variable);
        next = exponent > last && exponent < next ? exponent : next;
    }
    return next;
}

/* Adds the square of each coefficient of p, as a polynomial in the inputs and the calls. */
static void push_coefficients(const tk_expander *self, const tk_poly *p, tk_germ *germ)
{
    tk_ring *ring = self->ring;
    int j = 0;
    while (j < p->variable_count && (p->variables[j].variable < TK_FIRST_VARIABLE ||
                                     is_parameter(self, p->variables[j].variable)))
        j++;
    if (j < p->variable_count) {
        const int v = p->variables[j].variable;
        for (int exponent = 0; exponent < INT_MAX && !ring->overflow;
             exponent = exponent_after(p, v, exponent))
            push_coefficients(self, tk_poly_coefficient(ring, p, v, exponent), germ);
    } else if (p->length > 0) {
        tk_product square = {0};
        tk_product_push(ring, &square, tk_poly_primitive(ring, p), 2);
        tk_germ_push(ring, germ, square);
    }
}

void tk_push_envelope(const tk_expanded_regression *regression, tk_germ *germ)
{
    tk_expander *self = regression->expander;
    tk_ring *ring = self->ring;
    const int count = self->call_count;
    for (int k = 0; k < regression->changes.count && !ring->overflow; k++) {
        const tk_poly *p = regression->changes.items[k];
        /* g(a) = g(a0) + (a - a0) u, where u is bounded and takes over the call's variable. */
        for (int i = count - 1; i >= 0 && !ring->overflow; i--) {
            const tk_call *call = &self->calls[i];
            const tk_ratio a0 = tk_expand(self, self->problem->formulas.nodes[call->node].a, true);
            const tk_poly *step =
                tk_poly_cross(ring, call->argument.top, a0.bottom, a0.top, call->argument.bottom);
            if (step->length > 0)
                p = tk_poly_substitute(
                    ring, p, call->variable,
                    tk_poly_add(ring, tk_expand(self, call->node, true).top,
                                tk_poly_mul(ring, step, ring->variables[call->variable])),
                    ring->one);
        }
        push_coefficients(self, p, germ);
    }
}

typedef struct series {
    tk_expander *expander;
    tk_ring *ring;
    const tk_polys *changes;
    int degree;
    tk_germ *germ;
    tk_ratio *values; /* of the calls, truncated, over integers */
    tk_call constants[TK_FIRST_VARIABLE];
    int constant_count;
} series;

static const tk_poly *truncated(const series *self, const tk_poly *p, int degree)
{
    bool *keep = TK_SCOPED(self->ring, bool, p->length);
    for (int t = 0; t < p->length; t++)
        keep[t] = input_degree(self->expander, p->terms[t]) <= degree;
    return tk_poly_select(self->ring, p, keep);
}

static tk_ratio without_calls(const series *self, tk_ratio value)
{
    tk_ring *ring = self->ring;
    while (!tk_poly_is_constant(value.top) && !ring->overflow) {
        const tk_power last = tk_poly_leader(value.top);
        const tk_call *call = call_of(self->expander, last.variable);
        if (!call)
            break;
        const tk_ratio own = self->values[call - self->expander->calls];
        value.top =
            truncated(self, tk_poly_substitute(ring, value.top, last.variable, own.top, own.bottom),
                      self->degree);
        value.bottom =
            tk_poly_mul(ring, value.bottom, tk_poly_pow(ring, own.bottom, last.exponent));
    }
    return value;
}

/* The constant that stands for a function's value at a nonzero number, or NULL if none is left. */
static const tk_poly *constant_for(series *self, tk_formula_op function, tk_ratio at)
{
    tk_ring *ring = self->ring;
    int i = 0;
    while (i < self->constant_count &&
           (self->constants[i].function != function ||
            tk_poly_cross(ring, at.top, self->constants[i].argument.bottom, at.bottom,
                          self->constants[i].argument.top)
                    ->length > 0))
        i++;
    if (TK_FIRST_CONSTANT + i == TK_FIRST_VARIABLE)
        return NULL;
    const tk_poly *y = ring->variables[TK_FIRST_CONSTANT + i];
    self->constants[i] = (tk_call){.function = function, .argument = at};
    self->constant_count = FLINT_MAX(self->constant_count, i + 1);
    tk_germ_require_nonzero(ring, self->germ, y);
    tk_germ_require_nonzero(
        ring, self->germ,
        tk_poly_cross(ring, y, function == TK_FORMULA_TAN ? ring->zero : y, ring->one, ring->one));
    return y;
}

/* Whether the model has the parameter only as a term of its own in this call's argument. */
static bool is_bias(const series *self, const tk_call *call, int v)
{
    const tk_expander *expander = self->expander;
    int uses = 0;
    for (int i = 0; i < expander->call_count; i++)
        uses += tk_poly_degree(expander->calls[i].argument.top, v) +
                tk_poly_degree(expander->calls[i].argument.bottom, v);
    for (int i = 0; i < self->changes->count; i++)
        uses += tk_poly_degree(self->changes->items[i], v);
    return is_parameter(expander, v) && uses == 1 && tk_poly_degree(call->argument.top, v) == 1 &&
           tk_poly_is_constant(tk_poly_coefficient(self->ring, call->argument.top, v, 1));
}

/* The function's value where the inputs are 0. Its change can replace a bias as a coordinate, which
 * keeps the coefficients polynomial. NULL if there is no such way. */
static const tk_poly *value_at_zero(series *self, const tk_call *call, tk_ratio at)
{
    tk_ring *ring = self->ring;
    const tk_poly *change = ring->zero;
    if (call->function > TK_FORMULA_TAN || at.top->variable_count > 1)
        return NULL;
    if (at.top->variable_count == 1) {
        const int v = at.top->variables[0].variable;
        if (!is_bias(self, call, v) || tk_poly_degree(at.top, v) > 1)
            return NULL;
        change = ring->variables[v];
        at.top = tk_poly_coefficient(ring, at.top, v, 0);
    }
    const tk_poly *y = at.top->length > 0                 ? constant_for(self, call->function, at)
                       : call->function == TK_FORMULA_EXP ? ring->one
                                                          : ring->zero;
    return y ? tk_poly_add(ring, y, change) : NULL;
}

/* The derivatives at 0, up to the degree, of the functions that have no equation y' = P(y). */
static const tk_poly *derivative_at_zero(tk_ring *ring, tk_formula_op function, int n)
{
    const bool even = function == TK_FORMULA_COS || function == TK_FORMULA_COSH;
    if (function == TK_FORMULA_LOG1P ? n == 0 : n % 2 == even)
        return ring->zero;
    fmpz *value = tk_integers(ring, 1);
    fmpz_fac_ui(value, function >= TK_FORMULA_ATAN ? (ulong)n - 1 : 0);
    const bool hyperbolic = function == TK_FORMULA_SINH || function == TK_FORMULA_COSH;
    if (function == TK_FORMULA_LOG1P ? n % 2 == 0 : !hyperbolic && n % 4 >= 2)
        fmpz_neg(value, value);
    return tk_poly_integer(ring, value);
}

static const tk_poly **derivatives(const series *self, tk_formula_op function, const tk_poly *value,
                                   int count)
{
    tk_ring *ring = self->ring;
    const tk_poly **found = TK_SCOPED(ring, const tk_poly *, count);
    const tk_poly *y = ring->variables[TK_SCRATCH], *square = tk_poly_mul(ring, y, y), *current = y;
    const tk_poly *slope =
        function == TK_FORMULA_EXP
            ? y
            : (function == TK_FORMULA_TAN ? tk_poly_add : tk_poly_sub)(ring, ring->one, square);
    for (int n = 0; n < count && !ring->overflow; n++) {
        found[n] = function > TK_FORMULA_TAN
                       ? derivative_at_zero(ring, function, n)
                       : tk_poly_substitute(ring, current, TK_SCRATCH, value, ring->one);
        current = tk_poly_mul(ring, slope, tk_poly_derivative(ring, current, TK_SCRATCH));
    }
    return found;
}

static bool expand_call(series *self, const tk_call *call, tk_ratio *result)
{
    tk_ring *ring = self->ring;
    const tk_ratio argument = without_calls(self, call->argument);
    const tk_ratio at = {truncated(self, argument.top, 0), argument.bottom};
    if (!tk_poly_is_constant(argument.bottom))
        return false;
    const tk_poly *value = at.top->length == 0 && call->function > TK_FORMULA_TAN
                               ? ring->zero
                               : value_at_zero(self, call, at);
    if (!value)
        return false;
    const tk_poly *z = tk_poly_sub(ring, argument.top, at.top);
    const int last = z->length > 0 ? self->degree : 0;
    const tk_poly **terms = derivatives(self, call->function, value, last + 1);
    *result = (tk_ratio){terms[last], ring->one};
    for (int n = last; n > 0 && !ring->overflow; n--) {
        result->bottom = tk_poly_mul(ring, result->bottom,
                                     tk_poly_mul(ring, argument.bottom, tk_poly_small(ring, n)));
        result->top = tk_poly_add(
            ring, truncated(self, tk_poly_mul(ring, result->top, z), self->degree - n + 1),
            tk_poly_mul(ring, result->bottom, terms[n - 1]));
    }
    return true;
}

tokui_status tk_push_series(const tk_expanded_regression *regression, int degree, tk_germ *germ,
                            bool *symbolic, tokui_error *err)
{
    static const char *const names[] = {"exp",  "tanh", "tan",  "sin", "cos",
                                        "sinh", "cosh", "atan", "log"};
    tk_expander *expander = regression->expander;
    tk_ring *ring = expander->ring;
    series self = {expander, ring, &regression->changes,
                   degree,   germ, .values = TK_SCOPED(ring, tk_ratio, expander->call_count)};
    if (regression->has_series && degree > LONGEST_SERIES)
        tk_overflow(ring);
    for (int i = 0; i < expander->call_count && !ring->overflow; i++)
        if (!expand_call(&self, &expander->calls[i], &self.values[i]) && !ring->overflow)
            return tk_fail(
                err, TOKUI_EINVAL,
                "the series of %s has coefficients that are not polynomials in the parameters",
                names[expander->calls[i].function - TK_FORMULA_EXP]);
    for (int i = 0; i < regression->changes.count && !ring->overflow; i++) {
        const tk_ratio change =
            without_calls(&self, (tk_ratio){regression->changes.items[i], ring->one});
        push_coefficients(expander, truncated(&self, change.top, degree), germ);
    }
    *symbolic = self.constant_count > 0;
    return TOKUI_OK;
}
