/* The steps of tokui_loo. */
#include "binding.h"

SEXP r_loo_new(SEXP options, SEXP groups, SEXP show_bar)
{
    tokui_loo_options settings = loo_options(options, show_bar);
    settings.groups = texts_of(groups);
    settings.group_count = (size_t)Rf_xlength(groups);
    SEXP loo = PROTECT(handle_new(LOO));
    CALL_INTO(loo, tokui_loo, tokui_loo_new, &settings);
    UNPROTECT(1);
    return loo;
}

SEXP r_loo_begin_model(SEXP loo, SEXP name)
{
    tokui_error err;
    check(tokui_loo_begin_model(handle_get(loo, LOO), text_of(name), &err), &err);
    return R_NilValue;
}

SEXP r_loo_set_beta(SEXP loo, SEXP beta)
{
    tokui_error err;
    check(tokui_loo_set_beta(handle_get(loo, LOO), Rf_asReal(beta), &err), &err);
    return R_NilValue;
}

/* `shape` holds the draws a chain, the chains or 0, and the observations. */
SEXP r_loo_add_observations(SEXP loo, SEXP values, SEXP shape, SEXP r_eff)
{
    tokui_log_lik block = TOKUI_LOG_LIK_INIT;
    block.values = REAL_RO(values);
    block.draws = (size_t)INTEGER_ELT(shape, 0);
    block.chains = (size_t)INTEGER_ELT(shape, 1);
    block.observations = (size_t)INTEGER_ELT(shape, 2);
    block.draw_stride = sizeof(double);
    block.chain_stride = block.draw_stride * (ptrdiff_t)block.draws;
    block.observation_stride = block.chain_stride * (ptrdiff_t)(block.chains ? block.chains : 1);
    block.r_eff = Rf_isNull(r_eff) ? NULL : REAL_RO(r_eff);
    tokui_error err;
    check(tokui_loo_add_observations(handle_get(loo, LOO), &block, &err), &err);
    return R_NilValue;
}

SEXP r_loo_add_file(SEXP loo, SEXP path, SEXP options)
{
    const tokui_draws_options reading = draws_options(options);
    tokui_error err;
    check(tokui_loo_add_file(handle_get(loo, LOO), text_of(path), &reading, &err), &err);
    return R_NilValue;
}

SEXP r_loo_finish(SEXP loo)
{
    SEXP result = PROTECT(handle_new(RESULT));
    CALL_INTO(result, tokui_result, tokui_loo_finish, handle_get(loo, LOO));
    UNPROTECT(1);
    return result;
}
