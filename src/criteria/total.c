/* The standard error of a sum of n terms is sqrt(n) times their standard deviation. O(n). */
#include "criteria/total.h"

#include <math.h>

tk_estimate tk_total(const double *x, const double *y, size_t n, double mcse)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; i < n; i++)
        sum += x[i] - (y ? y[i] : 0);
    const double count = (double)n, mean = sum / count;
    for (size_t i = 0; i < n; i++) {
        const double offset = x[i] - (y ? y[i] : 0) - mean;
        squares += offset * offset;
    }
    return (tk_estimate){sum, mcse, n > 1 ? sqrt(squares * count / (count - 1)) : NAN};
}

tk_estimate tk_scaled(tk_estimate estimate, double factor)
{
    return (tk_estimate){estimate.value * factor, estimate.mcse * fabs(factor),
                         estimate.se * fabs(factor)};
}
