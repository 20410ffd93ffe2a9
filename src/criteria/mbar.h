/* The multistate Bennett estimator (Shirts and Chodera 2008) on draws of the total log-likelihood
 * at several inverse temperatures. Every draw informs every estimate. The errors are those of the
 * estimates' influence functions, so they allow for autocorrelation. */
#ifndef TK_CRITERIA_MBAR_H
#define TK_CRITERIA_MBAR_H

#include <stdbool.h>

#include "base/error.h"
#include "criteria/estimate.h"

typedef struct tk_tempered_draws {
    double beta;
    size_t chains, draws;  /* `draws` in each chain */
    const double *log_lik; /* chains end to end; -infinity may occur at beta = 0 */
} tk_tempered_draws;

/* NaN marks what the draws cannot give. */
typedef struct tk_mbar_estimates {
    tk_estimate free_energy; /* -log Z(last beta) + log Z(first beta) */
    tk_estimate mean_loss;   /* of -log-likelihood at `beta`: WBIC, where that is 1 / log n */
    tk_estimate lambda_hat;  /* beta^2 times its variance there (Imai 2019) */
} tk_mbar_estimates;

/* `rungs` ascend in beta. They are `coupled` if they share their shape and draws of one index
 * depend on each other, as in parallel tempering. `beta` need not be a rung's, and may be NaN. */
tokui_status tk_mbar(const tk_tempered_draws *rungs, size_t count, bool coupled, double beta,
                     tk_mbar_estimates *estimates, tokui_error *err);

#endif
