/* A simulation as JSON. */
#include <math.h>

#include "report/json_warnings.h"
#include "report/simulation/simulation.h"

static void add_mean(tk_json *json, json_t *parent, const char *key, tk_mean mean)
{
    json_t *object = tk_json_add(json, parent, key, json_object());
    tk_json_number(json, object, "mean", mean.value);
    tk_json_number(json, object, "se", mean.se);
}

static void add_theory(tk_json *json, json_t *parent, const tokui_simulation *result,
                       const tk_row *row, double n)
{
    const tk_theory *theory = &row->theory;
    const bool known = !isnan(theory->lambda);
    json_t *object = tk_json_add(json, parent, "theory", json_object());
    tk_json_number(json, object, "lambda", theory->lambda);
    tk_json_add(json, object, "multiplicity",
                known ? json_integer((json_int_t)theory->multiplicity) : json_null());
    tk_json_add(json, object, "exact", json_boolean(theory->exact));
    tk_json_text(json, object, "source", theory->source);
    tk_json_number(json, object, "generalization_error", tk_theory_g_cumulant(result, row, 1) / n);
    tk_json_number(json, object, "training_error", tk_theory_t_cumulant(result, row, 1) / n);
    tk_json_number(json, object, "free_energy", tk_theory_free_energy(theory, n));
    tk_json_estimate(json, object, "nu", (tk_estimate){theory->nu.value, theory->nu.se, NAN});
}

/* Appends an object that names its model and n. */
static json_t *add_entry(tk_json *json, json_t *list, const tokui_simulation *result, size_t model,
                         size_t size)
{
    json_t *object = tk_json_add(json, list, NULL, json_object());
    tk_json_text(json, object, "model", result->candidates->models[model].name);
    tk_json_count(json, object, "n", result->sizes[size]);
    return object;
}

static void add_against_best(tk_json *json, json_t *object, const tokui_simulation *result,
                             const tk_row *row)
{
    static const char *const LEVELS[TK_T_LEVELS] = {"q10", "q50", "q90"};
    const bool misses = row->containment == TK_MISSES_TRUTH;
    tk_json_add(json, object, "contains_truth",
                row->containment == TK_UNDECIDED && !row->why_no_best
                    ? json_null()
                    : json_boolean(row->containment == TK_HOLDS_TRUTH));
    tk_json_text(json, object, "baseline",
                 misses && !tk_shares_baseline(result) ? "best parameter" : "truth");
    add_mean(json, object, "approximation_error", row->approximation);
    json_t *against = tk_json_add(json, object, "against_best", json_object());
    for (size_t m = 0; m < TK_LOSSES; m++)
        add_mean(json, against, tk_measure_keys[m], row->against_best[m]);
    add_mean(json, object, "cv_bias", row->cv_bias);
    add_mean(json, object, "waic_bias", row->waic_bias);
    json_t *below = tk_json_add(json, object, "t_below", json_object());
    for (size_t l = 0; l < TK_T_LEVELS; l++)
        add_mean(json, below, LEVELS[l], row->law.below[l]);
}

static void add_reasons(tk_json *json, json_t *object, const tk_row *row)
{
    json_t *reasons = tk_json_add(json, object, "reasons", json_object());
    for (size_t m = 0; m < TK_AVERAGED_MEASURES; m++)
        if (row->reasons[m])
            tk_json_text(json, reasons, tk_measure_keys[m], row->reasons[m]);
    if (row->why_no_best) {
        tk_json_text(json, reasons, "approximation_error", row->why_no_best);
        tk_json_text(json, reasons, "against_best", row->why_no_best);
    }
    if (isnan(row->law.below->value))
        tk_json_text(json, reasons, "t_below",
                     row->reasons[TK_MEAN_T_RESIDUAL]
                         ? row->reasons[TK_MEAN_T_RESIDUAL]
                         : "the draws of t were not saved, or are not finite");
}

static void add_row(tk_json *json, json_t *object, const tokui_simulation *result, size_t model,
                    size_t size)
{
    const tk_row *row = tk_row_of(result, model, size);
    tk_json_count(json, object, "repeats", row->fitted);
    add_theory(json, object, result, row, (double)result->sizes[size]);
    for (size_t m = 0; m < TK_AVERAGED_MEASURES; m++)
        add_mean(json, object, tk_measure_keys[m], row->of[m]);
    add_mean(json, object, "correlation", row->correlation);
    json_t *picked = tk_json_add(json, object, "picked", json_object());
    for (size_t m = 0; m < TK_SELECTION_CRITERIA; m++)
        add_mean(json, picked, tk_measure_keys[m], row->picked[m]);
    add_against_best(json, object, result, row);
    add_reasons(json, object, row);
}

