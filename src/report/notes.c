#include "report/notes.h"

#include <string.h>

void tk_note_heading(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    const tk_model_result *first = result->models;
    if (labels->shared || result->model_count == 1)
        tk_text_printf(text, "%s on ", labels->shared ? labels->shared : first->name);
    tk_text_printf(text, "%zu observation%s", result->n, result->n == 1 ? "" : "s");
    if (result->data)
        tk_text_printf(text, " of %s", result->data);
    if (result->dropped_rows > 0)
        tk_text_printf(text, " (%zu row%s dropped)", result->dropped_rows,
                       result->dropped_rows == 1 ? "" : "s");
    tk_text_printf(text, "\n");
    if (result->model_count == 1 && first->chains > 0)
        tk_text_printf(text, "%zu chain%s of %zu draws (%s)\n", first->chains,
                       first->chains == 1 ? "" : "s", first->draws, first->method);
    for (size_t m = 0; labels->numbered && result->model_count > 1 && m < result->model_count; m++)
        tk_text_printf(text, "%s: %s\n", labels->of[m], result->models[m].name);
}

/* A model's prior, or with a quantity its reason for being null. */
static const char *note_of(const tk_model_result *model, tk_quantity quantity)
{
    return quantity == TK_QUANTITY_COUNT ? model->prior : model->entries[quantity].reason;
}

static bool same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* " for a, b: note", once for each distinct note, after `subject`. */
static void group_notes(const tokui_result *result, const tk_labels *labels, tk_quantity quantity,
                        const char *subject, tk_text *text)
{
    for (size_t m = 0; m < result->model_count; m++) {
        const char *note = note_of(&result->models[m], quantity);
        size_t sharing = 0, earlier = 0;
        for (size_t other = 0; other < result->model_count; other++) {
            const bool shares = same(note, note_of(&result->models[other], quantity));
            sharing += shares;
            earlier += shares && other < m;
        }
        if (!note || earlier > 0)
            continue;
        tk_text_printf(text, "%s", subject);
        for (size_t other = m; sharing < result->model_count && other < result->model_count;
             other++)
            if (same(note, note_of(&result->models[other], quantity)))
                tk_text_printf(text, "%s%s", other == m ? " for " : ", ", labels->of[other]);
        tk_text_printf(text, ": %s.\n", note);
    }
}

void tk_note_priors(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    group_notes(result, labels, TK_QUANTITY_COUNT, "Prior", text);
}

void tk_note_nulls(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    /* The other quantities are missing only when one of these is. */
    static const struct {
        tk_quantity quantity;
        const char *subject;
    } ROOTS[] = {{TK_ELPD_LOO, "No elpd_loo"},       {TK_TEST_LOSS, "No test loss"},
                 {TK_FREE_ENERGY, "No free energy"}, {TK_WBIC, "No WBIC or lambda"},
                 {TK_BIC, "No AIC or BIC"},          {TK_SBIC, "No sBIC"}};
    for (size_t r = 0; r < sizeof ROOTS / sizeof *ROOTS; r++)
        group_notes(result, labels, ROOTS[r].quantity, ROOTS[r].subject, text);
}
