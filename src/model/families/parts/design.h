/* A formula's predictors as numeric columns. A text column is a factor: it gives one indicator for
 * each level after the first. */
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
} tk_design;

tokui_status tk_design_new(const tk_columns *columns, const tk_frame *frame, tk_rescale rescale,
                           tk_arena *arena, tk_design *design, tokui_error *err);

/* The scaled columns of a frame, each a run of n. */
tokui_status tk_design_read(const tk_design *design, const tk_frame *frame, tk_arena *arena,
                            double **values, tokui_error *err);

/* Turns slopes on the scaled columns, `stride` apart, into slopes on the given ones; returns what
 * that adds to the intercept. */
double tk_design_unscale(const tk_design *design, double *slopes, size_t stride);

#endif
