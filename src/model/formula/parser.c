/* Recursive descent. After the first error every token is the end, so the descent unwinds. */
#include "model/formula/parser.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "model/language/syntax/printer.h"
#include "model/language/syntax/token.h"
#include "model/spec.h"

typedef struct parser {
    tk_formula_reader *r;
    const char *text;
    size_t length, depth;
    tk_token token;
} parser;

/* Binary operators, from the loosest to the tightest. */
static const char *const LEVELS[][7] = {
    {"|", "||"}, {"&", "&&"}, {"<", "<=", ">", ">=", "==", "!="}, {"+", "-"}, {"*", "/"},
    {"%in%"},    {":"}};
enum { LEVEL_COUNT = sizeof LEVELS / sizeof *LEVELS, COMPARISONS = 2 };

static bool is_name_byte(char byte)
{
    return byte == '.' || byte == '_' ||
           ((unsigned char)byte < 0x80 && isalnum((unsigned char)byte));
}

/* The model language's tokens, but that names may have dots anywhere, and there are no comments. */
static tk_token token_at(const char *text, size_t length, size_t at)
{
    at += strspn(text + at, " \t\r\n");
    const char *here = text + at;
    tk_token token = {TK_TOKEN_SYMBOL, at, at + 1, .symbol = "."};
    if (*here == '.' && !is_name_byte(here[1]))
        return token;
    if (strncmp(here, "%in%", 4) == 0)
        return (tk_token){TK_TOKEN_SYMBOL, at, at + 4, .symbol = "%in%"};
    if (*here && (strchr("%$#", *here) || (*here == '/' && here[1] && strchr("/*", here[1]))))
        return (tk_token){TK_TOKEN_SYMBOL, at, at + 1, .symbol = *here == '/' ? "/" : "?"};
    if (*here == '.' && !isdigit((unsigned char)here[1]))
        token = (tk_token){TK_TOKEN_NAME, at, at, .symbol = ""};
    else
        token = tk_token_after(text, length, &(tk_token){TK_TOKEN_SYMBOL, .end = at, .symbol = ""});
    if (*here == '\'' && token.kind == TK_TOKEN_SYMBOL && strchr(here + 1, '\''))
        return (tk_token){TK_TOKEN_STRING, at, (size_t)(strchr(here + 1, '\'') - text) + 1,
                          .symbol = ""};
    while (token.kind == TK_TOKEN_NAME && is_name_byte(text[token.end]))
        token.end++;
    const char *end =
        token.kind == TK_TOKEN_FAULT ? tk_parse_number(here, text + length, &token.number) : NULL;
    if (end && *end == 'L' && !is_name_byte(end[1]) && isfinite(token.number))
        return (tk_token){TK_TOKEN_NUMBER, at, (size_t)(end - text) + 1, .number = token.number,
                          .symbol = ""};
    return token;
}

static bool is(parser *p, const char *symbol)
{
    return !tk_formula_failed(p->r) && p->token.kind == TK_TOKEN_SYMBOL &&
           strcmp(p->token.symbol, symbol) == 0;
}

static void advance(parser *p)
{
    p->token = token_at(p->text, p->length, p->token.end);
    if (p->token.kind == TK_TOKEN_FAULT)
        tk_formula_refuse(p->r, p->token.at, "%s", p->token.symbol);
}

static bool accept(parser *p, const char *symbol)
{
    const bool found = is(p, symbol);
    if (found)
        advance(p);
    return found;
}

static void expected(parser *p, const char *what)
{
    static const char *const ADVICE[][2] = {
        {"$", "write the column's name alone"},
        {"[", "a formula takes whole columns; choose the rows or make the column beforehand"},
        {"%", "of R's operators in % signs there is only %in%; add a column for the result"},
        {"=", "a comparison is ==, and an option comes after a comma"},
        {"~", "there is one ~; another formula is an option, as in dispersion=~x"},
        {",", "terms are joined by +"},
        {";", "terms are joined by +"},
        {"{", "brackets are round"}};
    const tk_token token = p->token;
    const char *advice = token.kind == TK_TOKEN_SYMBOL
                             ? "a name with odd characters goes in `backticks`"
                             : "terms are joined by +, and a name with spaces goes in `backticks`";
    for (size_t i = 0; i < sizeof ADVICE / sizeof *ADVICE; i++)
        advice = p->text[token.at] == *ADVICE[i][0] ? ADVICE[i][1] : advice;
    if (token.kind == TK_TOKEN_END)
        tk_formula_refuse(p->r, token.at, "expected %s before the end", what);
    else
        tk_formula_refuse(p->r, token.at, "expected %s, not '%.*s'; %s", what,
                          (int)(token.end - token.at < 100 ? token.end - token.at : 0),
                          p->text + token.at, advice);
}

