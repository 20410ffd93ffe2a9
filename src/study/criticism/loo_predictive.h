/* One response's predictive distribution without its own row, as weighted replicates. */
#ifndef TK_STUDY_CRITICISM_LOO_PREDICTIVE_H
#define TK_STUDY_CRITICISM_LOO_PREDICTIVE_H

#include "base/arena.h"
#include "criteria/ranks.h"
#include "result/criticism.h"

/* One thread's. The caller sets the weights and r_eff before each sort. */
typedef struct tk_loo_predictive {
    size_t count;
    const double *weights; /* by draw; they sum to 1 */
    double r_eff;
    tk_ranked *sorted;
    double *below; /* the weight before each of the sorted, and then 1 */
} tk_loo_predictive;

/* For `count` draws. Check the arena. */
tk_loo_predictive tk_loo_predictive_new(size_t count, tk_arena *arena);

/* False if a replicate is NaN. */
bool tk_loo_predictive_sort(tk_loo_predictive *self, const double *replicates);

/* After the weights alone have changed. */
void tk_loo_predictive_reweigh(tk_loo_predictive *self);

double tk_loo_quantile(const tk_loo_predictive *self, double probability);
tk_estimate tk_loo_quantile_estimate(const tk_loo_predictive *self, double probability);

/* Of one value a draw; they need no sort. The variance is divided by 1 - sum w^2, and overwrites
 * `squares`, which is as long. */
tk_estimate tk_loo_mean(const tk_loo_predictive *self, const double *x);
tk_estimate tk_loo_variance(const tk_loo_predictive *self, const double *x, double *squares);

/* The weight below a value, and that up to it. */
typedef struct tk_loo_step {
    double below, up_to;
} tk_loo_step;
tk_loo_step tk_loo_step_at(const tk_loo_predictive *self, double value);

/* The uniform variate places the observed value within its step. */
tk_estimate tk_loo_pit(const tk_loo_predictive *self, double observed, double uniform);

/* Sets the mean, the interval and the PIT value of the prediction's `observed`. `means` are the
 * response's, given each draw. */
void tk_loo_summarise(const tk_loo_predictive *self, const double *means, double level,
                      double uniform, tk_loo_prediction *prediction);

/* How much of the observed value's step lies within the interval at `level`. */
tk_estimate tk_loo_covered(const tk_loo_predictive *self, double observed, double level);

#endif
