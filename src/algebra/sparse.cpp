/* Under the approximate minimum degree ordering (Amestoy, Davis and Duff 1996), a factorisation
 * takes the sum of the squares of L's column counts in operations. Eigen's simplicial one does just
 * those. Where L fills in, the blocked one in dense storage does about twice as many, at many times
 * the pace. */
extern "C" {
#include "algebra/sparse.h"
}

#include <Eigen/SparseCholesky>

namespace
{

using Eigen::Index;
using Matrix = Eigen::SparseMatrix<double>;

/* Nanoseconds an operation or entry; and the size past which a dense L would take too much
 * memory. */
const double SPARSE_COST = 0.5, DENSE_COST = 0.035, ENTRY_COST = 2, SPARSE_ENTRY_COST = 20;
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

    /* The entries of each column of L, which the analysis has laid out. */
    Eigen::ArrayXd column_counts() const
    {
        const Eigen::Map<const Eigen::ArrayXi> starts(m_matrix.outerIndexPtr(), cols() + 1);
        return (starts.tail(cols()) - starts.head(cols())).cast<double>();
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
    double *permuted; /* a vector of scratch space */
    double *dense;    /* L, unless the next has it */
    Simplicial *sparse;
};

bool tk_pattern_analyse(tk_pattern *pattern, tk_arena *arena)
try {
    const auto size = static_cast<double>(pattern->size);
    const Simplicial trial(*pattern);
    const Eigen::ArrayXd counts = trial.column_counts();
    const double operations = counts.square().sum();
    const double dense_cost = DENSE_COST * std::min(size * size * size / 3, 2 * operations) +
                              ENTRY_COST * size * size / 2;
    const double sparse_cost = SPARSE_COST * operations + SPARSE_ENTRY_COST * counts.sum();
    pattern->is_dense = pattern->size <= MAX_DENSE_SIZE && dense_cost < sparse_cost;
    pattern->cost = pattern->is_dense ? dense_cost : sparse_cost;
    pattern->places = static_cast<int *>(
        tk_arena_copy(arena, trial.permutationP().indices().data(), pattern->size, sizeof(int)));
    return pattern->places != nullptr;
} catch (const std::bad_alloc &) {
    return false;
}

tk_factor *tk_factor_new(const tk_pattern *pattern, tk_arena *arena)
try {
    /* An odd number of cache lines apart, so that columns do not compete for the same sets. */
    const size_t stride = tk_padded(pattern->size) | TK_MAX_LANES;
    tk_factor *factor = TK_NEW(arena, tk_factor, 1);
    double *permuted = TK_NEW(arena, double, stride);
    double *dense = pattern->is_dense ? TK_NEW(arena, double, stride * pattern->size) : nullptr;
    if (arena->failed)
        return nullptr;
    *factor =
        tk_factor{pattern, tk_dense_kernels_for(tk_isa_best()), stride, permuted, dense, nullptr};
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
    for (size_t j = 0; j < pattern->size; j++)
        std::fill_n(factor->dense + j * (factor->stride + 1), pattern->size - j, 0.0);
    for (size_t j = 0; j < pattern->size; j++)
        for (int at = pattern->starts[j]; at < pattern->starts[j + 1]; at++) {
            const auto a = static_cast<size_t>(pattern->places[j]),
                       b = static_cast<size_t>(pattern->places[pattern->rows[at]]);
            factor->dense[std::min(a, b) * factor->stride + std::max(a, b)] = values[at];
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

/* On the factor's `permuted`, with L or with L'. */
static void solve_triangle(tk_factor *factor, bool transposed)
{
    const size_t size = factor->pattern->size;
    Eigen::Map<Eigen::VectorXd> x(factor->permuted, static_cast<Index>(size));
    if (!factor->sparse)
        factor->kernels->solve_lower(factor->dense, size, factor->stride, transposed, x.data());
    else if (transposed)
        factor->sparse->matrixU().solveInPlace(x);
    else
        factor->sparse->matrixL().solveInPlace(x);
}

static void solve_back(tk_factor *factor, double *x)
{
    solve_triangle(factor, true);
    for (size_t j = 0; j < factor->pattern->size; j++)
        x[j] = factor->permuted[factor->pattern->places[j]];
}

void tk_factor_correlate(tk_factor *factor, double *x)
{
    std::copy_n(x, factor->pattern->size, factor->permuted);
    solve_back(factor, x);
}

void tk_factor_solve(tk_factor *factor, double *x)
{
    for (size_t j = 0; j < factor->pattern->size; j++)
        factor->permuted[factor->pattern->places[j]] = x[j];
    solve_triangle(factor, false);
    solve_back(factor, x);
}
