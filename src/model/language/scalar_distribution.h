/* One distribution in the language's spelling, such as `mixture([0.3, 0.7], normal([0, 3], 1))`. */
#ifndef TK_LANGUAGE_SCALAR_DISTRIBUTION_H
#define TK_LANGUAGE_SCALAR_DISTRIBUTION_H

#include "model/language/graph/model_graph.h"

/* One thread at a time. */
typedef struct tk_scalar_distribution {
    const tk_dist *dist;  /* its name, arguments and components */
    double *values;       /* one a node: values[dist->low] is the support's lower end */
    tk_model_graph model; /* the rest is private */
    tk_ref_list density_nodes;
} tk_scalar_distribution;

/* The result lives in `arena`. `name` stands for the text in messages. */
tokui_status tk_scalar_distribution_parse(const char *name, const char *text, tk_arena *arena,
                                          tk_scalar_distribution **scalar, tokui_error *err);

/* -infinity outside the support. */
double tk_scalar_distribution_log_density(tk_scalar_distribution *scalar, double x);
double tk_scalar_distribution_draw(const tk_scalar_distribution *scalar, tk_random *random);

#endif
