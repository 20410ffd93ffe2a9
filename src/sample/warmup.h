/* From an empty ensemble to one that is tuned and in equilibrium. */
#ifndef TK_SAMPLE_WARMUP_H
#define TK_SAMPLE_WARMUP_H

#include "sample/ensemble.h"

/* Sets `scans` to the number that each chain took, and advances the progress by `share`. */
tokui_status tk_warm_up(tk_ensemble *ensemble, double share, size_t *scans, tokui_error *err);

#endif
