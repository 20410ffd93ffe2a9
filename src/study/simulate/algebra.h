/* The learning coefficient of a candidate that is a model file, from the exact algebra. */
#ifndef TK_STUDY_SIMULATE_ALGEBRA_H
#define TK_STUDY_SIMULATE_ALGEBRA_H

#include "study/simulate/trial.h"

/* `model` is the candidate on a data set. Lambda is NaN unless the truth is a model file too, and
 * the algebra finds it in the candidate within a few seconds' work. Fails only for lack of memory.
 */
tokui_status tk_theory_by_algebra(const tk_trial_setup *setup, const tk_subject *subject,
                                  const tk_model *model, tk_theory *theory, tokui_error *err);

#endif
