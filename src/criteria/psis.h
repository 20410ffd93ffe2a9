/* Pareto-smoothed importance weights, one a draw. pointwise.c has a faster way to their sums. */
#ifndef TK_CRITERIA_PSIS_H
#define TK_CRITERIA_PSIS_H

#include "criteria/pareto.h"
#include "criteria/smallest.h"

/* Scratch space for one thread. */
typedef struct tk_psis_work {
    size_t count;
    tk_pareto_work *pareto;
    tk_smallest_work smallest;
    double *losses, *tail, *smoothed;
    struct tk_ranked *ranked;
} tk_psis_work;

/* For `count` draws. Check the arena. */
tk_psis_work tk_psis_work_new(tk_arena *arena, size_t count);

typedef struct tk_weighting {
    double pareto_k; /* infinity where no tail can be fitted; NaN where the ratios are all alike */
    double efficiency; /* 1 / (count x the sum of the squared weights) */
} tk_weighting;

/* Sets weights that sum to 1. A log ratio that is not finite gives none. If that is all of them,
 * the weights are equal and the efficiency is 0. */
tk_weighting tk_psis_weights(const tk_psis_work *work, const double *log_ratios, double r_eff,
                             double *weights);

/* Their logarithms, which stay finite where the weights underflow. For finite log ratios. */
tk_weighting tk_psis_log_weights(const tk_psis_work *work, const double *log_ratios, double r_eff,
                                 double *log_weights);

/* The Pareto k of the heavier tail of the ratios times x^power, for a power of 1 or 2: with the
 * ratios' own, it tells how far a weighted mean can be trusted. NaN where x^power takes under three
 * values, or there is no tail. */
double tk_psis_product_shape(const tk_psis_work *work, const double *log_ratios, const double *x,
                             unsigned power, double r_eff);

#endif
