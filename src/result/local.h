/* An estimate of the local learning coefficient, with what it depends on. */
#ifndef TK_RESULT_LOCAL_H
#define TK_RESULT_LOCAL_H

#include "base/warnings.h"
#include "criteria/estimate.h"

/* The main run, and the three that each change one of its settings by TK_VARIATION_FACTOR. */
typedef enum tk_variation {
    TK_MAIN_RUN,
    TK_SMALLER_STEP,
    TK_STIFFER_PRIOR,
    TK_LOWER_BETA,
    TK_VARIATIONS
} tk_variation;
enum { TK_VARIATION_FACTOR = 4 };

typedef struct tk_local_setting {
    double beta, localization;
    double step; /* NaN for an exact sampler */
} tk_local_setting;

typedef struct tk_local_run {
    bool was_made;
    tk_local_setting setting;
    tk_estimate lambda; /* before any check; NaN after a divergence */
} tk_local_run;

typedef struct tk_local {
    const char *label; /* of a checkpoint, or NULL */
    const char *sampler;
    size_t batch, gradients;
    tk_entry lambda;
    tk_local_run runs[TK_VARIATIONS];
    double loss;      /* L(w*) */
    double drop;      /* n beta times the fall of L that a descent found */
    double allowance; /* for the fall that only fits noise, which has been added; or 0 */
    double step_bias; /* the step's bias, which has been taken off; or 0 */
    double distance;  /* the root mean square of a weight's displacement */

    /* n beta (L(w) - L(w*)) by chain, each point the mean over so many iterations. */
    size_t chains, points;
    double iterations_a_point, *trace;
} tk_local;

struct tokui_llc_result {
    tk_arena arena;
    uint64_t seed;
    size_t n, dim;
    bool is_series;
    size_t count;
    tk_local *checkpoints;
    tk_warnings warnings;
};

#endif
