/* What the priors are like at the ends of their supports, and forms of them that do not degenerate.
 */
#include <string.h>

#include "ideal/parameters.h"

static const double MAX_STANDARD_SCORE = 1e6;

static bool is_one_of(const tk_dist *dist, const char *const *names)
{
    for (; *names; names++)
        if (strcmp(dist->distribution->name, *names) == 0)
            return true;
    return false;
}

#define IS_ONE_OF(dist, ...) is_one_of(dist, (const char *const[]){__VA_ARGS__, NULL})

static tk_prior_end end_of(const tk_graph *graph, const tk_dist *dist, int side);

/* A mixture is as its components are, if they agree. Otherwise its shape is 0, which gives no
 * exponent. */
static tk_prior_end end_of_mixture(const tk_graph *graph, const tk_dist *dist, int side)
{
    tk_prior_end end = end_of(graph, dist->components, side);
    for (size_t k = 1; k < dist->count; k++) {
        const tk_prior_end other = end_of(graph, &dist->components[k], side);
        if (other.place != end.place || other.shape != end.shape || other.divisor != end.divisor ||
            other.is_flat != end.is_flat)
            end = (tk_prior_end){side ? dist->high : dist->low, TK_ZERO, .divisor = 1};
    }
    return end;
}

static tk_prior_end end_of(const tk_graph *graph, const tk_dist *dist, int side)
{
    tk_prior_end end = {side ? dist->high : dist->low, TK_ONE, .divisor = 1};
    if (end.place != (side ? dist->whole_high : dist->whole_low))
        return end;
    if (dist->components)
        return end_of_mixture(graph, dist, side);
    if (IS_ONE_OF(dist, "beta"))
        end.shape = dist->arguments[side];
    else if (side == 0 && IS_ONE_OF(dist, "gamma", "weibull", "chi_square"))
        end.shape = dist->arguments[0];
    else if (side == 0 && IS_ONE_OF(dist, "loglogistic"))
        end.shape = dist->arguments[1];
    end.divisor = side == 0 && IS_ONE_OF(dist, "chi_square") ? 2 : 1;
    end.is_flat = side == 0 && IS_ONE_OF(dist, "lognormal", "inv_gamma");
    return end;
}

tk_prior_end tk_element_end(const tk_graph *graph, const tk_element *element, int side)
{
    const tk_prior_end end = end_of(graph, element->dist, side);
    const bool is_cut = side == 0 && element->is_scale && tk_is_constant(graph, end.place) &&
                        graph->nodes[end.place].value < 0;
    return is_cut ? (tk_prior_end){TK_ZERO, TK_ONE, .divisor = 1} : end;
}

bool tk_prior_exponent(const tk_graph *graph, const tk_prior_end *end, tk_fraction *exponent)
{
    const double shape = graph->nodes[end->shape].value;
    if (!tk_is_constant(graph, end->shape) || !(shape > 0 && shape <= TK_MAX_EXPONENT) ||
        !tk_fraction_recover(shape, exponent))
        return false;
    const int64_t denominator = exponent->denominator * end->divisor;
    *exponent = tk_fraction_of(exponent->numerator - denominator, denominator);
    return true;
}

bool tk_is_location_scale(const tk_dist *dist, tk_ref *location, tk_ref *scale)
{
    const bool is_whole = IS_ONE_OF(dist, "normal", "student_t", "cauchy", "double_exponential",
                                    "logistic", "gumbel");
    if (!is_whole && !IS_ONE_OF(dist, "half_normal", "half_cauchy", "half_student_t"))
        return false;
    *location = is_whole ? dist->arguments[dist->count - 2] : TK_ZERO;
    *scale = dist->arguments[dist->count - 1];
    return !dist->is_truncated;
}

tk_tail tk_tail_of(const tk_graph *graph, const tk_dist *dist)
{
    tk_tail tail = TK_TAIL_LIGHT;
    if (dist->is_discrete ||
        (!tk_equals(graph, dist->low, -INFINITY) && !tk_equals(graph, dist->high, INFINITY)))
        return tail;
    for (size_t k = 0; dist->components && k < dist->count; k++) {
        const tk_tail own = tk_tail_of(graph, &dist->components[k]);
        tail = own > tail ? own : tail;
    }
    if (dist->components || IS_ONE_OF(dist, "normal", "std_normal", "half_normal"))
        return tail;
    return IS_ONE_OF(dist, "double_exponential", "logistic", "gumbel", "exponential", "gamma",
                     "chi_square", "weibull", "lognormal")
               ? TK_TAIL_EXPONENTIAL
               : TK_TAIL_POLYNOMIAL;
}

