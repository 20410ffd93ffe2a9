/* From the repeats' outcomes to means, shares and warnings. */
#include <math.h>

#include "study/simulate/law_of_t.h"
#include "study/simulate/measures.h"

/* In nats, of a maximum likelihood that a search has found. */
static const double MAXIMUM_ACCURACY = 0.01;

/* Above this, importance sampling misses a part of the leave-one-out loss (Vehtari et al. 2024). */
static const double HIGH_PARETO_K = 0.7;

/* A warning is given where more than one repeat in so many has the fault. */
enum { UNMIXED_ONE_IN = 20, HIGH_K_ONE_IN = 4 };

/* One candidate's outcomes at one n. */
typedef struct series {
    const tokui_simulation *simulation;
    size_t model, size, count;
    double n;
    enum { AS_SAVED, AGAINST_BEST, LESS_G } view;
} series;

static double value_of(series all, size_t repeat, tk_measure measure)
{
    const tokui_simulation *self = all.simulation;
    const double *of = tk_outcomes_of(self, all.size * self->repeats + repeat)[all.model].of;
    if (all.view == AS_SAVED)
        return of[measure];
    return tk_against_best(self, of, measure, all.n) -
           (all.view == LESS_G ? tk_against_best(self, of, TK_G_ERROR, all.n) : 0);
}

/* Over the repeats where the measure is not NaN, which it counts unless `count` is NULL. */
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
    if (count)
        *count = (size_t)seen;
    return (tk_mean){seen > 0 && isfinite(mean) ? mean : NAN,
                     seen > 1 ? sqrt(squares / (seen - 1) / seen) : NAN};
}

