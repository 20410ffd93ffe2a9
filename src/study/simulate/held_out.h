/* A posterior against the truth, on rows that it has not seen. */
#ifndef TK_STUDY_SIMULATE_HELD_OUT_H
#define TK_STUDY_SIMULATE_HELD_OUT_H

#include "base/pool.h"
#include "sample/draws.h"
#include "study/simulate/truth.h"

/* Means over the rows, with f = log q - log p(x | w). */
typedef struct tk_held_out {
    double error, mcse; /* of -log E_w[exp(-f)]: the generalisation error */
    double mean;        /* of E_w[f] */
    double variance;    /* of V_w[f] */
} tk_held_out;

/* With `exactly`, the error comes from the model's closed form, and the draws give the rest. */
tokui_status tk_held_out_of(const tk_draws *draws, tk_pool *pool, const tk_sample *test,
                            bool exactly, tk_held_out *found, tokui_error *err);

#endif
