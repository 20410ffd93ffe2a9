#include "data/draws/netcdf_variable.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { MAX_ATTRIBUTE_LENGTH = 1 << 16 };

tokui_status tk_netcdf_describe(const tk_netcdf_group *group, int id, tk_netcdf_variable *variable,
                                tokui_error *err)
{
    int count = 0, ids[TK_MAX_AXES];
    *variable =
        (tk_netcdf_variable){.id = id, .chain_axis = TK_MAX_AXES, .draw_axis = TK_MAX_AXES, .n = 1};
    TK_NETCDF_TRY(group, inq_varndims(group->id, id, &count), err);
    if (count > TK_MAX_AXES)
        return tk_fail(err, TOKUI_EDATA, "a variable has %d dimensions; the limit is %d", count,
                       TK_MAX_AXES);
    TK_NETCDF_TRY(group, inq_var(group->id, id, variable->name, &variable->type, NULL, ids, NULL),
                  err);
    variable->axis_count = (size_t)count;
    for (size_t a = 0; a < variable->axis_count; a++) {
        tk_netcdf_axis *axis = &variable->axes[a];
        TK_NETCDF_TRY(group, inq_dim(group->id, ids[a], axis->name, &axis->length), err);
        if (strcmp(axis->name, "chain") == 0 && variable->chain_axis == TK_MAX_AXES)
            variable->chain_axis = a;
        else if (strcmp(axis->name, "draw") == 0 && variable->draw_axis == TK_MAX_AXES)
            variable->draw_axis = a;
        else if (__builtin_mul_overflow(variable->n, axis->length, &variable->n))
            variable->n = SIZE_MAX;
    }
    return TOKUI_OK;
}

const char *tk_netcdf_text(const tk_netcdf_group *group, int id, const char *name)
{
    const tk_netcdf *library = &group->library;
    nc_type type = NC_NAT;
    size_t length = 0;
    char *text = NULL;
    if (library->inq_att(group->id, id, name, &type, &length) != NC_NOERR)
        return NULL;
    if (type == NC_CHAR && length < MAX_ATTRIBUTE_LENGTH) {
        text = TK_NEW(group->scratch, char, length + 1);
        return text && library->get_att_text(group->id, id, name, text) == NC_NOERR ? text : NULL;
    }
    if (type != NC_STRING || length != 1 ||
        library->get_att_string(group->id, id, name, &text) != NC_NOERR)
        return NULL;
    const char *copy = tk_arena_strdup(group->scratch, text);
    library->free_string(1, &text);
    return copy;
}

static bool has_attribute(const tk_netcdf_group *group, int id, const char *name)
{
    return group->library.inq_att(group->id, id, name, NULL, NULL) == NC_NOERR;
}

bool tk_netcdf_is_packed(const tk_netcdf_group *group, const tk_netcdf_variable *v)
{
    return has_attribute(group, v->id, "scale_factor") || has_attribute(group, v->id, "add_offset");
}

/* Reads the attribute if there is one, and adds its length to `*count` unless that is NULL. */
static tokui_status read_numbers(const tk_netcdf_group *group, const tk_netcdf_variable *v,
                                 const char *name, size_t most, double *numbers, size_t *count,
                                 tokui_error *err)
{
    size_t length = 0;
    if (group->library.inq_att(group->id, v->id, name, NULL, &length) != NC_NOERR)
        return TOKUI_OK;
    if (length > most || group->library.get_att_double(group->id, v->id, name, numbers) != NC_NOERR)
        return tk_fail(err, TOKUI_EDATA, "the attribute %s of %s is not %s", name, v->name,
                       most == 1 ? "one number" : "a few numbers");
    if (count)
        *count += length;
    return TOKUI_OK;
}

/* What reals that were never written read as. HDF5's own default of 0 is a value like any other. */
static double default_fill(const tk_netcdf_group *group, const tk_netcdf_variable *v)
{
    union {
        double wide;
        float narrow;
    } fill = {0};
    int unfilled = 0;
    if (!tk_netcdf_is_real(v) ||
        group->library.inq_var_fill(group->id, v->id, &unfilled, &fill) != NC_NOERR || unfilled)
        return NAN;
    const double value = v->type == NC_FLOAT ? fill.narrow : fill.wide;
    return value == 0 ? NAN : value;
}

