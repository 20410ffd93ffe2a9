#include "report/stan_names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MAX_AXES = 8, INDEX_BYTES = 24 };

/* The length of "z[" in "z[Harvard]", or 0 for a name without an index. */
static size_t stem_length(const char *name)
{
    const size_t length = strcspn(name, "[");
    return name[length] && name[strlen(name) - 1] == ']' ? length + 1 : 0;
}

/* Letters, digits and single underscores; a dot would start an index, and "__" ends Stan's own. */
static char *identifier(const char *name, size_t length, tk_arena *arena)
{
    char *safe = TK_NEW(arena, char, length + 2), *out = safe;
    for (size_t at = 0; safe && at < length; at++)
        if (isalnum((unsigned char)name[at]) || (unsigned char)name[at] >= 0x80)
            *out++ = name[at];
        else if (out > safe && out[-1] != '_')
            *out++ = '_';
    if (safe && out == safe)
        *out = 'v';
    return safe;
}

static bool is_taken(const char *stem, const char *const *stems, size_t count)
{
    for (size_t s = 0; s < count; s++)
        if (stems[s] && strcmp(stems[s], stem) == 0)
            return true;
    return strcmp(stem, "log_lik") == 0;
}

/* The elements of one variable. */
typedef struct variable {
    const char *const *names; /* of all the outputs */
    size_t *outputs;
    size_t count, stem_length;
} variable;

/* Which commas of an index part its axes. A level may have commas of its own. */
typedef enum parting { EVERY_COMMA, FIRST_COMMA, LAST_COMMA } parting;

typedef struct label {
    const char *text;
    size_t length;
} label;

/* Returns how many labels the index has, or 0 if too many. */
static size_t split_index(const variable *own, size_t element, parting way, label *labels)
{
    const char *at = own->names[own->outputs[element]] + own->stem_length;
    size_t rank = 0;
    for (; rank < MAX_AXES; rank++) {
        const bool is_rest = way != EVERY_COMMA && rank > 0;
        const char *comma = is_rest ? NULL : way == LAST_COMMA ? strrchr(at, ',') : strchr(at, ',');
        labels[rank] = (label){at, comma ? (size_t)(comma - at) : strlen(at)};
        if (!comma)
            return rank + 1;
        at = comma + 1;
    }
    return 0;
}

/* Element i is number i / strides[a] % lengths[a] along axis a. */
typedef struct grid {
    size_t rank, lengths[MAX_AXES], strides[MAX_AXES];
} grid;

static bool share_label(const variable *own, parting way, size_t axis, size_t i, size_t j)
{
    label a[MAX_AXES], b[MAX_AXES];
    const size_t rank = split_index(own, i, way, a);
    return split_index(own, j, way, b) == rank && axis < rank && a[axis].length == b[axis].length &&
           memcmp(a[axis].text, b[axis].text, a[axis].length) == 0;
}

/* Whether the elements fill a grid, whichever axis runs fastest. */
static bool find_grid(const variable *own, parting way, grid *found)
{
    label labels[MAX_AXES];
    size_t cells = 1;
    found->rank = split_index(own, 0, way, labels);
    for (size_t a = 0; a < found->rank && cells <= own->count; a++) {
        size_t stride = 1, length = 1;
        while (stride < own->count && share_label(own, way, a, 0, stride))
            stride++;
        while (length * stride < own->count && !share_label(own, way, a, 0, length * stride))
            length++;
        for (size_t i = 0; i < own->count; i++)
            if (!share_label(own, way, a, i, i / stride % length * stride))
                return false;
        found->strides[a] = stride;
        found->lengths[a] = length;
        cells *= length;
    }
    /* Each axis must start where a faster one has run its course. */
    size_t span = 1;
    for (size_t pass = 0; pass < found->rank && cells == own->count; pass++)
        for (size_t a = 0; a < found->rank; a++)
            span *= found->strides[a] == span ? found->lengths[a] : 1;
    return found->rank > 0 && span == own->count && cells == own->count;
}

static grid grid_of(const variable *own)
{
    grid found = {0};
    for (parting way = EVERY_COMMA; way <= LAST_COMMA; way++)
        if (find_grid(own, way, &found))
            return found;
    return (grid){1, {own->count}, {1}};
}

/* Stan's first axis runs fastest. */
static void add_columns(const variable *own, const char *stem, tk_arena *arena,
                        tk_stan_column *columns)
{
    const grid shape = own->stem_length > 0 ? grid_of(own) : (grid){0};
    for (size_t at = 0; at < own->count; at++) {
        char indices[MAX_AXES * INDEX_BYTES] = "";
        size_t element = 0, rest = at, used = 0;
        for (size_t a = 0; a < shape.rank; rest /= shape.lengths[a++]) {
            const size_t place = rest % shape.lengths[a];
            element += place * shape.strides[a];
            used += (size_t)snprintf(indices + used, sizeof indices - used, ".%zu", place + 1);
        }
        columns[at] =
            (tk_stan_column){own->outputs[element], tk_arena_printf(arena, "%s%s", stem, indices)};
    }
}

/* A variable's elements need not follow one another. */
static void gather(variable *own, size_t first, size_t count, bool *is_placed)
{
    const char *const *names = own->names;
    own->stem_length = stem_length(names[first]);
    own->count = 0;
    for (size_t p = first; p < (own->stem_length > 0 ? count : first + 1); p++)
        if (strncmp(names[p], names[first], own->stem_length) == 0 &&
            stem_length(names[p]) == own->stem_length) {
            own->outputs[own->count++] = p;
            is_placed[p] = true;
        }
}

tk_stan_column *tk_stan_columns(const char *const *names, size_t count, tk_arena *arena)
{
    tk_stan_column *columns = TK_NEW(arena, tk_stan_column, count);
    const char **stems = TK_NEW(arena, const char *, count);
    bool *is_placed = TK_NEW(arena, bool, count);
    variable own = {names, .outputs = TK_NEW(arena, size_t, count)};
    for (size_t first = 0, filled = 0, variables = 0; first < count && !arena->failed; first++) {
        if (is_placed[first])
            continue;
        gather(&own, first, count, is_placed);
        const char *stem = identifier(
            names[first], own.stem_length ? own.stem_length - 1 : strlen(names[first]), arena);
        while (stem && is_taken(stem, stems, variables))
            stem = tk_arena_printf(arena, "%s_%zu", stem, first + 1);
        if (!(stems[variables++] = stem))
            break;
        add_columns(&own, stem, arena, columns + filled);
        filled += own.count;
    }
    return columns;
}
