/* The kernels under the mixtures and the sampler, on each instruction set, against libm. */
#include "base/random.h"
#include "simd/elementwise.h"
#include "simd/linear_mixture.h"
#include "simd/trajectory.h"
#include "support/check.h"

enum { ROOM = 304, K = 3 };

static void fill(double *x, size_t count, double sd, uint64_t seed)
{
    tk_random random = tk_random_seed(seed);
    for (size_t i = 0; i < count; i++)
        x[i] = sd * tk_random_normal(&random);
}

TEST(exp_and_log_match_libm)
{
    double x[ROOM], y[ROOM];
    fill(x, ROOM, 100, 1);
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++) {
        tk_elementwise_kernels_for(isa)->exp(x, ROOM - 3, y);
        for (size_t i = 0; i < ROOM - 3; i++)
            assert_near(y[i] / exp(x[i]), 1, 5e-16);
        tk_elementwise_kernels_for(isa)->log(y, ROOM - 3, y);
        for (size_t i = 0; i < ROOM - 3; i++)
            assert_close(y[i], x[i], 5e-16);
    }
}

TEST(combinations_of_runs_match_plain_loops_at_every_length)
{
    double runs[K * ROOM], weights[K], out[ROOM];
    fill(runs, COUNT(runs), 1, 7);
    fill(weights, K, 1, 8);
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++)
        for (size_t count = 1; count < 80; count++) {
            tk_elementwise_kernels_for(isa)->combine(runs, ROOM, weights, K, count, out);
            for (size_t i = 0; i < count; i++)
                assert_close(out[i],
                             weights[0] * runs[i] + weights[1] * runs[ROOM + i] +
                                 weights[2] * runs[ROOM + ROOM + i],
                             1e-14);
        }
}

TEST(linear_mixtures_match_libm)
{
    enum { N = 301, FEATURES = 4, FIRST = 16 };
    double values[FEATURES * ROOM], weight[ROOM] = {0}, theta[K * FEATURES], shares[K * ROOM],
                                    logs[ROOM];
    fill(values, COUNT(values), 1, 2);
    fill(weight, N, 1, 3);
    for (size_t i = 0; i < ROOM; i++)
        values[i] = i < N;
    fill(theta, COUNT(theta), 3, 4);
    const tk_features rows = {N, FEATURES, values, weight};
    const tk_shares block = {K, FIRST, N - FIRST, ROOM, .values = shares};
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++) {
        double sums[K * FEATURES] = {0}, want[K * FEATURES] = {0};
        tk_linear_mixture_kernels_for(isa)->split(theta, &rows, &block, logs);
        tk_linear_mixture_kernels_for(isa)->gather(&rows, &block, sums);
        for (size_t i = FIRST; i < N; i++) {
            double terms[K] = {0}, sum = 0;
            for (size_t at = 0; at < COUNT(theta); at++)
                terms[at / FEATURES] += theta[at] * values[at % FEATURES * ROOM + i];
            for (size_t j = 0; j < K; j++)
                sum += exp(terms[j]);
            assert_close(logs[i - FIRST], log(sum), 1e-14);
            for (size_t at = 0; at < COUNT(theta); at++)
                want[at] +=
                    weight[i] * exp(terms[at / FEATURES]) / sum * values[at % FEATURES * ROOM + i];
        }
        for (size_t at = 0; at < COUNT(want); at++)
            assert_close(sums[at], want[at], 1e-12);
        const tk_shares last = {K, 200, N - 200, ROOM, .values = shares};
        double total = 0;
        for (size_t i = last.first; i < N; i++)
            total += logs[i - FIRST];
        assert_close(tk_linear_mixture_kernels_for(isa)->split_and_sum(
                         theta, &(tk_features){N, FEATURES, values, values}, &last),
                     total, 1e-13);
    }
}

TEST(trajectory_products_match_plain_loops)
{
    enum { DIM = 43, PADDED = 48 };
    double matrix[DIM * PADDED] = {0}, x[PADDED] = {0}, base[PADDED] = {0}, out[PADDED];
    for (size_t j = 0; j < DIM; j++)
        fill(matrix + j * PADDED, DIM, 1, 10 + j);
    fill(x, DIM, 1, 5);
    fill(base, DIM, 1, 6);
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++) {
        const tk_trajectory_kernels *kernels = tk_trajectory_kernels_for(isa);
        for (tk_filling filling = TK_SQUARE; filling <= TK_UPPER; filling++) {
            double own[DIM * PADDED];
            for (size_t at = 0; at < COUNT(own); at++)
                own[at] = (filling == TK_LOWER && at / PADDED > at % PADDED) ||
                                  (filling == TK_UPPER && at / PADDED < at % PADDED)
                              ? 0
                              : matrix[at];
            double squares = kernels->add_dense(own, filling, x, DIM, 0.3, base, out);
            for (size_t i = 0; i < DIM; i++) {
                double want = base[i];
                for (size_t j = 0; j < DIM; j++)
                    want += 0.3 * own[j * PADDED + i] * x[j];
                assert_close(out[i], want, 1e-14);
                squares -= want * want;
            }
            assert_near(squares, 0, 1e-12);
        }
        kernels->add_diagonal(matrix, x, DIM, 0.3, base, out);
        for (size_t i = 0; i < DIM; i++)
            assert_close(out[i], base[i] + 0.3 * matrix[i] * x[i], 1e-15);

        double ahead[PADDED] = {[10] = 1}, back[PADDED] = {[10] = -1};
        double sum[PADDED] = {[10] = 2}, more[PADDED] = {[10] = 2};
        assert_true(kernels->join(&(tk_stretch){ahead, ahead, sum},
                                  &(tk_stretch){ahead, ahead, more}, DIM));
        assert_near(sum[10], 4, 0);
        assert_false(
            kernels->join(&(tk_stretch){ahead, ahead, sum}, &(tk_stretch){ahead, back, more}, DIM));
    }
}

TEST_MAIN(CASE(exp_and_log_match_libm),
          CASE(combinations_of_runs_match_plain_loops_at_every_length),
          CASE(linear_mixtures_match_libm), CASE(trajectory_products_match_plain_loops))
