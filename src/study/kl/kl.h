/* What tokui_kl finds, and the methods that find it. */
#ifndef TK_STUDY_KL_KL_H
#define TK_STUDY_KL_KL_H

#include "base/pool.h"
#include "base/warnings.h"
#include "model/language/scalar_distribution.h"
#include "tokui/kl.h"

enum { TK_ENTROPY, TK_CROSS_ENTROPY, TK_KL, TK_INFORMATIONS };
extern const char *const tk_information_keys[TK_INFORMATIONS];

typedef struct tk_information {
    double value, error;
    const char *method;
    const char *reason; /* why it is infinite, or NULL */
} tk_information;

#define TK_CLOSED_FORM "closed form"
#define TK_MONTE_CARLO "Monte Carlo"
#define TK_UNCOVERED "it is infinite: Q has mass where P has none"
#define TK_TOO_LIGHT "it is infinite or past 1e308: P falls off too fast for Q"

typedef struct tk_divergence {
    tk_information of[TK_INFORMATIONS];
    tk_warning warning; /* without a message where there is none */
} tk_divergence;

struct tokui_kl_result {
    tk_arena arena;
    const char *q, *p;
    tk_divergence found;
};

tokui_status tk_measure_scalars(tk_scalar_distribution *q, tk_scalar_distribution *p, uint64_t seed,
                                tk_pool *pool, tk_divergence *found, tokui_error *err);

/* Gives the infinite ones their reason, and KL the smaller of its two errors. */
void tk_settle_informations(tk_information *of, const char *why_infinite);

/* Means under q of -log q, -log p, their difference and 1, which checks the method. */
enum { TK_MASS = TK_INFORMATIONS, TK_INTEGRALS };
typedef struct tk_integrals {
    double value[TK_INTEGRALS], error[TK_INTEGRALS];
} tk_integrals;

/* Takes in draw number `draw`, from 1. The values are means so far, and the errors sums of squares.
 */
void tk_add_log_densities(tk_integrals *found, size_t draw, double log_q, double log_p);

/* -E_q[log p], or NaN where there is no formula. q must lie within the support of p. */
double tk_cross_entropy_formula(const tk_scalar_distribution *q, const tk_scalar_distribution *p);

/* What such a formula loses where large terms of p cancel; 0 if ten decimals stand. */
double tk_formula_rounding(const tk_scalar_distribution *p);

/* The integrands at x, each times exp(log_width). */
void tk_information_terms(tk_scalar_distribution *q, tk_scalar_distribution *p, double x,
                          double log_width, double terms[TK_INTEGRALS]);

/* `breakpoints` ascend, and mark where either density has its mass, an end or a corner. It ends
 * early once the pool is cancelled. */
tk_integrals tk_integrate_information(tk_scalar_distribution *q, tk_scalar_distribution *p,
                                      const double *breakpoints, size_t count, tk_pool *pool);

#endif
