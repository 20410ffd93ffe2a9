/* The factor model x ~ N(mean, W W' + Psi), with Psi the diagonal matrix of the uniquenesses. On
 * the scaled columns, w is W by factors, the log uniquenesses, and unless intercept=false the
 * means. */
#ifndef TK_MODEL_FAMILIES_FACTOR_FACTOR_H
#define TK_MODEL_FAMILIES_FACTOR_FACTOR_H

#include "model/families/parts/columns.h"
#include "simd/elementwise.h"

/* A uniqueness is InvGamma(1, this): most of a column's variance, or little, but seldom none. */
#define TK_UNIQUENESS_SCALE 0.1

/* The likelihood takes a smaller one as this, which keeps its rounding below 1e-8 a row. */
#define TK_MIN_UNIQUENESS 1e-8

/* Unless it says otherwise, a matrix here is held as runs of `stride`, which is p padded. */

/* Of the rows: their mean, and the mean of x x'. */
typedef struct tk_factor_moments {
    double *first, *second;
} tk_factor_moments;

typedef struct tk_incomplete_row {
    size_t row, count;
    size_t *missing; /* its columns */
    double *x;       /* with 0 in those */
} tk_incomplete_row;

typedef enum tk_rotation { TK_VARIMAX, TK_PROMAX, TK_UNROTATED } tk_rotation;

typedef struct tk_factors {
    tk_model base;
    size_t p, k, stride;
    bool has_means;
    tk_scaling *scalings;
    double prior_sd, log_prior_constant;
    double *log_units; /* each column's share of the log density's constant, and then their sum */
    const tk_elementwise_kernels *kernels;

    /* Here a missing cell counts as 0. */
    double *x; /* p runs of tk_padded(n), and then their squares */
    tk_factor_moments moments;
    size_t incomplete_count;
    tk_incomplete_row *incomplete;

    /* Once draws are aligned: the k x k varimax rotation, and the k runs of p that promax aims at.
     */
    tk_rotation rotation;
    double *turn, *target;
} tk_factors;

/* One thread's scratch space. With I + W' Psi^-1 W = L L' and A = Psi^-1 W L'^-1, the precision is
 * P = Psi^-1 - A A'. */
typedef struct tk_factor_work {
    double *inverses, *means;   /* the first are of the uniquenesses */
    double *root, *whitened;    /* L, which is k x k, and A by factors */
    double *precision;          /* P; only where rows are incomplete, as is the next */
    double *weighted_means;     /* P times the means */
    double log_normaliser;      /* of a whole row's density */
    tk_factor_moments expected; /* given the observed cells */
    double *y, *covariance;     /* of one row's missing cells given the rest */
    double *scratch;
} tk_factor_work;

static inline tk_factor_moments tk_factor_moments_new(const tk_factors *self, tk_arena *arena)
{
    double *block = TK_NEW(arena, double, (self->p + 1) * self->stride);
    return (tk_factor_moments){block, block ? block + self->stride : NULL};
}

static inline double tk_factor_mean(const tk_factors *self, const double *w, size_t i)
{
    return self->has_means ? w[self->p * (self->k + 1) + i] : 0;
}

/* likelihood.c */

/* Of a gradient, in rough nanoseconds. */
double tk_factor_cost(const tk_factors *self);

/* Sets the work's matrices. False where w is past the range of doubles. */
bool tk_factor_expand(const tk_factors *self, const double *w, tk_factor_work *work);

void *tk_factor_work_new(const tk_model *model, tk_arena *arena);
bool tk_factor_evaluate(const tk_model *model, void *scratch, const double *w, tk_powers powers,
                        tk_density *density, double *gradient);
bool tk_factor_pointwise(const tk_model *model, void *scratch, const double *w, size_t first,
                         size_t count, double *log_lik);

/* missing.c. Each follows tk_factor_expand. */

/* What integrating its missing cells adds to a row's log density at 0 in their place. Leaves their
 * mean in the work's `y`, and with `with_covariance` their covariance too. */
double tk_factor_integrate(const tk_factors *self, const tk_incomplete_row *row,
                           bool with_covariance, tk_factor_work *work);

/* The sum of that over the rows. With `with_moments` it sets the work's expected moments. */
double tk_factor_integrate_rows(const tk_factors *self, bool with_moments, tk_factor_work *work);

/* rotation.c and triangular.c: slots of the model interface. */

tokui_status tk_factor_align(tk_model *model, double *w, size_t count, tokui_error *err);
void tk_factor_outputs(const tk_model *model, void *work, const double *w, double *values);
void tk_factor_scores(const tk_model *model, void *scratch, const double *w, double *means,
                      double *variances);
tokui_status tk_factor_identify(const tk_model *model, const double *w, tk_model **twin,
                                tokui_error *err);

#endif