static tk_expr *new_expr(tk_formula_reader *r, tk_expr_kind kind, const char *text, size_t at)
{
    tk_expr *expr = tk_build_node(&r->builder, kind, text);
    expr->at = at;
    return expr;
}

static void check_nesting(parser *p, size_t depth)
{
    enum { MAX_DEPTH = TK_MAX_NESTING / 4 }; /* which leaves room for the model around it */
    if (depth > MAX_DEPTH)
        tk_formula_refuse(p->r, p->token.at, "this is nested more than %d deep, the limit",
                          MAX_DEPTH);
}

static tk_expr *adopt(parser *p, tk_expr *parent, tk_expr *child)
{
    if (!tk_formula_failed(p->r))
        check_nesting(p, tk_expr_adopt(parent, child)->height);
    return parent;
}

static bool is_syntactic(const char *name)
{
    const tk_token token = token_at(name, strlen(name), 0);
    return token.kind == TK_TOKEN_NAME && token.at == 0 && !name[token.end];
}

tk_expr *tk_formula_column(tk_formula_reader *r, const char *name, size_t at)
{
    /* The terms may outlive the table that the name came from. */
    return new_expr(r, is_syntactic(name) ? TK_EXPR_NAME : TK_EXPR_COLUMN,
                    tk_formula_text(r, "%s", name), at);
}

static bool has_exactly(const tokui_table *table, const char *name)
{
    size_t column = 0;
    return table && tk_table_find(table, name, &column, NULL) == TOKUI_OK &&
           strcmp(table->columns[column].name, name) == 0;
}

static tk_expr *resolve(tk_formula_reader *r, const char *name, const tk_token *token)
{
    static const struct {
        const char *name;
        double value;
    } CONSTANTS[] = {{"TRUE", 1}, {"FALSE", 0}, {"True", 1}, {"False", 0}, {"pi", M_PI}};
    size_t column = 0;
    tokui_error why = {0};
    const bool is_column = !r->table || tk_table_find(r->table, name, &column, &why) == TOKUI_OK;
    for (size_t k = 0; k < sizeof CONSTANTS / sizeof *CONSTANTS; k++) {
        const bool is_initial = !is_column && k < 2 && *name == *CONSTANTS[k].name && !name[1];
        if (token->kind != TK_TOKEN_NAME || has_exactly(r->table, name) ||
            (strcmp(name, CONSTANTS[k].name) != 0 && !is_initial))
            continue;
        tk_expr *constant = new_expr(r, TK_EXPR_NUMBER, name, token->at);
        constant->number = CONSTANTS[k].value;
        return constant;
    }
    if (!is_column)
        tk_formula_refuse(r, token->at, "%s", why.message);
    return tk_formula_column(r, is_column && r->table ? r->table->columns[column].name : name,
                             token->at);
}

/* R takes the shorter of the fixed and the scientific form, with up to 15 digits. */
static const char *spell_as_r(tk_formula_reader *r, double value)
{
    char scientific[TK_NUMBER_BYTES], fixed[TK_NUMBER_BYTES];
    snprintf(scientific, sizeof scientific, "%.14e", value);
    char *mark = strchr(scientific, 'e'), *end = mark;
    if (!mark)
        return "";
    while (end[-1] == '0')
        end--;
    end -= !isdigit((unsigned char)end[-1]);
    const long long exponent = strtoll(mark + 1, NULL, 10),
                    decimals = (end - scientific > 2 ? end - scientific - 2 : 0) - exponent;
    memmove(end, mark, strlen(mark) + 1);
    const int width =
        snprintf(fixed, sizeof fixed, "%.*f", decimals > 0 ? (int)decimals : 0, value);
    return tk_formula_text(r, "%s", width <= (int)strlen(scientific) ? fixed : scientific);
}

static tk_expr *parse_level(parser *p, size_t level);

static tk_expr *parse_argument(parser *p)
{
    const tk_token first = p->token;
    const bool has_keyword = first.kind == TK_TOKEN_NAME &&
                             strcmp(token_at(p->text, p->length, first.end).symbol, "=") == 0;
    for (int k = 0; has_keyword && k < 2; k++)
        advance(p);
    tk_expr *argument = parse_level(p, 0);
    argument->joint = has_keyword ? tk_token_text(p->text, &first, p->r->builder.arena) : NULL;
    argument->joint_at = first.at;
    return argument;
}

/* From an opening bracket on. */
static tk_expr *parse_call(parser *p, const char *name, size_t at)
{
    tk_expr *call = new_expr(p->r, TK_EXPR_CALL, name, at);
    const size_t open = p->token.at;
    advance(p);
    if (*name == '(')
        adopt(p, call, parse_level(p, 0));
    else if (!is(p, ")"))
        do
            adopt(p, call, parse_argument(p));
        while (accept(p, ","));
    if (p->token.kind == TK_TOKEN_END)
        tk_formula_refuse(p->r, open, "this '(' is not closed");
    else if (!accept(p, ")"))
        expected(p, "an operator or ')'");
    return call;
}

