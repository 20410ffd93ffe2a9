extern "C" {
#include "simd/dense.h"
}

/* Each instruction set gets templates of its own, which the linker would otherwise merge. */
#define Eigen TK_JOIN(Eigen, TK_ISA)
#ifndef __clang__ /* GCC 12 warns of its own AVX-512 intrinsics. */
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <Eigen/Cholesky>

namespace
{

using Eigen::Index;
using Eigen::MatrixXd;
using Stride = Eigen::OuterStride<>;

Index index_of(size_t size)
{
    return static_cast<Index>(size);
}

tk_factoring cholesky(double *a, size_t dim, size_t stride)
try {
    Eigen::Map<MatrixXd, 0, Stride> map(a, index_of(dim), index_of(dim), Stride(index_of(stride)));
    Eigen::Ref<MatrixXd> matrix(map);
    const Eigen::LLT<Eigen::Ref<MatrixXd>> in_place(matrix);
    return in_place.info() == Eigen::Success ? TK_FACTORED : TK_NOT_POSITIVE;
} catch (const std::bad_alloc &) {
    return TK_OUT_OF_MEMORY;
}

void solve_lower(const double *lower, size_t dim, size_t stride, bool transposed, double *x)
{
    const Eigen::Map<const MatrixXd, 0, Stride> matrix(lower, index_of(dim), index_of(dim),
                                                       Stride(index_of(stride)));
    Eigen::Map<Eigen::VectorXd> vector(x, index_of(dim));
    if (transposed)
        matrix.transpose().triangularView<Eigen::Upper>().solveInPlace(vector);
    else
        matrix.triangularView<Eigen::Lower>().solveInPlace(vector);
}

bool cross_product(const double *a, size_t a_columns, const double *b, size_t b_columns,
                   size_t rows, double *out)
try {
    const Eigen::Map<const MatrixXd> left(a, index_of(rows), index_of(a_columns));
    const Eigen::Map<const MatrixXd> right(b, index_of(rows), index_of(b_columns));
    Eigen::Map<MatrixXd>(out, left.cols(), right.cols()).noalias() = left.transpose() * right;
    return true;
} catch (const std::bad_alloc &) {
    return false;
}

bool subtract_square(const double *a, size_t rows, size_t columns, double *out)
try {
    const Eigen::Map<const MatrixXd> matrix(a, index_of(rows), index_of(columns));
    Eigen::Map<MatrixXd>(out, matrix.rows(), matrix.rows())
        .selfadjointView<Eigen::Lower>()
        .rankUpdate(matrix, -1);
    return true;
} catch (const std::bad_alloc &) {
    return false;
}

} // namespace

extern "C" TK_KERNELS(tk_dense_kernels) = {cholesky, solve_lower, cross_product, subtract_square};
