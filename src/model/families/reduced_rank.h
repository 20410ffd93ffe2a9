/* Reduced rank regression, y = BAx + c + noise, shared by its density and its Gibbs sampler. */
#ifndef TK_MODEL_FAMILIES_REDUCED_RANK_H
#define TK_MODEL_FAMILIES_REDUCED_RANK_H

#include "model/families/parts/design.h"

/* w is A and B by rows, then c if there is an intercept, then unless the noise is known each
 * response's log precision. z is x followed by that intercept's 1. */
typedef struct tk_reduced_rank {
    tk_model base;
    size_t inputs, outputs, rank, width; /* `width` is z's */
    bool known_noise;
    tk_design design;
    tk_scaling *scalings; /* of the responses */
    double sd_a, sd_b;    /* of the priors; c's is B's */
    double *noise;        /* each variance if it is known, else its precision's Exponential rate */
    double log_prior_constant, log_unit;

    double *x, *y;   /* by column */
    double *factor;  /* the lower Cholesky factor of [z y]' [z y] */
    double *gram;    /* z' [z y], by column of [z y] */
    double *axes;    /* the eigenvectors of x' x, by row */
    double *lengths; /* its eigenvalues */
} tk_reduced_rank;

/* Pointers into one w, or one gradient. */
typedef struct tk_rank_parts {
    double *a, *b, *c, *log_precision;
} tk_rank_parts;

static inline tk_rank_parts tk_rank_parts_of(const tk_reduced_rank *self, const double *w)
{
    double *a = (double *)w, *b = a + self->rank * self->inputs,
           *c = b + self->outputs * self->rank;
    return (tk_rank_parts){a, b, c, c + (self->width > self->inputs ? self->outputs : 0)};
}

/* Doubles of scratch space that the functions here need. */
size_t tk_reduced_rank_scratch(const tk_reduced_rank *self);

/* Response j's sum of squared residuals. Leaves in `scratch` its coefficients on z, and then the
 * residuals rotated by the factor. */
double tk_reduced_rank_misfit(const tk_reduced_rank *self, const double *w, size_t j,
                              double *scratch);

/* The model's gibbs slot, which is valid at every beta. */
void tk_reduced_rank_gibbs(const tk_model *model, void *work, double beta, tk_random *random,
                           double *w);

#endif
