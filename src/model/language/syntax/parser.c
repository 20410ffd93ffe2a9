/* Recursive descent. After the first error every token is the end, so the descent unwinds. */
#include <string.h>

#include "model/language/syntax/builder.h"
#include "model/language/syntax/token.h"

typedef struct parser {
    const tk_source *source;
    size_t length;
    tk_builder builder;
    tk_token token;
    size_t previous_end;
    size_t depth, brackets;
    size_t line, line_at; /* the line of an offset, counted as far as needed */
    tokui_status status;
    tokui_error *err;
} parser;

/* Binary operators, from the loosest to the tightest. */
static const char *const LEVELS[][7] = {
    {"||"}, {"&&"}, {"<", "<=", ">", ">=", "==", "!="}, {"+", "-"}, {"*", "/", ".*", "@"}};
enum { LEVEL_COUNT = sizeof LEVELS / sizeof *LEVELS, COMPARISONS = 2 };

static void stop(parser *p, tokui_status status)
{
    p->status = status;
    p->token = (tk_token){.at = p->length, .end = p->length, .symbol = ""};
}

TK_PRINTF(3, 4) static void fail(parser *p, size_t at, const char *format, ...)
{
    if (p->status != TOKUI_OK)
        return;
    va_list args;
    va_start(args, format);
    tk_source_error(p->source, at, p->err, format, args);
    va_end(args);
    stop(p, TOKUI_EDATA);
}

static tk_token peek(const parser *p)
{
    return tk_token_after(p->source->text, p->length, &p->token);
}

static void advance(parser *p)
{
    p->previous_end = p->token.end;
    p->token = peek(p);
    if (p->token.kind == TK_TOKEN_FAULT)
        fail(p, p->token.at, "%s", p->token.symbol);
}

static bool is(const parser *p, const char *symbol)
{
    return strcmp(p->token.symbol, symbol) == 0;
}

static bool is_word(const parser *p, const char *word)
{
    return p->token.kind == TK_TOKEN_NAME && p->token.end - p->token.at == strlen(word) &&
           strncmp(p->source->text + p->token.at, word, strlen(word)) == 0;
}

/* Outside brackets a new line starts a statement, unless it opens with a binary operator. */
static bool on_same_line(const parser *p)
{
    return p->brackets > 0 || !p->token.starts_line;
}

static bool accept(parser *p, const char *symbol)
{
    const bool found = is(p, symbol);
    if (found)
        advance(p);
    return found;
}

/* What a word or sign that is out of place may have meant in R, Python or Stan. */
static const char *advice_on_token(const parser *p)
{
    static const char *const ADVICE[][2] = {
        {"|", "; 'or' is ||, and a formula's (1 | group) is `param a[group] ~ normal(0, tau)` with "
              "a[group] in the mean"},
        {"&", "; write &&"},
        {"and", "; write &&"},
        {"or", "; write ||"},
        {"if", "; write a choice as `condition ? a : b`"},
        {"T", "; a truncation follows a distribution, as in normal(0, 1) T[0, ]"},
        {"==", "; a definition takes =, and a comparison to the left of ~ goes in brackets"}};
    for (size_t i = 0; i < sizeof ADVICE / sizeof *ADVICE; i++)
        if (is(p, ADVICE[i][0]) || is_word(p, ADVICE[i][0]))
            return ADVICE[i][1];
    return p->token.kind == TK_TOKEN_NAME
               ? "; a product needs *, and a column's name with spaces goes in `backticks`"
               : "";
}

static void expected(parser *p, const char *what)
{
    const tk_token token = p->token;
    if (token.kind == TK_TOKEN_END || token.starts_line)
        fail(p, p->previous_end, "expected %s before the end of the line", what);
    else
        fail(p, token.at, "expected %s, not '%.*s'%s", what,
             (int)(token.end - token.at < 100 ? token.end - token.at : 0),
             p->source->text + token.at, advice_on_token(p));
}

/* Bounds the recursion here, and that of whatever walks the tree. */
static void check_nesting(parser *p, size_t depth)
{
    if (depth > TK_MAX_NESTING)
        fail(p, p->token.at, "this is nested more than %d deep, the limit", TK_MAX_NESTING);
}

static tk_expr *new_expr(parser *p, tk_expr_kind kind, size_t at)
{
    p->builder.at = at;
    tk_expr *expr = tk_build_node(&p->builder, kind, NULL);
    if (p->builder.arena->failed)
        stop(p, tk_no_memory(p->err));
    return expr;
}

static tk_expr *adopt(parser *p, tk_expr *parent, tk_expr *child)
{
    check_nesting(p, tk_expr_adopt(parent, child)->height);
    parent->end = p->previous_end;
    return parent;
}

