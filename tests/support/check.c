#include "support/check.h"

#include <stdio.h>
#include <string.h>

void check_near(double got, double want, double tolerance, const char *what, const char *file,
                int line)
{
    if (got == want || fabs(got - want) <= tolerance)
        return;
    print_error("%s is %.17g, not within %.3g of %.17g\n", what, got, tolerance, want);
    _fail(file, line);
}

int run_cases(const struct CMUnitTest *cases, size_t count, int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--list") == 0) {
        for (size_t i = 0; i < count; i++)
            puts(cases[i].name);
        return 0;
    }
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests(argv[0], cases, count, NULL, NULL);
}
