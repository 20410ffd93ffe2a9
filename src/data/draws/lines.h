/* A text stream as batches of lines, so that threads can parse a batch together. */
#ifndef TK_DATA_DRAWS_LINES_H
#define TK_DATA_DRAWS_LINES_H

#include "base/arena.h"
#include "data/draws/input.h"

/* Never blank, and without its ending. At least 32 bytes can be read past `end`. */
typedef struct tk_line {
    const char *start, *end;
    size_t number;
    bool unfinished; /* the stream stops within it */
} tk_line;

/* It starts with #, and not as a spreadsheet's #N/A or #DIV/0! does. */
bool tk_line_is_comment(const tk_line *line);

/* Starts as {.input = input}. */
typedef struct tk_lines {
    tk_draws_input *input;
    tk_line *batch;
    size_t count;

    tk_arena arena;
    struct tk_line_span *spans;
    char *buffer;
    size_t capacity, filled, used, lines_passed;
    char ending; /* '\n' or '\r' */
    bool at_end;
} tk_lines;

/* Replaces the batch with the next; an empty one is the end. It holds `least_rows` lines that are
 * not comments, unless they are very long. */
tokui_status tk_lines_next(tk_lines *lines, size_t least_rows, tokui_error *err);

void tk_lines_free(tk_lines *lines);

#endif
