#include "simd/importance.h"

#include "simd/kernels/functions.h"
#include "simd/kernels/square.h"

/* Independent vectors in flight, to hide the latency of each one's chain of operations. */
enum { PAIR = 2, CHAINS = 4 };

typedef struct running_sums {
    vec density, ratio, squares;
} running_sums;

/* Minimax fits to cosh r and sinh r for |r| up to log(2) / 2, from the highest power of r^2. */
static const double EVEN[] = {2.488239742110225e-05, 0.0013888807279783106, 0.0416666669913915,
                              0.4999999999959845, 1};
static const double ODD[] = {2.7635221449684184e-06, 0.00019841184657607523, 0.008333333371318695,
                             0.16666666666610486, 1};

/* exp(x) and exp(-x) share the reduction and both polynomials, so the second is nearly free. */
VEC_INLINE void exp_both_ways(const vec *x, size_t count, vec *up, vec *down)
{
    const vec rounder = vec_all(0x1.8p52);
    vec shifted[PAIR], r[PAIR], even[PAIR], odd[PAIR];
    for (size_t v = 0; v < count; v++) {
        shifted[v] = vec_fma(x[v], vec_all(M_LOG2E), rounder);
        r[v] = vec_fma(shifted[v] - rounder, vec_all(-M_LN2), x[v]);
        even[v] = vec_all(EVEN[0]);
        odd[v] = vec_all(ODD[0]);
    }
    for (size_t term = 1; term < sizeof EVEN / sizeof *EVEN; term++)
        for (size_t v = 0; v < count; v++) {
            even[v] = vec_fma(r[v] * r[v], even[v], vec_all(EVEN[term]));
            odd[v] = vec_fma(r[v] * r[v], odd[v], vec_all(ODD[term]));
        }
    for (size_t v = 0; v < count; v++) {
        const vec_bits exponent = (vec_bits)shifted[v] << 52;
        up[v] = (vec)((vec_bits)vec_fma(r[v], odd[v], even[v]) + exponent);
        down[v] = (vec)((vec_bits)vec_fma(-r[v], odd[v], even[v]) - exponent);
    }
}

/* Takes whole pairs of vectors, and returns how many values that was. */
VEC_INLINE size_t exponentiate_pairs(const double *log_lik, size_t count, double mean,
                                     tk_upcoming *next, double *densities, double *ratios,
                                     running_sums *sums)
{
    enum { STEP = PAIR * LANES };
    size_t i = 0;
    for (; i + STEP <= count; i += STEP) {
        vec x[PAIR], up[PAIR], down[PAIR];
        for (size_t line = 0; line < STEP; line += TK_MAX_LANES, next->first += next->step)
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            __builtin_prefetch((const void *)next->first, 0, 2);
        for (size_t v = 0; v < PAIR; v++) {
            x[v] = vec_load(log_lik + i + v * LANES) - mean;
            sums->squares = vec_fma(x[v], x[v], sums->squares);
        }
        exp_both_ways(x, PAIR, up, down);
        for (size_t v = 0; v < PAIR; v++) {
            if (densities)
                vec_store(densities + i + v * LANES, up[v]);
            vec_store(ratios + i + v * LANES, down[v]);
        }
        sums->density += up[0] + up[1];
        sums->ratio += down[0] + down[1];
    }
    return i;
}

/* Any count and any origins. Out of line, as its calls would cost the main loop its registers. */
__attribute__((noinline)) static running_sums exponentiate_rest(const double *log_lik, size_t count,
                                                                const tk_origins *origins,
                                                                double *densities, double *ratios)
{
    running_sums sums = {0};
    for (size_t i = 0; i < count; i += LANES) {
        const vec l = vec_load_some(log_lik + i, count - i, origins->mean);
        const vec up = vec_exp_any(l - origins->density), down = vec_exp_any(origins->ratio - l);
        if (densities)
            vec_store_some(densities + i, count - i, up);
        vec_store_some(ratios + i, count - i, down);
        sums.density += vec_where(vec_within(count - i), up);
        sums.ratio += vec_where(vec_within(count - i), down);
        sums.squares += (l - origins->mean) * (l - origins->mean);
    }
    return sums;
}

VEC_INLINE running_sums exponentiate_batch(const double *log_lik, size_t count,
                                           const tk_origins *origins, tk_upcoming *next,
                                           double *densities, double *ratios)
{
    running_sums sums = {0};
    const size_t at =
        origins->density == origins->ratio
            ? exponentiate_pairs(log_lik, count, origins->mean, next, densities, ratios, &sums)
            : 0;
    if (__builtin_expect(at == count, 1))
        return sums;
    const running_sums rest = exponentiate_rest(log_lik + at, count - at, origins,
                                                densities ? densities + at : NULL, ratios + at);
    return (running_sums){sums.density + rest.density, sums.ratio + rest.ratio,
                          sums.squares + rest.squares};
}

