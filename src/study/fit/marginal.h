/* Summarising the draws of one number. */
#ifndef TK_STUDY_FIT_MARGINAL_H
#define TK_STUDY_FIT_MARGINAL_H

#include "result/result.h"

/* Sets the mean, the standard deviation and the quantiles, and the interval at `level`, with their
 * Monte Carlo errors; all are NaN if a draw is not finite. Leaves the name and the convergence
 * alone. */
tokui_status tk_marginal_of(const double *x, size_t chains, size_t draws, double level,
                            tk_marginal *marginal, tokui_error *err);

#endif
