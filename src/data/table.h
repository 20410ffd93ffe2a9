/* Looking into a table: its columns by name, and their cells as numbers or levels. */
#ifndef TK_DATA_TABLE_H
#define TK_DATA_TABLE_H

#include "base/arena.h"
#include "base/text.h"
#include "tokui/table.h"

enum { TK_MAX_ROWS = 50000000, TK_MAX_COLUMNS = 10000 };

/* Either numbers, or text cells as offsets into the table's `cells`. */
typedef struct tk_column {
    const char *name;
    const char *above; /* the cell over its name, in what was taken as a title; or NULL */
    double *numbers;
    size_t *offsets;
    const char **levels; /* in order, where a caller declared the column a factor */
    size_t level_count;
    bool is_typed;   /* a caller declared it text, so digits in it are labels */
    bool is_logical; /* a caller declared its numbers true and false */
    bool keeps_none; /* it holds labels, of which None is one */
    bool is_index;   /* row names that R or pandas wrote, which `.` leaves out */
} tk_column;

struct tokui_table {
    tk_arena arena;
    const char *name;
    size_t rows, width;
    tk_column *columns;
    tk_text cells;        /* NUL-terminated strings, end to end */
    size_t *lines;        /* each row's line in the file, or NULL */
    size_t *empty_before; /* the empty rows of the file above each; NULL where there are none */
    size_t header_line;   /* where lines above the header were taken as a title, else 0 */
    char decimal;         /* '.' or ',' where it is known, else 0 */
    char separator;       /* 0 unless it was read from a file */
    const char *missing;  /* the user's marks of a missing cell, between commas; or NULL */
    bool keeps_rows;      /* its command has no --drop-missing to suggest */
};

/* Some rows of a table, in order. */
typedef struct tk_frame {
    const tokui_table *table;
    const size_t *rows; /* NULL means the first n */
    size_t n;
} tk_frame;

static inline tk_frame tk_frame_whole(const tokui_table *table)
{
    return (tk_frame){.table = table, .n = table->rows};
}

static inline size_t tk_frame_row(const tk_frame *frame, size_t i)
{
    return frame->rows ? frame->rows[i] : i;
}

/* Refuses to hold `width` numbers for each of too many rows. `what` names them, in the plural. */
tokui_status tk_check_values(size_t rows, size_t width, const char *what, tokui_error *err);

/* A copy that borrows from a table of one column, and has a missing cell for each empty row that
 * was left out. Check the arena. */
const tokui_table *tk_table_with_empty_rows(const tokui_table *table, tk_arena *arena);

/* Finds a column by its name, or failing that in another letter case. The error suggests the
 * nearest name. */
tokui_status tk_table_find(const tokui_table *table, const char *name, size_t *column,
                           tokui_error *err);

/* The cell's text, or NULL in a column of numbers. */
const char *tk_table_cell(const tokui_table *table, size_t row, size_t column);

/* Puts "cars.csv, line 7, column 'dist': " before the message in `err`. */
void tk_table_blame(const tokui_table *table, size_t row, size_t column, tokui_error *err);

bool tk_table_is_missing(const tokui_table *table, size_t row, size_t column);

/* The rows whose cell in a column is not missing. Their list is a block of the arena. */
tokui_status tk_frame_observed(const tk_frame *frame, size_t column, tk_arena *arena,
                               tk_frame *observed, tokui_error *err);

/* Whether the text, which may be NULL, is one of the user's marks. */
bool tk_table_is_declared_missing(const tokui_table *table, const char *cell);

/* Whether a missing cell is a word among labels, which might have been meant as one. */
bool tk_table_may_be_level(const tokui_table *table, size_t row, size_t column);

/* Once a column of text is filled, decides what None means in it. */
void tk_table_settle_none(tokui_table *table, size_t column);

/* Whether it is a factor: declared so, or text other than numbers, dates, amounts and yes/no. */
bool tk_table_holds_labels(const tokui_table *table, size_t column);

/* Whether it holds labels, or yes and no in words. */
bool tk_table_holds_words(const tokui_table *table, size_t column);

/* Whether most cells that are not missing are numbers. */
bool tk_table_is_numeric(const tokui_table *table, size_t column);

/* Sets `unusable` for each row whose cell is missing, or is not a number in a numeric column. */
void tk_table_mark_unusable(const tokui_table *table, size_t column, bool *unusable);

/* One finite number a row, followed by zeros up to tk_padded(n). Yes/no and true/false are 1/0,
 * dates are days, and an amount is its number.
 * Fails, naming the line, on any other cell. */
tokui_status tk_frame_numbers(const tk_frame *frame, size_t column, tk_arena *arena,
                              double **values, tokui_error *err);

/* A column's distinct values: ascending if all are numbers, each spelt in one way; else in order of
 * first appearance. */
typedef struct tk_levels {
    size_t count;
    const char **names;
    size_t *codes; /* one a row, from 0 */
} tk_levels;

/* With `known`, keeps its levels and fails on a cell that is none of them. */
tokui_status tk_frame_levels(const tk_frame *frame, size_t column, const tk_levels *known,
                             tk_arena *arena, tk_levels *levels, tokui_error *err);

/* A column; or with `count` above 0, the combinations of several, such as "north:2". */
typedef struct tk_grouping {
    const char *name;
    size_t count;
    const char *const *parts;
} tk_grouping;

/* tk_frame_levels of a grouping. With `may_add`, levels that are not known follow those that are.
 */
tokui_status tk_frame_groups(const tk_frame *frame, const tk_grouping *grouping,
                             const tk_levels *known, bool may_add, tk_arena *arena,
                             tk_levels *levels, tokui_error *err);

/* The levels in use, without codes: as declared, else in an order that the rows' does not affect.
 */
tokui_status tk_sorted_levels(const tk_frame *frame, size_t column, tk_arena *arena,
                              tk_levels *levels, tokui_error *err);

/* A warning if two of the levels of n rows differ in case alone, or one stands in a single row;
 * else NULL. `place` says where they are. Check the arena. */
const char *tk_levels_warning(const tk_levels *levels, size_t n, const char *place,
                              tk_arena *arena);

#endif
