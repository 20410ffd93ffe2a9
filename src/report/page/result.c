/* The page of compare, fit and loo. */
#include <math.h>

#include "report/figure/model_axis.h"
#include "report/leaders.h"
#include "report/methods.h"
#include "report/page/page.h"

static double merit_of(const tokui_result *result, size_t m)
{
    const tk_model_result *model = &result->models[m];
    const double elpd = tk_result_value(model, TK_ELPD_LOO);
    return model == result->best_prediction || model == result->best_evidence ? INFINITY
           : isnan(elpd)                                                      ? -INFINITY
                                                                              : elpd;
}

size_t tk_featured_models(const tokui_result *result, size_t models[TK_MAX_FEATURED])
{
    size_t count = 0;
    for (size_t m = 0; m < result->model_count; m++) {
        size_t ahead = 0;
        for (size_t other = 0; other < result->model_count; other++)
            ahead += merit_of(result, other) > merit_of(result, m) ||
                     (merit_of(result, other) == merit_of(result, m) && other < m);
        if (ahead < TK_MAX_FEATURED)
            models[count++] = m;
    }
    return count;
}

tokui_status tokui_result_report(const tokui_result *result, const char *command,
                                 tokui_report **report, tokui_error *err)
{
    if (!result || !report)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_arena arena = {0};
    result = tk_leaders_of(result, &arena);
    tk_page page = {result->command == TK_PREDICT ? "Predictions"
                    : result->models->is_prior    ? "Prior"
                    : result->command == TK_FIT   ? "Posterior"
                    : result->model_count > 1     ? "Model comparison"
                                                  : "Model assessment",
                    command,
                    result,
                    {.arena = &arena},
                    {.arena = &arena}};
    const tk_labels labels = tk_brief_labels(result, &arena);
    tk_document_result(result, TK_BRIEF | TK_DETAILS, &page.document);
    tk_text methods = {0};
    tk_write_methods(result, &methods);
    tk_document_say(&page.document, TK_METHODS, &methods);
    if (!arena.failed) {
        tk_local_figures(result->models->local, &page.gallery);
        tk_criteria_figures(result, &labels, &page.gallery);
        tk_structure_figures(result->models, &page.gallery);
        tk_predictive_figure(result, &labels, &page.gallery);
        tk_criticism_figures(result, &labels, &page.gallery);
        tk_diagnostic_figures(result, &labels, &page.gallery);
    }
    return tk_page_finish(&page, report, err);
}
