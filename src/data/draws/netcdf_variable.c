#include "data/draws/netcdf_variable.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_COORDINATE = 1024 };

tokui_status tk_netcdf_describe(const tk_netcdf_group *group, int id, tk_netcdf_variable *variable,
                                tokui_error *err)
{
    int count = 0, ids[TK_MOST_AXES];
    *variable = (tk_netcdf_variable){
        .id = id, .chain_axis = TK_MOST_AXES, .draw_axis = TK_MOST_AXES, .n = 1};
    TK_NETCDF_TRY(group, inq_varndims(group->id, id, &count), err);
    if (count > TK_MOST_AXES)
        return tk_fail(err, TOKUI_EDATA, "a variable has %d dimensions; the limit is %d", count,
                       TK_MOST_AXES);
    TK_NETCDF_TRY(group, inq_var(group->id, id, variable->name, &variable->type, NULL, ids, NULL),
                  err);
    variable->axis_count = (size_t)count;
    for (size_t a = 0; a < variable->axis_count; a++) {
        tk_netcdf_axis *axis = &variable->axes[a];
        axis->id = ids[a];
        TK_NETCDF_TRY(group, inq_dim(group->id, axis->id, axis->name, &axis->length), err);
        if (strcmp(axis->name, "chain") == 0 && variable->chain_axis == TK_MOST_AXES)
            variable->chain_axis = a;
        else if (strcmp(axis->name, "draw") == 0 && variable->draw_axis == TK_MOST_AXES)
            variable->draw_axis = a;
        else if (__builtin_mul_overflow(variable->n, axis->length, &variable->n))
            variable->n = SIZE_MAX;
    }
    return TOKUI_OK;
}

/* The values along one axis of observations. */
typedef struct coordinates {
    const tk_netcdf_axis *axis;
    long long *integers; /* or else `texts` */
    const char **texts;
    long long to_index; /* added to integers that number the axis from 0 */
    bool are_indices;   /* the integers are 0 or 1 up to the length, in order */
    size_t at;
} coordinates;

static tokui_status read_strings(const tk_netcdf_group *group, int id, coordinates *c,
                                 tokui_error *err)
{
    char **strings = TK_NEW(group->scratch, char *, c->axis->length);
    if (!strings)
        return tk_no_memory(err);
    TK_NETCDF_TRY(group, get_var_string(group->id, id, strings), err);
    for (size_t i = 0; i < c->axis->length; i++)
        c->texts[i] = tk_arena_strdup(group->scratch, strings[i] ? strings[i] : "");
    group->library.free_string(c->axis->length, strings);
    return TOKUI_OK;
}

static tokui_status read_characters(const tk_netcdf_group *group, const tk_netcdf_variable *v,
                                    coordinates *c, tokui_error *err)
{
    const size_t width = v->axes[1].length;
    char *all = tk_arena_alloc(group->scratch, c->axis->length, width);
    if (!all)
        return tk_no_memory(err);
    TK_NETCDF_TRY(group, get_var_text(group->id, v->id, all), err);
    for (size_t i = 0; i < c->axis->length; i++)
        c->texts[i] = tk_arena_strndup(group->scratch, all + i * width, width);
    return TOKUI_OK;
}

static tokui_status read_reals(const tk_netcdf_group *group, int id, coordinates *c,
                               tokui_error *err)
{
    double *values = TK_NEW(group->scratch, double, c->axis->length);
    if (!values)
        return tk_no_memory(err);
    TK_NETCDF_TRY(group, get_var_double(group->id, id, values), err);
    for (size_t i = 0; i < c->axis->length; i++)
        c->texts[i] = tk_arena_printf(group->scratch, "%.15g", values[i]);
    return TOKUI_OK;
}

/* `id` is negative for an axis without coordinates, which is numbered from 0. */
static tokui_status read_integers(const tk_netcdf_group *group, int id, coordinates *c,
                                  tokui_error *err)
{
    const long long length = (long long)c->axis->length;
    long long *values = c->integers = TK_NEW(group->scratch, long long, c->axis->length);
    if (!values)
        return tk_no_memory(err);
    for (long long i = 0; i < length; i++)
        values[i] = i;
    if (id >= 0)
        TK_NETCDF_TRY(group, get_var_longlong(group->id, id, values), err);
    c->are_indices = values[0] == 0 || values[0] == 1;
    c->to_index = 1;
    for (long long i = 0; i < length; i++) {
        c->are_indices = c->are_indices && values[i] == values[0] + i;
        c->to_index &= values[i] >= 0 && values[i] < length;
    }
    return TOKUI_OK;
}

