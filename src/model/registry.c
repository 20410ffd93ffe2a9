/* The table of families. */
#include <strings.h>

#include "base/suggest.h"
#include "model/family.h"
#include "model/language/model_file.h"

#define FAMILIES(X)                                                                                \
    X(polynomial)                                                                                  \
    X(mixture) X(linear) X(logistic) X(poisson) X(reduced_rank) X(factor) X(latent_class) X(hmm)   \
        X(network)

#define DECLARE(name) extern const tk_family tk_##name##_family;
#define ADDRESS(name) &tk_##name##_family,
FAMILIES(DECLARE)

tokui_status tk_family_find(const tk_spec *spec, const tk_family **family, tokui_error *err)
{
    static const tk_family *const ALL[] = {FAMILIES(ADDRESS) NULL};
    if (spec->is_file) {
        *family = &tk_model_file_family;
        return TOKUI_OK;
    }
    tk_suggest suggest = {.typed = spec->head};
    for (const tk_family *const *known = ALL; *known; known++) {
        if (strcasecmp((*known)->name, spec->head) == 0) {
            *family = *known;
            return TOKUI_OK;
        }
        tk_suggest_offer(&suggest, (*known)->name);
    }
    return tk_fail(err, TOKUI_EINVAL, "there is no family '%s'%s", spec->head,
                   tk_suggest_hint(&suggest));
}
