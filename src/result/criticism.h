/* How well a model fits the data that it was given, whatever the other candidates do. */
#ifndef TK_RESULT_CRITICISM_H
#define TK_RESULT_CRITICISM_H

#include <stddef.h>

#include "criteria/estimate.h"

typedef enum tk_aspect { TK_PIT, TK_SPREAD, TK_ZEROS, TK_TAILS, TK_SERIAL, TK_ASPECTS } tk_aspect;

enum { TK_STATISTIC_BINS = 24, TK_PIT_BINS = 20, TK_SHOWN_PREDICTIONS = 200 };

/* One statistic of the data, beside its distribution over replicated data. */
typedef struct tk_fit_check {
    const char *reason; /* why it was not made; a string literal, or NULL */
    double observed;
    tk_estimate expected, p_value;
    bool is_misfit;
    double centres[TK_STATISTIC_BINS], density[TK_STATISTIC_BINS]; /* of the replicates' values */
} tk_fit_check;

/* One response of one row, as the other rows predict it. */
typedef struct tk_loo_prediction {
    size_t row; /* of the table, from 0 */
    size_t response;
    double observed, pareto_k;
    tk_estimate mean, lower, upper, pit;
} tk_loo_prediction;

typedef struct tk_accuracy {
    const char *response;
    bool is_category;
    const char *reason; /* why the first three are NaN; a string literal, or NULL */
    tk_estimate r2, rmse, mae;
    tk_estimate coverage; /* of the leave-one-out intervals */
} tk_accuracy;

typedef struct tk_criticism {
    const char *reason; /* why nothing was checked; a string literal, or NULL */
    bool is_full;
    bool is_series;               /* the model has the rows' order in it */
    size_t rows, all_rows, draws; /* the first are those that were checked */
    tk_fit_check checks[TK_ASPECTS];

    size_t cells;                    /* the responses in those rows */
    double pit_density[TK_PIT_BINS]; /* the histogram of their PIT values */

    /* A series has neither. A quick check keeps a few predictions, for figures. */
    size_t response_count, prediction_count;
    tk_accuracy *accuracy;
    tk_loo_prediction *predictions;
} tk_criticism;

#endif
