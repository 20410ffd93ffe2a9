/* Histograms with bins of one width. */
#ifndef TK_STUDY_PLOT_DATA_HISTOGRAM_H
#define TK_STUDY_PLOT_DATA_HISTOGRAM_H

#include <stddef.h>

/* `count` bins of one width, from `low`. */
typedef struct tk_bins {
    double low, width;
    size_t count;
} tk_bins;

/* Sets the bins' centres, and their heights as a density of all n values. */
void tk_histogram(tk_bins bins, const double *values, size_t n, double *centres, double *density);

#endif
