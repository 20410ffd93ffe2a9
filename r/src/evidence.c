/* Another sampler's posterior, whose density is an R function. */
#include <string.h>

#include "binding.h"

static SEXP element_of(SEXP list, const char *name)
{
    SEXP names = Rf_getAttrib(list, R_NamesSymbol);
    for (R_xlen_t at = 0; at < Rf_xlength(list); at++)
        if (strcmp(CHAR(STRING_ELT(names, at)), name) == 0)
            return VECTOR_ELT(list, at);
    return R_NilValue;
}

typedef struct request {
    SEXP sample;
    const double *points;
    size_t count;
    double *values, *gradients;
} request;

/* The function takes a column for each point, and gives one: the value, and then any gradient. */
static SEXP evaluate(void *data)
{
    const request *asked = data;
    const size_t dim = (size_t)Rf_asInteger(element_of(asked->sample, "dim"));
    const size_t height = asked->gradients ? 1 + dim : 1;
    SEXP points = PROTECT(Rf_allocMatrix(REALSXP, (int)dim, (int)asked->count));
    memcpy(REAL(points), asked->points, dim * asked->count * sizeof(double));
    SEXP call = PROTECT(Rf_lang3(element_of(asked->sample, "density"), points,
                                 Rf_ScalarLogical(asked->gradients != NULL)));
    SEXP found = PROTECT(Rf_eval(call, R_GlobalEnv));
    if (!Rf_isReal(found) || (size_t)Rf_xlength(found) != height * asked->count)
        refuse("the density must give %zu numbers for each point", height);
    for (size_t s = 0; s < asked->count; s++) {
        const double *column = REAL_RO(found) + s * height;
        asked->values[s] = column[0];
        if (asked->gradients)
            memcpy(asked->gradients + s * dim, column + 1, dim * sizeof *column);
    }
    UNPROTECT(3);
    return R_NilValue;
}

static int log_density(void *user, const double *points, size_t count, double *values,
                       double *gradients)
{
    return !run_in_callback(evaluate, &(request){user, points, count, values, gradients});
}

static SEXP evaluate_pointwise(void *data)
{
    const request *asked = data;
    SEXP point = PROTECT(Rf_allocVector(REALSXP, Rf_asInteger(element_of(asked->sample, "dim"))));
    memcpy(REAL(point), asked->points, (size_t)Rf_xlength(point) * sizeof(double));
    SEXP call = PROTECT(Rf_lang2(element_of(asked->sample, "pointwise"), point));
    SEXP found = PROTECT(Rf_eval(call, R_GlobalEnv));
    const int n = Rf_asInteger(element_of(asked->sample, "n"));
    if (!Rf_isReal(found) || Rf_xlength(found) != n)
        refuse("log_lik must give %d numbers at every point", n);
    memcpy(asked->values, REAL_RO(found), (size_t)n * sizeof(double));
    UNPROTECT(3);
    return R_NilValue;
}

static int pointwise(void *user, const double *point, double *values)
{
    return !run_in_callback(evaluate_pointwise, &(request){user, point, 1, values, NULL});
}

static tokui_sample sample_of(SEXP list)
{
    tokui_sample sample = sample_fields(list);
    sample.values = numbers_of(element_of(list, "values"));
    sample.lower = numbers_of(element_of(list, "lower"));
    sample.upper = numbers_of(element_of(list, "upper"));
    sample.parameter_names = texts_of(element_of(list, "parameter_names"));
    sample.user = list;
    sample.log_density = log_density;
    sample.pointwise = pointwise;
    return sample;
}

SEXP r_loo_add_sample(SEXP loo, SEXP list)
{
    const tokui_sample sample = sample_of(list);
    tokui_error err;
    check(tokui_loo_add_sample(handle_get(loo, LOO), &sample, &err), &err);
    return R_NilValue;
}

SEXP r_evidence(SEXP list, SEXP options, SEXP show_bar)
{
    const tokui_sample sample = sample_of(list);
    const tokui_evidence_options settings = evidence_options(options, show_bar);
    SEXP result = PROTECT(handle_new(RESULT));
    CALL_INTO(result, tokui_result, tokui_evidence, &sample, &settings);
    UNPROTECT(1);
    return result;
}

SEXP r_evidence_compare(SEXP texts, SEXP names)
{
    SEXP result = PROTECT(handle_new(RESULT));
    CALL_INTO(result, tokui_result, tokui_evidence_compare, texts_of(texts), texts_of(names),
              (size_t)Rf_xlength(texts));
    UNPROTECT(1);
    return result;
}
