#include "study/plot_data/histogram.h"

#include "base/special.h"

/* In bins: the last one takes in its upper end, which rounding may pass by this much. */
static const double ROUNDING = 1e-9;

void tk_histogram(tk_bins bins, const double *values, size_t n, double *centres, double *density)
{
    for (size_t b = 0; b < bins.count; b++) {
        centres[b] = bins.low + bins.width * ((double)b + 0.5);
        density[b] = 0;
    }
    for (size_t i = 0; i < n; i++) {
        const double place = (values[i] - bins.low) / bins.width;
        if (place >= 0 && place < (double)bins.count + ROUNDING)
            density[tk_min_size((size_t)place, bins.count - 1)] += 1 / ((double)n * bins.width);
    }
}
