/* One variable of an open NetCDF file, and its values as the CF conventions decode them. Private to
 * the NetCDF reader. */
#ifndef TK_DATA_DRAWS_NETCDF_VARIABLE_H
#define TK_DATA_DRAWS_NETCDF_VARIABLE_H

#include "data/draws/grid.h"
#include "data/draws/netcdf_library.h"

enum { TK_MAX_MISSING_MARKS = 16 };

typedef struct tk_netcdf_group {
    tk_netcdf library;
    int id;
    tk_arena *scratch;
} tk_netcdf_group;

#define TK_NETCDF_TRY(group, call, err)                                                            \
    TK_TRY(tk_netcdf_check(&(group)->library, (group)->library.call, err))

typedef struct tk_netcdf_axis {
    char name[NC_MAX_NAME + 1];
    size_t length;
} tk_netcdf_axis;

typedef struct tk_netcdf_variable {
    char name[NC_MAX_NAME + 1];
    int id;
    nc_type type;
    size_t axis_count;
    tk_netcdf_axis axes[TK_MAX_AXES];
    size_t chain_axis, draw_axis; /* TK_MAX_AXES where there is none */
    size_t n;                     /* the product of the other axes' lengths */
} tk_netcdf_variable;

tokui_status tk_netcdf_describe(const tk_netcdf_group *group, int id, tk_netcdf_variable *variable,
                                tokui_error *err);

static inline bool tk_netcdf_is_real(const tk_netcdf_variable *v)
{
    return v->type == NC_FLOAT || v->type == NC_DOUBLE;
}

static inline bool tk_netcdf_is_numeric(const tk_netcdf_variable *v)
{
    return v->type >= NC_BYTE && v->type < NC_STRING && v->type != NC_CHAR;
}

/* An attribute of the variable, or of the group for NC_GLOBAL. NULL unless it is text. */
const char *tk_netcdf_text(const tk_netcdf_group *group, int id, const char *name);

/* Whether it has a scale_factor or an add_offset. */
bool tk_netcdf_is_packed(const tk_netcdf_group *group, const tk_netcdf_variable *v);

/* How stored numbers stand for values. */
typedef struct tk_netcdf_coding {
    double scale, offset;
    double lowest, span; /* where _Unsigned overrules the type: its integers' range; else 0 */
    size_t missing_count;
    double missing[TK_MAX_MISSING_MARKS];
} tk_netcdf_coding;

tokui_status tk_netcdf_coding_of(const tk_netcdf_group *group, const tk_netcdf_variable *v,
                                 tk_netcdf_coding *coding, tokui_error *err);

/* Missing values become NaN. */
void tk_netcdf_decode(const tk_netcdf_coding *coding, double *values, size_t count);

/* Turns the return code of reading the variable's values into a status. */
tokui_status tk_netcdf_check_read(const tk_netcdf_group *group, const tk_netcdf_variable *v,
                                  int code, tokui_error *err);

/* All the v->n values of a variable without draws, decoded. */
tokui_status tk_netcdf_read_all(const tk_netcdf_group *group, const tk_netcdf_variable *v,
                                double *values, tokui_error *err);

/* Labels the variables' observations, end to end, by their coordinates. */
tokui_status tk_netcdf_label(const tk_netcdf_group *group, const tk_netcdf_variable *variables,
                             size_t count, tk_observation_labels *labels, tokui_error *err);

#endif
