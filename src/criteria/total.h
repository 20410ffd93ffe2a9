/* Sums over observations, with their sampling errors. */
#ifndef TK_CRITERIA_TOTAL_H
#define TK_CRITERIA_TOTAL_H

#include <stddef.h>

#include "criteria/estimate.h"

/* The sum of x[i] - y[i], with its standard error (NaN for one term). `y` may be NULL. */
tk_estimate tk_total(const double *x, const double *y, size_t n, double mcse);

/* `estimate` times `factor`. */
tk_estimate tk_scaled(tk_estimate estimate, double factor);

#endif
