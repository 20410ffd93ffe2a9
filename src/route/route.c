#include "route/route.h"

static const tk_route *const ROUTES[] = {
    &tk_closed_form_route, &tk_integrated_route, &tk_non_centred_route, &tk_anchored_route,
    &tk_identified_route,  &tk_reference_route,  &tk_ladder_route};
enum { LAST = sizeof ROUTES / sizeof(void *) - 1 };

static size_t next_suitable(size_t r, const tk_model *model, const tk_plan *plan)
{
    while (r < LAST && !(plan->routes & ROUTES[r]->flag && ROUTES[r]->suits(model, plan)))
        r++;
    return r;
}

tokui_status tk_infer(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                      tk_inference *inference, tokui_error *err)
{
    inference->convergence = (tk_convergence){NAN, NAN, NAN};
    for (size_t r = 0; r <= LAST && !inference->method; r++) {
        r = next_suitable(r, model, plan);
        TK_TRY(ROUTES[r]->run(model, plan, pool, inference, err));
    }
    tk_pool_finish(pool);
    return inference->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

double tk_effort_of(const tk_model *model, const tk_plan *plan)
{
    return ROUTES[next_suitable(0, model, plan)]->effort(model, plan);
}

double tk_wbic_beta(size_t n)
{
    return n >= 3 ? 1 / log((double)n) : NAN;
}

const char *tk_why_no_wbic(const tk_model *model)
{
    return tk_observed_rows(model) < 3
               ? "it needs at least 3 observations, for 1 / log n to lie below 1"
               : NULL;
}
