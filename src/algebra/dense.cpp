extern "C" {
#include "algebra/dense.h"
#include "base/linalg.h"
}

#include <Eigen/Eigenvalues>

/* Up to here Jacobi's rotations are as quick, and keep more digits of small eigenvalues. */
static const size_t MAX_JACOBI_DIM = 12;

bool tk_eigen_decompose(double *a, size_t dim, double *vectors)
try {
    if (dim <= MAX_JACOBI_DIM) {
        tk_symmetric_eigen(a, dim, vectors);
        return true;
    }
    const auto size = static_cast<Eigen::Index>(dim);
    Eigen::Map<Eigen::MatrixXd> matrix(a, size, size);
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix);
    Eigen::Map<Eigen::MatrixXd>(vectors, size, size) = solver.eigenvectors();
    matrix.diagonal() = solver.eigenvalues();
    return true;
} catch (const std::bad_alloc &) {
    return false;
}
