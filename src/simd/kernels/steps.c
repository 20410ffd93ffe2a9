/* The kernels of simd/steps.h, which says what each computes. Each is O(count), and most take whole
 * vectors, so they read and write the padding. */
#include "simd/steps.h"

#include "base/special.h"
#include "simd/kernels/functions.h"

VEC_FROM_SLEEF(sin)
VEC_FROM_SLEEF(cos)

#define KERNEL(name)                                                                               \
    static void name##_step(const tk_step *step, double *memory, size_t first, size_t count)

/* The linear combination of the operands, or with `is_peak` their maximum. Called with a constant
 * number of terms, so that each gets an unrolled loop. */
VEC_INLINE void combine(const tk_step *step, double *memory, size_t first, size_t count,
                        size_t terms, bool is_peak)
{
    const double *x[TK_STEP_TERMS];
    vec factor[TK_STEP_TERMS];
    for (size_t k = 0; k < terms; k++) {
        x[k] = tk_step_rows(step, k, memory, first);
        factor[k] = vec_all(memory[step->factor[k]]);
    }
    const vec offset = vec_all(memory[step->offset]);
    double *out = memory + step->out;
    for (size_t i = 0; i < count; i += LANES) {
        vec total = is_peak ? vec_load(x[0] + i) : offset;
        for (size_t k = is_peak; k < terms; k++)
            total = is_peak ? vec_max(total, vec_load(x[k] + i))
                            : vec_fma(factor[k], vec_load(x[k] + i), total);
        vec_store(out + i, total);
    }
}

#define COMBINE_CASE(terms, is_peak)                                                               \
    case terms:                                                                                    \
        combine(step, memory, first, count, terms, is_peak);                                       \
        break;

/* clang-format off */
KERNEL(linear)
{
    switch (step->terms) {
    COMBINE_CASE(0, false) COMBINE_CASE(1, false) COMBINE_CASE(2, false)
    COMBINE_CASE(3, false) COMBINE_CASE(4, false) COMBINE_CASE(5, false)
    COMBINE_CASE(6, false) COMBINE_CASE(7, false) COMBINE_CASE(8, false)
    }
}

KERNEL(max_nograd)
{
    switch (step->terms) {
    COMBINE_CASE(1, true) COMBINE_CASE(2, true) COMBINE_CASE(3, true) COMBINE_CASE(4, true)
    COMBINE_CASE(5, true) COMBINE_CASE(6, true) COMBINE_CASE(7, true) COMBINE_CASE(8, true)
    }
}
/* clang-format on */

KERNEL(gather)
{
    const double *table = memory + step->offset;
    const uint32_t *index = step->index + first;
    double *out = memory + step->out;
    for (size_t i = 0; i < count; i += LANES) {
        vec x = {0};
        for (size_t lane = 0; lane < LANES; lane++)
            x[lane] = table[index[i + lane]];
        vec_store(out + i, x);
    }
}

/* Neighbouring rows often share a bin, and each would wait for the last: take distant ones. */
KERNEL(scatter)
{
    const double *x = tk_step_rows(step, 0, memory, first);
    const uint32_t *index = step->index + first;
    double *bins = memory + step->out;
    const size_t quarter = count / 4;
    for (size_t i = 0; i < quarter; i++)
        for (size_t part = 0; part < 4; part++)
            bins[index[part * quarter + i]] += x[part * quarter + i];
    for (size_t i = 4 * quarter; i < count; i++)
        bins[index[i]] += x[i];
}

#define UNARY(name, result)                                                                        \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        const double *x = tk_step_rows(step, 0, memory, first);                                    \
        const vec factor = vec_all(memory[step->factor[0]]);                                       \
        const vec offset = vec_all(memory[step->offset]);                                          \
        double *out = memory + step->out;                                                          \
        for (size_t i = 0; i < count; i += LANES) {                                                \
            const vec a = vec_fma(factor, vec_load(x + i), offset);                                \
            vec_store(out + i, result);                                                            \
        }                                                                                          \
    }

