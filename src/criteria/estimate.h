/* A number with its errors. */
#ifndef TK_CRITERIA_ESTIMATE_H
#define TK_CRITERIA_ESTIMATE_H

#include <stdbool.h>

typedef struct tk_estimate {
    double value;
    double mcse; /* Monte Carlo error: 0 if the value is exact, NaN if it is not known */
    double se;   /* sampling error, over data sets; NaN if there is none to give */
} tk_estimate;

/* An estimate that may not apply, or not exist. */
typedef struct tk_entry {
    bool applies;
    tk_estimate estimate;
    const char *reason;      /* why the value is NaN */
    const char *mcse_reason; /* why its Monte Carlo error is; a string literal, or NULL */
} tk_entry;

/* The Monte Carlo error of an estimate, as each of some equal stretches of the draws would have it.
 * Their mean square is its variance; and across estimates from the same draws, their products give
 * the covariances. */
enum { TK_STRETCHES = 16 };
typedef struct tk_shifts {
    float by[TK_STRETCHES];
} tk_shifts;

#endif
