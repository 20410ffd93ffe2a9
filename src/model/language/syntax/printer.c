#include "model/language/syntax/printer.h"

#include <string.h>

#include "base/number.h"

/* A model's line is broken after a comma or an operator past this column. */
enum { LINE_BYTES = 80 };

/* How tightly a node holds together. */
enum { CHOICE, OR, AND, COMPARISON, SUM, PRODUCT, SIGNED, POWER, PRIMARY };

typedef struct printer {
    tk_text *text;
    bool has_own_brackets, breaks_lines;
    size_t line_start;
} printer;

static void put(const printer *p, const char *words)
{
    tk_text_append(p->text, words, strlen(words));
}

static void put_space(printer *p)
{
    const bool breaks = p->breaks_lines && p->text->length - p->line_start > LINE_BYTES;
    p->line_start = breaks ? p->text->length : p->line_start;
    put(p, breaks ? "\n    " : " ");
}

void tk_print_quoted(const char *word, char mark, tk_text *text)
{
    tk_text_append(text, &mark, 1);
    for (; *word; word++) {
        tk_text_append(text, word, 1);
        tk_text_append(text, word, *word == mark);
    }
    tk_text_append(text, &mark, 1);
}

static int precedence(const tk_expr *expr)
{
    if (expr->kind == TK_EXPR_CHOICE)
        return CHOICE;
    if ((expr->kind == TK_EXPR_UNARY && *expr->text != '\'') ||
        (expr->kind == TK_EXPR_NUMBER && expr->number < 0))
        return SIGNED;
    if (expr->kind != TK_EXPR_CHAIN)
        return PRIMARY;
    const char first = *expr->last->joint;
    return first == '|'            ? OR
           : first == '&'          ? AND
           : first == '^'          ? POWER
           : strchr("+-", first)   ? SUM
           : strchr("<>=!", first) ? COMPARISON
                                   : PRODUCT;
}

static void print(printer *p, const tk_expr *expr);

static void print_operand(printer *p, const tk_expr *expr, int least)
{
    const bool needs_brackets = !p->has_own_brackets && precedence(expr) < least;
    put(p, needs_brackets ? "(" : "");
    print(p, expr);
    put(p, needs_brackets ? ")" : "");
}

static void print_items(printer *p, const char *open, const tk_expr *first, const char *close)
{
    put(p, open);
    for (const tk_expr *item = first; item; item = item->next) {
        if (item->joint)
            tk_text_printf(p->text, "%s = ", item->joint);
        print(p, item);
        if (item->next) {
            put(p, ",");
            put_space(p);
        }
    }
    put(p, close);
}

static void print_chain(printer *p, const tk_expr *chain)
{
    const int own = precedence(chain);
    print_operand(p, chain->first, own == POWER || own == COMPARISON ? own + 1 : own);
    for (const tk_expr *operand = chain->first->next; operand; operand = operand->next) {
        const char *joint = operand->joint;
        const bool is_tight =
            strchr("/^:", *joint) || strcmp(joint, "%%") == 0 || strcmp(joint, "%/%") == 0;
        tk_text_printf(p->text, is_tight ? "%s" : " %s", joint);
        if (!is_tight)
            put_space(p);
        print_operand(p, operand, own + 1);
    }
}

static void print(printer *p, const tk_expr *expr)
{
    char digits[TK_NUMBER_BYTES];
    switch (expr->kind) {
    case TK_EXPR_NUMBER:
        put(p, *expr->text ? expr->text : tk_spell_number(expr->number, digits));
        break;
    case TK_EXPR_COLUMN:
    case TK_EXPR_STRING:
        tk_print_quoted(expr->text, expr->kind == TK_EXPR_COLUMN ? '`' : '"', p->text);
        break;
    case TK_EXPR_CALL:
        put(p, *expr->text == '(' ? "" : expr->text);
        print_items(p, "(", expr->first, ")");
        break;
    case TK_EXPR_LIST:
        print_items(p, "[", expr->first, "]");
        break;
    case TK_EXPR_INDEX:
    case TK_EXPR_TRUNCATED:
        print_operand(p, expr->first, PRIMARY);
        print_items(p, expr->kind == TK_EXPR_INDEX ? "[" : " T[", expr->first->next, "]");
        break;
    case TK_EXPR_UNARY:
        put(p, *expr->text == '\'' ? "" : expr->text);
        print_operand(p, expr->first, *expr->text == '\'' ? PRIMARY : POWER);
        put(p, *expr->text == '\'' ? "'" : "");
        break;
    case TK_EXPR_CHAIN:
        print_chain(p, expr);
        break;
    case TK_EXPR_RANGE:
    case TK_EXPR_CHOICE:
        for (const tk_expr *part = expr->first; part; part = part->next) {
            print_operand(p, part, OR);
            if (part->next)
                put(p, expr->kind == TK_EXPR_RANGE ? ":" : part == expr->first ? " ? " : " : ");
        }
        break;
    default:
        put(p, expr->text);
    }
}

void tk_print_expr(const tk_expr *expr, bool has_own_brackets, tk_text *text)
{
    print(&(printer){text, .has_own_brackets = has_own_brackets}, expr);
}

static void print_comment(const char *comment, tk_text *text)
{
    tk_text_printf(text, "# ");
    for (size_t column = 0; *comment; comment++, column++) {
        const bool breaks = *comment == '\n' || (*comment == ' ' && column > LINE_BYTES);
        tk_text_append(text, breaks ? "\n# " : comment, breaks ? 3 : 1);
        column = breaks ? 0 : column;
    }
    tk_text_printf(text, "\n");
}

static void print_statement(const tk_statement *statement, tk_text *text)
{
    static const char *const OPENINGS[] = {"const ", "param ", "", ""};
    static const char *const SIGNS[] = {" = ", " ~ ", " = ", " ~ "};
    if (statement->comment)
        tk_text_printf(text, "\n");
    if (statement->comment && *statement->comment)
        print_comment(statement->comment, text);
    printer p = {text, .breaks_lines = true, .line_start = text->length};
    put(&p, OPENINGS[statement->kind]);
    put(&p, statement->is_ordered ? "ordered " : "");
    /* A sign here would go on from the line before. */
    put(&p, statement->left->kind == TK_EXPR_UNARY ? "; " : "");
    print_operand(&p, statement->left, SUM);
    put(&p, SIGNS[statement->kind]);
    print(&p, statement->right);
    for (size_t k = 0; k < TK_CLAUSE_COUNT; k++)
        if (statement->clauses[k]) {
            tk_text_printf(text, ", %s = ", tk_clause_names[k]);
            print(&p, statement->clauses[k]);
        }
    put(&p, "\n");
}

void tk_print_model(const char *title, const tk_syntax *syntax, tk_text *text)
{
    print_comment(title, text);
    for (size_t i = 0; i < syntax->count; i++)
        print_statement(&syntax->statements[i], text);
}
