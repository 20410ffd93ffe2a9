#include "report/criticism.h"

#include <math.h>

const char *const tk_aspect_keys[TK_ASPECTS] = {"pit", "spread", "zeros", "tails", "serial"};

bool tk_has_misfit(const tk_model_result *model)
{
    const tk_criticism *found = tk_checks_of(model);
    bool any = false;
    for (size_t a = 0; found && a < TK_ASPECTS; a++)
        any |= found->checks[a].is_misfit;
    return any;
}

static void describe(tk_aspect aspect, const tk_criticism *found, tk_text *text)
{
    const tk_fit_check *check = &found->checks[aspect];
    const bool is_high = check->observed > check->expected.value;
    switch (aspect) {
    case TK_SPREAD:
        tk_text_printf(text, "the responses vary %s than it predicts (%sdispersion)",
                       is_high ? "more" : "less", is_high ? "over" : "under");
        break;
    case TK_ZEROS:
        tk_text_printf(text, "there are too %s zeros (%.0f where it expects %.0f%s)",
                       is_high ? "many" : "few", check->observed, check->expected.value,
                       found->rows < found->all_rows ? ", in the rows checked" : "");
        break;
    case TK_TAILS:
        tk_text_printf(text, "some responses lie too far out (heavy tails)");
        break;
    case TK_SERIAL:
        tk_text_printf(text, "neighbouring rows have %s residuals (serial correlation %.2f)",
                       is_high ? "similar" : "opposite", check->observed);
        break;
    default:
        tk_text_printf(text, "the responses do not have the shape that it predicts");
    }
}

/* A hidden Markov model has the time order already, and takes none of a regression's families. */
static const char *advice_for_series(const tk_fit_check *checks)
{
    if (checks[TK_SERIAL].is_misfit)
        return "The states leave some dependence in time unexplained. Try more states, or take any "
               "trend, season or autoregression out of the series first";
    if (checks[TK_TAILS].is_misfit)
        return "Check those rows, or try more states";
    return "Try another number of states, or another family";
}

/* The first that applies; the others may follow from it. */
static const char *advice_for(const tk_fit_check *checks)
{
    const bool is_wide = checks[TK_SPREAD].observed > checks[TK_SPREAD].expected.value;
    const bool are_counts = !checks[TK_ZEROS].reason;
    if (checks[TK_SPREAD].is_misfit && is_wide)
        return are_counts
                   ? "Try a negative binomial or group effects, or for the zeros zero inflation"
                   : "Try a model with a free or varying spread";
    if (checks[TK_ZEROS].is_misfit)
        return "Try a zero-inflated or hurdle model";
    if (checks[TK_TAILS].is_misfit)
        return are_counts ? "Check those rows, or try a negative binomial"
                          : "Check those rows, or try Student's t or a transformation";
    if (checks[TK_SERIAL].is_misfit)
        return "If the rows are ordered by time or by group, put that in the model";
    return "Try another distribution or a transformation";
}

/* Where the spread, the zeros or the tails are wrong, the PIT's shape says nothing more. */
static void say_misfit(const tk_criticism *found, tk_text *text)
{
    const tk_fit_check *checks = found->checks;
    tk_aspect said[TK_ASPECTS];
    size_t count = 0;
    for (tk_aspect a = 0; a < TK_ASPECTS; a++)
        if (checks[a].is_misfit &&
            (a != TK_PIT || !(checks[TK_SPREAD].is_misfit || checks[TK_ZEROS].is_misfit ||
                              checks[TK_TAILS].is_misfit)))
            said[count++] = a;
    for (size_t k = 0; k < count; k++) {
        tk_text_printf(text, "%s", k == 0 ? "" : k + 1 < count ? ", " : ", and ");
        describe(said[k], found, text);
    }
    tk_text_printf(text, ". %s.",
                   found->is_series ? advice_for_series(checks) : advice_for(checks));
}

void tk_say_fit(const tk_model_result *model, const char *label, tk_text *text)
{
    const tk_criticism *found = tk_checks_of(model);
    if (!found || found->cells == 0)
        return;
    bool is_tested = false;
    for (size_t a = 0; a < TK_ASPECTS; a++)
        is_tested |= !found->checks[a].reason;
    if (tk_has_misfit(model)) {
        tk_text_printf(text, "%s%s misfits the data: ", label ? "Even " : "",
                       label ? label : "The model");
        say_misfit(found, text);
        tk_text_printf(text, "\n");
    } else if (is_tested) {
        tk_text_printf(text, "%s passes the checks against the data.\n",
                       label ? label : "The model");
    }
}

static size_t count_checked(const tokui_result *result)
{
    size_t count = 0;
    for (size_t m = 0; m < result->model_count; m++)
        count += tk_checks_of(&result->models[m]) != NULL;
    return count;
}

tk_titled_grid tk_checks_grid(const tokui_result *result, const tk_labels *labels, tk_arena *arena)
{
    tk_titled_grid table = {
        "Checks of fit (p-values; * marks a misfit; ± is the Monte Carlo error)",
        {.arena = arena, .rows = count_checked(result)}};
    tk_cell *names = table.grid.rows > 0 ? tk_grid_column(&table.grid, "") : NULL;
    for (size_t a = 0; names && a < TK_ASPECTS; a++) {
        tk_cell *cells = tk_grid_column(&table.grid, a == TK_PIT ? "PIT" : tk_aspect_keys[a]);
        for (size_t m = 0, row = 0; cells && m < result->model_count; m++) {
            const tk_criticism *found = tk_checks_of(&result->models[m]);
            if (!found)
                continue;
            const tk_fit_check *check = &found->checks[a];
            names[row].value = result->model_count > 1 ? labels->of[m] : "";
            cells[row] = tk_cell_of(arena, check->reason ? NAN : check->p_value.value,
                                    check->p_value.mcse, 3);
            if (check->is_misfit && cells[row].value)
                cells[row].value = tk_arena_printf(arena, "* %s", cells[row].value);
            row++;
        }
    }
    return table;
}

