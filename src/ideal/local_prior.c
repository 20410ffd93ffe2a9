/* Coordinates near the truth in which the prior is a monomial times a positive factor.
 *
 *   inside the support           the parameter itself
 *   at an end b of it            its distance u >= 0 from b, with the prior u^(shape - 1)
 *   in a simplex                 all elements but the largest; one that is 0 has u^(alpha - 1)
 *   tied to the one before it    the gap u >= 0, in an ordered vector
 *   where its scale is 0         the non-centred form; likewise a uniform prior of width 0
 *   where its rate is 0          the rate's own prior gains the factor rate^shape
 *
 * Any other point where a prior is 0 or unbounded is refused. */
#include "ideal/parameters.h"

static const tk_fraction FLAT = {0, 1};

typedef struct local {
    tk_terms *terms;
    tk_ideal *ideal;
    tk_translator *model, *truth;
    const tk_graph *graph;
} local;

static double rounded(const local *self, tk_term constant)
{
    const tk_enclosure span = tk_term_span(self->terms, constant);
    return span.low / 2 + span.high / 2;
}

static tk_term refuse(const local *self, const tk_element *element, const char *cause)
{
    tk_terms_refuse(self->terms, "the prior of %s %s at the point; give another with --at",
                    element->name, cause);
    return TK_TERM_ZERO;
}

/* Whether every argument is strictly inside its domain, so that the density is positive and
 * continuous in them. A mixture's weights may be 0. */
static bool has_valid_arguments(const local *self, const tk_dist *dist)
{
    bool is_valid = true;
    for (size_t k = 0; k < dist->count; k++) {
        if (dist->components)
            is_valid &= has_valid_arguments(self, &dist->components[k]) &&
                        dist->components[k].low == dist->low &&
                        dist->components[k].high == dist->high;
        if (!(tk_varies(self->graph, dist->arguments[k]) & TK_BY_POINT))
            continue;
        const tk_term value = tk_translate(self->truth, dist->arguments[k]);
        is_valid &= self->terms->nodes[value].value.is_smooth;
        if (dist->components)
            is_valid &=
                tk_term_is_nonnegative(self->terms, tk_translate(self->model, dist->arguments[k]));
        else if (tk_domain_of(dist->distribution, k) == TK_IS_POSITIVE)
            is_valid &= tk_term_is_positive(self->terms, value);
    }
    return is_valid;
}

static tk_term at_boundary(const local *self, const tk_element *element, const tk_prior_end *end,
                           double room)
{
    tk_fraction exponent = FLAT;
    if (end->is_flat)
        return refuse(self, element, "vanishes faster than any power");
    if (!tk_prior_exponent(self->graph, end, &exponent))
        return refuse(self, element, "is not a fixed, rational power of the distance from its end");
    tk_ideal_note(self->ideal, "A parameter at an end of its range counts by its distance from "
                               "that end, with its prior's power there.");
    return tk_term_near(self->terms, element->name, TK_TERM_ZERO, TK_RANGE_NONNEGATIVE, exponent,
                        room);
}

static tk_term scalar(const local *self, const tk_element *element, tk_term value)
{
    tk_terms *terms = self->terms;
    const tk_dist *dist = element->dist;
    tk_ref location = TK_ZERO, scale = TK_ONE;
    if (tk_is_location_scale(dist, &location, &scale) && !element->parameter->is_ordered &&
        tk_varies(self->graph, scale) && tk_translate(self->truth, scale) == TK_TERM_ZERO)
        return tk_translate(self->truth, location) == value
                   ? tk_non_centred(self->ideal, self->model, element, TK_TERM_ZERO)
                   : refuse(self, element, "has no scale, and is not at its location,");
    if (tk_is_moving_uniform(self->graph, dist) && !element->parameter->is_ordered &&
        tk_translate(self->truth, dist->low) == value &&
        tk_translate(self->truth, dist->high) == value)
        return tk_share_of_range(self->ideal, self->model, element, TK_TERM_ZERO);
    if (!has_valid_arguments(self, dist) &&
        (element->parameter->is_ordered || !tk_absorb_rate(self->model, dist)))
        return refuse(self, element, "has an argument at or past the end of its range");
    const tk_prior_end ends[] = {tk_element_end(self->graph, element, 0),
                                 tk_element_end(self->graph, element, 1)};
    double places[] = {-INFINITY, INFINITY}, room = INFINITY;
    int reached = -1, outside = 0;
    for (int side = 0; side < 2; side++) {
        const tk_term place = tk_translate_end(self->truth, ends[side].place);
        if (place == TK_NO_TERM)
            continue;
        const tk_term gap =
            side ? tk_term_subtract(terms, place, value) : tk_term_subtract(terms, value, place);
        places[side] = rounded(self, place);
        if (gap == TK_TERM_ZERO && reached < 0)
            reached = side;
        else if (tk_term_is_positive(terms, gap))
            room = fmin(room, rounded(self, gap));
        else
            outside++;
    }
    if (outside > 0)
        tk_terms_refuse(terms,
                        "%s=%g is outside its prior's range (%g, %g); give a value with --at",
                        element->name, rounded(self, value), places[0], places[1]);
    if (reached < 0)
        return tk_term_near(terms, element->name, value, TK_RANGE_REAL, FLAT, room);
    const tk_ref whole = reached ? dist->whole_high : dist->whole_low;
    if (ends[reached].place != whole && tk_translate_end(self->truth, whole) == value)
        return refuse(self, element, "is truncated at the end of its own range");
    const tk_term distance = at_boundary(self, element, &ends[reached], room);
    return tk_term_add(terms, tk_translate(self->model, ends[reached].place),
                       reached ? tk_term_negate(terms, distance) : distance);
}

