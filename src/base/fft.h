/* The discrete Fourier transform, for lengths that are powers of two. */
#ifndef TK_BASE_FFT_H
#define TK_BASE_FFT_H

#include <stddef.h>

typedef struct tk_complex_array {
    double *real, *imaginary;
} tk_complex_array;

/* The smallest power of two that is at least `least`. */
static inline size_t tk_power_of_two_from(size_t least)
{
    size_t power = 1;
    while (power < least)
        power *= 2;
    return power;
}

/* Fills in the `count` roots of unity that transforms of that length use. */
void tk_fft_roots(tk_complex_array roots, size_t count);

/* The forward transform leaves its result in bit-reversed order, and the inverse, which does not
 * divide by `count`, takes it so. A convolution needs no more. */
void tk_fft_forward(tk_complex_array x, tk_complex_array roots, size_t count);
void tk_fft_inverse(tk_complex_array x, tk_complex_array roots, size_t count);

#endif
