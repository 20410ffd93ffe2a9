#include "study/simulate/inputs.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "model/formula/columns.h"

#define DEFAULT_DISTRIBUTION "normal(0, 1)"

typedef struct reader {
    tk_inputs *inputs;
    tk_arena *arena;
    tokui_error *err;
} reader;

/* Finds the column, or adds it. */
static tokui_status mention(const reader *self, const char *name, tk_variable **found)
{
    tk_inputs *inputs = self->inputs;
    for (*found = inputs->variables; *found && *found < inputs->variables + inputs->count; ++*found)
        if (strcmp((*found)->name, name) == 0 ||
            ((*found)->column != SIZE_MAX && strcasecmp((*found)->name, name) == 0))
            return TOKUI_OK;
    if (inputs->count == TK_MAX_COLUMNS)
        return tk_fail(self->err, TOKUI_EINVAL, "the models name more than %d columns, the limit",
                       TK_MAX_COLUMNS);
    tk_variable *all = tk_arena_grow(self->arena, inputs->variables, inputs->count, sizeof *all);
    if (!all)
        return tk_no_memory(self->err);
    inputs->variables = all;
    *found = &all[inputs->count++];
    **found = (tk_variable){.name = name, .column = SIZE_MAX};
    return TOKUI_OK;
}

static tokui_status mention_as(const reader *self, const char *name, bool is_response)
{
    tk_variable *variable = NULL;
    TK_TRY(mention(self, name, &variable));
    variable->is_response |= is_response;
    return TOKUI_OK;
}

static tokui_status mention_file(const reader *self, const tk_subject *subject, bool is_truth)
{
    const tokui_table *design = self->inputs->design;
    tk_model_graph graph;
    tk_columns columns;
    tokui_status status =
        design ? tk_compile_columns(&subject->text, design, self->arena, &columns, NULL)
               : TOKUI_EDATA;
    if (status == TOKUI_ENOMEM)
        return tk_no_memory(self->err);
    if (status == TOKUI_OK) {
        for (size_t r = 0; r < columns.responses; r++)
            TK_TRY(mention_as(self, design->columns[columns.index[r]].name, is_truth));
        return TOKUI_OK;
    }
    status = tk_compile_model(&subject->text, NULL, self->arena, &graph, self->err);
    if (status != TOKUI_OK)
        tk_error_prefix(self->err, "without a --design table that has all its columns");
    TK_TRY(status);
    for (size_t i = 0; i < graph.input_count; i++)
        TK_TRY(mention_as(self, graph.inputs[i].name, is_truth && graph.inputs[i].response > 0));
    return TOKUI_OK;
}

static tokui_status mention_terms(const reader *self, const tk_summands *terms, bool are_responses)
{
    for (size_t t = 0; t < terms->count; t++) {
        if (terms->names[t])
            TK_TRY(mention_as(self, terms->names[t], are_responses));
        else if (are_responses && !self->inputs->design)
            return tk_fail(self->err, TOKUI_EINVAL,
                           "there is no table for '.' to stand for; name the truth's responses, as "
                           "in y1 + y2 + y3, or give a --design");
    }
    return TOKUI_OK;
}

/* Where `.` stands for the truth's responses, the design tells which they are. */
static tokui_status mark_dotted(const reader *self, const tk_subject *truth)
{
    const tokui_table *design = self->inputs->design;
    tk_columns columns = {0};
    if (!design || !truth->family)
        return TOKUI_OK;
    const tokui_status status =
        truth->family->columns(truth->spec, design, self->arena, &columns, NULL);
    for (size_t r = 0; status == TOKUI_OK && r < columns.responses; r++)
        TK_TRY(mention_as(self, design->columns[columns.index[r]].name, true));
    return status == TOKUI_ENOMEM ? tk_no_memory(self->err) : TOKUI_OK;
}

static char *trimmed(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && (isspace((unsigned char)text[length - 1]) || text[length - 1] == '`'))
        text[--length] = '\0';
    return text + strspn(text, " \t\r`");
}

/* Gives `*text` up to the first of the separators, and leaves the rest there, or NULL. */
static char *cut_at(char **text, const char *separators)
{
    char *piece = *text, *end = piece ? strpbrk(piece, separators) : NULL;
    *text = end ? end + 1 : NULL;
    if (end)
        *end = '\0';
    return piece;
}

