/* Joint distributions of vectors and matrices, as each element's given those before it. */
#include "model/language/compile/compiler.h"

static bool takes_factor(const tk_expr *call)
{
    return strstr(call->text, "_cholesky") != NULL;
}

static tk_value factor_of(tk_compiler *c, const tk_expr *call, tk_value matrix, size_t size)
{
    const size_t at = call->last->at;
    if (!tk_require_square(c, at, &matrix, size) || !takes_factor(call))
        return tk_cholesky_factor(c, at, matrix);
    for (size_t i = 0; i < matrix.count; i++)
        if (i % size > i / size && matrix.refs[i] != TK_ZERO)
            tk_refuse(c, at, "a Cholesky factor has 0 above its diagonal");
    return matrix;
}

/* With y = mu + L z, element k is normal about mu[k] + L[k, :k] z[:k] with sd L[k, k]. */
tk_value tk_compile_multi_normal(tk_compiler *c, const tk_expr *call, tk_shape shape,
                                 tk_element_sink sink, const void *context)
{
    tk_graph *g = c->graph;
    const size_t size = shape.rank ? shape.axes[shape.rank - 1].length : 1;
    const tk_value mu = tk_compile_expr(c, call->first);
    if (shape.rank == 0 || mu.shape.rank > shape.rank)
        tk_refuse(c, call->at,
                  "%s is for a vector, such as u[3] or [y1, y2], or the rows of a matrix, with a "
                  "mean to match",
                  call->text);
    tk_broadcast(c, call->first->at, shape, mu.shape);
    const tk_value matrix = tk_compile_expr(c, call->last);
    const tk_value factor = factor_of(c, call, matrix, size);
    const tk_value z = tk_value_vector(c, size), y = tk_value_new(c, shape);
    for (size_t i = 0; i < y.count && tk_spend_elements(c, size); i++) {
        const size_t k = i % size;
        const tk_ref *row = factor.refs + k * size, own = mu.refs[i % mu.count];
        tk_ref mean = own;
        for (size_t j = 0; j < k; j++)
            mean = tk_binary(g, TK_OP_ADD, mean, tk_binary(g, TK_OP_MULTIPLY, row[j], z.refs[j]));
        tk_dist *dist = tk_make_dist(c, call->last->at, "normal", mean, row[k]);
        const tk_joint_element element = {dist, i, own, matrix.refs + k * size, takes_factor(call)};
        y.refs[i] = dist ? sink(c, &element, context) : TK_ZERO;
        z.refs[k] =
            tk_binary(g, TK_OP_DIVIDE, tk_binary(g, TK_OP_SUBTRACT, y.refs[i], mean), row[k]);
    }
    return y;
}

/* The partial correlations of a C-vine are independent betas on (-1, 1) (Lewandowski, Kurowicka and
 * Joe 2009), and each takes its share of what is left of its row's unit length. */
static tk_value correlation_factor(tk_compiler *c, size_t at, tk_ref eta, tk_shape shape)
{
    tk_graph *g = c->graph;
    const size_t size = shape.axes[0].length;
    const tk_value factor = tk_value_new(c, shape);
    for (size_t i = 0; i < size && !tk_failed(c); i++) {
        tk_ref left = TK_ONE;
        for (size_t j = 0; j < i; j++) {
            const tk_ref a =
                tk_binary(g, TK_OP_ADD, eta, tk_constant(g, (double)(size - 2 - j) / 2));
            tk_dist *dist = tk_make_dist(c, at, "beta", a, a);
            if (!dist)
                return factor;
            tk_add_parameter(c, dist);
            const tk_ref logit = tk_leaf(g, TK_OP_COORDINATE, c->model->dim - 1);
            const tk_ref half = tk_binary(g, TK_OP_DIVIDE, logit, tk_constant(g, 2));
            factor.refs[i * size + j] =
                tk_binary(g, TK_OP_MULTIPLY, left, tk_unary(g, TK_OP_TANH, half));
            left = tk_binary(g, TK_OP_DIVIDE, left, tk_unary(g, TK_OP_COSH, half));
        }
        factor.refs[i * size + i] = left;
    }
    return factor;
}

tk_value tk_compile_correlation(tk_compiler *c, const tk_expr *call, tk_shape shape)
{
    const size_t at = call->first->at, size = shape.axes[0].length;
    const tk_ref eta = tk_compile_scalar(c, call->first, "eta");
    tk_require(c, at, tk_binary(c->graph, TK_OP_LESS, TK_ZERO, eta), eta, "eta must be positive");
    if (shape.rank != 2 || shape.axes[1].length != size)
        tk_refuse(c, call->at, "%s is for a square matrix, such as `param R[3, 3]`", call->text);
    const tk_value factor = correlation_factor(c, at, eta, shape);
    if (takes_factor(call) || tk_failed(c))
        return factor;
    const tk_value matrix = tk_matrix_product(c, at, factor, tk_transpose(c, factor));
    for (size_t i = 0; i < size && !tk_failed(c); i++)
        matrix.refs[i * (size + 1)] = TK_ONE;
    return matrix;
}
