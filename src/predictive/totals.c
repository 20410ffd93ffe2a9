/* The sums over n observations of the terms of criteria/pointwise.c (Vehtari, Gelman and Gabry
 * 2017), and the same on Watanabe's (2010) scale of losses:
 *   lppd   = sum lpd,        training loss = -lppd / n
 *   p_waic = sum variance,   functional variance = p_waic / n,   nu = p_waic / 2
 *   elpd_waic = lppd - p_waic,   WAIC = -elpd_waic / n
 *   p_loo  = lppd - elpd_loo,    cross-validation loss = -sum elpd_is / n
 * O(n). */
#include "predictive/totals.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "criteria/pareto.h"
#include "criteria/total.h"

enum { NAMED_IN_WARNING = 3 };

double *tk_points_field(tk_arena *arena, const tk_pointwise *points, size_t n, size_t offset)
{
    double *series = TK_NEW(arena, double, n);
    for (size_t i = 0; series && i < n; i++)
        memcpy(&series[i], (const char *)&points[i] + offset, sizeof *series);
    return series;
}

tokui_status tk_set_totals(tk_model_result *model, const tk_pointwise *points, size_t n,
                           const tk_total_errors *errors, tokui_error *err)
{
    tk_arena scratch = {0};
    const double *lpd = TK_FIELD(&scratch, points, n, lpd);
    const double *variance = TK_FIELD(&scratch, points, n, variance);
    double *plain = TK_FIELD(&model->arena, points, n, elpd_is);
    double *p_loo = TK_NEW(&model->arena, double, n);
    double *loo = TK_FIELD(&model->arena, points, n, elpd_loo);
    double *waic = TK_NEW(&model->arena, double, n);
    if (scratch.failed || model->arena.failed) {
        tk_arena_free(&scratch);
        return tk_no_memory(err);
    }
    for (size_t i = 0; i < n; i++) {
        waic[i] = lpd[i] - variance[i];
        p_loo[i] = lpd[i] - loo[i];
    }
    model->pointwise[TK_POINTWISE_ELPD_IS] = plain;
    model->pointwise[TK_POINTWISE_P_LOO] = p_loo;
    model->pointwise[TK_POINTWISE_ELPD_LOO] = loo;
    model->pointwise[TK_POINTWISE_ELPD_WAIC] = waic;

    const tk_estimate lppd = tk_total(lpd, NULL, n, errors->lppd);
    const tk_estimate p_waic = tk_total(variance, NULL, n, errors->p_waic);
    const tk_estimate elpd_waic = tk_total(waic, NULL, n, errors->elpd_waic);
    const double each = 1 / (double)n;
    tk_result_set(model, TK_LPPD, lppd);
    tk_result_set(model, TK_P_WAIC, p_waic);
    tk_result_set(model, TK_ELPD_WAIC, elpd_waic);
    tk_result_set(model, TK_ELPD_LOO, tk_total(loo, NULL, n, errors->elpd_loo));
    tk_result_set(model, TK_P_LOO, tk_total(lpd, loo, n, errors->p_loo));
    tk_result_set(model, TK_TRAINING_LOSS, tk_scaled(lppd, -each));
    tk_result_set(model, TK_CV_LOSS, tk_scaled(tk_total(plain, NULL, n, errors->elpd_is), -each));
    tk_result_set(model, TK_WAIC_LOSS, tk_scaled(elpd_waic, -each));
    tk_result_set(model, TK_FUNCTIONAL_VARIANCE, tk_scaled(p_waic, each));
    tk_result_set(model, TK_NU_HAT, tk_scaled(p_waic, 0.5));
    tk_arena_free(&scratch);
    return TOKUI_OK;
}

static void append_observation(tk_text *text, const char *const *labels, size_t i)
{
    if (labels)
        tk_text_printf(text, "%s", labels[i]);
    else
        tk_text_printf(text, "observation %zu", i + 1);
}

