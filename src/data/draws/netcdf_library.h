/* libnetcdf, loaded on first use: linking it would add forty libraries to every start. */
#ifndef TK_DATA_DRAWS_NETCDF_LIBRARY_H
#define TK_DATA_DRAWS_NETCDF_LIBRARY_H

#include <netcdf.h>
#include <netcdf_mem.h>

#include "base/error.h"

/* clang-format off */
#define TK_NETCDF_FUNCTIONS(X)                                                                     \
    X(open_mem) X(close) X(strerror) X(inq_grps) X(inq_grp_ncid) X(inq_nvars) X(inq_varid)         \
    X(inq_var) X(inq_varndims) X(inq_dim) X(inq_var_chunking) X(inq_var_fill) X(get_vara_double)   \
    X(get_var_double) X(get_var_longlong) X(get_var_text) X(get_var_string) X(free_string)    \
    X(get_var_ulonglong) X(inq_grp_parent) X(inq_var_filter) X(inq_att) X(get_att_text)            \
    X(get_att_string) X(get_att_double)
/* clang-format on */

#define TK_AS_POINTER(name) __typeof__(&nc_##name) name; /* NOLINT(bugprone-macro-parentheses) */
typedef struct tk_netcdf {
    TK_NETCDF_FUNCTIONS(TK_AS_POINTER)
} tk_netcdf;

/* The library is not thread-safe, so one caller at a time holds it, from a successful acquire to
 * the release. */
tokui_status tk_netcdf_acquire(tk_netcdf *netcdf, tokui_error *err);
void tk_netcdf_release(void);

/* Turns one of the library's return codes into a status. */
tokui_status tk_netcdf_check(const tk_netcdf *netcdf, int code, tokui_error *err);

#endif
