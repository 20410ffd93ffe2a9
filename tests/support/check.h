/* What every C test includes: cmocka, checks on doubles, and a main that pytest can drive. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "tokui/core.h"

/* It narrows to float, and passes NaN. */
#undef assert_float_equal

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE cmocka_unit_test

void check_near(double got, double want, double tolerance, const char *what, const char *file,
                int line);

/* Fails on NaN. */
#define assert_near(got, want, tolerance) check_near(got, want, tolerance, #got, __FILE__, __LINE__)

/* The tolerance is relative where |want| is above 1. */
#define assert_close(got, want, tolerance) assert_near(got, want, fmax(1, fabs(want)) * (tolerance))

/* cmocka's failures jump out of the test; abort() tells the analyser so. */
#define assert_ok(call, err)                                                                       \
    do {                                                                                           \
        if ((call) != TOKUI_OK) {                                                                  \
            fail_msg("%s", (err).message);                                                         \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* With --list, prints the cases' names; with a name, runs that case; else runs all.
 * Cases whose names end in _slow are left out under the sanitizers. */
int run_cases(const struct CMUnitTest *cases, size_t count, int argc, char **argv);

#define TEST_MAIN(...)                                                                             \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        const struct CMUnitTest cases[] = {__VA_ARGS__};                                           \
        return run_cases(cases, COUNT(cases), argc, argv);                                         \
    }

#endif
