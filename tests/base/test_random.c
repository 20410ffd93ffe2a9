#include "base/random.h"
#include "support/check.h"

enum { DRAWS = 200000 };

/* numpy.random.Philox(key=42).random_raw(5) */
TEST(bits_equal_numpys_philox)
{
    const uint64_t want[] = {15129985323320379406U, 3490965594592278910U, 16005516994917231875U,
                             7278743398533373529U, 6790771320172045267U};
    tk_random random = tk_random_seed(42);
    for (size_t i = 0; i < COUNT(want); i++)
        assert_int_equal(tk_random_bits(&random), want[i]);
}

TEST(children_ignore_the_parents_use_and_differ)
{
    tk_random parent = tk_random_seed(1), early = tk_random_child(&parent, 3);
    const uint64_t parents = tk_random_bits(&parent);
    tk_random late = tk_random_child(&parent, 3), sibling = tk_random_child(&parent, 4);
    const uint64_t bits = tk_random_bits(&early);
    assert_int_equal(bits, tk_random_bits(&late));
    assert_int_not_equal(bits, tk_random_bits(&sibling));
    assert_int_not_equal(bits, parents);
}

static void check_share(size_t hits, double p)
{
    assert_near((double)hits / DRAWS, p, 4.5 * sqrt(p * (1 - p) / DRAWS));
}

TEST(normals_follow_the_error_function)
{
    tk_random random = tk_random_seed(1);
    for (int cut = -3; cut <= 3; cut++) {
        size_t below = 0;
        for (int i = 0; i < DRAWS; i++)
            below += tk_random_normal(&random) < cut;
        check_share(below, erfc(-cut / sqrt(2)) / 2);
    }
}

TEST(gammas_follow_their_distribution_functions)
{
    tk_random random = tk_random_seed(1);
    for (int step = 0; step < 4; step++) {
        const double x = 0.1 * pow(4, step);
        size_t half = 0, three = 0;
        for (int i = 0; i < DRAWS; i++) {
            half += tk_random_log_gamma(&random, 0.5) < log(x);
            three += tk_random_log_gamma(&random, 3) < log(x);
        }
        check_share(half, erf(sqrt(x)));
        check_share(three, 1 - exp(-x) * (1 + x + x * x / 2));
    }
}

TEST_MAIN(CASE(bits_equal_numpys_philox), CASE(children_ignore_the_parents_use_and_differ),
          CASE(normals_follow_the_error_function), CASE(gammas_follow_their_distribution_functions))
