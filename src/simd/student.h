/* The predictive densities of normal classes under their conjugate prior, as rows come and go. */
#ifndef TK_SIMD_STUDENT_H
#define TK_SIMD_STUDENT_H

#include <stdbool.h>

#include "simd/isa.h"

enum { TK_MAX_FULL_RESPONSES = 30, TK_MAX_STUDENT_RESPONSES = 200, TK_MAX_STUDENT_PREDICTORS = 32 };

typedef enum tk_covariance { TK_FULL, TK_DIAGONAL, TK_SPHERICAL, TK_KNOWN } tk_covariance;

/* k classes, each a regression of p responses on q predictors. A row's cells are those predictors,
 * then the responses, with a vector's room after them. Unless the covariance is full, a response
 * may be NaN for missing; there, all or none are. */
typedef struct tk_student {
    tk_covariance covariance;
    bool is_shared; /* by the classes */
    size_t k, q, p;
} tk_student;

/* A state starts as zeros, and holds padded runs with a number for each response. First comes each
 * class's location: q runs of coefficients, then q x q of Lambda^-1. */
static inline size_t tk_student_location_at(const tk_student *shape, size_t label)
{
    return label * shape->q * (shape->q + 1) * tk_padded(shape->p);
}

/* Then come the scales. With G(nu) = Gamma((nu + 1) / 2) / Gamma(nu / 2), a full one is these four
 * in a vector's room, and p runs of Psi^-1. Any other is a run each of Psi, nu and G(nu), where a
 * sphere uses the first place and a known variance stands for Psi. */
enum {
    TK_FULL_FREEDOM,
    TK_FULL_LEAD,      /* log(Gamma((nu + 1) / 2) / Gamma((nu + 1 - p) / 2)) - log |Psi| / 2 */
    TK_FULL_TOP_RATIO, /* G(nu) */
    TK_FULL_LOW_RATIO  /* G(nu + 1 - p) */
};

static inline size_t tk_student_scale_size(const tk_student *shape)
{
    return shape->covariance == TK_FULL ? TK_MAX_LANES + shape->p * tk_padded(shape->p)
                                        : 3 * tk_padded(shape->p);
}

static inline size_t tk_student_scale_at(const tk_student *shape, size_t label)
{
    return tk_student_location_at(shape, shape->k) +
           (shape->is_shared ? 0 : label * tk_student_scale_size(shape));
}

/* As tk_predictive_type's slots. */
typedef struct tk_student_kernels {
    void (*predict)(const tk_student *shape, const double *state, const double *cells,
                    const size_t *among, size_t count, double *log_density);
    void (*update)(const tk_student *shape, double *state, const double *cells, size_t label,
                   double sign);
} tk_student_kernels;

TK_DECLARE_KERNELS(tk_student_kernels)

#endif
