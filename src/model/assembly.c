#include "model/assembly.h"

#include <string.h>

tokui_status tk_check_dim(size_t dim, tokui_error *err)
{
    if (dim > TK_MAX_DIM)
        return tk_fail(err, TOKUI_EINVAL, "it has %zu parameters; the limit is %d", dim,
                       TK_MAX_DIM);
    return TOKUI_OK;
}

void tk_name_output(tk_model *model, const char *format, ...)
{
    tk_text name = {0};
    va_list args;
    va_start(args, format);
    tk_text_vprintf(&name, format, args);
    va_end(args);
    (void)TK_PUSH(&model->arena, model->output_names, model->output_count,
                  tk_arena_strdup(&model->arena, tk_text_string(&name)));
    model->arena.failed |= name.failed;
    tk_text_free(&name);
}

void tk_add_profile(tk_model *model, tk_profile profile)
{
    (void)TK_PUSH(&model->arena, model->profiles, model->profile_count, profile);
}

void tk_model_warn(tk_model *model, const char *code, const char *message)
{
    if (message)
        TK_WARN(model, code, "%s", message);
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
    copy->warnings = (tk_warnings){0};
    copy->proposal_surrogate = copy->approximation = NULL;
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

static void destroy(void *model)
{
    tk_model_free(model);
}

bool tk_model_adopt(tk_arena *arena, tk_model *model)
{
    return tk_arena_adopt(arena, model, destroy);
}

tk_coefficient tk_regular_coefficient(const tk_model *model, size_t true_size)
{
    (void)true_size;
    return tk_known_regular(model->dim);
}
