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

static double add_dense(const double *matrix, const double *x, size_t dim, double factor,
                        const double *base, double *out)
{
    const size_t stride = tk_padded(dim);
    vec squares = {0};
    for (size_t i = 0; i < dim; i += LANES) {
        vec part[4] = {{0}};
        size_t j = 0;
        for (; j + 4 <= dim; j += 4)
            for (size_t u = 0; u < 4; u++)
                part[u] =
                    vec_fma(vec_load(matrix + (j + u) * stride + i), vec_all(x[j + u]), part[u]);
        for (; j < dim; j++)
            part[0] = vec_fma(vec_load(matrix + j * stride + i), vec_all(x[j]), part[0]);
        const vec product = (part[0] + part[1]) + (part[2] + part[3]);
        const vec sum = vec_fma(product, vec_all(factor), vec_load(base + i));
        squares = vec_fma(sum, sum, squares);
        vec_store(out + i, sum);
    }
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
