#include "data/draws/values.h"

static const char *explain(double value)
{
    if (isnan(value))
        return "NaN; look for a missing value in the data, or an element that the model never sets";
    if (value == -INFINITY)
        return "-Inf, a likelihood of zero, which no posterior draw can have. Usually a "
               "probability underflowed before its log was taken, or this is not the likelihood "
               "that was fitted; compute it on the log scale";
    if (value == INFINITY)
        return "+Inf; look for a scale that has collapsed to zero";
    return "beyond 1e150 in size, the limit";
}

tokui_status tk_refuse_log_lik(double value, size_t draw, size_t observation, const char *label,
                               tokui_error *err)
{
    return tk_fail(err, TOKUI_EDATA, "draw %zu, observation %zu%s%s%s: the log-likelihood is %s",
                   draw + 1, observation + 1, label ? " (" : "", label ? label : "",
                   label ? ")" : "", explain(value));
}

tokui_status tk_check_column(const double *column, size_t chains, size_t draws, size_t observation,
                             const char *label, bool from_prior, tokui_error *err)
{
    for (size_t s = 0; s < chains * draws; s++) {
        if (tk_log_lik_is_usable(column[s]) || (from_prior && column[s] == -INFINITY))
            continue;
        tk_refuse_log_lik(column[s], s % draws, observation, label, err);
        if (chains > 1)
            tk_error_prefix(err, "chain %zu", s / draws + 1);
        return TOKUI_EDATA;
    }
    return TOKUI_OK;
}