static void find_range(const tk_netcdf_group *group, const tk_netcdf_variable *v,
                       tk_netcdf_coding *coding)
{
    static const int BYTES[NC_STRING] = {
        [NC_BYTE] = 1, [NC_UBYTE] = 1, [NC_SHORT] = 2, [NC_USHORT] = 2,
        [NC_INT] = 4,  [NC_UINT] = 4,  [NC_INT64] = 8, [NC_UINT64] = 8};
    const char *is_unsigned = tk_netcdf_text(group, v->id, "_Unsigned");
    if (!is_unsigned || !tk_netcdf_is_numeric(v) || tk_netcdf_is_real(v) ||
        (strcmp(is_unsigned, "true") != 0 && strcmp(is_unsigned, "false") != 0))
        return;
    coding->span = ldexp(1, CHAR_BIT * BYTES[v->type]);
    coding->lowest = strcmp(is_unsigned, "true") == 0 ? 0 : -coding->span / 2;
}

static double within_range(const tk_netcdf_coding *coding, double stored)
{
    return stored < coding->lowest                   ? stored + coding->span
           : stored >= coding->lowest + coding->span ? stored - coding->span
                                                     : stored;
}

tokui_status tk_netcdf_coding_of(const tk_netcdf_group *group, const tk_netcdf_variable *v,
                                 tk_netcdf_coding *coding, tokui_error *err)
{
    double marks[TK_MAX_MISSING_MARKS] = {default_fill(group, v)};
    size_t count = 1;
    *coding = (tk_netcdf_coding){.scale = 1};
    TK_TRY(read_numbers(group, v, "scale_factor", 1, &coding->scale, NULL, err));
    TK_TRY(read_numbers(group, v, "add_offset", 1, &coding->offset, NULL, err));
    TK_TRY(read_numbers(group, v, "_FillValue", 1, marks, NULL, err));
    TK_TRY(
        read_numbers(group, v, "missing_value", TK_MAX_MISSING_MARKS - 1, marks + 1, &count, err));
    find_range(group, v, coding);
    for (size_t m = 0; m < count; m++)
        if (!isnan(marks[m]))
            coding->missing[coding->missing_count++] =
                v->type == NC_FLOAT ? (float)marks[m] : within_range(coding, marks[m]);
    return TOKUI_OK;
}

void tk_netcdf_decode(const tk_netcdf_coding *coding, double *values, size_t count)
{
    for (size_t i = 0; coding->span > 0 && i < count; i++)
        values[i] = within_range(coding, values[i]);
    for (size_t m = 0; m < coding->missing_count; m++)
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] == coding->missing[m] ? NAN : values[i];
    for (size_t i = 0; (coding->scale != 1 || coding->offset != 0) && i < count; i++)
        values[i] = values[i] * coding->scale + coding->offset;
}

/* By the numbers that HDF5 has registered for them. */
static const char *filter_name(unsigned id)
{
    static const struct {
        unsigned id;
        const char *name;
    } FILTERS[] = {{4, "szip"},      {307, "bzip2"},    {32000, "lzf"},
                   {32001, "blosc"}, {32004, "lz4"},    {32013, "zfp"},
                   {32015, "zstd"},  {32026, "blosc2"}, {32008, "bitshuffle"}};
    for (size_t f = 0; f < sizeof FILTERS / sizeof *FILTERS; f++)
        if (FILTERS[f].id == id)
            return FILTERS[f].name;
    return "of a plugin";
}

tokui_status tk_netcdf_check_read(const tk_netcdf_group *group, const tk_netcdf_variable *v,
                                  int code, tokui_error *err)
{
    if (code != NC_ENOFILTER && code != NC_EFILTER)
        return tk_netcdf_check(&group->library, code, err);
    unsigned id = 0;
    size_t parameters = 0;
    group->library.inq_var_filter(group->id, v->id, &id, &parameters, NULL);
    return tk_fail(err, TOKUI_EDATA,
                   "%s is compressed with the filter %s (HDF5's number %u), which libnetcdf cannot "
                   "load; save it with zlib, or set HDF5_PLUGIN_PATH to that filter's folder",
                   v->name, filter_name(id), id);
}

tokui_status tk_netcdf_read_all(const tk_netcdf_group *group, const tk_netcdf_variable *v,
                                double *values, tokui_error *err)
{
    tk_netcdf_coding coding;
    TK_TRY(tk_netcdf_coding_of(group, v, &coding, err));
    TK_TRY(tk_netcdf_check_read(group, v, group->library.get_var_double(group->id, v->id, values),
                                err));
    tk_netcdf_decode(&coding, values, v->n);
    return TOKUI_OK;
}
