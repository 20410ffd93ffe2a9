/* Naming models after their files. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "platform/paths.h"
#include "study/loo/state.h"

static size_t without_extensions(const char *name)
{
    static const char *const EXTENSIONS[] = {".gz", ".csv", ".tsv", ".txt", ".npy", ".nc"};
    size_t length = strlen(name);
    for (size_t e = 0; e < sizeof EXTENSIONS / sizeof *EXTENSIONS; e++) {
        const size_t size = strlen(EXTENSIONS[e]);
        if (length > size && strncasecmp(name + length - size, EXTENSIONS[e], size) == 0)
            length -= size;
    }
    return length;
}

/* What the model's files have in common: "fit" for fit_1.csv and fit_2.csv. */
static const char *short_name(tk_loo_model *model)
{
    const char *first = tk_base_name(model->files[0]);
    const size_t whole = without_extensions(first);
    size_t length = whole;
    for (size_t f = 1; f < model->file_count; f++)
        while (strncmp(first, tk_base_name(model->files[f]), length) != 0)
            length--;
    while (length < whole && length > 0 && ((unsigned char)first[length] & 0xC0) == 0x80)
        length--;
    while (length < whole && length > 0 && isdigit((unsigned char)first[length - 1]))
        length--;
    while (length < whole && length > 0 && strchr("_-. ", first[length - 1]))
        length--;
    return tk_arena_strndup(&model->result.arena, first, length > 0 ? length : whole);
}

const char *tk_loo_mention(tokui_loo *loo, size_t model)
{
    const tk_loo_model *of = &loo->models[model];
    return of->file_count    ? of->files[0]
           : of->result.name ? of->result.name
                             : tk_arena_printf(&loo->arena, "model %zu", model + 1);
}

static bool same_name(const tk_loo_model *a, const tk_loo_model *b)
{
    return a != b && a->result.name && b->result.name &&
           strcmp(a->result.name, b->result.name) == 0;
}

/* Models of one name go by their first file's whole path, and failing that by their number. */
void tk_loo_name_models(tk_loo_model *models, size_t count)
{
    bool from_file[TK_MAX_LOO_MODELS], clashes[TK_MAX_LOO_MODELS] = {0};
    for (size_t m = 0; m < count; m++) {
        tk_model_result *result = &models[m].result;
        from_file[m] = !result->name && models[m].file_count > 0;
        if (!result->name)
            result->name = from_file[m] ? short_name(&models[m])
                                        : tk_arena_printf(&result->arena, "model%zu", m + 1);
    }
    for (size_t m = 0; m < count; m++)
        for (size_t other = 0; other < count; other++)
            clashes[m] |= same_name(&models[m], &models[other]);
    for (size_t m = 0; m < count; m++) {
        tk_model_result *result = &models[m].result;
        if (clashes[m] && from_file[m])
            result->name = tk_arena_strdup(&result->arena, models[m].files[0]);
        for (size_t other = 0; other < m; other++)
            if (same_name(&models[m], &models[other]))
                result->name = tk_arena_printf(&result->arena, "%s (%zu)", result->name, m + 1);
    }
}