static tk_expr *wrap(parser *p, tk_expr_kind kind, tk_expr *child)
{
    return adopt(p, new_expr(p, kind, child->at), child);
}

static tk_expr *parse_expr(parser *p);

static tk_expr *parse_or_blank(parser *p)
{
    const bool blank = is(p, ",") || is(p, "]") || is(p, ":");
    return blank ? new_expr(p, TK_EXPR_BLANK, p->token.at) : parse_expr(p);
}

static tk_expr *parse_index(parser *p)
{
    tk_expr *from = parse_or_blank(p);
    if (!accept(p, ":"))
        return from;
    tk_expr *range = wrap(p, TK_EXPR_RANGE, from);
    return adopt(p, range, parse_or_blank(p));
}

/* Reads from an opening bracket to its `close`. */
static tk_expr *parse_items(parser *p, tk_expr *parent, const char *close,
                            tk_expr *(*parse_item)(parser *))
{
    const size_t open = p->token.at;
    p->brackets++;
    advance(p);
    if (!is(p, close))
        do
            adopt(p, parent, parse_item(p));
        while (accept(p, ","));
    p->brackets--;
    if (is(p, "=") && *close == ')' && parent->last && !parent->last->count)
        fail(p, p->token.at, "arguments go by position, without names");
    else if (!is(p, close) && (p->token.kind == TK_TOKEN_END || p->token.starts_line))
        fail(p, open, "this '%c' is not closed", p->source->text[open]);
    else if (!accept(p, close))
        expected(p, *close == ')' ? "',' or ')'" : "',' or ']'");
    parent->end = p->previous_end;
    return parent;
}

/* A number, a name or a quotation. */
static tk_expr *parse_word(parser *p, tk_expr_kind kind)
{
    const tk_token token = p->token;
    tk_expr *expr = new_expr(p, kind, token.at);
    const char *text = tk_token_text(p->source->text, &token, p->builder.arena);
    if (!text)
        stop(p, tk_no_memory(p->err));
    expr->text = text ? text : "";
    expr->number = token.number;
    expr->end = token.end;
    advance(p);
    return expr;
}

static tk_expr *parse_call(parser *p, tk_expr *call)
{
    call->kind = TK_EXPR_CALL;
    parse_items(p, call, ")", parse_expr);
    if (!is_word(p, "T") || strcmp(peek(p).symbol, "[") != 0)
        return call;
    const size_t at = p->token.at;
    advance(p);
    tk_expr *truncated = parse_items(p, wrap(p, TK_EXPR_TRUNCATED, call), "]", parse_or_blank);
    if (truncated->count != 3)
        fail(p, at, "a truncation has two bounds: T[0, 1], T[0, ] or T[, 1]");
    return truncated;
}

static tk_expr *parse_primary(parser *p)
{
    const tk_token token = p->token;
    if (token.kind == TK_TOKEN_NUMBER)
        return parse_word(p, TK_EXPR_NUMBER);
    if (token.kind == TK_TOKEN_COLUMN || token.kind == TK_TOKEN_STRING)
        return parse_word(p, token.kind == TK_TOKEN_COLUMN ? TK_EXPR_COLUMN : TK_EXPR_STRING);
    if (token.kind == TK_TOKEN_NAME) {
        tk_expr *name = parse_word(p, TK_EXPR_NAME);
        return is(p, "(") && on_same_line(p) ? parse_call(p, name) : name;
    }
    tk_expr *list = new_expr(p, TK_EXPR_LIST, token.at);
    if (is(p, "["))
        return parse_items(p, list, "]", parse_expr);
    if (!is(p, "("))
        expected(p, "a number, a name or '('");
    else if (parse_items(p, list, ")", parse_expr)->count != 1)
        fail(p, token.at, "round brackets hold one expression; a vector is written [a, b]");
    if (p->status != TOKUI_OK || !list->first)
        return list;
    list->first->at = list->at;
    list->first->end = list->end;
    return list->first;
}

static tk_expr *parse_postfix(parser *p)
{
    tk_expr *expr = parse_primary(p);
    while (on_same_line(p) && (is(p, "[") || is(p, "'"))) {
        if (accept(p, "'")) {
            expr = wrap(p, TK_EXPR_UNARY, expr);
            expr->text = "'";
        } else {
            expr = parse_items(p, wrap(p, TK_EXPR_INDEX, expr), "]", parse_index);
        }
    }
    return expr;
}

static void extend_chain(parser *p, tk_expr *chain, const tk_token *joint, tk_expr *operand)
{
    operand->joint = joint->symbol;
    operand->joint_at = joint->at;
    adopt(p, chain, operand);
}