#define BINARY(name, result)                                                                       \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        const double *x = tk_step_rows(step, 0, memory, first);                                    \
        const double *y = tk_step_rows(step, 1, memory, first);                                    \
        double *out = memory + step->out;                                                          \
        for (size_t i = 0; i < count; i += LANES) {                                                \
            const vec a = vec_load(x + i), b = vec_load(y + i);                                    \
            vec_store(out + i, result);                                                            \
        }                                                                                          \
    }

static vec power(vec a, vec b)
{
#ifdef SLEEF
    return SLEEF(pow)(a, b);
#else
    for (int lane = 0; lane < LANES; lane++)
        a[lane] = SCALAR(pow)(a[lane], b[lane]);
    return a;
#endif
}

/* psi(x) = psi(1 - x) - pi / tan(pi x) */
static vec digamma_by_reflection(vec x)
{
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = x[lane] > 0 ? tk_digamma(x[lane])
                              : tk_digamma(1 - x[lane]) - TK_PI / tan(TK_PI * x[lane]);
    return x;
}

/* clang-format off */
UNARY(square, (a * a))
UNARY(sqrt, vec_sqrt(a))
UNARY(inverse, 1 / a)
UNARY(abs, vec_abs(a))
UNARY(exp, vec_exp_any(a))
UNARY(expm1, vec_expm1(a))
UNARY(log, vec_log_any(a))
UNARY(log1p, vec_log1p_any(a))
UNARY(tanh, vec_tanh_any(a))
UNARY(sin, vec_sin(a))
UNARY(cos, vec_cos(a))
UNARY(exp_neg_abs, vec_exp_down(-vec_abs(a)))
UNARY(lgamma, vec_every(vec_is_normal(a)) ? vec_lgamma_positive(a) : vec_lgamma(a))
UNARY(digamma, vec_every(vec_is_normal(a)) ? vec_digamma_positive(a) : digamma_by_reflection(a))

BINARY(multiply, (a * b))
BINARY(min, vec_select(vec_abs(a) >= 0, vec_min(a, b), a))
BINARY(max, vec_select(vec_abs(a) >= 0, vec_max(a, b), a))
BINARY(less, vec_where(a < b, vec_all(1)))
BINARY(less_equal, vec_where(a <= b, vec_all(1)))
BINARY(weigh, vec_where(a != 0, (a * b)))
BINARY(power, power(a, b))
BINARY(exp_gap, vec_exp_down(a - b))
BINARY(tanh_derivative, (a * vec_fma(-b, b, vec_all(1))))
BINARY(softplus_from, vec_max(a, vec_all(0)) + vec_log1p_any(b))
BINARY(inv_logit_from, vec_select(a > 0, vec_all(1), b) / (1 + b))
BINARY(log_rising, vec_log_rising(a, b))
BINARY(log_rising_derivative, vec_log_rising_derivative(a, b))
/* clang-format on */

KERNEL(select)
{
    const double *x = tk_step_rows(step, 0, memory, first);
    const double *yes = tk_step_rows(step, 1, memory, first);
    const double *no = tk_step_rows(step, 2, memory, first);
    double *out = memory + step->out;
    for (size_t i = 0; i < count; i += LANES)
        vec_store(out + i, vec_select(vec_load(x + i) != 0, vec_load(yes + i), vec_load(no + i)));
}

VEC_INLINE vec add_product(const double *const *x, size_t terms, size_t i, vec total)
{
    const vec a = vec_load(x[0] + i);
    if (terms == 1)
        return total + a;
    return vec_fma(terms == 3 ? a * vec_load(x[2] + i) : a, vec_load(x[1] + i), total);
}

