/* Reading and scaling the columns that families use. */
#ifndef TK_MODEL_FAMILIES_PARTS_COLUMNS_H
#define TK_MODEL_FAMILIES_PARTS_COLUMNS_H

#include "model/assembly.h"
#include "model/formula/columns.h"

/* A column's mean and standard deviation, which divides by n; or what a family uses in their
 * place. Families work on (x - centre) / sd and add the Jacobian. */
typedef struct tk_scaling {
    double centre, sd;
} tk_scaling;

/* TK_DIVIDED keeps zero in place. */
typedef enum tk_rescale { TK_AS_GIVEN, TK_DIVIDED, TK_STANDARDISED } tk_rescale;

/* NULL if the arena fails. */
double *tk_sorted_copy(const double *y, size_t n, tk_arena *arena);

/* The mean, and the standard deviation with divisor n. */
tk_scaling tk_scaling_of(const double *x, size_t n);
void tk_scaling_apply(tk_scaling scaling, double *x, size_t n);

/* These fail where the column is constant, as a default prior then has no scale to go by. `remedy`
 * ends the message. */
tokui_status tk_scaling_check(tk_scaling scaling, const char *column, const char *remedy,
                              tokui_error *err);
tokui_status tk_rescaling_of(const double *x, size_t n, tk_rescale rescale, const char *name,
                             tk_scaling *scaling, tokui_error *err);

/* tk_frame_numbers by name, for a frame that may be of another table. */
tokui_status tk_frame_named(const tk_frame *frame, const char *name, tk_arena *arena,
                            double **values, tokui_error *err);

/* The same with NaN for a missing cell; and likewise each row's level among `known`. */
tokui_status tk_frame_incomplete(const tk_frame *frame, const char *name, tk_arena *arena,
                                 double **values, tokui_error *err);
tokui_status tk_frame_incomplete_codes(const tk_frame *frame, const char *name,
                                       const tk_levels *known, tk_arena *arena, double **codes,
                                       tokui_error *err);

/* Moves the values that are not NaN to the front, and counts them. */
size_t tk_keep_observed(double *values, size_t n);

/* Fails unless each value is NaN or a whole number from 0, and at most its row's entry of `most`
 * unless that is NULL. */
tokui_status tk_check_counts(const tk_frame *frame, const char *name, const double *values,
                             const double *most, tokui_error *err);

/* tk_frame_named, with that check. */
tokui_status tk_frame_counts(const tk_frame *frame, const char *name, const double *most,
                             tk_arena *arena, double **values, tokui_error *err);

/* Sets the type, n and the responses. Fails if the model's arena has. */
tokui_status tk_model_start(tk_model *model, const tk_model_type *type, const tk_columns *columns,
                            const tk_frame *frame, tokui_error *err);

/* The model's responses, scaled, each a run of n in its arena. Sets `scalings` first, unless
 * `rescale` is NULL. */
tokui_status tk_read_responses(tk_model *model, const tk_frame *frame, const tk_rescale *rescale,
                               tk_scaling *scalings, double **values, tokui_error *err);

/* Copies of the names of `count` columns. Check the arena. */
const char **tk_column_names(const tokui_table *table, const size_t *columns, size_t count,
                             tk_arena *arena);

#endif
