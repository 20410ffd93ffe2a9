/* The columns that a model names, without reading a cell. */
#include "model/language/compile/compiler.h"

typedef struct collector {
    bool *listed;
    tk_columns *columns;
    const tk_statement **lines; /* derived ones that a response's left side leads to */
    size_t line_count;
} collector;

static void collect_columns(tk_compiler *c, const tk_expr *expr, collector *found)
{
    const bool is_name = expr->kind == TK_EXPR_NAME || expr->kind == TK_EXPR_COLUMN;
    tk_symbol *symbol = tk_find_symbol(c, expr);
    size_t column = 0;
    if (symbol && symbol->progress == TK_WAITING &&
        symbol->statement->kind == TK_STATEMENT_DERIVED) {
        symbol->progress = TK_DONE;
        found->lines[found->line_count++] = symbol->statement;
    } else if (is_name && !symbol && tk_find_column(c, expr, &column) && !found->listed[column]) {
        found->listed[column] = true;
        found->columns->index[found->columns->count++] = column;
    }
    for (const tk_expr *child = expr->first; child && !tk_failed(c); child = child->next)
        collect_columns(c, child, found);
}

static void collect_all(tk_compiler *c, collector *found)
{
    for (size_t i = 0, next = 0; i < c->syntax.count && !tk_failed(c); i++) {
        c->statement = &c->syntax.statements[i];
        if (c->statement->kind == TK_STATEMENT_RESPONSE)
            collect_columns(c, c->statement->left, found);
        while (next < found->line_count && !tk_failed(c)) {
            c->statement = found->lines[next++];
            collect_columns(c, c->statement->right, found);
        }
    }
    found->columns->responses = found->columns->count;
    for (size_t i = 0; i < c->syntax.count && !tk_failed(c); i++) {
        const tk_statement *statement = c->statement = &c->syntax.statements[i];
        const bool has_distribution =
            statement->kind == TK_STATEMENT_PARAM || statement->kind == TK_STATEMENT_RESPONSE;
        if (statement->kind == TK_STATEMENT_PARAM && statement->left->first)
            for (const tk_expr *size = statement->left->first->next; size; size = size->next)
                collect_columns(c, size, found);
        if (!has_distribution || statement->right->kind != TK_EXPR_NAME)
            collect_columns(c, statement->right, found);
    }
}

static bool names_column(tk_compiler *c, const tk_expr *expr, size_t *column)
{
    return (expr->kind == TK_EXPR_NAME || expr->kind == TK_EXPR_COLUMN) &&
           !tk_find_symbol(c, expr) && tk_find_column(c, expr, column);
}

/* Frequency weights repeat whole rows, so every response has the same. */
static void collect_weights(tk_compiler *c, tk_columns *columns)
{
    const tk_statement *first = NULL;
    for (size_t i = 0; i < c->syntax.count && !tk_failed(c); i++) {
        const tk_statement *statement = c->statement = &c->syntax.statements[i];
        const tk_expr *weight = statement->clauses[TK_FREQUENCY];
        size_t column = SIZE_MAX;
        if (statement->kind != TK_STATEMENT_RESPONSE)
            continue;
        if (weight && !names_column(c, weight, &column))
            tk_refuse(c, weight->at, "a weight is a column that says how often each row occurs");
        if (first && column != columns->index[columns->count])
            tk_refuse(c, statement->left->at,
                      "a weight counts whole rows, so every response "
                      "needs the same");
        first = statement;
        columns->index[columns->count] = column;
        columns->aside = columns->has_weights = weight != NULL;
    }
}

static void collect_clauses(tk_compiler *c, collector *found)
{
    tk_columns *columns = found->columns;
    for (size_t i = 0; i < c->syntax.count && !tk_failed(c); i++) {
        const tk_expr *const *clauses = (c->statement = &c->syntax.statements[i])->clauses;
        for (size_t k = 0; k < TK_FREQUENCY; k++)
            if (clauses[k])
                collect_columns(c, clauses[k], found);
        columns->has_intervals |= clauses[TK_UPPER_END] != NULL;
        if (clauses[TK_UPPER_END])
            names_column(c, clauses[TK_UPPER_END], &columns->upper);
    }
    collect_weights(c, columns);
    columns->skips_blank_rows = !columns->has_intervals;
}

void tk_collect_columns(tk_compiler *c, tk_columns *columns)
{
    collector found = {TK_NEW(&c->scratch, bool, c->table->width), columns,
                       TK_NEW(&c->scratch, const tk_statement *, c->symbol_count), 0};
    collect_all(c, &found);
    collect_clauses(c, &found);
}
