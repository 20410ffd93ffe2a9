/* A reference with a part for each of several modes. */
#ifndef TK_SAMPLE_REFERENCE_MIXTURE_H
#define TK_SAMPLE_REFERENCE_MIXTURE_H

#include "sample/optimize/mode_search.h"
#include "sample/reference/reference.h"

typedef struct tk_reference_mixture {
    size_t count;
    const tk_reference *parts;
    double *shares; /* they sum to 1; NULL for one part */
} tk_reference_mixture;

/* The normal approximations of the first `count` modes, with wide parts. Check the arena.
 */
tk_reference_mixture tk_mixture_at(const tk_mode_search *modes, size_t count, tk_arena *arena);

/* Sets the shares from the parts' masses, which sum to 1, keeping a little for each. */
void tk_mixture_share_out(tk_reference_mixture *mixture, const double *masses);

/* One thread's scratch space. */
typedef struct tk_mixture_work {
    tk_reference_work *parts;
    double *responsibilities; /* each part's share of the last density */
} tk_mixture_work;

/* Check the arena. */
tk_mixture_work tk_mixture_work_new(const tk_reference_mixture *mixture, tk_arena *arena);

void tk_mixture_draw(const tk_reference_mixture *mixture, tk_mixture_work *work, tk_random *random,
                     double *w);
double tk_mixture_log_density(const tk_reference_mixture *mixture, tk_mixture_work *work,
                              const double *w);

#endif
