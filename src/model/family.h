/* Making a model from a spec. A family declares here all that the rest of the program knows of it,
 * and is named in families/registry.c. */
#ifndef TK_MODEL_FAMILY_H
#define TK_MODEL_FAMILY_H

#include "model/model.h"
#include "model/spec.h"

/* The table's columns that a candidate reads: `count` of them, its responses first; and then
 * `aside` more that only arrange or censor the rows, of which any frequency weights are the last.
 */
typedef struct tk_columns {
    size_t responses, count;
    size_t *index;
    size_t aside;
    bool has_weights;
    bool is_series;        /* so an empty row is a gap */
    bool skips_blank_rows; /* a row without any response says nothing, and is left out */
    bool has_intervals;    /* a missing response, or cell of `upper`, is then an open end */
    size_t upper;
    const struct tk_side *predictors; /* the terms of a formula; or NULL */
} tk_columns;

/* What an option does, beyond setting a prior or a size. */
enum {
    TK_NAMES_COLUMN = 1,
    TK_SETS_FORM = 2,    /* a truth that differs in it lies outside the model */
    TK_FIXES_SPREAD = 4, /* likewise, but that a model without it holds any truth */
    TK_OF_COMPONENTS = 8 /* only some kinds of component take it */
};

typedef struct tk_family_option {
    const char *name, *help;
    unsigned roles;
} tk_family_option;

typedef struct tk_family {
    const char *name;
    const char *usage; /* its formula */
    const char *example, *summary;
    const tk_family_option *options; /* up to one without a name */

    /* Checks the spec and names its columns, so that all candidates can agree on their rows before
     * any is built. */
    tokui_status (*columns)(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                            tk_columns *columns, tokui_error *err);

    /* The model keeps no pointer into its arguments. */
    tokui_status (*build)(const tk_spec *spec, const tk_columns *columns, const tk_frame *frame,
                          tk_model **model, tokui_error *err);

    /* Optional from here on. */

    /* Appends the same model as a model file. */
    tokui_status (*write)(const tk_spec *spec, const tk_frame *frame, tk_text *text,
                          tokui_error *err);

    /* Its learning coefficients, from sizes alone. */
    const struct tk_coefficients *coefficients;
} tk_family;

/* Up to a NULL. */
extern const tk_family *const tk_families[];

/* Fails, too, on an option that the family does not have. */
tokui_status tk_family_find(const tk_spec *spec, const tk_family **family, tokui_error *err);

#endif
