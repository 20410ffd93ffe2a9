#include "model/families/parts.h"

#include <math.h>
#include <string.h>

#include "base/linalg.h"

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
    copy->guide = copy->stand_in = NULL;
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

tk_coefficient tk_known_as_regular(const tk_model *model, size_t true_size)
{
    (void)true_size;
    return tk_known_regular(model->dim);
}

size_t tk_place_among(const double *values, size_t stride, size_t count, size_t index)
{
    const double own = values[index * stride];
    size_t place = 0;
    for (size_t other = 0; other < count; other++)
        place += values[other * stride] < own || (values[other * stride] == own && other < index);
    return place;
}

double tk_pilot_variance(const double *factor, size_t side, size_t predictors, size_t response,
                         size_t n)
{
    const double *row = factor + response * side, whole = tk_dot(row, row, side) / (double)n;
    if (n < predictors + 3)
        return whole > 0 ? whole : 1;
    const double left = tk_dot(row + predictors, row + predictors, side - predictors);
    return whole > 0 ? fmax(left / (double)(n - predictors), 1e-16 * whole) : 1;
}
