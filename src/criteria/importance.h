/* Estimates from independent draws of a proposal q, with log ratios log(target / q) of which none
 * is NaN, where the target need not be normalised. */
#ifndef TK_CRITERIA_IMPORTANCE_H
#define TK_CRITERIA_IMPORTANCE_H

#include <stddef.h>

#include "criteria/estimate.h"

/* Effective draws over draws (Kong 1992), with the ratios raised to `power`. Unless `weights` is
 * NULL it receives those, scaled to a sum of 1. NaN if every ratio is 0. */
double tk_importance_efficiency(const double *log_ratios, size_t count, double power,
                                double *weights);

/* Minus the log of the target's integral. */
tk_estimate tk_importance_free_energy(const double *log_ratios, size_t count);

enum { TK_CONTROLS = 3 };

/* Functions of one draw whose means under q are 0. */
typedef struct tk_controls {
    double of[TK_CONTROLS];
} tk_controls;

/* The mean and the variance of x under the target. x is not read where the ratio is 0. */
void tk_importance_moments(const double *log_ratios, const double *x, const tk_controls *controls,
                           size_t count, tk_estimate *mean, tk_estimate *variance);

#endif
