/* A conjugate part of a model with hidden classes: parameters w, with natural parameters theta(w),
 * such that rows whose statistics sum to s have the likelihood exp(theta . s) and the posterior
 *   p(w | s) = p(w) exp(theta(w) . s) / M(s).
 * Given every row's class, a model's parts are independent. Sums need not be of whole rows. */
#ifndef TK_MODEL_FAMILIES_COMPONENTS_PART_H
#define TK_MODEL_FAMILIES_COMPONENTS_PART_H

#include "base/linalg.h"
#include "base/random.h"

typedef struct tk_part tk_part;

/* One point's expansion. Here and below, every array is that of the whole model. */
typedef struct tk_natural {
    double *theta;
    double *kept; /* what the gradient needs again */
    double *scratch;
} tk_natural;

typedef struct tk_part_type {
    /* Sets theta, and returns the log prior. */
    double (*expand)(const tk_part *part, const double *w, const tk_natural *at);

    /* The gradient of theta . sums + prior_power x log prior, after `expand`. */
    void (*gradient)(const tk_part *part, const double *w, const tk_natural *at, const double *sums,
                     double prior_power, double *gradient);

    /* log M; a draw from the posterior; and theta's mean under it. */
    double (*log_marginal)(const tk_part *part, const double *sums, double *scratch);
    void (*draw)(const tk_part *part, const double *sums, double *scratch, tk_random *random,
                 double *w);
    void (*mean_theta)(const tk_part *part, const double *sums, double *scratch, double *theta);

    /* Optional: as the model interface's widen_prior, after `expand`. */
    double (*widen_prior)(const tk_part *part, const double *w, const tk_natural *at,
                          double factor);
} tk_part_type;

#define TK_SHARED SIZE_MAX

struct tk_part {
    const tk_part_type *type;
    const void *prior;
    size_t owner;     /* its class, or TK_SHARED. The classes' like parts follow one another */
    size_t at, dim;   /* in w */
    size_t class_dim; /* of a shared part: the coordinates that each class has, which come first */
    bool is_of_classes; /* a Dirichlet whose levels are the classes */
    size_t kept_at;     /* of its dim + 1 numbers in `kept` */

    /* Its statistics are `runs` runs of `width`, which start at `first` and lie `stride` apart. */
    size_t first, runs, width, stride;
};

/* Their priors are a tk_simplex, a tk_gamma_prior and a tk_wishart_prior. */
extern const tk_part_type tk_dirichlet_part, tk_gamma_part, tk_wishart_part;

typedef struct tk_gamma_prior {
    double shape, rate;
} tk_gamma_prior;

static inline double tk_part_dot(const tk_part *part, const double *theta, const double *sums)
{
    double sum = 0;
    for (size_t run = 0, at = part->first; run < part->runs; run++, at += part->stride)
        sum += tk_dot(theta + at, sums + at, part->width);
    return sum;
}

#endif