VEC_INLINE double sum_of(const double *const *x, size_t terms, size_t count)
{
    enum { CHAINS = 4 };
    vec total[CHAINS] = {{0}};
    size_t i = 0;
    for (; i + (size_t)CHAINS * LANES <= count; i += (size_t)CHAINS * LANES)
        for (size_t chain = 0; chain < CHAINS; chain++)
            total[chain] = add_product(x, terms, i + chain * LANES, total[chain]);
    vec rest = {0};
    for (; i < count; i += LANES)
        rest += vec_where(vec_within(count - i), add_product(x, terms, i, vec_all(0)));
    return vec_sum((total[0] + total[1]) + (total[2] + total[3]) + rest);
}

KERNEL(sum_product)
{
    const double *x[3] = {tk_step_rows(step, 0, memory, first),
                          tk_step_rows(step, 1, memory, first),
                          tk_step_rows(step, 2, memory, first)};
    memory[step->out] += step->terms == 1   ? sum_of(x, 1, count)
                         : step->terms == 2 ? sum_of(x, 2, count)
                                            : sum_of(x, 3, count);
}

VEC_INLINE vec load_or(const double *x, size_t left, double filler)
{
    return left >= LANES ? vec_load(x) : vec_select(vec_within(left), vec_load(x), vec_all(filler));
}

/* One logarithm a block: of the product of the mantissas, with the exponents summed apart.
 * An integer that is added to the bits of 1.5 * 2^52 is added to its value, which converts it. */
KERNEL(sum_log)
{
    const double *x = tk_step_rows(step, 0, memory, first);
    const uint64_t fraction = (1ull << 52) - 1;
    vec product = vec_all(1), total = {0};
    vec_bits exponents = (vec_bits)vec_all(0x1.8p52);
    vec_mask is_normal = vec_is_normal(product);
    for (size_t i = 0; i < count; i += LANES) {
        const vec a = load_or(x + i, count - i, 1);
        is_normal &= vec_is_normal(a);
        exponents += ((vec_bits)a >> 52) - 1023;
        product *= (vec)(((vec_bits)a & fraction) | (vec_bits)vec_all(1));
    }
    if (vec_every(is_normal))
        total = vec_fma((vec)exponents - 0x1.8p52, vec_all(M_LN2), vec_log_normal(product));
    else
        for (size_t i = 0; i < count; i += LANES)
            total += vec_log(load_or(x + i, count - i, 1));
    memory[step->out] += vec_sum(total);
}

/* log(1 + e^x) = max(x, 0) + log(1 + e^-|x|), with one logarithm of the product of the last. */
KERNEL(sum_softplus)
{
    const double *x = tk_step_rows(step, 0, memory, first);
    const double *exponentials = tk_step_rows(step, 1, memory, first);
    vec product = vec_all(1), total = {0};
    for (size_t i = 0; i < count; i += LANES) {
        total += vec_max(load_or(x + i, count - i, 0), vec_all(0));
        product *= 1 + load_or(exponentials + i, count - i, 0);
    }
    memory[step->out] += vec_sum(total + vec_log_any(product));
}

#define SLOT(name) .name = name##_step

/* clang-format off */
TK_KERNELS(tk_step_kernels) = {
    SLOT(linear), SLOT(max_nograd), SLOT(gather), SLOT(scatter), SLOT(square), SLOT(sqrt),
    SLOT(inverse), SLOT(abs), SLOT(exp), SLOT(expm1), SLOT(log), SLOT(log1p), SLOT(tanh), SLOT(sin),
    SLOT(cos), SLOT(exp_neg_abs), SLOT(lgamma), SLOT(digamma), SLOT(multiply), SLOT(min), SLOT(max),
    SLOT(less), SLOT(less_equal), SLOT(weigh), SLOT(select), SLOT(power), SLOT(exp_gap),
    SLOT(tanh_derivative), SLOT(softplus_from), SLOT(inv_logit_from), SLOT(log_rising),
    SLOT(log_rising_derivative), SLOT(sum_product), SLOT(sum_log), SLOT(sum_softplus)};
/* clang-format on */
