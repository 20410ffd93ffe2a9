#include "algebra/whitening.h"

#include <math.h>

#include "base/linalg.h"
#include "base/special.h"

/* A column with less than this part of its spread left by the earlier ones is determined by them.
 */
static const double DETERMINED = 1e-9;

/* Below this, a product of two norms could underflow. */
static const double MIN_SQUARES = 1e-200;

enum { BLOCK_ROWS = 256 };

/* Turns L into the factor of L L' + B'B, where B has `width` runs of `rows`, and destroys B. */
static void absorb(double *lower, size_t width, double *block, size_t rows)
{
    for (size_t j = 0; j < width; j++) {
        const double *v = block + j * rows, squares = tk_long_dot(v, v, rows);
        const double old = lower[j * width + j], norm = sqrt(old * old + squares);
        if (squares < MIN_SQUARES)
            continue;
        /* The reflection is along (old + norm, v); the sign of row j of L' is then turned. */
        const double head = old + norm;
        lower[j * width + j] = norm;
        for (size_t k = j + 1; k < width; k++) {
            double *x = block + k * rows, *entry = &lower[k * width + j];
            const double along = (head * *entry + tk_long_dot(v, x, rows)) / (norm * head);
            *entry = along * head - *entry;
            tk_add_scaled(x, -along, v, rows);
        }
    }
}

double *tk_whitening_factor(const double *values, size_t n, size_t width, tk_arena *arena)
{
    double *lower = TK_NEW(arena, double, width *width);
    double *block = TK_NEW(arena, double, width *BLOCK_ROWS);
    if (!lower || !block)
        return NULL;
    const double scale = 1 / sqrt((double)n);
    for (size_t first = 0; first < n; first += BLOCK_ROWS) {
        const size_t rows = tk_min_size(BLOCK_ROWS, n - first);
        for (size_t c = 0; c < width; c++)
            for (size_t i = 0; i < rows; i++)
                block[c * rows + i] = scale * values[c * n + first + i];
        absorb(lower, width, block, rows);
    }
    /* What the later columns have along a direction that is only rounding goes back to them. */
    for (size_t c = 0; c < width; c++) {
        if (lower[c * width + c] > DETERMINED)
            continue;
        for (size_t later = 0; later < width; later++) {
            block[later] = later > c ? lower[later * width + c] : 0;
            lower[later * width + c] = 0;
        }
        tk_cholesky_update(lower, width, block);
    }
    tk_arena_release(arena, block);
    return lower;
}

void tk_whitening_apply(const double *lower, size_t width, double *values, size_t n)
{
    for (size_t first = 0; first < n; first += BLOCK_ROWS) {
        const size_t count = tk_min_size(BLOCK_ROWS, n - first);
        for (size_t c = 0; c < width; c++) {
            const double *row = lower + c * width;
            double *z = values + c * n + first;
            for (size_t earlier = 0; earlier < c; earlier++)
                tk_add_scaled(z, -row[earlier], values + earlier * n + first, count);
            for (size_t i = 0; i < count; i++)
                z[i] = row[c] > 0 ? z[i] / row[c] : 0;
        }
    }
}

void tk_whitening_undo(const double *lower, size_t width, double *slopes, size_t stride)
{
    for (size_t c = width; c-- > 0;) {
        const double *row = lower + c * width;
        slopes[c * stride] = row[c] > 0 ? slopes[c * stride] / row[c] : 0;
        for (size_t earlier = 0; slopes[c * stride] != 0 && earlier < c; earlier++)
            slopes[earlier * stride] -= row[earlier] * slopes[c * stride];
    }
}
