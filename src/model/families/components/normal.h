/* Normal responses, with any predictors. A row's cells are 1, the orthonormal predictors, and the
 * scaled responses. A full covariance is one regression of all the responses; any other has one
 * regression for each. */
#ifndef TK_MODEL_FAMILIES_COMPONENTS_NORMAL_H
#define TK_MODEL_FAMILIES_COMPONENTS_NORMAL_H

#include "model/families/components/emission.h"
#include "model/families/components/wishart.h"
#include "model/families/parts/design.h"
#include "simd/student.h"

typedef struct tk_normal {
    tk_emission base;
    tk_student shape; /* the sizes, and the form of the covariance */
    const tk_student_kernels *kernels;
    tk_design design;
    tk_scaling *scalings;
    double *log_sds;
    tk_wishart_prior *priors; /* of the forms */
} tk_normal;

/* The responses in one regression. */
static inline size_t tk_normal_unit(const tk_normal *self)
{
    return self->shape.covariance == TK_FULL ? self->shape.p : 1;
}

/* normal_prior.c: sets the scalings, the priors with their text, and any warnings. */
tokui_status tk_normal_choose_prior(tk_normal *self, const tk_emission_request *request,
                                    tokui_error *err);

/* normal_predictive.c: sets the size of the predictive's state, and fills that. */
void tk_normal_lay_out_predictive(tk_normal *self);
void tk_normal_reset(const tk_emission *base, const double *sums, double *scratch, double *state);

/* normal_missing.c, for a row that lacks some responses of a full covariance. `theta` and `sums`
 * start at one class's first feature of this emission. */

bool tk_normal_is_incomplete(const tk_normal *self, const double *cells);

/* What integrating the missing responses out adds to theta . features. */
double tk_normal_integrate(const tk_normal *self, const double *theta, const double *cells,
                           double *scratch);

/* Adds `weight` times their features: the expected ones, or those of a draw if `random` is given.
 */
void tk_normal_complete(const tk_normal *self, const double *theta, const double *cells,
                        double weight, tk_random *random, double *scratch, double *sums);

#endif
