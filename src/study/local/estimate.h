/* From runs of any sampler to a checked local learning coefficient. */
#ifndef TK_STUDY_LOCAL_ESTIMATE_H
#define TK_STUDY_LOCAL_ESTIMATE_H

#include "result/local.h"

/* What chains saw after warm-up. */
typedef struct tk_local_trace {
    size_t chains, length;
    const double *rises; /* n beta (L(w) - L(w*)), chains end to end */
    double iterations_a_record;
    double step_bias;        /* the part of their mean that is known to be the step's bias */
    double squared_distance; /* the mean of |w - w*|^2 */
    double free_variance;    /* that a weight would have by now under no force; NaN if unknown */
    bool has_diverged;
} tk_local_trace;

typedef struct tk_local_sampler {
    void *context;
    size_t dim;
    tk_local_setting setting;

    /* A shorter run at another setting. Its trace lasts until the next call. NULL for none. */
    tokui_status (*vary)(void *context, tk_variation variation, tk_local_trace *trace,
                         tokui_error *err);

    /* n beta times how far L falls below L(w*) on a descent from a chain's end. `*is_saddle`
     * says that w* is known to be one, even if the drop is small. */
    tokui_status (*descend)(void *context, double *drop, bool *is_saddle, tokui_error *err);
} tk_local_sampler;

tk_local_setting tk_varied_setting(tk_local_setting setting, tk_variation variation);

/* The mean rise less the step's bias. `drift` is the change from the first halves of the chains to
 * the second, or 0 where that is within its noise. */
tokui_status tk_local_mean(const tk_local_trace *trace, tk_estimate *mean, double *drift,
                           tokui_error *err);

/* Fills in all that `local` says of the runs, from the main run's trace on. Warnings start with
 * its label, if it has one. Check the arena. */
tokui_status tk_estimate_local(const tk_local_sampler *sampler, const tk_local_trace *trace,
                               tk_local *local, tk_arena *arena, tk_warnings *warnings,
                               tokui_error *err);

#endif
