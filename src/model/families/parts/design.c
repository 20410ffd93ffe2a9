#include "model/families/parts/design.h"

#include "base/linalg.h"

/* A column with less than this part of its spread left by the earlier ones is determined by them.
 */
static const double DETERMINED = 1e-9;

enum { BLOCK_ROWS = 512 };

static tokui_status add_name(tk_design *design, const char *name, tk_arena *arena, tokui_error *err)
{
    if (design->width == TK_MAX_DESIGN_WIDTH)
        return tk_fail(err, TOKUI_EINVAL, "the predictors give more than %d columns, the limit",
                       TK_MAX_DESIGN_WIDTH);
    design->names = tk_arena_grow(arena, design->names, design->width, sizeof name);
    if (!design->names || !name)
        return tk_no_memory(err);
    design->names[design->width++] = name;
    return TOKUI_OK;
}

static tokui_status add_predictor(tk_design *design, size_t p, const tk_frame *frame, size_t column,
                                  tk_arena *arena, tokui_error *err)
{
    const char *name = design->predictors[p];
    tk_levels *levels = &design->levels[p];
    if (!tk_table_holds_labels(frame->table, column))
        return add_name(design, name, arena, err);
    TK_TRY(tk_sorted_levels(frame, column, arena, levels, err));
    if (levels->count == 1 || (levels->count == frame->n && frame->n > 2))
        return tk_fail(err, TOKUI_EDATA,
                       "'%s' has %s in every row, so it predicts nothing; leave it out", name,
                       levels->count == 1 ? "the same text" : "a different text");
    for (size_t level = 1; level < levels->count; level++)
        TK_TRY(add_name(design, tk_arena_printf(arena, "%s=%s", name, levels->names[level]), arena,
                        err));
    return TOKUI_OK;
}

static tokui_status factorise(tk_design *design, const double *values, size_t n, tk_arena *arena,
                              tokui_error *err)
{
    const size_t width = design->width;
    double *lower = TK_NEW(arena, double, width *width), *row = TK_NEW(arena, double, width);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < n; i++) {
        for (size_t c = 0; c < width; c++)
            row[c] = values[c * n + i] / sqrt((double)n);
        tk_cholesky_update(lower, width, row);
    }
    /* What the later columns have along a direction that is only rounding goes back to them. */
    for (size_t c = 0; c < width; c++) {
        if (lower[c * width + c] > DETERMINED)
            continue;
        for (size_t later = 0; later < width; later++) {
            row[later] = later > c ? lower[later * width + c] : 0;
            lower[later * width + c] = 0;
        }
        tk_cholesky_update(lower, width, row);
    }
    design->lower = lower;
    return TOKUI_OK;
}

static void orthonormalise(const tk_design *design, double *values, size_t n)
{
    const size_t width = design->width;
    for (size_t first = 0; first < n; first += BLOCK_ROWS) {
        const size_t count = n - first < BLOCK_ROWS ? n - first : BLOCK_ROWS;
        for (size_t c = 0; c < width; c++) {
            const double *row = design->lower + c * width;
            double *z = values + c * n + first;
            for (size_t earlier = 0; earlier < c; earlier++)
                tk_add_scaled(z, -row[earlier], values + earlier * n + first, count);
            for (size_t i = 0; i < count; i++)
                z[i] = row[c] > 0 ? z[i] / row[c] : 0;
        }
    }
}

void tk_design_warn(const tk_design *design, tk_arena *arena, tk_warnings *warnings)
{
    size_t count = 0, first = 0;
    for (size_t c = design->width; design->lower && c-- > 0;)
        if (design->lower[c * design->width + c] == 0) {
            first = c;
            count++;
        }
    if (count > 0)
        tk_warn(arena, warnings, "collinear_predictors",
                "'%s'%s is a linear function of the predictors before it, so it adds nothing and "
                "its coefficient is held at 0, though AIC and BIC count it. Leave it out.",
                design->names[first], count > 1 ? ", among others," : "");
}

tokui_status tk_design_new(const tk_columns *columns, const tk_frame *frame, tk_rescale rescale,
                           tk_arena *arena, tk_design *design, tokui_error *err)
{
    const size_t *index = columns->index + columns->responses;
    const size_t count = columns->count - columns->responses;
    *design = (tk_design){.predictor_count = count,
                          .predictors = tk_column_names(frame->table, index, count, arena),
                          .levels = TK_NEW(arena, tk_levels, count)};
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t p = 0; p < count; p++)
        TK_TRY(add_predictor(design, p, frame, index[p], arena, err));
    tk_scaling *scalings = TK_NEW(arena, tk_scaling, design->width);
    double *values = NULL;
    TK_TRY(scalings ? tk_design_read(design, frame, arena, &values, err) : tk_no_memory(err));
    for (size_t c = 0; c < design->width; c++)
        TK_TRY(tk_rescaling_of(values + c * frame->n, frame->n, rescale, design->names[c],
                               &scalings[c], err));
    for (size_t c = 0; c < design->width; c++)
        tk_scaling_apply(scalings[c], values + c * frame->n, frame->n);
    if (rescale != TK_AS_GIVEN && design->width > 1)
        TK_TRY(factorise(design, values, frame->n, arena, err));
    tk_arena_release(arena, values);
    design->scalings = scalings;
    return TOKUI_OK;
}

tokui_status tk_design_read(const tk_design *design, const tk_frame *frame, tk_arena *arena,
                            double **values, tokui_error *err)
{
    const size_t n = frame->n;
    TK_TRY(tk_check_values(n, design->width, "predictors", err));
    double *next = *values = TK_NEW(arena, double, design->width *n);
    if (!next)
        return tk_no_memory(err);
    for (size_t p = 0; p < design->predictor_count; p++) {
        const tk_levels *levels = &design->levels[p];
        double *numbers = NULL;
        size_t *codes = NULL;
        TK_TRY(levels->count > 0
                   ? tk_frame_codes(frame, design->predictors[p], levels, arena, &codes, err)
                   : tk_frame_named(frame, design->predictors[p], arena, &numbers, err));
        for (size_t i = 0; i < n; i++)
            if (numbers)
                next[i] = numbers[i];
            else if (codes && codes[i] > 0)
                next[(codes[i] - 1) * n + i] = 1;
        next += (numbers ? 1 : levels->count - 1) * n;
        tk_arena_release(arena, numbers);
        tk_arena_release(arena, codes);
    }
    for (size_t c = 0; design->scalings && c < design->width; c++)
        tk_scaling_apply(design->scalings[c], *values + c * n, n);
    if (design->lower)
        orthonormalise(design, *values, n);
    return TOKUI_OK;
}

double tk_design_unscale(const tk_design *design, double *slopes, size_t stride)
{
    const size_t width = design->width;
    double shift = 0;
    for (size_t c = width; design->lower && c-- > 0;) {
        const double *row = design->lower + c * width;
        slopes[c * stride] = row[c] > 0 ? slopes[c * stride] / row[c] : 0;
        for (size_t earlier = 0; earlier < c; earlier++)
            slopes[earlier * stride] -= row[earlier] * slopes[c * stride];
    }
    for (size_t c = 0; c < design->width; c++) {
        slopes[c * stride] /= design->scalings[c].spread;
        shift -= slopes[c * stride] * design->scalings[c].centre;
    }
    return shift;
}
