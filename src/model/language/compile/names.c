/* What a name means: a line's, a column, or a built-in constant, in that order. */
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "model/language/compile/compiler.h"

static int compare_symbols(const void *first, const void *second)
{
    const tk_statement *a = ((const tk_symbol *)first)->statement;
    const tk_statement *b = ((const tk_symbol *)second)->statement;
    const int order = strcmp(a->name, b->name);
    return order ? order : (a > b) - (a < b);
}

static int compare_name(const void *name, const void *symbol)
{
    return strcmp(name, ((const tk_symbol *)symbol)->statement->name);
}

tk_symbol *tk_symbol_named(const tk_compiler *c, const char *name)
{
    return bsearch(name, c->symbols, c->symbol_count, sizeof *c->symbols, compare_name);
}

static void check_option(tk_compiler *c, const tk_option *option)
{
    const tk_symbol *symbol = tk_symbol_named(c, option->name);
    const char *file = c->text->source.name;
    if (symbol && symbol->statement->kind == TK_STATEMENT_CONST) {
        if (!isfinite(option->number))
            c->status = tk_fail(c->err, TOKUI_EINVAL, "%s: '%s' takes a number, not '%s'", file,
                                option->name, option->text);
        return;
    }
    tk_suggest suggest = {.typed = option->name};
    for (size_t i = 0; i < c->symbol_count; i++)
        if (c->symbols[i].statement->kind == TK_STATEMENT_CONST)
            tk_suggest_offer(&suggest, c->symbols[i].statement->name);
    c->status = tk_fail(c->err, TOKUI_EINVAL, "%s: there is no line `const %s = ...` to override%s",
                        file, option->name, tk_suggest_hint(&suggest));
}

void tk_declare_all(tk_compiler *c)
{
    c->symbols = TK_NEW(&c->scratch, tk_symbol, c->syntax.count);
    if (tk_failed(c))
        return;
    for (size_t i = 0; i < c->syntax.count; i++)
        if (c->syntax.statements[i].name)
            c->symbols[c->symbol_count++].statement = &c->syntax.statements[i];
    qsort(c->symbols, c->symbol_count, sizeof *c->symbols, compare_symbols);
    for (size_t i = 1; i < c->symbol_count; i++) {
        const tk_statement *first = c->symbols[i - 1].statement, *again = c->symbols[i].statement;
        if (strcmp(first->name, again->name) == 0)
            tk_refuse(c, again->left->at, "'%s' is already declared on line %zu", first->name,
                      first->line);
    }
    for (size_t i = 0; i < c->text->option_count && !tk_failed(c); i++)
        check_option(c, &c->text->options[i]);
}

/* Within its own line a name is still the column, as in `x = x - mean(x)`. */
tk_symbol *tk_find_symbol(const tk_compiler *c, const tk_expr *name)
{
    tk_symbol *symbol = name->kind == TK_EXPR_NAME ? tk_symbol_named(c, name->text) : NULL;
    return symbol && symbol->statement != c->statement ? symbol : NULL;
}

/* NaN if it is none. */
static double built_in(const tk_expr *name)
{
    if (name->kind == TK_EXPR_NAME && strcmp(name->text, "pi") == 0)
        return M_PI;
    return name->kind == TK_EXPR_NAME && strcasecmp(name->text, "inf") == 0 ? INFINITY : NAN;
}

static size_t count_columns(const tokui_table *table, const char *name,
                            int (*compare)(const char *, const char *))
{
    size_t matches = 0;
    for (size_t i = 0; table && i < table->width; i++)
        matches += compare(table->columns[i].name, name) == 0;
    return matches;
}

bool tk_find_column(tk_compiler *c, const tk_expr *name, size_t *column)
{
    if (!isnan(built_in(name)) && count_columns(c->table, name->text, strcmp) == 0)
        return false;
    tokui_error why = {0};
    if (!c->table || tk_table_find(c->table, name->text, column, &why) == TOKUI_OK)
        return true;
    if (count_columns(c->table, name->text, strcasecmp) > 1)
        tk_refuse(c, name->at, "%s", why.message);
    else if (!tk_failed(c))
        tk_refuse_name(c, name);
    return false;
}

