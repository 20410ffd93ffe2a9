/* A reference must be normalised, and its draws must have its density; F rests on both. */
#include "criteria/importance.h"
#include "sample/reference/adaptation.h"
#include "sample/reference/fit.h"
#include "sample/reference/path.h"
#include "support/check.h"
#include "support/gammas.h"

static double CENTRE[] = {0.3, -0.2}, LOWER[] = {0.9, 0, 0.4, 0.7}, DIAGONAL[] = {0.9, 0.7};
static double ROTATION[] = {0.8, 0.6, -0.6, 0.8}, OFFSETS[] = {0.2}, SLOPES[] = {0, 0.25};
static tk_reference_term TERMS[] = {{1, 0.5}, {1, -0.2}};
static tk_conditional CONDITIONALS[] = {{1, 0.1, -0.2, 1.2, 0.3, 0, 0, NULL},
                                        {0, -0.1, 0.1, 0.95, -0.2, 1, 1, TERMS}};

/* The bits of `parts` switch on a dense L, a funnel and the conditionals. */
static tk_reference reference_with(unsigned parts)
{
    return (tk_reference){.dim = 2,
                          .centre = CENTRE,
                          .lower = parts & 1 ? LOWER : NULL,
                          .diagonal = DIAGONAL,
                          .funnel = {parts & 2 ? 1 : 0, ROTATION, OFFSETS, SLOPES},
                          .conditionals = parts & 4 ? CONDITIONALS : NULL};
}

TEST(its_gradient_matches_finite_differences)
{
    for (unsigned parts = 0; parts < 8; parts++) {
        tk_arena arena = {0};
        const tk_reference reference = reference_with(parts);
        tk_reference_work work = tk_reference_work_new(&reference, &arena);
        double w[] = {1.1, -0.9}, gradient[2];
        tk_reference_log_density(&reference, &work, w, gradient);
        for (size_t i = 0; i < 2; i++) {
            w[i] += 1e-5;
            const double above = tk_reference_log_density(&reference, &work, w, NULL);
            w[i] -= 2e-5;
            assert_close(gradient[i],
                         (above - tk_reference_log_density(&reference, &work, w, NULL)) / 2e-5,
                         1e-7);
            w[i] += 1e-5;
        }
        tk_arena_free(&arena);
    }
}

/* The function is 2 w_0 - 3 w_1. */
TEST(a_gradient_is_pulled_back_to_the_normal_coordinates)
{
    for (unsigned k = 0; k < 4; k++) {
        tk_arena arena = {0};
        const tk_reference reference = reference_with((k & 1) | (k & 2) << 1);
        tk_reference_work work = tk_reference_work_new(&reference, &arena);
        double z[] = {0.7, -1.2}, w[2], below[2], in_w[] = {2, -3}, in_z[2];
        tk_reference_point(&reference, &work, z, w);
        tk_reference_log_density(&reference, &work, w, NULL);
        assert_near(tk_reference_normal(&reference, &work)[1], z[1], 1e-12);
        tk_reference_pull_back(&reference, &work, in_w, in_z);
        for (size_t i = 0; i < 2; i++) {
            z[i] += 1e-5;
            tk_reference_point(&reference, &work, z, w);
            z[i] -= 2e-5;
            tk_reference_point(&reference, &work, z, below);
            z[i] += 1e-5;
            assert_close(in_z[i], (2 * (w[0] - below[0]) - 3 * (w[1] - below[1])) / 2e-5, 1e-7);
        }
        tk_arena_free(&arena);
    }
}

static int quadrant_of(const double *w)
{
    return (w[0] > 0) + 2 * (w[1] > 0);
}

TEST(its_draws_fall_where_its_density_has_mass_slow)
{
    enum { SIDE = 1200, DRAWS = 100000 };
    const double step = 28.0 / SIDE;
    for (unsigned parts = 0; parts < 16; parts++) {
        tk_arena arena = {0};
        tk_random random = tk_random_seed(parts);
        tk_reference reference = reference_with(parts);
        reference.wide_share = parts & 8 ? 0.3 : 0;
        tk_reference_work work = tk_reference_work_new(&reference, &arena);
        double mass[4] = {0}, seen[4] = {0}, w[2];
        for (int i = -SIDE / 2; i < SIDE / 2; i++)
            for (int j = -SIDE / 2; j < SIDE / 2; j++) {
                const double s = (i + 0.5) * step, t = (j + 0.5) * step;
                w[0] = sinh(s), w[1] = sinh(t);
                mass[quadrant_of(w)] += exp(tk_reference_log_density(&reference, &work, w, NULL)) *
                                        cosh(s) * cosh(t) * step * step;
            }
        for (int s = 0; s < DRAWS; s++) {
            tk_reference_draw(&reference, &work, &random, w);
            seen[quadrant_of(w)] += 1.0 / DRAWS;
        }
        assert_near(mass[0] + mass[1] + mass[2] + mass[3], 1, 1e-5);
        for (size_t q = 0; q < 4; q++)
            assert_near(seen[q], mass[q], 4 * sqrt(mass[q] * (1 - mass[q]) / DRAWS));
        tk_arena_free(&arena);
    }
}

