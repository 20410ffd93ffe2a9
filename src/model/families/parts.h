/* Pieces that several families share. */
#ifndef TK_MODEL_FAMILIES_PARTS_H
#define TK_MODEL_FAMILIES_PARTS_H

#include "model/families/columns.h"
#include "model/family.h"

/* Sets the type, n and the responses. Fails if the model's arena has. */
tokui_status tk_model_start(tk_model *model, const tk_model_type *type, const tk_columns *columns,
                            const tk_frame *frame, tokui_error *err);

/* Adds a name to the model's outputs. Check the model's arena. */
void tk_name_output(tk_model *model, const char *format, ...) TK_PRINTF(2, 3);

/* A copy of a model's struct, of `size` bytes, that borrows all it points to. NULL on failure. */
void *tk_model_borrow(const tk_model *model, size_t size, size_t n);

/* Hands over a model that has been filled in; frees it if that failed, or its arena did. */
tokui_status tk_model_finish(tk_model *made, tokui_status status, tk_model **model,
                             tokui_error *err);

/* The `known` slot of a regular model. */
tk_coefficient tk_known_as_regular(const tk_model *model, size_t true_size);

/* How many of `count` values, `stride` apart, come before number `index` in ascending order. */
size_t tk_place_among(const double *values, size_t stride, size_t count, size_t index);

/* The residual variance of column `response` on the first `predictors`, from the Cholesky factor of
 * the cross-products of `side` columns of n rows; its mean square where too few rows are left. */
double tk_pilot_variance(const double *factor, size_t side, size_t predictors, size_t response,
                         size_t n);

#endif