/* A power binds tighter than a sign on its left, and groups to the right. */
static tk_expr *parse_signed(parser *p)
{
    const tk_token sign = p->token;
    tk_expr *expr = NULL;
    check_nesting(p, ++p->depth);
    if (accept(p, "+")) {
        expr = parse_signed(p);
    } else if (accept(p, "-") || accept(p, "!")) {
        expr = wrap(p, TK_EXPR_UNARY, parse_signed(p));
        expr->at = sign.at;
        expr->text = sign.symbol;
    } else {
        expr = parse_postfix(p);
        const tk_token joint = p->token;
        if (accept(p, "^")) {
            expr = wrap(p, TK_EXPR_CHAIN, expr);
            extend_chain(p, expr, &joint, parse_signed(p));
        }
    }
    p->depth--;
    return expr;
}

static bool at_level(const parser *p, size_t level)
{
    for (const char *const *symbol = LEVELS[level]; *symbol; symbol++)
        if (is(p, *symbol))
            return true;
    return false;
}

static tk_expr *parse_level(parser *p, size_t level)
{
    if (level == LEVEL_COUNT)
        return parse_signed(p);
    tk_expr *first = parse_level(p, level + 1);
    if (!at_level(p, level))
        return first;
    tk_expr *chain = wrap(p, TK_EXPR_CHAIN, first);
    while (at_level(p, level)) {
        const tk_token joint = p->token;
        if (level == COMPARISONS && chain->count == 2)
            fail(p, joint.at, "comparisons do not chain; join them with &&");
        advance(p);
        extend_chain(p, chain, &joint, parse_level(p, level + 1));
    }
    return chain;
}

static tk_expr *parse_expr(parser *p)
{
    tk_expr *condition = parse_level(p, 0);
    if (!accept(p, "?"))
        return condition;
    check_nesting(p, ++p->depth);
    tk_expr *choice = wrap(p, TK_EXPR_CHOICE, condition);
    adopt(p, choice, parse_expr(p));
    if (!accept(p, ":"))
        expected(p, "':'");
    adopt(p, choice, parse_expr(p));
    p->depth--;
    return choice;
}

static tk_expr *parse_declared_name(parser *p)
{
    if (p->token.kind == TK_TOKEN_NAME)
        return parse_word(p, TK_EXPR_NAME);
    expected(p, "a name");
    return new_expr(p, TK_EXPR_NAME, p->token.at);
}

static void add_statement(parser *p, tk_statement statement)
{
    if (p->status != TOKUI_OK)
        return;
    for (; p->line_at < statement.left->at; p->line_at++)
        p->line += p->source->text[p->line_at] == '\n';
    statement.line = p->line;
    tk_build_statement(&p->builder, statement);
    if (p->builder.arena->failed)
        stop(p, tk_no_memory(p->err));
}

static bool word_follows(const parser *p)
{
    const tk_token next = peek(p);
    return next.kind == TK_TOKEN_NAME && !next.starts_line;
}

static void parse_param(parser *p)
{
    tk_statement statement = {.kind = TK_STATEMENT_PARAM};
    statement.is_ordered = is_word(p, "ordered") && word_follows(p);
    if (statement.is_ordered)
        advance(p);
    tk_expr *names = new_expr(p, TK_EXPR_LIST, p->token.at);
    do {
        tk_expr *name = parse_declared_name(p);
        if (is(p, "["))
            name = parse_items(p, wrap(p, TK_EXPR_INDEX, name), "]", parse_expr);
        adopt(p, names, name);
    } while (accept(p, ","));
    if (is(p, "<") || (p->token.kind == TK_TOKEN_NAME && on_same_line(p)))
        fail(p, p->token.at,
             "a parameter has no type or bounds of its own; they follow from its "
             "prior, as in `param s[3] ~ normal(0, 1) T[0, ]`");
    else if (!accept(p, "~"))
        expected(p, "'~' and a prior such as normal(0, 1) or flat()");
    statement.right = parse_expr(p);
    if (statement.right->kind == TK_EXPR_CALL && strcmp(statement.right->text, "ordered") == 0 &&
        statement.right->count == 1) {
        statement.right = statement.right->first;
        statement.is_ordered = true;
    }
    for (const tk_expr *name = names->first; name && p->status == TOKUI_OK; name = name->next) {
        statement.left = name;
        add_statement(p, statement);
    }
}

