/* From each observation's criteria to a model's totals, series and warnings. */
#ifndef TK_STUDY_TOTALS_H
#define TK_STUDY_TOTALS_H

#include "criteria/pointwise.h"
#include "study/result.h"

/* Monte Carlo errors of the sums over observations. */
typedef struct tk_total_errors {
    double lppd, p_waic, elpd_waic, elpd_is, elpd_loo, p_loo;
} tk_total_errors;

/* Series of `count` zeros. Check the arena's `failed`. */
tk_influence tk_influence_new(tk_arena *arena, size_t count);

/* Adds `part` to `sum`. */
void tk_influence_add(const tk_influence *sum, const tk_influence *part, size_t count);

/* Destroys the series. */
tokui_status tk_influence_errors(const tk_influence *influence, size_t chains, size_t draws,
                                 tk_total_errors *errors, tokui_error *err);

/* Sets the losses, the elpd totals, nu and their pointwise series. */
tokui_status tk_set_totals(tk_model_result *model, const tk_pointwise *points, size_t n,
                           const tk_total_errors *errors, tokui_error *err);

/* One field of every point, given by its offsetof. NULL for lack of memory. */
double *tk_points_field(tk_arena *arena, const tk_pointwise *points, size_t n, size_t offset);
#define TK_FIELD(arena, points, n, field)                                                          \
    tk_points_field(arena, points, n, offsetof(tk_pointwise, field))

/* Sets the series of Pareto k and r_eff and the largest k, for `count` draws in all, and warns of
 * tails that are heavy or cannot be fitted. `labels` may be NULL. `remedy` ends the warning of a
 * high k. Returns whether every estimate is reliable. */
bool tk_set_pareto(tk_model_result *model, const tk_pointwise *points, size_t n, size_t count,
                   const char *const *labels, const char *remedy);

#endif
