/* From the repeats' outcomes to means, shares and warnings. */
#include <math.h>

#include "study/simulate/simulation.h"

/* In nats, of a maximum likelihood that a search has found. */
static const double MAXIMUM_ACCURACY = 0.01;

/* One candidate's outcomes at one n. */
typedef struct series {
    const tk_outcome *first;
    size_t count, stride;
} series;

static double value_of(series all, size_t repeat, tk_measure measure)
{
    return all.first[repeat * all.stride].of[measure];
}

double tk_theory_free_energy(const tk_theory *theory, double n)
{
    const double extra = (double)theory->multiplicity - 1;
    return theory->lambda * log(n) - (extra > 0 ? extra * log(log(n)) : 0);
}

/* Over the repeats where the measure is not NaN, which it counts. */
static tk_mean mean_of(series all, tk_measure measure, size_t *count)
{
    double mean = 0, squares = 0, seen = 0;
    for (size_t r = 0; r < all.count; r++) {
        const double x = value_of(all, r, measure), away = x - mean;
        if (isnan(x))
            continue;
        mean += away / ++seen;
        squares += away * (x - mean);
    }
    *count = (size_t)seen;
    return (tk_mean){seen > 0 && isfinite(mean) ? mean : NAN,
                     seen > 1 ? sqrt(squares / (seen - 1) / seen) : NAN};
}

/* The error is that of the mean of each repeat's influence, which needs no normality. */
static tk_mean correlation_of(series all, const tk_row *row)
{
    const tk_mean g = row->of[TK_G_ERROR], c = row->of[TK_C_ERROR];
    const double count = (double)row->fitted;
    double rho = 0, squares = 0;
    for (int pass = 0; pass < 2; pass++)
        for (size_t r = 0; r < all.count; r++) {
            const double x = (value_of(all, r, TK_G_ERROR) - g.value) / g.se / sqrt(count - 1);
            const double y = (value_of(all, r, TK_C_ERROR) - c.value) / c.se / sqrt(count - 1);
            if (!isnan(x + y) && pass == 0)
                rho += x * y / count;
            else if (!isnan(x + y))
                squares += pow(x * y - rho * (x * x + y * y) / 2, 2);
        }
    return count > 3 && g.se > 0 && c.se > 0 ? (tk_mean){rho, sqrt(squares / count / (count - 3))}
                                             : (tk_mean){NAN, NAN};
}

static void withhold(tk_row *row, tk_measure from, tk_measure to, const char *reason)
{
    for (tk_measure m = from; m <= to; m++) {
        row->of[m] = (tk_mean){NAN, NAN};
        row->reasons[m] = reason;
    }
}

static const char *reason_for(const tk_model_result *model, tk_measure measure)
{
    const char *reason = NULL;
    if (measure == TK_F_EXCESS)
        reason = model->entries[TK_FREE_ENERGY].reason;
    else if (measure == TK_WBIC_EXCESS || measure == TK_LAMBDA_OF_VARIANCE)
        reason = model->entries[TK_WBIC].reason;
    else if (measure == TK_SBIC_EXCESS)
        reason =
            "it needs candidates that differ in size alone, of a family with known coefficients";
    return reason ? reason : "it is not finite for this model and n";
}

static void warn_of_row(tk_model_result *model, series all, const tk_row *row, size_t n,
                        tk_measure patchy, size_t present)
{
    size_t stuck = 0;
    for (size_t r = 0; r < all.count; r++)
        stuck += value_of(all, r, TK_WORST_RHAT) > TK_STUCK_RHAT;
    if (stuck > all.count / 20)
        TK_WARN(model, "poor_mixing",
                "at n = %zu the chains disagree (R-hat above %g) in %zu of %zu repeats, which may "
                "bias the means. Raise --iterations and --warmup.",
                n, TK_STUCK_RHAT, stuck, all.count);
    if (present < row->fitted)
        TK_WARN(model, "missing_values",
                "at n = %zu, %s exists in only %zu of %zu repeats, and its mean is of those. The "
                "CSV shows which; a larger n or a smaller model avoids it.",
                n, tk_measure_keys[patchy], present, row->fitted);
}

