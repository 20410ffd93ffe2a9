/* Leaving out whole groups, whose own effects are integrated over their prior. */
#ifndef TK_PREDICTIVE_GROUPS_H
#define TK_PREDICTIVE_GROUPS_H

#include "base/pool.h"
#include "effects/new_groups.h"

/* A group's log predictive density, and the batches' parts in the errors of two totals. */
enum { TK_GROUP_BATCHES = 32 };
typedef struct tk_left_out_group {
    double log_density;
    bool is_reliable; /* by the Pareto k of its importance ratios */
    double of_group[TK_GROUP_BATCHES], of_rows[TK_GROUP_BATCHES];
} tk_left_out_group;

/* From draws given all the groups. Fills in `groups`, in the layout's order, and the log density of
 * each of the model's rows on its own. It takes all that is left of the pool's share. */
tokui_status tk_leave_groups_out(const tk_new_groups *integrals, const tk_draws *draws,
                                 const tk_random *random, tk_pool *pool, tk_left_out_group *groups,
                                 double *rows, tokui_error *err);

/* The same for number `group` alone, from draws given the other groups. */
tokui_status tk_predict_group(const tk_new_groups *integrals, const tk_draws *draws, size_t group,
                              size_t thread, const tk_random *random, tk_left_out_group *groups,
                              double *rows, tokui_error *err);

/* Of a total whose batches have these parts in it. */
double tk_error_of_batches(const double parts[TK_GROUP_BATCHES]);

#endif
