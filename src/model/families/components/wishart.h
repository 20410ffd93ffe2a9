/* Normal regressions that share one covariance, under their conjugate prior. */
#ifndef TK_MODEL_FAMILIES_COMPONENTS_WISHART_H
#define TK_MODEL_FAMILIES_COMPONENTS_WISHART_H

#include "base/arena.h"
#include "model/families/components/part.h"

/* Each run of a part holds `regressions` regressions of u responses on q predictors, of which the
 * first is 1. Their statistics are the lower triangle, by rows, of v v' for v = (x, y). In w come
 * each one's coefficients B, a run of q for each response, and then the lower triangle of the
 * precision's Cholesky factor L, with logs on its diagonal. */
typedef struct tk_wishart_prior {
    size_t q, u, regressions;
    double kappa, freedom;
    const double *means;   /* of the intercepts: u for each regression */
    const double *scatter; /* Psi, u x u; where the variance is known, u is 1 and this is it */
    bool is_known;
    double log_normaliser; /* from tk_wishart_complete */
} tk_wishart_prior;

static inline size_t tk_triangle(size_t side)
{
    return side * (side + 1) / 2;
}

/* The doubles of scratch space that a part needs. */
size_t tk_wishart_scratch(const tk_wishart_prior *prior);

void tk_wishart_complete(tk_wishart_prior *prior, double *scratch);

/* One regression's posterior, in scratch space. */
typedef struct tk_regression_posterior {
    double *root;         /* the Cholesky factor of Lambda, q x q */
    double *coefficients; /* their mean, as in w */
} tk_regression_posterior;

/* Of regression number `index`, counted over the part's runs. */
tk_regression_posterior tk_wishart_regression(const tk_part *part, const double *sums, size_t index,
                                              double *scratch);

/* Sets the lower triangle of the posterior's Psi, u x u, and returns its degrees of freedom. */
double tk_wishart_scatter(const tk_part *part, const double *sums, double *scratch,
                          double *scatter);

/* L as a square, after `expand`. */
void tk_wishart_factor(const tk_part *part, const tk_natural *at, double *lower);

#endif
