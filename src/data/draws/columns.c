#include "data/draws/columns.h"

#include <ctype.h>
#include <string.h>

#include "base/suggest.h"

/* "y.2.3" and "y[2,3]" are the variable "y" with indices "2.3" and "2,3". */
typedef struct column_name {
    tk_field whole, variable, indices;
    size_t ordinal; /* of its variable among those chosen */
} column_name;

typedef struct header {
    size_t width;
    column_name *names;
    tk_arena *scratch;
} header;

static column_name split_name(tk_field cell)
{
    const char *start = cell.start, *end = start + cell.length, *cut = end;
    const char *bracket = cell.length && end[-1] == ']' ? memchr(start, '[', cell.length) : NULL;
    if (bracket)
        return (column_name){cell,
                             {start, (size_t)(bracket - start)},
                             {bracket + 1, (size_t)(end - bracket - 2)},
                             0};
    /* R's read.csv turns "y[2,3]" into "y.2.3.". */
    const char *last = end - (cell.length > 0 && end[-1] == '.');
    for (const char *at = last; at > start + 1;) {
        const char *digits_end = at;
        while (at > start + 1 && isdigit((unsigned char)at[-1]))
            at--;
        if (at == digits_end || at[-1] != '.')
            break;
        cut = --at;
    }
    return (column_name){cell,
                         {start, (size_t)(cut - start)},
                         {cut + (cut < end), cut < end ? (size_t)(last - cut - 1) : 0},
                         0};
}

bool tk_header_has(const tk_outline *outline, const char *name)
{
    if (!outline->header)
        return false;
    tk_fields cells = tk_fields_of(outline->header, outline->dialect.separator);
    for (tk_field cell; tk_fields_next(&cells, &cell);)
        if (tk_field_is(cell, name))
            return true;
    return false;
}

static void read_names(const tk_outline *outline, const header *h)
{
    for (size_t c = 0; c < h->width; c++)
        h->names[c] = split_name((tk_field){"", 0});
    if (!outline->header)
        return;
    tk_fields cells = tk_fields_of(outline->header, outline->dialect.separator);
    tk_field cell;
    for (size_t c = outline->header_is_short; c < h->width && tk_fields_next(&cells, &cell); c++)
        h->names[c] = split_name(cell);
}

static bool is_one_of(tk_field cell, const char *const *words)
{
    while (*words && !tk_field_is(cell, *words))
        words++;
    return *words != NULL;
}

static bool names_the_chain(tk_field name)
{
    static const char *const WORDS[] = {"chain", ".chain", "chain__", "chain_id", NULL};
    return is_one_of(name, WORDS);
}

static bool names_the_row(tk_field name)
{
    static const char *const WORDS[] = {"draw",       ".draw",  "draw__",    "iter",
                                        "iter__",     "index",  "iteration", ".iteration",
                                        "Unnamed: 0", "sample", NULL};
    return is_one_of(name, WORDS);
}

/* Stan's names differ by letter case, so another case counts only where none matches exactly. */
static size_t take_variable(const header *h, const char *variable, size_t ordinal,
                            tk_column_choice *columns)
{
    size_t found = 0;
    for (int exactly = 1; exactly >= 0 && found == 0; exactly--)
        for (size_t c = 0; c < h->width; c++) {
            const tk_field name = h->names[c].variable;
            if (!tk_field_is(name, variable) ||
                (exactly && memcmp(name.start, variable, name.length) != 0))
                continue;
            found++;
            if (columns->targets[c] == TK_COLUMN_UNUSED) {
                columns->targets[c] = (int32_t)columns->n++;
                h->names[c].ordinal = ordinal;
            }
        }
    return found;
}

