#include <R_ext/Visibility.h>

#include "binding.h"

#define ENTRY(name, count) {#name, (DL_FUNC)(void (*)(void))r_##name, count},

attribute_visible void R_init_tokui(DllInfo *library)
{
    static const R_CallMethodDef ENTRIES[] = {ROUTINES(ENTRY){NULL, NULL, 0}};
    R_registerRoutines(library, NULL, ENTRIES, NULL, NULL);
    register_keeper(library);
    R_useDynamicSymbols(library, FALSE);
    R_forceSymbols(library, TRUE);
}
