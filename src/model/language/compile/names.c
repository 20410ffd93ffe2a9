/* What a name means: a line's, a caller's, a column, or a built-in constant, in that order. */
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

static tk_symbol *symbol_named(const tk_compiler *c, const char *name)
{
    return bsearch(name, c->symbols, c->symbol_count, sizeof *c->symbols, compare_name);
}

static void check_option(tk_compiler *c, const tk_option *option)
{
    const tk_symbol *symbol = symbol_named(c, option->name);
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
    c->status = tk_fail(c->err, TOKUI_EINVAL, "%s has no line `const %s = ...` to override%s", file,
                        option->name, tk_suggest_hint(&suggest));
}

void tk_declare_all(tk_compiler *c)
{
    c->symbols = TK_NEW(&c->scratch, tk_symbol, c->syntax.count);
    c->supplied = TK_NEW(&c->scratch, tk_value, c->text->supplied_count);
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
    tk_symbol *symbol = name->kind == TK_EXPR_NAME ? symbol_named(c, name->text) : NULL;
    return symbol && symbol->statement != c->statement ? symbol : NULL;
}

static const tk_supplied *find_supplied(const tk_compiler *c, const tk_expr *name)
{
    for (size_t i = 0; i < c->text->supplied_count && name->kind == TK_EXPR_NAME; i++)
        if (strcmp(c->text->supplied[i].name, name->text) == 0)
            return &c->text->supplied[i];
    return NULL;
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

static void refuse_name(tk_compiler *c, const tk_expr *name)
{
    const tk_statement *statement = c->statement;
    tk_suggest suggest = {.typed = name->text};
    for (size_t i = 0; i < c->table->width; i++)
        if (c->table->columns[i].name[0])
            tk_suggest_offer(&suggest, c->table->columns[i].name);
    for (size_t i = 0; i < c->symbol_count; i++)
        if (c->symbols[i].statement != statement)
            tk_suggest_offer(&suggest, c->symbols[i].statement->name);
    if (!c->table->name)
        tk_refuse(c, name->at, "expected a number, not the name '%s'", name->text);
    else if (statement->name && strcmp(statement->name, name->text) == 0)
        tk_refuse(c, name->at, "'%s' is defined in terms of itself", name->text);
    else if (statement->kind == TK_STATEMENT_RESPONSE && name->at == statement->left->at)
        tk_refuse(c, name->at, "%s has no column '%s' (a parameter's line starts with `param`)%s",
                  c->table->name, name->text, tk_suggest_hint(&suggest));
    else
        tk_refuse(c, name->at, "'%s' is not declared, and %s has no such column%s", name->text,
                  c->table->name, tk_suggest_hint(&suggest));
}

bool tk_find_column(tk_compiler *c, const tk_expr *name, size_t *column)
{
    if (find_supplied(c, name) ||
        (!isnan(built_in(name)) && count_columns(c->table, name->text, strcmp) == 0))
        return false;
    tokui_error why = {0};
    if (!c->table || tk_table_find(c->table, name->text, column, &why) == TOKUI_OK)
        return true;
    if (count_columns(c->table, name->text, strcasecmp) > 1)
        tk_refuse(c, name->at, "%s", why.message);
    else if (!tk_failed(c))
        refuse_name(c, name);
    return false;
}

static tk_value compile_supplied(tk_compiler *c, const tk_supplied *given)
{
    const tk_shape shape = {given->rank,
                            {{.length = given->sizes[0]}, {.length = given->sizes[1]}}};
    tk_value value = tk_value_new(c, shape);
    const size_t rows = c->table ? c->table->rows : 0;
    value.is_columns = given->by_row && given->rank == 1;
    if (value.count == 0)
        tk_refuse(c, c->statement->left->at, "'%s' has no elements", given->name);
    for (size_t i = 0; i < value.count && !tk_failed(c); i++) {
        tk_input input = {.name = given->name, .kind = TK_INPUT_SUPPLIED};
        if (given->by_row)
            input.supplied =
                tk_arena_copy(c->arena, given->values + i * rows, rows, sizeof(double));
        value.refs[i] =
            given->by_row ? tk_input_ref(c, input) : tk_constant(c->graph, given->values[i]);
    }
    return tk_failed(c) ? tk_value_scalar(c, TK_ZERO) : value;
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

/* Lines may come in any order, so each is compiled when it is first needed. */
tk_value tk_define(tk_compiler *c, tk_symbol *symbol)
{
    if (symbol->progress == TK_DONE)
        return symbol->value;
    const tk_statement *outer = c->statement, *statement = symbol->statement;
    const size_t branches = c->branches;
    c->statement = statement;
    c->branches = 0;
    symbol->progress = TK_STARTED;
    symbol->value = statement->kind == TK_STATEMENT_PARAM   ? tk_compile_parameter(c, statement)
                    : statement->kind == TK_STATEMENT_CONST ? compile_constant(c, statement)
                                                            : tk_compile_expr(c, statement->right);
    symbol->progress = TK_DONE;
    c->statement = outer;
    c->branches = branches;
    return symbol->value;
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
    if (symbol && symbol->progress == TK_STARTED) {
        tk_refuse(c, name->at, "'%s' is defined in terms of itself, by way of line %zu", name->text,
                  symbol->statement->line);
        return tk_value_scalar(c, TK_ZERO);
    }
    if (symbol)
        return tk_define(c, symbol);
    const tk_supplied *given = find_supplied(c, name);
    if (given) {
        tk_value *value = &c->supplied[given - c->text->supplied];
        return value->refs ? *value : (*value = compile_supplied(c, given));
    }
    size_t column = 0;
    if (!tk_find_column(c, name, &column))
        return tk_value_scalar(c, tk_constant(c->graph, built_in(name)));
    const tk_input input = {.name = c->table ? c->table->columns[column].name : name->text};
    return tk_value_scalar(c, tk_input_ref(c, input));
}
