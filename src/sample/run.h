/* A whole run of the sampler: warm-up, then draws until the plan is met or its budget spent. */
#ifndef TK_SAMPLE_RUN_H
#define TK_SAMPLE_RUN_H

#include "criteria/convergence.h"
#include "criteria/multistate.h"
#include "sample/ensemble.h"

/* The sampler's side of one kept draw. */
typedef struct tk_draw_record {
    tk_density density;
    double acceptance, energy;
    size_t depth, gradients;
    bool diverged;
} tk_draw_record;

typedef struct tk_run {
    tk_ensemble ensemble; /* as it stood at the end */
    size_t warmup, scans; /* in each chain */
    size_t kept, thin;    /* the top rung's draws in each chain, and the scans between them */
    double *w;            /* by chain, kept draw and coordinate */
    tk_draw_record *records;
    tk_tempered_draws *rungs; /* every scan's log-likelihoods */
    tk_multistate estimates;
    tk_convergence convergence; /* the worst among quantities that do not depend on labels */
    bool lagging;               /* some coordinate would mix with more draws */
} tk_run;

/* `model` and `plan` must outlive the run. Free it after a failure too. */
tokui_status tk_run_sampler(const tk_model *model, const tk_plan *plan, tk_pool *pool, tk_run *run,
                            tokui_error *err);
void tk_run_free(tk_run *run);

bool tk_has_mixed(const tk_convergence *found);
bool tk_run_has_free_energy(const tk_run *run);
bool tk_run_has_travelled(const tk_run *run);

#endif
