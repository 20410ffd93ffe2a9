/* A simulation in sentences. */
#include <math.h>
#include <string.h>

#include "report/notes.h"
#include "report/number.h"
#include "report/simulation/simulation.h"

enum { MAX_SHOWN_PARAMETERS = 12 };

const char *tk_baseline_words(const tokui_simulation *result, bool against_best)
{
    return !against_best || !tk_any_misses(result, SIZE_MAX) ? "the truth's"
           : tk_shares_baseline(result)                      ? "each model's best parameter's"
                                                             : "the best parameter's";
}

static void say_values(const char *title, const tk_named_values *named, tk_text *text)
{
    for (size_t p = 0; p < named->count && p < MAX_SHOWN_PARAMETERS; p++)
        tk_text_printf(text, "%s%s=%s", p == 0 ? title : ", ", named->names[p],
                       tk_numeral_of(named->values[p], 4).text);
    if (named->count > MAX_SHOWN_PARAMETERS)
        tk_text_printf(text, " and %zu more, which --json lists",
                       named->count - MAX_SHOWN_PARAMETERS);
    tk_text_append(text, "\n", named->count > 0);
}

/* Of the largest n. */
static void say_best(const tokui_simulation *result, tk_text *text)
{
    const tk_row *row = tk_row_of(result, 0, result->size_count - 1);
    if (tk_shares_baseline(result) || row->containment != TK_MISSES_TRUTH)
        return;
    tk_text_printf(text, "The model does not contain the truth: at best it loses %.3g",
                   row->approximation.value);
    if (row->approximation.se > 0)
        tk_text_printf(text, " ± %.1g", row->approximation.se);
    tk_text_printf(text, " nats an observation.\n");
    say_values("Best parameters: ", &row->best, text);
}

void tk_simulation_heading(const tokui_simulation *result, const tk_labels *labels, tk_text *text)
{
    const tokui_result *candidates = result->candidates;
    tk_text_printf(text, "%zu data set%s%s from %s\n", result->repeats,
                   result->repeats == 1 ? "" : "s", result->size_count > 1 ? " at each n" : "",
                   result->truth);
    say_values("True parameters: ", &result->parameters, text);
    if (result->inputs)
        tk_text_printf(text, "Inputs: %s\n", result->inputs);
    if (labels->shared || candidates->model_count == 1)
        tk_text_printf(text, "Fitted: %s",
                       labels->shared ? labels->shared : candidates->models->name);
    else
        tk_text_printf(text, "Fitted: %zu models", candidates->model_count);
    if (result->size_count == 1)
        tk_text_printf(text, " at n = %zu", result->sizes[0]);
    if (result->beta != 1)
        tk_text_printf(text, ", at inverse temperature β = %g", result->beta);
    tk_text_printf(text, "\n");
    say_best(result, text);
    for (size_t m = 0;
         labels->numbered && candidates->model_count > 1 && m < candidates->model_count; m++)
        tk_text_printf(text, "%s: %s\n", labels->of[m], candidates->models[m].name);
}

static void say_picks(const tokui_simulation *result, const tk_labels *labels, tk_measure measure,
                      const char *subject, tk_text *text)
{
    size_t said = 0;
    for (size_t size = 0; size < result->size_count; size++) {
        size_t best = 0;
        for (size_t m = 0; m < result->candidates->model_count; m++)
            if (tk_row_of(result, m, size)->picked[measure].value >
                tk_row_of(result, best, size)->picked[measure].value)
                best = m;
        const tk_mean share = tk_row_of(result, best, size)->picked[measure];
        if (isnan(share.value))
            continue;
        tk_text_printf(text, "%s%s %s at n = %zu (%.0f ± %.0f%%)", said ? "," : subject,
                       said ? "" : " most often picks", labels->of[best], result->sizes[size],
                       100 * share.value, ceil(100 * share.se));
        said++;
    }
    tk_text_printf(text, "%s", said ? ".\n" : "");
}

static tk_mean gap_of(const tk_row *row)
{
    const tk_mean found = row->of[TK_LAMBDA_OF_ERRORS];
    return (tk_mean){found.value - row->theory.lambda, found.se};
}

