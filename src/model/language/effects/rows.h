/* Programs for the rows of a model with group effects, as functions of theta and eta. */
#ifndef TK_MODEL_LANGUAGE_EFFECTS_ROWS_H
#define TK_MODEL_LANGUAGE_EFFECTS_ROWS_H

#include "model/language/effects/effects.h"
#include "model/language/engine/program.h"

/* Each with the variables that it reads, and the row roots or the roots that it writes. */
typedef enum tk_row_program {
    TK_ROWS_DESIGN,     /* -> the offset, Z for each term, and any precision */
    TK_ROWS_DENSITY,    /* eta -> log_lik */
    TK_ROWS_DERIVATIVE, /* eta -> its derivative in eta */
    TK_ROWS_BOTH,       /* eta -> both */

    /* These write a gradient in theta. */
    TK_ROWS_DESIGN_GRADIENT,  /* an adjoint of the offset and of each Z -> of their products' sum */
    TK_ROWS_DENSITY_GRADIENT, /* eta, weight -> of the sum of weight x log_lik */
    TK_ROWS_PRIOR,            /* -> of the log prior, and then its value */
    TK_ROW_PROGRAMS
} tk_row_program;

typedef struct tk_effect_rows {
    tk_program programs[TK_ROW_PROGRAMS];
    bool density_has_theta;
} tk_effect_rows;

/* Sets effect_of_row[i] for each of the `n` rows of `inputs`. False if the arena fails. */
bool tk_effect_term_rows(const tk_effects *effects, size_t term, const double *const *inputs,
                         size_t n, tk_arena *scratch, uint32_t *effect_of_row);

/* On the rows `order` of `inputs`, with the terms in the order `terms`. A range may start at any
 * row. */
tokui_status tk_effect_rows_make(const tk_effects *effects, const double *const *inputs, size_t n,
                                 const size_t *order, const size_t *terms, tk_arena *arena,
                                 tk_effect_rows *rows, tokui_error *err);

#endif
