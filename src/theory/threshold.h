/* A problem's learning coefficient, from the exact-algebra module. The module is loaded on
 * first use, so that nothing else pays for FLINT's start-up or needs it installed.
 *
 * Rationals are text, such as "5/12". In sentences, mathematics stands between dollar signs. */
#ifndef TK_THEORY_THRESHOLD_H
#define TK_THEORY_THRESHOLD_H

#include <string.h>

#include "theory/problem.h"

/* The multiplicity of a lower bound that says nothing about multiplicity. */
enum { TK_ANY_MULTIPLICITY = 1 << 20 };

typedef struct tk_bounds {
    const char *lower, *upper; /* NULL is infinity */
    double lower_value, upper_value;
    int multiplicity; /* 0 unless the bounds meet, in the multiplicity too */
} tk_bounds;

static inline bool tk_bounds_meet(const tk_bounds *bounds)
{
    return bounds->lower && bounds->upper && strcmp(bounds->lower, bounds->upper) == 0;
}

typedef struct tk_proof_step {
    const char *rule, *text;
    int depth;
    bool is_case; /* then the deeper steps that follow are its own, and it has a value */
    tk_bounds value;
} tk_proof_step;

/* Along it, K is u^order and the prior with the Jacobian is |u|^exponent, times units. */
typedef struct tk_divisor {
    const char *order, *exponent;
} tk_divisor;

/* The term coefficient / (z + lambda)^order of a zeta function. */
typedef struct tk_pole {
    const char *lambda, *coefficient;
    int order;
} tk_pole;

typedef struct tk_threshold {
    tk_bounds value;
    int lower_multiplicity, upper_multiplicity; /* of the two pairs that bound it */
    bool is_flat;                               /* a regression's K is 0 throughout */
    tk_divisor *divisors; /* as many as the multiplicity, where the algebra found it */
    tk_proof_step *steps;
    size_t step_count;
    bool steps_cut, timed_out;
    bool may_be_negative;
    int64_t cases;
    const char **point; /* of a global problem: the variables at the upper bound; or NULL */
    const char *series; /* for a regression: how its ideal was made, and what that proves */

    /* For a monomial, on the unit cube. */
    tk_pole *poles;
    size_t pole_count;

    /* In two variables: the exponents of K's terms, and the bound from their polygon. */
    int (*exponents)[2];
    size_t exponent_count;
    const char *newton_bound;
    double newton_entry[2]; /* where the ray that gives the bound enters the polygon */
} tk_threshold;

typedef struct tk_effort {
    double seconds; /* of processor time */
    /* NULL, or the counted steps that are left, which the search uses up. Unlike a limit on time,
     * that ends every run at the same place. */
    int64_t *work;
    tokui_progress progress;
    void *user;
} tk_effort;

/* The threshold lives in `arena`. */
tokui_status tk_find_threshold(const tk_problem *problem, const tk_effort *effort, tk_arena *arena,
                               tk_threshold *threshold, tokui_error *err);

/* The one symbol that the module exports, as tokui_exact_module. */
typedef struct tk_exact_module {
    const char *version;
    tokui_status (*solve)(const tk_problem *problem, const tk_effort *effort, tk_arena *arena,
                          tk_threshold *threshold, tokui_error *err);
} tk_exact_module;

#endif
