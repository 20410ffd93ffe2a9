/* Whether the models were fitted to the same data. The values are compared in sorted order, as a
 * file need not keep them in the order of its log-likelihoods. */
#include <math.h>
#include <stdlib.h>

#include "study/loo/state.h"

/* In proportion: what single precision may have lost. */
static const double ROUNDING = 1e-6;

/* Missing values go last. */
static int compare_values(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

static bool agree(double a, double b)
{
    return compare_values(&a, &b) == 0 || fabs(a - b) <= ROUNDING * fmin(fabs(a), fabs(b));
}

tokui_status tk_loo_check_observed(tokui_loo *loo, tokui_error *err)
{
    double *values = loo->draws.observed;
    if (loo->draws.observed_count != loo->n)
        return TOKUI_OK;
    qsort(values, loo->n, sizeof *values, compare_values);
    if (!loo->observed) {
        loo->observed = tk_arena_copy(&loo->arena, values, loo->n, sizeof *values);
        loo->observed_in = tk_loo_mention(loo, loo->model_count - 1);
        return loo->arena.failed ? tk_no_memory(err) : TOKUI_OK;
    }
    size_t at = 0;
    while (at < loo->n && agree(values[at], loo->observed[at]))
        at++;
    if (at == loo->n)
        return TOKUI_OK;
    tk_model_result *model = &tk_loo_current(loo)->result;
    tk_warnings_withdraw(&model->warnings, "different_data");
    TK_WARN(
        model, "different_data",
        "Its observed_data differ from those of %s: in sorted order, value %zu is %.7g against "
        "%.7g. Densities of different data cannot be compared. If the response is transformed, "
        "make sure that its log-likelihood includes the log Jacobian, such as -log y for log y.",
        loo->observed_in, at + 1, values[at], loo->observed[at]);
    return TOKUI_OK;
}
