#include "report/stan_names.h"

#include <ctype.h>
#include <string.h>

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

/* How a run of names with two indices is laid out; `rows` is its length where it has only one. */
typedef struct shape {
    size_t rows, columns;
    bool by_row;
} shape;

static shape shape_of(const char *const *names, size_t count)
{
    const char *last = strrchr(names[0], ',');
    size_t leading = 1, trailing = 1;
    if (!last)
        return (shape){count, 0, false};
    while (leading < count && strncmp(names[leading], names[0], (size_t)(last - names[0]) + 1) == 0)
        leading++;
    while (trailing < count && strrchr(names[trailing], ',') &&
           strcmp(strrchr(names[trailing], ','), last) == 0)
        trailing++;
    if (leading > 1 && count % leading == 0)
        return (shape){count / leading, leading, true};
    return count % trailing == 0 && (trailing > 1 || count == 1)
               ? (shape){trailing, count / trailing, false}
               : (shape){count, 0, false};
}

tk_stan_column *tk_stan_columns(const char *const *names, size_t count, tk_arena *arena)
{
    tk_stan_column *columns = TK_NEW(arena, tk_stan_column, count);
    const char **stems = TK_NEW(arena, const char *, count);
    for (size_t first = 0, end = 1, variables = 0; first < count && !arena->failed; first = end++) {
        const size_t length = stem_length(names[first]);
        while (length > 0 && end < count && strncmp(names[end], names[first], length) == 0)
            end++;
        const char *stem =
            identifier(names[first], length ? length - 1 : strlen(names[first]), arena);
        while (stem && is_taken(stem, stems, variables))
            stem = tk_arena_printf(arena, "%s_%zu", stem, first + 1);
        if (!(stems[variables++] = stem))
            break;
        const shape found = shape_of(names + first, end - first);
        for (size_t at = 0; at < end - first; at++) {
            const size_t row = at % found.rows, column = at / found.rows;
            columns[first + at] = (tk_stan_column){
                first + (found.by_row ? row * found.columns + column : at),
                length == 0 ? stem
                : found.columns > 0
                    ? tk_arena_printf(arena, "%s.%zu.%zu", stem, row + 1, column + 1)
                    : tk_arena_printf(arena, "%s.%zu", stem, row + 1)};
        }
    }
    return columns;
}
