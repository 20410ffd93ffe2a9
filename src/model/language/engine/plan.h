/* A model's graph rewritten for speed, with its sums over the rows and its gradients. */
#ifndef TK_LANGUAGE_PLAN_H
#define TK_LANGUAGE_PLAN_H

#include "model/language/graph/model_graph.h"

typedef struct tk_engine_plan {
    tk_graph graph;
    /* Each is the log prior, the log-likelihood and then `dim` derivatives: of their sum weighted
     * by the powers, and of the weighted prior alone. */
    tk_ref *with_gradient, *with_prior_gradient;
    tk_ref row_log_lik;
    tk_ref *outputs;
} tk_engine_plan;

/* The plan is right for any rows, and tuned for about `n`. */
tokui_status tk_engine_plan_make(const tk_model_graph *model, size_t n, tk_arena *arena,
                                 tk_engine_plan *plan, tokui_error *err);

#endif
