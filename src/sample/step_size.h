/* Dual averaging of a step size toward a target acceptance rate (Hoffman and Gelman 2014). */
#ifndef TK_SAMPLE_STEP_SIZE_H
#define TK_SAMPLE_STEP_SIZE_H

#include <math.h>

typedef struct tk_step_tuner {
    double step;        /* to try next */
    double log_average; /* the log of the step to keep */
    double log_start, shortfall, count;
} tk_step_tuner;

static inline tk_step_tuner tk_step_tuner_from(double step)
{
    return (tk_step_tuner){.step = step, .log_average = log(step), .log_start = log(step)};
}

/* Gentler than the paper's constants, as each round starts from a step that was nearly right. */
static inline void tk_step_tuner_update(tk_step_tuner *tuner, double target, double acceptance)
{
    tuner->count++;
    tuner->shortfall += target - acceptance;
    const double log_step =
        tuner->log_start - 6 * sqrt(tuner->count) * tuner->shortfall / (tuner->count + 5);
    tuner->step = exp(log_step);
    tuner->log_average += (log_step - tuner->log_average) * 2 / (tuner->count + 1);
}

#endif