static tk_value compile_constant(tk_compiler *c, const tk_statement *statement)
{
    const tk_value value = tk_compile_expr(c, statement->right);
    if (tk_value_varies(c, &value))
        tk_refuse(c, statement->right->at,
                  "a const cannot depend on a parameter or a row; leave out the word `const`");
    for (size_t i = 0; i < c->text->option_count; i++) {
        if (strcmp(c->text->options[i].name, statement->name) != 0)
            continue;
        if (value.shape.rank > 0)
            tk_refuse(c, statement->right->at, "an option gives one number, but '%s' is %s",
                      statement->name, tk_shape_words(c, value.shape));
        return tk_value_scalar(c, tk_constant(c->graph, c->text->options[i].number));
    }
    return value;
}

typedef struct symbol_stack {
    size_t *items; /* places among the symbols */
    size_t count;
} symbol_stack;

static void push_waiting(tk_compiler *c, const tk_expr *expr, symbol_stack *stack)
{
    tk_symbol *symbol = tk_find_symbol(c, expr);
    if (symbol && symbol->progress == TK_WAITING)
        (void)TK_PUSH(&c->scratch, stack->items, stack->count, (size_t)(symbol - c->symbols));
    for (const tk_expr *child = expr->first; child; child = child->next)
        push_waiting(c, child, stack);
}

/* The first that the line names ends up on top. */
static void push_needs(tk_compiler *c, const tk_statement *statement, symbol_stack *stack)
{
    size_t first = stack->count;
    c->statement = statement;
    push_waiting(c, statement->left, stack);
    push_waiting(c, statement->right, stack);
    for (size_t k = 0; k < TK_CLAUSE_COUNT; k++)
        if (statement->clauses[k])
            push_waiting(c, statement->clauses[k], stack);
    for (size_t end = stack->count; first + 1 < end; first++, end--) {
        const size_t swapped = stack->items[first];
        stack->items[first] = stack->items[end - 1];
        stack->items[end - 1] = swapped;
    }
}

static void define(tk_compiler *c, tk_symbol *symbol)
{
    const tk_statement *statement = c->statement = symbol->statement;
    symbol->value = statement->kind == TK_STATEMENT_PARAM   ? tk_compile_parameter(c, statement)
                    : statement->kind == TK_STATEMENT_CONST ? compile_constant(c, statement)
                                                            : tk_compile_expr(c, statement->right);
    symbol->progress = TK_DONE;
}

/* Depth first, but without recursion, so that any number of lines may come out of order. */
void tk_compile_statement(tk_compiler *c, const tk_statement *statement)
{
    symbol_stack stack = {0};
    if (statement->name)
        (void)TK_PUSH(&c->scratch, stack.items, stack.count,
                      (size_t)(tk_symbol_named(c, statement->name) - c->symbols));
    else
        push_needs(c, statement, &stack);
    while (stack.count > 0 && !tk_failed(c)) {
        tk_symbol *symbol = &c->symbols[stack.items[stack.count - 1]];
        if (symbol->progress == TK_WAITING) {
            symbol->progress = TK_STARTED;
            push_needs(c, symbol->statement, &stack);
            continue;
        }
        if (symbol->progress == TK_STARTED)
            define(c, symbol);
        stack.count--;
    }
    tk_arena_release(&c->scratch, stack.items);
    c->statement = statement;
    if (statement->kind == TK_STATEMENT_RESPONSE && !tk_failed(c))
        tk_compile_response(c, statement);
}

static tk_ref formula_name(tk_compiler *c, const tk_expr *name)
{
    for (size_t i = 0; c->formula_names[i]; i++)
        if (strcmp(c->formula_names[i], name->text) == 0)
            return tk_leaf(c->graph, TK_OP_ARGUMENT, i + 1);
    return strcmp(name->text, "y") == 0 ? tk_leaf(c->graph, TK_OP_ARGUMENT, 0)
                                        : tk_constant(c->graph, built_in(name));
}

tk_value tk_compile_name(tk_compiler *c, const tk_expr *name)
{
    if (c->formula_names)
        return tk_value_scalar(c, formula_name(c, name));
    tk_symbol *symbol = tk_find_symbol(c, name);
    if (symbol && symbol->progress != TK_DONE) {
        tk_refuse(c, name->at, "'%s' is defined in terms of itself, by way of line %zu", name->text,
                  symbol->statement->line);
        return tk_value_scalar(c, TK_ZERO);
    }
    if (symbol)
        return symbol->value;
    size_t column = 0;
    if (!tk_find_column(c, name, &column))
        return tk_value_scalar(c, tk_constant(c->graph, built_in(name)));
    const tk_input input = {.name = c->table ? c->table->columns[column].name : name->text,
                            .is_given = c->reads_given};
    return tk_value_scalar(c, tk_input_ref(c, input));
}
