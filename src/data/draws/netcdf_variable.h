/* One variable of an open NetCDF group. Private to the NetCDF reader. */
#ifndef TK_DATA_DRAWS_NETCDF_VARIABLE_H
#define TK_DATA_DRAWS_NETCDF_VARIABLE_H

#include "data/draws/netcdf_library.h"
#include "data/draws/roster.h"

enum { TK_MOST_AXES = 16 };

typedef struct tk_netcdf_group {
    tk_netcdf library;
    int id;
    tk_arena *scratch;
} tk_netcdf_group;

#define TK_NETCDF_TRY(group, call, err)                                                            \
    TK_TRY(tk_netcdf_check(&(group)->library, (group)->library.call, err))

typedef struct tk_netcdf_axis {
    char name[NC_MAX_NAME + 1];
    int id;
    size_t length;
} tk_netcdf_axis;

typedef struct tk_netcdf_variable {
    char name[NC_MAX_NAME + 1];
    int id;
    nc_type type;
    size_t axis_count;
    tk_netcdf_axis axes[TK_MOST_AXES];
    size_t chain_axis, draw_axis; /* TK_MOST_AXES where there is none */
    size_t n;                     /* the product of the other axes' lengths */
} tk_netcdf_variable;

tokui_status tk_netcdf_describe(const tk_netcdf_group *group, int id, tk_netcdf_variable *variable,
                                tokui_error *err);

/* Labels the variables' observations, end to end, by their coordinates. */
tokui_status tk_netcdf_label(const tk_netcdf_group *group, const tk_netcdf_variable *variables,
                             size_t count, tk_roster *labels, tokui_error *err);

#endif
