/* The routes from a model to its free energy and its posterior, and the choice among them. */
#ifndef TK_ROUTE_ROUTE_H
#define TK_ROUTE_ROUTE_H

#include "base/pool.h"
#include "route/inference.h"
#include "sample/plan.h"

typedef struct tk_route {
    unsigned flag; /* among the plan's `routes` */

    /* From the model and the plan alone. */
    bool (*suits)(const tk_model *model, const tk_plan *plan);

    /* Leaves the method NULL, with any warnings, if a closer look shows that it does not suit. A
     * stop gives TOKUI_ECANCELLED before there are estimates, and an unfinished inference after. */
    tokui_status (*run)(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                        tk_inference *inference, tokui_error *err);

    /* Rough seconds on one thread. */
    double (*effort)(const tk_model *model, const tk_plan *plan);
} tk_route;

/* In the order in which they are tried. The last suits every model. */
extern const tk_route tk_closed_form_route, tk_integrated_route, tk_non_centred_route,
    tk_anchored_route, tk_identified_route, tk_reference_route, tk_ladder_route;

/* The ladder's route without the maximum likelihood, for a route that samples another model. */
tokui_status tk_sample_ladder(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                              tk_inference *inference, tokui_error *err);

/* Takes the first route that suits. Free the inference's arena after a failure too. */
tokui_status tk_infer(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                      tk_inference *inference, tokui_error *err);

/* Of the route that is tried first. */
double tk_effort_of(const tk_model *model, const tk_plan *plan);

/* 1 / log n; NaN where that is not below 1. */
double tk_wbic_beta(size_t n);

/* Why WBIC and the estimate of lambda do not exist for this model; NULL if they do. */
const char *tk_why_no_wbic(const tk_model *model);

#endif
