/* The coordinates of a NetCDF variable's observations, as xarray decodes them. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "data/draws/dates.h"
#include "data/draws/netcdf_variable.h"

enum { MAX_COORDINATE_LENGTH = 1024 };

/* The variable that holds an axis's coordinates. */
typedef struct source {
    tk_netcdf_group group;
    tk_netcdf_variable v;
    size_t length;
    const char *units; /* NULL unless they are of times */
    bool has_scale;
    tk_time_scale scale;
} source;

#define READ(s, function, to, err)                                                                 \
    TK_TRY(tk_netcdf_check_read(&(s)->group, &(s)->v,                                              \
                                (s)->group.library.function((s)->group.id, (s)->v.id, to), err))

static bool fits(const tk_netcdf_variable *v, const tk_netcdf_axis *axis)
{
    const bool is_text =
        v->type == NC_CHAR && v->axis_count == 2 && v->axes[1].length <= MAX_COORDINATE_LENGTH;
    const bool is_list = v->axis_count == 1 && (v->type == NC_STRING || tk_netcdf_is_numeric(v));
    return (is_text || is_list) && strcmp(v->axes[0].name, axis->name) == 0 &&
           v->axes[0].length == axis->length;
}

/* A group inherits the coordinates of those above it. Leaves s->length 0 if there are none. */
static tokui_status find_source(const tk_netcdf_axis *axis, source *s, tokui_error *err)
{
    const tk_netcdf *library = &s->group.library;
    int id = 0;
    while (library->inq_varid(s->group.id, axis->name, &id) != NC_NOERR)
        if (library->inq_grp_parent(s->group.id, &s->group.id) != NC_NOERR)
            return TOKUI_OK;
    TK_TRY(tk_netcdf_describe(&s->group, id, &s->v, err));
    s->length = fits(&s->v, axis) ? axis->length : 0;
    const char *units = tk_netcdf_text(&s->group, id, "units");
    const char *type = tk_netcdf_text(&s->group, id, "dtype");
    if (units && (strstr(units, " since ") || (type && strstr(type, "timedelta64")))) {
        s->units = units;
        s->has_scale =
            tk_time_scale_of(units, tk_netcdf_text(&s->group, id, "calendar"), &s->scale);
    }
    return TOKUI_OK;
}

static tokui_status read_strings(const source *s, const char **texts, tokui_error *err)
{
    char **strings = TK_NEW(s->group.scratch, char *, s->length);
    if (!strings)
        return tk_no_memory(err);
    READ(s, get_var_string, strings, err);
    for (size_t i = 0; i < s->length; i++)
        texts[i] = tk_arena_strdup(s->group.scratch, strings[i] ? strings[i] : "");
    s->group.library.free_string(s->length, strings);
    return TOKUI_OK;
}

static tokui_status read_characters(const source *s, const char **texts, tokui_error *err)
{
    const size_t width = s->v.axes[1].length;
    char *all = tk_arena_alloc(s->group.scratch, s->length, width);
    if (!all)
        return tk_no_memory(err);
    READ(s, get_var_text, all, err);
    for (size_t i = 0; i < s->length; i++)
        texts[i] = tk_arena_strndup(s->group.scratch, all + i * width, width);
    return TOKUI_OK;
}

/* Times in units that are not understood keep them, so that only the same ones match. */
static const char *text_of_real(const source *s, double value)
{
    if (!s->has_scale)
        return tk_arena_printf(s->group.scratch, "%.15g%s%s", value, s->units ? " " : "",
                               s->units ? s->units : "");
    const bool is_time = fabs(value) < (double)LLONG_MAX;
    return tk_time_text(&s->scale, is_time ? (long long)floor(value) : LLONG_MIN,
                        value - floor(value), s->group.scratch);
}

static tokui_status read_reals(const source *s, const char **texts, tokui_error *err)
{
    double *values = TK_NEW(s->group.scratch, double, s->length);
    if (!values)
        return tk_no_memory(err);
    TK_TRY(tk_netcdf_read_all(&s->group, &s->v, values, err));
    for (size_t i = 0; i < s->length; i++)
        texts[i] = text_of_real(s, values[i]);
    return TOKUI_OK;
}

static tokui_status read_unsigned(const source *s, const char **texts, tokui_error *err)
{
    unsigned long long *values = TK_NEW(s->group.scratch, unsigned long long, s->length);
    if (!values)
        return tk_no_memory(err);
    READ(s, get_var_ulonglong, values, err);
    for (size_t i = 0; i < s->length; i++)
        texts[i] = tk_arena_printf(s->group.scratch, "%llu", values[i]);
    return TOKUI_OK;
}

/* Fills in `texts` only for times. */
static tokui_status read_integers(const source *s, tk_grid_axis *axis, const char **texts,
                                  tokui_error *err)
{
    long long *values = TK_NEW(s->group.scratch, long long, s->length);
    if (!values)
        return tk_no_memory(err);
    READ(s, get_var_longlong, values, err);
    for (size_t i = 0; s->has_scale && i < s->length; i++)
        texts[i] = tk_time_text(&s->scale, values[i], 0, s->group.scratch);
    axis->integers = values;
    axis->texts = s->has_scale ? texts : NULL;
    return TOKUI_OK;
}

static tokui_status read_axis(const tk_netcdf_group *group, const tk_netcdf_axis *of,
                              tk_grid_axis *axis, tokui_error *err)
{
    source s = {.group = *group};
    *axis = (tk_grid_axis){of->name, .length = of->length};
    TK_TRY(find_source(of, &s, err));
    if (s.length == 0)
        return TOKUI_OK;
    const char **texts = TK_NEW(group->scratch, const char *, s.length);
    if (!texts)
        return tk_no_memory(err);
    axis->texts = texts;
    if (!tk_netcdf_is_numeric(&s.v))
        return s.v.type == NC_CHAR ? read_characters(&s, texts, err) : read_strings(&s, texts, err);
    if (tk_netcdf_is_real(&s.v) || tk_netcdf_is_packed(&s.group, &s.v) ||
        tk_netcdf_text(&s.group, s.v.id, "_Unsigned") || (s.units && !s.has_scale))
        return read_reals(&s, texts, err);
    return s.v.type == NC_UINT64 && !s.units ? read_unsigned(&s, texts, err)
                                             : read_integers(&s, axis, texts, err);
}

static tokui_status label_variable(const tk_netcdf_group *group, const tk_netcdf_variable *v,
                                   size_t ordinal, tk_label_writer *writer, bool *are_names,
                                   tokui_error *err)
{
    tk_observation_grid grid = {v->name, .ordinal = ordinal};
    for (size_t a = 0; a < v->axis_count; a++)
        if (a != v->chain_axis && a != v->draw_axis)
            TK_TRY(read_axis(group, &v->axes[a], &grid.axes[grid.axis_count++], err));
    if (group->scratch->failed)
        return tk_no_memory(err);
    *are_names |= tk_write_grid_labels(&grid, writer);
    return TOKUI_OK;
}

tokui_status tk_netcdf_label(const tk_netcdf_group *group, const tk_netcdf_variable *variables,
                             size_t count, tk_observation_labels *labels, tokui_error *err)
{
    tk_label_writer writer = {0};
    tokui_status status = TOKUI_OK;
    for (size_t v = 0; v < count && status == TOKUI_OK; v++)
        status = label_variable(group, &variables[v], v, &writer, &labels->are_names, err);
    if (status == TOKUI_OK)
        return tk_label_writer_finish(&writer, labels, err);
    tk_label_writer_free(&writer);
    return status;
}
