/* How much work the time allows. */
#ifndef TK_SAMPLE_BUDGET_H
#define TK_SAMPLE_BUDGET_H

#include "base/pool.h"
#include "model/model.h"

/* As many evaluations as take about `seconds`, from `min_count` to `max_count`. */
size_t tk_evaluations_in(const tk_model *model, double seconds, size_t min_count, size_t max_count);

/* Whether draws that began well are to end now, for the time that `pool` is allowed. */
tokui_status tk_check_sampling_time(const tk_pool *pool, tokui_error *err);

#endif
