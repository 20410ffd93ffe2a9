/* From an empty ensemble to one that is tuned and in equilibrium. */
#ifndef TK_SAMPLE_TEMPERING_WARMUP_H
#define TK_SAMPLE_TEMPERING_WARMUP_H

#include "sample/tempering/ensemble.h"

/* What is already known of a target, for a ladder of one rung. */
typedef struct tk_start {
    const double *w; /* a point for each chain, where the density is not zero */
    const tk_metric *metric;
    double step;
    bool keep_metric;
} tk_start;

/* `start` may be NULL. Sets `scans` to the number that each chain took. */
tokui_status tk_warm_up(tk_ensemble *ensemble, const tk_start *start, size_t *scans,
                        tokui_error *err);

#endif