/* The error is that of the mean of each repeat's influence, which needs no normality. */
static tk_mean correlation_of(series all, const tk_row *row)
{
    const tk_mean g = mean_of(all, TK_G_ERROR, NULL), c = mean_of(all, TK_C_ERROR, NULL);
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

static const char *reason_for(const tk_model_result *model, tk_measure measure, double beta)
{
    const char *reason = NULL;
    if (measure == TK_F_EXCESS)
        reason = model->entries[TK_FREE_ENERGY].reason;
    else if (measure == TK_WBIC_EXCESS || measure == TK_LAMBDA_OF_VARIANCE)
        reason = model->entries[TK_WBIC].reason;
    else if (measure == TK_LOO_ERROR && beta != 1)
        reason = TK_NEEDS_BETA_ONE;
    else if (measure == TK_SBIC_EXCESS)
        reason =
            "it needs candidates that differ in size alone, of a family with known coefficients";
    return reason ? reason : "it is not finite for this model and n";
}

static size_t count_above(series all, tk_measure measure, double limit)
{
    size_t count = 0;
    for (size_t r = 0; r < all.count; r++)
        count += value_of(all, r, measure) > limit;
    return count;
}

static void warn_of_row(tk_model_result *model, series all, const tk_row *row, tk_measure sparsest,
                        size_t present)
{
    const size_t unmixed = count_above(all, TK_WORST_RHAT, TK_UNMIXED_RHAT);
    const size_t heavy = count_above(all, TK_WORST_PARETO_K, HIGH_PARETO_K);
    if (unmixed > all.count / UNMIXED_ONE_IN)
        TK_WARN(model, "poor_mixing",
                "at n = %.0f the chains disagree (R-hat above %g) in %zu of %zu repeats, which may "
                "bias the means. Raise --iterations and --warmup.",
                all.n, TK_UNMIXED_RHAT, unmixed, all.count);
    if (all.simulation->has_fixed_inputs && heavy > all.count / HIGH_K_ONE_IN)
        TK_WARN(model, "high_pareto_k",
                "at n = %.0f a row has a Pareto k above %g in %zu of %zu repeats, so C, which is "
                "by importance sampling, is below the true leave-one-out loss. The families linear "
                "and polynomial give it exactly.",
                all.n, HIGH_PARETO_K, heavy, all.count);
    if (present < row->fitted)
        TK_WARN(model, "missing_values",
                "at n = %.0f, %s exists in only %zu of %zu repeats, and its mean is of those. The "
                "CSV shows which; a larger n or a smaller model avoids it.",
                all.n, tk_measure_keys[sparsest], present, row->fitted);
}

/* The estimate of w0 has a loss of about nu / N times a chi-square over L_0, in every repeat alike.
 */
static void allow_for_search(const tokui_simulation *self, double n, tk_row *row)
{
    const double each = sqrt(3) * row->of[TK_NU].value / (double)row->search_rows;
    for (tk_measure m = 0; m < (tk_measure)TK_LOSSES; m++) {
        tk_mean *mean = &row->against_best[m];
        mean->se = hypot(mean->se, m < TK_F_EXCESS ? each : n * each);
        row->of[m] = tk_shares_baseline(self) ? row->of[m] : *mean;
    }
    for (size_t a = 0; a < TK_ALPHAS; a++) {
        row->g_cumulants[a].se = hypot(row->g_cumulants[a].se, tk_alphas[a] * each);
        row->t_cumulants[a].se = hypot(row->t_cumulants[a].se, tk_alphas[a] * each);
    }
    for (tk_measure m = TK_LAMBDA_OF_ERRORS; m <= TK_W_RESIDUAL; m++)
        if (m != TK_FLUCTUATION)
            row->of[m].se = hypot(row->of[m].se, n * each);
}

static void summarise_against_best(series all, tk_row *row)
{
    row->approximation = mean_of(all, TK_APPROXIMATION, NULL);
    for (tk_measure a = 0; a < (tk_measure)TK_ALPHAS; a++) {
        row->g_cumulants[a] = mean_of(all, TK_G_CUMULANTS + a, NULL);
        row->t_cumulants[a] = mean_of(all, TK_T_CUMULANTS + a, NULL);
    }
    all.view = AGAINST_BEST;
    for (tk_measure m = 0; m < (tk_measure)TK_LOSSES; m++)
        row->against_best[m] = mean_of(all, m, NULL);
    row->correlation = correlation_of(all, row);
    all.view = LESS_G;
    row->cv_bias = mean_of(all, TK_C_ERROR, NULL);
    row->waic_bias = mean_of(all, TK_W_ERROR, NULL);
    if (row->containment == TK_MISSES_TRUTH)
        allow_for_search(all.simulation, all.n, row);
}

static void summarise_row(tokui_simulation *self, size_t index, size_t size)
{
    tk_model_result *model = &self->candidates->models[index];
    const series all = {self, index, size, self->repeats, (double)self->sizes[size], AS_SAVED};
    tk_row *row = tk_row_of(self, index, size);
    tk_measure sparsest = TK_G_ERROR;
    mean_of(all, TK_G_ERROR, &row->fitted);
    size_t fewest = row->fitted, present = 0;
    for (tk_measure m = 0; m < (tk_measure)TK_AVERAGED_MEASURES; m++) {
        row->of[m] = mean_of(all, m, &present);
        row->reasons[m] = isnan(row->of[m].value) ? reason_for(model, m, self->beta) : NULL;
        if (present > 0 && present < fewest) {
            fewest = present;
            sparsest = m;
        }
    }
    summarise_against_best(all, row);
    warn_of_row(model, all, row, sparsest, fewest);
    if (!row->theory.exact)
        withhold(row, TK_MEAN_T_RESIDUAL, TK_W_RESIDUAL,
                 "it needs the exact lambda, which is not known here; give it with --lambda");
}

/* A model that holds the truth has a maximum likelihood no lower than the truth's. */
static bool falls_short(const tokui_simulation *self, size_t model)
{
    for (size_t size = 0; size < self->size_count; size++) {
        const tk_row *row = tk_row_of(self, model, size);
        if (row->containment == TK_UNDECIDED &&
            row->of[TK_LEAST_EXCESS].value > 1e-6 * (double)self->sizes[size])
            return true;
    }
    return false;
}

static void withhold_best(tk_row *row)
{
    const tk_mean none = {NAN, NAN};
    if (!row->why_no_best)
        row->why_no_best =
            "the model does not contain the truth, and its best parameter is not known: "
            "the rows form a series, or the search for it failed";
    withhold(row, TK_LAMBDA_OF_ERRORS, TK_W_RESIDUAL, row->why_no_best);
    row->approximation = none;
    for (size_t m = 0; m < TK_LOSSES; m++)
        row->against_best[m] = none;
    for (size_t a = 0; a < TK_ALPHAS; a++)
        row->g_cumulants[a] = row->t_cumulants[a] = none;
}

/* If w0 gives the one best density, then <t> and lambda are above 0, and a regular model's maximum
 * likelihood gains a chi-square of mean nu over it. */
static bool is_beaten_by_fits(const tokui_simulation *self, size_t model, size_t size)
{
    enum { ERRORS = 4, MIN_REPEATS = 5, RARE_GAIN = 15, ONE_IN = 10 };
    const tk_row *row = tk_row_of(self, model, size);
    const tk_mean t = row->of[TK_MEAN_T], lambda = row->of[TK_LAMBDA_OF_ERRORS];
    const series all = {self, model, size, self->repeats, (double)self->sizes[size], AGAINST_BEST};
    size_t far = 0;
    for (size_t r = 0; r < all.count; r++)
        far += -value_of(all, r, TK_LEAST_EXCESS) > RARE_GAIN * row->theory.nu.value;
    return row->containment == TK_MISSES_TRUTH && row->fitted >= MIN_REPEATS &&
           (t.value < -ERRORS * t.se || lambda.value < -ERRORS * lambda.se ||
            far > row->fitted / ONE_IN);
}

/* Where the prior is positive at a best parameter inside its support, lambda is at most d / 2. */
static void check_lambda_bound(tokui_simulation *self, size_t model)
{
    enum { ERRORS = 3 };
    tk_model_result *candidate = &self->candidates->models[model];
    const tk_row *row = tk_row_of(self, model, self->size_count - 1);
    const tk_mean lambda = row->of[TK_LAMBDA_OF_ERRORS];
    if (row->containment == TK_MISSES_TRUTH && !row->theory.exact &&
        lambda.value - ERRORS * lambda.se > (double)candidate->dim / 2)
        TK_WARN(candidate, "distant_best_parameter",
                "the measured lambda is above half the number of parameters, so the best parameter "
                "lies at the edge of the prior or far in its tail. Run a larger --n: if lambda "
                "keeps rising, the theorems do not apply.");
}

static void check_best(tokui_simulation *self, size_t model)
{
    for (size_t size = self->size_count; size-- > 0;) {
        if (!is_beaten_by_fits(self, model, size))
            continue;
        TK_WARN(&self->candidates->models[model], "not_best_parameter",
                "at n = %zu the fits do better than the best parameter that was found, so lambda "
                "is not reliable. Another density may fit the truth as well, and then the theorems "
                "do not hold; or the search missed a mode, which another --seed would show.",
                self->sizes[size]);
        return;
    }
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
        for (size_t size = 0; size < self->size_count; size++)
            summarise_row(self, m, size);
        const bool is_short = falls_short(self, m);
        for (size_t size = 0; size < self->size_count; size++) {
            tk_row *row = tk_row_of(self, m, size);
            if (row->why_no_best || (is_short && row->containment == TK_UNDECIDED))
                withhold_best(row);
            tk_summarise_t(self, m, size);
        }
        check_best(self, m);
        check_lambda_bound(self, m);
    }
    for (size_t size = 0; size < self->size_count; size++)
        for (tk_measure m = 0; m < (tk_measure)TK_SELECTION_CRITERIA; m++)
            count_picks(self, size, m);
}
