/* Another sampler's draws and density, checked, and with any bounds transformed away. */
#ifndef TK_SAMPLE_BRIDGE_GIVEN_H
#define TK_SAMPLE_BRIDGE_GIVEN_H

#include "base/arena.h"
#include "base/pool.h"
#include "tokui/evidence.h"

/* The most points in one evaluation. */
enum { TK_GIVEN_BATCH = 256 };

typedef struct tk_given {
    tokui_sample sample;
    size_t dim, chains, length; /* short chains are joined into one */
    const double *w;            /* unconstrained, by chain, draw and coordinate */
    bool has_gradient;
    size_t evaluations;
    tk_pool *pool;                       /* which takes a step at each batch */
    double *points, *values, *gradients; /* as the caller's function sees them */
} tk_given;

/* The same part of every chain. */
typedef struct tk_chain_part {
    size_t first, length;
} tk_chain_part;

tokui_status tk_given_open(const tokui_sample *sample, tk_pool *pool, tk_arena *arena,
                           tk_given *given, tokui_error *err);

/* Such as "sigma" or "parameter 3". */
const char *tk_given_name(const tk_given *given, size_t j, char name[static 64]);

/* Sets `point` to the caller's parameters at w, and returns the log of the Jacobian. */
double tk_given_constrain(const tk_given *given, const double *w, double *point);

/* The log density of w, or -infinity, at up to TK_GIVEN_BATCH points. One that is not finite costs
 * no evaluation. `gradients` may be NULL; what is not finite in them becomes 0. */
tokui_status tk_given_evaluate(tk_given *given, const double *w, size_t count, double *values,
                               double *gradients, tokui_error *err);

/* The same at the draws of these numbers, which it copies to w. None may be outside the support. */
tokui_status tk_given_evaluate_draws(tk_given *given, const size_t *draws, size_t count, double *w,
                                     double *values, double *gradients, tokui_error *err);

/* Lists up to `max_count` evenly spaced draws of the part, and returns how many. */
size_t tk_given_evenly_spaced(const tk_given *given, tk_chain_part part, size_t max_count,
                              size_t *draws);

#endif
