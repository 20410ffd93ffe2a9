/* The library's objects as external pointers. */
#include <jansson.h>

#include "binding.h"

handle_kind kind_of(SEXP handle)
{
    return (handle_kind)Rf_asInteger(R_ExternalPtrTag(handle));
}

static void finalize(SEXP handle)
{
    void *object = R_ExternalPtrAddr(handle);
    R_ClearExternalPtr(handle);
    switch (kind_of(handle)) {
    case TEXT:
        tokui_text_free(object);
        break;
    case JSON:
        json_decref(object);
        break;
    case TABLE:
        tokui_table_free(object);
        break;
    case RESULT:
        tokui_result_free(object);
        break;
    case POSTERIOR:
        tokui_posterior_free(object);
        break;
    case LATENT:
        tokui_latent_free(object);
        break;
    case LOO:
        tokui_loo_free(object);
        break;
    case RLCT:
        tokui_rlct_free(object);
        break;
    case KL:
        tokui_kl_free(object);
        break;
    case SIMULATION:
        tokui_simulation_free(object);
        break;
    case REPORT:
        tokui_report_free(object);
        break;
    }
}

SEXP handle_new(handle_kind kind)
{
    SEXP tag = PROTECT(Rf_ScalarInteger((int)kind));
    SEXP handle = PROTECT(R_MakeExternalPtr(NULL, tag, R_NilValue));
    R_RegisterCFinalizer(handle, finalize);
    UNPROTECT(2);
    return handle;
}

void *handle_get(SEXP handle, handle_kind kind)
{
    if (TYPEOF(handle) != EXTPTRSXP || kind_of(handle) != kind || !R_ExternalPtrAddr(handle))
        refuse("this works only in the R process that made the result; run it again");
    return R_ExternalPtrAddr(handle);
}

SEXP r_is_live(SEXP handle)
{
    return Rf_ScalarLogical(TYPEOF(handle) == EXTPTRSXP && R_ExternalPtrAddr(handle));
}

/* The collector does not know how large an object is, so large ones go at once. */
SEXP r_release(SEXP handle)
{
    if (TYPEOF(handle) == EXTPTRSXP)
        finalize(handle);
    return R_NilValue;
}
