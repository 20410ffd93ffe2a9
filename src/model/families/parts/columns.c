#include "model/families/parts/columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"

/* Between these a variance is within the range of doubles. */
static const double MIN_SD = 1e-150, MAX_SD = 1e150;

/* Up to this, doubles hold every whole number. */
static const double MAX_COUNT = 1e15;

double *tk_sorted_copy(const double *y, size_t n, tk_arena *arena)
{
    double *sorted = tk_arena_copy(arena, y, n, sizeof *y);
    if (sorted)
        tk_sort_numbers(sorted, n);
    return sorted;
}

tk_scaling tk_scaling_of(const double *x, size_t n)
{
    double shift = 0, largest = 0, squares = 0;
    for (size_t i = 0; i < n; i++)
        shift += (x[i] - x[0]) / (double)n;
    const double centre = x[0] + shift;
    for (size_t i = 0; i < n; i++)
        largest = fmax(largest, fabs(x[i] - centre));
    for (size_t i = 0; i < n && largest > 0; i++)
        squares += ((x[i] - centre) / largest) * ((x[i] - centre) / largest);
    return (tk_scaling){centre, largest * sqrt(squares / (double)n)};
}

void tk_scaling_apply(tk_scaling scaling, double *x, size_t n)
{
    for (size_t i = 0; i < n; i++)
        x[i] = (x[i] - scaling.centre) / scaling.sd;
}

tokui_status tk_scaling_check(tk_scaling scaling, const char *column, const char *remedy,
                              tokui_error *err)
{
    if (scaling.sd == 0)
        return tk_fail(err, TOKUI_EDATA,
                       "'%s' is %g in every row, so the default prior has no scale to go by%s",
                       column, scaling.centre, remedy);
    if (!(scaling.sd > MIN_SD && scaling.sd < MAX_SD))
        return tk_fail(err, TOKUI_EDATA,
                       "the spread of '%s' is outside 1e-150 to 1e150; change its unit", column);
    return TOKUI_OK;
}

tokui_status tk_frame_named(const tk_frame *frame, const char *name, tk_arena *arena,
                            double **values, tokui_error *err)
{
    size_t column = 0;
    TK_TRY(tk_table_find(frame->table, name, &column, err));
    return tk_frame_numbers(frame, column, arena, values, err);
}

const char **tk_column_names(const tokui_table *table, const size_t *columns, size_t count,
                             tk_arena *arena)
{
    const char **names = TK_NEW(arena, const char *, count);
    for (size_t c = 0; names && c < count; c++)
        names[c] = tk_arena_strdup(arena, table->columns[columns[c]].name);
    return names;
}

tokui_status tk_rescaling_of(const double *x, size_t n, tk_rescale rescale, const char *name,
                             tk_scaling *scaling, tokui_error *err)
{
    *scaling = rescale == TK_AS_GIVEN ? (tk_scaling){0, 1} : tk_scaling_of(x, n);
    if (rescale == TK_DIVIDED)
        *scaling = (tk_scaling){0, hypot(scaling->centre, scaling->sd)};
    return tk_scaling_check(*scaling, name,
                            n == 1 ? "; with a single row, set the prior yourself"
                                   : "; leave it out, or add rows that differ",
                            err);
}

/* Reads the observed cells as numbers, or as codes among `known` unless that is NULL. */
static tokui_status read_incomplete(const tk_frame *frame, const char *name, const tk_levels *known,
                                    tk_arena *scratch, double *values, tokui_error *err)
{
    size_t column = 0;
    tk_frame observed;
    tk_levels found = {0};
    double *numbers = NULL;
    TK_TRY(tk_table_find(frame->table, name, &column, err));
    TK_TRY(tk_frame_observed(frame, column, scratch, &observed, err));
    TK_TRY(known ? tk_frame_levels(&observed, column, known, scratch, &found, err)
                 : tk_frame_numbers(&observed, column, scratch, &numbers, err));
    for (size_t i = 0, next = 0; i < frame->n; i++)
        if (next < observed.n && observed.rows[next] == tk_frame_row(frame, i))
            values[i] = known ? (double)found.codes[next++] : numbers[next++];
        else
            values[i] = NAN;
    return TOKUI_OK;
}

tokui_status tk_frame_incomplete_codes(const tk_frame *frame, const char *name,
                                       const tk_levels *known, tk_arena *arena, double **codes,
                                       tokui_error *err)
{
    tk_arena scratch = {0};
    const tokui_status status = (*codes = TK_NEW(arena, double, frame->n))
                                    ? read_incomplete(frame, name, known, &scratch, *codes, err)
                                    : tk_no_memory(err);
    tk_arena_free(&scratch);
    return status;
}

tokui_status tk_frame_incomplete(const tk_frame *frame, const char *name, tk_arena *arena,
                                 double **values, tokui_error *err)
{
    return tk_frame_incomplete_codes(frame, name, NULL, arena, values, err);
}

size_t tk_keep_observed(double *values, size_t n)
{
    size_t kept = 0;
    for (size_t i = 0; i < n; i++)
        if (!isnan(values[i]))
            values[kept++] = values[i];
    return kept;
}

tokui_status tk_check_counts(const tk_frame *frame, const char *name, const double *values,
                             const double *most, tokui_error *err)
{
    size_t column = 0;
    TK_TRY(tk_table_find(frame->table, name, &column, err));
    for (size_t i = 0; i < frame->n; i++) {
        const double value = values[i], limit = most ? most[i] : MAX_COUNT;
        if (isnan(value) || (value >= 0 && value <= limit && value == floor(value)))
            continue;
        tk_error_set(err, TOKUI_EDATA, "%.15g is not a whole number from 0 to %g", value, limit);
        tk_table_blame(frame->table, tk_frame_row(frame, i), column, err);
        return TOKUI_EDATA;
    }
    return TOKUI_OK;
}

tokui_status tk_frame_counts(const tk_frame *frame, const char *name, const double *most,
                             tk_arena *arena, double **values, tokui_error *err)
{
    TK_TRY(tk_frame_named(frame, name, arena, values, err));
    return tk_check_counts(frame, name, *values, most, err);
}

tokui_status tk_model_start(tk_model *model, const tk_model_type *type, const tk_columns *columns,
                            const tk_frame *frame, tokui_error *err)
{
    model->type = type;
    model->n = frame->n;
    model->response_count = columns->responses;
    model->response_names =
        tk_column_names(frame->table, columns->index, columns->responses, &model->arena);
    return model->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_read_responses(tk_model *model, const tk_frame *frame, const tk_rescale *rescale,
                               tk_scaling *scalings, double **values, tokui_error *err)
{
    const size_t n = frame->n;
    if (!(*values = TK_NEW(&model->arena, double, model->response_count *n)))
        return tk_no_memory(err);
    for (size_t r = 0; r < model->response_count; r++) {
        double *y = NULL;
        TK_TRY(tk_frame_named(frame, model->response_names[r], &model->arena, &y, err));
        if (rescale)
            TK_TRY(tk_rescaling_of(y, n, *rescale, model->response_names[r], &scalings[r], err));
        tk_scaling_apply(scalings[r], memcpy(*values + r * n, y, n * sizeof *y), n);
        tk_arena_release(&model->arena, y);
    }
    return TOKUI_OK;
}
