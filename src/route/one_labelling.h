/* The reference's route for a model whose classes are all needed and well apart. */
#ifndef TK_ROUTE_ONE_LABELLING_H
#define TK_ROUTE_ONE_LABELLING_H

#include "latent/variational.h"
#include "route/route.h"

/* As a route's `run`, without the maximum likelihood. It declines unless independent proposals
 * serve the posterior, of which `optimum` is the heaviest. */
tokui_status tk_sample_one_labelling(const tk_classes *model, const tk_variational *optimum,
                                     const tk_plan *plan, tk_pool *pool, tk_inference *inference,
                                     tokui_error *err);

#endif
