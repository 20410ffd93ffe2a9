#include "model/language/syntax/builder.h"

#include <string.h>

#include "model/language/syntax/token.h"

const char *const tk_clause_names[TK_CLAUSE_COUNT] = {"right_censored", "left_censored", "upper",
                                                      "weight"};

tk_expr *tk_build_node(tk_builder *b, tk_expr_kind kind, const char *text)
{
    tk_expr *expr = TK_NEW(b->arena, tk_expr, 1);
    expr = expr ? expr : &b->spare;
    *expr = (tk_expr){.kind = kind, .at = b->at, .end = b->at, .text = text ? text : ""};
    return expr;
}

tk_expr *tk_build_number(tk_builder *b, double value)
{
    tk_expr *expr = tk_build_node(b, TK_EXPR_NUMBER, NULL);
    expr->number = value;
    return expr;
}

tk_expr *tk_build_name(tk_builder *b, const char *name)
{
    const size_t length = name ? strlen(name) : 0;
    const tk_token token = tk_token_after(name ? name : "", length, &(tk_token){0});
    const bool is_plain = token.kind == TK_TOKEN_NAME && token.at == 0 && token.end == length;
    return tk_build_node(b, is_plain ? TK_EXPR_NAME : TK_EXPR_COLUMN, name);
}

tk_expr *tk_expr_adopt(tk_expr *parent, tk_expr *child)
{
    if (parent->last)
        parent->last->next = child;
    else
        parent->first = child;
    parent->last = child;
    parent->count++;
    if (parent->height <= child->height)
        parent->height = child->height + 1;
    return parent;
}

tk_expr *tk_build_child(tk_builder *b, tk_expr *parent, const char *joint, const tk_expr *child)
{
    tk_expr *copy = tk_arena_copy(b->arena, child, 1, sizeof *child);
    if (!copy)
        return parent;
    copy->next = NULL;
    copy->joint = joint;
    copy->joint_at = child->at;
    return tk_expr_adopt(parent, copy);
}

/* A chain of the same operator grows in a copy, so that long sums stay shallow. */
const tk_expr *tk_build_join(tk_builder *b, const tk_expr *left, const char *joint,
                             const tk_expr *right)
{
    if (!left || !right)
        return left ? left : right;
    tk_expr *chain = tk_build_node(b, TK_EXPR_CHAIN, NULL);
    const bool goes_on = left->kind == TK_EXPR_CHAIN && !b->arena->failed && strchr("+*", *joint) &&
                         strcmp(left->last->joint, joint) == 0;
    for (const tk_expr *child = goes_on ? left->first : NULL; child; child = child->next)
        tk_build_child(b, chain, child->joint, child);
    if (!goes_on)
        tk_build_child(b, chain, NULL, left);
    return tk_build_child(b, chain, joint, right);
}

void tk_build_relocate(const tk_builder *b, tk_expr *expr)
{
    expr->at = expr->end = expr->joint_at = b->at;
    for (tk_expr *child = expr->first; child; child = child->next)
        tk_build_relocate(b, child);
}

static void fill_holes(tk_expr *expr, va_list *parts)
{
    if (expr->kind == TK_EXPR_NAME && strcmp(expr->text, "_") == 0) {
        const tk_expr hole = *expr;
        *expr = *va_arg(*parts, const tk_expr *);
        expr->next = hole.next;
        expr->joint = hole.joint;
        expr->joint_at = hole.joint_at;
        return;
    }
    for (tk_expr *child = expr->first; child; child = child->next)
        fill_holes(child, parts);
}

const tk_expr *tk_build_pattern(tk_builder *b, const char *pattern, ...)
{
    tk_expr *expr = NULL;
    if (tk_parse_expression(&(tk_source){"a pattern", pattern}, b->arena, &expr, NULL) !=
            TOKUI_OK ||
        b->arena->failed) {
        b->arena->failed = true;
        return &b->spare;
    }
    tk_build_relocate(b, expr);
    va_list parts;
    va_start(parts, pattern);
    fill_holes(expr, &parts);
    va_end(parts);
    return expr;
}

void tk_build_statement(tk_builder *b, tk_statement statement)
{
    if (b->arena->failed)
        return;
    const tk_expr *left = statement.left;
    if (statement.kind != TK_STATEMENT_RESPONSE)
        statement.name = left->kind == TK_EXPR_INDEX ? left->first->text : left->text;
    (void)TK_PUSH(b->arena, b->syntax.statements, b->syntax.count, statement);
}
