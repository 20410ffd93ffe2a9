#include "binding.h"

static SEXP written(const tokui_rlct_result *result, tokui_rlct_format format)
{
    SEXP text = PROTECT(handle_new(TEXT));
    CALL_INTO(text, char, tokui_rlct_render, result, format);
    UNPROTECT(1);
    return text;
}

/* NULL unless there are two variables. */
static SEXP polygon_of(const tokui_rlct_result *result)
{
    SEXP text = PROTECT(handle_new(TEXT));
    char *svg = NULL;
    tokui_error err;
    const tokui_status status = tokui_rlct_render(result, TOKUI_RLCT_SVG, &svg, &err);
    R_SetExternalPtrAddr(text, svg);
    check(status == TOKUI_EINVAL ? TOKUI_OK : status, &err);
    SEXP polygon = svg ? Rf_ScalarString(utf8(svg)) : R_NilValue;
    UNPROTECT(1);
    return polygon;
}

SEXP r_rlct(SEXP options, SEXP show_bar)
{
    static const tokui_rlct_format DOCUMENTS[] = {TOKUI_RLCT_EXPLANATION, TOKUI_RLCT_LATEX,
                                                  TOKUI_RLCT_HTML};
    const tokui_rlct_options settings = rlct_options(options, show_bar);
    SEXP handle = PROTECT(handle_new(RLCT));
    CALL_INTO(handle, tokui_rlct_result, tokui_rlct, &settings);
    const tokui_rlct_result *result = handle_get(handle, RLCT);
    SEXP parts = PROTECT(Rf_mkNamed(
        VECSXP, (const char *[]){"explanation", "latex", "html", "contents", "polygon", ""}));
    for (int d = 0; d < 3; d++) {
        SEXP text = PROTECT(written(result, DOCUMENTS[d]));
        SET_VECTOR_ELT(parts, d, Rf_ScalarString(utf8(handle_get(text, TEXT))));
        UNPROTECT(1);
    }
    SEXP json = PROTECT(written(result, TOKUI_RLCT_JSON));
    SEXP text = PROTECT(written(result, TOKUI_RLCT_TEXT));
    SET_VECTOR_ELT(parts, 3, contents_of(json, text));
    SET_VECTOR_ELT(parts, 4, polygon_of(result));
    UNPROTECT(4);
    return parts;
}
