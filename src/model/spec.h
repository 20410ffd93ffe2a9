/* Model specs such as `polynomial(dist ~ speed, degree=0:5)` or `models/mine.model(k=[2, 4])`. A
 * formula alone is a regression, and `NAME = ` before any spec names it. */
#ifndef TK_MODEL_SPEC_H
#define TK_MODEL_SPEC_H

#include "base/arena.h"

enum { TK_MAX_CANDIDATES = 1000 };

typedef struct tk_option {
    const char *name;
    const char *text; /* the value as written */
    double number;    /* NaN where it is a word */
} tk_option;

/* What + joins on one side of a formula, outside brackets, as it was written. */
typedef struct tk_summands {
    size_t count;
    const char **names; /* NULL stands for `.` */
} tk_summands;

/* One candidate: every range and list has become a single value. */
typedef struct tk_spec {
    const char *text;    /* the spec with those values, which reads back as this candidate */
    const char *name;    /* for reports: the user's, a formula that stood alone, or the text */
    const char *head;    /* a family, or the path of a model file */
    const char *formula; /* evenly spaced; empty if there is none */
    const char *source;  /* a model's own text, where the spec is that or its file has been read */
    bool is_file;
    bool has_tilde;
    bool is_subset; /* of the terms that its options were written for */
    tk_summands responses, predictors;
    size_t option_count;
    const tk_option *options;
} tk_spec;

typedef struct tk_spec_list {
    size_t count;
    tk_spec *specs;
} tk_spec_list;

/* Appends the candidates of `text` to `list`, with the last option varying fastest. */
tokui_status tk_spec_expand(const char *text, tk_arena *arena, tk_spec_list *list,
                            tokui_error *err);

/* The length of `text` up to one of `stops` that stands outside brackets and quotations. */
size_t tk_span_outside_brackets(const char *text, const char *stops);

/* The spec's text without one option, or whole if that is NULL. NULL for lack of memory. */
const char *tk_spec_text_without(const tk_spec *spec, const char *option, tk_arena *arena);

/* NULL if the spec does not set it. */
const tk_option *tk_spec_option(const tk_spec *spec, const char *name);

/* Fails on an option that is not among `names`, which end with NULL. */
tokui_status tk_spec_allow(const tk_spec *spec, const char *const *names, tokui_error *err);

/* These leave `value` alone where the spec does not set the option. */
tokui_status tk_spec_number(const tk_spec *spec, const char *name, double *value, tokui_error *err);
tokui_status tk_spec_positive(const tk_spec *spec, const char *name, double *value,
                              tokui_error *err);
tokui_status tk_spec_flag(const tk_spec *spec, const char *name, bool *value, tokui_error *err);
/* The index of the option's word among `words`, which end with NULL. */
tokui_status tk_spec_choice(const tk_spec *spec, const char *name, const char *const *words,
                            size_t *value, tokui_error *err);

/* A whole number from `least` to `most`, which the spec must give. */
tokui_status tk_spec_size(const tk_spec *spec, const char *name, size_t least, size_t most,
                          size_t *value, tokui_error *err);

#endif