/* The lists that have several entries for one row. */
static void add_lists(tk_json *json, const tokui_simulation *result)
{
    json_t *best = tk_json_add(json, json->root, "best_parameters", json_array());
    json_t *cumulants = tk_json_add(json, json->root, "cumulants", json_array());
    json_t *bins = tk_json_add(json, json->root, "law_of_t", json_array());
    for (size_t r = 0; r < result->candidates->model_count * result->size_count; r++) {
        const size_t model = r / result->size_count, size = r % result->size_count;
        const tk_row *row = tk_row_of(result, model, size);
        const double n = (double)result->sizes[size], exactly = row->theory.exact ? 1 : NAN;
        for (size_t p = 0; p < row->best.count; p++) {
            json_t *entry = add_entry(json, best, result, model, size);
            tk_json_text(json, entry, "name", row->best.names[p]);
            tk_json_number(json, entry, "value", row->best.values[p]);
        }
        for (size_t a = 0; a < TK_ALPHAS && !isnan(row->g_cumulants[TK_ALPHA_ONE].value); a++) {
            json_t *entry = add_entry(json, cumulants, result, model, size);
            tk_json_number(json, entry, "alpha", tk_alphas[a]);
            add_mean(json, entry, "generalization", row->g_cumulants[a]);
            add_mean(json, entry, "training", row->t_cumulants[a]);
            tk_json_number(json, entry, "theory_generalization",
                           exactly * tk_theory_g_cumulant(result, row, tk_alphas[a]) / n);
            tk_json_number(json, entry, "theory_training",
                           exactly * tk_theory_t_cumulant(result, row, tk_alphas[a]) / n);
        }
        for (size_t b = 0; b < TK_T_BINS && !isnan(row->law.width); b++) {
            json_t *entry = add_entry(json, bins, result, model, size);
            tk_json_number(json, entry, "low", row->law.low + row->law.width * (double)b);
            tk_json_number(json, entry, "high", row->law.low + row->law.width * (double)(b + 1));
            add_mean(json, entry, "share", row->law.shares[b]);
            tk_json_number(json, entry, "limit", row->law.limit[b]);
        }
    }
}

static void add_truth(tk_json *json, const tokui_simulation *result)
{
    json_t *truth = tk_json_add(json, json->root, "truth", json_object());
    tk_json_text(json, truth, "model", result->truth);
    tk_json_text(json, truth, "inputs", result->inputs);
    json_t *parameters = tk_json_add(json, truth, "parameters", json_array());
    for (size_t p = 0; p < result->parameters.count; p++) {
        json_t *parameter = tk_json_add(json, parameters, NULL, json_object());
        tk_json_text(json, parameter, "name", result->parameters.names[p]);
        tk_json_number(json, parameter, "value", result->parameters.values[p]);
    }
}

tokui_status tokui_simulation_json(const tokui_simulation *result, char **text, tokui_error *err)
{
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    const tokui_result *candidates = result->candidates;
    tk_json json = tk_json_start();
    tk_json_text(&json, json.root, "command", "simulate");
    tk_json_text(&json, json.root, "preset", result->preset);
    tk_json_count(&json, json.root, "seed", candidates->seed);
    tk_json_count(&json, json.root, "repeats", result->repeats);
    tk_json_number(&json, json.root, "beta", result->beta);
    tk_json_add(&json, json.root, "fixed_inputs", json_boolean(result->has_fixed_inputs));
    add_truth(&json, result);
    tk_json_warnings(&json, json.root, &candidates->warnings);
    json_t *models = tk_json_add(&json, json.root, "models", json_array());
    json_t *rows = tk_json_add(&json, json.root, "rows", json_array());
    for (size_t m = 0; m < candidates->model_count; m++) {
        json_t *model = tk_json_add(&json, models, NULL, json_object());
        tk_json_text(&json, model, "name", candidates->models[m].name);
        tk_json_count(&json, model, "dim", candidates->models[m].dim);
        tk_json_text(&json, model, "prior", candidates->models[m].prior);
        tk_json_warnings(&json, model, &candidates->models[m].warnings);
        for (size_t size = 0; size < result->size_count; size++)
            add_row(&json, add_entry(&json, rows, result, m, size), result, m, size);
    }
    add_lists(&json, result);
    return tk_json_finish(&json, text, err);
}
