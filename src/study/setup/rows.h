/* The rows of a table that a study's candidates all describe. */
#ifndef TK_STUDY_SETUP_ROWS_H
#define TK_STUDY_SETUP_ROWS_H

#include "study/setup/candidates.h"

/* Rows that were dropped on request; and responses in rows that have no other, and so say nothing.
 */
typedef struct tk_left_out {
    size_t dropped_rows, missing_cells;
} tk_left_out;

/* Of the candidates' own table or another. With `drop_missing` they leave out each row that any
 * candidate cannot use. A row with a frequency weight comes that many times running. */
tokui_status tk_rows_for(const tk_candidates *candidates, const tokui_table *table,
                         bool drop_missing, tk_arena *arena, tk_frame *frame, tk_left_out *left_out,
                         tokui_error *err);

/* The table; or for a series in a file of one column, a copy with its empty lines as rows. NULL if
 * the arena fails. */
static inline const tokui_table *tk_with_gaps(const tokui_table *table, bool is_series,
                                              tk_arena *arena)
{
    return is_series && table->width == 1 && table->empty_before
               ? tk_table_with_empty_rows(table, arena)
               : table;
}

#endif
