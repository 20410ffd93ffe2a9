/* Making a model from a spec. A family is one file in families/ and one line in registry.c. */
#ifndef TK_MODEL_FAMILY_H
#define TK_MODEL_FAMILY_H

#include "model/model.h"
#include "model/spec.h"

/* The table's columns that a candidate reads: `count` of them, its responses first; and then
 * `aside` more that only arrange the rows, of which any frequency weights are the last. */
typedef struct tk_columns {
    size_t responses, count;
    size_t *index;
    size_t aside;
    bool has_weights;
    bool is_series; /* so an empty row is a gap */
} tk_columns;

typedef struct tk_family {
    const char *name;

    /* Checks the spec and names its columns, so that all candidates can agree on their rows before
     * any is built. */
    tokui_status (*columns)(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                            tk_columns *columns, tokui_error *err);

    /* The model keeps no pointer into its arguments. */
    tokui_status (*build)(const tk_spec *spec, const tk_columns *columns, const tk_frame *frame,
                          tk_model **model, tokui_error *err);
} tk_family;

/* How many columns a family takes on each side of its formula. */
typedef struct tk_formula_shape {
    size_t max_responses, min_predictors, max_predictors;
    const char *example;
} tk_formula_shape;

/* The columns of a spec's formula, with `.` as all that it does not name. */
tokui_status tk_formula_columns(const tk_spec *spec, const tokui_table *table,
                                const tk_formula_shape *shape, tk_arena *arena, tk_columns *columns,
                                tokui_error *err);

/* Where the spec has an option of this name, takes the column that it names out of the formula's,
 * and sets it aside. */
tokui_status tk_set_column_aside(const tk_spec *spec, const char *name, const tokui_table *table,
                                 tk_columns *columns, tokui_error *err);

tokui_status tk_family_find(const tk_spec *spec, const tk_family **family, tokui_error *err);

#endif