static void fill_accuracy(tk_grid *grid, size_t row, const char *name, const tk_accuracy *accuracy)
{
    const int decimals = tk_decimals_for(accuracy->rmse.value);
    const tk_estimate values[] = {accuracy->r2, accuracy->rmse, accuracy->mae, accuracy->coverage};
    grid->cells[0][row].value = name;
    for (size_t c = 0; c < sizeof values / sizeof *values; c++)
        grid->cells[1 + c][row] = tk_cell_of(grid->arena, values[c].value, values[c].mcse,
                                             c == 1 || c == 2 ? decimals : 3);
}

tk_titled_grid tk_accuracy_grid(const tokui_result *result, const tk_labels *labels,
                                tk_arena *arena)
{
    tk_titled_grid table = {"Leave-one-out predictions (± is the Monte Carlo error)",
                            {.arena = arena}};
    for (size_t m = 0; m < result->model_count; m++)
        table.grid.rows +=
            tk_checks_of(&result->models[m]) ? result->models[m].criticism->response_count : 0;
    const char *const titles[] = {
        "", "R²", "RMSE", "MAE",
        tk_arena_printf(arena, "within %g%% interval", 100 * result->level)};
    for (size_t c = 0; table.grid.rows > 0 && c < sizeof titles / sizeof *titles; c++)
        tk_grid_column(&table.grid, titles[c]);
    for (size_t m = 0, row = 0; m < result->model_count && !arena->failed; m++) {
        const tk_criticism *found = tk_checks_of(&result->models[m]);
        for (size_t r = 0; found && r < found->response_count; r++) {
            const char *response = found->accuracy[r].response;
            fill_accuracy(&table.grid, row++,
                          result->model_count == 1 ? response
                          : found->response_count == 1
                              ? labels->of[m]
                              : tk_arena_printf(arena, "%s: %s", labels->of[m], response),
                          &found->accuracy[r]);
        }
    }
    return table;
}

static void add_tests(tk_json *json, json_t *list, const tk_criticism *found)
{
    const tk_estimate none = {NAN, NAN, NAN};
    for (size_t a = 0; a < TK_ASPECTS; a++) {
        const tk_fit_check *check = &found->checks[a];
        json_t *item = tk_json_add(json, list, NULL, json_object());
        tk_json_text(json, item, "name", tk_aspect_keys[a]);
        tk_json_number(json, item, "observed", check->reason ? NAN : check->observed);
        tk_json_estimate(json, item, "expected", check->reason ? none : check->expected);
        tk_json_estimate(json, item, "p_value", check->reason ? none : check->p_value);
        tk_json_add(json, item, "misfit", json_boolean(check->is_misfit));
        tk_json_text(json, item, "reason", check->reason);
    }
}

static void add_accuracy(tk_json *json, json_t *list, const tk_criticism *found)
{
    for (const tk_accuracy *own = found->accuracy;
         own && own < found->accuracy + found->response_count; own++) {
        json_t *item = tk_json_add(json, list, NULL, json_object());
        if (found->response_count > 1)
            tk_json_text(json, item, "name", own->response);
        tk_json_estimate(json, item, "r2", own->r2);
        tk_json_estimate(json, item, "rmse", own->rmse);
        tk_json_estimate(json, item, "mae", own->mae);
        tk_json_estimate(json, item, "coverage", own->coverage);
        tk_json_text(json, item, "reason", own->reason);
    }
}

static void add_loo_predictions(tk_json *json, json_t *list, const tk_criticism *found)
{
    for (size_t p = 0; p < found->prediction_count; p++) {
        const tk_loo_prediction *own = &found->predictions[p];
        json_t *item = tk_json_add(json, list, NULL, json_object());
        tk_json_count(json, item, "row", own->row + 1);
        tk_json_text(json, item, "name", found->accuracy[own->response].response);
        tk_json_number(json, item, "observed", own->observed);
        tk_json_estimate(json, item, "mean", own->mean);
        tk_json_estimate(json, item, "lower", own->lower);
        tk_json_estimate(json, item, "upper", own->upper);
        tk_json_estimate(json, item, "pit", own->pit);
        tk_json_number(json, item, "pareto_k", own->pareto_k);
    }
}

void tk_json_criticism(tk_json *json, json_t *object, const tk_model_result *model)
{
    const tk_criticism *found = tk_checks_of(model);
    if (!model->criticism)
        return;
    tk_text words = {0};
    if (found && tk_has_misfit(model))
        say_misfit(found, &words);
    tk_json_text(json, object, "misfit", words.data);
    json->failed |= words.failed;
    tk_text_free(&words);
    if (!found) {
        tk_json_add(json, object, "checks", json_null());
        tk_json_text(json, json_object_get(object, "reasons"), "checks", model->criticism->reason);
        return;
    }
    tk_json_count(json, object, "checked_rows", found->rows);
    tk_json_count(json, object, "checked_draws", found->draws);
    add_tests(json, tk_json_add(json, object, "checks", json_array()), found);
    add_accuracy(json, tk_json_add(json, object, "accuracy", json_array()), found);
    if (found->is_full)
        add_loo_predictions(json, tk_json_add(json, object, "loo_predictions", json_array()),
                            found);
}
