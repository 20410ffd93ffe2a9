#include "sample/slice.h"

#include <math.h>

#include "sample/hamiltonian.h"

/* Each halves the interval, on average. Giving up after a fixed number keeps the balance. */
enum { MOST_SHRINKS = 200 };

static bool slice_along(const tk_slicer *self, size_t i, tk_random *random, double *w,
                        tk_density *density)
{
    const double from = w[i];
    const double level = tk_tempered(*density, self->beta) + log(tk_random_uniform(random));
    double below = -self->widths[i] * tk_random_uniform(random), above = below + self->widths[i];
    for (int shrink = 0; shrink < MOST_SHRINKS; shrink++) {
        const double shift = below + (above - below) * tk_random_uniform(random);
        tk_density tried;
        w[i] = from + shift;
        if (w[i] == from)
            break;
        if (!self->model->type->evaluate(self->model, self->work, w, (tk_powers){1, 1}, &tried,
                                         NULL))
            return false;
        const double height = tk_tempered(tried, self->beta);
        if (isfinite(height) && height > level) {
            *density = tried;
            return true;
        }
        *(shift < 0 ? &below : &above) = shift;
    }
    w[i] = from;
    return true;
}

bool tk_slice_sweep(const tk_slicer *slicer, tk_random *random, double *w, tk_density *density)
{
    for (size_t i = 0; i < slicer->model->dim; i++)
        if (!slice_along(slicer, i, random, w, density))
            return false;
    return true;
}
