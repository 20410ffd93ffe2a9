/* What a report of compare, fit, loo, predict or evidence says, and that in each format. */
#include <string.h>

#include "report/criticism.h"
#include "report/export.h"
#include "report/leaders.h"
#include "report/local.h"
#include "report/loo.h"
#include "report/marginals.h"
#include "report/methods.h"
#include "report/notes.h"
#include "report/structure.h"
#include "report/subsets.h"
#include "report/verdict.h"

enum { MAX_ROWS = 200, BRIEF_EFFECTS = 8 };

typedef struct writer {
    const tokui_result *result;
    tk_labels labels;
    tk_document *document;
    tk_arena *arena;
    bool is_brief, has_details; /* a page is both */
} writer;

typedef void (*prose)(const tokui_result *result, const tk_labels *labels, tk_text *text);

static void say(const writer *self, prose write, tk_part part)
{
    tk_text paragraphs = {0};
    write(self->result, &self->labels, &paragraphs);
    tk_document_say(self->document, part, &paragraphs);
}

static void add_table(const writer *self, tk_titled_grid table, size_t rows)
{
    tk_document_table(self->document, table, rows);
}

static void add_posterior(const writer *self)
{
    const tk_model_result *model = self->result->models;
    const size_t effects = tk_count_effects(model);
    add_table(self,
              tk_parameter_grid(self->result, false, SIZE_MAX, self->has_details, self->arena), 0);
    add_table(self,
              tk_parameter_grid(self->result, true, self->has_details ? MAX_ROWS : BRIEF_EFFECTS,
                                self->has_details, self->arena),
              effects);
    add_table(self, tk_profile_grid(model, MAX_ROWS, self->arena), 0);
    add_table(self, tk_class_grid(model, self->arena), 0);
}

static void add_details(const writer *self)
{
    const tokui_result *result = self->result;
    const bool from_draws = result->command == TK_LOO;
    for (tk_criteria_table which = 0; which < TK_CRITERIA_TABLES; which++) {
        if (!from_draws || result->best_prediction || which == TK_EVIDENCE_TABLE)
            add_table(self, tk_criteria_grid(result, &self->labels, which, self->arena), 0);
        if (from_draws && which == TK_PREDICTION_TABLE)
            add_table(self, tk_waic_grid(result, &self->labels, self->arena), 0);
    }
    add_table(self, tk_sensitivity_grid(result, &self->labels, self->arena), 0);
    add_table(self, tk_averaged_grid(result, MAX_ROWS, self->arena),
              result->subsets ? result->subsets->coefficient_count : 0);
    if (from_draws)
        add_table(self, tk_pareto_grid(result, &self->labels, self->arena), 0);
}

static bool has_high_k(const tokui_result *result)
{
    bool any = false;
    for (size_t m = 0; m < result->model_count; m++)
        any |= tk_result_value(&result->models[m], TK_MAX_PARETO_K) >
               tk_result_value(&result->models[m], TK_K_THRESHOLD);
    return any;
}

static void add_criteria(const writer *self)
{
    const tokui_result *result = self->result;
    const tk_criticism *first = result->models->criticism;
    const bool has_one_table = result->command == TK_PREDICT || result->command == TK_EVIDENCE;
    if (self->is_brief || has_one_table)
        add_table(self, tk_summary_grid(result, &self->labels, self->arena), 0);
    add_table(self, tk_inclusion_grid(result, MAX_ROWS, self->arena),
              result->subsets ? result->subsets->term_count : 0);
    if (self->has_details && !has_one_table)
        add_details(self);
    if (result->command == TK_LOO && (self->has_details || has_high_k(result)))
        add_table(self, tk_worst_grid(result, &self->labels, self->arena), 0);
    if (self->has_details || (first && first->is_full)) {
        add_table(self, tk_checks_grid(result, &self->labels, self->arena), 0);
        add_table(self, tk_accuracy_grid(result, &self->labels, self->arena), 0);
    }
}

void tk_document_result(const tokui_result *result, unsigned parts, tk_document *document)
{
    const writer self = {result,           tk_labels_of(result, document->arena),
                         document,         document->arena,
                         parts & TK_BRIEF, parts & TK_DETAILS};
    if (self.arena->failed)
        return;
    say(&self, tk_verdict, TK_VERDICT);
    say(&self,
        result->command == TK_LOO        ? tk_loo_heading
        : result->command == TK_EVIDENCE ? tk_note_samples
                                         : tk_note_heading,
        TK_HEADING);
    if (self.has_details || !result->models->local)
        add_posterior(&self);
    add_criteria(&self);
    add_table(&self, tk_dependence_grid(result->models->local, self.arena), 0);
    add_table(&self, tk_prediction_grid(result, MAX_ROWS, self.arena),
              tk_predictor_of(result)->prediction_count);
    say(&self, self.has_details ? tk_note_nulls : tk_note_main_nulls, TK_SMALL_PRINT);
    if (self.has_details) {
        say(&self, tk_note_repairs, TK_SMALL_PRINT);
        say(&self, tk_note_priors, TK_SMALL_PRINT);
    }
}

static tokui_status render(const tokui_result *result, const char *format, unsigned parts,
                           tk_arena *arena, tk_text *text, tokui_error *err)
{
    static const struct {
        const char *name;
        void (*of_document)(const tk_document *document, tk_text *text);
        void (*of_result)(const tokui_result *result, tk_text *text);
    } FORMATS[] = {{"text", tk_write_document, NULL},
                   {"markdown", tk_write_markdown_tables, NULL},
                   {"latex", tk_write_latex_tables, NULL},
                   {"csv", NULL, tk_write_csv},
                   {"methods", NULL, tk_write_methods}};
    for (size_t f = 0; f < sizeof FORMATS / sizeof *FORMATS; f++) {
        tk_document document = {.arena = arena};
        if (strcmp(format, FORMATS[f].name) != 0)
            continue;
        if (FORMATS[f].of_result)
            FORMATS[f].of_result(result, text);
        else
            tk_document_result(tk_leaders_of(result, arena), parts, &document);
        if (FORMATS[f].of_document && !arena->failed)
            FORMATS[f].of_document(&document, text);
        return TOKUI_OK;
    }
    return tk_fail(err, TOKUI_EINVAL,
                   "there is no format '%.60s', only text, markdown, latex, csv and methods",
                   format);
}

tokui_status tokui_result_render(const tokui_result *result, const char *format, unsigned flags,
                                 char **text, tokui_error *err)
{
    if (!result || !format || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    if (flags & ~(unsigned)TOKUI_RENDER_DETAILS)
        return tk_fail(err, TOKUI_EINVAL, "a flag is set that tokui %s does not have",
                       tokui_version());
    tk_arena arena = {0};
    tk_text out = {0};
    const tokui_status status =
        render(result, format, flags ? TK_DETAILS : TK_BRIEF, &arena, &out, err);
    out.failed |= arena.failed;
    tk_arena_free(&arena);
    return status == TOKUI_OK ? tk_text_finish(&out, text, err) : status;
}

tokui_status tokui_result_text(const tokui_result *result, char **text, tokui_error *err)
{
    return tokui_result_render(result, "text", 0, text, err);
}
