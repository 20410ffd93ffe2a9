/* Dual averaging of the log step size toward an acceptance rate delta (Hoffman and Gelman 2014,
 * algorithm 5). After m moves with acceptance rates alpha:
 *   h_bar        = sum(delta - alpha) / (m + T0)
 *   log_step     = mu - sqrt(m) h_bar / GAMMA
 *   log_step_bar = the mean of the log steps, number m with weight m
 * O(1) a move. Each round starts from a step that was nearly right, so mu is its log, where the
 * paper has that of ten times it, and GAMMA and T0 are gentler than the paper's 0.05 and 10. */
#ifndef TK_SAMPLE_MOVES_DUAL_AVERAGING_H
#define TK_SAMPLE_MOVES_DUAL_AVERAGING_H

#include <math.h>

typedef struct tk_dual_averaging {
    double step; /* to try next */
    double log_step_bar, mu;
    double shortfall; /* sum(delta - alpha) */
    double m;
} tk_dual_averaging;

static inline tk_dual_averaging tk_dual_averaging_from(double step)
{
    return (tk_dual_averaging){.step = step, .log_step_bar = log(step), .mu = log(step)};
}

static inline void tk_dual_averaging_update(tk_dual_averaging *self, double delta, double alpha)
{
    static const double GAMMA = 1.0 / 6, T0 = 5;
    self->m++;
    self->shortfall += delta - alpha;
    const double h_bar = self->shortfall / (self->m + T0);
    const double log_step = self->mu - sqrt(self->m) * h_bar / GAMMA;
    self->step = exp(log_step);
    self->log_step_bar += (log_step - self->log_step_bar) * 2 / (self->m + 1);
}

#endif
