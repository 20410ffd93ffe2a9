#include "binding.h"

SEXP r_kl(SEXP q, SEXP p, SEXP options, SEXP show_bar)
{
    static const char *KEYS[] = {"entropy", "cross_entropy", "kl", "contents", ""};
    const tokui_kl_options settings = kl_options(options, show_bar);
    SEXP handle = PROTECT(handle_new(KL));
    CALL_INTO(handle, tokui_kl_result, tokui_kl, text_of(q), text_of(p), &settings);
    const tokui_kl_result *result = handle_get(handle, KL);
    SEXP parts = PROTECT(Rf_mkNamed(VECSXP, KEYS));
    for (int k = 0; k < 3; k++) {
        double value = 0;
        tokui_error err;
        check(tokui_kl_number(result, KEYS[k], &value, NULL, &err), &err);
        SET_VECTOR_ELT(parts, k, Rf_ScalarReal(value));
    }
    SEXP json = PROTECT(handle_new(TEXT)), text = PROTECT(handle_new(TEXT));
    CALL_INTO(json, char, tokui_kl_json, result);
    CALL_INTO(text, char, tokui_kl_text, result);
    SET_VECTOR_ELT(parts, 3, contents_of(json, text));
    UNPROTECT(4);
    return parts;
}
