#include "binding.h"

SEXP r_kl(SEXP q, SEXP p, SEXP options)
{
    static const char *KEYS[] = {"entropy", "cross_entropy", "kl", "contents", ""};
    SEXP handle = PROTECT(handle_new(DIVERGENCE));
    CALL_INTO(handle, tokui_divergence, tokui_kl, text_of(q), text_of(p), seed_option(options));
    const tokui_divergence *result = handle_get(handle, DIVERGENCE);
    SEXP parts = PROTECT(Rf_mkNamed(VECSXP, KEYS));
    for (int k = 0; k < 3; k++) {
        double value = 0;
        tokui_error err;
        check(tokui_divergence_number(result, KEYS[k], &value, NULL, &err), &err);
        SET_VECTOR_ELT(parts, k, Rf_ScalarReal(value));
    }
    SEXP json = PROTECT(handle_new(TEXT)), text = PROTECT(handle_new(TEXT));
    CALL_INTO(json, char, tokui_divergence_json, result);
    CALL_INTO(text, char, tokui_divergence_text, result);
    SET_VECTOR_ELT(parts, 3, contents_of(json, text));
    UNPROTECT(4);
    return parts;
}
