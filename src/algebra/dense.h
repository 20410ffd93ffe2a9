/* The eigendecomposition of a symmetric matrix of any size. */
#ifndef TK_ALGEBRA_DENSE_H
#define TK_ALGEBRA_DENSE_H

#include <stdbool.h>
#include <stddef.h>

/* As tk_symmetric_eigen, which serves the tiny sizes. O(dim^3). False for lack of memory. */
bool tk_eigen_decompose(double *a, size_t dim, double *vectors);

#endif
