/* Functions that take constants from the rows being fitted, which stay the same on new rows. */
#include <math.h>

#include "algebra/spline.h"
#include "algebra/whitening.h"
#include "base/linalg.h"
#include "base/special.h"
#include "model/language/compile/compiler.h"

enum { MAX_DEGREE = 25, MIN_KNOTS = 3, MAX_KNOTS = 100 };

/* A constant column has exactly its value. */
static double mean_of(const double *x, size_t n)
{
    double shift = 0;
    for (size_t i = 0; i < n; i++)
        shift += (x[i] - x[0]) / (double)n;
    return x[0] + shift;
}

static double root_mean_square(const double *x, size_t n)
{
    double largest = 0, squares = 0;
    for (size_t i = 0; i < n; i++)
        largest = fmax(largest, fabs(x[i]));
    for (size_t i = 0; i < n && largest > 0; i++)
        squares += (x[i] / largest) * (x[i] / largest);
    return largest * sqrt(squares / (double)n);
}

static void shift_and_scale(double *x, size_t n, double centre, double spread)
{
    for (size_t i = 0; i < n; i++)
        x[i] = (x[i] - centre) / spread;
}

tk_value tk_call_statistic(tk_compiler *c, const tk_application *call)
{
    double *x = tk_row_values(c, call->at, call->values[0].refs, 1);
    if (!x)
        return call->values[0];
    const size_t n = c->frame->n;
    const double mean = mean_of(x, n);
    double extreme = x[0], squares = 0;
    for (size_t i = 0; i < n; i++) {
        extreme = tk_op_apply(call->op, extreme, x[i], 0);
        squares += pow(x[i] - mean, 2) / (double)(n - 1);
    }
    const double value = call->op == TK_OP_ADD      ? mean
                         : call->op == TK_OP_SQUARE ? squares
                         : call->op == TK_OP_SQRT   ? sqrt(squares)
                                                    : extreme;
    tk_arena_release(&c->scratch, x);
    if (n == 1 && (call->op == TK_OP_SQUARE || call->op == TK_OP_SQRT))
        tk_refuse(c, call->at, "%s needs two rows or more, and there is one", call->name);
    return tk_value_scalar(c, tk_constant(c->graph, value));
}

/* The values of the first argument, which has this rank and depends on no parameter. */
static double *read_argument(tk_compiler *c, const tk_application *call, size_t rank)
{
    const tk_value *x = call->values;
    if (x->shape.rank != rank || tk_value_varies(c, x) & TK_BY_POINT)
        tk_refuse(c, call->at, "%s takes %s", call->name,
                  rank ? "a list of columns, such as [1, x]" : "a column of data");
    double *values = tk_row_values(c, call->at, x->refs, x->count);
    for (size_t i = 0; values && i < x->count * c->frame->n; i++)
        if (!isfinite(values[i]))
            tk_refuse(c, call->at, "%s needs finite numbers, and row %zu has none", call->name,
                      tk_frame_row(c->frame, i % c->frame->n) + 1);
    return tk_failed(c) ? NULL : values;
}

tk_value tk_call_column_means(tk_compiler *c, const tk_application *call)
{
    double *x = read_argument(c, call, 1);
    const tk_value means = tk_value_new(c, call->values[0].shape);
    for (size_t k = 0; x && k < means.count; k++)
        means.refs[k] = tk_constant(c->graph, mean_of(x + k * c->frame->n, c->frame->n));
    tk_arena_release(&c->scratch, x);
    return means;
}

/* The upper triangular A for which the columns of X A are orthogonal, with mean square 1. Where X
 * starts with 1 the others are centred first, which keeps their digits. */
tk_value tk_call_whiten(tk_compiler *c, const tk_application *call)
{
    const size_t width = call->values[0].count;
    double *x = read_argument(c, call, 1);
    double *centres = TK_NEW(&c->scratch, double, 3 * width);
    const tk_value matrix = tk_value_new(c, (tk_shape){2, {{.length = width}, {.length = width}}});
    if (!x || tk_failed(c))
        return matrix;
    const size_t n = c->frame->n;
    double *spreads = centres + width, *column = spreads + width;
    for (size_t k = 0; k < width; k++) {
        centres[k] = k > 0 && call->values[0].refs[0] == TK_ONE ? mean_of(x + k * n, n) : 0;
        shift_and_scale(x + k * n, n, centres[k], 1);
        spreads[k] = root_mean_square(x + k * n, n);
        spreads[k] = spreads[k] > 0 ? spreads[k] : 1;
        shift_and_scale(x + k * n, n, 0, spreads[k]);
    }
    const double *lower = tk_whitening_factor(x, n, width, &c->scratch);
    for (size_t j = 0; lower && j < width; j++) {
        for (size_t k = 0; k < width; k++)
            column[k] = k == j;
        tk_whitening_undo(lower, width, column, 1);
        for (size_t k = 0; k < width; k++)
            column[k] /= spreads[k];
        column[0] -= tk_dot(centres, column, width);
        for (size_t k = 0; k < width; k++)
            matrix.refs[k * width + j] = tk_constant(c->graph, column[k]);
    }
    tk_arena_release(&c->scratch, x);
    return matrix;
}

