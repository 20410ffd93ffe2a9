#include "simd/series.h"

#include "simd/kernels/square.h"

/* Independent accumulators, to hide the latency of an addition. */
enum { CHAINS = 4 };

typedef struct running_extent {
    vec low, high, sum, squares;
} running_extent;

VEC_INLINE void extend(running_extent *running, vec x, double origin)
{
    const vec offset = x - origin;
    running->low = vec_min(running->low, x);
    running->high = vec_max(running->high, x);
    running->sum += offset;
    running->squares = vec_fma(offset, offset, running->squares);
}

static tk_extent extent(const double *x, size_t count)
{
    const double origin = x[0];
    running_extent a = {.low = vec_all(origin), .high = vec_all(origin)}, b = a;
    size_t i = 0;
    for (; i + LANES + LANES <= count; i += LANES + LANES) {
        extend(&a, vec_load(x + i), origin);
        extend(&b, vec_load(x + i + LANES), origin);
    }
    for (; i < count; i += LANES)
        extend(&a, vec_load_some(x + i, count - i, origin), origin);

    const vec low = vec_min(a.low, b.low), high = vec_max(a.high, b.high);
    const double offset = vec_sum(a.sum + b.sum) / (double)count;
    const double variance = vec_sum(a.squares + b.squares) / (double)count - offset * offset;
    tk_extent found = {origin, origin, origin + offset, variance > 0 ? sqrt(variance) : 0};
    for (int lane = 0; lane < LANES; lane++) {
        found.low = low[lane] < found.low ? low[lane] : found.low;
        found.high = high[lane] > found.high ? high[lane] : found.high;
    }
    return found;
}

static double centre(const double *x, size_t count, double *out)
{
    const size_t step = (size_t)CHAINS * LANES;
    const double origin = x[0];
    vec sums[CHAINS] = {{0}};
    size_t i = 0;
    for (; i + step <= count; i += step)
        for (size_t c = 0; c < CHAINS; c++)
            sums[c] += vec_load(x + i + c * LANES) - origin;
    for (; i < count; i += LANES)
        sums[0] += vec_load_some(x + i, count - i, origin) - origin;
    const double mean = origin + vec_sum((sums[0] + sums[1]) + (sums[2] + sums[3])) / (double)count;
    for (i = 0; i < count; i++)
        out[i] = x[i] - mean;
    return mean;
}

static double dot(const double *x, const double *y, size_t count)
{
    const size_t step = (size_t)CHAINS * LANES;
    vec sums[CHAINS] = {{0}};
    size_t i = 0;
    for (; i + step <= count; i += step)
        for (size_t c = 0; c < CHAINS; c++)
            sums[c] = vec_fma(vec_load(x + i + c * LANES), vec_load(y + i + c * LANES), sums[c]);
    for (; i < count; i += LANES)
        sums[0] += vec_load_some(x + i, count - i, 0) * vec_load_some(y + i, count - i, 0);
    return vec_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/* Lags a whole vector apart share their unaligned load, against earlier vectors kept at hand. */
static size_t lag_products(const double *x, size_t runs, size_t count, size_t stride,
                           size_t first_lag, double *sums)
{
    enum { DEPTH = 3, LAGS = DEPTH * LANES };
    vec products[LAGS] = {{0}};
    for (const double *run = x; run < x + runs * stride; run += stride) {
        vec earlier[DEPTH] = {{0}};
#pragma GCC unroll 3
        for (size_t i = 0; i + first_lag < count; i += LANES) {
            for (size_t back = DEPTH - 1; back > 0; back--)
                earlier[back] = earlier[back - 1];
            earlier[0] = vec_load(run + i);
            for (size_t t = 0; t < LANES; t++) {
                const vec later = vec_load(run + i + first_lag + t);
                for (size_t back = 0; back < DEPTH; back++)
                    products[back * LANES + t] =
                        vec_fma(earlier[back], later, products[back * LANES + t]);
            }
        }
    }
#pragma GCC unroll 24
    for (size_t t = 0; t < LAGS; t++)
        sums[t] = vec_sum(products[t]);
    return LAGS;
}

static void transpose(const double *rows, size_t row_count, size_t row_stride, size_t column_count,
                      double *columns, size_t column_stride)
{
    const size_t whole_rows = row_count / LANES * LANES;
    const size_t whole_columns = column_count / LANES * LANES;
    for (size_t r = 0; r < whole_rows; r += LANES)
        for (size_t c = 0; c < whole_columns; c += LANES)
            vec_transpose(rows + r * row_stride + c, row_stride, columns + c * column_stride + r,
                          column_stride);
    for (size_t r = whole_columns < column_count ? 0 : whole_rows; r < row_count; r++)
        for (size_t c = r < whole_rows ? whole_columns : 0; c < column_count; c++)
            columns[c * column_stride + r] = rows[r * row_stride + c];
}

TK_KERNELS(tk_series_kernels) = {.extent = extent,
                                 .centre = centre,
                                 .dot = dot,
                                 .lag_products = lag_products,
                                 .transpose = transpose};
