/* One data set from the truth, and what every candidate makes of it. */
#ifndef TK_STUDY_SIMULATE_TRIAL_H
#define TK_STUDY_SIMULATE_TRIAL_H

#include "base/pool.h"
#include "study/sbic/nested_files.h"
#include "study/setup/settings.h"
#include "study/simulate/best.h"
#include "study/simulate/measures.h"

/* What all trials share, read-only. */
typedef struct tk_trial_setup {
    tokui_experiment experiment;
    tokui_table *preset_design; /* or NULL */
    tk_settings settings;
    tk_subjects subjects;
    tk_truth truth;
    const tokui_simulation *result; /* for its sizes and each row's theory */
    tk_best *best;                  /* one a row */
    tk_nested_files nested_files;
    tk_pool *pool;
} tk_trial_setup;

static inline tk_best *tk_best_of(const tk_trial_setup *setup, size_t model, size_t size)
{
    return &setup->best[model * setup->result->size_count + size];
}

static inline bool tk_fits_exactly(const tk_trial_setup *setup, const tk_model *model)
{
    return setup->settings.automatic && setup->settings.options.beta == 1 &&
           model->type->conjugacy.closed_form;
}

/* A trial's data depend on the seed, n and `repeat` alone. */
tokui_status tk_trial_data(const tk_trial_setup *setup, size_t n, size_t repeat, tk_sample *data,
                           tokui_error *err);

/* Fills one outcome a candidate. One that the data defeat is left NaN, and the first such
 * candidate's error goes to `first_failure`, which may be NULL. */
tokui_status tk_trial_run(const tk_trial_setup *setup, size_t job, tk_outcome *outcomes,
                          tokui_error *first_failure, tokui_error *err);

/* A saved fit without an approximation error was measured against the truth. This moves it to the
 * best parameter, for which it draws the rows again but fits nothing. */
tokui_status tk_trial_complete(const tk_trial_setup *setup, size_t job, tk_outcome *outcomes,
                               tokui_error *err);

#endif
