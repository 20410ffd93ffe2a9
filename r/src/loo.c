/* The steps of tokui_loo, and tokui_loo_expect. */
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

/* From a list of the values; their shape, as the draws a chain, the chains or 0, and the
 * observations; and r_eff, the labels and the data, each one an observation or NULL. */
static tokui_log_lik block_of(SEXP parts)
{
    enum { VALUES, SHAPE, R_EFF, LABELS, OBSERVED };
    SEXP shape = VECTOR_ELT(parts, SHAPE);
    tokui_log_lik block = TOKUI_LOG_LIK_INIT;
    block.values = REAL_RO(VECTOR_ELT(parts, VALUES));
    block.draws = (size_t)INTEGER_ELT(shape, 0);
    block.chains = (size_t)INTEGER_ELT(shape, 1);
    block.observations = (size_t)INTEGER_ELT(shape, 2);
    block.draw_stride = sizeof(double);
    block.chain_stride = block.draw_stride * (ptrdiff_t)block.draws;
    block.observation_stride = block.chain_stride * (ptrdiff_t)(block.chains ? block.chains : 1);
    block.r_eff = numbers_of(VECTOR_ELT(parts, R_EFF));
    block.labels = texts_of(VECTOR_ELT(parts, LABELS));
    block.observed = numbers_of(VECTOR_ELT(parts, OBSERVED));
    return block;
}

SEXP r_loo_add_observations(SEXP loo, SEXP parts)
{
    const tokui_log_lik block = block_of(parts);
    tokui_error err;
    check(tokui_loo_add_observations(handle_get(loo, LOO), &block, &err), &err);
    return R_NilValue;
}

static double *new_numbers(SEXP list, R_xlen_t at, size_t count)
{
    return REAL(SET_VECTOR_ELT(list, at, Rf_allocVector(REALSXP, (R_xlen_t)count)));
}

/* `request` is a list of the kind, the values as a block or NULL, and the probabilities or NULL. */
SEXP r_loo_expect(SEXP log_lik, SEXP request, SEXP options, SEXP show_bar)
{
    enum { KIND, VALUES, PROBABILITIES };
    enum { VALUE, MCSE, PARETO_K, N_EFF, WARNINGS };
    const bool has_values = !Rf_isNull(VECTOR_ELT(request, VALUES));
    const tokui_log_lik block = block_of(log_lik);
    const tokui_log_lik values = has_values ? block_of(VECTOR_ELT(request, VALUES)) : block;
    tokui_loo_query query = TOKUI_LOO_QUERY_INIT;
    query.kind = text_of(VECTOR_ELT(request, KIND));
    query.values = &values;
    query.probabilities = numbers_of(VECTOR_ELT(request, PROBABILITIES));
    query.probability_count = (size_t)Rf_xlength(VECTOR_ELT(request, PROBABILITIES));
    const size_t n = block.observations;
    const size_t each = !has_values               ? block.draws * (block.chains ? block.chains : 1)
                        : query.probability_count ? query.probability_count
                                                  : 1;
    SEXP found = PROTECT(
        Rf_mkNamed(VECSXP, (const char *[]){"value", "mcse", "pareto_k", "n_eff", "warnings", ""}));
    query.estimates = new_numbers(found, VALUE, n * each);
    query.mcse = has_values ? new_numbers(found, MCSE, n * each) : NULL;
    query.pareto_k = new_numbers(found, PARETO_K, n);
    query.n_eff = new_numbers(found, N_EFF, n);
    SEXP text = PROTECT(handle_new(TEXT));
    const tokui_loo_options settings = loo_options(options, show_bar);
    CALL_INTO(text, char, tokui_loo_expect, &block, &query, &settings);
    SET_VECTOR_ELT(found, WARNINGS, Rf_ScalarString(utf8(handle_get(text, TEXT))));
    UNPROTECT(2);
    return found;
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
