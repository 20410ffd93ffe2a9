/* Coordinates over the whole of the prior's support, in which it is a monomial times a factor that
 * is positive and continuous.
 *
 *   fixed ends                   the parameter itself, with slack variables for its ends
 *   a simplex                    its elements, each with w^(alpha - 1), and their sum less 1 as a
 *                                generator, which is treated as a slack variable's is
 *   uniform between parameters   low + (high - low) u, for u from 0 to 1
 *   a scale that can vanish      the non-centred form
 *   a rate that can vanish       the rate's own prior gains the factor rate^shape
 *   ordered, on the whole line   the first element and the gaps
 *   ordered, from 0              the last element c[n], and c[k] = u[k] c[k + 1] for u[k] from 0 to
 *                                1; with shape a, their priors are c[n]^(n a - 1) and
 *                                u[k]^(k a - 1)
 *
 * An end at which the density vanishes faster than any power is left out: it adds less to Z(n)
 * than any power of n. */
#include "ideal/parameters.h"

static const tk_fraction FLAT = {0, 1};

typedef struct global {
    tk_terms *terms;
    tk_ideal *ideal;
    tk_translator *model, *truth;
    const tk_graph *graph;
} global;

static tk_term refuse(const global *self, const tk_element *element, const char *cause)
{
    tk_terms_refuse(self->terms,
                    "--global cannot take the prior of %s, which %s; without it, the result is "
                    "local and an upper bound",
                    element->name, cause);
    return TK_TERM_ZERO;
}

/* (value - from) / unit, or TK_NO_TERM if there is no value. */
static tk_term standardised(const global *self, tk_term value, tk_term from, tk_term unit)
{
    if (value == TK_NO_TERM || unit == TK_TERM_ZERO)
        return value == TK_NO_TERM ? value : TK_TERM_ZERO;
    return tk_term_divide(self->terms, tk_term_subtract(self->terms, value, from), unit);
}

static tk_term true_value(const global *self, tk_ref ref, tk_term value)
{
    return value == TK_NO_TERM ? value : tk_translate(self->truth, ref);
}

/* Whether the arguments stay strictly inside their domains. */
static bool has_valid_arguments(const global *self, const tk_dist *dist)
{
    bool is_valid = true;
    for (size_t k = 0; k < dist->count; k++) {
        const tk_domain domain = tk_domain_of(dist->distribution, k);
        if (dist->components)
            is_valid &= has_valid_arguments(self, &dist->components[k]) &&
                        dist->components[k].low == dist->low &&
                        dist->components[k].high == dist->high;
        if (!(tk_varies(self->graph, dist->arguments[k]) & TK_BY_POINT))
            continue;
        const tk_term term = tk_translate(self->model, dist->arguments[k]);
        tk_term_list *all = &self->ideal->prior_arguments;
        (void)TK_PUSH(self->terms->arena, all->items, all->count, term);
        is_valid &= domain == TK_IS_POSITIVE    ? tk_term_is_positive(self->terms, term)
                    : domain == TK_IS_FROM_ZERO ? tk_term_is_nonnegative(self->terms, term)
                                                : self->terms->nodes[term].value.is_smooth;
    }
    return is_valid;
}

/* False after a refusal. */
static bool read_interval(const global *self, const tk_element *element, tk_interval_prior *prior)
{
    for (int side = 0; side < 2; side++) {
        const tk_prior_end end = tk_element_end(self->graph, element, side);
        if (tk_varies(self->graph, end.place)) {
            refuse(self, element, "has an end that depends on a parameter");
            return false;
        }
        prior->ends[side] = tk_translate_end(self->model, end.place);
        prior->is_open[side] = end.is_flat;
        prior->exponents[side] = FLAT;
        if (prior->ends[side] != TK_NO_TERM &&
            !tk_prior_exponent(self->graph, &end, &prior->exponents[side]))
            refuse(self, element, "is not a fixed, rational power of the distance from its end");
    }
    if (!has_valid_arguments(self, element->dist) &&
        (element->parameter->is_ordered || !tk_absorb_rate(self->model, element->dist)))
        refuse(self, element, "has an argument that can reach the end of its range");
    return self->terms->status == TOKUI_OK;
}

static tk_term scalar(const global *self, const tk_element *element, tk_term value)
{
    const tk_dist *dist = element->dist;
    tk_ref location = TK_ZERO, scale = TK_ONE;
    if (tk_is_location_scale(dist, &location, &scale) && tk_varies(self->graph, scale) &&
        !tk_term_is_positive(self->terms, tk_translate(self->model, scale)))
        return tk_non_centred(self->ideal, self->model, element,
                              standardised(self, value, true_value(self, location, value),
                                           true_value(self, scale, value)));
    if (tk_is_moving_uniform(self->graph, dist)) {
        const tk_term low = true_value(self, dist->low, value),
                      high = true_value(self, dist->high, value);
        return tk_share_of_range(
            self->ideal, self->model, element,
            value == TK_NO_TERM
                ? value
                : standardised(self, value, low, tk_term_subtract(self->terms, high, low)));
    }
    tk_interval_prior prior;
    return read_interval(self, element, &prior)
               ? tk_ideal_interval(self->ideal, element->name, value, &prior)
               : TK_TERM_ZERO;
}

