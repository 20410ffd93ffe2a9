/* Running the pointwise criteria over many observations, on all threads and in bounded memory. */
#ifndef TK_PREDICTIVE_POINTWISE_PASS_H
#define TK_PREDICTIVE_POINTWISE_PASS_H

#include "data/draws/matrix.h"
#include "predictive/predictive.h"
#include "predictive/totals.h"

/* Starts as {0}. */
typedef struct tk_pointwise_pass {
    tk_arena arena;
    size_t chains, draws, n, capacity;
    tk_batching batching;
    tk_pointwise *points;
    tk_shifts *shifts; /* NULL where the observations are too many, or the draws too few */
    tk_influence influence;
    struct tk_pass_workspace *workspaces[TK_MAX_THREADS];
} tk_pointwise_pass;

typedef struct tk_pointwise_pass_input {
    tk_matrix matrix;
    const tk_block_source *blocks; /* or NULL. With it, the matrix gives only the shape */
    const char *const *labels;     /* for messages; or NULL */
    double r_eff;                  /* 0 estimates it from the chains */
    const double *each_r_eff;      /* or NULL */
    double share;                  /* of the pool's progress */
} tk_pointwise_pass_input;

/* Appends the input's observations. Every input has the same chains and draws. */
tokui_status tk_pointwise_pass_add(tk_pointwise_pass *pass, const tk_pointwise_pass_input *input,
                                   tk_pool *pool, tokui_error *err);

/* Sets the model's totals, with Monte Carlo errors. Call it once, after the last input. */
tokui_status tk_pointwise_pass_total(tk_pointwise_pass *pass, tk_model_result *model,
                                     tokui_error *err);

void tk_pointwise_pass_free(tk_pointwise_pass *pass);

#endif
