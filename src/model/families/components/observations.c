#include "model/families/components/observations.h"

#include "model/families/components/normal.h"

/* A share below this adds nothing to a sum that rounding would keep. */
static const double NEGLIGIBLE_SHARE = 1e-20;

/* Only the first emission can be normal, and its cells come first. */
static const tk_normal *normal_of(const tk_components *components)
{
    const tk_emission *first = components->emissions[0];
    return first->type->is_continuous ? (const tk_normal *)first : NULL;
}

static tokui_status describe(tk_observations *rows, tk_arena *arena, tokui_error *err)
{
    const tk_components *components = rows->components;
    const tk_normal *normal = normal_of(components);
    const size_t n = rows->features.n, stride = tk_padded(n);
    double *values = TK_NEW(arena, double, components->width *stride);
    bool *is_incomplete = TK_NEW(arena, bool, n);
    rows->base = TK_NEW(arena, double, stride);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < n; i++) {
        const double *cells = rows->cells + i * components->cell_count;
        size_t missing = 0;
        values[i] = 1;
        for (size_t e = 0; e < components->emission_count; e++) {
            const tk_emission *emission = components->emissions[e];
            rows->base[i] += emission->type->describe(emission, cells + emission->cell_at, stride,
                                                      values + emission->feature_at * stride + i);
        }
        for (size_t c = 0; c < components->cell_count; c++)
            missing += isnan(cells[c]) != 0;
        rows->total_base += rows->base[i];
        rows->missing_cells += missing;
        rows->blank_rows += missing == components->response_count;
        if (missing > 0 && normal && (is_incomplete[i] = tk_normal_is_incomplete(normal, cells)))
            rows->is_incomplete = is_incomplete;
    }
    rows->features.values = rows->features.weight = values;
    return TOKUI_OK;
}

tokui_status tk_observe(const tk_components *components, const tk_frame *frame, bool with_responses,
                        tk_arena *arena, tk_observations *rows, tokui_error *err)
{
    TK_TRY(tk_check_values(frame->n, with_responses ? components->width : components->cell_count,
                           "statistics", err));
    *rows =
        (tk_observations){components, tk_linear_mixture_kernels_for(tk_isa_best()),
                          TK_NEW(arena, double, frame->n * components->cell_count + TK_MAX_LANES),
                          .features = {.n = frame->n, .count = components->width}};
    if (!rows->cells)
        return tk_no_memory(err);
    for (size_t e = 0; e < components->emission_count; e++) {
        const tk_emission *emission = components->emissions[e];
        const tk_cells cells = {rows->cells + emission->cell_at, components->cell_count};
        TK_TRY(emission->type->read(emission, frame, with_responses, arena, cells, err));
    }
    return with_responses ? describe(rows, arena, err) : TOKUI_OK;
}

static const double *cells_of(const tk_observations *rows, size_t row)
{
    return rows->cells + row * rows->components->cell_count;
}

double tk_observations_split(const tk_observations *rows, const double *theta,
                             const tk_shares *shares, double *scratch, double *log_density)
{
    const tk_components *components = rows->components;
    const tk_normal *normal = normal_of(components);
    tk_shares own = *shares;
    own.offsets = rows->is_incomplete ? shares->values : NULL;
    for (size_t j = 0; own.offsets && j < components->k; j++)
        for (size_t i = 0; i < tk_padded(shares->count); i++)
            shares->values[j * shares->stride + i] =
                i < shares->count && rows->is_incomplete[shares->first + i]
                    ? tk_normal_integrate(normal, theta + j * components->width + 1,
                                          cells_of(rows, shares->first + i), scratch)
                    : 0;
    if (!log_density)
        return rows->kernels->split_and_sum(theta, &rows->features, &own);
    rows->kernels->split(theta, &rows->features, &own, log_density);
    return 0;
}

void tk_observations_gather(const tk_observations *rows, const double *theta,
                            const tk_shares *shares, tk_random *random, double *scratch,
                            double *sums)
{
    const tk_components *components = rows->components;
    rows->kernels->gather(&rows->features, shares, sums);
    for (size_t i = 0; rows->is_incomplete && i < shares->count; i++)
        for (size_t j = 0; rows->is_incomplete[shares->first + i] && j < components->k; j++) {
            const double share = shares->values[j * shares->stride + i];
            const size_t first = j * components->width + 1;
            if (share > NEGLIGIBLE_SHARE)
                tk_normal_complete(normal_of(components), theta + first,
                                   cells_of(rows, shares->first + i), share, random, scratch,
                                   sums + first);
        }
}
