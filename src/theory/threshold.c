#include "theory/threshold.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "platform/files.h"
#include "platform/modules.h"
#include "platform/paths.h"

static const char MODULE[] = "tokui-exact" TK_MODULE_SUFFIX;

/* Where the module is, from the folder of the library or of a program that has it built in. */
static const char *const PLACES[] = {".", "tokui", "../lib/tokui", TK_MODULE_PLACE};

static const char *own_folder(tk_arena *arena)
{
    char *path = tk_own_path();
    const char *folder =
        path ? tk_arena_strndup(arena, path, (size_t)(tk_base_name(path) - path - 1)) : NULL;
    free(path);
    return folder;
}

/* NULL if it is not there. */
static const char *find_module(tk_arena *arena)
{
    const char *chosen = getenv("TOKUI_MODULES");
    const char *folder = chosen && *chosen ? chosen : own_folder(arena);
    for (size_t i = 0; folder && i < sizeof PLACES / sizeof *PLACES; i++) {
        const char *path = tk_arena_printf(arena, "%s/%s/%s", folder, PLACES[i], MODULE);
        if (path && tk_path_is_regular_file(path))
            return path;
    }
    return NULL;
}

tokui_status tk_find_threshold(const tk_problem *problem, const tk_effort *effort, tk_arena *arena,
                               tk_threshold *threshold, tokui_error *err)
{
    const char *path = find_module(arena);
    if (arena->failed)
        return tk_no_memory(err);
    if (!path)
        return tk_fail(err, TOKUI_EIO,
                       "exact algebra needs the module %s, which was not found. Install FLINT "
                       "(libflint-dev) and build tokui again, or set TOKUI_MODULES to its folder",
                       MODULE);
    char cause[sizeof err->message];
    void *handle = tk_module_load(path, cause, sizeof cause);
    if (!handle)
        return tk_fail(err, TOKUI_EIO, "exact algebra needs FLINT, and its module did not load: %s",
                       cause);
    const tk_exact_module *module = tk_module_symbol(handle, "tokui_exact_module");
    if (!module || strcmp(module->version, tokui_version()) != 0)
        return tk_fail(err, TOKUI_EIO, "%s is not from tokui %s; build it again", path,
                       tokui_version());
    return module->solve(problem, effort, arena, threshold, err);
}
