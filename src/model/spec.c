/* Parsing a spec and expanding its ranges and lists. */
#include "model/spec.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "platform/paths.h"

enum { MAX_OPTIONS = 64, MAX_SPEC_BYTES = 1 << 20 };

/* Up to this, doubles hold every whole number. */
static const double MAX_RANGE_END = 1e15;

typedef struct value_list {
    size_t count;
    tk_option *values;
} value_list;

typedef struct parser {
    const char *text, *at;
    tk_arena *arena;
    tokui_error *err;
    size_t place; /* among the candidates */
    tk_spec spec;
    const char *name; /* the user's, or NULL */
    bool is_bare;     /* a formula without a family */
    tk_text formula;  /* written out again, evenly spaced */
    value_list lists[MAX_OPTIONS];
} parser;

static void explain(const parser *self, const char *cause)
{
    tk_error_set(self->err, TOKUI_EINVAL,
                 *self->at ? "model '%.300s': %s at \"%.20s\"" : "model '%.300s': %s at the end%s",
                 self->text, cause, self->at);
}

#define refuse(self, cause) (explain(self, cause), (tokui_status)TOKUI_EINVAL)

static bool take(parser *self, char symbol)
{
    while (isspace((unsigned char)*self->at))
        self->at++;
    const bool there = *self->at == symbol;
    self->at += there && symbol;
    return there;
}

/* So many bytes, without the blanks at their end. */
static tokui_status take_span(parser *self, size_t length, const char *missing, const char **word)
{
    const char *start = self->at;
    self->at += length;
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    if (length == 0)
        return refuse(self, missing);
    *word = tk_arena_strndup(self->arena, start, length);
    return *word ? TOKUI_OK : tk_no_memory(self->err);
}

static tokui_status take_until(parser *self, const char *stops, const char *missing,
                               const char **word)
{
    take(self, '\0');
    return take_span(self, strcspn(self->at, stops), missing, word);
}

size_t tk_span_outside_brackets(const char *text, const char *stops)
{
    size_t at = 0, depth = 0;
    for (; text[at] && (depth > 0 || !strchr(stops, text[at])); at++) {
        /* An apostrophe outside brackets may be part of a column's name. */
        const bool quotes = text[at] == '`' || (depth > 0 && strchr("\"'", text[at]));
        const char *close = quotes ? strchr(text + at + 1, text[at]) : NULL;
        at = close ? (size_t)(close - text) : at;
        depth += text[at] == '(';
        depth -= text[at] == ')' && depth > 0;
    }
    return at;
}

/* After an opening mark, which stands for itself where it is doubled. */
static tokui_status take_quoted(parser *self, char mark, const char **word)
{
    const char *close = strchr(self->at, mark);
    while (close && close[1] == mark)
        close = strchr(close + 2, mark);
    if (!close || close == self->at)
        return refuse(self, close ? "a value is missing" : "a closing quotation mark is missing");
    char *to = tk_arena_strndup(self->arena, self->at, (size_t)(close - self->at));
    if (!(*word = to))
        return tk_no_memory(self->err);
    for (; self->at < close; self->at += 1 + (*self->at == mark))
        *to++ = *self->at;
    *to = '\0';
    self->at++;
    return TOKUI_OK;
}

static tokui_status parse_summands(parser *self, tk_summands *summands)
{
    do {
        const char *name = NULL;
        take(self, '\0');
        TK_TRY(take_span(self, tk_span_outside_brackets(self->at, "+~,)"),
                         "a column's name is missing", &name));
        const size_t length = strlen(name);
        tk_text_printf(&self->formula, "%s%s", summands->count ? " + " : "", name);
        if (summands == &self->spec.predictors && strcmp(name, "1") == 0 && !summands->count &&
            *self->at != '+')
            break; /* the intercept alone */
        const bool is_quoted =
            length > 2 && *name == '`' && strchr(name + 1, '`') == name + length - 1;
        const char *own = is_quoted ? tk_arena_strndup(self->arena, name + 1, length - 2) : name;
        summands->names =
            tk_arena_grow(self->arena, summands->names, summands->count, sizeof(char *));
        if (self->arena->failed)
            return tk_no_memory(self->err);
        summands->names[summands->count++] = strcmp(name, ".") == 0 ? NULL : own;
    } while (take(self, '+'));
    return TOKUI_OK;
}