/* w_0 ~ N(0, 1) and the others N(w_0, exp(w_0)). No normal density is within 2 nats of that. */
TEST(a_fit_finds_a_hierarchy)
{
    enum { DIM = 21, DRAWS = 4000 };
    tk_arena arena = {0};
    tk_random random = tk_random_seed(1);
    double *w = TK_NEW(&arena, double, 2 * (size_t)DRAWS * DIM),
           *log_densities = TK_NEW(&arena, double, 2 * (size_t)DRAWS);
    for (size_t s = 0; s < 2 * (size_t)DRAWS; s++)
        for (size_t i = 0; i < DIM; i++) {
            const double z = tk_random_normal(&random), top = i > 0 ? w[s * DIM] : 0;
            w[s * DIM + i] = top + exp(top / 2) * z;
            log_densities[s] -= (z * z + top + log(2 * acos(-1))) / 2;
        }
    tk_reference reference;
    tokui_error err;
    assert_ok(tk_reference_fit(&(tk_weighted_draws){DRAWS, DIM, w, NULL, DRAWS, false}, NULL, NULL,
                               &arena, &reference, &err),
              err);
    tk_reference_work work = tk_reference_work_new(&reference, &arena);
    double divergence = 0;
    for (size_t s = DRAWS; s < 2 * (size_t)DRAWS; s++)
        divergence +=
            (log_densities[s] - tk_reference_log_density(&reference, &work, w + s * DIM, NULL)) /
            DRAWS;
    assert_true(divergence > 0 && divergence < 0.3);
    tk_arena_free(&arena);
}

enum { REPEATS = 60 };

static void assert_standard(const double *z)
{
    double mean = 0, square = 0;
    for (int r = 0; r < REPEATS; r++) {
        mean += z[r] / REPEATS;
        square += z[r] * z[r] / REPEATS;
    }
    assert_near(mean, 0, 4 / sqrt(REPEATS));
    assert_near(square, 1, 4 * sqrt(2.0 / REPEATS));
}

TEST(an_adapted_reference_gives_the_free_energy_slow)
{
    const gammas model = gammas_of(6, 1);
    double z[REPEATS];
    for (size_t r = 0; r < REPEATS; r++) {
        tk_arena arena = {0};
        const tk_random random = tk_random_seed(r);
        tk_mode mode;
        tk_adapted adapted = {0};
        tokui_error err;
        assert_ok(tk_mode_find(&model.base, 1, NULL, NULL, &arena, &mode, &err), err);
        assert_near(mode.w[0], log((SHAPE + 1) / (1 + EXPOSURE)), 1e-2);
        assert_ok(tk_reference_adapt(&model.base, 1, &mode, &random, NULL, &arena, &adapted, &err),
                  err);
        tk_proposals drawn = {.model = &model.base,
                              .beta = 1,
                              .reference = {1, &adapted.reference, NULL},
                              .random = tk_random_seed(REPEATS + r)};
        assert_ok(tk_proposals_extend(&drawn, 2000, 2000, NULL, &err), err);
        const tk_estimate found = tk_importance_free_energy(drawn.log_ratios, drawn.count);
        z[r] = (found.value - gammas_free_energy(&model)) / found.mcse;
        tk_arena_free(&drawn.arena);
        tk_arena_free(&arena);
    }
    assert_standard(z);
}

TEST(a_path_from_a_poor_reference_gives_the_free_energy_slow)
{
    enum { DIM = 20 };
    const gammas model = gammas_of(DIM, 5);
    double centre[DIM] = {0}, diagonal[DIM], z[REPEATS];
    for (size_t i = 0; i < DIM; i++)
        diagonal[i] = 0.7;
    const tk_reference reference = {.dim = DIM, .centre = centre, .diagonal = diagonal};
    for (size_t r = 0; r < REPEATS; r++) {
        const tk_plan plan = {.random = tk_random_seed(r),
                              .wanted = TK_WANT_EVIDENCE,
                              .beta = 1,
                              .wbic_beta = NAN,
                              .chains = 4,
                              .warmup = 100,
                              .draws = 200,
                              .max_draws = 10000,
                              .max_moves = 100000,
                              .max_depth = 8,
                              .lower_depth = 8,
                              .plain_depth = 8,
                              .acceptance = 0.8,
                              .precision = 0.15};
        tk_run run = {0};
        tk_path path = {0};
        tokui_error err;
        assert_ok(tk_run_start(&model.base, &plan, NULL, NULL, &run, &err), err);
        assert_ok(tk_path_sample(&run, &reference, NULL, &path, &err), err);
        assert_true(path.count > 0 && path.free_energy.mcse <= plan.precision);
        z[r] = (path.free_energy.value - gammas_free_energy(&model)) / path.free_energy.mcse;
        tk_path_free(&path);
        tk_run_free(&run);
    }
    assert_standard(z);
}

TEST_MAIN(CASE(its_gradient_matches_finite_differences),
          CASE(a_gradient_is_pulled_back_to_the_normal_coordinates),
          CASE(its_draws_fall_where_its_density_has_mass_slow), CASE(a_fit_finds_a_hierarchy),
          CASE(an_adapted_reference_gives_the_free_energy_slow),
          CASE(a_path_from_a_poor_reference_gives_the_free_energy_slow))
