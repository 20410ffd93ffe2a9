/* A simulation in sentences. */
#include <math.h>

#include "report/notes.h"
#include "report/simulation/simulation.h"

enum { MOST_PARAMETERS = 12 };

void tk_simulation_heading(const tokui_simulation *result, const tk_labels *labels, tk_text *text)
{
    const tokui_result *candidates = result->candidates;
    tk_text_printf(text, "%zu data set%s%s from %s\n", result->repeats,
                   result->repeats == 1 ? "" : "s", result->size_count > 1 ? " at each n" : "",
                   result->truth);
    for (size_t p = 0; p < result->parameter_count && p < MOST_PARAMETERS; p++)
        tk_text_printf(text, "%s%s=%.4g", p == 0 ? "True parameters: " : ", ",
                       result->parameter_names[p], result->parameters[p]);
    if (result->parameter_count > MOST_PARAMETERS)
        tk_text_printf(text, " and %zu more, which --json lists",
                       result->parameter_count - MOST_PARAMETERS);
    tk_text_append(text, "\n", result->parameter_count > 0);
    if (result->inputs)
        tk_text_printf(text, "Inputs: %s\n", result->inputs);
    if (labels->shared || candidates->model_count == 1)
        tk_text_printf(text, "Fitted: %s",
                       labels->shared ? labels->shared : candidates->models->name);
    else
        tk_text_printf(text, "Fitted: %zu models", candidates->model_count);
    if (result->size_count == 1)
        tk_text_printf(text, " at n = %zu", result->sizes[0]);
    tk_text_printf(text, "\n");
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

/* Of the largest n, where the theory is nearest to holding. */
static void say_theory(const tokui_simulation *result, const tk_labels *labels, tk_text *text)
{
    const size_t last = result->size_count - 1, models = result->candidates->model_count;
    size_t tested = 0, agreeing = 0, worst = 0;
    double widest = -1;
    for (size_t m = 0; m < models; m++) {
        const tk_mean found = tk_row_of(result, m, last)->of[TK_LAMBDA_OF_ERRORS];
        const double gap = fabs(found.value - result->theory[m].lambda) / found.se;
        if (!result->theory[m].exact || isnan(gap))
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
        tk_text_printf(text, ", against the theory's %g", result->theory[worst].lambda);
    tk_text_printf(text, ".");
    if (agreeing < tested)
        tk_text_printf(text, " The theory is a limit: the gap closes %s.",
                       result->theory[worst].multiplicity > 1
                           ? "only like 1 / log n, as the multiplicity is above 1"
                           : "as n grows");
    tk_text_printf(text, "\n");
}

void tk_simulation_verdict(const tokui_simulation *result, const tk_labels *labels, tk_text *text)
{
    if (result->candidates->model_count > 1) {
        say_picks(result, labels, TK_C_ERROR, "Cross-validation", text);
        say_picks(result, labels, TK_F_EXCESS, "The free energy", text);
    }
    say_theory(result, labels, text);
}

void tk_simulation_notes(const tokui_simulation *result, const tk_labels *labels, tk_text *text)
{
    size_t missing = 0;
    for (size_t m = 0; m < result->candidates->model_count; m++)
        if (tk_row_of(result, m, 0)->misses_truth)
            tk_text_printf(text, "%s%s", missing++ ? ", " : "No λ for ", labels->of[m]);
    if (missing > 0)
        tk_text_printf(text, ": %s not contain the truth.\n", missing > 1 ? "they do" : "it does");
    tk_note_nulls(result->candidates, labels, text);
    tk_note_priors(result->candidates, labels, text);
    if (result->has_families)
        tk_text_printf(text,
                       "A prior that scales to the data is shown as on the first data set.\n");
}
