/* Rows as separate series. In time's order, each series' rows follow one another. */
#ifndef TK_MODEL_FAMILIES_SEQUENCES_H
#define TK_MODEL_FAMILIES_SEQUENCES_H

#include "data/table.h"

typedef struct tk_sequences {
    size_t count;
    size_t *starts;           /* count + 1 times */
    const char **names;       /* of each series; NULL without a column */
    size_t *row_at, *time_of; /* between times and places in the frame */
    size_t *of_time;          /* its series */
} tk_sequences;

/* By the values of the column `name`, or if that is NULL as one series. A row that the frame
 * repeats, for its weight, belongs to as many copies of its series. Sets the frame of the rows by
 * time. */
tokui_status tk_sequences_of(const tk_frame *frame, const char *name, tk_arena *arena,
                             tk_sequences *self, tk_frame *by_time, tokui_error *err);

/* For each series of `later`, the one of `earlier` that it goes on from, or SIZE_MAX. NULL if the
 * arena fails. */
size_t *tk_sequences_match(const tk_sequences *later, const tk_sequences *earlier, tk_arena *arena);

#endif
