/* Delimited text split into records of cells. Private to the table's reader. */
#ifndef TK_DATA_RECORDS_H
#define TK_DATA_RECORDS_H

#include "base/arena.h"
#include "base/text.h"

/* A separator that no text holds, for a file of one column. */
#define TK_NO_SEPARATOR '\x1f'

typedef struct tk_record {
    size_t first_cell, width, line;
    size_t empty_before; /* the records left out since the last */
} tk_record;

/* Starts as {0}. Records whose cells are all empty are left out. */
typedef struct tk_records {
    tk_arena arena;
    tk_text cells;
    size_t *offsets, cell_count;
    tk_record *items;
    size_t count;
    char separator;
} tk_records;

/* Splits text whose lines end in "\n", stopping after `most` records. A space as `separator` stands
 * for any run of blanks. */
tokui_status tk_records_split(const char *text, const char *name, char separator, size_t most,
                              tk_records *records, tokui_error *err);
void tk_records_free(tk_records *records);

/* Takes the # of a comment off the record's start, if it has one, as NumPy puts before a header. */
void tk_records_unmark(tk_records *records, size_t record);

/* Empty past the record's end. */
static inline const char *tk_records_cell(const tk_records *records, size_t record, size_t column)
{
    const tk_record *item = &records->items[record];
    return column < item->width ? records->cells.data + records->offsets[item->first_cell + column]
                                : "";
}

#endif
