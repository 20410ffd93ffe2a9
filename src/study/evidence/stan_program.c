#include "study/evidence/stan_program.h"

#include <string.h>

#include "base/special.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WORD_CHARACTERS LETTERS "0123456789_"

/* The longest variate, list of arguments or statement that is read, which bounds the time. */
enum { MAX_SPAN = 2000 };

typedef struct reader {
    tk_arena *arena;
    size_t count;
    const char **tokens;
    size_t *lines;
    tk_stan_program program;
} reader;

static size_t comment_length(const char *at)
{
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? (size_t)(end - at) + 2 : strlen(at);
    }
    if (at[0] == '"')
        return 1 + strcspn(at + 1, "\"") + (strchr(at + 1, '"') != NULL);
    return at[0] == '#' || (at[0] == '/' && at[1] == '/') ? strcspn(at, "\n") : 0;
}

/* Words, numbers and single marks. Strings count as comments. */
static void tokenise(const char *at, reader *self)
{
    for (size_t line = 1, line_count = 0; *at && !self->arena->failed;) {
        const size_t skipped = comment_length(at) + (strchr(" \t\r\n", *at) != NULL);
        const bool is_word = strchr(LETTERS, *at) != NULL;
        const size_t length =
            skipped > 0 ? skipped
                        : tk_max_size(1, strspn(at, is_word ? WORD_CHARACTERS : "0123456789."));
        self->program.has_include |= strncmp(at, "#include", strlen("#include")) == 0;
        if (skipped == 0 && TK_PUSH(self->arena, self->lines, line_count, line))
            (void)TK_PUSH(self->arena, self->tokens, self->count,
                          tk_arena_strndup(self->arena, at, length));
        for (size_t k = 0; k < length; k++)
            line += *at++ == '\n';
    }
}

bool tk_stan_is(tk_stan_span span, size_t at, const char *token)
{
    return at < span.count && strcmp(span.tokens[at], token) == 0;
}

tk_stan_span tk_stan_after(tk_stan_span span, size_t count)
{
    return count < span.count ? (tk_stan_span){span.tokens + count, span.count - count}
                              : (tk_stan_span){span.tokens, 0};
}

tk_stan_span tk_stan_until(tk_stan_span span, const char *stop)
{
    size_t at = 0;
    for (int depth = 0; at < span.count; at++) {
        const char mark = span.tokens[at][0];
        depth -= strchr(")]}", mark) != NULL;
        if (depth < 0 || (depth == 0 && tk_stan_is(span, at, stop)))
            break;
        depth += strchr("([{", mark) != NULL;
    }
    return (tk_stan_span){span.tokens, at};
}

static tk_stan_span bounded(tk_stan_span span)
{
    return (tk_stan_span){span.tokens, tk_min_size(span.count, MAX_SPAN)};
}

static tk_stan_span bound_in(tk_stan_span constraint, const char *which)
{
    for (; constraint.count > 0;
         constraint = tk_stan_after(constraint, tk_stan_until(constraint, ",").count + 1))
        if (tk_stan_is(constraint, 0, which))
            return tk_stan_after(tk_stan_until(constraint, ","), 2);
    return constraint;
}

static tk_stan_span past_brackets(tk_stan_span span)
{
    return tk_stan_is(span, 0, "[") || tk_stan_is(span, 0, "(")
               ? tk_stan_after(span, tk_stan_until(tk_stan_after(span, 1), "").count + 2)
               : span;
}

/* [array[...]] type [<constraint>] [[...]] name [[...]] [, name ...] */
static void read_declaration(reader *self, tk_stan_span rest)
{
    tk_stan_parameter own = {0};
    rest = tk_stan_is(rest, 0, "array") ? past_brackets(tk_stan_after(rest, 1)) : rest;
    own.type = rest.count > 0 ? rest.tokens[0] : "";
    rest = tk_stan_after(rest, 1);
    if (tk_stan_is(rest, 0, "<")) {
        const tk_stan_span constraint = tk_stan_until(tk_stan_after(rest, 1), ">");
        own.lower = bound_in(constraint, "lower");
        own.upper = bound_in(constraint, "upper");
        rest = tk_stan_after(rest, constraint.count + 2);
    }
    for (rest = past_brackets(rest); rest.count > 0;
         rest = tk_stan_after(rest, tk_stan_until(rest, ",").count + 1)) {
        own.name = rest.tokens[0];
        (void)TK_PUSH(self->arena, self->program.parameters, self->program.parameter_count, own);
    }
}

