/* All that comes before the first trial. */
#ifndef TK_STUDY_SIMULATE_SETUP_H
#define TK_STUDY_SIMULATE_SETUP_H

#include "study/simulate/trial.h"

enum { TK_MAX_FITS = 2000000, TK_MAX_SIZES = 100 };

/* Checks the experiment, makes the truth, and fills in all of the result but its outcomes. The
 * setup starts as {0}, and lives in `arena` but for its pool and the truth's model. */
tokui_status tk_simulation_set_up(const tokui_experiment *experiment, const tokui_options *options,
                                  tk_arena *arena, tk_trial_setup *setup, tokui_simulation *result,
                                  tokui_error *err);

/* After a failure too, and before the result is freed. */
void tk_trial_setup_free(tk_trial_setup *setup);

#endif
