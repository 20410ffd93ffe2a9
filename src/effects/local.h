/* The mode of each group's local effects given the base, and the curvature there. */
#ifndef TK_EFFECTS_LOCAL_H
#define TK_EFFECTS_LOCAL_H

#include "effects/integrand.h"

/* Rounding spoils a gain past this in the last digits that matter, so a normal step is repeated. */
#define TK_LARGE_NEWTON_GAIN 1e7

/* A fall in density that rounding can explain, in proportion. */
#define TK_DENSITY_ROUNDING 1e-10

/* Moves `z` to the mode, to within `tolerance` nats in each group, and sets the joint log densities
 * and the inverse roots. `eta` and the derivatives follow the last step to first order, but
 * `log_lik` does not. A joint log density is -infinity where the group is impossible. */
void tk_local_modes(tk_integration *self, tk_span span, double tolerance);

/* Sets the curvature at `eta`, given the derivatives there. Does nothing for normal rows. */
void tk_set_curvature(tk_integration *self, size_t first, size_t end);

/* Sets the inverse roots from the curvature. */
void tk_local_factor(tk_integration *self, tk_span span);

/* Under the normal approximation, or with `of_prior` under the prior: the variance that the local
 * effects give each row's eta, and unless `covariances` is NULL its covariance with the effect of
 * each local term. Uses spare[0] and spare[1]. */
void tk_local_variances(tk_integration *self, tk_span span, bool of_prior, double *variances,
                        double *const *covariances);

/* The product of R^-1's diagonal, which is det(A)^(-1/2). */
double tk_local_volume(const tk_integration *self, size_t group);

/* Overwrite x with R^-1 x and with R'^-1 x. */
static inline void tk_whiten(const double *inverse_root, size_t dim, double *x)
{
    for (size_t a = dim; a-- > 0;) {
        double sum = 0;
        for (size_t b = 0; b <= a; b++)
            sum += inverse_root[a * dim + b] * x[b];
        x[a] = sum;
    }
}

static inline void tk_colour(const double *inverse_root, size_t dim, double *x)
{
    for (size_t a = 0; a < dim; a++) {
        double sum = 0;
        for (size_t b = a; b < dim; b++)
            sum += inverse_root[b * dim + a] * x[b];
        x[a] = sum;
    }
}

#endif
