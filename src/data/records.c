#include "data/records.h"

#include <csv.h>
#include <string.h>

#include "data/table.h"

typedef struct splitter {
    tk_records *records;
    tk_record open;
    bool has_content;
    size_t line;
} splitter;

/* `cell` is NULL where it is empty and not quoted. */
static void add_cell(void *cell, size_t length, void *context)
{
    splitter *self = context;
    tk_records *records = self->records;
    if (!cell && records->separator == ' ')
        return;
    if (self->open.width++ > TK_MAX_COLUMNS)
        return;
    size_t *offsets =
        tk_arena_grow(&records->arena, records->offsets, records->cell_count, sizeof *offsets);
    if (!offsets)
        return;
    records->offsets = offsets;
    offsets[records->cell_count++] = records->cells.length;
    tk_text_append(&records->cells, cell ? cell : "", length + 1);
    /* A lone "" is how a file of one column writes a missing value. */
    self->has_content |= length > 0 || (cell && records->separator == TK_NO_SEPARATOR);
}

static void end_record(int terminator, void *context)
{
    (void)terminator;
    splitter *self = context;
    tk_records *records = self->records;
    tk_record *items =
        tk_arena_grow(&records->arena, records->items, records->count, sizeof *items);
    if (items)
        records->items = items;
    if (items && self->has_content)
        items[records->count++] = self->open;
    else
        records->cell_count = self->open.first_cell;
    self->open = (tk_record){records->cell_count, 0, self->line + 1,
                             self->has_content ? 0 : self->open.empty_before + 1};
    self->has_content = false;
}

/* A quote inside a bare cell, as in a title or in 5" pipe, is plain text. Once a cell opens with a
 * quote, a stray one could swallow rows, and must be refused. */
static bool opens_quote(const char *line, size_t length, char separator)
{
    for (const char *at = line; (at = memchr(at, '"', length - (size_t)(at - line))); at++)
        if (at == line || at[-1] == separator)
            return true;
    return false;
}

static tokui_status feed(struct csv_parser *parser, splitter *self, const char *text,
                         const char *name, size_t most, tokui_error *err)
{
    const unsigned char plain = CSV_APPEND_NULL | CSV_EMPTY_IS_NULL | CSV_REPALL_NL;
    const unsigned char strict = plain | CSV_STRICT | CSV_STRICT_FINI;
    const tk_records *records = self->records;
    for (; *text && records->count < most; self->line++) {
        const size_t bare = strcspn(text, "\n"), length = bare + (text[bare] == '\n');
        const bool quoted =
            self->open.line < self->line || opens_quote(text, bare, records->separator);
        csv_set_opts(parser, quoted ? strict : plain);
        const bool whole = csv_parse(parser, text, length, add_cell, end_record, self) == length;
        if (records->arena.failed || records->cells.failed || csv_error(parser) > CSV_EPARSE)
            return tk_no_memory(err);
        if (!whole)
            return tk_fail(err, TOKUI_EDATA,
                           "%s, line %zu: a quote is not closed, or is not doubled inside a cell",
                           name, self->open.line);
        if (self->open.width > TK_MAX_COLUMNS ||
            (records->count > 0 && records->items[records->count - 1].width > TK_MAX_COLUMNS))
            return tk_fail(err, TOKUI_EDATA, "%s, line %zu: more than %d columns, the limit", name,
                           self->line, TK_MAX_COLUMNS);
        text += length;
    }
    csv_set_opts(parser, strict);
    if (csv_fini(parser, add_cell, end_record, self) != 0)
        return tk_fail(err, TOKUI_EDATA, "%s, line %zu: a quote is never closed", name,
                       self->open.line);
    if (records->arena.failed || records->cells.failed)
        return tk_no_memory(err);
    return TOKUI_OK;
}

tokui_status tk_records_split(const char *text, const char *name, char separator, size_t most,
                              tk_records *records, tokui_error *err)
{
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, 1 << 20);
    records->separator = separator;
    splitter self = {.records = records, .open.line = 1, .line = 1};
    const tokui_status status = feed(&parser, &self, text, name, most, err);
    csv_free(&parser);
    return status;
}

void tk_records_unmark(tk_records *records, size_t record)
{
    tk_record *item = &records->items[record];
    const char *cell = tk_records_cell(records, record, 0);
    if (cell[0] != '#')
        return;
    if (cell[1]) {
        records->offsets[item->first_cell] += 1 + strspn(cell + 1, " ");
    } else if (records->separator == ' ' && item->width > 1) {
        item->first_cell++;
        item->width--;
    }
}

void tk_records_free(tk_records *records)
{
    tk_text_free(&records->cells);
    tk_arena_free(&records->arena);
    *records = (tk_records){0};
}
