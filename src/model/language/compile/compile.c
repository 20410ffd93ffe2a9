/* A whole model: its lines in turn, then what users see of it. */
#include <math.h>

#include "model/language/compile/compiler.h"
#include "model/language/syntax/token.h"

static const char *place_name(tk_compiler *c, tk_axis axis, size_t place)
{
    const char *name =
        axis.levels ? axis.levels->names[place] : tk_arena_printf(&c->scratch, "%zu", place + 1);
    return name ? name : "";
}

static void add_outputs(tk_compiler *c, const char *name, const tk_value *value)
{
    const tk_axis *axes = value->shape.axes;
    if (c->model->output_count + value->count > (size_t)10 * TK_MAX_PARAMETERS)
        tk_refuse(c, c->statement->left->at,
                  "this brings the reported quantities past %d, the limit", 10 * TK_MAX_PARAMETERS);
    for (size_t i = 0; i < value->count && !tk_failed(c); i++) {
        tk_output output = {.ref = value->refs[i]};
        if (!tk_varies(c->graph, output.ref))
            continue;
        if (value->shape.rank == 0)
            output.name = tk_arena_strdup(c->arena, name);
        else if (value->shape.rank == 1)
            output.name = tk_arena_printf(c->arena, "%s[%s]", name, place_name(c, axes[0], i));
        else
            output.name = tk_arena_printf(c->arena, "%s[%s,%s]", name,
                                          place_name(c, axes[0], i / axes[1].length),
                                          place_name(c, axes[1], i % axes[1].length));
        (void)TK_PUSH(c->arena, c->model->outputs, c->model->output_count, output);
    }
}

/* The text without its comments and line breaks. */
static void quote(const tk_compiler *c, const tk_expr *expr, tk_text *words)
{
    const char *text = c->text->source.text;
    for (tk_token token = {.end = expr->at}; token.end < expr->end;) {
        const tk_token next = tk_token_after(text, expr->end, &token);
        if (next.end <= token.end)
            break;
        tk_text_printf(words, "%s%.*s", next.at > token.end ? " " : "", (int)(next.end - next.at),
                       text + next.at);
        token = next;
    }
}

static void describe(tk_compiler *c, const tk_statement *statement, const tk_value *value,
                     tk_text *words)
{
    tk_text_printf(words, "%s%s", words->length ? "; " : "",
                   statement->is_ordered ? "ordered " : "");
    quote(c, statement->left, words);
    const bool is_constant = statement->kind == TK_STATEMENT_CONST;
    tk_text_printf(words, is_constant ? " = " : " ~ ");
    if (is_constant && value->shape.rank == 0)
        tk_text_printf(words, "%.10g", c->graph->nodes[value->refs[0]].value);
    else
        quote(c, statement->right, words);
}

static void report(tk_compiler *c, tk_statement_kind kind, tk_text *words)
{
    enum { LONGEST_PRIOR = 4000 };
    for (size_t i = 0; i < c->syntax.count && !tk_failed(c); i++) {
        const tk_statement *statement = c->statement = &c->syntax.statements[i];
        if (statement->kind != kind)
            continue;
        const tk_value value = tk_symbol_named(c, statement->name)->value;
        if (tk_value_varies(c, &value) == TK_BY_POINT)
            add_outputs(c, statement->name, &value);
        if (kind != TK_STATEMENT_DERIVED && words->length < LONGEST_PRIOR) {
            describe(c, statement, &value, words);
            tk_text_printf(words, "%s", words->length < LONGEST_PRIOR ? "" : "; ...");
        }
        /* An order tells the components apart. */
        c->model->has_labels &= !statement->is_ordered;
    }
}

static void compile_statements(tk_compiler *c)
{
    for (size_t i = 0; i < c->syntax.count && !tk_failed(c); i++)
        tk_compile_statement(c, &c->syntax.statements[i]);
    tk_link_responses(c);
    c->model->log_prior = tk_reduce(c->graph, TK_OP_ADD, c->prior_terms, c->prior_term_count);
    tk_text words = {0};
    report(c, TK_STATEMENT_PARAM, &words);
    report(c, TK_STATEMENT_DERIVED, &words);
    report(c, TK_STATEMENT_CONST, &words);
    c->model->prior = tk_arena_strdup(c->arena, words.length ? words.data : "no parameters");
    c->scratch.failed |= words.failed;
    tk_text_free(&words);
}