/* The length of an option's value, in which an = belongs to a comparison. */
static size_t value_length(const char *text)
{
    size_t at = 0;
    for (;; at++) {
        at += tk_span_outside_brackets(text + at, *text == '~' ? ",)]=" : ",:)[]=");
        if (text[at] != '=' || (text[at + 1] != '=' && (at == 0 || !strchr("<>!=", text[at - 1]))))
            return at;
    }
}

static double number_in(const char *text)
{
    double value = NAN;
    const char *end = text + strlen(text);
    return tk_parse_number(text, end, &value) == end && isfinite(value) ? value : NAN;
}

static tokui_status add_value(parser *self, value_list *values, const char *name, const char *text)
{
    if (values->count == TK_MAX_CANDIDATES)
        return tk_fail(self->err, TOKUI_EINVAL,
                       "model '%.300s': more than %d candidates, the limit", self->text,
                       TK_MAX_CANDIDATES);
    values->values = tk_arena_grow(self->arena, values->values, values->count, sizeof(tk_option));
    if (!values->values || !text)
        return tk_no_memory(self->err);
    values->values[values->count++] = (tk_option){name, text, number_in(text)};
    return TOKUI_OK;
}

/* A value or a range of whole numbers, in either direction. */
static tokui_status parse_item(parser *self, value_list *values, const char *name)
{
    const char *first = NULL, *last = NULL;
    if (take(self, '`') || take(self, '"') || take(self, '\'')) {
        TK_TRY(take_quoted(self, self->at[-1], &first));
        return add_value(self, values, name, first);
    }
    TK_TRY(take_span(self, value_length(self->at), "a value is missing", &first));
    if (!take(self, ':'))
        return add_value(self, values, name, first);
    TK_TRY(take_until(self, ",:()[]=", "the end of the range is missing", &last));
    const double from = number_in(first), to = number_in(last);
    if (from != floor(from) || to != floor(to) || fmax(fabs(from), fabs(to)) > MAX_RANGE_END)
        return refuse(self, "a range takes whole numbers (list others as [0.1, 1, 10])");
    for (long long value = (long long)from;; value += from < to ? 1 : -1) {
        TK_TRY(add_value(self, values, name, tk_arena_printf(self->arena, "%lld", value)));
        if (value == (long long)to)
            return TOKUI_OK;
    }
}

static tokui_status parse_option(parser *self)
{
    const char *name = NULL;
    TK_TRY(take_until(self, ",()=", "an option's name is missing", &name));
    if (!take(self, '='))
        return refuse(self, "an option is written name=value, and columns are joined by +; "
                            "'=' is missing");
    for (size_t o = 0; o < self->spec.option_count; o++)
        if (strcmp(self->lists[o].values->name, name) == 0)
            return tk_fail(self->err, TOKUI_EINVAL, "model '%.300s': option '%s' is given twice",
                           self->text, name);
    if (self->spec.option_count == MAX_OPTIONS)
        return refuse(self, "there are too many options");
    value_list *values = &self->lists[self->spec.option_count++];
    if (!take(self, '['))
        return parse_item(self, values, name);
    do
        TK_TRY(parse_item(self, values, name));
    while (take(self, ','));
    return take(self, ']') ? TOKUI_OK : refuse(self, "']' is missing");
}

/* A file's name may hold brackets of its own, so its extension ends it. */
static tokui_status parse_head(parser *self)
{
    take(self, '\0');
    const char *end = NULL;
    for (const char *at = self->at; (at = strstr(at, ".model")); at++)
        if (!at[6] || at[6] == '(' || at[6] == ' ')
            end = at + 6;
    const size_t bare = strcspn(self->at, "(./");
    self->spec.is_file = end || (self->at[bare] && self->at[bare] != '(');
    if (!end)
        return take_until(self, "(", "a family or a model file is missing", &self->spec.head);
    self->spec.head = tk_arena_strndup(self->arena, self->at, (size_t)(end - self->at));
    self->at = end;
    return self->spec.head ? TOKUI_OK : tk_no_memory(self->err);
}

