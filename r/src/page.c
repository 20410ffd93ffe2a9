#include "binding.h"

/* The page of a result or a simulation, named "html", and then its figures by name. */
SEXP r_page(SEXP source)
{
    SEXP handle = PROTECT(handle_new(REPORT));
    if (kind_of(source) == SIMULATION)
        CALL_INTO(handle, tokui_report, tokui_simulation_report, handle_get(source, SIMULATION),
                  NULL);
    else
        CALL_INTO(handle, tokui_report, tokui_result_report, handle_get(source, RESULT), NULL);
    const tokui_report *report = handle_get(handle, REPORT);
    R_xlen_t count = 0;
    while (tokui_report_figure(report, (size_t)count, NULL))
        count++;
    SEXP texts = PROTECT(Rf_allocVector(STRSXP, count + 1));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, count + 1));
    for (R_xlen_t at = 0; at <= count; at++) {
        const char *name = "html";
        SET_STRING_ELT(texts, at,
                       utf8(at == 0 ? tokui_report_html(report)
                                    : tokui_report_figure(report, (size_t)at - 1, &name)));
        SET_STRING_ELT(names, at, utf8(name));
    }
    Rf_setAttrib(texts, R_NamesSymbol, names);
    r_release(handle);
    UNPROTECT(3);
    return texts;
}
