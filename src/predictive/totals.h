/* From each observation's criteria to a model's totals, series and warnings. */
#ifndef TK_PREDICTIVE_TOTALS_H
#define TK_PREDICTIVE_TOTALS_H

#include "criteria/pointwise.h"
#include "result/result.h"

/* Sets the losses, the elpd totals, nu and their pointwise series. */
tokui_status tk_set_totals(tk_model_result *model, const tk_pointwise *points, size_t n,
                           const tk_total_errors *errors, tokui_error *err);

/* Puts a repaired leave-one-out density into the series of elpd_loo, elpd_is and p_loo. */
void tk_replace_loo_density(tk_model_result *model, size_t row, double elpd);

/* One field of every point, given by its offsetof. NULL for lack of memory. */
double *tk_points_field(tk_arena *arena, const tk_pointwise *points, size_t n, size_t offset);
#define TK_FIELD(arena, points, n, field)                                                          \
    tk_points_field(arena, points, n, offsetof(tk_pointwise, field))

/* Sets the series of Pareto k and r_eff and the largest k, for `count` draws in all, and warns of
 * tails that are heavy or cannot be fitted. `labels` may be NULL. `remedy` ends the warning of a
 * high k. Returns whether every estimate is reliable. */
bool tk_set_pareto(tk_model_result *model, const tk_pointwise *points, size_t n, size_t count,
                   const char *const *labels, const char *remedy);

/* The same from the model's own series, in place of any earlier warnings. */
bool tk_assess_pareto(tk_model_result *model, size_t n, size_t count, const char *const *labels,
                      const char *remedy);

#define TK_OUTLIER_ADVICE "Check such observations for errors, or try a model with heavier tails."
#define TK_REFIT_ADVICE TK_OUTLIER_ADVICE " --refit repairs them, at the cost of a fit for each."

#endif
