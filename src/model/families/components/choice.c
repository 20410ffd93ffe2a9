#include "model/families/components/choice.h"

#include <ctype.h>
#include <string.h>

enum { MAX_OPTIONS = 24, MAX_RESPONSES = 1000, MAX_PREDICTORS = 1000 };

static bool has_trials_column(const tk_spec *spec)
{
    const tk_option *trials = tk_spec_option(spec, "trials");
    return trials && isnan(trials->number);
}

tokui_status tk_choose_columns(const tk_spec *spec, const tokui_table *table,
                               const tk_family *family, tk_arena *arena, tk_columns *columns,
                               tokui_error *err)
{
    const tk_formula_shape shape = {family, MAX_RESPONSES, 0, spec->has_tilde ? MAX_PREDICTORS : 0,
                                    true};
    TK_TRY(tk_formula_columns(spec, table, &shape, arena, columns, err));
    if (has_trials_column(spec)) {
        TK_TRY(tk_set_column_aside(spec, "trials", table, columns, err));
        columns->count += columns->aside;
        columns->aside--;
    }
    TK_TRY(tk_set_column_aside(spec, "sequence", table, columns, err));
    columns->has_weights = tk_spec_option(spec, "weights") != NULL;
    return tk_set_column_aside(spec, "weights", table, columns, err);
}

/* Marks the responses that `categorical=a + b` names. */
static tokui_status mark_listed(const tk_emission_request *request, bool *is_item, tokui_error *err)
{
    const tk_option *option = tk_spec_option(request->spec, "categorical");
    for (const char *at = option ? option->text : ""; *(at += strspn(at, "+ "));) {
        size_t length = strcspn(at, "+"), column = 0, r = 0;
        const char *next = at + length;
        while (isspace((unsigned char)at[length - 1]) && length > 1)
            length--;
        const char *name = tk_arena_strndup(request->arena, at, length);
        TK_TRY(name ? tk_table_find(request->frame->table, name, &column, err) : tk_no_memory(err));
        while (r < request->columns.responses && request->columns.index[r] != column)
            r++;
        if (r == request->columns.responses)
            return tk_fail(err, TOKUI_EINVAL, "categorical names '%s', which is no response", name);
        is_item[r] = true;
        at = next;
    }
    return TOKUI_OK;
}

/* Words are categories, unless the spec gives every response a family. */
static tokui_status divide(const tk_emission_request *request, bool is_categorical,
                           tk_columns *numeric, tk_columns *items, tokui_error *err)
{
    const tk_columns *all = &request->columns;
    const size_t predictors = all->count - all->responses - has_trials_column(request->spec);
    bool *is_item = TK_NEW(request->arena, bool, all->responses);
    *numeric = (tk_columns){.index = TK_NEW(request->arena, size_t, all->count),
                            .predictors = all->predictors};
    *items = (tk_columns){.index = TK_NEW(request->arena, size_t, all->count)};
    if (request->arena->failed)
        return tk_no_memory(err);
    TK_TRY(mark_listed(request, is_item, err));
    for (size_t r = 0; r < all->responses; r++) {
        const bool is_word = !tk_spec_option(request->spec, "family") &&
                             tk_table_holds_words(request->frame->table, all->index[r]);
        tk_columns *own = is_categorical || is_item[r] || is_word ? items : numeric;
        own->index[own->count++] = all->index[r];
        own->responses++;
    }
    memcpy(numeric->index + numeric->count, all->index + all->responses,
           predictors * sizeof *all->index);
    numeric->count += predictors;
    return TOKUI_OK;
}

static tokui_status allow(const tk_spec *spec, const tk_family *family, const char *const *own,
                          tokui_error *err)
{
    const char *allowed[MAX_OPTIONS] = {0};
    size_t count = 0;
    for (const tk_family_option *option = family->options; option->name; option++)
        if (!(option->roles & TK_OF_COMPONENTS))
            allowed[count++] = option->name;
    while (*own)
        allowed[count++] = *own++;
    return tk_spec_allow(spec, allowed, err);
}

tokui_status tk_choose_emissions(const tk_emission_request *request, bool is_categorical,
                                 const tk_family *of, tk_components *components, tokui_error *err)
{
    static const tk_emission_kind *const KINDS[] = {&tk_normal_emission, &tk_poisson_emission,
                                                    &tk_binomial_emission, &tk_categorical_emission,
                                                    &tk_normal_emission};
    size_t family = 0;
    TK_TRY(tk_spec_choice(
        request->spec, "family",
        (const char *[]){"normal", "poisson", "binomial", "categorical", "gaussian", NULL}, &family,
        err));
    tk_emission_request numeric = *request, items = *request;
    TK_TRY(divide(request, is_categorical || KINDS[family] == &tk_categorical_emission,
                  &numeric.columns, &items.columns, err));
    items.is_alone = numeric.columns.responses == 0;
    const tk_emission_kind *first = items.is_alone ? &tk_categorical_emission : KINDS[family];
    TK_TRY(allow(request->spec, of, first->options, err));
    if (numeric.columns.count > numeric.columns.responses && first != &tk_normal_emission)
        return tk_fail(
            err, TOKUI_EINVAL,
            "only normal responses take predictors here; for others, write a model file");
    *components = (tk_components){.k = request->k};
    if (!items.is_alone)
        TK_TRY(first->make(&numeric, &components->emissions[components->emission_count++], err));
    if (items.columns.responses > 0)
        TK_TRY(tk_categorical_emission.make(
            &items, &components->emissions[components->emission_count++], err));
    return tk_components_lay_out(components, request->arena, err);
}
