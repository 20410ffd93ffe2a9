/* The problem that a model file poses. */
#ifndef TK_STUDY_RLCT_MODEL_H
#define TK_STUDY_RLCT_MODEL_H

#include "theory/problem.h"

/* The truth is the model at the point `at`, which may be NULL. */
tokui_status tk_problem_of_model(const char *spec, const char *at, tk_arena *arena,
                                 tk_problem *problem, tokui_error *err);

#endif
