/* Where to put the rungs of a path. */
#ifndef TK_LATENT_SPACING_H
#define TK_LATENT_SPACING_H

#include "base/error.h"
#include "criteria/mbar.h"

enum { TK_MAX_ANCHORED_RUNGS = 48 };

/* From the log ratios at `count` rungs from 0 to 1, which all have as many, sets new rungs that
 * overlap their neighbours equally, and their number. */
tokui_status tk_space_rungs(const tk_tempered_draws *rungs, size_t count, double *spaced,
                            size_t *spaced_count, tokui_error *err);

#endif
