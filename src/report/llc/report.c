/* The result of tokui_llc as JSON, for a terminal and as a page. */
#include <math.h>

#include "base/number.h"
#include "report/json_warnings.h"
#include "report/local.h"
#include "report/number.h"
#include "report/page/page.h"
#include "tokui/llc.h"

static const tk_local *last_of(const tokui_llc_result *result)
{
    return &result->checkpoints[result->count - 1];
}

static void add_checkpoint(tk_json *json, json_t *object, const tk_local *local)
{
    tk_json_estimate(json, object, "local_lambda", local->lambda.estimate);
    json_t *reasons = tk_json_add(json, object, "reasons", json_object());
    if (local->lambda.reason)
        tk_json_text(json, reasons, "local_lambda", local->lambda.reason);
    tk_json_local(json, object, local);
}

tokui_status tokui_llc_json(const tokui_llc_result *result, char **text, tokui_error *err)
{
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_json json = tk_json_start();
    tk_json_text(&json, json.root, "command", "llc");
    tk_json_count(&json, json.root, "n", result->n);
    tk_json_count(&json, json.root, "dim", result->dim);
    tk_json_count(&json, json.root, "seed", result->seed);
    add_checkpoint(&json, json.root, last_of(result));
    tk_json_warnings(&json, json.root, &result->warnings);
    json_t *list =
        result->is_series ? tk_json_add(&json, json.root, "checkpoints", json_array()) : NULL;
    for (size_t k = 0; list && k < result->count; k++) {
        json_t *item = tk_json_add(&json, list, NULL, json_object());
        tk_json_text(&json, item, "checkpoint", result->checkpoints[k].label);
        add_checkpoint(&json, item, &result->checkpoints[k]);
    }
    return tk_json_finish(&json, text, err);
}

static void say_verdict(const tokui_llc_result *result, tk_document *document)
{
    const tk_local *local = last_of(result);
    const tk_cell cell = tk_local_cell(local->lambda.estimate, local, document->arena);
    const char *where = result->is_series ? " at the last checkpoint" : "";
    tk_text text = {0};
    if (local->lambda.reason)
        tk_text_printf(&text, "There is no local learning coefficient%s: %s.\n", where,
                       local->lambda.reason);
    else if (!document->arena->failed)
        tk_text_printf(
            &text, "The local learning coefficient%s is %s%s%s, where a regular model has %.10g.\n",
            where, cell.value, cell.error ? " ± " : "", cell.error ? cell.error : "",
            (double)result->dim / 2);
    tk_text_printf(&text, "%zu weight%s and %zu rows; %zu gradients of %zu rows by %s.\n",
                   result->dim, result->dim == 1 ? "" : "s", result->n, local->gradients,
                   local->batch, *local->sampler == 's' ? "SGLD" : "kinetic Langevin dynamics");
    tk_document_say(document, TK_VERDICT, &text);
}

static tk_titled_grid series_grid(const tokui_llc_result *result, tk_arena *arena)
{
    const tk_local_setting *setting = &last_of(result)->runs->setting;
    tk_titled_grid table = {tk_arena_printf(arena,
                                            "Checkpoints, at beta %.4g and localization %.4g",
                                            setting->beta, setting->localization),
                            {.arena = arena, .rows = result->count}};
    tk_cell *labels = tk_grid_column(&table.grid, "checkpoint");
    tk_cell *losses = tk_grid_column(&table.grid, "loss");
    tk_cell *lambdas = tk_grid_column(&table.grid, "local lambda");
    for (size_t k = 0; k < result->count && !arena->failed; k++) {
        const tk_local *local = &result->checkpoints[k];
        labels[k].value = local->label;
        losses[k].value = tk_arena_strdup(arena, tk_numeral_of(local->loss, 4).text);
        lambdas[k] = tk_local_cell(local->lambda.estimate, local, arena);
    }
    return table;
}

static void write_document(const tokui_llc_result *result, tk_document *document)
{
    say_verdict(result, document);
    if (result->is_series)
        tk_document_table(document, series_grid(result, document->arena), 0);
    tk_document_table(document, tk_dependence_grid(last_of(result), document->arena), 0);
}

tokui_status tokui_llc_text(const tokui_llc_result *result, char **text, tokui_error *err)
{
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_arena arena = {0};
    tk_document document = {.arena = &arena};
    write_document(result, &document);
    return tk_document_finish(&document, text, err);
}

/* Labels that are all rising numbers, such as training steps, give the places. */
static bool place_checkpoints(const tokui_llc_result *result, double *places)
{
    bool are_numbers = true;
    for (size_t k = 0; k < result->count && are_numbers; k++) {
        const char *label = result->checkpoints[k].label, *end = label + strlen(label);
        are_numbers = tk_parse_number(label, end, &places[k]) == end && isfinite(places[k]) &&
                      (k == 0 || places[k] > places[k - 1]);
    }
    for (size_t k = 0; k < result->count && !are_numbers; k++)
        places[k] = (double)k;
    return are_numbers;
}

static void add_series(const tokui_llc_result *result, tk_gallery *gallery)
{
    tk_arena *arena = gallery->arena;
    double *places = TK_NEW(arena, double, result->count);
    if (!places)
        return;
    const bool are_numbers = place_checkpoints(result, places);
    const tk_axis_spec x = {.title = are_numbers ? "checkpoint" : "checkpoint, counted from 0",
                            .is_whole = places[0] == floor(places[0])};
    tk_figure *figure =
        tk_figure_add(gallery, "checkpoints", TK_OWN_SCALES, "Along the checkpoints",
                      "The local learning coefficient, with bars of two Monte Carlo errors each "
                      "way, and the loss. A checkpoint without an estimate is left out.");
    const tk_mark mark = {TK_MARK_SERIES, .count = result->count};
    tk_point *lambdas = tk_mark_add(
        arena, tk_panel_add(figure, NULL, x, (tk_axis_spec){.title = "local lambda"}), mark);
    tk_point *losses =
        tk_mark_add(arena, tk_panel_add(figure, NULL, x, (tk_axis_spec){.title = "loss"}), mark);
    for (size_t k = 0; lambdas && losses && k < result->count; k++) {
        const tk_local *local = &result->checkpoints[k];
        lambdas[k] =
            tk_point_of(places[k], local->lambda.estimate.value, local->lambda.estimate.mcse);
        losses[k] = tk_point_of(places[k], local->loss, NAN);
    }
}

tokui_status tokui_llc_report(const tokui_llc_result *result, const char *command,
                              tokui_report **report, tokui_error *err)
{
    if (!result || !report)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_arena arena = {0};
    const tokui_result facts = {.seed = result->seed, .warnings = result->warnings};
    tk_page page = {
        "Local learning coefficient", command, &facts, {.arena = &arena}, {.arena = &arena}};
    write_document(result, &page.document);
    if (result->count > 1)
        add_series(result, &page.gallery);
    tk_local_figures(last_of(result), &page.gallery);
    return tk_page_finish(&page, report, err);
}
