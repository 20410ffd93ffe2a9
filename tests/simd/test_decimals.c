#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "simd/decimals.h"
#include "support/check.h"

/* A cell of up to 25 characters, mostly digits. */
static void spell(tk_random *random, char *cell)
{
    static const char ODD[] = "..--e+ /:";
    const size_t length = tk_random_index(random, 26);
    for (size_t i = 0; i < length; i++)
        cell[i] = (char)('0' + tk_random_index(random, 10));
    for (size_t left = tk_random_index(random, 3); left > 0 && length > 0; left--)
        cell[tk_random_index(random, length)] = ODD[tk_random_index(random, sizeof ODD - 1)];
    if (length > 0 && tk_random_index(random, 2))
        cell[0] = '-';
}

TEST(what_is_parsed_equals_strtod)
{
    if (tk_isa_best() < TK_ISA_AVX2)
        skip(); /* the portable kernel leaves every cell to the general parser */
    tk_random random = tk_random_seed(1);
    for (tk_isa isa = TK_ISA_AVX2; isa <= tk_isa_best(); isa++)
        for (int trial = 0; trial < 500000; trial++) {
            char line[64] = {0}, *stop = NULL;
            spell(&random, line);
            const size_t length = strlen(line);
            const double want = strtod(line, &stop);
            const size_t plain = length > 0 && stop == line + length && !strpbrk(line, "e+ ");
            memcpy(line + length, ",1.5", 5);
            const char *at = line;
            double got[2];
            const size_t count =
                tk_decimals_kernels_for(isa)->parse(&at, line + length + 4, ',', '.', 2, got);
            assert_true(count == plain || (count == 0 && length >= 16));
            assert_ptr_equal(at, count ? line + length + 1 : line);
            if (count)
                assert_memory_equal(got, &want, sizeof want);
        }
}

TEST(skipping_stops_at_the_start_of_a_cell_and_before_quotes)
{
    char line[512] = {0};
    for (size_t cell = 0; cell < 60; cell++)
        memcpy(line + 5 * cell, cell == 50 ? "\"a,\"," : "1.25,", 6);
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= tk_isa_best(); isa++)
        for (size_t most = 0; most < 60; most++) {
            const char *at = line;
            const size_t count =
                tk_decimals_kernels_for(isa)->pass_over(&at, line + 299, ',', most);
            assert_ptr_equal(at, line + 5 * count);
            assert_true(count <= most && count <= 50 && count + 7 >= (most < 50 ? most : 50));
        }
}

TEST_MAIN(CASE(what_is_parsed_equals_strtod),
          CASE(skipping_stops_at_the_start_of_a_cell_and_before_quotes))
