/* A posterior's mode with the curvature there. */
#ifndef TK_SAMPLE_OPTIMIZE_MODE_H
#define TK_SAMPLE_OPTIMIZE_MODE_H

#include "sample/optimize/maximize.h"

/* The curvature is a dense matrix. */
enum { TK_MAX_MODE_DIM = 300 };

typedef struct tk_mode {
    double *w;       /* NULL where none was found at which the density curves down every way */
    double *highest; /* the highest point that was reached, even so */
    double log_density;
    tk_axes axes;
} tk_mode;

/* Of prior x likelihood^beta, on the model's surrogate if it has one. Climbs from `near` under its
 * axes, or if that is NULL from the model's start. The result lives in `arena`. */
tokui_status tk_mode_find(const tk_model *model, double beta, const tk_mode *near, tk_pool *pool,
                          tk_arena *arena, tk_mode *mode, tokui_error *err);

/* Only a rough climb, which sets `highest`. */
tokui_status tk_mode_approach(const tk_model *model, tk_pool *pool, tk_arena *arena, tk_mode *mode,
                              tokui_error *err);

#endif