/* Past the heads of any loops and conditions. */
static tk_stan_span body_of(tk_stan_span statement)
{
    while (tk_stan_is(statement, 0, "for") || tk_stan_is(statement, 0, "while") ||
           tk_stan_is(statement, 0, "if") || tk_stan_is(statement, 0, "else"))
        statement = past_brackets(tk_stan_after(statement, 1));
    return statement;
}

/* The length of a density function's name without its suffix; 0 for any other token. */
static size_t family_length(const char *token)
{
    static const char *const SUFFIXES[] = {"_lpdf", "_lpmf", "_lupdf", "_lupmf"};
    const char *suffix = strrchr(token, '_');
    for (size_t k = 0; suffix && k < sizeof SUFFIXES / sizeof *SUFFIXES; k++)
        if (strcmp(suffix, SUFFIXES[k]) == 0)
            return (size_t)(suffix - token);
    return 0;
}

static void read_statement(reader *self, tk_stan_span statement, bool is_in_function)
{
    for (size_t at = 0; at < statement.count; at++) {
        const char *token = statement.tokens[at];
        const tk_stan_span rest = bounded(tk_stan_after(statement, at + 1));
        const size_t length = family_length(token);
        tk_stan_density own = {.statement = bounded(statement),
                               .line = self->lines[statement.tokens + at - self->tokens],
                               .is_in_function = is_in_function};
        if (*token == '~' && rest.count > 0) {
            own.family = rest.tokens[0];
            own.variate = body_of(bounded((tk_stan_span){statement.tokens, at}));
            own.arguments = tk_stan_until(tk_stan_after(rest, 2), "");
            own.is_propto = true;
        } else if (length > 0 && tk_stan_is(rest, 0, "(")) {
            own.family = tk_arena_strndup(self->arena, token, length);
            own.variate = tk_stan_until(tk_stan_after(rest, 1), "|");
            if (tk_stan_is(rest, own.variate.count + 1, "|"))
                own.arguments = tk_stan_until(tk_stan_after(rest, own.variate.count + 2), "");
            own.is_propto = token[length + 2] == 'u';
        } else
            continue;
        (void)TK_PUSH(self->arena, self->program.densities, self->program.density_count, own);
    }
}

/* Braces end a statement too, but for those of an array, which lie within brackets. */
static size_t statement_length(tk_stan_span span)
{
    size_t at = 0;
    for (int depth = 0; at < span.count; at++) {
        const char mark = span.tokens[at][0];
        if (mark == ';' || (depth <= 0 && strchr("{}", mark)))
            break;
        depth += (strchr("([", mark) != NULL) - (strchr(")]", mark) != NULL);
    }
    return at;
}

static void read_block(reader *self, tk_stan_span name, tk_stan_span body)
{
    const bool declares = tk_stan_is(name, 0, "parameters"),
               is_function = tk_stan_is(name, 0, "functions");
    if (!declares && !is_function && !tk_stan_is(name, 0, "model") &&
        !tk_stan_is(name, 1, "parameters"))
        return;
    tk_stan_program *program = &self->program;
    for (size_t previous = program->density_count; body.count > 0 && !self->arena->failed;) {
        const tk_stan_span statement = {body.tokens, statement_length(body)};
        const size_t first = program->density_count;
        if (declares)
            read_declaration(self, statement);
        else
            read_statement(self, statement, is_function);
        for (size_t d = previous; d < first && program->density_count == first; d++) {
            tk_stan_span *own = &program->densities[d].statement;
            *own = bounded((tk_stan_span){own->tokens, (size_t)(statement.tokens - own->tokens) +
                                                           statement.count});
        }
        previous = statement.count > 0 ? first : previous;
        body = tk_stan_after(body, statement.count + 1);
    }
}

tk_stan_program tk_stan_outline(const char *text, tk_arena *arena)
{
    reader self = {.arena = arena};
    tokenise(text, &self);
    for (tk_stan_span rest = {self.tokens, self.count}; rest.count > 0 && !arena->failed;) {
        const tk_stan_span name = tk_stan_until(rest, "{");
        const tk_stan_span body = tk_stan_until(tk_stan_after(rest, name.count + 1), "");
        read_block(&self, name, body);
        rest = tk_stan_after(rest, name.count + body.count + 2);
    }
    return self.program;
}