/* An element of an ordered vector, after the first. `values` and `found` are at its place. */
static tk_term ordered(const local *self, const tk_element *element, const tk_term *values,
                       const tk_term *found)
{
    tk_terms *terms = self->terms;
    const tk_term gap = tk_term_subtract(terms, values[0], values[-1]);
    const tk_term own = scalar(self, element, values[0]);
    const tk_unknown *unknown = tk_unknown_of(terms, own);
    if (tk_term_is_positive(terms, gap))
        return own;
    if (gap != TK_TERM_ZERO)
        tk_terms_refuse(terms, "%s is ordered, so it may not be below the element before it",
                        element->name);
    if (!unknown || unknown->coordinate.range != TK_RANGE_REAL)
        return refuse(self, element, "is both tied to its neighbour and at an end of its range");
    const tk_prior_end tie = {TK_ZERO, TK_ONE, .divisor = 1};
    return tk_term_add(terms, found[-1],
                       at_boundary(self, element, &tie, unknown->coordinate.room));
}

static void simplex(const local *self, const tk_element *row, const tk_term *values, tk_term *found)
{
    tk_terms *terms = self->terms;
    const size_t width = row->parameter->width;
    size_t largest = 0;
    bool is_inside = tk_term_total(terms, values, width) == TK_TERM_ONE;
    for (size_t k = 0; k < width; k++) {
        is_inside &= values[k] == TK_TERM_ZERO || tk_term_is_positive(terms, values[k]);
        largest = rounded(self, values[k]) > rounded(self, values[largest]) ? k : largest;
    }
    if (!is_inside)
        tk_terms_refuse(terms,
                        "%s is a simplex, so its elements must be 0 or more and sum to exactly 1; "
                        "give them with --at, as fractions such as 1/3",
                        row->parameter->name);
    if (!has_valid_arguments(self, row->dist))
        refuse(self, row, "has an argument at or past the end of its range");
    const double share = rounded(self, values[largest]) / (double)width;
    found[largest] = TK_TERM_ZERO;
    for (size_t k = 0; k < width; k++) {
        const tk_prior_end end = {TK_ZERO, row->dist->arguments[k], .divisor = 1};
        if (k != largest)
            found[k] = values[k] == TK_TERM_ZERO
                           ? at_boundary(self, &row[k], &end, share)
                           : tk_term_near(terms, row[k].name, values[k], TK_RANGE_REAL, FLAT,
                                          fmin(share, rounded(self, values[k])));
    }
    found[largest] = tk_term_subtract(terms, TK_TERM_ONE, tk_term_total(terms, found, width));
}

/* At the last entry of a row: whether the matrix so far is positive definite, by the pivots of
 * Gaussian elimination; or, for a factor, whether the row is shorter than 1. */
static bool is_definite(const local *self, const tk_element *last, const tk_term *value)
{
    tk_terms *terms = self->terms;
    if (last->diagonal != TK_ONE)
        return tk_term_span(terms, tk_translate(self->truth, last->diagonal)).low > 0;
    const size_t size = last->row + 1;
    const tk_term *entries = value + 1 - size * (size - 1) / 2;
    tk_enclosure *matrix = TK_NEW(terms->arena, tk_enclosure, size * size);
    bool holds = matrix != NULL;
    for (size_t i = 0; i < size && holds; i++)
        for (size_t j = 0; j <= i; j++) {
            tk_enclosure rest =
                tk_term_span(terms, j < i ? entries[i * (i - 1) / 2 + j] : TK_TERM_ONE);
            for (size_t k = 0; k < j; k++)
                rest = tk_enclose_sum(
                    rest, tk_enclose_product(
                              tk_enclose_product(matrix[i * size + k], matrix[j * size + k]),
                              tk_enclose_negative(tk_enclose_reciprocal(matrix[k * (size + 1)]))));
            matrix[i * size + j] = rest;
            holds = j < i || rest.low > 0;
        }
    tk_arena_release(terms->arena, matrix);
    return holds;
}

static tk_term correlation(const local *self, const tk_element *element, const tk_term *value)
{
    if (!has_valid_arguments(self, element->dist))
        return refuse(self, element, "has an argument at or past the end of its range");
    if (element->column + 1 == element->row && !is_definite(self, element, value))
        tk_terms_refuse(self->terms,
                        "the correlation matrix %s is not positive definite at the point",
                        element->parameter->name);
    return tk_term_near(self->terms, element->name, *value, TK_RANGE_REAL, FLAT,
                        (1 - fabs(rounded(self, *value))) / (double)element->row);
}

void tk_local_prior(const tk_comparison *comparison, const tk_elements *elements,
                    const tk_term *values)
{
    tk_ideal *ideal = comparison->ideal;
    const local self = {ideal->terms, ideal, comparison->model, comparison->truth,
                        &elements->model->graph};
    tk_term *found = ideal->parameters;
    for (size_t v = 0; v < elements->count && self.terms->status == TOKUI_OK; v++) {
        const tk_element *element = &elements->items[v];
        if (element->dist->distribution->form == TK_FORM_DIRICHLET) {
            if (element->place == 0)
                simplex(&self, element, values + v, found + v);
        } else if (element->row > 0) {
            found[v] = correlation(&self, element, values + v);
        } else if (element->parameter->is_ordered && element->place > 0) {
            found[v] = ordered(&self, element, values + v, found + v);
        } else {
            found[v] = scalar(&self, element, values[v]);
        }
        tk_bind_elements(self.model, elements, found, v, v);
    }
}
