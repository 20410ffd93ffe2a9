/* A number with its errors. */
#ifndef TK_CRITERIA_ESTIMATE_H
#define TK_CRITERIA_ESTIMATE_H

typedef struct tk_estimate {
    double value;
    double mcse; /* Monte Carlo error: 0 if the value is exact, NaN if it is not known */
    double se;   /* sampling error, over data sets; NaN if there is none to give */
} tk_estimate;

/* The Monte Carlo error of an estimate, as each of some equal stretches of the draws would have it.
 * Their mean square is its variance; and across estimates from the same draws, their products give
 * the covariances. */
enum { TK_STRETCHES = 16 };
typedef struct tk_shifts {
    float by[TK_STRETCHES];
} tk_shifts;

#endif
