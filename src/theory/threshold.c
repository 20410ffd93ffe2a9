#include "theory/threshold.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char MODULE[] = "tokui-exact.so";

/* Where the module is, from the folder of the library or of a program that has it built in. */
static const char *const PLACES[] = {".", "tokui", "../lib/tokui",
#ifdef TK_MODULE_PLACE
                                     TK_MODULE_PLACE
#endif
};

static const char *own_folder(tk_arena *arena)
{
    Dl_info info = {0};
    const char *file = dladdr(MODULE, &info) && info.dli_fname ? info.dli_fname : "";
#ifdef __linux__
    /* For a program, dladdr gives only the name that it was started by. */
    file = strstr(file, ".so") ? file : "/proc/self/exe";
#endif
    char *path = realpath(file, NULL);
    const char *folder =
        path ? tk_arena_strndup(arena, path, (size_t)(strrchr(path, '/') - path)) : NULL;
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
        if (path && access(path, F_OK) == 0)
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
    /* FLINT and GMP do not expect to be unloaded. */
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle)
        return tk_fail(err, TOKUI_EIO, "exact algebra needs FLINT, and its module did not load: %s",
                       dlerror());
    const tk_exact_module *module = dlsym(handle, "tokui_exact_module");
    const tokui_status status =
        module && strcmp(module->version, tokui_version()) == 0
            ? module->solve(problem, effort, arena, threshold, err)
            : tk_fail(err, TOKUI_EIO, "%s is not from tokui %s; build it again", path,
                      tokui_version());
    dlclose(handle);
    return status;
}
