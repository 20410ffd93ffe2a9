/* The steps of the model language's row programs: each is one loop over a block of rows.
 *
 * A step finds its scalars and buffers at offsets into one thread's `memory`. Buffers and columns
 * are padded to TK_MAX_LANES, and `out` may be an operand's buffer. */
#ifndef TK_SIMD_STEPS_H
#define TK_SIMD_STEPS_H

#include <stdint.h>

#include "simd/isa.h"

/* More rows could overflow the products that stand for sums of logarithms. */
enum { TK_STEP_TERMS = 8, TK_STEP_MAX_ROWS = 1024 };

typedef struct tk_step tk_step;
typedef void (*tk_step_kernel)(const tk_step *step, double *memory, size_t first, size_t count);

/* A column of data, or if that is NULL the buffer at offset `at`. */
typedef struct tk_step_operand {
    const double *column;
    size_t at;
} tk_step_operand;

struct tk_step {
    tk_step_kernel run;
    size_t out, terms;
    uint32_t offset, factor[TK_STEP_TERMS];
    tk_step_operand x[TK_STEP_TERMS];
    const uint32_t *index; /* one a row, from 0 */
    unsigned tag;          /* the caller's */
};

static inline const double *tk_step_rows(const tk_step *step, size_t k, const double *memory,
                                         size_t first)
{
    return step->x[k].column ? step->x[k].column + first : memory + step->x[k].at;
}

typedef struct tk_step_kernels {
    /* offset + the sum of factor[k] x[k], and the largest x[k]. */
    tk_step_kernel linear, max_nograd;
    /* Item `index` of the table at `offset`, and x[0] added to that item of the table at `out`. */
    tk_step_kernel gather, scatter;

    /* Functions of offset + factor[0] x[0]; exp_neg_abs is exp(-|x|). */
    tk_step_kernel square, sqrt, inverse, abs, exp, expm1, log, log1p, tanh, sin, cos, exp_neg_abs;
    tk_step_kernel lgamma, digamma;

    /* Functions of x[0], x[1] and x[2], as the language's operations of the same names. */
    tk_step_kernel multiply, min, max, less, less_equal, weigh, select, power, exp_gap,
        tanh_derivative;
    tk_step_kernel softplus_from, inv_logit_from, log_rising, log_rising_derivative;

    /* These add to the scalar at `out` a sum over the rows: of the product of one to three
     * operands, of log x[0], and of softplus_from(x[0], x[1]). */
    tk_step_kernel sum_product, sum_log, sum_softplus;
} tk_step_kernels;

TK_DECLARE_KERNELS(tk_step_kernels)

#endif
