/* The coefficients of a regression's roots, as series in the inputs; see the header.
 *
 * A function g of u = u0 + z, where z is 0 with the inputs, is the sum of g^(n)(u0) z^n / n!.
 * That is a polynomial in the parameters if u0 is 0; or if g' is a polynomial in g, as for exp,
 * tanh and tan, and g(u0) is a constant or can be taken as a coordinate. */
#include "theory/exact/regression.h"

#include <limits.h>

/* Past this the factorials alone are too long for a coefficient. */
enum { MAX_DEGREE = 2000 };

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
    const tk_problem *problem = expander->problem;
    tk_expanded_regression self = {expander, .enough = 1};
    for (int i = 0; i < problem->root_count; i++) {
        const tk_ratio model = tk_expand(expander, problem->roots[i], false);
        const tk_ratio truth = problem->is_global ? (tk_ratio){ring->zero, ring->one}
                                                  : tk_expand(expander, problem->roots[i], true);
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

/* Adds a power of each coefficient of p, as a polynomial in the inputs and the calls, and in the
 * symbols too from variable number `first` on. */
static void push_coefficients(const tk_expander *self, const tk_poly *p, int first, int power,
                              tk_germ *germ)
{
    tk_ring *ring = self->ring;
    int j = 0;
    while (j < p->variable_count &&
           (p->variables[j].variable < first || is_parameter(self, p->variables[j].variable)))
        j++;
    if (j < p->variable_count) {
        const int v = p->variables[j].variable;
        for (int exponent = 0; exponent < INT_MAX && !ring->overflow;
             exponent = exponent_after(p, v, exponent))
            push_coefficients(self, tk_poly_coefficient(ring, p, v, exponent), first, power, germ);
    } else if (p->length > 0) {
        tk_product generator = {0};
        tk_product_push(ring, &generator, tk_poly_primitive(ring, p), power);
        tk_germ_push(ring, germ, generator);
    }
}

static void push_root(const tk_expander *self, int root, const tk_poly *p, tk_germ *germ)
{
    push_coefficients(self, p, TK_FIRST_VARIABLE, root < self->problem->linear_count ? 1 : 2, germ);
}

void tk_split_by_symbols(const tk_expander *expander, const tk_germ *germ, tk_germ *split)
{
    for (int i = 0; i < germ->count; i++) {
        const tk_factor only = germ->generators[i].factors[0];
        push_coefficients(expander, only.base, TK_FIRST_CONSTANT, only.exponent, split);
    }
}

/* g(u) = g(u*) + (u - u*) r, where u* is the argument at the point. r is bounded, and takes over
 * the call's variable. */
static tk_ratio by_mean_value(tk_expander *self, const tk_call *call)
{
    tk_ring *ring = self->ring;
    const tk_ratio at = tk_expand(self, self->problem->formulas.nodes[call->node].a, true);
    const tk_poly *step =
        tk_poly_cross(ring, call->argument.top, at.bottom, at.top, call->argument.bottom);
    if (step->length == 0)
        return (tk_ratio){0};
    return (tk_ratio){tk_poly_add(ring, tk_expand(self, call->node, true).top,
                                  tk_poly_mul(ring, step, ring->variables[call->variable])),
                      ring->one};
}

void tk_push_envelope(const tk_expanded_regression *regression, const tk_ratio *expansions,
                      tk_germ *germ)
{
    tk_expander *self = regression->expander;
    tk_ring *ring = self->ring;
    const int count = self->call_count;
    for (int k = 0; k < regression->changes.count && !ring->overflow; k++) {
        const tk_poly *p = regression->changes.items[k];
        for (int i = count - 1; i >= 0 && !ring->overflow; i--) {
            const tk_call *call = &self->calls[i];
            if (tk_poly_degree(p, call->variable) == 0)
                continue;
            const tk_ratio value =
                expansions && expansions[i].top ? expansions[i] : by_mean_value(self, call);
            if (value.top)
                p = tk_poly_substitute(ring, p, call->variable, value.top, value.bottom);
        }
        push_root(self, k, p, germ);
    }
}

typedef struct series {
    tk_expander *expander;
    tk_ring *ring;
    const tk_polys *changes;
    int degree;
    tk_ratio *values; /* of the calls, truncated, over integers; or NULLs */
    bool has_bias;    /* a function's value has replaced one as a coordinate */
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

/* The first of p's calls that has no series, or NULL. */
static const tk_call *call_without_series(const series *self, const tk_poly *p)
{
    for (int j = 0; j < p->variable_count; j++) {
        const tk_call *call = call_of(self->expander, p->variables[j].variable);
        if (call && !self->values[call - self->expander->calls].top)
            return call;
    }
    return NULL;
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
    return is_parameter(expander, v) && uses == 1 &&
           expander->problem->coordinates[v - TK_FIRST_VARIABLE].range == TK_RANGE_REAL &&
           tk_poly_degree(call->argument.top, v) == 1 &&
           tk_poly_is_constant(tk_poly_coefficient(self->ring, call->argument.top, v, 1));
}

/* g(u0), for exp, tanh and tan. Its change can replace a bias as a coordinate, which keeps the
 * coefficients polynomial. NULL if there is no such way. */
static const tk_poly *value_at_zero(series *self, const tk_call *call, tk_ratio at)
{
    tk_ring *ring = self->ring;
    const tk_poly *change = ring->zero;
    const tk_power last = tk_poly_is_constant(at.top) ? (tk_power){0} : tk_poly_leader(at.top);
    if (last.variable >= TK_FIRST_VARIABLE) {
        if (!is_bias(self, call, last.variable) || last.exponent > 1)
            return NULL;
        change = ring->variables[last.variable];
        at.top = tk_poly_coefficient(ring, at.top, last.variable, 0);
        self->has_bias = true;
    }
    const tk_poly *y = tk_expand_constant(self->expander, call->function, at);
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

/* The first `count` derivatives, from the 0th, where the function has this value. Those of softplus
 * are in half its argument, in which its derivative is 1 + tanh. */
static const tk_poly **derivatives(tk_ring *ring, tk_formula_op function, const tk_poly *value,
                                   int count)
{
    const tk_poly **found = TK_SCOPED(ring, const tk_poly *, count + 1);
    if (function == TK_FORMULA_SOFTPLUS) {
        const tk_poly **of_tanh = derivatives(ring, TK_FORMULA_TANH, ring->zero, count);
        for (int n = 0; n < count; n++)
            found[n] = n == 0 ? value : n == 1 ? ring->one : of_tanh[n - 1];
        return found;
    }
    const tk_poly *y = ring->variables[TK_SCRATCH], *square = tk_poly_mul(ring, y, y), *current = y;
    const tk_poly *derivative = function == TK_FORMULA_EXP   ? y
                                : function == TK_FORMULA_TAN ? tk_poly_add(ring, ring->one, square)
                                                             : tk_poly_sub(ring, ring->one, square);
    for (int n = 0; n < count && !ring->overflow; n++) {
        found[n] = function > TK_FORMULA_TAN
                       ? derivative_at_zero(ring, function, n)
                       : tk_poly_substitute(ring, current, TK_SCRATCH, value, ring->one);
        current = tk_poly_mul(ring, derivative, tk_poly_derivative(ring, current, TK_SCRATCH));
    }
    return found;
}

/* By Horner's rule. NULLs if the coefficients are not polynomials. */
static tk_ratio expand_call(series *self, const tk_call *call)
{
    tk_ring *ring = self->ring;
    if (call->function > TK_FORMULA_SOFTPLUS || call_without_series(self, call->argument.top))
        return (tk_ratio){0};
    tk_ratio argument = without_calls(self, call->argument);
    const tk_ratio at = {truncated(self, argument.top, 0), argument.bottom};
    if (!tk_poly_is_constant(argument.bottom))
        return (tk_ratio){0};
    const tk_poly *value = call->function <= TK_FORMULA_TAN ? value_at_zero(self, call, at)
                           : at.top->length == 0
                               ? tk_expand_constant(self->expander, call->function, at)
                               : NULL;
    const tk_poly *z = tk_poly_sub(ring, argument.top, at.top);
    const int last = z->length > 0 ? self->degree : 0;
    const tk_poly **terms = value ? derivatives(ring, call->function, value, last + 1) : NULL;
    if (!terms || ring->overflow)
        return (tk_ratio){0};
    if (call->function == TK_FORMULA_SOFTPLUS)
        argument.bottom = tk_poly_add(ring, argument.bottom, argument.bottom);
    tk_ratio sum = {terms[last], ring->one};
    for (int n = last; n > 0 && !ring->overflow; n--) {
        sum.bottom = tk_poly_mul(ring, sum.bottom,
                                 tk_poly_mul(ring, argument.bottom, tk_poly_small(ring, n)));
        sum.top =
            tk_poly_add(ring, truncated(self, tk_poly_mul(ring, sum.top, z), self->degree - n + 1),
                        tk_poly_mul(ring, sum.bottom, terms[n - 1]));
    }
    return sum;
}

/* Taylor's theorem: the series plus z^(degree + 1) r, where r is as in by_mean_value. NULLs unless
 * z is linear in the inputs, so that the series has lost no term, and is 0 at the point. */
static tk_ratio with_remainder(const series *self, const tk_call *call, tk_ratio sum)
{
    tk_ring *ring = self->ring;
    const tk_expander *expander = self->expander;
    const tk_poly *argument = call->argument.top;
    const tk_poly *z = tk_poly_sub(ring, argument, truncated(self, argument, 0));
    bool is_small =
        sum.top && z->length > 0 && !call_of(expander, tk_poly_leader(argument).variable);
    for (int t = 0; t < z->length && is_small; t++) {
        bool has_local = false;
        for (int j = 0; j < z->terms[t].count; j++) {
            const int v = z->terms[t].powers[j].variable;
            has_local |= is_parameter(expander, v) &&
                         !expander->problem->coordinates[v - TK_FIRST_VARIABLE].is_free;
        }
        is_small = has_local && input_degree(expander, z->terms[t]) == 1;
    }
    if (!is_small)
        return (tk_ratio){0};
    const tk_poly *remainder =
        tk_poly_mul(ring, tk_poly_pow(ring, z, self->degree + 1), ring->variables[call->variable]);
    return (tk_ratio){tk_poly_add(ring, sum.top, remainder), sum.bottom};
}

tk_series_outcome tk_push_series(const tk_expanded_regression *regression, int degree,
                                 tk_germ *germ)
{
    static const char *const names[] = {"exp",  "tanh", "tan",  "sin",    "cos",
                                        "sinh", "cosh", "atan", "log",    "softplus",
                                        "sqrt", "Phi",  "relu", "a step", "a constant"};
    tk_expander *expander = regression->expander;
    tk_ring *ring = expander->ring;
    series self = {expander, ring, &regression->changes, degree,
                   .values = TK_SCOPED(ring, tk_ratio, expander->call_count)};
    tk_series_outcome outcome = {0};
    if (regression->has_series && degree > MAX_DEGREE)
        tk_overflow(ring);
    for (int i = 0; i < expander->call_count && !ring->overflow; i++)
        self.values[i] = expand_call(&self, &expander->calls[i]);
    for (int i = 0; i < regression->changes.count && !ring->overflow; i++) {
        const tk_ratio change = {regression->changes.items[i], ring->one};
        const tk_call *obstacle = call_without_series(&self, change.top);
        if (obstacle)
            outcome.obstacle = names[obstacle->function - TK_FORMULA_EXP];
        else
            push_root(expander, i, truncated(&self, without_calls(&self, change).top, degree),
                      germ);
    }
    /* A bias's new coordinate has a range of its own, which a global search would not keep to. */
    outcome.is_complete = regression->enough > 0 && !outcome.obstacle && !ring->overflow &&
                          !(self.has_bias && expander->problem->is_global);
    if (outcome.is_complete || expander->problem->is_global || ring->overflow)
        return outcome;
    tk_ratio *expansions = TK_SCOPED(ring, tk_ratio, expander->call_count);
    for (int i = 0; i < expander->call_count; i++) {
        expansions[i] = with_remainder(&self, &expander->calls[i], self.values[i]);
        outcome.expansions = expansions[i].top ? expansions : outcome.expansions;
    }
    if (ring->overflow)
        outcome.expansions = NULL;
    ring->overflow = ring->exhausted = false;
    return outcome;
}
