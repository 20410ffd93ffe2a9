/* A problem as a model for the sampler: the likelihood is exp(-n K), and the prior is the
 * problem's, on a cube around the point. K is computed from the formulas, without any algebra. */
#ifndef TK_STUDY_RLCT_POTENTIAL_H
#define TK_STUDY_RLCT_POTENTIAL_H

#include "model/model.h"
#include "theory/problem.h"

/* The model borrows the problem. */
tokui_status tk_potential_new(const tk_problem *problem, double n, double radius, tk_model **model,
                              tokui_error *err);

#endif
