/* A formula's model matrix as numbers, scaled for a prior.
 *
 * Under a default prior the columns are scaled and then made orthonormal. Independent coefficients
 * on those are Zellner's g-prior, which is the same for any columns of the same span: any linear
 * recombination, and any choice of a reference level. */
#ifndef TK_MODEL_FAMILIES_PARTS_DESIGN_H
#define TK_MODEL_FAMILIES_PARTS_DESIGN_H

#include "model/families/parts/columns.h"
#include "model/formula/matrix.h"

/* The intercept is not among its columns. */
typedef struct tk_design {
    const tk_model_graph *graph; /* whose outputs they are */
    size_t width;
    const char **names;
    size_t *terms; /* of the formula, that each belongs to */
    tk_scaling *scalings;
    double *lower; /* their factor, as in algebra/whitening.h; or NULL */
} tk_design;

/* Of the terms of a family's formula, with names such as "age" and "site=north". */
tokui_status tk_design_new(const tk_columns *columns, const tk_frame *frame, tk_rescale rescale,
                           tk_arena *arena, tk_design *design, tokui_error *err);

/* Of a matrix on the reader's rows. Unless `values` is NULL, sets it as tk_design_read does. */
tokui_status tk_design_of(tk_formula_reader *r, const tk_model_matrix *matrix, tk_rescale rescale,
                          tk_arena *arena, tk_design *design, double **values);

/* Warns of columns that others determine. Check the arena. */
void tk_design_warn(const tk_design *design, tk_arena *arena, tk_warnings *warnings);

/* The scaled columns of a frame, each a run of n. */
tokui_status tk_design_read(const tk_design *design, const tk_frame *frame, tk_arena *arena,
                            double **values, tokui_error *err);

/* Turns slopes on the scaled columns, `stride` apart, into slopes on the given ones; returns what
 * that adds to the intercept. */
double tk_design_unscale(const tk_design *design, double *slopes, size_t stride);

#endif
