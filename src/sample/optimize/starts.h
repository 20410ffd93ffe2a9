/* Points to climb from in a search for modes, from the prior and from the data. */
#ifndef TK_SAMPLE_OPTIMIZE_STARTS_H
#define TK_SAMPLE_OPTIMIZE_STARTS_H

#include "sample/optimize/mode.h"

/* So many starts in a row are one of each kind. */
enum { TK_START_KINDS = 8 };

/* The prior's marginals, as draws show them; where it gives none, a box about the origin. */
typedef struct tk_starts {
    const tk_model *model;
    tk_random random;
    double *quantiles; /* a run for each coordinate */
    double *sd;
    double highest_prior; /* log density among the first draws; infinite if it is not known */
} tk_starts;

/* Check the arena. */
tk_starts tk_starts_new(const tk_model *model, const tk_random *random, tk_arena *arena);

/* Sets `w` to start number `index`. Some build on `known`, a mode or NULL. */
tokui_status tk_start_at(const tk_starts *starts, size_t index, const double *known, tk_pool *pool,
                         tk_arena *scratch, double *w, tokui_error *err);

/* Sets the axes to the coordinates' own, each of about the length over which the density bends by
 * one nat at `w`, and no longer than the prior's standard deviation. */
tokui_status tk_local_axes(const tk_starts *starts, double beta, const double *w, tk_arena *arena,
                           tk_axes *axes, tokui_error *err);

/* About how many evaluations a start takes, on average. */
double tk_start_evaluations(const tk_model *model);

#endif
