/* Adding up the log-likelihoods of groups of observations. */
#include <string.h>

#include "base/special.h"
#include "data/draws/groups.h"
#include "data/draws/values.h"

typedef struct summing {
    const tk_given_draws *draws;
    const tk_group_range *range;
    size_t count; /* of draws in all */
    double *panel, *columns, *sums;
} summing;

/* Where observation i is summed, or NULL if its group is not in the range. */
static double *sum_for(const summing *s, size_t i)
{
    const size_t slot = (s->range->codes ? s->range->codes[i] : 0) - s->range->first;
    return slot < s->range->count ? s->sums + slot * s->count : NULL;
}

static bool any_wanted(const summing *s, size_t first, size_t count)
{
    while (count > 0 && !sum_for(s, first + count - 1))
        count--;
    return count > 0;
}

static tokui_status add_column(const summing *s, const double *column, size_t i, tokui_error *err)
{
    const tk_given_draws *draws = s->draws;
    double *sum = sum_for(s, i);
    if (!sum)
        return TOKUI_OK;
    const tk_extent extent = tk_series_kernels_for(tk_isa_best())->extent(column, s->count);
    if (!tk_extent_is_usable(&extent))
        TK_TRY(tk_check_column(column, draws->matrix.chains, draws->matrix.draws, i,
                               draws->labels.shown ? draws->labels.shown[i] : NULL,
                               s->range->from_prior, err));
    for (size_t draw = 0; draw < s->count; draw++)
        sum[draw] += column[draw];
    return TOKUI_OK;
}

static tokui_status add_panel(const summing *s, size_t first, size_t count, tk_pool *pool,
                              tokui_error *err)
{
    tk_matrix panel;
    TK_TRY(tk_matrix_panel(&s->draws->matrix, first, count, s->panel, &panel, err));
    const size_t most = tk_gather_step(&panel);
    for (size_t done = 0; done < count; done += most) {
        const size_t width = tk_min_size(most, count - done);
        if (!any_wanted(s, first + done, width))
            continue;
        ptrdiff_t stride = 0;
        const double *columns = tk_matrix_columns(&panel, done, width, s->columns, &stride);
        for (size_t i = 0; i < width; i++)
            TK_TRY(add_column(s, columns + (ptrdiff_t)i * stride, first + done + i, err));
        TK_TRY(tk_pool_poll(pool, err));
    }
    return TOKUI_OK;
}

tokui_status tk_sum_groups(const tk_given_draws *draws, const tk_group_range *range, tk_pool *pool,
                           double *sums, tokui_error *err)
{
    const tk_matrix *matrix = &draws->matrix;
    const size_t count = matrix->chains * matrix->draws, width = tk_matrix_panel_width(matrix, 2);
    tk_arena arena = {0};
    const summing s = {draws,
                       range,
                       count,
                       TK_NEW(&arena, double, matrix->memory ? 0 : width *count),
                       TK_NEW(&arena, double, tk_gather_width(count) * tk_gather_stride(count)),
                       sums};
    tokui_status status = arena.failed ? tk_no_memory(err) : TOKUI_OK;
    memset(sums, 0, range->count * count * sizeof *sums);
    for (size_t first = 0; first < matrix->n && status == TOKUI_OK; first += width)
        if (any_wanted(&s, first, tk_min_size(width, matrix->n - first)))
            status = add_panel(&s, first, tk_min_size(width, matrix->n - first), pool, err);
    tk_arena_free(&arena);
    return status;
}
