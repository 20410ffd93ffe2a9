#include "simd/segments.h"

#include "simd/kernels/functions.h"

VEC_INLINE vec product_at(const double *x, const double *y, size_t i)
{
    return y ? vec_load(x + i) * vec_load(y + i) : vec_load(x + i);
}

VEC_INLINE void sum_each(tk_segments segments, const double *x, const double *y, double *sums)
{
    for (size_t k = 0; k < segments.count; k++) {
        const size_t end = segments.starts[k + 1];
        size_t i = segments.starts[k];
        vec total = {0};
        for (; i + LANES < end; i += LANES)
            total += product_at(x, y, i);
        sums[k] = vec_sum(total + vec_where(vec_within(end - i), product_at(x, y, i)));
    }
}

static void sum(tk_segments segments, const double *x, const double *y, double *sums)
{
    if (y)
        sum_each(segments, x, y, sums);
    else
        sum_each(segments, x, NULL, sums);
}

static void fill(tk_segments segments, const double *table, const uint32_t *index, double *out)
{
    for (size_t k = 0; k < segments.count; k++) {
        const vec value = vec_all(table[index ? index[k] : k]);
        const size_t end = segments.starts[k + 1];
        for (size_t i = segments.starts[k]; i < end; i += LANES)
            vec_store(out + i, value);
    }
}

static void multiply_add(const double *x, const double *y, const double *base, size_t count,
                         double *out)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vec_store(out + i, vec_fma(vec_load(x + i), vec_load(y + i),
                                   base ? vec_load(base + i) : vec_all(0)));
    for (; i < count; i++)
        out[i] = x[i] * y[i] + (base ? base[i] : 0);
}

static void add_scaled(double *y, double factor, const double *x, size_t count)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vec_store(y + i, vec_fma(vec_all(factor), vec_load(x + i), vec_load(y + i)));
    for (; i < count; i++)
        y[i] += factor * x[i];
}

static void positive_slopes(const double *x, const double *y, const double *step, size_t count,
                            double *out)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        const vec slope = (vec_load(x + i) - vec_load(y + i)) / vec_load(step + i);
        vec_store(out + i, vec_where(slope > 0, slope));
    }
    for (; i < count; i++) {
        const double slope = (x[i] - y[i]) / step[i];
        out[i] = slope > 0 ? slope : 0;
    }
}

static void add_absolute(const double *base, double factor, const double *x, size_t count,
                         double *out)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vec_store(out + i,
                  factor * vec_abs(vec_load(x + i)) + (base ? vec_load(base + i) : vec_all(0)));
    for (; i < count; i++)
        out[i] = factor * fabs(x[i]) + (base ? base[i] : 0);
}

static void logistic_quantiles(const double *u, size_t count, double scale, double *x,
                               double *log_jacobian)
{
    const double log_scale = log(scale);
    for (size_t i = 0; i < count; i += LANES) {
        const vec below = vec_log_normal(vec_load(u + i)),
                  above = vec_log_normal(1 - vec_load(u + i));
        vec_store(x + i, scale * (below - above));
        vec_store(log_jacobian + i, log_scale - below - above);
    }
}

static void exp_padded(const double *x, size_t count, double *out)
{
    for (size_t i = 0; i < count; i += LANES)
        vec_store(out + i, vec_exp_down(vec_min(vec_all(709), vec_load(x + i))));
}

static void log_padded(const double *x, size_t count, double *out)
{
    for (size_t i = 0; i < count; i += LANES)
        vec_store(out + i, vec_log_any(vec_load(x + i)));
}

TK_KERNELS(tk_segment_kernels) = {sum,
                                  fill,
                                  multiply_add,
                                  add_scaled,
                                  positive_slopes,
                                  add_absolute,
                                  logistic_quantiles,
                                  exp_padded,
                                  log_padded};
