/* A formula's predictors as numeric columns. A text column is a factor: it gives one indicator for
 * each level after the first.
 *
 * Under a default prior the columns are scaled and then made orthonormal, z = L^-1 x for the
 * Cholesky factor L of their mean products. Independent coefficients on z are Zellner's g-prior,
 * which is the same for any columns of the same span: any linear recombination, and any choice of
 * a reference level. That takes O(n width^2). */
#ifndef TK_MODEL_FAMILIES_PARTS_DESIGN_H
#define TK_MODEL_FAMILIES_PARTS_DESIGN_H

#include "model/families/parts/columns.h"

enum { TK_MAX_DESIGN_WIDTH = 1000 };

typedef struct tk_design {
    size_t predictor_count;
    const char **predictors;
    tk_levels *levels; /* by predictor; none where it is numeric */
    size_t width;
    const char **names; /* such as "age" or "site=north" */
    tk_scaling *scalings;
    double *lower; /* L, or NULL. Its diagonal is 0 for a column that the earlier ones determine */
} tk_design;

tokui_status tk_design_new(const tk_columns *columns, const tk_frame *frame, tk_rescale rescale,
                           tk_arena *arena, tk_design *design, tokui_error *err);

/* Warns of columns that others determine. Check the arena. */
void tk_design_warn(const tk_design *design, tk_arena *arena, tk_warnings *warnings);

/* The scaled columns of a frame, each a run of n. */
tokui_status tk_design_read(const tk_design *design, const tk_frame *frame, tk_arena *arena,
                            double **values, tokui_error *err);

/* Turns slopes on the scaled columns, `stride` apart, into slopes on the given ones; returns what
 * that adds to the intercept. */
double tk_design_unscale(const tk_design *design, double *slopes, size_t stride);

#endif
