/* Finding the exact-algebra module from a test program. */
#ifndef TESTS_MODULE_H
#define TESTS_MODULE_H

#include <string.h>

#include "support/check.h"

/* The module is in the build folder, above this program's. */
static inline void point_to_module(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (!path) {
        skip();
        return;
    }
    for (int level = 0; level < 2; level++)
        *strrchr(path, '/') = '\0';
    setenv("TOKUI_MODULES", path, 1);
    free(path);
}

#endif
