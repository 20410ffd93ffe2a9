#include "report/grid.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "report/number.h"

enum { GAP = 2, PLUS_MINUS = 3 };

typedef struct widths {
    size_t value, error, whole;
} widths;

tk_cell *tk_grid_column(tk_grid *grid, const char *title)
{
    tk_cell *cells = TK_NEW(grid->arena, tk_cell, grid->rows);
    if (cells && grid->columns < TK_GRID_COLUMNS) {
        grid->titles[grid->columns] = title;
        grid->cells[grid->columns++] = cells;
    }
    return cells;
}

static const char *format(tk_arena *arena, double value, int decimals)
{
    if (!isfinite(value))
        return tk_arena_strdup(arena, tk_numeral_of(value, 0).text);
    if (fabs(value) >= 1e10 || decimals > 8 || decimals < 0)
        return tk_arena_printf(arena, "%.3e", value);
    const bool rounds_to_zero = fabs(value) < 0.5 * pow(10, -decimals);
    return tk_arena_printf(arena, "%.*f", decimals, rounds_to_zero ? 0 : value);
}

tk_cell tk_cell_of(tk_arena *arena, double value, double error, int decimals)
{
    if (isnan(value))
        return (tk_cell){"-", NULL};
    const double least = decimals >= 0 && decimals <= 8 ? pow(10, -decimals) : 0;
    return (tk_cell){format(arena, value, decimals),
                     error > 0 ? format(arena, fmax(error, least), decimals) : NULL};
}

static widths measure(const tk_grid *grid, size_t column)
{
    widths found = {0};
    for (size_t r = 0; r < grid->rows; r++) {
        const tk_cell *cell = &grid->cells[column][r];
        found.value = tk_max_size(found.value, tk_string_width(cell->value));
        found.error =
            tk_max_size(found.error, cell->error ? PLUS_MINUS + tk_string_width(cell->error) : 0);
    }
    found.whole = tk_max_size(found.value + found.error, tk_string_width(grid->titles[column]));
    return found;
}

/* Control characters in users' names would move the cursor, or worse. */
static void append_visible(tk_text *text, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length; at++)
        tk_text_append(text, (unsigned char)bytes[at] < ' ' || bytes[at] == 127 ? "?" : bytes + at,
                       1);
}

/* Row `rows` is the titles. */
static void write_row(const tk_grid *grid, const widths *sizes, size_t row, size_t from, size_t to,
                      tk_text *text)
{
    const bool is_title = row == grid->rows;
    const char *name = is_title ? grid->titles[0] : grid->cells[0][row].value;
    const bool is_apart = tk_string_width(name) > sizes[0].whole;
    append_visible(text, name, name ? strlen(name) : 0);
    tk_text_append(text, "\n", is_apart);
    size_t owed = sizes[0].whole - (is_apart ? 0 : tk_string_width(name));
    for (size_t c = from; c < to; c++) {
        const tk_cell cell = is_title ? (tk_cell){grid->titles[c], NULL} : grid->cells[c][row];
        const size_t after = is_title ? 0 : sizes[c].error;
        owed += GAP + sizes[c].whole - after - tk_string_width(cell.value);
        tk_text_printf(text, "%*s%s", (int)owed, "", cell.value ? cell.value : "");
        owed = cell.error ? 0 : after;
        if (cell.error)
            tk_text_printf(text, " ± %*s", (int)(after - PLUS_MINUS), cell.error);
    }
    tk_text_append(text, "\n", 1);
}

void tk_grid_write(const tk_grid *grid, tk_text *text)
{
    widths sizes[TK_GRID_COLUMNS] = {{0}};
    for (size_t c = 0; c < grid->columns; c++)
        sizes[c] = measure(grid, c);
    size_t numbers = 0;
    for (size_t c = 1; c < grid->columns; c++)
        numbers += GAP + sizes[c].whole;
    if (numbers < TK_LINE_WIDTH)
        sizes[0].whole = tk_min_size(sizes[0].whole, TK_LINE_WIDTH - numbers);
    for (size_t from = 1, to = 1; from < grid->columns; from = to) {
        size_t used = sizes[0].whole;
        while (to < grid->columns && (to == from || used + GAP + sizes[to].whole <= TK_LINE_WIDTH))
            used += GAP + sizes[to++].whole;
        tk_text_append(text, "\n", from > 1);
        write_row(grid, sizes, grid->rows, from, to, text);
        for (size_t r = 0; r < grid->rows; r++)
            write_row(grid, sizes, r, from, to, text);
    }
}

void tk_write_wrapped(const char *paragraphs, size_t indent, tk_text *text)
{
    size_t used = 0;
    for (const char *at = paragraphs; *at;) {
        const size_t blanks = strspn(at, " "), length = strcspn(at + blanks, " \n");
        const size_t width = tk_display_width(at + blanks, length);
        if (used > indent && used + blanks + width > TK_LINE_WIDTH) {
            tk_text_printf(text, "\n%*s", (int)indent, "");
            used = indent;
        } else {
            tk_text_append(text, at, blanks);
            used += blanks;
        }
        append_visible(text, at + blanks, length);
        used += width;
        at += blanks + length;
        if (*at == '\n') {
            tk_text_append(text, at++, 1);
            used = 0;
        }
    }
}
