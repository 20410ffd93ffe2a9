/* A result for a terminal. */
#include "report/loo.h"
#include "report/notes.h"
#include "report/tables.h"
#include "report/verdict.h"

enum { MOST_ROWS = 200 };

typedef void (*prose)(const tokui_result *result, const tk_labels *labels, tk_text *text);

static void write_prose(const tokui_result *result, const tk_labels *labels, prose say,
                        tk_text *text)
{
    tk_text paragraphs = {0};
    say(result, labels, &paragraphs);
    tk_text_append(text, "\n", paragraphs.length > 0 && text->length > 0);
    tk_write_wrapped(tk_text_string(&paragraphs), 2, text);
    text->failed |= paragraphs.failed;
    tk_text_free(&paragraphs);
}

static void write_table(tk_titled_grid table, size_t rows, tk_text *text)
{
    if (table.grid.columns < 2 || table.grid.arena->failed)
        return;
    tk_text_printf(text, "\n%s\n", table.title);
    tk_grid_write(&table.grid, text);
    if (rows > table.grid.rows)
        tk_text_printf(text, "and %zu more, which --json lists\n", rows - table.grid.rows);
}

static void write_result(const tokui_result *result, tk_arena *arena, tk_text *text)
{
    const tk_labels labels = tk_labels_of(result, arena);
    const tk_model_result *first = result->models;
    if (arena->failed)
        return;
    const bool from_draws = result->command == TK_LOO;
    write_prose(result, &labels, from_draws ? tk_loo_heading : tk_note_heading, text);
    write_table(tk_parameter_grid(first, MOST_ROWS, arena), first->parameter_count, text);
    for (tk_criteria_table which = 0; which < TK_CRITERIA_TABLES; which++) {
        if (!from_draws || result->best_prediction || which == TK_EVIDENCE_TABLE)
            write_table(tk_criteria_grid(result, &labels, which, arena), 0, text);
        if (from_draws && which == TK_PREDICTION_TABLE)
            write_table(tk_waic_grid(result, &labels, arena), 0, text);
    }
    if (from_draws) {
        write_table(tk_pareto_grid(result, &labels, arena), 0, text);
        write_table(tk_worst_grid(result, &labels, arena), 0, text);
    }
    write_table(tk_prediction_grid(first, MOST_ROWS, arena), first->prediction_count, text);
    write_prose(result, &labels, tk_verdict, text);
    write_prose(result, &labels, tk_note_nulls, text);
    write_prose(result, &labels, tk_note_priors, text);
}

tokui_status tokui_result_text(const tokui_result *result, char **text, tokui_error *err)
{
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_arena arena = {0};
    tk_text out = {0};
    write_result(result, &arena, &out);
    out.failed |= arena.failed;
    tk_arena_free(&arena);
    return tk_text_finish(&out, text, err);
}
