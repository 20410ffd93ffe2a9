/* The figures come from R's sBIC 0.2.0. Its reduced rank class charges each model one rank too
 * many, so that case has the package's likelihoods with the coefficients of the right ranks. */
#include "support/check.h"
#include "theory/sbic.h"

enum { MAX_MODELS = 10 };

typedef tk_coefficient (*chain)(size_t model, size_t truth);

static tk_coefficient tobacco(size_t model, size_t truth)
{
    return tk_known_reduced_rank(6, 3, model, truth);
}

static tk_coefficient galaxies(size_t model, size_t truth)
{
    return tk_known_mixture((tk_mixture_shape){.parameters = 2, .alpha = 1}, model + 1, truth + 1);
}

static tk_coefficient exchange_rates(size_t model, size_t truth)
{
    return tk_known_factor(6, model, truth);
}

static tk_coefficient carcinoma(size_t model, size_t truth)
{
    const size_t levels[] = {2, 2, 2, 2, 2, 2, 2};
    return tk_known_latent_class(levels, COUNT(levels), 4, model + 1, truth + 1);
}

/* `lambda` is the lower triangle, row by row. */
static void check_chain(chain coefficient, size_t n, size_t count, const double *max_log_lik,
                        const double *lambda, const double *want)
{
    tk_coefficient known[MAX_MODELS * MAX_MODELS] = {0};
    double sbic[MAX_MODELS];
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++) {
            known[i * count + j] = coefficient(i, j);
            assert_near(tk_fraction_value(known[i * count + j].lambda), *lambda++, 0);
        }
    tk_sbic(count, max_log_lik, known, n, sbic);
    for (size_t i = 0; i < count; i++)
        assert_near(sbic[i], want[i], 1e-7);
}

TEST(reduced_rank_agrees_with_r)
{
    const double max_log_lik[] = {-36.0, -16.98440421, -9.71169593, -9.22474238};
    const double lambda[] = {0, 1.5, 4, 3, 5, 7, 4.5, 6, 7.5, 9};
    const double want[] = {36.0, 28.71525396, 27.17701435, 30.19437957};
    check_chain(tobacco, 25, COUNT(want), max_log_lik, lambda, want);
}

TEST(mixtures_agree_with_r)
{
    const double max_log_lik[] = {-240.3378912,  -220.24445857, -203.17922797, -197.46215522,
                                  -190.0711546,  -186.86740136, -185.83922645, -184.05196834,
                                  -184.09356356, -183.20712546};
    const double lambda[] = {1,   1.5,  2.5,  2,   3,   4,   2.5,  3.5,  4.5,  5.5,  3,
                             4,   5,    6,    7,   3.5, 4.5, 5.5,  6.5,  7.5,  8.5,  4,
                             5,   6,    7,    8,   9,   10,  4.5,  5.5,  6.5,  7.5,  8.5,
                             9.5, 10.5, 11.5, 5,   6,   7,   8,    9,    10,   11,   12,
                             13,  5.5,  6.5,  7.5, 8.5, 9.5, 10.5, 11.5, 12.5, 13.5, 14.5};
    const double want[] = {244.74461044, 231.2611438,  220.80377985, 219.09793338, 216.45571148,
                           216.22569829, 217.53618819, 218.026908,   220.27939404, 221.59832};
    check_chain(galaxies, 82, COUNT(want), max_log_lik, lambda, want);
}

TEST(factor_analysis_agrees_with_r)
{
    const double max_log_lik[] = {-429.00000019, -191.6108209, -70.04374545, -68.93844664};
    const double lambda[] = {3, 4.5, 6, 6, 7.25, 8.5, 7.5, 8.5, 9.5, 10.5};
    const double want[] = {443.88853408, 221.38788868, 112.2279248, 116.10580926};
    check_chain(exchange_rates, 143, COUNT(want), max_log_lik, lambda, want);
}

TEST(latent_classes_agree_with_r)
{
    const double max_log_lik[] = {-524.46481794, -317.2568373, -293.70497878, -289.28584881,
                                  -286.88432917};
    /* For two classes where there is one, the package has the bound 5.5. */
    const double lambda[] = {3.5,  5.25, 7.5,  7.5,  9.5,  11.5, 9.5, 11.5,
                             13.5, 15.5, 11.5, 13.5, 15.5, 17.5, 19.5};
    const double want[] = {541.16221412, 353.03697198, 345.99260457, 351.12074873, 358.26060301};
    check_chain(carcinoma, 118, COUNT(want), max_log_lik, lambda, want);
}

TEST(likelihoods_far_apart_keep_their_digits)
{
    /* Model 1 dwarfs model 0, so it pays its own penalty; model 2 fits far worse than model 1, so
     * it pays the penalty of a truth in model 1, multiplicity included. */
    const double max_log_lik[] = {-9e6, -1e6, -2e6, NAN}, log_n = log(1e6);
    tk_coefficient known[16];
    double sbic[4];
    for (size_t i = 0; i < 4; i++)
        for (size_t j = 0; j <= i; j++)
            known[i * 4 + j] = tk_known_reduced_rank(3, 3, i, j);
    tk_sbic(4, max_log_lik, known, 1000000, sbic);
    assert_near(sbic[0], 9e6, 1e-8);
    assert_near(sbic[1], 1e6 + 2.5 * log_n, 1e-8);
    assert_near(sbic[2], 2e6 + 3.5 * log_n - log(log_n), 1e-8);
    assert_true(isnan(sbic[3]));
}

TEST_MAIN(CASE(reduced_rank_agrees_with_r), CASE(mixtures_agree_with_r),
          CASE(factor_analysis_agrees_with_r), CASE(latent_classes_agree_with_r),
          CASE(likelihoods_far_apart_keep_their_digits))
