/* The free energy along a path from a reference to the posterior. */
#ifndef TK_SAMPLE_REFERENCE_PATH_H
#define TK_SAMPLE_REFERENCE_PATH_H

#include "sample/reference/proposals.h"
#include "sample/tempering/run.h"

enum { TK_MAX_PATH_RUNGS = 64 };

/* The chains of one rung between the ends. */
typedef struct tk_path_rung {
    tk_plan plan;
    tk_pool pool;
    tk_run run;
} tk_path_rung;

/* Starts as {0}, and must stay where it is. */
typedef struct tk_path {
    tk_arena arena;
    const tk_plan *plan;
    tk_model *tilted;       /* has the reference as its prior, and the ratio as its likelihood */
    tk_proposals proposals; /* the first end */
    tk_run *posterior;      /* the other */
    size_t count;           /* of the rungs between them, */
    tk_path_rung *rungs[TK_MAX_PATH_RUNGS];          /* which ascend */
    tk_tempered_draws ratios[TK_MAX_PATH_RUNGS + 2]; /* of the ends too */
    tk_estimate free_energy;
} tk_path;

/* Extends `posterior`, a run that has been started on a part of `pool` that is its alone, and adds
 * rungs, until the plan's precision is met and the run has mixed, or the budget is spent. The
 * reference has no wide share, and was not fitted to that run's draws. After TOKUI_ECANCELLED the
 * free energy is NaN or still holds. */
tokui_status tk_path_sample(tk_run *posterior, const tk_reference *reference, tk_pool *pool,
                            tk_path *path, tokui_error *err);

void tk_path_free(tk_path *path);

#endif
