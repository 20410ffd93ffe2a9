#include "report/notes.h"

#include <string.h>

#include "report/subsets.h"
#include "result/doubts.h"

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
    tk_note_subsets(result, text);
    if (result->whole)
        tk_text_printf(text,
                       "These are the best %zu of %zu models, in order; --json lists them all.\n",
                       result->model_count, result->whole->model_count);
    if (result->model_count == 1 && first->chains > 0)
        tk_text_printf(text, "%zu chain%s of %zu draws (%s)\n", first->chains,
                       first->chains == 1 ? "" : "s", first->draws, first->method);
    for (size_t m = 0; labels->numbered && result->model_count > 1 && m < result->model_count; m++)
        tk_text_printf(text, "%s: %s\n", labels->of[m], result->models[m].name);
}

/* Beside the quantities, whose notes are their reasons for being null. */
enum { PRIOR = TK_QUANTITY_COUNT, METHOD, MARGINAL };

static const char *note_of(const tk_model_result *model, size_t topic)
{
    if (topic == MARGINAL)
        return model->integrated_effects > 0 && model->entries[TK_WBIC].applies
                   ? "AIC, BIC, WBIC and lambda use the marginal likelihood, and count no group "
                     "effects"
                   : NULL;
    if (topic == PRIOR || topic == METHOD)
        return topic == PRIOR ? model->prior : model->method;
    return model->error ? NULL : model->entries[topic].reason;
}

static bool same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* " for a, b: note", once for each distinct note, after `subject`. */
static void group_notes(const tokui_result *result, const tk_labels *labels, size_t topic,
                        const char *subject, tk_text *text)
{
    for (size_t m = 0; m < result->model_count; m++) {
        const char *note = note_of(&result->models[m], topic);
        size_t sharing = 0, earlier = 0;
        for (size_t other = 0; other < result->model_count; other++) {
            const bool shares = same(note, note_of(&result->models[other], topic));
            sharing += shares;
            earlier += shares && other < m;
        }
        if (!note || earlier > 0)
            continue;
        tk_text_printf(text, "%s", subject);
        for (size_t other = m; sharing < result->model_count && other < result->model_count;
             other++)
            if (same(note, note_of(&result->models[other], topic)))
                tk_text_printf(text, "%s%s", other == m ? " for " : ", ", labels->of[other]);
        tk_text_printf(text, ": %s.\n", note);
    }
}

void tk_note_priors(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    if (result->command == TK_COMPARE && (result->model_count > 1 || result->models->chains == 0))
        group_notes(result, labels, METHOD, "Method", text);
    group_notes(result, labels, MARGINAL, "Group effects are integrated out", text);
    group_notes(result, labels, PRIOR, "Prior", text);
}

void tk_note_nulls(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    /* The other quantities are missing only when one of these is. */
    static const struct {
        tk_quantity quantity;
        const char *subject;
    } ROOTS[] = {{TK_ELPD_LOO, "No elpd_loo"},
                 {TK_ELPD_KFOLD, "No elpd_kfold"},
                 {TK_TEST_LOSS, "No test loss"},
                 {TK_FREE_ENERGY, "No free energy"},
                 {TK_NARROWER_ENERGY, "No free energy under a narrower prior"},
                 {TK_WIDER_ENERGY, "No free energy under a wider prior"},
                 {TK_WBIC, "No WBIC or lambda"},
                 {TK_BIC, "No AIC or BIC"},
                 {TK_SBIC, "No sBIC"}};
    enum { MAX_FAILURES = 10 };
    const tokui_result *all = result->whole ? result->whole : result;
    size_t failures = 0;
    for (size_t m = 0; m < all->model_count; m++)
        if (all->models[m].error && failures++ < MAX_FAILURES)
            tk_text_printf(text, "Failed: %s.\n", all->models[m].error);
    if (failures > MAX_FAILURES)
        tk_text_printf(text, "So did %zu more.\n", failures - MAX_FAILURES);
    bool has_doubts = false;
    for (size_t m = 0; m < result->model_count; m++)
        for (tk_quantity q = 0; q < TK_QUANTITY_COUNT; q++)
            has_doubts |= tk_is_doubtful(&result->models[m], q);
    if (has_doubts)
        tk_text_printf(text, "A ? marks a number that a warning puts in doubt.\n");
    for (size_t r = 0; r < sizeof ROOTS / sizeof *ROOTS; r++)
        if (result->model_count > 1 ||
            (ROOTS[r].quantity != TK_NARROWER_ENERGY && ROOTS[r].quantity != TK_WIDER_ENERGY))
            group_notes(result, labels, ROOTS[r].quantity, ROOTS[r].subject, text);
}
