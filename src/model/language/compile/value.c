/* Numbers, vectors and matrices of nodes, and arithmetic on them. */
#include "model/language/compile/compiler.h"

enum { MAX_ELEMENTS = 1 << 25 };

/* Of the relative difference between a covariance and its mirror image. */
static const double SYMMETRY_TOLERANCE = 1e-8;

bool tk_spend_elements(tk_compiler *c, size_t elements)
{
    if (elements > MAX_ELEMENTS - c->elements)
        tk_refuse(c, c->statement->left->at,
                  "the vectors and matrices up to here hold more than %d elements, the limit",
                  MAX_ELEMENTS);
    else
        c->elements += elements;
    return !tk_failed(c);
}

tk_value tk_value_new(tk_compiler *c, tk_shape shape)
{
    tk_value value = {.shape = shape, .count = 1};
    for (size_t axis = 0; axis < shape.rank; axis++)
        value.count *= shape.axes[axis].length;
    if (tk_spend_elements(c, value.count))
        value.refs = TK_NEW(&c->scratch, tk_ref, value.count);
    return value.refs ? value : (tk_value){.count = 1, .refs = &c->spare};
}

tk_value tk_value_scalar(tk_compiler *c, tk_ref ref)
{
    const tk_value value = tk_value_new(c, (tk_shape){0});
    value.refs[0] = ref;
    return value;
}

tk_value tk_value_vector(tk_compiler *c, size_t length)
{
    return tk_value_new(c, (tk_shape){1, {{.length = length}}});
}

unsigned tk_value_varies(const tk_compiler *c, const tk_value *value)
{
    unsigned varies = 0;
    for (size_t i = 0; i < value->count; i++)
        varies |= tk_varies(c->graph, value->refs[i]);
    return varies;
}

const char *tk_shape_words(tk_compiler *c, tk_shape shape)
{
    const tk_axis *axes = shape.axes;
    const char *words = "a number";
    if (shape.rank == 2)
        words = tk_arena_printf(&c->scratch, "a %zu by %zu matrix", axes[0].length, axes[1].length);
    else if (shape.rank == 1 && axes[0].levels)
        words = tk_arena_printf(&c->scratch, "a vector over the %zu levels of '%s'", axes[0].length,
                                axes[0].column);
    else if (shape.rank == 1)
        words = tk_arena_printf(&c->scratch, "a vector of %zu", axes[0].length);
    return words ? words : "";
}

static bool axes_agree(tk_axis a, tk_axis b)
{
    return a.length == b.length && (!a.levels || !b.levels || a.levels == b.levels);
}

tk_shape tk_broadcast(tk_compiler *c, size_t at, tk_shape a, tk_shape b)
{
    tk_shape wide = a.rank >= b.rank ? a : b;
    const tk_shape narrow = a.rank >= b.rank ? b : a;
    for (size_t i = 0; i < narrow.rank; i++) {
        tk_axis *axis = &wide.axes[wide.rank - narrow.rank + i];
        if (!axes_agree(*axis, narrow.axes[i]))
            tk_refuse(c, at, "the sizes do not match: %s and %s", tk_shape_words(c, a),
                      tk_shape_words(c, b));
        else if (!axis->levels)
            *axis = narrow.axes[i];
    }
    return wide;
}

tk_value tk_map(tk_compiler *c, size_t at, tk_op op, const char *formula, const tk_value *operands,
                size_t count)
{
    static const char *const NAMES[] = {"a", "b", "c", NULL};
    const tk_ref pattern = formula ? tk_compile_formula(c, formula, NAMES) : TK_ZERO;
    tk_shape shape = {0};
    for (size_t k = 0; k < count; k++)
        shape = tk_broadcast(c, at, shape, operands[k].shape);
    const tk_value result = tk_value_new(c, shape);
    for (size_t i = 0; i < result.count; i++) {
        tk_ref refs[4] = {TK_ZERO};
        for (size_t k = 0; k < count; k++)
            refs[k + 1] = operands[k].refs[i % operands[k].count];
        result.refs[i] = formula ? tk_substitute(c->graph, pattern, refs)
                                 : tk_ternary(c->graph, op, refs[1], refs[2], refs[3]);
    }
    return result;
}