static void warn_of_high_k(tk_model_result *model, const char *worst, double largest, size_t high,
                           size_t n, double threshold, const char *remedy)
{
    TK_WARN(model, "high_pareto_k",
            "Pareto k is above %.2f for %zu of %zu observations (%.2f at %s), so elpd_loo and WAIC "
            "may be too optimistic. %s",
            threshold, high, n, largest, worst,
            largest <= 0.7 ? "With 2,200 draws or more, a k up to 0.7 is fine." : remedy);
}

static void warn_of_no_fit(tk_model_result *model, const double *pareto_k, size_t n, size_t count,
                           size_t unfitted, const char *const *labels)
{
    if (tk_pareto_tail_length(count, 1) < TK_MIN_TAIL) {
        TK_WARN(model, "no_pareto_fit",
                "%zu draws are too few to fit a Pareto tail, so elpd_loo is unsmoothed and its "
                "reliability unknown. Take 1,000 draws or more.",
                count);
        return;
    }
    tk_text names = {0};
    for (size_t i = 0, named = 0; i < n && named < NAMED_IN_WARNING; i++)
        if (isinf(pareto_k[i])) {
            tk_text_printf(&names, "%s", named++ ? ", " : "");
            append_observation(&names, labels, i);
        }
    TK_WARN(model, "no_pareto_fit",
            "No Pareto tail can be fitted for %zu of %zu observations (%s%s): their largest "
            "importance ratios are tied (a flat tail), or a few dwarf the rest. Their estimates "
            "are unsmoothed. Look for a stuck chain, rounded values or a discrete parameter.",
            unfitted, n, tk_text_string(&names), unfitted > NAMED_IN_WARNING ? ", ..." : "");
    model->arena.failed |= names.failed;
    tk_text_free(&names);
}

bool tk_assess_pareto(tk_model_result *model, size_t n, size_t count, const char *const *labels,
                      const char *remedy)
{
    const double threshold = tk_pareto_threshold(count);
    size_t high = 0, unfitted = 0, worst = n;
    const double *pareto_k = model->pointwise[TK_POINTWISE_PARETO_K];
    tk_warnings_withdraw(&model->warnings, "high_pareto_k");
    tk_warnings_withdraw(&model->warnings, "no_pareto_fit");
    for (size_t i = 0; i < n; i++) {
        const double k = pareto_k[i];
        unfitted += isinf(k) != 0;
        high += isfinite(k) && k > threshold;
        if (isfinite(k) && (worst == n || k > pareto_k[worst]))
            worst = i;
    }
    if (worst < n)
        tk_result_set(model, TK_MAX_PARETO_K, (tk_estimate){pareto_k[worst], NAN, NAN});
    else
        tk_result_set_null(model, TK_MAX_PARETO_K, "no observation has a tail to fit");
    if (high > 0) {
        tk_text name = {0};
        append_observation(&name, labels, worst);
        warn_of_high_k(model, tk_text_string(&name), pareto_k[worst], high, n, threshold, remedy);
        model->arena.failed |= name.failed;
        tk_text_free(&name);
    }
    if (unfitted > 0)
        warn_of_no_fit(model, pareto_k, n, count, unfitted, labels);
    return high + unfitted == 0;
}

bool tk_set_pareto(tk_model_result *model, const tk_pointwise *points, size_t n, size_t count,
                   const char *const *labels, const char *remedy)
{
    model->pointwise[TK_POINTWISE_PARETO_K] = TK_FIELD(&model->arena, points, n, pareto_k);
    model->pointwise[TK_POINTWISE_R_EFF] = TK_FIELD(&model->arena, points, n, r_eff);
    return !model->arena.failed && tk_assess_pareto(model, n, count, labels, remedy);
}

void tk_replace_loo_density(tk_model_result *model, size_t row, double elpd)
{
    double **series = model->pointwise;
    series[TK_POINTWISE_P_LOO][row] += series[TK_POINTWISE_ELPD_LOO][row] - elpd;
    series[TK_POINTWISE_ELPD_LOO][row] = series[TK_POINTWISE_ELPD_IS][row] = elpd;
}
