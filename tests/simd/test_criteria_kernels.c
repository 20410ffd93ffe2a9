/* The kernels under the criteria against scalar code, for each instruction set at hand. */
#include <string.h>

#include "base/random.h"
#include "simd/importance.h"
#include "simd/order.h"
#include "support/check.h"

enum { ROOM = 2048 };

static void fill(double *x, size_t count, double centre, double spread)
{
    tk_random random = tk_random_seed(count);
    memset(x, 0, ROOM * sizeof *x);
    for (size_t i = 0; i < count; i++)
        x[i] = centre + spread * (2 * tk_random_uniform(&random) - 1);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

TEST(sort_matches_qsort)
{
    double x[ROOM], want[ROOM], got[ROOM];
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++)
        for (size_t count = TK_MIN_SORT_LENGTH; count <= ROOM; count *= 2) {
            fill(x, count - 7, 0, 1);
            memcpy(want, x, sizeof x);
            qsort(want, count, sizeof *want, ascending);
            tk_order_kernels_for(isa)->sort(x, count, got);
            for (size_t i = 0; i < count; i++)
                assert_near(got[i], want[i], 0);
        }
}

TEST(filters_keep_what_is_below_in_order)
{
    double x[ROOM], kept[ROOM];
    fill(x, 1003, 0, 1);
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++) {
        const size_t count = tk_order_kernels_for(isa)->keep_below(x, 1003, x[5], kept);
        size_t want = 0;
        for (size_t i = 0; i < 1003; i++)
            if (x[i] < x[5])
                assert_near(kept[want++], x[i], 0);
        assert_int_equal(count, want);
        assert_int_equal(tk_order_kernels_for(isa)->count_below(x, 1003, x[5]), want);
    }
}

TEST(lag_products_match_the_direct_sums)
{
    double x[ROOM];
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++)
        for (size_t count = 17; count < 42; count++) {
            double sums[TK_LAG_PADDING];
            fill(x, count, 0, 1);
            memcpy(x + 100, x, count * sizeof *x);
            const size_t lags = tk_series_kernels_for(isa)->lag_products(x, 2, count, 100, 8, sums);
            for (size_t lag = 8; lag < 8 + lags; lag++) {
                double want = 0;
                for (size_t i = lag; i < count; i++)
                    want += x[i] * x[i - lag];
                assert_near(sums[lag - 8], 2 * want, 1e-14);
            }
        }
}

TEST(transposition_covers_ragged_edges)
{
    double x[ROOM], columns[ROOM];
    fill(x, ROOM, 0, 1);
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++)
        for (size_t width = 1; width < 20; width++) {
            memset(columns, 0, sizeof columns);
            tk_series_kernels_for(isa)->transpose(x, 27, 21, width, columns, 30);
            for (size_t at = 0; at < ROOM; at++) {
                const size_t row = at % 30, column = at / 30;
                assert_near(columns[at], row < 27 && column < width ? x[row * 21 + column] : 0, 0);
            }
        }
}

TEST(densities_and_ratios_match_libm)
{
    static const double SPREADS[] = {1e-6, 1, 149, 900};
    double x[ROOM], densities[ROOM], ratios[ROOM];
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++)
        for (size_t k = 0; k < COUNT(SPREADS); k++) {
            fill(x, 1001, -40, SPREADS[k]);
            const tk_extent extent = tk_series_kernels_for(isa)->extent(x, 1001);
            const tk_origins origins = tk_origins_for(&extent);
            double sums[3][1001 / 32];
            tk_importance_kernels_for(isa)->exponentiate(
                x, 1001, 32, &origins, (tk_upcoming){0}, densities, ratios,
                &(tk_batch_sums){sums[0], sums[1], sums[2]});
            double want[3][1001 / 32] = {{0}};
            for (size_t s = 0; s < 1001; s++) {
                const double density = exp(x[s] - origins.density),
                             ratio = exp(origins.ratio - x[s]);
                assert_near(densities[s], density, 1e-13 * density + 1e-320);
                assert_near(ratios[s], ratio, 1e-13 * ratio + 1e-320);
                const size_t batch = s < 960 ? s / 32 : 30;
                want[0][batch] += density;
                want[1][batch] += ratio;
                want[2][batch] += pow(x[s] - origins.mean, 2);
            }
            for (size_t sum = 0; sum < 3; sum++)
                for (size_t b = 0; b < 1001 / 32; b++)
                    assert_near(sums[sum][b], want[sum][b], 1e-13 * want[sum][b] + 1e-320);
        }
}

TEST(log_products_match_sums_of_log1p)
{
    const double slopes[TK_MAX_LANES] = {-0.99, -0.1, 0.01, 1, 30, 1e6, 1e40, 1e200};
    double x[ROOM], got[TK_MAX_LANES];
    fill(x, 203, 0.5, 0.5);
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++)
        for (size_t g = 0; g < TK_MAX_LANES; g++) {
            double want = 0;
            tk_importance_kernels_for(isa)->log_products(x, 203, slopes, g + 1,
                                                         fmax(100, 1 + slopes[g]), got);
            for (size_t m = 0; m < 203; m++)
                want += log1p(slopes[g] * x[m]);
            assert_close(got[g], want, 1e-13);
        }
}

TEST_MAIN(CASE(sort_matches_qsort), CASE(filters_keep_what_is_below_in_order),
          CASE(lag_products_match_the_direct_sums), CASE(transposition_covers_ragged_edges),
          CASE(densities_and_ratios_match_libm), CASE(log_products_match_sums_of_log1p))