static void simplex(const global *self, const tk_element *row, const tk_term *values,
                    tk_term *found)
{
    tk_terms *terms = self->terms;
    const size_t width = row->parameter->width;
    for (size_t k = 0; k < width; k++) {
        const tk_prior_end end = {TK_ZERO, row->dist->arguments[k], .divisor = 1};
        tk_unknown weight = {row[k].name,
                             {.at = values[k], .is_free = true, .range = TK_RANGE_NONNEGATIVE},
                             .span = {0, 1}};
        if (!tk_prior_exponent(self->graph, &end, &weight.coordinate.prior))
            refuse(self, row, "has shapes that are not fixed fractions");
        found[k] = width == 1 ? TK_TERM_ONE : tk_term_unknown(terms, weight);
    }
    tk_ideal_add_slack(self->ideal,
                       tk_term_subtract(terms, tk_term_total(terms, found, width), TK_TERM_ONE));
}

/* The prior's exponent for the product of so many variables that each have this one. */
static tk_fraction joint_exponent(tk_fraction exponent, size_t count)
{
    return tk_fraction_of((int64_t)count * (exponent.numerator + exponent.denominator) -
                              exponent.denominator,
                          exponent.denominator);
}

static void ordered(const global *self, const tk_element *row, const tk_term *values,
                    tk_term *found)
{
    tk_terms *terms = self->terms;
    const size_t width = row->parameter->width;
    tk_interval_prior prior, other;
    if (!read_interval(self, row, &prior))
        return;
    bool is_alike = prior.ends[0] == TK_TERM_ZERO ||
                    (prior.ends[0] == TK_NO_TERM && prior.ends[1] == TK_NO_TERM);
    for (size_t k = 1; k < width && read_interval(self, &row[k], &other); k++)
        is_alike &= other.ends[0] == prior.ends[0] && other.ends[1] == prior.ends[1] &&
                    other.is_open[0] == prior.is_open[0] && other.exponents[1].numerator == 0 &&
                    prior.exponents[1].numerator == 0 &&
                    tk_fraction_value(other.exponents[0]) == tk_fraction_value(prior.exponents[0]);
    if (!is_alike)
        refuse(self, row, "is ordered, but not on the whole line or from 0 with one shape");
    if (prior.ends[0] == TK_NO_TERM) {
        found[0] = tk_ideal_interval(self->ideal, row->name, values[0], &prior);
        for (size_t k = 1; k < width; k++)
            found[k] =
                tk_term_add(terms, found[k - 1],
                            tk_term_free(terms, row[k].name,
                                         standardised(self, values[k], values[k - 1], TK_TERM_ONE),
                                         TK_RANGE_NONNEGATIVE, FLAT));
        return;
    }
    const tk_fraction exponent = prior.exponents[0];
    for (size_t k = width; k-- > 0;) {
        const bool is_last = k + 1 == width;
        prior.exponents[0] = joint_exponent(exponent, k + 1);
        prior.ends[1] = is_last ? prior.ends[1] : TK_TERM_ONE;
        const tk_term at =
            is_last ? values[k] : standardised(self, values[k], TK_TERM_ZERO, values[k + 1]);
        found[k] = tk_term_multiply(terms, is_last ? TK_TERM_ONE : found[k + 1],
                                    tk_ideal_interval(self->ideal, row[k].name, at, &prior));
    }
}

/* The search ranges over all matrices, which with eta >= 1 can only lower the pair. */
static tk_term correlation(const global *self, const tk_element *element, tk_term value)
{
    const tk_ref shape = element->dist->arguments[0];
    if (!tk_is_constant(self->graph, shape) || self->graph->nodes[shape].value < 1)
        return refuse(self, element, "is unbounded unless eta is a constant of 1 or more");
    self->ideal->has_false_zeros = true;
    return tk_term_free(self->terms, element->name, value, TK_RANGE_REAL, FLAT);
}

void tk_global_prior(const tk_comparison *comparison, const tk_elements *elements,
                     const tk_term *values)
{
    tk_ideal *ideal = comparison->ideal;
    const global self = {ideal->terms, ideal, comparison->model, comparison->truth,
                         &elements->model->graph};
    tk_term *found = ideal->parameters,
            *known = TK_NEW(self.terms->arena, tk_term, elements->count);
    for (size_t v = 0; known && v < elements->count; v++)
        known[v] = values ? values[v] : TK_NO_TERM;
    for (size_t v = 0; v < elements->count && tk_terms_status(self.terms) == TOKUI_OK; v++) {
        const tk_element *element = &elements->items[v];
        const bool is_simplex = element->dist->distribution->form == TK_FORM_DIRICHLET;
        if (element->row > 0)
            found[v] = correlation(&self, element, known[v]);
        else if (!is_simplex && !element->parameter->is_ordered)
            found[v] = scalar(&self, element, known[v]);
        else if (element->place == 0 && is_simplex)
            simplex(&self, element, known + v, found + v);
        else if (element->place == 0)
            ordered(&self, element, known + v, found + v);
        tk_bind_elements(self.model, elements, found, v, v);
    }
}
