/* The columns of simulated tables, and where those that the truth does not draw come from. */
#ifndef TK_STUDY_SIMULATE_INPUTS_H
#define TK_STUDY_SIMULATE_INPUTS_H

#include "model/language/scalar_distribution.h"
#include "study/simulate/subject.h"

typedef struct tk_variable {
    const char *name;
    bool is_response;
    /* NULL for a response, and for a column of the design. */
    const tk_scalar_distribution *distribution;
    const char *distribution_text;
    size_t column; /* in the design; SIZE_MAX if it has no such column */
} tk_variable;

typedef struct tk_inputs {
    const tokui_table *design; /* or NULL */
    size_t count;
    tk_variable *variables;
    bool are_fixed; /* every table has the same ones */
    tk_random fixed_stream;
    const char *description; /* NULL where every column is a response */
} tk_inputs;

/* Gathers the columns that the models, the design and the experiment's `inputs` name. */
tokui_status tk_inputs_gather(const tokui_experiment *experiment, const tk_subjects *subjects,
                              tk_arena *arena, tk_inputs *inputs, tokui_error *err);

/* Adds the inputs to a table without columns, for data sets of `n` rows. Fixed inputs go through
 * those n again and again. With n = 0 it takes the design's rows as they stand, and then any of the
 * responses that the design has too. */
tokui_status tk_inputs_draw(const tk_inputs *inputs, size_t n, tk_random *random,
                            tokui_table *table, tokui_error *err);

#endif
