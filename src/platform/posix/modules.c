#include "platform/modules.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *tk_module_load(const char *path, char *cause, size_t size)
{
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!module)
        snprintf(cause, size, "%s", dlerror());
    return module;
}

void *tk_module_symbol(void *module, const char *name)
{
    return dlsym(module, name);
}

char *tk_own_path(void)
{
    static const char INSIDE = 0;
    Dl_info info = {0};
    const char *file = dladdr(&INSIDE, &info) && info.dli_fname ? info.dli_fname : "";
#ifdef __linux__
    /* For a program, dladdr gives only the name that it was started by. */
    file = strstr(file, ".so") ? file : "/proc/self/exe";
#endif
    return realpath(file, NULL);
}
