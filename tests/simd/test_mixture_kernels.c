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

static void check_normal_mixture(const tk_normal_mixture_kernels *kernels, size_t n, bool weighted)
{
    static const double HEIGHT[K] = {-1, -2.5, 0.3}, MEAN[K] = {-1, 0.2, 4},
                        CURVE[K] = {0.5, 3, 40};
    const tk_normal_components mixture = {K, HEIGHT, MEAN, CURVE};
    double y[ROOM] = {0}, weight[ROOM] = {0}, uniform[ROOM] = {0}, terms[ROOM], moments[3 * K];
    double want[3 * K] = {0}, labelled[3 * K] = {0}, picked[3 * K] = {0}, total = 0;
    fill(y, n, 3, n);
    kernels->pointwise(&mixture, y, n, terms);
    for (size_t i = 0; i < n; i++) {
        double part[K], sum = 0;
        weight[i] = weighted ? (double)(1 + i % 4) : 1;
        double left = uniform[i] = fmod(0.618 * (double)(i + 1), 1);
        for (size_t j = 0; j < K; j++)
            sum += part[j] = exp(HEIGHT[j] - CURVE[j] * pow(y[i] - MEAN[j], 2));
        assert_close(terms[i], log(sum), 1e-14);
        total += weight[i] * log(sum);
        for (size_t j = 0; j < K; j++) {
            const bool chosen = left > 0 && (left -= part[j] / sum) <= 0;
            for (size_t power = 0; power < 3; power++) {
                want[power * K + j] +=
                    weight[i] * part[j] / sum * pow(y[i] - MEAN[j], (double)power);
                picked[power * K + j] += chosen * pow(y[i] - MEAN[j], (double)power);
            }
        }
    }
    const tk_weighted_points points = {n, y, weighted ? weight : NULL};
    assert_close(kernels->total(&mixture, &points, moments), total, 1e-14);
    kernels->label(&mixture, y, uniform, n, labelled);
    for (size_t at = 0; at < COUNT(want); at++) {
        assert_close(moments[at], want[at], 1e-12);
        assert_close(labelled[at], picked[at], 1e-12);
    }
}

TEST(normal_mixtures_match_libm_at_every_length)
{
    static const size_t LENGTHS[] = {1, 2, 7, 8, 9, 129, 301};
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++)
        for (size_t at = 0; at < 2 * COUNT(LENGTHS); at++)
            check_normal_mixture(tk_normal_mixture_kernels_for(isa), LENGTHS[at / 2], at % 2);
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
    enum { DIM = 11, PADDED = 16 };
    double matrix[DIM * PADDED] = {0}, x[PADDED] = {0}, base[PADDED] = {0}, out[PADDED];
    for (size_t j = 0; j < DIM; j++)
        fill(matrix + j * PADDED, DIM, 1, 10 + j);
    fill(x, DIM, 1, 5);
    fill(base, DIM, 1, 6);
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++) {
        const tk_trajectory_kernels *kernels = tk_trajectory_kernels_for(isa);
        double squares = kernels->add_dense(matrix, TK_SQUARE, x, DIM, 0.3, base, out);
        for (size_t i = 0; i < DIM; i++) {
            double want = base[i];
            for (size_t j = 0; j < DIM; j++)
                want += 0.3 * matrix[j * PADDED + i] * x[j];
            assert_close(out[i], want, 1e-14);
            squares -= want * want;
        }
        assert_near(squares, 0, 1e-13);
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

TEST_MAIN(CASE(exp_and_log_match_libm), CASE(normal_mixtures_match_libm_at_every_length),
          CASE(linear_mixtures_match_libm), CASE(trajectory_products_match_plain_loops))
