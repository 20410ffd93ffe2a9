/* The catalogue's learning coefficient for a spec. There is no table, so options give the sizes; a
 * formula's summands may count the inputs and outputs instead. */
#ifndef TK_MODEL_FAMILIES_PARTS_COEFFICIENTS_H
#define TK_MODEL_FAMILIES_PARTS_COEFFICIENTS_H

#include "model/spec.h"
#include "theory/catalogue.h"

typedef struct tk_coefficient_query {
    const tk_spec *spec;
    tk_arena *arena;
    tokui_error *err;
    size_t size, truth;
    size_t max_truth; /* that the other sizes allow */
    tk_coefficient known;
} tk_coefficient_query;

typedef struct tk_coefficients {
    const char *subject;
    tokui_status (*look_up)(tk_coefficient_query *self);
    const char *size, *truth; /* the options that give them, or NULL */
    size_t least;             /* of both */
    const char *options[7];
} tk_coefficients;

/* The first two are of no family. */
extern const tk_coefficients tk_regular_coefficients, tk_deep_linear_coefficients,
    tk_reduced_rank_coefficients, tk_network_coefficients, tk_mixture_coefficients,
    tk_latent_class_coefficients, tk_factor_coefficients;

/* `fallback` stands in where the option is absent, unless it is below `least`. */
tokui_status tk_query_size(const tk_coefficient_query *self, const char *name, size_t least,
                           size_t fallback, size_t *value);

#endif
