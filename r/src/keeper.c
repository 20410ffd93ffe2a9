/* An external pointer does not survive saveRDS, and R has no hook to save what it points to. An
 * ALTREP object has one. A keeper is an empty raw vector that holds a result's handle. When it is
 * serialised, the R function freeze() gives its state, which it holds when it is read back. */
#include "binding.h"

#include <R_ext/Altrep.h>

static R_altrep_class_t keeper_class;

static R_xlen_t length_of(SEXP keeper)
{
    (void)keeper;
    return 0;
}

static void *data_of(SEXP keeper, Rboolean is_writable)
{
    static Rbyte nothing;
    (void)keeper, (void)is_writable;
    return &nothing;
}

static SEXP state_of(SEXP keeper)
{
    if (!Rf_isNull(R_altrep_data2(keeper)))
        return R_altrep_data2(keeper);
    SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("tokui"))));
    SEXP state = Rf_eval(PROTECT(Rf_lang2(Rf_install("freeze"), R_altrep_data1(keeper))), package);
    UNPROTECT(3);
    return state;
}

static SEXP from_state(SEXP class, SEXP state)
{
    (void)class;
    return R_new_altrep(keeper_class, R_NilValue, state);
}

void register_keeper(DllInfo *library)
{
    keeper_class = R_make_altraw_class("keeper", "tokui", library);
    R_set_altrep_Length_method(keeper_class, length_of);
    R_set_altvec_Dataptr_method(keeper_class, data_of);
    R_set_altrep_Serialized_state_method(keeper_class, state_of);
    R_set_altrep_Unserialize_method(keeper_class, from_state);
}

SEXP r_keeper_new(SEXP handle)
{
    return R_new_altrep(keeper_class, handle, R_NilValue);
}

/* NULL unless it has been read back. */
SEXP r_keeper_state(SEXP keeper)
{
    return R_altrep_inherits(keeper, keeper_class) ? R_altrep_data2(keeper) : R_NilValue;
}
