/* Reading a result. Models count from 1. */
#include <string.h>

#include "binding.h"

SEXP r_result_contents(SEXP handle)
{
    const tokui_result *result = handle_get(handle, RESULT);
    SEXP json = PROTECT(handle_new(TEXT)), text = PROTECT(handle_new(TEXT));
    CALL_INTO(json, char, tokui_result_json, result, 0);
    CALL_INTO(text, char, tokui_result_text, result);
    SEXP contents = contents_of(json, text);
    UNPROTECT(2);
    return contents;
}

SEXP r_result_json(SEXP handle)
{
    SEXP json = PROTECT(handle_new(TEXT));
    CALL_INTO(json, char, tokui_result_json, handle_get(handle, RESULT), 0);
    SEXP text = Rf_ScalarString(utf8(handle_get(json, TEXT)));
    UNPROTECT(1);
    return text;
}

SEXP r_result_pointwise(SEXP handle, SEXP model, SEXP key)
{
    const tokui_result *result = handle_get(handle, RESULT);
    const size_t n = tokui_result_observations(result);
    const double *values =
        tokui_result_pointwise(result, (size_t)Rf_asInteger(model) - 1, text_of(key));
    if (!values)
        return R_NilValue;
    SEXP series = Rf_allocVector(REALSXP, (R_xlen_t)n);
    memcpy(REAL(series), values, n * sizeof *values);
    return series;
}

SEXP r_result_labels(SEXP handle, SEXP model)
{
    const tokui_result *result = handle_get(handle, RESULT);
    const size_t index = (size_t)Rf_asInteger(model) - 1;
    if (!tokui_result_label(result, index, 0))
        return R_NilValue;
    SEXP labels = PROTECT(Rf_allocVector(STRSXP, (R_xlen_t)tokui_result_observations(result)));
    for (R_xlen_t i = 0; i < Rf_xlength(labels); i++)
        SET_STRING_ELT(labels, i, utf8(tokui_result_label(result, index, (size_t)i)));
    UNPROTECT(1);
    return labels;
}
