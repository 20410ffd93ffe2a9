/* Statistics of the data and of replicated data sets, and the tests that compare them. */
#ifndef TK_STUDY_CRITICISM_STATISTICS_H
#define TK_STUDY_CRITICISM_STATISTICS_H

#include "base/random.h"
#include "study/criticism/loo_predictive.h"

enum { TK_NEYMAN_ORDER = 4 };

/* Over the responses of one data set. */
typedef struct tk_residual_sums {
    double legendre[TK_NEYMAN_ORDER]; /* of the PIT values */
    double squares, lagged;           /* of their normal scores */
    double second, fourth;            /* powers of the scaled residuals */
    double zeros;
} tk_residual_sums;

/* Of `count` replicated data sets and then of the data. */
typedef struct tk_statistics {
    size_t count;
    tk_residual_sums *sums;
    size_t cells, amounts, counts, pairs; /* the terms of those sums */
    size_t rises, falls;                  /* of the data's scores, from one row to the next */
    double pit_counts[TK_PIT_BINS];       /* of the data */
} tk_statistics;

/* What each of `count` equal bins of the PIT adds to the sums. */
typedef struct tk_pit_score {
    double normal, legendre[TK_NEYMAN_ORDER];
} tk_pit_score;

/* Check the arena after each. */
tk_statistics tk_statistics_new(size_t count, tk_arena *arena);
const tk_pit_score *tk_pit_scores_new(size_t count, tk_arena *arena);

/* One response of one row. */
typedef struct tk_checked_cell {
    const tk_loo_predictive *predictive;
    double observed;
    const size_t *picks;      /* the draw that each replicated data set takes */
    bool is_amount, is_count; /* neither for categories, or for two values alone */
    double *scores;           /* by data set; holds the last row's if it `follows` */
    bool follows;
    tk_loo_step *steps; /* scratch, by draw */
    double *values;
} tk_checked_cell;

void tk_statistics_add(tk_statistics *self, const tk_pit_score *scores, const tk_checked_cell *cell,
                       tk_random *random);
void tk_statistics_merge(tk_statistics *self, const tk_statistics *part);

/* What the tests must allow for. */
typedef struct tk_test_conditions {
    double leverage;           /* effective parameters a row */
    bool are_weights_reliable; /* else the residuals are too small, as the row helped to fit them */
    const char *why_no_order;  /* or NULL */
} tk_test_conditions;

/* Sets the checks and the PIT's histogram. Check the arena. */
void tk_statistics_test(const tk_statistics *self, const tk_test_conditions *conditions,
                        tk_arena *arena, tk_criticism *criticism);

#endif