/* What people who know Stan type first. */
static void refuse_stan(parser *p)
{
    static const char *const TYPES[] = {"real",    "int",   "vector",  "row_vector", "matrix",
                                        "simplex", "array", "ordered", "parameter"};
    const tk_token next = peek(p);
    if (strcmp(next.symbol, "{") == 0 ||
        ((is_word(p, "transformed") || is_word(p, "generated")) && word_follows(p)))
        fail(p, p->token.at,
             "a model file has no blocks: the data are the table's columns, and "
             "each parameter is one line, such as `param mu ~ normal(0, 1)`");
    if ((is_word(p, "for") || is_word(p, "while")) && (*next.symbol == '(' || word_follows(p)))
        fail(p, p->token.at,
             "there are no loops: a line holds for every row of the table and "
             "every element of a vector");
    if (is_word(p, "if") && *next.symbol == '(')
        fail(p, p->token.at, "there is no if statement; write `condition ? a : b`");
    if (is_word(p, "target") && *next.symbol == '+')
        fail(p, p->token.at,
             "there is no target: a likelihood is `column ~ distribution(...)`, "
             "or `column ~ log_density(formula)`");
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++)
        if (is_word(p, TYPES[i]) && (word_follows(p) || *next.symbol == '<' || *next.symbol == '['))
            fail(p, p->token.at,
                 "there are no types: declare a parameter as `param b[3] ~ "
                 "normal(0, 1)`, and a derived quantity as `name = expression`");
}

static void parse_definition(parser *p, tk_statement_kind kind, const tk_expr *left)
{
    const tk_token next = peek(p);
    if (is(p, "<") && *next.symbol == '-')
        fail(p, p->token.at, "write = for <-");
    else if (!accept(p, "="))
        expected(p, kind == TK_STATEMENT_CONST ? "'='" : "'~' or '='");
    else if (left->kind != TK_EXPR_NAME)
        fail(p, left->at,
             "only a plain name can be defined, for every row at once; write a link as "
             "`p = inv_logit(a + b * x)`, and a vector as `v = [a, b]`");
    add_statement(p, (tk_statement){.kind = kind, .left = left, .right = parse_expr(p)});
}

static void parse_response(parser *p, const tk_expr *left)
{
    tk_statement statement = {TK_STATEMENT_RESPONSE, .left = left, .right = parse_expr(p)};
    while (accept(p, ",")) {
        size_t k = 0;
        while (k < TK_CLAUSE_COUNT && !is_word(p, tk_clause_names[k]))
            k++;
        if (k == TK_CLAUSE_COUNT || statement.clauses[k]) {
            fail(p, p->token.at,
                 "a distribution may be followed by `right_censored =`, `left_censored =`, "
                 "`upper =` and `weight =`, once each");
            return;
        }
        advance(p);
        if (!accept(p, "="))
            expected(p, "'='");
        statement.clauses[k] = parse_expr(p);
    }
    add_statement(p, statement);
}

static void parse_statement(parser *p)
{
    const bool declares = !strchr("~=", *peek(p).symbol) || !*peek(p).symbol;
    refuse_stan(p);
    if (is_word(p, "param") && declares) {
        advance(p);
        parse_param(p);
    } else if (is_word(p, "const") && declares) {
        advance(p);
        parse_definition(p, TK_STATEMENT_CONST, parse_declared_name(p));
    } else {
        if (p->token.kind == TK_TOKEN_NAME && word_follows(p))
            fail(p, p->token.at,
                 "a line starts with `param`, `const`, `name =` or `column ~`; a "
                 "column's name with spaces goes in `backticks`");
        const tk_expr *left = parse_level(p, COMPARISONS + 1);
        if (accept(p, "~"))
            parse_response(p, left);
        else
            parse_definition(p, TK_STATEMENT_DERIVED, left);
    }
    if (p->token.kind != TK_TOKEN_END && !p->token.starts_line && !is(p, ";"))
        expected(p, "an operator or the end of the line");
}

static parser start(const tk_source *source, tk_arena *arena, tokui_error *err)
{
    parser p = {source, strlen(source->text), {.arena = arena}, .line = 1, .err = err};
    if (p.length > TK_MAX_SOURCE_BYTES)
        stop(&p, tk_fail(err, TOKUI_EDATA, "%s: the text is larger than %d MB, the limit",
                         source->name, TK_MAX_SOURCE_BYTES >> 20));
    advance(&p);
    return p;
}

tokui_status tk_parse_model(const tk_source *source, tk_arena *arena, tk_syntax *syntax,
                            tokui_error *err)
{
    parser p = start(source, arena, err);
    while (p.token.kind != TK_TOKEN_END)
        if (!accept(&p, ";"))
            parse_statement(&p);
    *syntax = p.builder.syntax;
    return p.status;
}

tokui_status tk_parse_expression(const tk_source *source, tk_arena *arena, tk_expr **expr,
                                 tokui_error *err)
{
    parser p = start(source, arena, err);
    p.brackets = 1;
    tk_expr *parsed = parse_expr(&p);
    if (p.token.kind != TK_TOKEN_END)
        expected(&p, "an operator or the end");
    if (p.status == TOKUI_OK)
        *expr = parsed;
    return p.status;
}
