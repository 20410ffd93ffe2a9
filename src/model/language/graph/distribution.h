/* The distributions that the language knows. Densities are formulas in the language itself, so
 * the engine differentiates them and hoists their constants like any other expression. */
#ifndef TK_LANGUAGE_DISTRIBUTION_H
#define TK_LANGUAGE_DISTRIBUTION_H

#include "base/random.h"

/* What an argument must be. */
typedef enum tk_domain {
    TK_IS_FINITE,
    TK_IS_POSITIVE,
    TK_IS_FROM_ZERO,
    TK_IS_PROBABILITY,
    TK_IS_COUNT,
    TK_IS_ABOVE_FIRST /* above the first argument */
} tk_domain;

typedef enum tk_form {
    TK_FORM_PLAIN,
    TK_FORM_FLAT,
    TK_FORM_USER_DEFINED, /* its one argument is its log density */
    /* These take a vector, and their densities are built in density.c. */
    TK_FORM_DIRICHLET,
    TK_FORM_CATEGORICAL,
    TK_FORM_CATEGORICAL_LOGIT,
    TK_FORM_MIXTURE,
    /* These are compiled into the others. */
    TK_FORM_ZERO_INFLATED,
    TK_FORM_HURDLE,
    TK_FORM_ORDINAL,
    TK_FORM_MULTI_NORMAL,
    TK_FORM_CORRELATION
} tk_form;

enum { TK_MAX_ARGUMENTS = 3 };

typedef struct tk_distribution {
    const char *name;
    const char *arguments[TK_MAX_ARGUMENTS + 1]; /* up to a NULL */
    tk_domain domains[TK_MAX_ARGUMENTS];
    tk_form form;
    bool is_discrete;
    bool is_open; /* the ends of the support are outside it */

    /* Formulas in y and the arguments. Ends left NULL are infinite, and a NULL mean does not exist.
     * The tails are log P(Y <= y) and log P(Y > y). */
    const char *low, *high, *log_density, *log_below, *log_above, *mean;

    /* A variate. A continuous one comes unconstrained, as tk_constrain reads it, because its
     * distance from an end of the support can be too small for a double. */
    double (*draw)(tk_random *random, const double *arguments);
} tk_distribution;

/* Up to one without a name. */
extern const tk_distribution tk_distributions[];

/* NULL if there is none. */
const tk_distribution *tk_find_distribution(const char *name);

/* From the whole line to the interval (low, high), whose ends may be infinite, and back. */
double tk_constrain(double u, double low, double high);
double tk_unconstrain(double x, double low, double high);

#endif
