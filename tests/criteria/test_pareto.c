#include "criteria/pareto.h"
#include "support/check.h"

enum { TAIL = 2000 };

/* The exact quantiles of a generalised Pareto distribution must give back its shape, and
 * themselves, to well within the sampling error (1 + k) / sqrt(TAIL). */
TEST(a_pareto_tail_is_recovered)
{
    const double shapes[] = {-0.3, 0.1, 0.5, 1.2};
    tk_arena arena = {0};
    tk_pareto_work *work = tk_pareto_work_new(&arena, TAIL);
    static double ratios[TAIL + 1], smoothed[TAIL];
    for (size_t s = 0; s < COUNT(shapes); s++) {
        const double k = shapes[s], largest = 1 + (pow(0.5 / TAIL, -k) - 1) / k;
        for (size_t m = 0; m < TAIL; m++)
            ratios[m] = (1 + (pow(((double)m + 0.5) / TAIL, -k) - 1) / k) / largest;
        ratios[TAIL] = 1 / largest;
        assert_near(tk_pareto_smooth(work, ratios, TAIL, smoothed), k, (1 + k) / sqrt(TAIL) / 2);
        assert_near(smoothed[TAIL / 2] / ratios[TAIL / 2], 1, 0.01);
    }
    tk_arena_free(&arena);
}

TEST(the_tail_and_the_threshold_are_the_papers)
{
    assert_int_equal(tk_pareto_tail_length(100, 1), 20);
    assert_int_equal(tk_pareto_tail_length(10000, 0.25), 600);
    assert_near(tk_pareto_threshold(100), 0.5, 1e-15);
    assert_near(tk_pareto_threshold(10000), 0.7, 0);
}

TEST_MAIN(CASE(a_pareto_tail_is_recovered), CASE(the_tail_and_the_threshold_are_the_papers))
