/* The functions that a model can call. */
#include <math.h>

#include "model/language/compile/compiler.h"

/* Element by element as `op` or `formula`, unless it has a way of its own: from its compiled
 * arguments, or from the call as it is written. */
typedef struct function {
    const char *name;
    size_t least, most; /* arguments */
    tk_op op;
    const char *formula;
    tk_value (*compile)(tk_compiler *c, const tk_application *call);
    tk_value (*read)(tk_compiler *c, const tk_expr *call);
} function;

static tk_value elementwise(tk_compiler *c, const tk_application *call)
{
    return tk_map(c, call->at, call->op, call->formula, call->values, call->count);
}

/* The elements of a vector or a matrix. */
static tk_value items_of(tk_compiler *c, const tk_application *call)
{
    const tk_value value = call->values[0];
    if (value.shape.rank > 0)
        return value;
    tk_refuse(c, call->at, "%s takes a vector or a column of data, but this is %s", call->name,
              tk_value_varies(c, &value) & TK_BY_ROW
                  ? "one number a row that depends on a parameter"
                  : "one number");
    return value;
}

static tk_value reduce(tk_compiler *c, const tk_application *call)
{
    if (call->count == 2)
        return elementwise(c, call);
    if (tk_is_data_column(c, &call->values[0]) && call->op != TK_OP_MULTIPLY)
        return tk_call_statistic(c, call);
    const tk_value items = items_of(c, call);
    return tk_value_scalar(c, tk_reduce(c->graph, call->op, items.refs, items.count));
}

/* Whether two expressions differ only in their parameters, as far as `visits` allow a look. */
static bool are_alike(const tk_graph *g, tk_ref a, tk_ref b, int *visits)
{
    const tk_node *x = &g->nodes[a], *y = &g->nodes[b];
    if (a == b || (x->op == TK_OP_PARAMETER && y->op == TK_OP_PARAMETER))
        return true;
    bool alike = --*visits > 0 && x->op == y->op && x->index == y->index && tk_op_arity(x->op) > 0;
    for (unsigned k = 0; alike && k < tk_op_arity(x->op); k++)
        alike = are_alike(g, x->operand[k], y->operand[k], visits);
    return alike;
}

/* Terms that are alike, such as a network's units, can swap places as a mixture's components do. */
static void note_labels(tk_compiler *c, const tk_value *terms)
{
    enum { MAX_VISITS = 200 };
    int visits = MAX_VISITS;
    c->model->has_labels |= terms->count > 1 && terms->refs[0] != terms->refs[1] &&
                            tk_varies(c->graph, terms->refs[0]) & TK_BY_ROW &&
                            are_alike(c->graph, terms->refs[0], terms->refs[1], &visits);
}

/* sum(X * b) is accepted, though the product has summed already. */
static tk_value sum(tk_compiler *c, const tk_application *call)
{
    const tk_value *value = &call->values[0];
    if (tk_is_data_column(c, value))
        tk_refuse(c, call->at,
                  "sum adds the elements of a vector, row by row; over a column's "
                  "rows there are mean, sd, variance, min and max");
    note_labels(c, value);
    return tk_value_scalar(c, tk_reduce(c->graph, TK_OP_ADD, value->refs, value->count));
}

static tk_ref average(tk_compiler *c, tk_value items, size_t divisor)
{
    const tk_ref all = tk_reduce(c->graph, TK_OP_ADD, items.refs, items.count);
    return tk_binary(c->graph, TK_OP_DIVIDE, all, tk_constant(c->graph, (double)divisor));
}

/* The mean, variance and sd, which go by the operations ADD, SQUARE and SQRT. */
static tk_value moment(tk_compiler *c, const tk_application *call)
{
    if (tk_is_data_column(c, &call->values[0]))
        return tk_call_statistic(c, call);
    const tk_value items = items_of(c, call);
    const tk_value pair[] = {items, tk_value_scalar(c, average(c, items, items.count))};
    if (call->op == TK_OP_ADD)
        return pair[1];
    const tk_value squares = tk_map(c, call->at, TK_OP_CONSTANT, "(a - b)^2", pair, 2);
    const tk_ref variance = average(c, squares, items.count - 1);
    return tk_value_scalar(c, call->op == TK_OP_SQRT ? tk_unary(c->graph, TK_OP_SQRT, variance)
                                                     : variance);
}

static tk_value log_total(tk_compiler *c, const tk_application *call)
{
    const tk_value items = items_of(c, call);
    return tk_value_scalar(c, tk_graph_log_sum_exp(c->graph, items.refs, items.count));
}