static tk_expr *parse_primary(parser *p)
{
    tk_formula_reader *r = p->r;
    const tk_token token = p->token;
    if (is(p, "("))
        return parse_call(p, "(", token.at);
    if (accept(p, "."))
        return new_expr(r, TK_EXPR_BLANK, ".", token.at);
    if (token.kind == TK_TOKEN_END || token.kind == TK_TOKEN_SYMBOL)
        expected(p, "a column, a number or '('");
    const char *text =
        tk_formula_failed(r) ? NULL : tk_token_text(p->text, &token, r->builder.arena);
    if (!text)
        return &r->builder.spare;
    advance(p);
    if (token.kind == TK_TOKEN_NUMBER) {
        tk_expr *number = new_expr(
            r, TK_EXPR_NUMBER, strchr(text, 'L') ? text : spell_as_r(r, token.number), token.at);
        number->number = token.number;
        return number;
    }
    if (token.kind == TK_TOKEN_STRING)
        return new_expr(r, TK_EXPR_STRING, text, token.at);
    if (strncmp(p->text + token.end, "::", 2) == 0)
        tk_formula_refuse(r, token.at, "write the function without its package");
    if (p->text[token.end] == '$' || p->token.kind == TK_TOKEN_NAME)
        expected(p, "an operator");
    return token.kind == TK_TOKEN_NAME && is(p, "(") ? parse_call(p, text, token.at)
                                                     : resolve(r, text, &token);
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
    if (accept(p, "+") || accept(p, "-") || accept(p, "!")) {
        expr = new_expr(p->r, TK_EXPR_UNARY, sign.symbol, sign.at);
        adopt(p, expr, *sign.symbol == '!' ? parse_level(p, COMPARISONS) : parse_signed(p));
    } else {
        expr = parse_primary(p);
        const tk_token joint = p->token;
        if (accept(p, "^")) {
            expr = adopt(p, new_expr(p->r, TK_EXPR_CHAIN, NULL, expr->at), expr);
            extend_chain(p, expr, &joint, parse_signed(p));
        }
    }
    p->depth--;
    return expr;
}

static bool at_level(parser *p, size_t level)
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
    tk_expr *chain = adopt(p, new_expr(p->r, TK_EXPR_CHAIN, NULL, first->at), first);
    while (at_level(p, level)) {
        const tk_token joint = p->token;
        if (level == COMPARISONS && chain->count == 2)
            tk_formula_refuse(p->r, joint.at, "comparisons do not chain; join them with &");
        advance(p);
        extend_chain(p, chain, &joint, parse_level(p, level + 1));
    }
    return chain;
}

/* Puts backticks around each summand that is the name of a column, and would not be read as one. */
static const char *quote_columns(tk_formula_reader *r, const char *text)
{
    tk_text quoted = {0};
    for (bool is_response = strchr(text, '~'); *text;) {
        const size_t blanks = strspn(text, " "), whole = tk_span_outside_brackets(text, "+~");
        size_t end = whole, column = 0;
        while (end > blanks && text[end - 1] == ' ')
            end--;
        const char *name = tk_formula_text(r, "%.*s", (int)(end - blanks), text + blanks);
        const bool is_special =
            !*name || strcmp(name, ".") == 0 || (strcmp(name, "1") == 0 && !is_response);
        const bool is_column = !is_special && !is_syntactic(name) && r->table &&
                               tk_table_find(r->table, name, &column, NULL) == TOKUI_OK;
        tk_text_append(&quoted, text, is_column ? blanks : end);
        if (is_column)
            tk_print_quoted(name, '`', &quoted);
        is_response &= text[whole] != '~';
        tk_text_append(&quoted, text + end, whole - end + (text[whole] != '\0'));
        text += whole + (text[whole] != '\0');
    }
    return tk_text_keep(&quoted, r->builder.arena);
}

tk_formula_tree tk_parse_formula(tk_formula_reader *r, const char *name, const char *text)
{
    tk_formula_tree tree = {0};
    r->source = (tk_source){name, quote_columns(r, text)};
    r->main = r->main ? r->main : r->source.text;
    parser p = {r, r->source.text, .length = strlen(r->source.text)};
    advance(&p);
    if (!is(&p, "~"))
        tree.left = parse_level(&p, 0);
    if (accept(&p, "~"))
        tree.right = parse_level(&p, 0);
    if (p.token.kind != TK_TOKEN_END)
        expected(&p, "an operator or the end");
    return tk_formula_failed(r) ? (tk_formula_tree){0} : tree;
}
