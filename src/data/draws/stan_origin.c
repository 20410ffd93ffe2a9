/* Finding the run that Stan's generated quantities were made from. Only its comments are used. */
#include <string.h>

#include "data/draws/stan.h"
#include "platform/files.h"
#include "platform/paths.h"

/* Whether the file is the output of one of Stan's fits. Only a lack of memory is a failure. */
static tokui_status read_settings(const char *path, tk_stan_settings *settings, bool *found,
                                  tokui_error *err)
{
    if (!tk_path_is_regular_file(path) || strcmp(path, "-") == 0)
        return TOKUI_OK;
    tk_draws_input input = {0};
    tk_lines lines = {.input = &input};
    tokui_status status = tk_input_open(path, NULL, NULL, 0, &input, NULL);
    if (status == TOKUI_OK)
        status = tk_lines_next(&lines, 1, NULL);
    *settings = (tk_stan_settings){0};
    for (size_t i = 0; status == TOKUI_OK && i < lines.count; i++) {
        if (!tk_line_is_comment(&lines.batch[i]))
            break;
        tk_stan_read_comment(settings, &lines.batch[i]);
    }
    tk_lines_free(&lines);
    tk_input_close(&input);
    *found = settings->seen && !tk_stan_is_generated(settings);
    return status == TOKUI_ENOMEM ? tk_no_memory(err) : TOKUI_OK;
}

/* For several chains in one process, the comment has a list, or the name without their numbers. */
static const char *first_path(const tk_stan_settings *settings, tk_arena *arena)
{
    const char *named = settings->fitted_params, *extension = strrchr(named, '.');
    if (settings->chains < 2 || !extension)
        return named;
    if (strchr(named, ','))
        return tk_arena_strndup(arena, named, strcspn(named, ","));
    return tk_arena_printf(arena, "%.*s_%zu%s", (int)(extension - named), named, settings->id,
                           extension);
}

static size_t folder_length(const char *path)
{
    return (size_t)(tk_base_name(path) - path);
}

static tokui_status search(const char *path, const char *name, tk_arena *arena,
                           tk_stan_settings *origin, bool *found, tokui_error *err)
{
    const char *beside = path ? tk_arena_printf(arena, "%.*s%s", (int)folder_length(name), name,
                                                path + folder_length(path))
                              : NULL;
    if (!beside)
        return tk_no_memory(err);
    /* A relative path is from wherever Stan ran, which need not be here. */
    const bool is_absolute = tk_is_absolute_path(path);
    const char *places[] = {is_absolute ? path : beside, is_absolute ? beside : path};
    for (size_t p = 0; p < sizeof places / sizeof *places && !*found; p++)
        TK_TRY(read_settings(places[p], origin, found, err));
    return TOKUI_OK;
}

tokui_status tk_stan_inherit(tk_stan_settings *settings, const char *name, const char *given,
                             tokui_error *err)
{
    tk_arena arena = {0};
    tk_stan_settings origin;
    bool found = false;
    const tokui_status status =
        given ? read_settings(given, &origin, &found, err)
              : search(first_path(settings, &arena), name, &arena, &origin, &found, err);
    tk_arena_free(&arena);
    if (found) {
        memcpy(origin.model, settings->model, sizeof origin.model);
        memcpy(origin.fitted_params, settings->fitted_params, sizeof origin.fitted_params);
        *settings = origin;
    }
    return status;
}
