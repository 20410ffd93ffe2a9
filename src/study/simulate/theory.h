/* Where a candidate's learning coefficient and multiplicity are decided. */
#ifndef TK_STUDY_SIMULATE_THEORY_H
#define TK_STUDY_SIMULATE_THEORY_H

#include "study/simulate/trial.h"

/* Whether the truth is a member of the candidate's family, for which the catalogue has a value. */
bool tk_nests_truth(const tk_trial_setup *setup, const tk_subject *subject, const tk_model *model);

/* `model` is the candidate on a data set, and `best` is what is known of its best parameter. Sizes
 * that have the same `best` share one call. */
tk_theory tk_theory_of(const tk_trial_setup *setup, const tk_subject *subject,
                       const tk_model *model, const tk_best *best, const tk_theory *by_algebra);

#endif
