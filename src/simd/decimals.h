/* Runs of plain decimal numbers in delimited text, such as "-1.2430575,-0.91893853,". Both kernels
 * stop at any cell that is not that plain, and at the line's last, leaving it to a general parser.
 * They move `*at` past the cells that they count, and may read 32 bytes past `end`. */
#ifndef TK_SIMD_DECIMALS_H
#define TK_SIMD_DECIMALS_H

#include "simd/isa.h"

typedef struct tk_decimals_kernels {
    /* The values are correctly rounded. */
    size_t (*parse)(const char **at, const char *end, char separator, char decimal, size_t most,
                    double *values);
    size_t (*pass_over)(const char **at, const char *end, char separator, size_t most);
} tk_decimals_kernels;

TK_DECLARE_KERNELS(tk_decimals_kernels)

#endif