/* In ascending order; NULL if the arena fails. */
static double *distinct_values(tk_compiler *c, const double *x, size_t *count)
{
    double *sorted = tk_arena_copy(&c->scratch, x, c->frame->n, sizeof *x);
    *count = 0;
    if (sorted)
        tk_sort_numbers(sorted, c->frame->n);
    for (size_t i = 0; sorted && i < c->frame->n; i++)
        if (i == 0 || sorted[i] != sorted[*count - 1])
            sorted[(*count)++] = sorted[i];
    return sorted;
}

static tk_ref with_constant(tk_compiler *c, tk_ref x, tk_op op, double constant)
{
    return tk_binary(c->graph, op, x, tk_constant(c->graph, constant));
}

/* As R's: orthogonal, each with a sum of squares of 1, by the three-term recurrence
 *   beta_k p_k = (u - alpha_k) p_(k-1) - beta_(k-1) p_(k-2),   u = x - mean(x). */
tk_value tk_call_poly(tk_compiler *c, const tk_application *call)
{
    const size_t degree =
        tk_whole_number(c, call->at, call->values[1].refs[0], MAX_DEGREE, "the degree");
    double *u = read_argument(c, call, 0), beta = 0;
    size_t distinct = 0;
    if (u && distinct_values(c, u, &distinct) && distinct <= degree)
        tk_refuse(c, call->at, "the degree must be below the number of distinct values, %zu",
                  distinct);
    tk_value result = tk_value_vector(c, degree);
    const size_t n = u ? c->frame->n : 0;
    double *last = TK_NEW(&c->scratch, double, n), *before = TK_NEW(&c->scratch, double, n);
    if (!u || tk_failed(c))
        return result;
    const double mean = mean_of(u, n);
    const tk_ref centred = with_constant(c, call->values[0].refs[0], TK_OP_SUBTRACT, mean);
    tk_ref of_last = tk_constant(c->graph, 1 / sqrt((double)n)), of_before = TK_ZERO;
    shift_and_scale(u, n, mean, 1);
    for (size_t i = 0; i < n; i++)
        last[i] = 1 / sqrt((double)n);
    for (size_t k = 0; k < degree; k++) {
        double alpha = 0, *next = before;
        for (size_t i = 0; i < n; i++)
            alpha += u[i] * last[i] * last[i];
        for (size_t i = 0; i < n; i++)
            next[i] = (u[i] - alpha) * last[i] - beta * before[i];
        const tk_ref product = tk_binary(c->graph, TK_OP_MULTIPLY, of_last,
                                         with_constant(c, centred, TK_OP_SUBTRACT, alpha));
        const tk_ref of_next = tk_binary(c->graph, TK_OP_SUBTRACT, product,
                                         with_constant(c, of_before, TK_OP_MULTIPLY, beta));
        beta = root_mean_square(next, n) * sqrt((double)n);
        shift_and_scale(next, n, 0, beta);
        before = last;
        last = next;
        of_before = of_last;
        of_last = result.refs[k] = with_constant(c, of_next, TK_OP_DIVIDE, beta);
    }
    result.is_columns = true;
    return result;
}

/* The curved part of a penalised spline with k knots, or as many as there are distinct values. */
tk_value tk_call_spline(tk_compiler *c, const tk_application *call)
{
    size_t k = tk_whole_number(c, call->at, call->values[1].refs[0], MAX_KNOTS, "k"), count = 0;
    double *u = read_argument(c, call, 0), knots[MAX_KNOTS];
    double *distinct = u ? distinct_values(c, u, &count) : NULL;
    k = tk_min_size(k, count);
    if (k < MIN_KNOTS)
        tk_refuse(c, call->at, "a spline needs %d knots or more, and as many distinct values",
                  MIN_KNOTS);
    if (!distinct || tk_failed(c))
        return call->values[0];
    const double low = distinct[0], range = distinct[count - 1] - low;
    shift_and_scale(u, c->frame->n, low, range);
    shift_and_scale(distinct, count, low, range);
    tk_spline_knots(distinct, count, k, knots);
    const double *basis = tk_spline_basis(u, c->frame->n, knots, k, &c->scratch);
    if (!basis)
        tk_refuse(c, call->at, "the values are too uneven for a spline; take their logarithm");
    tk_value weights = tk_value_new(c, (tk_shape){2, {{.length = k - 2}, {.length = k + 2}}});
    const tk_value features = tk_value_vector(c, k + 2);
    if (!basis || tk_failed(c))
        return call->values[0];
    features.refs[0] = TK_ONE;
    features.refs[1] = with_constant(
        c, with_constant(c, call->values[0].refs[0], TK_OP_SUBTRACT, low), TK_OP_DIVIDE, range);
    for (size_t j = 0; j < k; j++) {
        const tk_ref gap = with_constant(c, features.refs[1], TK_OP_SUBTRACT, knots[j]);
        features.refs[2 + j] =
            tk_binary(c->graph, TK_OP_MULTIPLY, tk_unary(c->graph, TK_OP_ABS, gap),
                      tk_unary(c->graph, TK_OP_SQUARE, gap));
    }
    for (size_t i = 0; i < weights.count; i++)
        weights.refs[i] = tk_constant(c->graph, basis[i]);
    tk_value result = tk_matrix_product(c, call->at, weights, features);
    result.is_columns = true;
    return result;
}