static tokui_status set_distribution(const reader *self, tk_variable *variable, const char *text)
{
    tk_scalar_distribution *distribution = NULL;
    if (variable->is_response)
        return tk_fail(self->err, TOKUI_EINVAL,
                       "inputs: '%s' is a response, which the truth itself draws", variable->name);
    TK_TRY(tk_scalar_distribution_parse("inputs", text, self->arena, &distribution, self->err));
    variable->distribution = distribution;
    variable->distribution_text = text;
    return TOKUI_OK;
}

/* "a + b ~ DISTRIBUTION; DISTRIBUTION", where one without names is for all the others. */
static tokui_status read_distributions(const reader *self, const char *given, const char **others)
{
    char *text = tk_arena_strdup(self->arena, given ? given : ""), *clause = NULL;
    if (!text)
        return tk_no_memory(self->err);
    while ((clause = cut_at(&text, ";\n"))) {
        char *distribution = clause, *names = cut_at(&distribution, "~"), *name = NULL;
        if (!distribution && *trimmed(clause))
            *others = trimmed(clause);
        while (distribution && (name = cut_at(&names, "+,"))) {
            tk_variable *variable = NULL;
            if (!*trimmed(name))
                return tk_fail(self->err, TOKUI_EINVAL, "inputs: a name is missing before '~'");
            TK_TRY(mention(self, trimmed(name), &variable));
            TK_TRY(set_distribution(self, variable, trimmed(distribution)));
        }
    }
    return TOKUI_OK;
}

static tokui_status describe(const reader *self)
{
    const tk_inputs *inputs = self->inputs;
    tk_text text = {0};
    bool from_design = false;
    for (size_t v = 0; v < inputs->count; v++) {
        const tk_variable *own = &inputs->variables[v];
        const bool goes_on =
            v + 1 < inputs->count && own[1].distribution_text == own->distribution_text;
        from_design |= !own->distribution && !own->is_response;
        if (own->distribution)
            tk_text_printf(&text, goes_on ? "%s + " : "%s ~ %s; ", own->name,
                           own->distribution_text);
    }
    if (from_design)
        tk_text_printf(&text, "rows of %s, %s; ", inputs->design->name,
                       inputs->are_fixed ? "in order" : "drawn with replacement");
    if (inputs->are_fixed && text.length == 0)
        return tk_fail(self->err, TOKUI_EINVAL,
                       "--fixed-inputs needs inputs, and these models have only responses");
    if (inputs->are_fixed)
        tk_text_printf(&text, "the same in every data set and in its test rows; ");
    if (text.length > 0)
        self->inputs->description = tk_arena_strndup(self->arena, text.data, text.length - 2);
    const bool failed = text.failed || self->arena->failed;
    tk_text_free(&text);
    return failed ? tk_no_memory(self->err) : TOKUI_OK;
}

tokui_status tk_inputs_gather(const tokui_experiment *experiment, const tk_subjects *subjects,
                              tk_arena *arena, tk_inputs *inputs, tokui_error *err)
{
    const reader self = {inputs, arena, err};
    const tokui_table *design = experiment->design;
    const char *others = DEFAULT_DISTRIBUTION;
    *inputs = (tk_inputs){.design = design, .are_fixed = experiment->fixed_inputs != 0};
    for (size_t c = 0; design && c < design->width; c++) {
        tk_variable *variable = NULL;
        if (design->columns[c].is_index)
            continue;
        TK_TRY(mention(&self, design->columns[c].name, &variable));
        variable->column = c;
    }
    TK_TRY(mark_dotted(&self, subjects->items));
    for (size_t s = 0; s < subjects->count; s++) {
        const tk_subject *subject = &subjects->items[s];
        if (!subject->family)
            TK_TRY(mention_file(&self, subject, s == 0));
        tk_summands responses, predictors;
        TK_TRY(tk_formula_names(subject->spec, design, arena, &responses, &predictors, err));
        TK_TRY(mention_terms(&self, &responses, s == 0));
        TK_TRY(mention_terms(&self, &predictors, false));
    }
    TK_TRY(read_distributions(&self, experiment->inputs, &others));
    for (size_t v = 0; v < inputs->count; v++) {
        tk_variable *variable = &inputs->variables[v];
        if (!variable->is_response && !variable->distribution && variable->column == SIZE_MAX)
            TK_TRY(set_distribution(&self, variable, others));
    }
    return describe(&self);
}
