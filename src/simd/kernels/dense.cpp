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

const Index PANEL = 32, MIN_PANELS = 4;

/* Past this part of the rows below a panel, the rest of the matrix is taken as full. */
const double FULL = 0.9;

using Rows = Eigen::Array<Index, Eigen::Dynamic, 1>;
using Block = Eigen::Ref<MatrixXd>;

bool factor_in_place(Block matrix)
{
    return Eigen::LLT<Block>(matrix).info() == Eigen::Success;
}

/* Eliminates the first PANEL columns, which below their own block are 0 but for `rows`. */
bool eliminate_panel(Block matrix, const Rows &rows, double *scratch)
{
    const Index count = rows.size();
    auto corner = matrix.topLeftCorner(PANEL, PANEL);
    if (!factor_in_place(corner))
        return false;
    MatrixXd below = matrix(rows, Eigen::seqN(0, PANEL));
    corner.transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(below);
    matrix(rows, Eigen::seqN(0, PANEL)) = below;
    for (Index first = 0; first < count; first += PANEL) {
        const Index width = std::min<Index>(PANEL, count - first), height = count - first;
        Eigen::Map<MatrixXd> product(scratch, height, width);
        product.noalias() = below.bottomRows(height) * below.middleRows(first, width).transpose();
        const Index *place = rows.data() + first;
        for (Index j = 0; j < width; j++) {
            double *column = &matrix(0, place[j]);
            for (Index i = j; i < height; i++)
                column[place[i]] -= product(i, j);
        }
    }
    return true;
}

/* By panels of columns, leaving out their rows of zeros, for as long as there are many. */
tk_factoring cholesky(double *a, size_t dim, size_t stride)
try {
    Eigen::Map<MatrixXd, 0, Stride> matrix(a, index_of(dim), index_of(dim),
                                           Stride(index_of(stride)));
    Index left = matrix.rows();
    for (MatrixXd scratch; left > MIN_PANELS * PANEL; left -= PANEL) {
        auto rest = matrix.bottomRightCorner(left, left);
        Eigen::VectorXd sizes = Eigen::VectorXd::Zero(left - PANEL);
        for (Index j = 0; j < PANEL; j++)
            sizes += rest.col(j).tail(left - PANEL).cwiseAbs();
        Rows rows((sizes.array() != 0).count());
        for (Index i = PANEL, count = 0; i < left; i++)
            if (sizes[i - PANEL] != 0)
                rows[count++] = i;
        if (static_cast<double>(rows.size()) > FULL * static_cast<double>(left - PANEL))
            break;
        scratch.resize(matrix.rows(), PANEL);
        if (!eliminate_panel(rest, rows, scratch.data()))
            return TK_NOT_POSITIVE;
    }
    return factor_in_place(matrix.bottomRightCorner(left, left)) ? TK_FACTORED : TK_NOT_POSITIVE;
} catch (const std::bad_alloc &) {
    return TK_OUT_OF_MEMORY;
}

void solve_lower(const double *lower, size_t dim, size_t stride, bool transposed, double *x)
{
    const Eigen::Map<const MatrixXd, 0, Stride> matrix(lower, index_of(dim), index_of(dim),
                                                       Stride(index_of(stride)));
    Eigen::Map<Eigen::VectorXd> vector(x, index_of(dim));
#ifdef __clang_analyzer__ /* which takes Eigen's scratch space for a leak */
    (void)transposed;
#else
    if (transposed)
        matrix.transpose().triangularView<Eigen::Upper>().solveInPlace(vector);
    else
        matrix.triangularView<Eigen::Lower>().solveInPlace(vector);
#endif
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