/* Given the others, z has a fixed positive density, so the scale's zero is no longer a singularity
 * of the prior. The pair is the least over all z. Large z add nothing if z has all its moments, as
 * the constants of Z(n) grow only as a power of z; with heavier tails they might. */
tk_term tk_non_centred(tk_ideal *ideal, tk_translator *model, const tk_element *element, tk_term at)
{
    tk_terms *terms = ideal->terms;
    const tk_dist *dist = element->dist;
    tk_ref location = TK_ZERO, scale = TK_ONE;
    tk_is_location_scale(dist, &location, &scale);
    const tk_term spread = tk_translate(model, scale);
    if (!tk_term_is_nonnegative(terms, spread))
        tk_terms_refuse(terms,
                        "the scale of the prior of %s may be below 0, where it has no density; "
                        "write it as a positive parameter, a square or an absolute value",
                        element->name);
    /* Near a point, what holds for all z up to some bound holds for each z. */
    const double bound = ideal->is_global ? INFINITY : MAX_STANDARD_SCORE;
    const bool is_half = dist->low == TK_ZERO;
    const tk_coordinate own = {.at = at,
                               .prior = {0, 1},
                               .is_free = true,
                               .range = is_half ? TK_RANGE_NONNEGATIVE : TK_RANGE_REAL,
                               .room = INFINITY};
    const tk_term z = tk_term_unknown(
        terms, (tk_unknown){element->name, own, .span = {is_half ? 0 : -bound, bound}});
    tk_ideal_note(ideal, "A parameter whose prior's scale can vanish is written as its location "
                         "plus that scale times a coordinate, which takes every value.");
    if (tk_tail_of(&model->model->graph, dist) == TK_TAIL_POLYNOMIAL) {
        ideal->omits_mass = true;
        tk_ideal_note(ideal, "That prior's tails are heavy, so this gives only an upper bound.");
    }
    return tk_term_add(terms, tk_translate(model, location), tk_term_multiply(terms, spread, z));
}

bool tk_is_moving_uniform(const tk_graph *graph, const tk_dist *dist)
{
    return IS_ONE_OF(dist, "uniform") && tk_varies(graph, dist->low) | tk_varies(graph, dist->high);
}

tk_term tk_share_of_range(tk_ideal *ideal, tk_translator *model, const tk_element *element,
                          tk_term at)
{
    tk_terms *terms = ideal->terms;
    const tk_term low = tk_translate(model, element->dist->low);
    const tk_term width = tk_term_subtract(terms, tk_translate(model, element->dist->high), low);
    if (!tk_term_is_nonnegative(terms, width))
        tk_terms_refuse(terms, "the ends of the prior of %s may cross, and it then has no density",
                        element->name);
    const tk_interval_prior unit = {{TK_TERM_ZERO, TK_TERM_ONE}, .exponents = {{0, 1}, {0, 1}}};
    const tk_term share = tk_ideal_interval(ideal, element->name, at, &unit);
    return tk_term_add(terms, low, tk_term_multiply(terms, width, share));
}

/* The density is rate^shape times a factor that is positive and continuous down to a rate of 0. */
bool tk_absorb_rate(tk_translator *model, const tk_dist *dist)
{
    tk_terms *terms = model->terms;
    const bool is_gamma = IS_ONE_OF(dist, "gamma");
    const tk_prior_end end = {TK_ZERO, is_gamma ? dist->arguments[0] : TK_ONE, .divisor = 1};
    tk_fraction exponent;
    if (!(is_gamma || IS_ONE_OF(dist, "exponential")) || dist->is_truncated ||
        !tk_varies(&model->model->graph, dist->arguments[is_gamma]) ||
        !tk_prior_exponent(&model->model->graph, &end, &exponent))
        return false;
    const tk_term rate = tk_translate(model, dist->arguments[is_gamma]);
    if (!tk_unknown_of(terms, rate) ||
        tk_unknown_of(terms, rate)->coordinate.range != TK_RANGE_NONNEGATIVE)
        return false;
    tk_fraction *prior = &terms->unknowns[terms->nodes[rate].a].coordinate.prior;
    *prior = tk_fraction_add(*prior, tk_fraction_add(exponent, (tk_fraction){1, 1}));
    if (prior->denominator > TK_MAX_DENOMINATOR)
        tk_terms_refuse(terms, "the shapes of the priors need a common denominator of at most %d",
                        TK_MAX_DENOMINATOR);
    return true;
}
