/* The route of a conjugate model, whose criteria need no draws. */
#include "route/maximum.h"
#include "route/route.h"

static bool suits(const tk_model *model, const tk_plan *plan)
{
    return model->type->conjugacy.closed_form && plan->beta == 1;
}

static tk_entry exactly(double value, const char *reason)
{
    return tk_entry_of((tk_estimate){value, 0, NAN}, reason);
}

static tokui_status run(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                        tk_inference *inference, tokui_error *err)
{
    const size_t n = model->n;
    tk_closed_form *exact = TK_NEW(&inference->arena, tk_closed_form, 1);
    double *values = TK_NEW(&inference->arena, double, 3 * n);
    if (inference->arena.failed)
        return tk_no_memory(err);
    *exact = (tk_closed_form){
        .log_predictive = values, .log_leave_one_out = values + n, .variance = values + 2 * n};
    TK_TRY(model->type->conjugacy.closed_form(model, tk_wbic_beta(n), exact, err));
    inference->exact = exact;
    if (plan->wanted & TK_WANT_DRAWS) {
        tk_plan for_draws = *plan;
        for_draws.wanted = TK_WANT_DRAWS;
        TK_TRY(tk_ladder_route.run(model, &for_draws, pool, inference, err));
    } else {
        inference->method = "exact";
    }
    if (plan->wanted & TK_WANT_EVIDENCE)
        inference->free_energy = exactly(exact->free_energy, model->improper);
    if (plan->wanted & TK_WANT_THEORY) {
        const char *no_wbic = tk_why_no_wbic(model);
        if (!no_wbic)
            no_wbic = "under this prior the posterior at beta = 1 / log n is improper";
        inference->wbic = exactly(exact->wbic, no_wbic);
        inference->lambda_hat = exactly(exact->lambda_hat, no_wbic);
        tk_set_maximum(model, (tk_estimate){exact->max_log_lik, 0, NAN}, exact->why_no_maximum,
                       inference);
    }
    return TOKUI_OK;
}

static double effort(const tk_model *model, const tk_plan *plan)
{
    (void)plan;
    return 1e-9 * (double)model->n * (double)(model->dim * model->dim + 100);
}

const tk_route tk_closed_form_route = {TK_ROUTE_CLOSED_FORM, suits, run, effort};
