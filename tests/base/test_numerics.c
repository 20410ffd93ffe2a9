#include <string.h>

#include "base/assignment.h"
#include "base/linalg.h"
#include "base/random.h"
#include "base/special.h"
#include "support/check.h"

enum { DIM = 6, ROWS = 9 };

TEST(polygammas_match_known_values_and_differences)
{
    assert_near(tk_digamma(1), -0.57721566490153286, 2e-15);
    assert_near(tk_digamma(0.5), -0.57721566490153286 - 2 * log(2), 2e-15);
    assert_near(tk_trigamma(1), TK_PI * TK_PI / 6, 2e-15);
    assert_near(tk_trigamma(0.5), TK_PI * TK_PI / 2, 4e-15);
    for (int power = -3; power < 12; power++) {
        const double x = pow(2.3, power), h = 1e-5 * x;
        assert_close(tk_digamma(x), (lgamma(x + h) - lgamma(x - h)) / (2 * h), 1e-8);
        assert_close(tk_trigamma(x), (tk_digamma(x + h) - tk_digamma(x - h)) / (2 * h), 1e-8);
    }
}

TEST(normal_quantile_inverts_erfc)
{
    assert_near(tk_normal_quantile(0.975), 1.959963984540054, 1e-14);
    for (int i = 0; i < 100; i++) {
        const double x = -0.003 * i * i;
        assert_close(tk_normal_quantile(erfc(-x / sqrt(2)) / 2), x, 1e-14);
    }
}

/* The Gram matrix of random rows, directly and as the factor that updates build. */
static void random_gram(double *gram, double *updated)
{
    tk_random random = tk_random_seed(1);
    for (int row = 0; row < ROWS; row++) {
        double x[DIM];
        for (int i = 0; i < DIM; i++)
            x[i] = tk_random_normal(&random);
        for (int i = 0; i < DIM * DIM; i++)
            gram[i] += x[i / DIM] * x[i % DIM];
        tk_cholesky_update(updated, DIM, x);
    }
}

TEST(cholesky_solves_and_agrees_with_updates)
{
    double gram[DIM * DIM] = {0}, updated[DIM * DIM] = {0}, lower[DIM * DIM];
    double x[DIM] = {1, 2, 3, 4, 5, 6}, indefinite[] = {1, 2, 2, 1};
    random_gram(gram, updated);
    memcpy(lower, gram, sizeof gram);
    assert_true(tk_cholesky(lower, DIM));
    for (int i = 0; i < DIM * DIM; i++)
        assert_near(lower[i], updated[i], 1e-13);
    tk_cholesky_solve(lower, DIM, x);
    for (size_t i = 0; i < DIM; i++)
        assert_near(tk_dot(gram + i * DIM, x, DIM), (double)i + 1, 1e-12);
    assert_false(tk_cholesky(indefinite, 2));
}

TEST(eigenvectors_satisfy_their_definition)
{
    double gram[DIM * DIM] = {0}, values[DIM * DIM] = {0}, vectors[DIM * DIM];
    random_gram(gram, values);
    memcpy(values, gram, sizeof gram);
    tk_symmetric_eigen(values, DIM, vectors);
    for (size_t k = 0; k < DIM; k++)
        for (size_t i = 0; i < DIM; i++) {
            const double *vector = vectors + k * DIM;
            assert_near(tk_dot(gram + i * DIM, vector, DIM), values[k * DIM + k] * vector[i],
                        1e-12);
            assert_near(tk_dot(vectors + i * DIM, vector, DIM), i == k, 1e-14);
        }
}

static double best_by_trying_all(const double *scores, size_t row, unsigned taken)
{
    double best = row == DIM ? 0 : -INFINITY;
    for (size_t column = 0; row < DIM && column < DIM; column++)
        if (!(taken >> column & 1))
            best = fmax(best, scores[row * DIM + column] +
                                  best_by_trying_all(scores, row + 1, taken | 1u << column));
    return best;
}

TEST(the_best_assignment_is_the_best_of_all)
{
    tk_random random = tk_random_seed(4);
    for (int trial = 0; trial < 100; trial++) {
        double scores[DIM * DIM], total = 0;
        size_t order[DIM];
        unsigned taken = 0;
        for (size_t at = 0; at < COUNT(scores); at++)
            scores[at] = round(3 * tk_random_normal(&random));
        tk_best_assignment(scores, DIM, order);
        for (size_t row = 0; row < DIM; row++) {
            total += scores[row * DIM + order[row]];
            taken |= 1u << order[row];
        }
        assert_int_equal(taken, (1u << DIM) - 1);
        assert_near(total, best_by_trying_all(scores, 0, 0), 0);
    }
}

TEST_MAIN(CASE(the_best_assignment_is_the_best_of_all),
          CASE(polygammas_match_known_values_and_differences), CASE(normal_quantile_inverts_erfc),
          CASE(cholesky_solves_and_agrees_with_updates),
          CASE(eigenvectors_satisfy_their_definition))
