/* Slice sampling along each coordinate in turn, by shrinkage alone (Neal 2003). Its cost grows only
 * with the log of a width that is too large, so it serves where the scale changes from place to
 * place, as in a funnel, and no one step size does. */
#ifndef TK_SAMPLE_SLICE_H
#define TK_SAMPLE_SLICE_H

#include "model/model.h"

typedef struct tk_slicer {
    const tk_model *model;
    void *work;
    double beta;
    const double *widths; /* one a coordinate */
} tk_slicer;

/* Moves `w`, whose densities are `density`, and updates those. False if the model fails. */
bool tk_slice_sweep(const tk_slicer *slicer, tk_random *random, double *w, tk_density *density);

#endif
