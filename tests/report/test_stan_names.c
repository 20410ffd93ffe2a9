/* Outputs as the columns of a Stan CSV file. */
#include "report/stan_names.h"
#include "support/check.h"

enum { MAX_NAMES = 16 };

/* The names end at a NULL. The columns are in the file's order, each with the output it holds. */
static void check(const char *const *names, const char *const *columns, const size_t *outputs)
{
    size_t count = 0;
    while (names[count])
        count++;
    tk_arena arena = {0};
    const tk_stan_column *got = tk_stan_columns(names, count, &arena);
    assert_false(arena.failed);
    for (size_t c = 0; c < count; c++) {
        assert_string_equal(got[c].name, columns[c]);
        assert_int_equal(got[c].output, outputs[c]);
    }
    tk_arena_free(&arena);
}

#define LIST(...) ((const char *[MAX_NAMES]){__VA_ARGS__})
#define OUTPUTS(...) ((size_t[MAX_NAMES]){__VA_ARGS__})

TEST(the_first_axis_runs_fastest)
{
    const char *const *matrix = LIST("A.1.1", "A.2.1", "A.1.2", "A.2.2");
    check(LIST("A[1,1]", "A[1,2]", "A[2,1]", "A[2,2]"), matrix, OUTPUTS(0, 2, 1, 3));
    check(LIST("A[x,1]", "A[z,1]", "A[x,2]", "A[z,2]"), matrix, OUTPUTS(0, 1, 2, 3));
    check(LIST("z[0,0,0]", "z[0,0,1]", "z[1,0,0]", "z[1,0,1]", "s"),
          LIST("z.1.1.1", "z.2.1.1", "z.1.1.2", "z.2.1.2", "s"), OUTPUTS(0, 2, 1, 3, 4));
}

TEST(a_comma_within_a_level_makes_no_axis)
{
    check(LIST("t[Paris, TX]", "t[Paris, FR]", "t[Rome, IT]", "t[Oslo, NO]"),
          LIST("t.1", "t.2", "t.3", "t.4"), OUTPUTS(0, 1, 2, 3));
    const char *const *matrix = LIST("u.1.1", "u.2.1", "u.1.2", "u.2.2");
    check(LIST("u[a,b,1]", "u[a,b,2]", "u[c,1]", "u[c,2]"), matrix, OUTPUTS(0, 2, 1, 3));
    check(LIST("u[1,a,b]", "u[1,c]", "u[2,a,b]", "u[2,c]"), matrix, OUTPUTS(0, 2, 1, 3));
}

TEST(scattered_elements_are_one_variable)
{
    check(LIST("a[1]", "b[1]", "a[2]", "b[2]"), LIST("a.1", "a.2", "b.1", "b.2"),
          OUTPUTS(0, 2, 1, 3));
}

TEST_MAIN(CASE(the_first_axis_runs_fastest), CASE(a_comma_within_a_level_makes_no_axis),
          CASE(scattered_elements_are_one_variable))