/* A model's text has a statement on a line of its own, and a family's formula is inside brackets.
 */
static bool is_source(const char *text)
{
    int depth = 0;
    for (const char *at = strchr(text, '\n') ? text : ""; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (*at == '~' && depth == 0)
            return true;
    }
    return false;
}

static bool names_file(const char *text)
{
    const size_t head = strcspn(text, "(~");
    const bool is_spaced = text[head] == '~' && head > 0 && text[head - 1] == ' ';
    return (tk_past_folders(text, head) > text && !is_spaced) || strstr(text, ".model(") ||
           (strlen(text) > 6 && strcmp(text + strlen(text) - 6, ".model") == 0);
}

/* "NAME = ". A path may hold an = of its own, so before one it needs its blanks. A model's text may
 * start with a definition, so there the name needs backticks. */
static tokui_status parse_name(parser *self)
{
    const char *start = self->at;
    const char *after = start + tk_span_outside_brackets(start, " =");
    after += strspn(after, " ");
    if (*start == '`' && *after == '=' && after[1] != '=') {
        self->at++;
        TK_TRY(take_quoted(self, '`', &self->name));
        return take(self, '=') ? TOKUI_OK : refuse(self, "'=' is missing");
    }
    const size_t length = strcspn(start, "=(~/`\n");
    if (start[length] != '=' || length == 0 || start[length + 1] == '=' || is_source(start) ||
        strchr("<>!", start[length - 1]) || (names_file(start) && start[length - 1] != ' '))
        return TOKUI_OK;
    TK_TRY(take_until(self, "=", "a name is missing", &self->name));
    take(self, '=');
    return TOKUI_OK;
}

static tokui_status parse_arguments(parser *self)
{
    const char *end = self->at + tk_span_outside_brackets(self->at, "~,)=");
    if (*end == '=' && end[1] != '=' && !self->is_bare) {
        TK_TRY(parse_option(self));
    } else if (self->spec.is_file) {
        return refuse(self, "a model file takes only name=value");
    } else {
        TK_TRY(parse_summands(self, &self->spec.responses));
        self->spec.has_tilde = take(self, '~');
        if (self->spec.has_tilde) {
            tk_text_printf(&self->formula, " ~ ");
            TK_TRY(parse_summands(self, &self->spec.predictors));
        }
    }
    while (take(self, ','))
        TK_TRY(parse_option(self));
    return TOKUI_OK;
}

static tokui_status parse(parser *self)
{
    TK_TRY(parse_name(self));
    if (is_source(self->at)) {
        self->spec = (tk_spec){.head = tk_arena_printf(self->arena, "model %zu", self->place + 1),
                               .source = tk_arena_strdup(self->arena, self->at),
                               .is_file = true};
        return self->spec.head && self->spec.source ? TOKUI_OK : tk_no_memory(self->err);
    }
    take(self, '\0');
    const size_t tilde = tk_span_outside_brackets(self->at, "~");
    self->is_bare = tilde > 0 && self->at[tilde] && self->at[tilde + 1] && !names_file(self->at);
    if (self->is_bare) {
        self->spec.head = "regression";
        TK_TRY(parse_arguments(self));
    } else {
        TK_TRY(parse_head(self));
    }
    if (!self->is_bare && take(self, '(') && !take(self, ')')) {
        TK_TRY(parse_arguments(self));
        if (!take(self, ')'))
            return refuse(self, "',' or ')' is missing");
    }
    return take(self, '\0') ? TOKUI_OK : refuse(self, "the spec should end");
}

