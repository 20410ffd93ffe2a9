/* A compensated sum. Knuth's TwoSum gives each addition's rounding error exactly, and those are
 * summed apart, so the result is as if from twice the precision. Unlike long double, that holds on
 * every processor. */
#ifndef TK_MODEL_LANGUAGE_ENGINE_SUM_H
#define TK_MODEL_LANGUAGE_ENGINE_SUM_H

#include <math.h>

/* Starts as {0}. */
typedef struct tk_compensated_sum {
    double sum, error;
} tk_compensated_sum;

static inline void tk_compensated_add(tk_compensated_sum *self, double x)
{
    const double sum = self->sum + x, part = sum - self->sum;
    self->error += (self->sum - (sum - part)) + (x - part);
    self->sum = sum;
}

static inline double tk_compensated_total(tk_compensated_sum self)
{
    return isfinite(self.sum) ? self.sum + self.error : self.sum;
}

#endif
