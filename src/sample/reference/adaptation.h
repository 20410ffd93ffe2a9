/* A reference made without Markov chains, from a mode and trial draws. */
#ifndef TK_SAMPLE_REFERENCE_ADAPTATION_H
#define TK_SAMPLE_REFERENCE_ADAPTATION_H

#include "sample/reference/mixture.h"

typedef struct tk_adapted {
    tk_mode mode; /* of this target */
    tk_reference reference;
    tk_reference_mixture mixture; /* in its place, unless that has no parts */
    double efficiency;            /* of importance sampling from it */
    bool is_near_normal;          /* the mode's curvature gives the target's scales */
} tk_adapted;

/* For prior x likelihood^beta, from the posterior's mode, or if that is NULL from the reference in
 * `adapted`. The result lives in `arena`. */
tokui_status tk_reference_adapt(const tk_model *model, double beta, const tk_mode *mode,
                                const tk_random *random, tk_pool *pool, tk_arena *arena,
                                tk_adapted *adapted, tokui_error *err);

/* For the target of a search, with a part for each of its major modes. */
tokui_status tk_mixture_adapt(const tk_mode_search *modes, const tk_random *random, tk_pool *pool,
                              tk_arena *arena, tk_adapted *adapted, tokui_error *err);

#endif
