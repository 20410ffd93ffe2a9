/* What a report of compare, fit or loo says, and that for a terminal. */
#include "report/document.h"
#include "report/leaders.h"
#include "report/loo.h"
#include "report/notes.h"
#include "report/structure.h"
#include "report/subsets.h"
#include "report/verdict.h"

enum { MOST_ROWS = 200 };

typedef void (*prose)(const tokui_result *result, const tk_labels *labels, tk_text *text);

static void say(const tokui_result *result, const tk_labels *labels, prose write, tk_part part,
                tk_document *document)
{
    tk_text paragraphs = {0};
    write(result, labels, &paragraphs);
    tk_document_say(document, part, &paragraphs);
}

void tk_document_result(const tokui_result *result, tk_document *document)
{
    tk_arena *arena = document->arena;
    const tk_labels labels = tk_labels_of(result, arena);
    const tk_model_result *first = result->models;
    if (arena->failed)
        return;
    const bool from_draws = result->command == TK_LOO;
    say(result, &labels, from_draws ? tk_loo_heading : tk_note_heading, TK_HEADING, document);
    tk_document_table(document, tk_parameter_grid(first, MOST_ROWS, arena), first->parameter_count);
    tk_document_table(document, tk_profile_grid(first, MOST_ROWS, arena), 0);
    tk_document_table(document, tk_class_grid(first, arena), 0);
    for (tk_criteria_table which = 0; which < TK_CRITERIA_TABLES; which++) {
        if (!from_draws || result->best_prediction || which == TK_EVIDENCE_TABLE)
            tk_document_table(document, tk_criteria_grid(result, &labels, which, arena), 0);
        if (from_draws && which == TK_PREDICTION_TABLE)
            tk_document_table(document, tk_waic_grid(result, &labels, arena), 0);
    }
    tk_document_table(document, tk_sensitivity_grid(result, &labels, arena), 0);
    const tk_subsets *subsets = result->subsets;
    tk_document_table(document, tk_inclusion_grid(result, MOST_ROWS, arena),
                      subsets ? subsets->term_count : 0);
    tk_document_table(document, tk_averaged_grid(result, MOST_ROWS, arena),
                      subsets ? subsets->coefficient_count : 0);
    if (from_draws) {
        tk_document_table(document, tk_pareto_grid(result, &labels, arena), 0);
        tk_document_table(document, tk_worst_grid(result, &labels, arena), 0);
    }
    tk_document_table(document, tk_prediction_grid(first, MOST_ROWS, arena),
                      first->prediction_count);
    say(result, &labels, tk_verdict, TK_VERDICT, document);
    say(result, &labels, tk_note_nulls, TK_SMALL_PRINT, document);
    say(result, &labels, tk_note_priors, TK_SMALL_PRINT, document);
}

tokui_status tokui_result_text(const tokui_result *result, char **text, tokui_error *err)
{
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_arena arena = {0};
    tk_document document = {.arena = &arena};
    tk_document_result(tk_leaders_of(result, &arena), &document);
    return tk_document_finish(&document, text, err);
}
