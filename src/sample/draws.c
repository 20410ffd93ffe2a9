#include "sample/draws.h"

#include <string.h>

tokui_status tk_draws_update_worst(const tk_draws *draws, size_t series, tk_convergence *worst,
                                   tokui_error *err)
{
    tk_arena arena = {0};
    double *x = TK_NEW(&arena, double, tk_draws_count(draws));
    if (!x)
        return tk_no_memory(err);
    for (size_t s = 0; s < tk_draws_count(draws); s++)
        x[s] = series == TK_OF_LOG_PRIOR ? draws->records[s].density.log_prior
               : series == TK_OF_LOG_LIK ? draws->records[s].density.log_lik
                                         : tk_draws_at(draws, s)[series];
    const tokui_status status =
        tk_convergence_update_worst(x, draws->chains, draws->length, worst, err);
    tk_arena_free(&arena);
    return status;
}

void tk_draws_thin(tk_draws *draws, size_t every, size_t length)
{
    for (size_t c = 0; c < draws->chains; c++)
        for (size_t i = 0; i < length; i++) {
            const size_t from = c * draws->length + (i + 1) * every - 1, to = c * length + i;
            memmove(tk_draws_at(draws, to), tk_draws_at(draws, from),
                    draws->model->dim * sizeof *draws->w);
            draws->records[to] = draws->records[from];
        }
    draws->length = length;
}
