/* A posterior's replicates, a draw at a time. */
#ifndef TK_STUDY_FIT_REPLICATOR_H
#define TK_STUDY_FIT_REPLICATOR_H

#include "study/fit/posterior.h"

/* Starts as {0}. Free its arena, after a failure too. */
typedef struct tk_replicator {
    tk_arena arena;
    const tokui_posterior *posterior;
    size_t n, block_count, block_rows;
    tk_model **blocks;
    void **works;
    double *drawn;
} tk_replicator;

/* For a table's rows, or if that is NULL the fitted ones. */
tokui_status tk_replicator_start(tk_replicator *self, const tokui_posterior *posterior,
                                 const tokui_table *table, tokui_error *err);

/* Fills in a run of n for each response. */
void tk_replicate(const tk_replicator *self, size_t draw, double *values);

#endif
