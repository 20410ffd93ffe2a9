/* One data set from the truth, and what every candidate makes of it. */
#ifndef TK_STUDY_SIMULATE_TRIAL_H
#define TK_STUDY_SIMULATE_TRIAL_H

#include "base/pool.h"
#include "study/settings.h"
#include "study/simulate/simulation.h"
#include "study/simulate/truth.h"

/* What all trials share, read-only. */
typedef struct tk_bench {
    tokui_experiment experiment;
    tk_settings settings;
    tk_subjects subjects;
    tk_truth truth;
    const tk_theory *theory; /* one a candidate */
    tk_pool *pool;
} tk_bench;

/* A trial's data depend on the seed, n and `repeat` alone. */
tokui_status tk_trial_data(const tk_bench *bench, size_t n, size_t repeat, tk_sample *data,
                           tokui_error *err);

/* Fills one outcome a candidate. One that the data defeat is left NaN, and the first such
 * candidate's error goes to `excuse`, which may be NULL. */
tokui_status tk_trial_run(const tk_bench *bench, size_t n, size_t repeat, tk_outcome *outcomes,
                          tokui_error *excuse, tokui_error *err);

#endif
