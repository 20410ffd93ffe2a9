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

static void add_theory(tk_json *json, json_t *row, const tk_theory *theory, double n)
{
    const bool known = !isnan(theory->lambda);
    json_t *object = tk_json_add(json, row, "theory", json_object());
    tk_json_number(json, object, "lambda", theory->lambda);
    tk_json_add(json, object, "multiplicity",
                known ? json_integer((json_int_t)theory->multiplicity) : json_null());
    tk_json_add(json, object, "exact", json_boolean(theory->exact));
    tk_json_text(json, object, "source", theory->source);
    tk_json_number(json, object, "generalization_error", theory->lambda / n);
    tk_json_number(json, object, "free_energy", tk_theory_free_energy(theory, n));
}

static void add_row(tk_json *json, json_t *object, const tokui_simulation *result, size_t model,
                    size_t size)
{
    const tk_row *row = tk_row_of(result, model, size);
    tk_json_text(json, object, "model", result->candidates->models[model].name);
    tk_json_count(json, object, "n", result->sizes[size]);
    tk_json_count(json, object, "repeats", row->fitted);
    add_theory(json, object, &result->theory[model], (double)result->sizes[size]);
    for (size_t m = 0; m < TK_FINDINGS; m++)
        add_mean(json, object, tk_measure_keys[m], row->of[m]);
    add_mean(json, object, "correlation", row->correlation);
    json_t *picked = tk_json_add(json, object, "picked", json_object());
    for (size_t m = 0; m < TK_CHOOSERS; m++)
        add_mean(json, picked, tk_measure_keys[m], row->picked[m]);
    json_t *reasons = tk_json_add(json, object, "reasons", json_object());
    for (size_t m = 0; m < TK_FINDINGS; m++)
        if (row->reasons[m])
            tk_json_text(json, reasons, tk_measure_keys[m], row->reasons[m]);
}

static void add_truth(tk_json *json, const tokui_simulation *result)
{
    json_t *truth = tk_json_add(json, json->root, "truth", json_object());
    tk_json_text(json, truth, "model", result->truth);
    tk_json_text(json, truth, "inputs", result->inputs);
    json_t *parameters = tk_json_add(json, truth, "parameters", json_array());
    for (size_t p = 0; p < result->parameter_count; p++) {
        json_t *parameter = tk_json_add(json, parameters, NULL, json_object());
        tk_json_text(json, parameter, "name", result->parameter_names[p]);
        tk_json_number(json, parameter, "value", result->parameters[p]);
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
            add_row(&json, tk_json_add(&json, rows, NULL, json_object()), result, m, size);
    }
    return tk_json_finish(&json, text, err);
}