static void write_option(const tk_option *option, tk_text *text)
{
    const char *value = option->text;
    const char *mark = strchr(value, '~') ? "\"" : "`";
    const bool is_plain = !strchr("`\"' [", *value) && value[value_length(value)] == '\0' &&
                          (*value == '~' || !strpbrk(value, "()"));
    tk_text_printf(text, "%s%s=%s", text->length ? ", " : "", option->name, is_plain ? "" : mark);
    for (; *value; value++)
        tk_text_printf(text, !is_plain && *value == *mark ? "%c%c" : "%c", *value, *value);
    tk_text_printf(text, "%s", is_plain ? "" : mark);
}

/* Frees `inside`. */
static const char *enclose(const char *head, tk_text *inside, tk_arena *arena)
{
    const char *text = inside->failed   ? NULL
                       : inside->length ? tk_arena_printf(arena, "%s(%s)", head, inside->data)
                                        : head;
    tk_text_free(inside);
    return text;
}

const char *tk_spec_text_without(const tk_spec *spec, const char *option, tk_arena *arena)
{
    tk_text inside = {0};
    tk_text_printf(&inside, "%s", spec->formula);
    for (const tk_option *own = spec->options; own < spec->options + spec->option_count; own++)
        if (!option || strcmp(own->name, option) != 0)
            write_option(own, &inside);
    return enclose(spec->head, &inside, arena);
}

/* The user's name for several candidates is followed by the values that vary. */
static const char *name_of(const parser *self, const tk_spec *spec)
{
    const size_t opening = strlen(spec->head) + 1;
    tk_text varying = {0};
    for (size_t o = 0; self->name && o < spec->option_count; o++)
        if (self->lists[o].count > 1)
            write_option(&spec->options[o], &varying);
    if (self->name)
        return enclose(self->name, &varying, self->arena);
    return self->is_bare ? tk_arena_strndup(self->arena, spec->text + opening,
                                            strlen(spec->text) - opening - 1)
                         : spec->text;
}

static tokui_status add_candidate(parser *self, size_t index, tk_spec_list *list)
{
    tk_spec spec = self->spec;
    tk_option *options = TK_NEW(self->arena, tk_option, spec.option_count);
    tk_spec *specs = tk_arena_grow(self->arena, list->specs, list->count, sizeof *specs);
    if (specs)
        list->specs = specs;
    if (!options || !specs)
        return tk_no_memory(self->err);
    for (size_t o = spec.option_count; o-- > 0; index /= self->lists[o].count)
        options[o] = self->lists[o].values[index % self->lists[o].count];
    spec.options = options;
    spec.text = tk_spec_text_without(&spec, NULL, self->arena);
    if (!spec.text || !(spec.name = name_of(self, &spec)))
        return tk_no_memory(self->err);
    specs[list->count++] = spec;
    return TOKUI_OK;
}

static tokui_status expand(parser *self, tk_spec_list *list)
{
    TK_TRY(parse(self));
    self->spec.formula = tk_arena_strdup(self->arena, tk_text_string(&self->formula));
    if (!self->spec.formula || self->formula.failed)
        return tk_no_memory(self->err);
    size_t count = 1;
    for (size_t o = 0; o < self->spec.option_count && count <= TK_MAX_CANDIDATES; o++)
        count *= self->lists[o].count;
    if (list->count + count > TK_MAX_CANDIDATES)
        return tk_fail(self->err, TOKUI_EINVAL,
                       "model '%.300s': more than %d candidates, the limit", self->text,
                       TK_MAX_CANDIDATES);
    for (size_t index = 0; index < count; index++)
        TK_TRY(add_candidate(self, index, list));
    return TOKUI_OK;
}

tokui_status tk_spec_expand(const char *text, tk_arena *arena, tk_spec_list *list, tokui_error *err)
{
    if (strlen(text) > MAX_SPEC_BYTES)
        return tk_fail(err, TOKUI_EINVAL, "a model spec is longer than %d bytes", MAX_SPEC_BYTES);
    parser self = {.text = text, .at = text, .arena = arena, .err = err, .place = list->count};
    const tokui_status status = expand(&self, list);
    tk_text_free(&self.formula);
    return status;
}
