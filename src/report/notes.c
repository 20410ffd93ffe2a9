#include "report/notes.h"

#include <string.h>

#include "report/marginals.h"
#include "report/subsets.h"
#include "result/doubtful.h"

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
    if (result->future > 0 && result->command != TK_PREDICT)
        tk_text_printf(text,
                       "Each observation after the first %zu is predicted from those before it.\n",
                       result->future);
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

void tk_note_samples(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    for (size_t m = 0; m < result->model_count; m++) {
        const tk_model_result *model = &result->models[m];
        if (labels->numbered && result->model_count > 1)
            tk_text_printf(text, "%s is ", labels->of[m]);
        tk_text_printf(text, "%s: %zu parameter%s", model->name, model->dim,
                       model->dim == 1 ? "" : "s");
        if (model->chains > 0)
            tk_text_printf(text, ", %zu chain%s of %zu draws", model->chains,
                           model->chains == 1 ? "" : "s", model->draws);
        if (model->sampling.gradients > 0)
            tk_text_printf(text, ", %zu evaluations", model->sampling.gradients);
        if (model->annealing_rungs > 0)
            tk_text_printf(text, " over %zu rungs", model->annealing_rungs);
        tk_text_printf(text, "\n");
    }
}

/* Beside the quantities, whose notes are their reasons for being null. */
enum { PRIOR = TK_QUANTITY_COUNT, METHOD, MARGINAL, UNCHECKED, ACCURACY };

static const char *note_of(const tk_model_result *model, size_t topic)
{
    const tk_criticism *found = model->criticism;
    if (topic == UNCHECKED || topic == ACCURACY)
        return !found                      ? NULL
               : topic == UNCHECKED        ? found->reason
               : found->response_count > 0 ? found->accuracy->reason
                                           : NULL;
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

static void note_nulls(const tokui_result *result, const tk_labels *labels, bool has_details,
                       tk_text *text)
{
    /* The other quantities are missing only when one of these is. */
    static const struct {
        tk_quantity quantity;
        const char *subject;
        bool is_detail;
    } ROOTS[] = {{TK_ELPD_LOO, "No elpd_loo", false},
                 {TK_ELPD_KFOLD, "No elpd_kfold", false},
                 {TK_ELPD_FUTURE, "No elpd_future", false},
                 {TK_TEST_LOSS, "No test loss", false},
                 {TK_FREE_ENERGY, "No free energy", false},
                 {TK_NARROWER_ENERGY, "No free energy under a narrower prior", true},
                 {TK_WIDER_ENERGY, "No free energy under a wider prior", true},
                 {TK_WBIC, "No WBIC or lambda", false},
                 {TK_LOCAL_LAMBDA, "No local lambda", false},
                 {TK_BIC, "No AIC or BIC", true},
                 {TK_SBIC, "No sBIC", true}};
    enum { MAX_FAILURES = 10 };
    const tokui_result *all = result->whole ? result->whole : result;
    size_t failures = 0;
    for (size_t m = 0; m < all->model_count; m++)
        if (all->models[m].error && failures++ < MAX_FAILURES)
            tk_text_printf(text, "Failed: %s.\n", all->models[m].error);
    if (failures > MAX_FAILURES)
        tk_text_printf(text, "So did %zu more.\n", failures - MAX_FAILURES);
    bool has_doubtful = false;
    for (size_t m = 0; m < result->model_count; m++)
        for (tk_quantity q = 0; q < TK_QUANTITY_COUNT; q++)
            has_doubtful |= tk_is_doubtful(&result->models[m], q);
    if (has_doubtful)
        tk_text_printf(text, "A ? marks a number that a warning puts in doubt.\n");
    for (size_t r = 0; r < sizeof ROOTS / sizeof *ROOTS; r++)
        if ((has_details || !ROOTS[r].is_detail) &&
            (result->model_count > 1 ||
             (ROOTS[r].quantity != TK_NARROWER_ENERGY && ROOTS[r].quantity != TK_WIDER_ENERGY)))
            group_notes(result, labels, ROOTS[r].quantity, ROOTS[r].subject, text);
    const tk_model_result *predictor = tk_predictor_of(all);
    if (predictor->why_no_mean)
        tk_text_printf(text, "No predictive mean or sd: %s.\n", predictor->why_no_mean);
    else if (predictor->why_no_sd)
        tk_text_printf(text, "No predictive sd: %s.\n", predictor->why_no_sd);
}

void tk_note_nulls(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    note_nulls(result, labels, true, text);
    group_notes(result, labels, UNCHECKED, "No checks of fit", text);
    group_notes(result, labels, ACCURACY, "No R², RMSE or MAE", text);
}

void tk_note_main_nulls(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    const tk_criticism *first = result->models->criticism;
    note_nulls(result, labels, false, text);
    if (first && first->is_full)
        group_notes(result, labels, UNCHECKED, "No checks of fit", text);
    if (result->command != TK_PREDICT && result->command != TK_EVIDENCE &&
        !result->models->is_prior)
        tk_text_printf(text, "--details gives the other criteria%s.\n",
                       result->command == TK_LOO ? " and Pareto k"
                                                 : ", the checks of fit and the priors");
}

void tk_note_repairs(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    for (size_t m = 0; m < result->model_count; m++) {
        const tk_model_result *model = &result->models[m];
        const char *of = result->model_count > 1 ? " for " : "";
        const char *label = result->model_count > 1 ? labels->of[m] : "";
        if (model->matched_rows + model->refitted_rows > 0)
            tk_text_printf(text,
                           "Leave-one-out%s%s is repaired in %zu observation%s: %zu by moment "
                           "matching and %zu by refits. WAIC has no such repair.\n",
                           of, label, model->matched_rows + model->refitted_rows,
                           model->matched_rows + model->refitted_rows == 1 ? "" : "s",
                           model->matched_rows, model->refitted_rows);
        if (model->subsample > 0)
            tk_text_printf(text, "Leave-one-out and WAIC%s%s rest on %zu random observations.\n",
                           of, label, model->subsample);
    }
}
