/* The table of families, and their help. */
#include <strings.h>

#include "base/suggest.h"
#include "model/family.h"
#include "model/language/model_file.h"
#include "tokui/families.h"

extern const tk_family tk_regression_family, tk_linear_family, tk_logistic_family,
    tk_poisson_family, tk_polynomial_family, tk_mixture_family, tk_latent_class_family,
    tk_hmm_family, tk_factor_family, tk_reduced_rank_family, tk_network_family;

const tk_family *const tk_families[] = {
    &tk_regression_family, &tk_linear_family,       &tk_logistic_family,     &tk_poisson_family,
    &tk_polynomial_family, &tk_mixture_family,      &tk_latent_class_family, &tk_hmm_family,
    &tk_factor_family,     &tk_reduced_rank_family, &tk_network_family,      NULL};

enum { OPTIONS_COLUMN = 33, LINE_WIDTH = 96 };

static tokui_status find_named(const char *name, const tk_family **family, tokui_error *err)
{
    tk_suggest suggest = {.typed = name};
    for (const tk_family *const *known = tk_families; *known; known++) {
        if (strcasecmp((*known)->name, name) == 0) {
            *family = *known;
            return TOKUI_OK;
        }
        tk_suggest_offer(&suggest, (*known)->name);
    }
    return tk_fail(err, TOKUI_EINVAL, "there is no family '%s'%s", name, tk_suggest_hint(&suggest));
}

static tokui_status check_option(const tk_family *family, const char *name, tokui_error *err)
{
    tk_suggest suggest = {.typed = name};
    for (const tk_family_option *own = family->options; own->name; own++) {
        if (strcmp(own->name, name) == 0)
            return TOKUI_OK;
        tk_suggest_offer(&suggest, own->name);
    }
    bool is_regressions = false;
    for (const tk_family_option *own = tk_regression_family.options; own->name; own++)
        is_regressions |= strcmp(own->name, name) == 0 && family->write;
    return tk_fail(err, TOKUI_EINVAL, "there is no option '%s' here%s", name,
                   is_regressions ? "; regression() has it" : tk_suggest_hint(&suggest));
}

tokui_status tk_family_find(const tk_spec *spec, const tk_family **family, tokui_error *err)
{
    *family = &tk_model_file_family;
    if (spec->is_file)
        return TOKUI_OK;
    TK_TRY(find_named(spec->head, family, err));
    for (size_t o = 0; o < spec->option_count; o++)
        if (check_option(*family, spec->options[o].name, err) != TOKUI_OK) {
            tk_error_prefix(err, "%.200s", spec->name);
            return TOKUI_EINVAL;
        }
    return TOKUI_OK;
}

/* Options that do not fit a line go on in another, which names the family again. */
static void list_family(const tk_family *family, tk_text *text)
{
    for (const tk_family_option *option = family->options; option->name;) {
        const size_t start = text->length;
        tk_text_printf(text, "  %s(%s)", family->name,
                       option == family->options ? family->usage : "...");
        tk_text_printf(text, "%*s", (int)(OPTIONS_COLUMN - (text->length - start)), "");
        for (; option->name && text->length - start + strlen(option->name) < LINE_WIDTH; option++)
            tk_text_printf(text, " %s=", option->name);
        tk_text_printf(text, "\n");
    }
}

tokui_status tokui_family_help(const char *name, char **text, tokui_error *err)
{
    const tk_family *family = NULL;
    tk_text help = {0};
    if (!text)
        return tk_fail(err, TOKUI_EINVAL, "the help needs a place to go");
    if (name)
        TK_TRY(find_named(name, &family, err));
    for (const tk_family *const *known = tk_families; !name && *known; known++)
        list_family(*known, &help);
    if (family)
        tk_text_printf(&help, "%s(%s)\n\n%s\n\nOptions:\n", family->name, family->usage,
                       family->summary);
    for (const tk_family_option *own = family ? family->options : NULL; own && own->name; own++)
        tk_text_printf(&help, "  %-16s%s\n", own->name, own->help);
    if (family)
        tk_text_printf(&help, "\nExample:\n  %s\n", family->example);
    return tk_text_finish(&help, text, err);
}
