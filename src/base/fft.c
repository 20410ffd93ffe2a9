/* X_k = sum_j x_j exp(-2 pi i j k / count), by radix 2: forwards by decimation in frequency, and
 * backwards by decimation in time. O(count log count). */
#include "base/fft.h"

#include <math.h>

#include "base/special.h"

/* The roots of the stage with pairs `half` apart start at index `half`. */
void tk_fft_roots(tk_complex_array roots, size_t count)
{
    const size_t top = count / 2;
    for (size_t j = 0; j < top; j++) {
        roots.real[top + j] = cos(TK_PI * (double)j / (double)top);
        roots.imaginary[top + j] = -sin(TK_PI * (double)j / (double)top);
    }
    for (size_t at = top; at-- > 1;) {
        roots.real[at] = roots.real[2 * at];
        roots.imaginary[at] = roots.imaginary[2 * at];
    }
}

static void split_pairs(double *restrict real, double *restrict imaginary, const double *cosine,
                        const double *sine, size_t half)
{
    for (size_t j = 0; j < half; j++) {
        const double a = real[j] - real[half + j], b = imaginary[j] - imaginary[half + j];
        real[j] += real[half + j];
        imaginary[j] += imaginary[half + j];
        real[half + j] = a * cosine[j] - b * sine[j];
        imaginary[half + j] = a * sine[j] + b * cosine[j];
    }
}

static void join_pairs(double *restrict real, double *restrict imaginary, const double *cosine,
                       const double *sine, size_t half)
{
    for (size_t j = 0; j < half; j++) {
        const double a = real[half + j] * cosine[j] + imaginary[half + j] * sine[j];
        const double b = imaginary[half + j] * cosine[j] - real[half + j] * sine[j];
        real[half + j] = real[j] - a;
        imaginary[half + j] = imaginary[j] - b;
        real[j] += a;
        imaginary[j] += b;
    }
}

void tk_fft_forward(tk_complex_array x, tk_complex_array roots, size_t count)
{
    for (size_t half = count / 2; half > 0; half /= 2)
        for (size_t at = 0; at < count; at += 2 * half)
            split_pairs(x.real + at, x.imaginary + at, roots.real + half, roots.imaginary + half,
                        half);
}

void tk_fft_inverse(tk_complex_array x, tk_complex_array roots, size_t count)
{
    for (size_t half = 1; half < count; half *= 2)
        for (size_t at = 0; at < count; at += 2 * half)
            join_pairs(x.real + at, x.imaginary + at, roots.real + half, roots.imaginary + half,
                       half);
}