/* Of two, the larger and what the smaller adds. Unlike max and min, the choices here keep both
 * derivatives at a tie. An infinite largest term is the result, as no gap from it is a number. */
static tk_value log_sum_exp(tk_compiler *c, const tk_application *call)
{
    const tk_value *pair = call->values;
    if (call->count == 2) {
        const tk_value sorted[] = {tk_map(c, call->at, TK_OP_CONSTANT, "a < b ? b : a", pair, 2),
                                   tk_map(c, call->at, TK_OP_CONSTANT, "a < b ? a : b", pair, 2)};
        return tk_map(c, call->at, TK_OP_CONSTANT, "b == -inf ? a : a + log1p_exp(b - a)", sorted,
                      2);
    }
    const tk_value total = log_total(c, call);
    const tk_ref largest = tk_reduce(c->graph, TK_OP_MAX_NOGRAD, pair->refs, pair->count);
    const tk_value parts[] = {tk_value_scalar(c, largest), total};
    return tk_map(c, call->at, TK_OP_CONSTANT, "abs(a) == inf ? a : b", parts, 2);
}

static tk_value softmax(tk_compiler *c, const tk_application *call)
{
    if (call->values[0].shape.rank != 1)
        tk_refuse(c, call->at, "%s takes a vector", call->name);
    const tk_value pair[] = {call->values[0], log_total(c, call)};
    tk_value result = tk_map(c, call->at, TK_OP_CONSTANT, call->formula, pair, 2);
    result.is_simplex = call->op == TK_OP_EXP;
    return result;
}

static tk_value cumulative_sum(tk_compiler *c, const tk_application *call)
{
    const tk_value items = items_of(c, call), result = tk_value_new(c, items.shape);
    for (size_t i = 0; i < result.count; i++)
        result.refs[i] = tk_binary(c->graph, TK_OP_ADD, i ? result.refs[i - 1] : 0, items.refs[i]);
    return result;
}

static tk_value dot(tk_compiler *c, const tk_application *call)
{
    return tk_matrix_product(c, call->at, call->values[0], call->values[call->count - 1]);
}

static tk_value transpose(tk_compiler *c, const tk_application *call)
{
    return tk_transpose(c, call->values[0]);
}

static tk_value diagonal(tk_compiler *c, size_t at, tk_value vector)
{
    if (vector.shape.rank != 1)
        tk_refuse(c, at, "a diagonal is a vector, not %s", tk_shape_words(c, vector.shape));
    const tk_value matrix =
        tk_value_new(c, (tk_shape){2, {vector.shape.axes[0], vector.shape.axes[0]}});
    for (size_t i = 0; i < vector.count && !tk_failed(c); i++)
        matrix.refs[i * (vector.count + 1)] = vector.refs[i];
    return matrix;
}

static tk_value diag_matrix(tk_compiler *c, const tk_application *call)
{
    return diagonal(c, call->at, call->values[0]);
}

static tk_value diag_pre_multiply(tk_compiler *c, const tk_application *call)
{
    return tk_matrix_product(c, call->at, diag_matrix(c, call), call->values[1]);
}

static tk_value quad_form_diag(tk_compiler *c, const tk_application *call)
{
    const tk_value scales = diagonal(c, call->at, call->values[1]);
    return tk_matrix_product(c, call->at, scales,
                             tk_matrix_product(c, call->at, call->values[0], scales));
}

static tk_value cholesky_decompose(tk_compiler *c, const tk_application *call)
{
    return tk_cholesky_factor(c, call->at, call->values[0]);
}

static tk_value append(tk_compiler *c, const tk_application *call)
{
    const tk_value *parts = call->values;
    if (parts[0].shape.rank == 2 || parts[1].shape.rank == 2)
        tk_refuse(c, call->at, "%s joins numbers and vectors", call->name);
    const tk_value result = tk_value_vector(c, parts[0].count + parts[1].count);
    for (size_t i = 0; i < result.count; i++)
        result.refs[i] = i < parts[0].count ? parts[0].refs[i] : parts[1].refs[i - parts[0].count];
    return result;
}

static tk_value repeat(tk_compiler *c, const tk_application *call)
{
    if (call->values[0].shape.rank > 0 || call->values[1].shape.rank > 0)
        tk_refuse(c, call->at, "rep_vector takes a number and a length");
    const tk_value result = tk_value_vector(
        c, tk_whole_number(c, call->at, call->values[1].refs[0], TK_MAX_PARAMETERS, "the length"));
    for (size_t i = 0; i < result.count; i++)
        result.refs[i] = call->values[0].refs[0];
    return result;
}

