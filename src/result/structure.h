/* What a fit says of a model's hidden classes or factors. */
#ifndef TK_RESULT_STRUCTURE_H
#define TK_RESULT_STRUCTURE_H

#include "criteria/estimate.h"

typedef struct tk_class_summary {
    size_t rows;           /* that are put in it */
    tk_estimate share;     /* the mean of its probability over all the rows */
    tk_estimate certainty; /* and over its own */
} tk_class_summary;

/* A parameter that each class or factor has. */
typedef struct tk_profile_summary {
    const char *stem, *index; /* either may be NULL */
    size_t first, stride;     /* among the parameters */
    double centre, sd;        /* of the column whose units it has; NaN without one */
} tk_profile_summary;

enum { TK_SHOWN_COLUMNS = 3, TK_SHOWN_ROWS = 1000 };

/* For figures: the start of a series, or else an even sample of the rows. */
typedef struct tk_shown_rows {
    size_t count, column_count;
    bool is_thinned;
    const char *names[TK_SHOWN_COLUMNS];
    double values[TK_SHOWN_COLUMNS][TK_SHOWN_ROWS]; /* NaN where missing */
    size_t labels[TK_SHOWN_ROWS];
    double *probabilities; /* a run of `count` for each class */
} tk_shown_rows;

typedef struct tk_structure {
    size_t count; /* of the classes or factors */
    bool is_series;
    const char *rotation; /* of factors; or NULL */
    size_t profile_count;
    tk_profile_summary *profiles;

    tk_class_summary *classes; /* NULL for factors */
    tk_estimate entropy;       /* 1 - the mean entropy of a row's class / log count */
    tk_shown_rows *shown;      /* or NULL */
} tk_structure;

#endif
