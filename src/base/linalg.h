/* Small dense algebra on row-major square matrices. */
#ifndef TK_BASE_LINALG_H
#define TK_BASE_LINALG_H

#include <stdbool.h>
#include <stddef.h>

static inline double tk_dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* The same in several sums, where that is faster. */
static inline double tk_long_dot(const double *a, const double *b, size_t count)
{
    if (count < 12)
        return tk_dot(a, b, count);
    double sums[8] = {0};
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        for (size_t lane = 0; lane < 8; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) +
           ((sums[1] + sums[5]) + (sums[3] + sums[7])) + tk_dot(a + i, b + i, count - i);
}

/* y += factor x, where the two do not overlap. */
static inline void tk_add_scaled(double *__restrict y, double factor, const double *__restrict x,
                                 size_t count)
{
    for (size_t i = 0; i < count; i++)
        y[i] += factor * x[i];
}

/* Overwrites symmetric `a` with the lower triangular L of a = L L'. False unless it is positive
 * definite. O(dim^3). */
bool tk_cholesky(double *a, size_t dim);

/* Overwrite x with L^-1 x, L'^-1 x and (L L')^-1 x. */
void tk_solve_lower(const double *lower, size_t dim, double *x);
void tk_solve_lower_transposed(const double *lower, size_t dim, double *x);
void tk_cholesky_solve(const double *lower, size_t dim, double *x);

/* Sets `inverse` to (L L')^-1. */
void tk_cholesky_invert(const double *lower, size_t dim, double *inverse);

/* Turns L into the factor of L L' + x x' by Givens rotations, and destroys x. From L = 0, row by
 * row, this is a QR factorisation, which does not square the condition number. */
void tk_cholesky_update(double *lower, size_t dim, double *x);

/* Leaves the eigenvalues of symmetric `a` on its diagonal and the eigenvectors in the rows of
 * `vectors`, by Jacobi rotations. O(dim^3) a sweep. */
void tk_symmetric_eigen(double *a, size_t dim, double *vectors);

#endif
