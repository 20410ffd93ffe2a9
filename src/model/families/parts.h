/* Pieces that several families share. */
#ifndef TK_MODEL_FAMILIES_PARTS_H
#define TK_MODEL_FAMILIES_PARTS_H

#include "model/family.h"

/* A column's centre and spread. Families work on (x - centre) / spread and add the Jacobian. */
typedef struct tk_scaling {
    double centre, spread;
} tk_scaling;

/* The mean, and the standard deviation with divisor n. */
tk_scaling tk_scaling_of(const double *x, size_t n);
void tk_scaling_apply(tk_scaling scaling, double *x, size_t n);

/* Fails where the column is constant, as a default prior then has no scale to go by. `remedy`
 * ends the message. */
tokui_status tk_scaling_check(tk_scaling scaling, const char *column, const char *remedy,
                              tokui_error *err);

/* tk_frame_numbers by name, for a frame that may be of another table. */
tokui_status tk_frame_named(const tk_frame *frame, const char *name, tk_arena *arena,
                            double **values, tokui_error *err);

/* Copies of the names of `count` columns. Check the arena. */
const char **tk_column_names(const tokui_table *table, const size_t *columns, size_t count,
                             tk_arena *arena);

/* Adds a name to the model's outputs. Check the model's arena. */
void tk_name_output(tk_model *model, const char *format, ...) TK_PRINTF(2, 3);

/* A copy of a model's struct, of `size` bytes, that borrows all it points to. NULL on failure. */
void *tk_model_borrow(const tk_model *model, size_t size, size_t n);

/* Hands over a model that has been filled in; frees it if that failed, or its arena did. */
tokui_status tk_model_finish(tk_model *made, tokui_status status, tk_model **model,
                             tokui_error *err);

#endif
