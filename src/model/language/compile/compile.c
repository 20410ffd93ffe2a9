/* A whole model: its lines in turn, then what users see of it. */
#include <math.h>

#include "model/language/compile/compiler.h"
#include "model/language/graph/draw.h"
#include "model/language/syntax/token.h"

enum { MAX_OUTPUTS = 10 * TK_MAX_PARAMETERS };

static const char *place_name(tk_compiler *c, tk_axis axis, size_t place)
{
    const char *name =
        axis.levels ? axis.levels->names[place] : tk_arena_printf(&c->scratch, "%zu", place + 1);
    return name ? name : "";
}

static const char *output_name(tk_compiler *c, const tk_reported *asked, tk_shape shape, size_t i)
{
    const tk_axis *axes = shape.axes;
    if (shape.rank == 0)
        return tk_arena_strdup(c->arena, asked->name);
    if (shape.rank == 1 && asked->labels && axes[0].levels)
        return tk_arena_printf(c->arena, "%s[%s,%s]", asked->name, place_name(c, axes[0], i),
                               asked->labels[0]);
    if (shape.rank == 1)
        return tk_arena_printf(c->arena, "%s[%s]", asked->name, place_name(c, axes[0], i));
    const size_t column = i % axes[1].length;
    return tk_arena_printf(c->arena, "%s[%s,%s]", asked->name,
                           place_name(c, axes[0], i / axes[1].length),
                           asked->labels ? asked->labels[column] : place_name(c, axes[1], column));
}

