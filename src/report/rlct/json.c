#include "report/json_warnings.h"
#include "report/rlct/formats.h"

static void add_bounds(tk_json *json, json_t *parent, const tk_bounds *value)
{
    tk_json_add(json, parent, "exact", json_boolean(value->multiplicity > 0));
    tk_json_text(json, parent, "lambda", tk_bounds_meet(value) ? value->lower : NULL);
    tk_json_add(json, parent, "multiplicity",
                value->multiplicity > 0 ? json_integer(value->multiplicity) : json_null());
    tk_json_text(json, parent, "lower", value->lower);
    tk_json_text(json, parent, "upper", value->upper);
}

static void add_steps(tk_json *json, tk_arena *arena, const tk_threshold *found)
{
    json_t *steps = tk_json_add(json, json->root, "steps", json_array());
    for (size_t i = 0; i < found->step_count; i++) {
        json_t *step = tk_json_add(json, steps, NULL, json_object());
        tk_json_count(json, step, "depth", (size_t)found->steps[i].depth);
        tk_json_text(json, step, "rule", found->steps[i].rule);
        tk_json_text(json, step, "text", tk_plain(arena, found->steps[i].text));
        if (found->steps[i].is_case)
            add_bounds(json, step, &found->steps[i].value);
    }
    tk_json_add(json, json->root, "steps_complete", json_boolean(!found->steps_cut));
    tk_json_count(json, json->root, "cases", (size_t)found->cases);
}

static void add_algebra(tk_json *json, const tk_threshold *found)
{
    json_t *divisors =
        found->divisors ? tk_json_add(json, json->root, "normal_form", json_array()) : NULL;
    for (int j = 0; divisors && j < found->value.multiplicity; j++) {
        json_t *divisor = tk_json_add(json, divisors, NULL, json_object());
        tk_json_text(json, divisor, "order", found->divisors[j].order);
        tk_json_text(json, divisor, "prior_exponent", found->divisors[j].exponent);
    }
    json_t *poles = found->pole_count ? tk_json_add(json, json->root, "poles", json_array()) : NULL;
    for (size_t i = 0; i < found->pole_count; i++) {
        json_t *pole = tk_json_add(json, poles, NULL, json_object());
        tk_json_text(json, pole, "lambda", found->poles[i].lambda);
        tk_json_count(json, pole, "order", (size_t)found->poles[i].order);
        tk_json_text(json, pole, "coefficient", found->poles[i].coefficient);
    }
    if (found->newton_bound)
        tk_json_text(json, json->root, "newton_bound", found->newton_bound);
    if (found->series)
        tk_json_text(json, json->root, "series", found->series);
}

static void add_numeric(tk_json *json, const tk_slope *found)
{
    json_t *numeric = tk_json_add(json, json->root, "numeric", json_object());
    tk_json_estimate(json, numeric, "lambda_hat", found->lambda);
    tk_json_number(json, numeric, "error", found->error);
    tk_json_estimate(json, numeric, "slope", found->slope);

    tk_json_numbers(json, numeric, "n",
                    (const double[]){found->first_n, found->middle_n, found->last_n}, 3);
    tk_json_number(json, numeric, "radius", found->radius);
}

tokui_status tk_rlct_json(const tokui_rlct_result *result, tk_arena *arena, char **text,
                          tokui_error *err)
{
    tk_json json = tk_json_start();
    add_bounds(&json, json.root,
               result->entry_count > 1 ? &(tk_bounds){0} : &result->threshold.value);
    json_t *models =
        result->entry_count ? tk_json_add(&json, json.root, "models", json_array()) : NULL;
    for (size_t i = 0; i < result->entry_count; i++) {
        json_t *model = tk_json_add(&json, models, NULL, json_object());
        tk_json_text(&json, model, "name", result->entries[i].name);
        add_bounds(&json, model, &result->entries[i].value);
        tk_json_text(&json, model, "source", result->entries[i].source);
    }
    tk_json_add(&json, json.root, "global", json_boolean(result->is_global));
    if (result->is_global && result->entry_count == 0) {
        json_t *point =
            tk_json_add(&json, json.root, "point", result->point ? json_object() : json_null());
        for (size_t v = 0; result->point && v < result->point_count; v++)
            tk_json_text(&json, point, result->point[v].name, result->point[v].value);
    }
    add_algebra(&json, &result->threshold);
    if (result->has_slope)
        add_numeric(&json, &result->numeric);
    tk_json_warnings(&json, json.root, &result->warnings);
    add_steps(&json, arena, &result->threshold);
    json.failed |= arena->failed;
    return tk_json_finish(&json, text, err);
}
