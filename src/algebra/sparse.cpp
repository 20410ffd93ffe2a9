/* Eigen's simplicial factorisation under the approximate minimum degree ordering (Amestoy, Davis
 * and Duff 1996), which takes the sum of the squares of L's column counts in operations; or its
 * blocked dense one, which takes size^3 / 3 at many times the pace. */
extern "C" {
#include "algebra/sparse.h"
}

#include <Eigen/SparseCholesky>

namespace
{

using Eigen::Index;
using Matrix = Eigen::SparseMatrix<double>;

/* Nanoseconds an operation; and the size past which a dense L would take too much memory. */
const double SPARSE_COST = 0.5, DENSE_COST = 0.035, ENTRY_COST = 2;
const size_t MAX_DENSE_SIZE = 6000;

struct Simplicial : Eigen::SimplicialLLT<Matrix> {
    Matrix matrix;

    explicit Simplicial(const tk_pattern &pattern)
    {
        const auto size = static_cast<Index>(pattern.size);
        const Eigen::VectorXd ones = Eigen::VectorXd::Ones(pattern.starts[size]);
        matrix = Eigen::Map<const Matrix>(size, size, ones.size(), pattern.starts, pattern.rows,
                                          ones.data());
        analyzePattern(matrix);
    }

    const Eigen::VectorXi &counts_below_diagonal() const
    {
        return m_nonZerosPerCol;
    }

    const Matrix &lower() const
    {
        return m_matrix;
    }
};

void destroy(void *simplicial)
{
    delete static_cast<Simplicial *>(simplicial);
}

} // namespace

struct tk_factor {
    const tk_pattern *pattern;
    const tk_dense_kernels *kernels;
    size_t stride;
    double *dense; /* L, or for a sparse one a vector of scratch space */
    Simplicial *sparse;
};

bool tk_pattern_analyse(tk_pattern *pattern)
try {
    const auto size = static_cast<double>(pattern->size);
    const double dense_cost = DENSE_COST * size * size * size / 3 + ENTRY_COST * size * size / 2;
    const Simplicial trial(*pattern);
    const Eigen::ArrayXd counts = trial.counts_below_diagonal().cast<double>().array() + 1;
    const double sparse_cost = SPARSE_COST * counts.square().sum() + 10 * ENTRY_COST * counts.sum();
    pattern->is_dense = pattern->size <= MAX_DENSE_SIZE && dense_cost < sparse_cost;
    pattern->cost = pattern->is_dense ? dense_cost : sparse_cost;
    pattern->entries = pattern->is_dense ? size * size / 2 : counts.sum();
    return true;
} catch (const std::bad_alloc &) {
    return false;
}

tk_factor *tk_factor_new(const tk_pattern *pattern, tk_arena *arena)
try {
    /* An odd number of cache lines apart, so that columns do not compete for the same sets. */
    const size_t stride = tk_padded(pattern->size) | TK_MAX_LANES;
    tk_factor *factor = TK_NEW(arena, tk_factor, 1);
    double *dense = TK_NEW(arena, double, stride *(pattern->is_dense ? pattern->size : 1));
    if (arena->failed)
        return nullptr;
    *factor = tk_factor{pattern, tk_dense_kernels_for(tk_isa_best()), stride, dense, nullptr};
    if (pattern->is_dense)
        return factor;
    factor->sparse = new Simplicial(*pattern);
    return tk_arena_adopt(arena, factor->sparse, destroy) ? factor : nullptr;
} catch (const std::bad_alloc &) {
    arena->failed = true;
    return nullptr;
}

tk_factoring tk_factor_compute(tk_factor *factor, const double *values)
try {
    const tk_pattern *pattern = factor->pattern;
    if (factor->sparse) {
        std::copy(values, values + pattern->starts[pattern->size],
                  factor->sparse->matrix.valuePtr());
        factor->sparse->factorize(factor->sparse->matrix);
        return factor->sparse->info() == Eigen::Success ? TK_FACTORED : TK_NOT_POSITIVE;
    }
    for (size_t j = 0; j < pattern->size; j++) {
        double *column = factor->dense + j * factor->stride;
        std::fill(column + j, column + pattern->size, 0.0);
        for (int at = pattern->starts[j]; at < pattern->starts[j + 1]; at++)
            column[pattern->rows[at]] = values[at];
    }
    return factor->kernels->cholesky(factor->dense, pattern->size, factor->stride);
} catch (const std::bad_alloc &) {
    return TK_OUT_OF_MEMORY;
}

double tk_factor_log_determinant(const tk_factor *factor)
{
    const Matrix *lower = factor->sparse ? &factor->sparse->lower() : nullptr;
    double sum = 0;
    for (size_t j = 0; j < factor->pattern->size; j++)
        sum += std::log(lower ? lower->valuePtr()[lower->outerIndexPtr()[j]]
                              : factor->dense[j * (factor->stride + 1)]);
    return 2 * sum;
}

void tk_factor_correlate(tk_factor *factor, double *x)
{
    const size_t size = factor->pattern->size;
    if (!factor->sparse) {
        factor->kernels->solve_lower(factor->dense, size, factor->stride, true, x);
        return;
    }
    Eigen::Map<Eigen::VectorXd> permuted(factor->dense, static_cast<Index>(size));
    std::copy(x, x + size, factor->dense);
    factor->sparse->matrixU().solveInPlace(permuted);
    const int *place = factor->sparse->permutationP().indices().data();
    for (size_t j = 0; j < size; j++)
        x[j] = factor->dense[place[j]];
}

void tk_factor_solve(tk_factor *factor, double *x)
{
    const size_t size = factor->pattern->size;
    if (factor->sparse) {
        Eigen::Map<Eigen::VectorXd> permuted(factor->dense, static_cast<Index>(size));
        const int *place = factor->sparse->permutationP().indices().data();
        for (size_t j = 0; j < size; j++)
            factor->dense[place[j]] = x[j];
        factor->sparse->matrixL().solveInPlace(permuted);
        std::copy(factor->dense, factor->dense + size, x);
    } else {
        factor->kernels->solve_lower(factor->dense, size, factor->stride, false, x);
    }
    tk_factor_correlate(factor, x);
}
