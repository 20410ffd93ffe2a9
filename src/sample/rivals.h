/* Looking for other modes than a known one. */
#ifndef TK_SAMPLE_RIVALS_H
#define TK_SAMPLE_RIVALS_H

#include "sample/maximize.h"

enum { TK_RIVAL_STARTS = 32 };

/* Climbs from draws of the prior, which must be proper. Sets `*is_alone` if most climbs end at the
 * posterior's `mode`, whose curvature is `axes`, and the rest too low to count even at `beta`. */
tokui_status tk_seek_rivals(const tk_model *model, const tk_maximum *mode, const tk_axes *axes,
                            double beta, const tk_random *random, tk_pool *pool, bool *is_alone,
                            tokui_error *err);

#endif