static bool same_text(tk_field a, tk_field b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

static tokui_status refuse_variable(const header *h, const char *variable, bool requested,
                                    tokui_error *err)
{
    enum { MAX_OFFERED = 1000 };
    tk_suggest suggest = {.typed = variable};
    for (size_t c = 0; c < h->width && suggest.offered < MAX_OFFERED; c++) {
        const tk_field name = h->names[c].variable;
        /* Unless asked for by name, a scalar is not what the user is after. */
        if (name.length == 0 || (!requested && h->names[c].indices.length == 0) ||
            (c > 0 && same_text(name, h->names[c - 1].variable)) ||
            (name.length > 2 && memcmp(name.start + name.length - 2, "__", 2) == 0))
            continue;
        const char *copy = tk_arena_strndup(h->scratch, name.start, name.length);
        if (!copy)
            return tk_no_memory(err);
        tk_suggest_offer(&suggest, copy);
    }
    return tk_fail(err, TOKUI_EDATA, "there is no variable '%s'%s%s", variable,
                   requested ? ""
                             : " (name the pointwise log-likelihood with --var, or add it to the "
                               "model's generated quantities)",
                   tk_suggest_hint(&suggest));
}

static tokui_status take_requested(const header *h, const char *variables,
                                   tk_column_choice *columns, tokui_error *err)
{
    size_t count = 0;
    const char **names = tk_split_names(h->scratch, variables, &count);
    if (!names)
        return tk_no_memory(err);
    for (size_t v = 0; v < count; v++)
        if (take_variable(h, names[v], v, columns) == 0)
            return refuse_variable(h, names[v], true, err);
    return TOKUI_OK;
}

static void take_all(const tk_outline *outline, const header *h, tk_column_choice *columns)
{
    for (size_t c = 0; c < h->width; c++) {
        const tk_field name = h->names[c].whole;
        if (columns->targets[c] == TK_COLUMN_CHAIN || names_the_row(name) ||
            (c == 0 && outline->header && name.length == 0))
            continue;
        if (c == 0 && outline->first_counts_rows && h->width > 1)
            columns->guessed_row_numbers = true;
        else
            columns->targets[c] = (int32_t)columns->n++;
    }
}

/* Whether all indices are whole numbers, and whether any is 0. */
static bool scan_indices(tk_field indices, bool *has_zero)
{
    size_t digits = 0;
    bool zero = true;
    for (size_t i = 0; i <= indices.length; i++) {
        const char c = (char)(i < indices.length ? indices.start[i] : ',');
        if (isdigit((unsigned char)c)) {
            digits++;
            zero &= c == '0';
        } else if ((c == ',' || c == '.') && digits > 0 && digits < 10) {
            *has_zero |= zero;
            digits = 0;
            zero = true;
        } else if (c != ' ') {
            return false;
        }
    }
    return true;
}

static void write_indices(tk_text *key, const column_name *name, size_t shift)
{
    size_t index = 0;
    tk_key_append_number(key, name->ordinal);
    for (size_t i = 0; i <= name->indices.length; i++) {
        const char c = (char)(i < name->indices.length ? name->indices.start[i] : ',');
        if (isdigit((unsigned char)c)) {
            index = 10 * index + (size_t)(c - '0');
        } else if (c != ' ') {
            tk_key_append_number(key, index + shift);
            index = 0;
        }
    }
}

static tokui_status label(const header *h, const tk_column_choice *columns,
                          tk_observation_labels *labels, tokui_error *err)
{
    const column_name **chosen = TK_NEW(h->scratch, const column_name *, columns->n);
    bool indexed = true, from_zero = false;
    if (!chosen)
        return tk_no_memory(err);
    for (size_t c = 0; c < h->width; c++)
        if (columns->targets[c] >= 0) {
            chosen[columns->targets[c]] = &h->names[c];
            indexed &= scan_indices(h->names[c].indices, &from_zero);
        }
    /* Several variables that were taken without being named differ by their names alone. */
    for (size_t i = 1; i < columns->n; i++)
        indexed &= chosen[i]->ordinal != chosen[i - 1]->ordinal ||
                   same_text(chosen[i]->variable, chosen[i - 1]->variable);
    tk_label_writer writer = {0};
    for (size_t i = 0; i < columns->n; i++, tk_label_writer_next(&writer)) {
        const tk_field whole = chosen[i]->whole;
        if (!indexed) {
            tk_label_writer_name(&writer, whole.start, whole.length);
            continue;
        }
        tk_text_append(&writer.shown, whole.start, whole.length);
        write_indices(&writer.keys[TK_KEY_VALUES], chosen[i], from_zero);
        write_indices(&writer.keys[TK_KEY_PLACE], chosen[i], from_zero);
    }
    labels->are_names = !indexed;
    return tk_label_writer_finish(&writer, labels, err);
}

/* pandas' own column numbers say nothing about the observations. */
static bool merely_numbered(const tk_outline *outline, const header *h)
{
    double last = 0;
    return outline->header_is_numbers && tk_field_is_count(h->names[h->width - 1].whole, &last) &&
           last <= (double)h->width;
}

static tokui_status choose(const tk_outline *outline, const header *h, const char *variables,
                           bool is_stan, tk_column_choice *columns, tokui_error *err)
{
    read_names(outline, h);
    for (size_t c = 0; c < h->width; c++) {
        const bool chain = !columns->has_chain && names_the_chain(h->names[c].whole) &&
                           (!is_stan || !tk_field_is(h->names[c].whole, "chain"));
        columns->targets[c] = chain ? TK_COLUMN_CHAIN : TK_COLUMN_UNUSED;
        columns->has_chain |= chain;
    }
    if (variables && outline->header && !outline->header_is_numbers)
        return take_requested(h, variables, columns, err);
    if (take_variable(h, TK_DEFAULT_VARIABLE, 0, columns) > 0)
        return TOKUI_OK;
    if (is_stan)
        return refuse_variable(h, TK_DEFAULT_VARIABLE, false, err);
    take_all(outline, h, columns);
    return TOKUI_OK;
}

static void measure_runs(const tk_column_choice *columns)
{
    for (size_t c = columns->width; c-- > 0;) {
        const int32_t target = columns->targets[c];
        const bool goes_on =
            c + 1 < columns->width && columns->targets[c + 1] == target + (target >= 0);
        columns->runs[c] = goes_on ? columns->runs[c + 1] + 1 : 1;
    }
}

tokui_status tk_columns_choose(const tk_outline *outline, const char *variables, bool is_stan,
                               tk_arena *arena, tk_column_choice *columns,
                               tk_observation_labels *labels, tokui_error *err)
{
    TK_TRY(tk_matrix_check_shape(1, 1, outline->width, err));
    tk_arena scratch = {0};
    const header h = {outline->width, TK_NEW(&scratch, column_name, outline->width), &scratch};
    *columns = (tk_column_choice){.width = h.width,
                                  .targets = TK_NEW(arena, int32_t, h.width),
                                  .runs = TK_NEW(arena, int32_t, h.width)};
    tokui_status status = h.names && !arena->failed
                              ? choose(outline, &h, variables, is_stan, columns, err)
                              : tk_no_memory(err);
    if (status == TOKUI_OK)
        status = tk_matrix_check_shape(1, 1, columns->n, err);
    if (status == TOKUI_OK && labels && outline->header && !merely_numbered(outline, &h))
        status = label(&h, columns, labels, err);
    if (status == TOKUI_OK)
        measure_runs(columns);
    tk_arena_free(&scratch);
    return status;
}
