/* Specs for the catalogue. */
#include "model/family.h"

#include "base/suggest.h"
#include "model/families/parts/coefficients.h"
#include "study/rlct/findings.h"

static void offer(tk_suggest *suggest, const char *name, const tk_coefficients *own,
                  const tk_coefficients **found)
{
    if (own)
        tk_suggest_offer(suggest, name);
    if (own && strcmp(name, suggest->typed) == 0)
        *found = own;
}

static tokui_status find_family(const tk_spec *spec, const tk_coefficients **found,
                                tokui_error *err)
{
    tk_suggest suggest = {.typed = spec->head};
    offer(&suggest, "regular", &tk_regular_coefficients, found);
    offer(&suggest, "deep_linear", &tk_deep_linear_coefficients, found);
    for (const tk_family *const *family = tk_families; *family; family++)
        offer(&suggest, (*family)->name, (*family)->coefficients, found);
    return *found ? TOKUI_OK
                  : tk_fail(err, TOKUI_EINVAL, "the catalogue has no family '%s'%s", spec->head,
                            spec->is_file ? "; a model file goes to --model"
                                          : tk_suggest_hint(&suggest));
}

static tokui_status allow_options(const tk_spec *spec, const tk_coefficients *kind,
                                  tokui_error *err)
{
    const char *names[12] = {0}, *shared[] = {kind->size, kind->truth, "extra"};
    size_t count = 0;
    for (; kind->options[count]; count++)
        names[count] = kind->options[count];
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++)
        if (shared[i])
            names[count++] = shared[i];
    return tk_spec_allow(spec, names, err);
}

static tk_bounds bounds_of(tk_arena *arena, tk_coefficient known)
{
    const tk_fraction lambda = known.lambda;
    const char *text = tk_fraction_text(arena, lambda);
    const double value = tk_fraction_value(lambda);
    return known.exact ? (tk_bounds){text, text, value, value, (int)known.multiplicity}
                       : (tk_bounds){"0", text, 0, value, 0};
}

/* Adds no entry where the truth is too large for the model, as ranges often make it. */
static tokui_status add_entry(const tk_spec *spec, tokui_rlct_result *result, tokui_error *err)
{
    const tk_coefficients *kind = NULL;
    tk_coefficient_query self = {spec, &result->arena, err, .size = TK_CATALOGUE_LIMIT,
                                 .max_truth = TK_CATALOGUE_LIMIT};
    size_t extra = 0;
    TK_TRY(find_family(spec, &kind, err));
    TK_TRY(allow_options(spec, kind, err));
    if (kind->size)
        TK_TRY(tk_spec_size(spec, kind->size, kind->least, TK_CATALOGUE_LIMIT, &self.size, err));
    if (kind->truth)
        TK_TRY(tk_query_size(&self, kind->truth, kind->least, kind->least, &self.truth));
    TK_TRY(tk_query_size(&self, "extra", 0, 0, &extra));
    if (self.truth > self.size)
        return TOKUI_OK;
    TK_TRY(kind->look_up(&self));
    if (self.truth > self.max_truth)
        return TOKUI_OK;
    result->subject = !kind->truth || tk_spec_option(spec, kind->truth)
                          ? kind->subject
                          : tk_arena_printf(&result->arena, "%s The truth has %s=%zu.",
                                            kind->subject, kind->truth, self.truth);
    result->entries[result->entry_count++] =
        (tk_catalogue_entry){spec->name, self.known.source,
                             bounds_of(&result->arena, tk_known_plus_regular(self.known, extra))};
    return TOKUI_OK;
}

tokui_status tk_rlct_look_up(const char *spec, tokui_rlct_result *result, tokui_error *err)
{
    tk_spec_list list = {0};
    TK_TRY(tk_spec_expand(spec, &result->arena, &list, err));
    if (!(result->entries = TK_NEW(&result->arena, tk_catalogue_entry, list.count)))
        return tk_no_memory(err);
    for (size_t i = 0; i < list.count; i++)
        TK_TRY(add_entry(&list.specs[i], result, err));
    if (result->entry_count == 0)
        return tk_fail(err, TOKUI_EINVAL, "%s: the truth is larger than the model can be",
                       list.specs[0].name);
    result->threshold.value = result->entries[0].value;
    return TOKUI_OK;
}
