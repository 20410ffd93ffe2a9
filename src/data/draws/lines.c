#include "data/draws/lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "data/cell.h"

enum {
    CHUNK = 1 << 20,
    OVERRUN = 32,
    LARGE_BATCH = 16 << 20, /* in bytes: past it, three rows are enough */
    MAX_LINES = 1 << 16,
    MAX_ERROR_BYTES = 47 /* of a spreadsheet's error */
};

bool tk_line_is_comment(const tk_line *line)
{
    if (line->start[0] != '#')
        return false;
    char cell[MAX_ERROR_BYTES + 1] = {0};
    const size_t length = (size_t)(line->end - line->start);
    memcpy(cell, line->start, length < MAX_ERROR_BYTES ? length : MAX_ERROR_BYTES);
    /* The separator may not be known yet, so any mark that no error holds ends the first cell. */
    char *at = cell + 1;
    while (*at && (isalnum((unsigned char)*at) || (unsigned char)*at >= 0x80 || strchr("/!?", *at)))
        at++;
    *at = '\0';
    return !tk_cell_is_spreadsheet_error(cell);
}

static tokui_status read_more(tk_lines *lines, tokui_error *err)
{
    const size_t needed = lines->filled + CHUNK + OVERRUN;
    if (needed > lines->capacity) {
        char *buffer = realloc(lines->buffer, 2 * needed);
        if (!buffer)
            return tk_no_memory(err);
        lines->buffer = buffer;
        lines->capacity = 2 * needed;
    }
    size_t got = 0;
    TK_TRY(tk_input_read(lines->input, lines->buffer + lines->filled, CHUNK, &got, err));
    lines->filled += got;
    lines->at_end = got < CHUNK;
    memset(lines->buffer + lines->filled, 0, OVERRUN);
    return TOKUI_OK;
}

/* Lines end with a bare carriage return only if there is no line feed in sight. */
static void find_ending(tk_lines *lines, size_t from)
{
    const size_t length = lines->filled - from;
    if (memchr(lines->buffer + from, '\n', length))
        lines->ending = '\n';
    else if (length > 1 && memchr(lines->buffer + from, '\r', length - !lines->at_end))
        lines->ending = '\r';
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\r' || c == '\x1A';
}

/* Until the buffer stops moving, a line is known by where it starts and ends. */
typedef struct tk_line_span {
    size_t start, end, number;
    bool unfinished;
} span;

static span trim(const tk_lines *lines, span line)
{
    static const char BYTE_ORDER_MARK[] = "\uFEFF";
    if (strncmp(lines->buffer + line.start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line.start += strlen(BYTE_ORDER_MARK);
    while (line.start < line.end && is_blank(lines->buffer[line.start]))
        line.start++;
    while (line.start < line.end && is_blank(lines->buffer[line.end - 1]))
        line.end--;
    return line;
}

/* Finds the end of the line that starts at `used`, reading on only if `may_read`. */
static tokui_status find_line(tk_lines *lines, bool may_read, span *line, bool *found,
                              tokui_error *err)
{
    for (size_t searched = lines->used;;) {
        if (!lines->ending && searched < lines->filled)
            find_ending(lines, searched - (searched > 0));
        const char *end =
            searched < lines->filled && lines->ending
                ? memchr(lines->buffer + searched, lines->ending, lines->filled - searched)
                : NULL;
        *found = end || (lines->at_end && lines->used < lines->filled);
        if (*found) {
            const size_t stop = end ? (size_t)(end - lines->buffer) : lines->filled;
            *line = trim(lines, (span){lines->used, stop, ++lines->lines_passed, !end});
            lines->used = stop + (end != NULL);
        }
        if (*found || lines->at_end || !may_read)
            return TOKUI_OK;
        TK_TRY(tk_check_line(lines->input->stream.name, lines->lines_passed + 1,
                             lines->filled - lines->used, err));
        searched = lines->filled;
        TK_TRY(read_more(lines, err));
    }
}

static void drop_used(tk_lines *lines)
{
    if (lines->used > 0)
        memmove(lines->buffer, lines->buffer + lines->used, lines->filled - lines->used + OVERRUN);
    lines->filled -= lines->used;
    lines->used = 0;
}

static tokui_status find_lines(tk_lines *lines, size_t least_rows, tokui_error *err)
{
    size_t rows = 0;
    for (bool found = true; found && lines->count < MAX_LINES;) {
        if (lines->count == 0 && lines->used > CHUNK)
            drop_used(lines);
        const size_t wanted = lines->used < LARGE_BATCH ? least_rows : 3;
        const bool may_read =
            lines->count == 0 || (rows < wanted && lines->used < TK_MAX_LINE_BYTES);
        span line;
        TK_TRY(find_line(lines, may_read, &line, &found, err));
        if (!found || line.start == line.end)
            continue;
        lines->spans[lines->count++] = line;
        rows += lines->buffer[line.start] != '#';
    }
    return TOKUI_OK;
}

tokui_status tk_lines_next(tk_lines *lines, size_t least_rows, tokui_error *err)
{
    if (!lines->batch) {
        lines->batch = TK_NEW(&lines->arena, tk_line, MAX_LINES);
        lines->spans = TK_NEW(&lines->arena, span, MAX_LINES);
    }
    if (lines->arena.failed)
        return tk_no_memory(err);
    drop_used(lines);
    lines->count = 0;
    TK_TRY(find_lines(lines, least_rows, err));
    for (size_t i = 0; i < lines->count; i++) {
        const span *line = &lines->spans[i];
        lines->batch[i] = (tk_line){lines->buffer + line->start, lines->buffer + line->end,
                                    line->number, line->unfinished};
    }
    return TOKUI_OK;
}

void tk_lines_free(tk_lines *lines)
{
    free(lines->buffer);
    tk_arena_free(&lines->arena);
    *lines = (tk_lines){0};
}
