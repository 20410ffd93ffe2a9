/* How well Markov chains have mixed (Vehtari, Gelman, Simpson, Carpenter and Buerkner 2021).
 * `x` holds `chains` runs of `draws` values, end to end. What is undefined comes back as NaN. */
#ifndef TK_CRITERIA_CONVERGENCE_H
#define TK_CRITERIA_CONVERGENCE_H

#include <stdbool.h>

#include "base/error.h"

typedef struct tk_convergence {
    double rhat; /* rank-normalised and split; the larger of the bulk and the folded one */
    double ess_bulk, ess_tail;
} tk_convergence;

tokui_status tk_convergence_of(const double *x, size_t chains, size_t draws,
                               tk_convergence *convergence, tokui_error *err);

/* Makes each figure of `worst`, which starts as NaN, the worse of itself and that of x. */
tokui_status tk_convergence_update_worst(const double *x, size_t chains, size_t draws,
                                         tk_convergence *worst, tokui_error *err);

/* By the paper's thresholds: R-hat at most 1.01, and 400 effective draws. NaN passes. */
bool tk_has_mixed(const tk_convergence *found);

/* The Monte Carlo error of the mean of x, from the autocorrelation within the split chains and the
 * disagreement between them. 0 for a constant. */
tokui_status tk_mcse_of_mean(const double *x, size_t chains, size_t draws, double *mcse,
                             tokui_error *err);

#endif
