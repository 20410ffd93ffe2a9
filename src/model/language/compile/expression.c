/* Operators, and the dispatch on an expression's kind. */
#include <math.h>

#include "model/language/compile/compiler.h"

static const struct {
    const char *symbol;
    tk_op op;
    const char *formula;
} OPERATORS[] = {{"+", .op = TK_OP_ADD},
                 {"-", .op = TK_OP_SUBTRACT},
                 {"*", .op = TK_OP_MULTIPLY},
                 {".*", .op = TK_OP_MULTIPLY},
                 {"/", .op = TK_OP_DIVIDE},
                 {"^", .op = TK_OP_POWER},
                 {"<", .op = TK_OP_LESS},
                 {"<=", .op = TK_OP_LESS_EQUAL},
                 {"==", .op = TK_OP_EQUAL},
                 {">", .formula = "b < a"},
                 {">=", .formula = "b <= a"},
                 {"!=", .formula = "1 - (a == b)"},
                 {"&&", .formula = "(a != 0) * (b != 0)"},
                 {"||", .formula = "1 - (a == 0) * (b == 0)"}};

tk_value tk_require_finite(tk_compiler *c, size_t at, const char *what, tk_value value)
{
    tk_graph *g = c->graph;
    for (size_t i = 0; i < value.count && !c->formula_names && c->branches == 0; i++) {
        const tk_ref x = value.refs[i];
        const bool is_finite =
            g->nodes[x].op == TK_OP_INPUT || (tk_is_constant(g, x) && isfinite(g->nodes[x].value));
        if (!is_finite && !(tk_varies(g, x) & TK_BY_POINT))
            tk_require(c, at,
                       tk_binary(g, TK_OP_EQUAL, tk_binary(g, TK_OP_SUBTRACT, x, x), TK_ZERO), x,
                       "the result of '%s' must be a finite number", what);
    }
    return value;
}

static tk_value apply_operator(tk_compiler *c, const tk_expr *right, tk_value a, tk_value b)
{
    const char *symbol = right->joint;
    const bool has_matrix = a.is_columns || a.shape.rank == 2 || b.shape.rank == 2;
    if (*symbol == '@' || (*symbol == '*' && has_matrix && a.shape.rank > 0 && b.shape.rank > 0))
        return tk_matrix_product(c, right->joint_at, a, b);
    size_t k = 0;
    while (strcmp(OPERATORS[k].symbol, symbol) != 0)
        k++;
    const tk_value operands[] = {a, b};
    const tk_value result =
        tk_map(c, right->joint_at, OPERATORS[k].op, OPERATORS[k].formula, operands, 2);
    if (*symbol == '/' && tk_value_varies(c, &a) & TK_BY_POINT && !c->formula_names && !c->branches)
        for (size_t i = 0; i < b.count; i++)
            if (!(tk_varies(c->graph, b.refs[i]) & TK_BY_POINT))
                tk_require(c, right->at,
                           tk_binary(c->graph, TK_OP_LESS, TK_ZERO,
                                     tk_unary(c->graph, TK_OP_ABS, b.refs[i])),
                           b.refs[i], "a divisor must be above or below 0");
    return strchr("/^", *symbol) ? tk_require_finite(c, right->joint_at, symbol, result) : result;
}

static tk_ref indicator(tk_compiler *c, size_t at, tk_ref ref, const tk_expr *text)
{
    const tk_input *coded = tk_levels_input(c, ref);
    if (coded) {
        const tk_axis axis = {coded->levels->count, coded->levels, .column = coded->name};
        const size_t place = tk_find_level(c, text->at, axis, text->text, 0);
        return tk_binary(c->graph, TK_OP_EQUAL, ref, tk_constant(c->graph, (double)place + 1));
    }
    const char *column = tk_plain_column(c, ref);
    if (!column) {
        tk_refuse(c, at, "text can be compared only with a column");
        return TK_ZERO;
    }
    if (c->frame)
        tk_find_level(c, text->at, tk_levels_axis(c, at, column), text->text, 0);
    return tk_input_ref(c, (tk_input){column, TK_INPUT_INDICATOR, .text = text->text});
}

/* group == "a" */
static tk_value compare_with_text(tk_compiler *c, const tk_expr *chain)
{
    const bool text_first = chain->first->kind == TK_EXPR_STRING;
    const tk_expr *text = text_first ? chain->first : chain->last;
    const tk_expr *other = text_first ? chain->last : chain->first;
    const tk_ref equal =
        indicator(c, other->at, tk_compile_scalar(c, other, "what text is compared with"), text);
    return tk_value_scalar(
        c, *chain->last->joint == '=' ? equal : tk_binary(c->graph, TK_OP_SUBTRACT, TK_ONE, equal));
}

