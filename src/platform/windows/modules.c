#include "platform/modules.h"

#include <stdio.h>
#include <string.h>

#include "platform/paths.h"
#include "platform/windows/system.h"

static bool own_wide_path(tk_wide_path path)
{
    static const wchar_t INSIDE = 0;
    HMODULE self = NULL;
    const DWORD how =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    const DWORD length =
        GetModuleHandleExW(how, &INSIDE, &self) ? GetModuleFileNameW(self, path, TK_PATH_BYTES) : 0;
    return length > 0 && length < TK_PATH_BYTES;
}

/* What the module needs is looked for beside it, and then as for a program, on the PATH too. */
static HMODULE load_path(const wchar_t *path)
{
    tk_wide_path whole;
    const DWORD length = GetFullPathNameW(path, TK_PATH_BYTES, whole, NULL);
    const bool fits = length > 0 && length < TK_PATH_BYTES;
    return fits ? LoadLibraryExW(whole, NULL, LOAD_WITH_ALTERED_SEARCH_PATH) : NULL;
}

static HMODULE load_name(const wchar_t *name)
{
    tk_wide_path beside;
    wchar_t *last = own_wide_path(beside) ? wcsrchr(beside, L'\\') : NULL;
    HMODULE module = NULL;
    if (last && wcslen(name) < (size_t)(beside + TK_PATH_BYTES - last - 1)) {
        wcscpy(last + 1, name);
        module = load_path(beside);
    }
    return module ? module : LoadLibraryW(name);
}

void *tk_module_load(const char *path, char *cause, size_t size)
{
    tk_wide_path wide;
    HMODULE module = NULL;
    if (tk_widen(path, wide))
        module = tk_base_name(path) == path ? load_name(wide) : load_path(wide);
    if (!module) {
        const DWORD error = GetLastError();
        if (error == ERROR_MOD_NOT_FOUND)
            snprintf(cause, size, "%s, or a DLL that it needs, was not found", path);
        else
            snprintf(cause, size, "%s: Windows error %lu", path, error);
    }
    return module;
}

void *tk_module_symbol(void *module, const char *name)
{
    return (void *)GetProcAddress(module, name);
}

char *tk_own_path(void)
{
    tk_wide_path path;
    return own_wide_path(path) ? tk_narrow(path) : NULL;
}