/* Constant elements are kept, so that the others keep their places in an array. */
static void add_outputs(tk_compiler *c, const tk_reported *asked, const tk_value *value)
{
    if (c->model->output_count + value->count > MAX_OUTPUTS)
        tk_refuse(c, c->statement->left->at,
                  "this brings the reported quantities past %d, the limit", MAX_OUTPUTS);
    for (size_t i = 0; i < value->count && !tk_failed(c); i++) {
        tk_output output = {.name = output_name(c, asked, value->shape, i), .ref = value->refs[i]};
        for (size_t axis = 0; !asked->expr && axis < value->shape.rank; axis++)
            output.levels[axis] = value->shape.axes[axis].levels;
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
    enum { MAX_PRIOR_BYTES = 4000 };
    for (size_t i = 0; i < c->syntax.count && !tk_failed(c); i++) {
        const tk_statement *statement = c->statement = &c->syntax.statements[i];
        if (statement->kind != kind)
            continue;
        const tk_value value = tk_symbol_named(c, statement->name)->value;
        if (tk_value_varies(c, &value) == TK_BY_POINT)
            add_outputs(c, &(tk_reported){.name = statement->name}, &value);
        if (kind != TK_STATEMENT_DERIVED && words->length < MAX_PRIOR_BYTES) {
            describe(c, statement, &value, words);
            tk_text_printf(words, "%s", words->length < MAX_PRIOR_BYTES ? "" : "; ...");
        }
    }
}

static void report_lines(tk_compiler *c)
{
    tk_text words = {0};
    report(c, TK_STATEMENT_PARAM, &words);
    report(c, TK_STATEMENT_DERIVED, &words);
    report(c, TK_STATEMENT_CONST, &words);
    c->model->prior = tk_arena_strdup(c->arena, words.length ? words.data : "no parameters");
    c->scratch.failed |= words.failed;
    tk_text_free(&words);
}

static void compile_statements(tk_compiler *c)
{
    for (size_t i = 0; i < c->syntax.count && !tk_failed(c); i++)
        tk_compile_statement(c, &c->syntax.statements[i]);
    tk_link_responses(c);
    tk_admit_new_levels(c);
    c->model->log_prior = tk_reduce(c->graph, TK_OP_ADD, c->prior_terms, c->prior_term_count);
    /* An order tells the components apart. */
    for (size_t i = 0; i < c->syntax.count; i++)
        c->model->has_labels &= !c->syntax.statements[i].is_ordered;
    if (!c->text->syntax)
        report_lines(c);
    for (size_t i = 0; i < c->text->reported_count && !tk_failed(c); i++) {
        const tk_value value = tk_compile_expr(c, c->text->reported[i].expr);
        add_outputs(c, &c->text->reported[i], &value);
        c->model->effect_outputs += i >= c->text->first_effect ? value.count : 0;
    }
}

static bool read_statements(tk_compiler *c)
{
    if (c->text->syntax)
        c->syntax = *c->text->syntax;
    else if (!tk_succeeds(c, tk_parse_model(&c->text->source, &c->scratch, &c->syntax, c->err)))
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

tokui_status tk_compile_data(const tk_model_text *text, const tk_expr *const *exprs, size_t count,
                             const tk_frame *frame, tk_arena *arena, tk_model_graph *model,
                             tk_ref *restore, tokui_error *err)
{
    tk_compiler c = {text,      frame->table, frame, .arena = arena, .syntax = *text->syntax,
                     .err = err};
    tk_statement statement = {.kind = TK_STATEMENT_DERIVED};
    if (start_graph(&c, model))
        tk_declare_all(&c);
    for (size_t i = 0; i < count && !tk_failed(&c); i++) {
        statement.left = statement.right = exprs[i];
        tk_compile_statement(&c, &statement);
        (void)TK_PUSH(arena, model->outputs, model->output_count,
                      (tk_output){"", .ref = tk_compile_scalar(&c, exprs[i], "a column")});
    }
    if (restore && !tk_failed(&c)) {
        const tk_transform transform = tk_find_transform(&c, exprs[0]->at, model->outputs->ref);
        *restore = transform.restore;
        (void)TK_PUSH(arena, model->outputs, model->output_count,
                      (tk_output){"", .ref = transform.log_jacobian});
        (void)TK_PUSH(arena, model->outputs, model->output_count,
                      (tk_output){"", .ref = transform.outcome});
    }
    return finish(&c);
}

tokui_status tk_compile_columns(const tk_model_text *text, const tokui_table *table,
                                tk_arena *arena, tk_columns *columns, tokui_error *err)
{
    tk_compiler c = {text, table, .arena = arena, .err = err};
    *columns = (tk_columns){.index = TK_NEW(arena, size_t, table->width + 1), .upper = SIZE_MAX};
    if (!tk_failed(&c) && read_statements(&c))
        tk_collect_columns(&c, columns);
    return finish(&c);
}

static void compile_lone(tk_compiler *c, const tk_expr *expr)
{
    tk_graph *g = c->graph;
    const tk_dists dists = tk_compile_dists(c, expr, 0);
    if (dists.count == 0)
        return;
    const tk_dist *dist = dists.items;
    if (dists.count > 1 || dist->distribution->form == TK_FORM_FLAT ||
        tk_dist_is_user_defined(dist) ||
        (dist->components && dist->components->is_discrete != dist->is_discrete))
        tk_refuse(c, expr->at, "expected one proper distribution of one number");
    const tk_ref y = tk_input_ref(c, (tk_input){.name = "y", .response = 1});
    const tk_ref density = tk_dist_density(c, dist, &y), holds = tk_dist_supports(c, dist, y);
    const tk_response response = {
        .dist = *dist,
        .log_density = tk_ternary(g, TK_OP_SELECT, holds, density, tk_constant(g, -INFINITY)),
        .restore = tk_leaf(g, TK_OP_ARGUMENT, 0),
        .mean = tk_dist_mean(c, dist)};
    (void)TK_PUSH(c->arena, c->model->responses, c->model->response_count, response);
}

tokui_status tk_compile_distribution(const tk_source *source, tk_arena *arena,
                                     tk_model_graph *model, tokui_error *err)
{
    static const tokui_table NO_COLUMNS = {0};
    const tk_model_text text = {.source = *source};
    tk_compiler c = {&text, &NO_COLUMNS, .arena = arena, .err = err};
    tk_statement statement = {.kind = TK_STATEMENT_DERIVED, .line = 1};
    tk_expr *expr = NULL;
    c.statement = &statement;
    if (start_graph(&c, model) &&
        tk_succeeds(&c, tk_parse_expression(source, &c.scratch, &expr, err))) {
        statement.left = expr;
        tk_declare_all(&c);
        compile_lone(&c, statement.left);
    }
    return finish(&c);
}
