/* The language's kernels on each instruction set, against scalar libm. */
#include <float.h>
#include <string.h>

#include "base/random.h"
#include "simd/steps.h"
#include "support/check.h"

/* The memory holds the constants 0 and 1, a sum, and then the result. */
enum { SUM = 2, OUT = 8, MAX_ROWS = TK_STEP_MAX_ROWS };

typedef struct bench {
    double x[3][MAX_ROWS], memory[OUT + MAX_ROWS];
} bench;

static void run(bench *b, tk_step_kernel kernel, size_t terms, size_t out, size_t count)
{
    const tk_step step = {kernel, out, terms, .factor = {1, 1, 1},
                          .x = {{.column = b->x[0]}, {.column = b->x[1]}, {.column = b->x[2]}}};
    b->memory[1] = 1;
    b->memory[SUM] = 0;
    kernel(&step, b->memory, 0, count);
}

static void check(double x, double got, double want, double relative, double absolute)
{
    if (got != want && !(isnan(got) && isnan(want)) &&
        !(fabs(got - want) <= relative * fabs(want) + absolute && isfinite(want)))
        fail_msg("at %.17g the kernel gives %.17g, not %.17g", x, got, want);
}

static double exp_neg_abs(double x)
{
    return exp(-fabs(x));
}

/* lgamma's five-point difference, in extended precision. */
static double digamma(double x)
{
    const long double h = 1e-3L * x;
    return (
        double)((8 * (lgammal(x + h) - lgammal(x - h)) - lgammal(x + 2 * h) + lgammal(x - 2 * h)) /
                (12 * h));
}

/* Every magnitude from 1e-12 to 1e3, with both signs unless `positive`. */
static void fill(double *x, tk_random *random, bool positive)
{
    for (size_t i = 0; i < MAX_ROWS; i++)
        x[i] = pow(10, i % 2 ? 15 * tk_random_uniform(random) - 12
                             : 2 * tk_random_uniform(random) - 1) *
               (positive || tk_random_uniform(random) < 0.5 ? 1 : -1);
}

TEST(functions_match_libm_over_all_doubles)
{
    static const double EDGES[] = {0,     INFINITY, -INFINITY, NAN, DBL_MAX, DBL_MIN, 1e-310,
                                   709.7, 710,      -720,      -1,  1,       20.5,    -1e300};
    static bench b;
    tk_random random = tk_random_seed(1);
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++) {
        const tk_step_kernels *k = tk_step_kernels_for(isa);
        const struct {
            tk_step_kernel kernel;
            double (*want)(double);
        } cases[] = {{k->exp, exp},   {k->expm1, expm1},
                     {k->log, log},   {k->log1p, log1p},
                     {k->tanh, tanh}, {k->sin, sin},
                     {k->cos, cos},   {k->sqrt, sqrt},
                     {k->abs, fabs},  {k->exp_neg_abs, exp_neg_abs}};
        for (size_t round = 0; round < 20 * COUNT(cases); round++) {
            const size_t c = round % COUNT(cases);
            fill(b.x[0], &random, round / COUNT(cases) % 2);
            for (size_t i = 0; i < COUNT(EDGES); i++)
                b.x[0][9 * i] = EDGES[i];
            run(&b, cases[c].kernel, 1, OUT, MAX_ROWS);
            for (size_t i = 0; i < MAX_ROWS; i++)
                check(b.x[0][i], b.memory[OUT + i], cases[c].want(b.x[0][i]), 1.5e-15, 1e-307);
        }
    }
}

TEST(relatives_of_the_gamma_function)
{
    static bench b;
    const double *x = b.x[0], *y = b.x[1], *out = b.memory + OUT;
    tk_random random = tk_random_seed(2);
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++) {
        const tk_step_kernels *k = tk_step_kernels_for(isa);
        fill(b.x[0], &random, true);
        fill(b.x[1], &random, true);
        run(&b, k->lgamma, 1, OUT, MAX_ROWS);
        for (size_t i = 0; i < MAX_ROWS; i++)
            check(x[i], out[i], lgamma(x[i]), 1e-14, 2e-14);
        run(&b, k->digamma, 1, OUT, MAX_ROWS);
        for (size_t i = 0; i < MAX_ROWS; i++)
            check(x[i], out[i], digamma(x[i]), 1e-11, 1e-11);
        run(&b, k->log_rising, 2, OUT, MAX_ROWS);
        for (size_t i = 0; i < MAX_ROWS; i++)
            check(x[i], out[i],
                  (double)(lgammal((long double)x[i] + y[i]) - lgammal(x[i]) - y[i] * logl(x[i])),
                  1e-13, 1e-12);
        run(&b, k->log_rising_derivative, 2, OUT, MAX_ROWS);
        for (size_t i = 0; i < MAX_ROWS; i++)
            check(x[i], out[i], digamma(x[i] + y[i]) - digamma(x[i]) - y[i] / x[i], 1e-11,
                  1e-10 * (1 + 1 / x[i]));
    }
}

TEST(sums_ignore_the_padding_at_every_length)
{
    static bench b;
    tk_random random = tk_random_seed(3);
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++)
        for (size_t count = 1; count <= MAX_ROWS; count += count < 70 ? 1 : 106) {
            const tk_step_kernels *k = tk_step_kernels_for(isa);
            double want[5] = {0};
            for (size_t i = 0; i < MAX_ROWS; i++) {
                const double x = b.x[0][i] = i < count ? exp(3 * tk_random_normal(&random)) : NAN;
                const double y = b.x[1][i] = exp_neg_abs(x), z = b.x[2][i] = 1 + y;
                const double terms[] = {x, x * y, x * y * z, log(x), x + log1p(exp(-x))};
                for (size_t t = 0; t < 5 && i < count; t++)
                    want[t] += terms[t];
            }
            for (size_t t = 0; t < 5; t++) {
                run(&b,
                    t < 3    ? k->sum_product
                    : t == 3 ? k->sum_log
                             : k->sum_softplus,
                    t % 3 + 1, SUM, count);
                assert_close(b.memory[SUM], want[t], 1e-12);
            }
        }
}

TEST(a_sum_of_logarithms_passes_on_what_is_not_a_normal_number)
{
    static const double ODD[] = {0, -1, INFINITY, NAN, 1e-310, 1e300};
    static bench b;
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++)
        for (size_t c = 0; c < COUNT(ODD); c++) {
            for (size_t i = 0; i < MAX_ROWS; i++)
                b.x[0][i] = i == 5 ? ODD[c] : 1e-200;
            run(&b, tk_step_kernels_for(isa)->sum_log, 1, SUM, MAX_ROWS);
            check(ODD[c], b.memory[SUM], log(ODD[c]) + (MAX_ROWS - 1) * log(1e-200), 1e-13, 0);
        }
}

TEST_MAIN(CASE(functions_match_libm_over_all_doubles), CASE(relatives_of_the_gamma_function),
          CASE(sums_ignore_the_padding_at_every_length),
          CASE(a_sum_of_logarithms_passes_on_what_is_not_a_normal_number))