tk_value tk_matrix_product(tk_compiler *c, size_t at, tk_value a, tk_value b)
{
    if (a.shape.rank == 0 || b.shape.rank == 0 ||
        !axes_agree(a.shape.axes[a.shape.rank - 1], b.shape.axes[0])) {
        tk_refuse(c, at,
                  "there is no matrix product of %s and %s; .* multiplies element by element",
                  tk_shape_words(c, a.shape), tk_shape_words(c, b.shape));
        return a;
    }
    tk_shape shape = {0};
    if (a.shape.rank == 2)
        shape.axes[shape.rank++] = a.shape.axes[0];
    if (b.shape.rank == 2)
        shape.axes[shape.rank++] = b.shape.axes[1];
    const size_t inner = b.shape.axes[0].length, width = b.count / inner;
    const tk_value result = tk_value_new(c, shape), terms = tk_value_vector(c, inner);
    for (size_t i = 0; i < result.count && tk_spend_elements(c, inner); i++) {
        for (size_t k = 0; k < inner; k++)
            terms.refs[k] = tk_binary(c->graph, TK_OP_MULTIPLY, a.refs[i / width * inner + k],
                                      b.refs[k * width + i % width]);
        result.refs[i] = tk_reduce(c->graph, TK_OP_ADD, terms.refs, inner);
    }
    return result;
}

/* A vector turns into a row, which `*` multiplies as it does a list of columns. */
tk_value tk_transpose(tk_compiler *c, tk_value value)
{
    if (value.shape.rank < 2) {
        value.is_columns = value.shape.rank == 1 && !value.is_columns;
        return value;
    }
    const tk_axis *axes = value.shape.axes;
    const tk_value result = tk_value_new(c, (tk_shape){2, {axes[1], axes[0]}});
    for (size_t i = 0; i < result.count; i++)
        result.refs[i] = value.refs[i % axes[0].length * axes[1].length + i / axes[0].length];
    return result;
}

bool tk_require_square(tk_compiler *c, size_t at, const tk_value *value, size_t size)
{
    if (value->shape.rank != 2 || value->shape.axes[0].length != size ||
        value->count != size * size)
        tk_refuse(c, at, "expected a %zu by %zu matrix, not %s", size, size,
                  tk_shape_words(c, value->shape));
    return !tk_failed(c);
}

static void require_symmetry(tk_compiler *c, size_t at, tk_ref a, tk_ref b)
{
    static const char *const NAMES[] = {"z", NULL};
    const tk_ref miss = tk_substitute(
        c->graph, tk_compile_formula(c, "abs(y - z) / (abs(y) + abs(z) + 1e-300)", NAMES),
        (tk_ref[]){a, b});
    if (a != b && tk_varies(c->graph, miss) == TK_BY_POINT &&
        tk_value_at_test_point(c, miss) > SYMMETRY_TOLERANCE)
        tk_refuse(c, at, "a covariance matrix must be symmetric");
    tk_require(
        c, at, tk_binary(c->graph, TK_OP_LESS, miss, tk_constant(c->graph, SYMMETRY_TOLERANCE)), a,
        "a covariance matrix must be symmetric: expected the same on both sides of its diagonal");
}

/* At a point where the matrix is not positive definite, the factor is NaN. */
tk_value tk_cholesky_factor(tk_compiler *c, size_t at, tk_value matrix)
{
    tk_graph *g = c->graph;
    const size_t size = matrix.shape.rank ? matrix.shape.axes[0].length : 1;
    const tk_value factor = tk_value_new(c, matrix.shape);
    if (!tk_require_square(c, at, &matrix, size))
        return factor;
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i && tk_spend_elements(c, j); j++) {
            tk_ref *row = factor.refs + i * size, *other = factor.refs + j * size;
            tk_ref rest = matrix.refs[i * size + j];
            require_symmetry(c, at, rest, matrix.refs[j * size + i]);
            for (size_t k = 0; k < j; k++)
                rest = tk_binary(g, TK_OP_SUBTRACT, rest,
                                 tk_binary(g, TK_OP_MULTIPLY, row[k], other[k]));
            if (i == j)
                tk_require(c, at, tk_binary(g, TK_OP_LESS, TK_ZERO, rest), rest,
                           "a covariance matrix must be positive definite, with positive pivots");
            row[j] =
                i == j ? tk_unary(g, TK_OP_SQRT, rest) : tk_binary(g, TK_OP_DIVIDE, rest, other[j]);
        }
    return factor;
}