static bool read_statements(tk_compiler *c)
{
    if (!tk_succeeds(c, tk_parse_model(&c->text->source, &c->scratch, &c->syntax, c->err)))
        return false;
    tk_declare_all(c);
    if (!tk_failed(c) && c->symbol_count == c->syntax.count)
        c->status =
            tk_fail(c->err, TOKUI_EDATA,
                    "%s: there is no response; add a line such as `y ~ normal(mu, sigma)`, where "
                    "y is a column",
                    c->text->source.name);
    return !tk_failed(c);
}

static bool start_graph(tk_compiler *c, tk_model_graph *model)
{
    *model = (tk_model_graph){.name = tk_arena_strdup(c->arena, c->text->source.name)};
    c->model = model;
    c->graph = &model->graph;
    c->walk = (tk_walk){.graph = c->graph, .arena = &c->scratch};
    return tk_graph_init(c->graph, c->arena) && !tk_failed(c);
}

static tokui_status finish(tk_compiler *c)
{
    tk_failed(c);
    tk_arena_free(&c->scratch);
    return c->status;
}

tokui_status tk_compile_model(const tk_model_text *text, const tk_frame *frame, tk_arena *arena,
                              tk_model_graph *model, tokui_error *err)
{
    if (frame && frame->n == 0)
        return tk_fail(err, TOKUI_EDATA, "%s has no rows", frame->table->name);
    tk_compiler c = {text, frame ? frame->table : NULL, frame, .arena = arena, .err = err};
    if (start_graph(&c, model) && read_statements(&c))
        compile_statements(&c);
    return finish(&c);
}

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
        const bool has_law =
            statement->kind == TK_STATEMENT_PARAM || statement->kind == TK_STATEMENT_RESPONSE;
        if (statement->kind == TK_STATEMENT_PARAM && statement->left->first)
            for (const tk_expr *size = statement->left->first->next; size; size = size->next)
                collect_columns(c, size, found);
        if (!has_law || statement->right->kind != TK_EXPR_NAME)
            collect_columns(c, statement->right, found);
    }
}

tokui_status tk_compile_columns(const tk_model_text *text, const tokui_table *table,
                                tk_arena *arena, tk_columns *columns, tokui_error *err)
{
    tk_compiler c = {text, table, .arena = arena, .err = err};
    *columns = (tk_columns){.index = TK_NEW(arena, size_t, table->width)};
    if (!tk_failed(&c) && read_statements(&c))
        collect_all(&c, &(collector){TK_NEW(&c.scratch, bool, table->width), columns,
                                     TK_NEW(&c.scratch, const tk_statement *, c.symbol_count), 0});
    return finish(&c);
}

static void compile_lone(tk_compiler *c, const tk_expr *expr)
{
    tk_graph *g = c->graph;
    const tk_laws laws = tk_compile_laws(c, expr, 0);
    if (laws.count == 0)
        return;
    const tk_law *law = laws.items;
    if (laws.count > 1 || law->distribution->form == TK_FORM_FLAT)
        tk_refuse(c, expr->at, "expected one proper distribution of one number");
    const tk_ref y = tk_input_ref(c, (tk_input){.name = "y", .response = 1});
    const tk_ref density = tk_law_density(c, law, &y), holds = tk_law_supports(c, law, y);
    const tk_response response = {
        .law = *law,
        .log_density = tk_ternary(g, TK_OP_SELECT, holds, density, tk_constant(g, -INFINITY)),
        .restore = tk_leaf(g, TK_OP_ARGUMENT, 0),
        .mean = tk_law_mean(c, law)};
    (void)TK_PUSH(c->arena, c->model->responses, c->model->response_count, response);
}

tokui_status tk_compile_distribution(const tk_source *source, tk_arena *arena,
                                     tk_model_graph *model, tokui_error *err)
{
    static const tokui_table NO_COLUMNS = {0};
    const tk_model_text text = {.source = *source};
    tk_compiler c = {&text, &NO_COLUMNS, .arena = arena, .err = err};
    tk_statement statement = {.kind = TK_STATEMENT_DERIVED, .line = 1};
    c.statement = &statement;
    if (start_graph(&c, model) &&
        tk_succeeds(&c, tk_parse_expression(source, &c.scratch, &statement.left, err))) {
        tk_declare_all(&c);
        compile_lone(&c, statement.left);
    }
    return finish(&c);
}
