/* Reading the options of one candidate. */
#include <math.h>
#include <strings.h>

#include "base/suggest.h"
#include "model/spec.h"

const tk_option *tk_spec_option(const tk_spec *spec, const char *name)
{
    for (size_t o = 0; o < spec->option_count; o++)
        if (strcmp(spec->options[o].name, name) == 0)
            return &spec->options[o];
    return NULL;
}

tokui_status tk_spec_allow(const tk_spec *spec, const char *const *names, tokui_error *err)
{
    for (size_t o = 0; o < spec->option_count; o++) {
        tk_suggest suggest = {.typed = spec->options[o].name};
        const char *const *name = names;
        for (; *name && strcmp(*name, suggest.typed) != 0; name++)
            tk_suggest_offer(&suggest, *name);
        if (!*name)
            return tk_fail(err, TOKUI_EINVAL, "there is no option '%s' here%s", suggest.typed,
                           tk_suggest_hint(&suggest));
    }
    return TOKUI_OK;
}

tokui_status tk_spec_number(const tk_spec *spec, const char *name, double *value, tokui_error *err)
{
    const tk_option *option = tk_spec_option(spec, name);
    if (option && isnan(option->number))
        return tk_fail(err, TOKUI_EINVAL, "%s is '%s'; it must be a number", name, option->text);
    *value = option ? option->number : *value;
    return TOKUI_OK;
}

tokui_status tk_spec_positive(const tk_spec *spec, const char *name, double *value,
                              tokui_error *err)
{
    const tk_option *option = tk_spec_option(spec, name);
    if (option && !(option->number > 0))
        return tk_fail(err, TOKUI_EINVAL, "%s is '%s'; it must be a number above 0", name,
                       option->text);
    return tk_spec_number(spec, name, value, err);
}

tokui_status tk_spec_choice(const tk_spec *spec, const char *name, const char *const *words,
                            size_t *value, tokui_error *err)
{
    const tk_option *option = tk_spec_option(spec, name);
    if (!option)
        return TOKUI_OK;
    tk_suggest suggest = {.typed = option->text};
    for (size_t w = 0; words[w]; w++) {
        if (strcasecmp(words[w], option->text) == 0) {
            *value = w;
            return TOKUI_OK;
        }
        tk_suggest_offer(&suggest, words[w]);
    }
    return tk_fail(err, TOKUI_EINVAL, "%s cannot be '%s'%s", name, option->text,
                   tk_suggest_hint(&suggest));
}

tokui_status tk_spec_flag(const tk_spec *spec, const char *name, bool *value, tokui_error *err)
{
    size_t chosen = *value;
    TK_TRY(tk_spec_choice(spec, name, (const char *[]){"false", "true", NULL}, &chosen, err));
    *value = chosen == 1;
    return TOKUI_OK;
}

tokui_status tk_spec_size(const tk_spec *spec, const char *name, size_t least, size_t most,
                          size_t *value, tokui_error *err)
{
    const tk_option *option = tk_spec_option(spec, name);
    if (!option)
        return tk_fail(err, TOKUI_EINVAL, "%s is missing; give one, or a range such as %s=%zu:%zu",
                       name, name, least, least + 3 < most ? least + 3 : most);
    const double number = option->number;
    if (!(number >= (double)least && number <= (double)most && number == floor(number)))
        return tk_fail(err, TOKUI_EINVAL, "%s is '%s'; it must be a whole number from %zu to %zu",
                       name, option->text, least, most);
    *value = (size_t)number;
    return TOKUI_OK;
}
