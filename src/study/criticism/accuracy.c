/* With residuals r_i = y_i - the leave-one-out mean:
 *   R^2 = 1 - var r / var y  (Gelman, Goodrich, Gabry and Vehtari 2019),
 *   RMSE = sqrt(mean r^2),   MAE = mean |r|.
 * The rows share their draws, so each draw's influence is summed over them, and a total's error is
 * that of this series' mean. O(draws) a row. */
#include "study/criticism/accuracy.h"

#include <math.h>

#include "base/linalg.h"

tk_error_sums tk_error_sums_new(size_t draws, tk_arena *arena)
{
    return (tk_error_sums){.of_squares = TK_NEW(arena, double, draws),
                           .of_absolutes = TK_NEW(arena, double, draws)};
}

void tk_error_sums_add(tk_error_sums *self, const tk_loo_predictive *predictive,
                       const double *means, const tk_loo_prediction *prediction, double level)
{
    const double residual = prediction->observed - prediction->mean.value;
    const tk_estimate covered = tk_loo_covered(predictive, prediction->observed, level);
    self->count++;
    self->residuals += residual;
    self->squares += residual * residual;
    self->absolutes += fabs(residual);
    self->covered += covered.value;
    self->coverage_variance += covered.mcse * covered.mcse;
    for (size_t s = 0; s < predictive->count; s++) {
        const double influence = (double)predictive->count * predictive->weights[s] *
                                 (means[s] - prediction->mean.value);
        self->of_squares[s] += 2 * residual * influence;
        self->of_absolutes[s] += residual > 0 ? influence : -influence;
    }
}

void tk_error_sums_merge(tk_error_sums *self, const tk_error_sums *part, size_t draws)
{
    self->count += part->count;
    self->residuals += part->residuals;
    self->squares += part->squares;
    self->absolutes += part->absolutes;
    self->covered += part->covered;
    self->coverage_variance += part->coverage_variance;
    tk_add_scaled(self->of_squares, 1, part->of_squares, draws);
    tk_add_scaled(self->of_absolutes, 1, part->of_absolutes, draws);
}

tokui_status tk_accuracy_of(const tk_error_sums *sums, const tk_draws *draws, double variance,
                            tk_accuracy *accuracy, tokui_error *err)
{
    const double n = sums->count, mse = sums->squares / n, bias = sums->residuals / n;
    accuracy->coverage = (tk_estimate){sums->covered / n, sqrt(sums->coverage_variance) / n, NAN};
    accuracy->r2 = accuracy->rmse = accuracy->mae = (tk_estimate){NAN, NAN, NAN};
    if (!accuracy->reason && !isfinite(mse))
        accuracy->reason = "the predictive distribution has no mean";
    if (accuracy->reason)
        return TOKUI_OK;
    double of_squares = 0, of_absolutes = 0;
    TK_TRY(tk_mcse_of_mean(sums->of_squares, draws->chains, draws->length, &of_squares, err));
    TK_TRY(tk_mcse_of_mean(sums->of_absolutes, draws->chains, draws->length, &of_absolutes, err));
    accuracy->r2 =
        (tk_estimate){1 - (mse - bias * bias) / variance, of_squares / n / variance, NAN};
    accuracy->rmse = (tk_estimate){sqrt(mse), of_squares / n / (2 * sqrt(mse)), NAN};
    accuracy->mae = (tk_estimate){sums->absolutes / n, of_absolutes / n, NAN};
    return TOKUI_OK;
}
