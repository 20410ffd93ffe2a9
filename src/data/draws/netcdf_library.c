#include "data/draws/netcdf_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

/* It guards libnetcdf's globals; this library has none of its own. */
static pthread_mutex_t netcdf_lock = PTHREAD_MUTEX_INITIALIZER;

static bool find(void *library, const char *name, void *pointer)
{
    void *address = dlsym(library, name);
    memcpy(pointer, &address, sizeof address);
    return address != NULL;
}

tokui_status tk_netcdf_acquire(tk_netcdf *netcdf, tokui_error *err)
{
    /* It stays loaded, as HDF5 registers handlers that run at exit. */
    void *library = dlopen(TK_NETCDF_LIBRARY, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    bool found = library != NULL;
#define FIND(name) found = found && find(library, "nc_" #name, &netcdf->name);
    TK_NETCDF_FUNCTIONS(FIND)
    if (!found)
        return tk_fail(err, TOKUI_EIO, "reading NetCDF needs libnetcdf; install it (%s)",
                       dlerror());
    pthread_mutex_lock(&netcdf_lock);
    return TOKUI_OK;
}

void tk_netcdf_release(void)
{
    pthread_mutex_unlock(&netcdf_lock);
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
