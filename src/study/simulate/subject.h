/* A model that is built again and again, on tables with the same columns. */
#ifndef TK_STUDY_SIMULATE_SUBJECT_H
#define TK_STUDY_SIMULATE_SUBJECT_H

#include "model/language/compile/compile.h"
#include "tokui/simulate.h"

typedef struct tk_subject {
    const tk_spec *spec;
    const tk_family *family; /* NULL for a model file */
    tk_model_text text;      /* of a model file, read once */
    tk_columns columns;
} tk_subject;

/* The truth, then the candidates. */
typedef struct tk_subjects {
    size_t count;
    tk_subject *items;
} tk_subjects;

tokui_status tk_subjects_read(const tokui_experiment *experiment, tk_arena *arena,
                              tk_subjects *subjects, tokui_error *err);

/* Sets each one's columns, and fails unless all describe the truth's responses. */
tokui_status tk_subjects_bind(const tk_subjects *subjects, const tokui_table *table,
                              tk_arena *arena, tokui_error *err);

tokui_status tk_subject_build(const tk_subject *subject, const tokui_table *table, tk_model **model,
                              tokui_error *err);

#endif
