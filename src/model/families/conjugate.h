/* Linear regression with normal noise and a conjugate prior, where everything has a closed form.
 * On the scaled response, with precision s and m coefficients a, the prior is proportional to
 * s^(shape - 1 + m/2) exp(-s (rate + tau |a|^2 / 2)). It is proper where shape > 0. */
#ifndef TK_MODEL_FAMILIES_CONJUGATE_H
#define TK_MODEL_FAMILIES_CONJUGATE_H

#include "model/families/parts/design.h"

typedef struct tk_conjugate tk_conjugate;

struct tk_conjugate {
    tk_model base; /* w is a, then log s */
    size_t m;
    double shape, rate, tau;
    double pilot_variance; /* of the default prior, in the units of the response */
    const char *basis_words;
    tk_scaling scaling; /* of the response */

    /* Sets `design` from `basis`, and with the responses `y`, unscaled; and any of the fields that
     * follow those. */
    tokui_status (*read)(tk_conjugate *self, const tk_frame *frame, bool with_responses,
                         tokui_error *err);
    const void *basis;
    const tk_design *predictors; /* where the design is of a formula; else NULL */
    double *to_raw; /* m x m, from a to the coefficients that users see; NULL if they are a */
    const double
        *raw_centre; /* those at a = 0; NULL where that is the response's centre, then 0s */

    /* The column's value at this one of a response that is a function of it; or NULL. */
    double (*restore)(const tk_conjugate *self, double response);
    /* With `restore`, the column's tail index at this sd of the noise. */
    double (*tail_index)(const tk_conjugate *self, double sd);

    double *design, *y;   /* n rows of m, and n */
    double *offset;       /* known parts of the means, which y is without; or NULL */
    double *log_jacobian; /* of such a function; or NULL */
    double total_log_jacobian;
    double *factor; /* the lower Cholesky factor of [X y]' [X y] */
};

static inline double tk_conjugate_jacobian(const tk_conjugate *self, size_t row)
{
    return self->log_jacobian ? self->log_jacobian[row] : 0;
}

/* Set the fields above `design`, name the coefficients, then call tk_conjugate_complete; that reads
 * the rows unless `design` is set. Free the model after a failure too. */
tokui_status tk_conjugate_start(const tk_columns *columns, const tk_frame *frame,
                                tk_conjugate **self, tokui_error *err);
tokui_status tk_conjugate_complete(tk_conjugate *self, const tk_frame *frame, tokui_error *err);

/* The default prior, for a design with columns of mean square 1 and a standardised response:
 * the noise variance is near `pilot_variance`, and there each coefficient is N(0, 1). */
void tk_conjugate_default_prior(tk_conjugate *self, double pilot_variance, const char *basis);

/* NULL if the model is of another kind. */
const tk_conjugate *tk_conjugate_of(const tk_model *model);

/* The model's conjugacy table. */
tokui_status tk_conjugate_closed_form(const tk_model *model, double wbic_beta,
                                      tk_closed_form *exact, tokui_error *err);
tokui_status tk_conjugate_predict(const tk_model *model, const tk_model *rebound,
                                  double *log_density, tokui_error *err);
tokui_status tk_conjugate_predict_in_order(const tk_model *model, size_t first, double *log_density,
                                           tokui_error *err);
tokui_status tk_conjugate_draw(const tk_model *model, size_t count, tk_random *random, double *w,
                               tokui_error *err);

#endif