static tk_value size(tk_compiler *c, const tk_application *call)
{
    return tk_value_scalar(c, tk_constant(c->graph, (double)items_of(c, call).count));
}

static tk_value scale(tk_compiler *c, const tk_application *call)
{
    tk_application of = *call;
    tk_value parts[] = {call->values[0], call->values[0], call->values[0]};
    of.op = TK_OP_ADD;
    parts[1] = moment(c, &of);
    of.op = TK_OP_SQRT;
    parts[2] = moment(c, &of);
    return tk_map(c, call->at, TK_OP_CONSTANT, "(a - b) / c", parts, 3);
}

/* total(successes, failures): trials that count as given, though the successes are a response. */
static tk_value total(tk_compiler *c, const tk_expr *call)
{
    const bool outer = c->reads_given;
    c->reads_given = true;
    const tk_ref successes = tk_compile_scalar(c, call->first, "the successes");
    const tk_ref failures = tk_compile_scalar(c, call->last, "the failures");
    c->reads_given = outer;
    tk_require(c, call->last->at, tk_binary(c->graph, TK_OP_LESS_EQUAL, TK_ZERO, failures),
               failures, "the failures must be 0 or more");
    return tk_value_scalar(c, tk_binary(c->graph, TK_OP_ADD, successes, failures));
}

/* clang-format off */
#define UNARY(name, operation) {name, 1, 1, .op = TK_OP_##operation}
#define FORMULA(name, count, text) {name, count, count, .formula = (text)}

