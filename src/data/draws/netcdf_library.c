#include "data/draws/netcdf_library.h"

#include <stdbool.h>
#include <string.h>

#include "platform/modules.h"
#include "platform/threads.h"

/* It guards libnetcdf's globals; this library has none of its own. */
static tk_mutex netcdf_lock = TK_MUTEX_INIT;

static bool find(void *library, const char *name, void *pointer)
{
    void *address = tk_module_symbol(library, name);
    memcpy(pointer, &address, sizeof address);
    return address != NULL;
}

tokui_status tk_netcdf_acquire(tk_netcdf *netcdf, tokui_error *err)
{
    char cause[sizeof err->message] = "it lacks a function";
    void *library = tk_module_load(TK_NETCDF_LIBRARY, cause, sizeof cause);
    bool found = library != NULL;
#define FIND(name) found = found && find(library, "nc_" #name, &netcdf->name);
    TK_NETCDF_FUNCTIONS(FIND)
    if (!found)
        return tk_fail(err, TOKUI_EIO, "reading NetCDF needs libnetcdf; install it (%s)", cause);
    tk_mutex_lock(&netcdf_lock);
    return TOKUI_OK;
}

void tk_netcdf_release(void)
{
    tk_mutex_unlock(&netcdf_lock);
}

tokui_status tk_netcdf_check(const tk_netcdf *netcdf, int code, tokui_error *err)
{
    if (code == NC_NOERR)
        return TOKUI_OK;
    if (code == NC_ENOMEM)
        return tk_no_memory(err);
    return tk_fail(err, TOKUI_EDATA, "the file is cut short, damaged or not NetCDF-4 (%s)",
                   (netcdf->strerror)(code));
}
