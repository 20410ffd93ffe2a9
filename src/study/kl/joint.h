/* Distributions of several numbers, and the divergence of two of them. */
#ifndef TK_STUDY_KL_JOINT_H
#define TK_STUDY_KL_JOINT_H

#include "model/language/syntax/source.h"
#include "study/kl/kl.h"

enum { TK_MAX_JOINT_SIZE = 300 };

typedef enum tk_joint_kind {
    TK_JOINT_INDEPENDENT,
    TK_JOINT_NORMAL,
    TK_JOINT_STUDENT,
    TK_JOINT_DIRICHLET,
    TK_JOINT_MULTINOMIAL,
    TK_JOINT_WISHART,
    TK_JOINT_INVERSE_WISHART,
    TK_JOINT_LKJ,
    TK_JOINT_MIXTURE
} tk_joint_kind;

/* Two distributions have densities on one measure only if they have the same space and size. */
typedef enum tk_joint_space {
    TK_ON_NUMBERS,
    TK_ON_COUNTS,
    TK_ON_BOTH, /* some elements are continuous, and some discrete */
    TK_ON_SIMPLEX,
    TK_ON_COVARIANCES,
    TK_ON_CORRELATIONS
} tk_joint_space;

/* One thread at a time. */
typedef struct tk_joint {
    tk_joint_kind kind;
    tk_joint_space space;
    size_t size;    /* of the vector, or of the matrix's side */
    bool is_scalar; /* it was written as a distribution of one number, which is its one part */
    double shape;   /* the degrees of freedom, the trials, or eta */
    double *vector; /* the mean, the concentrations, the probabilities, or the mixture's weights */
    double *lower;  /* the Cholesky factor of its matrix */
    double log_constant;            /* of its density */
    tk_scalar_distribution **parts; /* that are independent */
    size_t count;
    struct tk_joint *components;
} tk_joint;

/* The distribution lives in `arena`. */
tokui_status tk_joint_parse(const tk_source *source, tk_arena *arena, tk_joint *joint,
                            tokui_error *err);

/* Such as "3 continuous numbers". */
void tk_joint_describe(const tk_joint *joint, char *words, size_t room);
bool tk_joints_share_measure(const tk_joint *a, const tk_joint *b);

/* From its other fields. */
double tk_joint_log_constant(const tk_joint *joint);

/* Of a distribution of a vector. A point of the simplex is held as its logarithms. */
void tk_joint_draw(const tk_joint *joint, tk_random *random, double *x);
double tk_joint_log_density(const tk_joint *joint, const double *x);

/* -E_q[log p] where that is a formula in their arguments, with what rounding may lose; else NaN.
 * Neither is a mixture or has independent parts. For a multinomial it leaves out E[sum log x!]. */
tk_information tk_joint_formula(const tk_joint *q, const tk_joint *p);

/* Element j of the diagonal of the distribution's matrix, and of its inverse. */
double tk_joint_diagonal(const tk_joint *joint, size_t j);
double tk_joint_inverse_diagonal(const tk_joint *joint, size_t j);

tokui_status tk_measure_joints(const tk_joint *q, const tk_joint *p, uint64_t seed, tk_pool *pool,
                               tk_divergence *found, tokui_error *err);

#endif
