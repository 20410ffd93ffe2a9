/* What tokui_kl finds, and the methods that find it. */
#ifndef TK_STUDY_KL_KL_H
#define TK_STUDY_KL_KL_H

#include "base/pool.h"
#include "model/language/lone_law.h"
#include "tokui/kl.h"

enum { TK_ENTROPY, TK_CROSS_ENTROPY, TK_KL, TK_INFORMATIONS };
extern const char *const tk_information_keys[TK_INFORMATIONS];

typedef struct tk_information {
    double value, error;
    const char *method;
    const char *reason; /* why it is infinite, or NULL */
} tk_information;

struct tokui_kl_result {
    tk_arena arena;
    const char *q, *p;
    tk_information of[TK_INFORMATIONS];
    const char *warning; /* or NULL */
};

/* Means under q of -log q, -log p, their difference and 1, which checks the method. */
enum { TK_MASS = TK_INFORMATIONS, TK_INTEGRALS };
typedef struct tk_integrals {
    double value[TK_INTEGRALS], error[TK_INTEGRALS];
} tk_integrals;

/* -E_q[log p], or NaN where there is no formula. q must lie within the support of p. */
double tk_cross_entropy_formula(const tk_lone_law *q, const tk_lone_law *p);

/* What such a formula loses where large terms of p cancel; 0 if ten decimals stand. */
double tk_formula_rounding(const tk_lone_law *p);

/* The integrands at x, each times exp(log_width). */
void tk_information_terms(tk_lone_law *q, tk_lone_law *p, double x, double log_width,
                          double terms[TK_INTEGRALS]);

/* `cuts` ascend, and mark where either density has its mass, an end or a corner. It ends
 * early once the pool is cancelled. */
tk_integrals tk_integrate_information(tk_lone_law *q, tk_lone_law *p, const double *cuts,
                                      size_t count, tk_pool *pool);

#endif