static void say_of_gap(const tokui_simulation *result, size_t model, tk_text *text)
{
    const tk_row *last = tk_row_of(result, model, result->size_count - 1);
    const tk_mean early = gap_of(tk_row_of(result, model, 0)), late = gap_of(last);
    if (fabs(late.value) - fabs(early.value) > 2 * hypot(early.se, late.se))
        tk_text_printf(text, " The gap has widened since n = %zu.", result->sizes[0]);
    else if (result->has_fixed_inputs)
        tk_text_printf(text, " The theory is a limit, in which no row has much leverage.");
    else
        tk_text_printf(text, " The theory is a limit: the gap should close %s.",
                       last->theory.multiplicity > 1
                           ? "only like 1 / log n, as the multiplicity is above 1"
                           : "as n grows");
    if (strcmp(last->theory.source, "given") == 0 && last->containment == TK_MISSES_TRUTH)
        tk_text_printf(text, " --lambda must be that of the best parameter, not of the truth.");
}

/* Of the smallest n, where a row has the most leverage. */
static void say_biases(const tokui_simulation *result, tk_text *text)
{
    const tk_row *row = tk_row_of(result, 0, 0);
    const double n = (double)result->sizes[0];
    if (!isnan(row->cv_bias.se + row->waic_bias.se))
        tk_text_printf(
            text,
            "With the inputs fixed, at n = %zu cross-validation is off G by %+.2f ± %.2f "
            "nats in all, and WAIC by %+.2f ± %.2f.\n",
            result->sizes[0], n * row->cv_bias.value, fmax(n * row->cv_bias.se, 0.01),
            n * row->waic_bias.value, fmax(n * row->waic_bias.se, 0.01));
}

/* Of the largest n, where the theory is nearest to holding. */
static void say_theory(const tokui_simulation *result, const tk_labels *labels, tk_text *text)
{
    const size_t last = result->size_count - 1, models = result->candidates->model_count;
    size_t tested = 0, agreeing = 0, worst = 0;
    double widest = -1;
    for (size_t m = 0; m < models; m++) {
        const tk_row *row = tk_row_of(result, m, last);
        const double gap = fabs(gap_of(row).value) / gap_of(row).se;
        if (!row->theory.exact || isnan(gap))
            continue;
        tested++;
        agreeing += gap < 2;
        worst = gap > widest ? m : worst;
        widest = fmax(widest, gap);
    }
    const tk_mean found = tk_row_of(result, worst, last)->of[TK_LAMBDA_OF_ERRORS];
    if (tested == 0 && (models > 1 || isnan(found.se)))
        return;
    tk_text_printf(text, "At n = %zu, G + C gives ", result->sizes[last]);
    if (tested > 1)
        tk_text_printf(text,
                       "the theory's λ within two standard errors for %zu of %zu models. "
                       "Farthest off is ",
                       agreeing, tested);
    tk_text_printf(text, "λ = %.2f ± %.2f%s%s", found.value, fmax(found.se, 0.01),
                   models > 1 ? " for " : "", models > 1 ? labels->of[worst] : "");
    if (tested > 0)
        tk_text_printf(text, ", against the theory's %g",
                       tk_row_of(result, worst, last)->theory.lambda);
    tk_text_printf(text, ".");
    if (agreeing < tested)
        say_of_gap(result, worst, text);
    tk_text_printf(text, "\n");
}

void tk_simulation_verdict(const tokui_simulation *result, const tk_labels *labels, tk_text *text)
{
    if (result->candidates->model_count > 1) {
        say_picks(result, labels, TK_C_ERROR, "Cross-validation", text);
        say_picks(result, labels, TK_F_EXCESS, "The free energy", text);
    } else if (result->has_fixed_inputs) {
        say_biases(result, text);
    }
    say_theory(result, labels, text);
}

void tk_simulation_notes(const tokui_simulation *result, const tk_labels *labels, tk_text *text)
{
    size_t missing = 0;
    for (size_t m = 0; tk_shares_baseline(result) && m < result->candidates->model_count; m++)
        if (tk_any_misses(result, m))
            tk_text_printf(text, "%s%s", missing++ ? ", " : "", labels->of[m]);
    if (missing > 0)
        tk_text_printf(text,
                       " %s not contain the truth. λ, ν and the renormalised posterior are about "
                       "each model's best parameter.\n",
                       missing > 1 ? "do" : "does");
    for (size_t m = 0; m < result->candidates->model_count; m++) {
        const char *why = NULL;
        for (size_t size = 0; size < result->size_count && !why; size++)
            why = tk_row_of(result, m, size)->why_no_best;
        if (why)
            tk_text_printf(text, "No λ for %s: %s.\n", labels->of[m], why);
    }
    tk_note_nulls(result->candidates, labels, text);
    tk_note_priors(result->candidates, labels, text);
    if (result->has_families)
        tk_text_printf(text,
                       "A prior that scales to the data is shown as on the first data set.\n");
}
