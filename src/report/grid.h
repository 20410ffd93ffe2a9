/* Tables of text cells, and paragraphs, laid out for a terminal. */
#ifndef TK_REPORT_GRID_H
#define TK_REPORT_GRID_H

#include "base/arena.h"
#include "base/text.h"

enum { TK_LINE_WIDTH = 100, TK_GRID_COLUMNS = 24 };

/* A cell is a value and perhaps its error, which line up on the "±" between them. */
typedef struct tk_cell {
    const char *value, *error;
} tk_cell;

/* Starts as {.arena, .rows}. The first column holds the rows' names. Check the arena. */
typedef struct tk_grid {
    tk_arena *arena;
    size_t rows, columns;
    const char *titles[TK_GRID_COLUMNS];
    tk_cell *cells[TK_GRID_COLUMNS];
} tk_grid;

/* The new column's cells, to fill in; NULL if the arena fails. */
tk_cell *tk_grid_column(tk_grid *grid, const char *title);

/* "-" for NaN. No error shows where it is 0 or NaN; one too small to show is rounded up. */
tk_cell tk_cell_of(tk_arena *arena, double value, double error, int decimals);

/* A name that leaves no room for its numbers has a line of its own. Columns that do not fit even
 * so continue in a second table. */
void tk_grid_write(const tk_grid *grid, tk_text *text);

/* Appends each line of `paragraphs`, broken at spaces, with `indent` before its continuations. */
void tk_write_wrapped(const char *paragraphs, size_t indent, tk_text *text);

#endif
