/* How near the leave-one-out predictions of one response come to it. */
#ifndef TK_STUDY_CRITICISM_ACCURACY_H
#define TK_STUDY_CRITICISM_ACCURACY_H

#include "sample/draws.h"
#include "study/criticism/loo_predictive.h"

typedef struct tk_error_sums {
    double count, residuals, squares, absolutes;
    double covered, coverage_variance;
    double *of_squares, *of_absolutes; /* each draw's influence on those sums */
} tk_error_sums;

/* Check the arena. */
tk_error_sums tk_error_sums_new(size_t draws, tk_arena *arena);

/* `means` are the response's, given each draw. */
void tk_error_sums_add(tk_error_sums *self, const tk_loo_predictive *predictive,
                       const double *means, const tk_loo_prediction *prediction, double level);
void tk_error_sums_merge(tk_error_sums *self, const tk_error_sums *part, size_t draws);

/* `variance` is the response's own. */
tokui_status tk_accuracy_of(const tk_error_sums *sums, const tk_draws *draws, double variance,
                            tk_accuracy *accuracy, tokui_error *err);

#endif
