#include "sample/budget.h"

/* Of the time allowed. The rest is for the criteria. */
static const double SAMPLING_TIME = 0.75;

size_t tk_evaluations_in(const tk_model *model, double seconds, size_t min_count, size_t max_count)
{
    return (size_t)fmax((double)min_count,
                        fmin((double)max_count, 1e9 * seconds / tk_cost_of(model)));
}

tokui_status tk_check_sampling_time(const tk_pool *pool, tokui_error *err)
{
    if (tk_pool_time_used(pool) > SAMPLING_TIME)
        return tk_fail(err, TOKUI_ECANCELLED, "the time limit was reached");
    return TOKUI_OK;
}
