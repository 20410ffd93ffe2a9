/* A document and its figures as a page. */
#ifndef TK_REPORT_PAGE_H
#define TK_REPORT_PAGE_H

#include "report/document.h"
#include "report/figure/figure.h"
#include "tokui/report.h"

typedef struct tk_page {
    const char *title;
    const char *command;       /* or NULL */
    const tokui_result *facts; /* for the seed and the warnings */
    tk_document document;
    tk_gallery gallery; /* in the same arena */
} tk_page;

/* Draws the figures and writes the page, then frees the page's arena. */
tokui_status tk_page_finish(tk_page *page, tokui_report **report, tokui_error *err);

/* The figures of compare, fit and loo: of the criteria, and of what the samplers saw. */
void tk_criteria_figures(const tokui_result *result, const tk_labels *labels, tk_gallery *gallery);
void tk_structure_figures(const tk_model_result *model, tk_gallery *gallery);
void tk_local_figures(const tk_local *local, tk_gallery *gallery);
void tk_predictive_figure(const tokui_result *result, const tk_labels *labels, tk_gallery *gallery);
void tk_criticism_figures(const tokui_result *result, const tk_labels *labels, tk_gallery *gallery);
void tk_diagnostic_figures(const tokui_result *result, const tk_labels *labels,
                           tk_gallery *gallery);

enum { TK_MAX_FEATURED = 6 };

/* The models that a figure shows, in their order: all, or the winners and those that predict best.
 */
size_t tk_featured_models(const tokui_result *result, size_t models[TK_MAX_FEATURED]);

#endif
