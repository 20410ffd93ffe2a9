#include "result/reliability.h"

#include <math.h>

static void offer_as_worst(tk_reliability *r, const double *k, size_t i)
{
    size_t at = r->worst_count;
    r->worst_count += r->worst_count < TK_MAX_WORST;
    for (; at > 0 && k[r->worst[at - 1]] < k[i]; at--)
        if (at < TK_MAX_WORST)
            r->worst[at] = r->worst[at - 1];
    if (at < TK_MAX_WORST)
        r->worst[at] = i;
}

bool tk_reliability_of(const tk_model_result *model, size_t n, tk_reliability *reliability)
{
    const double *k = model->pointwise[TK_POINTWISE_PARETO_K];
    const double *n_eff = model->pointwise[TK_POINTWISE_N_EFF];
    const double threshold = tk_result_value(model, TK_K_THRESHOLD);
    *reliability = (tk_reliability){.least_n_eff = NAN};
    if (!k || !n_eff)
        return false;
    for (size_t i = 0; i < n; i++) {
        const tk_k_class class = isinf(k[i])        ? TK_K_UNFITTED
                                 : k[i] > 1         ? TK_K_VERY_BAD
                                 : k[i] > threshold ? TK_K_BAD
                                                    : TK_K_GOOD;
        reliability->counts[class]++;
        if (class == TK_K_GOOD)
            reliability->least_n_eff = fmin(reliability->least_n_eff, n_eff[i]);
        if (isfinite(k[i]))
            offer_as_worst(reliability, k, i);
    }
    return true;
}
