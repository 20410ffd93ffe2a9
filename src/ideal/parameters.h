/* The elements of a model's parameters, their values at a truth, and their priors. */
#ifndef TK_IDEAL_PARAMETERS_H
#define TK_IDEAL_PARAMETERS_H

#include "ideal/ideal.h"

/* A correlation matrix or its factor counts by its entries below the diagonal. */
typedef struct tk_element {
    const char *name;
    tk_ref ref;
    size_t output; /* SIZE_MAX for a simplex of one element, which is a constant */
    const tk_parameter *parameter;
    const tk_dist *dist;
    size_t place;       /* in its simplex or ordered vector */
    size_t row, column; /* of a correlation, from 0; else both are 0 */
    tk_ref diagonal;    /* of that row of a Cholesky factor; else TK_ONE */
    bool is_scale;      /* of another's prior, so it has no density below 0 */
} tk_element;

typedef struct tk_elements {
    const tk_model_graph *model;
    tk_element *items; /* each after those that its prior needs */
    size_t count;
} tk_elements;

tk_elements tk_list_elements(tk_terms *terms, const tk_model_graph *model);

/* The values that text such as "a=0, w=[1/2, 1/2]" gives, or NULL does. What it leaves out is 0,
 * but for one element of a simplex, which takes the rest. NULL on failure. */
tk_term *tk_values_of_text(tk_terms *terms, const tk_elements *elements, const char *text);

/* Short fractions close to the model's outputs; within `tolerance`, relatively, if that is above 0
 * and there are such, or else to three digits. */
tk_term *tk_values_of_outputs(tk_terms *terms, const tk_elements *elements, const double *outputs,
                              double tolerance);

/* Gives elements number `first` to `last` these terms, of which there is one for each element. */
void tk_bind_elements(tk_translator *translator, const tk_elements *elements, const tk_term *terms,
                      size_t first, size_t last);

/* The prior near one end of its support. */
typedef struct tk_prior_end {
    tk_ref place; /* which may be infinite */
    tk_ref shape; /* the density is the distance to the power shape / divisor - 1 */
    int divisor;
    bool is_flat; /* or it vanishes faster than any power */
} tk_prior_end;

/* `side` is 0 for the lower end and 1 for the upper. */
tk_prior_end tk_element_end(const tk_graph *graph, const tk_element *element, int side);

/* False unless the shape is a constant fraction. */
bool tk_prior_exponent(const tk_graph *graph, const tk_prior_end *end, tk_fraction *exponent);

/* Whether the distribution is that of location + scale z, for a z with no parameters but a
 * shape. */
bool tk_is_location_scale(const tk_dist *dist, tk_ref *location, tk_ref *scale);

/* Given its arguments. */
tk_tail tk_tail_of(const tk_graph *graph, const tk_dist *dist);

/* location + scale z, where z is a new free coordinate and `at` its value. */
tk_term tk_non_centred(tk_ideal *ideal, tk_translator *model, const tk_element *element,
                       tk_term at);

/* Whether the distribution is a gamma or an exponential whose rate is a coordinate that can be 0.
 * If so, that coordinate's prior takes the distribution's power of it; so call this once for an
 * element. */
bool tk_absorb_rate(tk_translator *model, const tk_dist *dist);

/* Whether the distribution is uniform, with an end that depends on a parameter. */
bool tk_is_moving_uniform(const tk_graph *graph, const tk_dist *dist);

/* low + (high - low) u for such a distribution, where u is a new free coordinate from 0 to 1. */
tk_term tk_share_of_range(tk_ideal *ideal, tk_translator *model, const tk_element *element,
                          tk_term at);

/* tails.c: in a global ideal, a parameter whose far values might matter; or NULL. */
const char *tk_find_heavy_tail(const tk_ideal *ideal, const tk_elements *elements);

/* These fill in the ideal's parameters, and bind the model's translator. The truth's is bound to
 * `values`; globally both may be NULL, where the truth is of another model. */
void tk_local_prior(const tk_comparison *comparison, const tk_elements *elements,
                    const tk_term *values);
void tk_global_prior(const tk_comparison *comparison, const tk_elements *elements,
                     const tk_term *values);

#endif
