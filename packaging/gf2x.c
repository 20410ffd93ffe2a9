/* The one function that NTL takes from gf2x. Debian's FLINT needs NTL, and its gf2x is under the
 * GPL, so the wheel carries this in its place. tokui never calls it, so it need not be fast. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { BITS = sizeof(unsigned long) * CHAR_BIT };

/* Multiplies polynomials over GF(2), a coefficient a bit. `product` may overlap a factor. */
int gf2x_mul(unsigned long *product, const unsigned long *a, unsigned long a_words,
             const unsigned long *b, unsigned long b_words)
{
    unsigned long *sum = calloc(a_words + b_words + 1, sizeof *sum);
    if (!sum)
        return -1;
    for (unsigned long bit = 0; bit < a_words * BITS; bit++) {
        const unsigned long word = bit / BITS, shift = bit % BITS;
        for (unsigned long j = 0; (a[word] >> shift & 1) && j < b_words; j++) {
            sum[word + j] ^= b[j] << shift;
            sum[word + j + 1] ^= shift ? b[j] >> (BITS - shift) : 0;
        }
    }
    memcpy(product, sum, (a_words + b_words) * sizeof *sum);
    free(sum);
    return 0;
}