/* The lanes of LANES batches are added up together, which takes a fraction of the shuffles. */
VEC_INLINE void exponentiate_batches(const double *log_lik, size_t count, size_t batch,
                                     const tk_origins *given, tk_upcoming next, double *densities,
                                     double *ratios, const tk_batch_sums *sums)
{
    const size_t batches = count / batch;
    const tk_origins origins = *given;
    vec density[LANES] = {{0}}, ratio[LANES] = {{0}}, squares[LANES] = {{0}};
    for (size_t first = 0; first < batches; first += LANES) {
        for (size_t b = first; b < first + LANES && b < batches; b++) {
            const size_t at = b * batch;
            const running_sums own =
                exponentiate_batch(log_lik + at, b + 1 < batches ? batch : count - at, &origins,
                                   &next, densities ? densities + at : NULL, ratios + at);
            density[b - first] = own.density;
            ratio[b - first] = own.ratio;
            squares[b - first] = own.squares;
        }
        vec_store_some(sums->density + first, batches - first, vec_row_sums(density));
        vec_store_some(sums->ratio + first, batches - first, vec_row_sums(ratio));
        vec_store_some(sums->squares + first, batches - first, vec_row_sums(squares));
    }
}

static void exponentiate(const double *log_lik, size_t count, size_t batch,
                         const tk_origins *origins, tk_upcoming next, double *densities,
                         double *ratios, const tk_batch_sums *sums)
{
    if (densities)
        exponentiate_batches(log_lik, count, batch, origins, next, densities, ratios, sums);
    else
        exponentiate_batches(log_lik, count, batch, origins, next, NULL, ratios, sums);
}

static void add_influence(const double *sums, double sum_scale, const double *sizes,
                          double size_scale, size_t count, double *restrict series)
{
    for (size_t b = 0; b < count; b++)
        series[b] += sum_scale * sums[b] + size_scale * sizes[b];
}

static void exp_about(const double *x, size_t count, double origin, double sign, double *out)
{
    for (size_t i = 0; i < count; i += LANES)
        vec_store_some(out + i, count - i,
                       vec_exp_any(sign * (vec_load_some(x + i, count - i, origin) - origin)));
}

static tk_power_sums capped_sums(const double *x, size_t count, double cap, double origin,
                                 double scale)
{
    enum { STEP = CHAINS * LANES };
    vec first[CHAINS] = {{0}}, second[CHAINS] = {{0}};
    size_t i = 0;
    for (; i + STEP <= count; i += STEP)
        for (size_t c = 0; c < CHAINS; c++) {
            const vec d = (vec_min(vec_load(x + i + c * LANES), vec_all(cap)) - origin) * scale;
            first[c] += d;
            second[c] = vec_fma(d, d, second[c]);
        }
    for (; i < count; i += LANES) {
        const vec d =
            (vec_min(vec_load_some(x + i, count - i, origin), vec_all(cap)) - origin) * scale;
        first[0] += d;
        second[0] = vec_fma(d, d, second[0]);
    }
    return (tk_power_sums){vec_sum((first[0] + first[1]) + (first[2] + first[3])),
                           vec_sum((second[0] + second[1]) + (second[2] + second[3]))};
}

/* Moves the binary exponent of positive x into `exponents`, and returns what is left. */
VEC_INLINE vec take_exponent(vec x, vec *exponents)
{
    const vec_bits bits = (vec_bits)x, one = (vec_bits)vec_all(1);
    *exponents += (vec)(bits >> 52 | (vec_bits)vec_all(0x1p52)) - (0x1p52 + 1023);
    return (vec)((bits << 12 >> 12) | one);
}

/* The logarithm of a product costs one multiplication a term, not one logarithm. */
static void log_products(const double *x, size_t count, const double *slopes, size_t slope_count,
                         double widest, double *out)
{
    const size_t safe_run = (size_t)(1020 / (ilogb(widest) + 1));
    const vec one = vec_all(1);
    for (size_t g = 0; g < slope_count; g += LANES) {
        const vec slope = vec_load(slopes + g);
        vec product = one, exponents = {0};
        for (size_t m = 0; m < count;) {
            const size_t end = count - m > safe_run ? m + safe_run : count;
            vec partial[CHAINS] = {product, one, one, one};
            for (; m + CHAINS <= end; m += CHAINS)
                for (size_t c = 0; c < CHAINS; c++)
                    partial[c] *= vec_fma(slope, vec_all(x[m + c]), one);
            for (; m < end; m++)
                partial[0] *= vec_fma(slope, vec_all(x[m]), one);
            product =
                take_exponent((partial[0] * partial[1]) * (partial[2] * partial[3]), &exponents);
        }
        vec_store(out + g, vec_fma(exponents, vec_all(M_LN2), vec_log_normal(product)));
    }
}

static void profile_scores(const double *slopes, const double *shapes, size_t count, double *out)
{
    for (size_t g = 0; g < count; g += LANES) {
        const vec shape = vec_load_some(shapes + g, count - g, 1);
        vec_store(out + g, vec_log_any(vec_load_some(slopes + g, count - g, 1) / shape) - shape);
    }
}

static void pareto_quantiles(const double *x, size_t count, double origin, double shape,
                             double scale, double base, double *out)
{
    /* Subtracting 1 loses the digits of a small shape, and the inline exp cannot overflow. */
    const bool plain = fabs(shape) > 1e-3 && fabs(shape) < 20;
    for (size_t i = 0; i < count; i += LANES) {
        const vec power = shape * (origin - vec_load_some(x + i, count - i, origin));
        const vec growth = plain ? vec_exp_inline(power) - 1 : vec_expm1(power);
        vec_store_some(out + i, count - i, vec_min(vec_all(1), base + scale * growth));
    }
}

TK_KERNELS(tk_importance_kernels) = {.exponentiate = exponentiate,
                                     .add_influence = add_influence,
                                     .exp_about = exp_about,
                                     .capped_sums = capped_sums,
                                     .log_products = log_products,
                                     .profile_scores = profile_scores,
                                     .pareto_quantiles = pareto_quantiles};