static tokui_status read_coordinates(const tk_netcdf_group *group, coordinates *c, tokui_error *err)
{
    tk_netcdf_variable v = {0};
    int id = -1;
    if (group->library.inq_varid(group->id, c->axis->name, &id) == NC_NOERR)
        TK_TRY(tk_netcdf_describe(group, id, &v, err));
    const bool characters =
        v.type == NC_CHAR && v.axis_count == 2 && v.axes[1].length <= LONGEST_COORDINATE;
    if (v.axis_count != 1U + characters || v.axes[0].id != c->axis->id || v.type > NC_STRING ||
        (v.type == NC_CHAR && !characters))
        return read_integers(group, -1, c, err);
    if (v.type != NC_STRING && v.type != NC_FLOAT && v.type != NC_DOUBLE && !characters)
        return read_integers(group, id, c, err);
    c->texts = TK_NEW(group->scratch, const char *, c->axis->length);
    if (c->texts)
        TK_TRY(characters            ? read_characters(group, &v, c, err)
               : v.type == NC_STRING ? read_strings(group, id, c, err)
                                     : read_reals(group, id, c, err));
    return group->scratch->failed ? tk_no_memory(err) : TOKUI_OK;
}

static void write_value(tk_text *key, const coordinates *c)
{
    if (c->texts) {
        tk_key_append(key, c->texts[c->at], strlen(c->texts[c->at]));
        return;
    }
    if (c->integers[c->at] < 0)
        tk_text_append(key, "-", 1);
    const size_t bits = (size_t)(c->integers[c->at] + c->to_index);
    tk_key_append_number(key, c->integers[c->at] < 0 ? -bits : bits);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const coordinates *const *)a)->axis->name,
                  (*(const coordinates *const *)b)->axis->name);
}

static void write_label(tk_roster_writer *writer, const char *variable, size_t ordinal,
                        const coordinates *axes, const coordinates *const *by_name, size_t count)
{
    tk_text_append(&writer->shown, variable, strlen(variable));
    for (size_t key = 0; key < TK_KEY_COUNT; key++)
        tk_key_append_number(&writer->keys[key], ordinal);
    for (size_t a = 0; a < count; a++) {
        const coordinates *c = &axes[a];
        const char *name = by_name[a]->axis->name, *before = a ? "," : "[";
        const char *after = a + 1 == count ? "]" : "";
        if (c->texts)
            tk_text_printf(&writer->shown, "%s%s%s", before, c->texts[c->at], after);
        else
            tk_text_printf(&writer->shown, "%s%lld%s", before, c->integers[c->at], after);
        tk_key_append(&writer->keys[TK_KEY_NAME], name, strlen(name));
        write_value(&writer->keys[TK_KEY_NAME], by_name[a]);
        write_value(&writer->keys[TK_KEY_VALUES], c);
        tk_key_append_number(&writer->keys[TK_KEY_PLACE], c->at + 1);
    }
    tk_roster_next(writer);
}

static tokui_status label_variable(const tk_netcdf_group *group, const tk_netcdf_variable *v,
                                   size_t ordinal, tk_roster_writer *writer, bool *are_names,
                                   tokui_error *err)
{
    coordinates axes[TK_MOST_AXES];
    const coordinates *by_name[TK_MOST_AXES];
    size_t count = 0;
    for (size_t a = 0; a < v->axis_count; a++) {
        if (a == v->chain_axis || a == v->draw_axis)
            continue;
        axes[count] = (coordinates){.axis = &v->axes[a]};
        by_name[count] = &axes[count];
        TK_TRY(read_coordinates(group, &axes[count], err));
        *are_names |= !axes[count++].are_indices;
    }
    qsort(by_name, count, sizeof(const coordinates *), compare_names);
    for (size_t i = 0; i < v->n; i++) {
        write_label(writer, v->name, ordinal, axes, by_name, count);
        for (size_t a = count; a-- > 0 && ++axes[a].at == axes[a].axis->length;)
            axes[a].at = 0;
    }
    return TOKUI_OK;
}

tokui_status tk_netcdf_label(const tk_netcdf_group *group, const tk_netcdf_variable *variables,
                             size_t count, tk_roster *labels, tokui_error *err)
{
    tk_roster_writer writer = {0};
    tokui_status status = TOKUI_OK;
    for (size_t v = 0; v < count && status == TOKUI_OK; v++)
        status = label_variable(group, &variables[v], v, &writer, &labels->are_names, err);
    if (status == TOKUI_OK)
        return tk_roster_finish(&writer, labels, err);
    tk_roster_writer_free(&writer);
    return status;
}
