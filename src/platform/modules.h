/* Shared libraries that are loaded on demand. */
#ifndef TK_PLATFORM_MODULES_H
#define TK_PLATFORM_MODULES_H

#include <stddef.h>

/* Takes a path, or a bare name to look for beside this library and in the system's places. The
 * module stays loaded for good, as FLINT, GMP and HDF5 do not expect to be unloaded. On failure it
 * gives NULL and writes the cause. */
void *tk_module_load(const char *path, char *cause, size_t size);

/* NULL if the module has no such name. */
void *tk_module_symbol(void *module, const char *name);

/* The path, past any links, of the library or program that holds this code, for the caller to free;
 * or NULL. */
char *tk_own_path(void);

#endif
