/* The columns that a spec's formula names. */
#ifndef TK_FORMULA_COLUMNS_H
#define TK_FORMULA_COLUMNS_H

#include "model/family.h"
#include "model/formula/terms.h"

/* What a family other than the regressions takes: columns as responses, and terms without offsets
 * or group effects. */
typedef struct tk_formula_shape {
    const tk_family *family;
    size_t max_responses, min_predictors, max_predictors;
    bool takes_terms; /* and not only columns, as its predictors */
} tk_formula_shape;

/* On either side, `.` is all that the spec does not name for another use. */
tokui_status tk_formula_columns(const tk_spec *spec, const tokui_table *table,
                                const tk_formula_shape *shape, tk_arena *arena, tk_columns *columns,
                                tokui_error *err);

/* Where the spec has an option of this name, takes the column that it names out of the formula's,
 * and sets it aside. */
tokui_status tk_set_column_aside(const tk_spec *spec, const char *name, const tokui_table *table,
                                 tk_columns *columns, tokui_error *err);

/* Lists the reader's used columns, of which the first `responses` are those. */
void tk_list_used_columns(tk_formula_reader *r, size_t responses, tk_columns *columns);

/* Fails if a term uses one of the reader's first `responses` columns. */
void tk_refuse_response_among(tk_formula_reader *r, const tk_side *side, size_t responses);

/* The names in a formula, with NULL for `.`, whether or not the table, which may be NULL, has them.
 */
tokui_status tk_formula_names(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                              tk_summands *responses, tk_summands *predictors, tokui_error *err);

#endif