static tk_value compile_chain(tk_compiler *c, const tk_expr *chain)
{
    if (strchr("=!", *chain->last->joint) &&
        (chain->first->kind == TK_EXPR_STRING || chain->last->kind == TK_EXPR_STRING))
        return compare_with_text(c, chain);
    tk_value value = tk_compile_expr(c, chain->first);
    for (const tk_expr *right = chain->first->next; right && !tk_failed(c); right = right->next)
        value = apply_operator(c, right, value, tk_compile_expr(c, right));
    return value;
}

static tk_value compile_unary(tk_compiler *c, const tk_expr *expr)
{
    const tk_value operand = tk_compile_expr(c, expr->first);
    if (*expr->text == '\'')
        return tk_transpose(c, operand);
    tk_value result =
        tk_map(c, expr->at, TK_OP_NEGATE, *expr->text == '!' ? "a == 0" : NULL, &operand, 1);
    result.is_columns = operand.is_columns;
    return result;
}

static tk_value compile_choice(tk_compiler *c, const tk_expr *expr)
{
    tk_value operands[3] = {tk_compile_expr(c, expr->first)};
    c->branches++;
    operands[1] = tk_compile_expr(c, expr->first->next);
    operands[2] = tk_compile_expr(c, expr->last);
    c->branches--;
    return tk_map(c, expr->at, TK_OP_SELECT, NULL, operands, 3);
}

tk_value tk_compile_expr(tk_compiler *c, const tk_expr *expr)
{
    if (tk_failed(c))
        return tk_value_scalar(c, TK_ZERO);
    switch (expr->kind) {
    case TK_EXPR_NAME:
    case TK_EXPR_COLUMN:
        return tk_compile_name(c, expr);
    case TK_EXPR_CALL:
        return tk_compile_call(c, expr);
    case TK_EXPR_LIST:
        return tk_compile_list(c, expr);
    case TK_EXPR_INDEX:
        return tk_compile_index(c, expr);
    case TK_EXPR_UNARY:
        return compile_unary(c, expr);
    case TK_EXPR_CHAIN:
        return compile_chain(c, expr);
    case TK_EXPR_CHOICE:
        return compile_choice(c, expr);
    case TK_EXPR_STRING:
        tk_refuse(c, expr->at,
                  "text in quotes is a level, as in group == \"a\" or b[\"a\"]; a "
                  "column's name goes in `backticks`");
        break;
    case TK_EXPR_NUMBER:
        break;
    default:
        tk_refuse(c, expr->at, "a truncated distribution stands only to the right of ~");
    }
    return tk_value_scalar(c, tk_constant(c->graph, expr->number));
}

tk_ref tk_compile_scalar(tk_compiler *c, const tk_expr *expr, const char *role)
{
    const tk_value value = tk_compile_expr(c, expr);
    if (value.shape.rank > 0)
        tk_refuse(c, expr->at, "%s must be a number, not %s", role, tk_shape_words(c, value.shape));
    return value.refs[0];
}

size_t tk_whole_number(tk_compiler *c, size_t at, tk_ref ref, size_t most, const char *role)
{
    const double value = c->graph->nodes[ref].value;
    if (!tk_is_constant(c->graph, ref))
        tk_refuse(c, at, "%s must be a constant here", role);
    else if (!(value >= 1 && value <= (double)most && value == floor(value)))
        tk_refuse(c, at, "%s must be a whole number from 1 to %zu, not %.15g", role, most, value);
    return tk_failed(c) ? 1 : (size_t)value;
}

tk_ref tk_compile_formula(tk_compiler *c, const char *text, const char *const *names)
{
    for (size_t i = 0; i < c->formula_count; i++)
        if (c->formulas[i].text == text && c->formulas[i].names == names)
            return c->formulas[i].ref;
    const tk_source source = {"a built-in formula", text};
    tk_expr *expr = NULL;
    if (tk_failed(c) || !tk_succeeds(c, tk_parse_expression(&source, &c->scratch, &expr, c->err)))
        return TK_ZERO;
    const char *const *outer = c->formula_names;
    c->formula_names = names;
    const tk_known_formula formula = {text, names, tk_compile_expr(c, expr).refs[0]};
    c->formula_names = outer;
    (void)TK_PUSH(&c->scratch, c->formulas, c->formula_count, formula);
    return formula.ref;
}
