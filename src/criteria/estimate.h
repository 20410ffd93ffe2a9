/* A number with its errors. */
#ifndef TK_CRITERIA_ESTIMATE_H
#define TK_CRITERIA_ESTIMATE_H

typedef struct tk_estimate {
    double value;
    double mcse; /* Monte Carlo error: 0 if the value is exact, NaN if it is not known */
    double se;   /* sampling error, over data sets; NaN if there is none to give */
} tk_estimate;

#endif
