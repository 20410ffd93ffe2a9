#include "simd/trajectory.h"

#include "simd/kernels/vec.h"

static double add_diagonal(const double *matrix, const double *x, size_t dim, double factor,
                           const double *base, double *out)
{
    vec squares = {0};
    for (size_t i = 0; i < dim; i += LANES) {
        const vec sum = vec_fma(vec_load(matrix + i) * factor, vec_load(x + i), vec_load(base + i));
        squares = vec_fma(sum, sum, squares);
        vec_store(out + i, sum);
    }
    return vec_sum(squares);
}

enum { TOGETHER = 4, SUMS = 8 };

/* The product's `vectors` vectors from row i on. */
VEC_INLINE vec add_some(const double *matrix, tk_filling filling, const double *x, size_t dim,
                        double factor, size_t i, size_t vectors, const double *base, double *out)
{
    const size_t stride = tk_padded(dim), ways = vectors == 1 ? SUMS / 2 : SUMS / vectors;
    const size_t end = filling == TK_LOWER && i + vectors * LANES < dim ? i + vectors * LANES : dim;
    vec part[SUMS] = {{0}}, squares = {0};
    size_t j = filling == TK_UPPER ? i : 0;
    for (; j + ways <= end; j += ways)
        for (size_t u = 0; u < ways * vectors; u++)
            part[u] =
                vec_fma(vec_load(matrix + (j + u / vectors) * stride + i + u % vectors * LANES),
                        vec_all(x[j + u / vectors]), part[u]);
    for (; j < end; j++)
        for (size_t v = 0; v < vectors; v++)
            part[v] =
                vec_fma(vec_load(matrix + j * stride + i + v * LANES), vec_all(x[j]), part[v]);
    for (size_t v = 0; v < vectors; v++) {
        for (size_t way = 1; way < ways; way++)
            part[v] += part[way * vectors + v];
        const vec sum = vec_fma(part[v], vec_all(factor), vec_load(base + i + v * LANES));
        squares = vec_fma(sum, sum, squares);
        vec_store(out + i + v * LANES, sum);
    }
    return squares;
}

static double add_dense(const double *matrix, tk_filling filling, const double *x, size_t dim,
                        double factor, const double *base, double *out)
{
    vec squares = {0};
    size_t i = 0;
    for (; i + (TOGETHER - 1) * (size_t)LANES < dim; i += TOGETHER * (size_t)LANES)
        squares += add_some(matrix, filling, x, dim, factor, i, TOGETHER, base, out);
    for (; i < dim; i += LANES)
        squares += add_some(matrix, filling, x, dim, factor, i, 1, base, out);
    return vec_sum(squares);
}

static bool join(const tk_stretch *earlier, const tk_stretch *later, size_t dim)
{
    vec dots[6] = {{0}};
    for (size_t i = 0; i < dim; i += LANES) {
        const vec first = vec_load(earlier->first + i), last = vec_load(later->last + i);
        const vec before = vec_load(earlier->last + i), after = vec_load(later->first + i);
        const vec left = vec_load(earlier->sum + i), right = vec_load(later->sum + i);
        const vec whole = left + right;
        dots[0] = vec_fma(whole, first, dots[0]);
        dots[1] = vec_fma(whole, last, dots[1]);
        dots[2] = vec_fma(left + after, first, dots[2]);
        dots[3] = vec_fma(left + after, after, dots[3]);
        dots[4] = vec_fma(right + before, before, dots[4]);
        dots[5] = vec_fma(right + before, last, dots[5]);
        vec_store(earlier->sum + i, whole);
    }
    bool onward = true;
    for (int d = 0; d < 6; d++)
        onward &= vec_sum(dots[d]) > 0;
    return onward;
}

TK_KERNELS(tk_trajectory_kernels) = {
    .add_diagonal = add_diagonal, .add_dense = add_dense, .join = join};