static const function FUNCTIONS[] = {
    UNARY("exp", EXP), UNARY("log", LOG), UNARY("sqrt", SQRT), UNARY("tanh", TANH),
    UNARY("inv_logit", INV_LOGIT), UNARY("abs", ABS), UNARY("square", SQUARE),
    {"sum", 1, 1, .compile = sum},
    {"mean", 1, 1, TK_OP_ADD, .compile = moment},
    {"sd", 1, 1, TK_OP_SQRT, .compile = moment},
    {"variance", 1, 1, TK_OP_SQUARE, .compile = moment},
    {"min", 1, 2, TK_OP_MIN, .compile = reduce},
    {"max", 1, 2, TK_OP_MAX, .compile = reduce},
    {"prod", 1, 1, TK_OP_MULTIPLY, .compile = reduce},
    {"dot", 2, 2, .compile = dot},
    {"dot_product", 2, 2, .compile = dot},
    {"dot_self", 1, 1, .compile = dot},
    {"log_sum_exp", 1, 2, .compile = log_sum_exp},
    {"softmax", 1, 1, TK_OP_EXP, "exp(a - b)", .compile = softmax},
    {"log_softmax", 1, 1, .formula = "a - b", .compile = softmax},
    {"cumulative_sum", 1, 1, .compile = cumulative_sum},
    {"transpose", 1, 1, .compile = transpose},
    {"diag_matrix", 1, 1, .compile = diag_matrix},
    {"diag_pre_multiply", 2, 2, .compile = diag_pre_multiply},
    {"quad_form_diag", 2, 2, .compile = quad_form_diag},
    {"cholesky_decompose", 1, 1, .compile = cholesky_decompose},
    {"append_row", 2, 2, .compile = append},
    {"rep_vector", 2, 2, .compile = repeat},
    {"size", 1, 1, .compile = size},
    {"by_level", 2, 2, .compile = tk_call_by_level},
    {"scale", 1, 1, .compile = scale},
    {"column_means", 1, 1, .compile = tk_call_column_means},
    {"whiten", 1, 1, .compile = tk_call_whiten},
    {"poly", 2, 2, .compile = tk_call_poly},
    {"spline", 2, 2, .compile = tk_call_spline},
    {"total", 2, 2, .read = total},
    {"levels", 2, SIZE_MAX, .read = tk_call_levels},
    {"interaction", 2, SIZE_MAX, .read = tk_call_interaction},
    UNARY("expm1", EXPM1), UNARY("log1p", LOG1P), UNARY("fabs", ABS), UNARY("floor", FLOOR),
    UNARY("sin", SIN), UNARY("cos", COS), UNARY("tan", TAN), UNARY("asin", ASIN),
    UNARY("acos", ACOS), UNARY("atan", ATAN), UNARY("sinh", SINH), UNARY("cosh", COSH),
    UNARY("erf", ERF), UNARY("Phi", PHI), UNARY("log_Phi", LOG_PHI), UNARY("lgamma", LGAMMA),
    UNARY("log1p_exp", SOFTPLUS), UNARY("softplus", SOFTPLUS), UNARY("sigmoid", INV_LOGIT),
    {"pow", 2, 2, .op = TK_OP_POWER},
    {"fmin", 2, 2, .op = TK_OP_MIN},
    {"fmax", 2, 2, .op = TK_OP_MAX},
    {"gamma_p", 2, 2, .op = TK_OP_GAMMA_P},
    {"gamma_q", 2, 2, .op = TK_OP_GAMMA_Q},
    {"inc_beta", 3, 3, .op = TK_OP_BETA_I},
    {"log_gamma_p", 2, 2, .op = TK_OP_LOG_GAMMA_P},
    {"log_gamma_q", 2, 2, .op = TK_OP_LOG_GAMMA_Q},
    {"log_inc_beta", 3, 3, .op = TK_OP_LOG_BETA_I},
    {"log_rising", 2, 2, .op = TK_OP_LOG_RISING},
    {"weigh", 2, 2, .op = TK_OP_WEIGH},
    FORMULA("pi", 0, "pi"),
    FORMULA("e", 0, "exp(1)"),
    FORMULA("inv", 1, "1 / a"),
    FORMULA("inv_sqrt", 1, "1 / sqrt(a)"),
    FORMULA("inv_square", 1, "1 / a^2"),
    FORMULA("log2", 1, "log(a) / log(2)"),
    FORMULA("log10", 1, "log(a) / log(10)"),
    FORMULA("log1m", 1, "log1p(-a)"),
    FORMULA("log1m_exp", 1, "log(-expm1(a))"),
    FORMULA("logit", 1, "log(a) - log1m(a)"),
    FORMULA("log_inv_logit", 1, "-log1p_exp(-a)"),
    FORMULA("log1m_inv_logit", 1, "-log1p_exp(a)"),
    FORMULA("inv_cloglog", 1, "-expm1(-exp(a))"),
    FORMULA("erfc", 1, "2 * Phi(-sqrt(2) * a)"),
    FORMULA("atanh", 1, "(log1p(a) - log1m(a)) / 2"),
    FORMULA("ceil", 1, "-floor(-a)"),
    FORMULA("round", 1, "sign(a) * floor(abs(a) + 0.5)"),
    FORMULA("sign", 1, "(a > 0) - (a < 0)"),
    FORMULA("step", 1, "a >= 0"),
    FORMULA("relu", 1, "fmax(a, 0)"),
    FORMULA("hypot", 2, "sqrt(a^2 + b^2)"),
    FORMULA("lbeta", 2, "lgamma(a) + lgamma(b) - lgamma(a + b)"),
    FORMULA("lchoose", 2, "lgamma(a + 1) - lgamma(b + 1) - lgamma(a - b + 1)"),
    FORMULA("log_diff_exp", 2, "a + log1m_exp(b - a)"),
    {0}};
/* clang-format on */

const char *tk_function_name(size_t index)
{
    return FUNCTIONS[index].name;
}

tk_value tk_compile_call(tk_compiler *c, const tk_expr *expr)
{
    const function *f = FUNCTIONS;
    while (f->name && strcmp(f->name, expr->text) != 0)
        f++;
    if (!f->name)
        tk_refuse_function(c, expr);
    else if (expr->count < f->least && f->most == SIZE_MAX)
        tk_refuse(c, expr->at, "%s takes %zu arguments or more", f->name, f->least);
    else if (expr->count < f->least || expr->count > f->most)
        tk_refuse(c, expr->at, "%s takes %s%zu argument%s, not %zu", f->name,
                  f->least < f->most ? "1 or " : "", f->most, f->most == 1 ? "" : "s", expr->count);
    if (f->read && !tk_failed(c))
        return f->read(c, expr);
    tk_application call = {f->name, f->formula, f->op, .at = expr->at};
    for (const tk_expr *child = expr->first; child && !tk_failed(c); child = child->next)
        call.values[call.count++] = tk_compile_expr(c, child);
    if (tk_failed(c) || !tk_spend_elements(c, call.values[0].count))
        return tk_value_scalar(c, TK_ZERO);
    const tk_value result = f->compile ? f->compile(c, &call) : elementwise(c, &call);
    return tk_require_finite(c, expr->at, f->name, result);
}
