#include "data/draws/grid.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 18 };

typedef struct cursor {
    const tk_grid_axis *axis;
    bool are_whole;     /* every coordinate is a whole number */
    bool are_indices;   /* they are 0 or 1 up to the length, in order */
    long long to_index; /* added to those that number the axis from 0 */
    size_t at;
} cursor;

/* Written as printf would write it, so that "007" stays a name. */
static bool is_whole(const char *text)
{
    const char *digits = text + (text[0] == '-');
    const size_t count = strspn(digits, "0123456789");
    return count > 0 && count <= MAX_DIGITS && !digits[count] && (digits[0] != '0' || !text[1]);
}

static long long integer_at(const tk_grid_axis *axis, size_t i)
{
    return axis->texts      ? strtoll(axis->texts[i], NULL, 10)
           : axis->integers ? axis->integers[i]
                            : (long long)i;
}

static cursor cursor_on(const tk_grid_axis *axis)
{
    for (size_t i = 0; axis->texts && i < axis->length; i++)
        if (!is_whole(axis->texts[i]))
            return (cursor){.axis = axis};
    const long long first = integer_at(axis, 0);
    cursor c = {axis, .are_whole = true, .are_indices = first == 0 || first == 1, .to_index = 1};
    for (size_t i = 0; i < axis->length; i++) {
        const long long value = integer_at(axis, i);
        c.are_indices = c.are_indices && value == first + (long long)i;
        c.to_index &= value >= 0 && value < (long long)axis->length;
    }
    return c;
}

static void write_value(tk_text *key, const cursor *c)
{
    if (!c->are_whole) {
        tk_key_append(key, c->axis->texts[c->at], strlen(c->axis->texts[c->at]));
        return;
    }
    const long long value = integer_at(c->axis, c->at);
    if (value < 0)
        tk_text_append(key, "-", 1);
    const size_t bits = (size_t)(value + c->to_index);
    tk_key_append_number(key, value < 0 ? -bits : bits);
}

static void write_shown(tk_text *shown, const tk_observation_grid *grid, const cursor *cursors)
{
    tk_text_append(shown, grid->variable, strlen(grid->variable));
    for (size_t a = 0; a < grid->axis_count; a++) {
        const cursor *c = &cursors[a];
        const char *before = a ? "," : "[", *after = a + 1 == grid->axis_count ? "]" : "";
        if (c->axis->texts)
            tk_text_printf(shown, "%s%s%s", before, c->axis->texts[c->at], after);
        else
            tk_text_printf(shown, "%s%lld%s", before, integer_at(c->axis, c->at), after);
    }
}

static void write_keys(tk_text *keys, const tk_observation_grid *grid, const cursor *cursors,
                       const cursor *const *by_name)
{
    for (size_t key = 0; key < TK_KEY_COUNT; key++)
        tk_key_append_number(&keys[key], grid->ordinal);
    for (size_t a = 0; a < grid->axis_count; a++) {
        const char *name = by_name[a]->axis->name;
        tk_key_append(&keys[TK_KEY_NAME], name, strlen(name));
        write_value(&keys[TK_KEY_NAME], by_name[a]);
        write_value(&keys[TK_KEY_VALUES], &cursors[a]);
        tk_key_append_number(&keys[TK_KEY_PLACE], cursors[a].at + 1);
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const cursor *const *)a)->axis->name, (*(const cursor *const *)b)->axis->name);
}

bool tk_write_grid_labels(const tk_observation_grid *grid, tk_label_writer *writer)
{
    cursor cursors[TK_MAX_AXES];
    const cursor *by_name[TK_MAX_AXES];
    bool are_names = false;
    size_t n = 1;
    for (size_t a = 0; a < grid->axis_count; a++) {
        cursors[a] = cursor_on(&grid->axes[a]);
        by_name[a] = &cursors[a];
        are_names |= !cursors[a].are_indices;
        n *= grid->axes[a].length;
    }
    qsort(by_name, grid->axis_count, sizeof(const cursor *), compare_names);
    for (size_t i = 0; i < n; i++, tk_label_writer_next(writer)) {
        if (grid->shown)
            tk_text_append(&writer->shown, grid->shown[i], strlen(grid->shown[i]));
        else
            write_shown(&writer->shown, grid, cursors);
        write_keys(writer->keys, grid, cursors, by_name);
        for (size_t a = grid->axis_count; a-- > 0 && ++cursors[a].at == cursors[a].axis->length;)
            cursors[a].at = 0;
    }
    return are_names;
}
