#include "model/families/parts.h"

#include <math.h>
#include <string.h>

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
        x[i] = (x[i] - scaling.centre) / scaling.spread;
}

tokui_status tk_scaling_check(tk_scaling scaling, const char *column, const char *remedy,
                              tokui_error *err)
{
    if (scaling.spread == 0)
        return tk_fail(err, TOKUI_EDATA,
                       "'%s' is %g in every row, so the default prior has no scale to go by%s",
                       column, scaling.centre, remedy);
    if (!(scaling.spread > 1e-150 && scaling.spread < 1e150))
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

void tk_name_output(tk_model *model, const char *format, ...)
{
    tk_text name = {0};
    va_list args;
    va_start(args, format);
    tk_text_vprintf(&name, format, args);
    va_end(args);
    const char **names =
        tk_arena_grow(&model->arena, model->output_names, model->output_count, sizeof *names);
    if (names) {
        model->output_names = names;
        names[model->output_count++] = tk_arena_strdup(&model->arena, tk_text_string(&name));
    }
    model->arena.failed |= name.failed;
    tk_text_free(&name);
}

void *tk_model_borrow(const tk_model *model, size_t size, size_t n)
{
    tk_model *copy = tk_arena_owner(size);
    if (!copy)
        return NULL;
    const tk_arena own = copy->arena;
    memcpy(copy, model, size);
    copy->arena = own;
    copy->n = n;
    copy->guide = NULL;
    return copy;
}

tokui_status tk_model_finish(tk_model *made, tokui_status status, tk_model **model,
                             tokui_error *err)
{
    if (made->arena.failed)
        status = tk_no_memory(err);
    if (status == TOKUI_OK)
        *model = made;
    else
        tk_model_free(made);
    return status;
}
