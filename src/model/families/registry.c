/* The table of families. */
#include <strings.h>

#include "base/suggest.h"
#include "model/family.h"
#include "model/language/model_file.h"

extern const tk_family tk_polynomial_family, tk_mixture_family, tk_linear_family,
    tk_logistic_family, tk_poisson_family, tk_reduced_rank_family, tk_factor_family,
    tk_latent_class_family, tk_hmm_family, tk_network_family;

static const tk_family *const ALL[] = {&tk_polynomial_family,
                                       &tk_mixture_family,
                                       &tk_linear_family,
                                       &tk_logistic_family,
                                       &tk_poisson_family,
                                       &tk_reduced_rank_family,
                                       &tk_factor_family,
                                       &tk_latent_class_family,
                                       &tk_hmm_family,
                                       &tk_network_family,
                                       NULL};

tokui_status tk_family_find(const tk_spec *spec, const tk_family **family, tokui_error *err)
{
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
