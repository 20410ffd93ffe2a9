/* Sampling a posterior of many rows and one mode by proposals from its normal approximation, which
 * takes one evaluation a draw and no ladder from the prior. A share of Student's t in the proposal
 * bounds the importance ratios where the tails fall at least exponentially, as log-concave ones do.
 */
#ifndef TK_SAMPLE_LAPLACE_H
#define TK_SAMPLE_LAPLACE_H

#include "criteria/multistate.h"
#include "sample/curvature.h"
#include "sample/plan.h"

typedef struct tk_laplace {
    double *mode; /* NULL where the approximation is not close enough to serve */
    tk_axes axes;
    tk_estimate free_energy; /* by importance sampling */
} tk_laplace;

/* Whether it is worth trying. */
bool tk_laplace_applies(const tk_model *model, const tk_plan *plan);

tokui_status tk_laplace_fit(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                            tk_arena *arena, tk_laplace *laplace, tokui_error *err);

/* A draw from the proposal for inverse temperature `beta`, and its log density at `w`. */
void tk_laplace_draw(const tk_laplace *laplace, double beta, tk_random *random, double *w);
double tk_laplace_log_density(const tk_laplace *laplace, double beta, const double *w);

#endif