static void summarise_row(tokui_simulation *self, size_t index, size_t size)
{
    tk_model_result *model = &self->candidates->models[index];
    const tk_theory *theory = &self->theory[index];
    const series all = {tk_outcomes_of(self, size * self->repeats) + index, self->repeats,
                        self->candidates->model_count};
    tk_row *row = tk_row_of(self, index, size);
    tk_measure patchy = TK_G_ERROR;
    mean_of(all, TK_G_ERROR, &row->fitted);
    size_t fewest = row->fitted, present = 0;
    for (tk_measure m = 0; m < (tk_measure)TK_FINDINGS; m++) {
        row->of[m] = mean_of(all, m, &present);
        row->reasons[m] = isnan(row->of[m].value) ? reason_for(model, m) : NULL;
        if (present > 0 && present < fewest) {
            fewest = present;
            patchy = m;
        }
    }
    row->correlation = correlation_of(all, row);
    warn_of_row(model, all, row, self->sizes[size], patchy, fewest);
    /* A model that holds the truth has a maximum likelihood no lower than the truth's. */
    const double shortfall = row->of[TK_LEAST_EXCESS].value;
    row->misses_truth |= isnan(theory->lambda) && shortfall > 1e-6 * (double)self->sizes[size];
    if (!theory->exact)
        withhold(row, TK_MEAN_T_RESIDUAL, TK_W_RESIDUAL,
                 "it needs the exact lambda, which is not known here; give it with --lambda");
}

/* Gives one data set's pick to the lowest, or in equal parts to those that tie for it, as BIC does
 * across priors. False unless every candidate has the criterion. */
static bool add_pick(tokui_simulation *self, size_t size, const tk_outcome *outcomes,
                     tk_measure measure)
{
    const size_t models = self->candidates->model_count;
    const double slack = measure >= TK_SBIC_EXCESS ? MAXIMUM_ACCURACY : 0;
    double lowest = INFINITY, tied = 0;
    for (size_t m = 0; m < models; m++) {
        if (isnan(outcomes[m].of[measure]))
            return false;
        lowest = fmin(lowest, outcomes[m].of[measure]);
    }
    for (size_t m = 0; m < models; m++)
        tied += outcomes[m].of[measure] <= lowest + slack;
    for (size_t m = 0; m < models; m++)
        if (outcomes[m].of[measure] <= lowest + slack)
            tk_row_of(self, m, size)->picked[measure].value += 1 / tied;
    return true;
}

static void count_picks(tokui_simulation *self, size_t size, tk_measure measure)
{
    const size_t models = self->candidates->model_count;
    double total = 0;
    for (size_t r = 0; r < self->repeats; r++)
        total += add_pick(self, size, tk_outcomes_of(self, size * self->repeats + r), measure);
    for (size_t m = 0; m < models; m++) {
        tk_mean *share = &tk_row_of(self, m, size)->picked[measure];
        /* Agresti and Coull's adjustment keeps a share of 0 or 1 from looking certain. */
        const double adjusted = (share->value + 2) / (total + 4);
        *share = total > 0 ? (tk_mean){share->value / total,
                                       sqrt(adjusted * (1 - adjusted) / (total + 4))}
                           : (tk_mean){NAN, NAN};
    }
}

void tk_summarise_repeats(tokui_simulation *self)
{
    for (size_t m = 0; m < self->candidates->model_count; m++) {
        bool misses = false;
        for (size_t size = 0; size < self->size_count; size++) {
            summarise_row(self, m, size);
            misses |= tk_row_of(self, m, size)->misses_truth;
        }
        for (size_t size = 0; size < self->size_count && misses; size++) {
            tk_row_of(self, m, size)->misses_truth = true;
            withhold(tk_row_of(self, m, size), TK_LAMBDA_OF_ERRORS, TK_W_RESIDUAL,
                     "the model does not contain the truth, so its errors do not fall as 1 / n");
        }
    }
    for (size_t size = 0; size < self->size_count; size++)
        for (tk_measure m = 0; m < (tk_measure)TK_CHOOSERS; m++)
            count_picks(self, size, m);
}
