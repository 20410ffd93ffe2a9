/* What every family owes the model interface, on each instruction set. */
#include <string.h>

#include "model/family.h"
#include "route/route.h"
#include "support/check.h"

enum { ROWS = 203, MAX_DIM = 80 };

static const char *const SPECS[] = {"mixture(a, k=3, alpha=0.7)",
                                    "mixture(a, k=2, sd=0.8)",
                                    "mixture(count, k=2)",
                                    "mixture(a + b + c, k=2)",
                                    "mixture(a + b, k=3, covariance=diagonal, shape=2)",
                                    "mixture(a + b, k=2, sd=1.5)",
                                    "mixture(count + hits, k=3, family=poisson)",
                                    "mixture(hits, k=2, family=binomial, trials=tries)",
                                    "latent_class(flag + site + hits, k=2, shape=1.5)",
                                    "hmm(count, states=3, family=poisson)",
                                    "hmm(a + b, states=2, initial=uniform)",
                                    "mixture(a + b + c, k=2, equal=true)",
                                    "mixture(a + b, k=3, covariance=spherical)",
                                    "mixture(a + b, k=2, covariance=spherical, equal=true)",
                                    "mixture(a + d, k=2, covariance=diagonal, equal=true)",
                                    "mixture(a + d + e, k=2)",
                                    "mixture(a + d ~ b + site, k=2)",
                                    "mixture(a + flag, k=2, categorical=flag)",
                                    "hmm(d + e, states=2, sequence=site, initial=free)",
                                    "hmm(hits, states=2, family=categorical)",
                                    "polynomial(a ~ b, degree=3)",
                                    "linear(a ~ b + site)",
                                    "linear(a ~ b + site, prior_sd=2)",
                                    "logistic(flag ~ a + site)",
                                    "poisson(count ~ a + b)",
                                    "network(a + c ~ b + site, hidden=2)",
                                    "network(a ~ b, hidden=3, bias=false, noise_sd=1, prior_sd=1)",
                                    "reduced_rank(a + b + c ~ count + site, rank=2)",
                                    "reduced_rank(a + b ~ c, rank=2, noise_sd=2, intercept=false)",
                                    "factor(a + b + c + count, k=2)",
                                    "factor(a + b + d + e, k=2)",
                                    "factor(a + b + c, k=1, intercept=false)"};

static tokui_table *make_table(size_t rows)
{
    static const char *const NAMES[] = {"a", "b", "c", "count", "tries", "hits", "flag", "d", "e"};
    double *values = test_malloc(COUNT(NAMES) * rows * sizeof *values);
    const char **sites = test_malloc(rows * sizeof *sites);
    tk_random random = tk_random_seed(5);
    for (size_t i = 0; i < rows; i++) {
        for (size_t c = 0; c < 3; c++)
            values[c * rows + i] = (double)(c + 2 * (i % 2)) + tk_random_normal(&random);
        values[3 * rows + i] = (double)tk_random_index(&random, 9);
        values[4 * rows + i] = (double)(3 + i % 3);
        values[5 * rows + i] = (double)tk_random_index(&random, 4);
        values[6 * rows + i] = (double)tk_random_index(&random, 2);
        for (size_t c = 7; c < 9; c++) /* with missing cells, in some rows both */
            values[c * rows + i] = i % c == 1 ? NAN : values[i] + sin((double)(c * i * i));
        sites[i] = (const char *[]){"north", "east", "south"}[tk_random_index(&random, 3)];
    }
    tokui_table *table = NULL;
    tokui_error err;
    assert_ok(tokui_table_new("test", rows, &table, &err), err);
    for (size_t c = 0; c < COUNT(NAMES); c++)
        assert_ok(tokui_table_add_numbers(table, NAMES[c], values + c * rows, &err), err);
    assert_ok(tokui_table_add_text(table, "site", sites, &err), err);
    test_free(values);
    test_free(sites);
    return table;
}

typedef struct subject {
    tk_arena arena;
    const tokui_table *table;
    tk_model *model;
    void *work;
    tk_random random;
    double w[MAX_DIM];
} subject;

static subject subject_of(const tokui_table *table, const char *text)
{
    subject self = {.table = table, .random = tk_random_seed(11)};
    tk_spec_list list = {0};
    const tk_family *family = NULL;
    const tk_frame frame = tk_frame_whole(table);
    tk_columns columns;
    tokui_error err;
    print_message("%s\n", text);
    assert_ok(tk_spec_expand(text, &self.arena, &list, &err), err);
    assert_ok(tk_family_find(list.specs, &family, &err), err);
    assert_ok(family->columns(list.specs, table, &self.arena, &columns, &err), err);
    assert_ok(family->build(list.specs, &columns, &frame, &self.model, &err), err);
    assert_in_range(self.model->dim, 1, MAX_DIM);
    self.work = self.model->type->work_new(self.model, &self.arena);
    for (size_t i = 0; i < self.model->dim; i++)
        self.w[i] = 0.5 * tk_random_normal(&self.random);
    return self;
}

static void release(subject *self)
{
    tk_model_free(self->model);
    tk_arena_free(&self->arena);
}

static void for_each_family(void (*check)(subject *))
{
    tokui_table *table = make_table(ROWS);
    for (size_t s = 0; s < COUNT(SPECS); s++) {
        subject self = subject_of(table, SPECS[s]);
        check(&self);
        release(&self);
    }
    tokui_table_free(table);
}

static double density_at(subject *self, tk_powers powers, double *gradient)
{
    tk_density density;
    assert_true(
        self->model->type->evaluate(self->model, self->work, self->w, powers, &density, gradient));
    return powers.prior * density.log_prior + powers.likelihood * density.log_lik;
}

static void check_gradient(subject *self)
{
    const tk_powers powers = {0.8, 0.3};
    double gradient[MAX_DIM];
    density_at(self, powers, gradient);
    for (size_t i = 0; i < self->model->dim; i++) {
        const double kept = self->w[i], h = 1e-5;
        self->w[i] = kept + h;
        const double above = density_at(self, powers, NULL);
        self->w[i] = kept - h;
        assert_close(gradient[i], (above - density_at(self, powers, NULL)) / (2 * h), 2e-6);
        self->w[i] = kept;
    }
}

/* A block of rows must give what the whole does, even in a series, where it sees only a margin. */
static void check_pointwise(subject *self)
{
    const tk_model *model = self->model;
    double whole[ROWS], block[21], sum = 0;
    assert_true(model->type->pointwise(model, self->work, self->w, 0, ROWS, whole));
    assert_true(model->type->pointwise(model, self->work, self->w, 96, COUNT(block), block));
    for (size_t i = 0; i < COUNT(block); i++)
        assert_close(block[i], whole[96 + i], 1e-11);
    for (size_t i = 0; i < ROWS; i++)
        sum += whole[i];
    if (!model->is_series)
        assert_close(sum, density_at(self, (tk_powers){0, 1}, NULL), 1e-11);
}

static void check_twin(subject *self)
{
    subject twin = {.random = self->random};
    tokui_error err;
    if (!self->model->type->latent.identify)
        return;
    assert_ok(self->model->type->latent.identify(self->model, self->w, &twin.model, &err), err);
    twin.work = twin.model->type->work_new(twin.model, &twin.arena);
    memcpy(twin.w, twin.model->start, twin.model->dim * sizeof *twin.w);
    assert_close(density_at(&twin, (tk_powers){0, 1}, NULL),
                 density_at(self, (tk_powers){0, 1}, NULL), 1e-11);
    check_gradient(&twin);
    release(&twin);
}

TEST(gradients_and_pointwise_terms_match_the_density_on_every_instruction_set)
{
    for (tk_isa isa = TK_ISA_PORTABLE; isa <= TK_ISA_AVX512; isa++) {
        setenv("TOKUI_SIMD", (const char *[]){"portable", "avx2", "avx512"}[isa], 1);
        if (tk_isa_best() != isa)
            break;
        for_each_family(check_gradient);
        for_each_family(check_pointwise);
        for_each_family(check_twin);
    }
    unsetenv("TOKUI_SIMD");
}

static void check_rebinding(subject *self)
{
    static const size_t SOME[] = {150, 3, 77};
    const tk_model *model = self->model;
    double whole[ROWS], part[COUNT(SOME)];
    tk_model *rebound = NULL;
    tokui_error err;
    if (model->is_series)
        return;
    assert_ok(model->type->rebind(model, &(tk_frame){self->table, SOME, 3}, true, &rebound, &err),
              err);
    assert_true(model->type->pointwise(model, self->work, self->w, 0, ROWS, whole));
    assert_true(model->type->pointwise(rebound, model->type->work_new(rebound, &self->arena),
                                       self->w, 0, 3, part));
    for (size_t i = 0; i < COUNT(SOME); i++)
        assert_close(part[i], whole[SOME[i]], 1e-12);
    tk_model_free(rebound);
}

TEST(other_rows_keep_the_scaling_and_the_levels)
{
    for_each_family(check_rebinding);
}

/* Stein's identity: under the prior, f' + f (log prior)' has mean zero for a bounded f. */
static void check_prior_draws(subject *self)
{
    enum { DRAWS = 3000 };
    double gradient[MAX_DIM], sum[MAX_DIM] = {0}, squares[MAX_DIM] = {0};
    for (int draw = 0; draw < DRAWS; draw++) {
        self->model->type->draw_prior(self->model, self->work, &self->random, self->w);
        density_at(self, (tk_powers){1, 0}, gradient);
        for (size_t i = 0; i < self->model->dim; i++) {
            const double f = tanh(self->w[i] / 2), term = (1 - f * f) / 2 + f * gradient[i];
            sum[i] += term;
            squares[i] += term * term;
        }
    }
    for (size_t i = 0; i < self->model->dim; i++)
        assert_near(sum[i], 0, 4.5 * sqrt(squares[i])); /* some 450 coordinates in all */
}

TEST(prior_draws_follow_the_prior_density_slow)
{
    for_each_family(check_prior_draws);
}

/* Data drawn at w give the likelihood's gradient there a mean of zero. */
static void check_responses(subject *self)
{
    enum { SETS = 60 };
    const tk_model *model = self->model;
    double responses[4 * ROWS], means[4 * ROWS], gradient[MAX_DIM], residual = 0, spread = 0;
    double sum[MAX_DIM] = {0}, squares[MAX_DIM] = {0};
    for (int set = 0; set < SETS; set++) {
        model->type->draw_responses(model, self->work, self->w, &self->random, responses, means);
        tokui_table *table = make_table(ROWS);
        for (size_t r = 0, c = 0; r < model->response_count; r++) {
            assert_int_equal(tk_table_find(table, model->response_names[r], &c, NULL), TOKUI_OK);
            if (!table->columns[c].numbers) { /* words cannot be put back */
                tokui_table_free(table);
                return;
            }
            for (size_t i = 0; i < ROWS; i++) {
                table->columns[c].numbers[i] =
                    table->columns[c].numbers[i] * 0 + responses[r * ROWS + i]; /* NaN stays */
                residual += responses[r * ROWS + i] - means[r * ROWS + i];
                spread += pow(responses[r * ROWS + i] - means[r * ROWS + i], 2);
            }
        }
        const tk_frame frame = tk_frame_whole(table);
        tk_model *drawn = NULL;
        tk_density density;
        tokui_error err;
        assert_ok(model->type->rebind(model, &frame, true, &drawn, &err), err);
        assert_true(model->type->evaluate(drawn, model->type->work_new(drawn, &self->arena),
                                          self->w, (tk_powers){0, 1}, &density, gradient));
        for (size_t i = 0; i < model->dim; i++) {
            sum[i] += gradient[i];
            squares[i] += gradient[i] * gradient[i];
        }
        tk_model_free(drawn);
        tokui_table_free(table);
    }
    for (size_t i = 0; i < model->dim; i++)
        assert_near(sum[i], 0, 4.5 * sqrt(squares[i]));
    assert_near(residual, 0, 4.5 * sqrt((double)model->response_count * spread));
}

TEST(drawn_responses_follow_the_likelihood_slow)
{
    for_each_family(check_responses);
}

TEST(the_surrogate_is_within_a_fraction_of_a_nat_of_a_large_mixture)
{
    tokui_table *table = make_table(20000);
    subject self = subject_of(table, "mixture(a, k=3)");
    const tk_model *surrogate = self.model->proposal_surrogate;
    tk_density rough;
    assert_non_null(surrogate);
    assert_true(
        surrogate->type->evaluate(surrogate, self.work, self.w, (tk_powers){1, 1}, &rough, NULL));
    assert_near(rough.log_lik, density_at(&self, (tk_powers){0, 1}, NULL), 0.05);
    const tk_model *fine = self.model->approximation;
    assert_true(fine->type->evaluate(fine, self.work, self.w, (tk_powers){1, 1}, &rough, NULL));
    assert_near(rough.log_lik, density_at(&self, (tk_powers){0, 1}, NULL), 1e-4);
    release(&self);
    tokui_table_free(table);
}

/* Here the approximation is a model of other data, so the run must notice and start over. */
TEST(an_approximation_that_differs_is_dropped)
{
    tokui_table *table = make_table(30), *other = make_table(31);
    subject self = subject_of(table, "mixture(a, k=1)"),
            wrong = subject_of(other, "mixture(a, k=1)");
    const tk_plan plan = {.random = self.random,
                          .beta = 1,
                          .wbic_beta = NAN,
                          .chains = 1,
                          .warmup = 20,
                          .draws = 20,
                          .max_draws = 20,
                          .max_depth = 3,
                          .acceptance = 0.8,
                          .precision = 0.1};
    tk_inference run = {0};
    tokui_error err;
    self.model->proposal_surrogate = self.model->approximation = wrong.model;
    assert_ok(tk_sample_ladder(self.model, &plan, NULL, &run, &err), err);
    memcpy(self.w, run.draws.w, self.model->dim * sizeof *self.w);
    assert_near(run.draws.records[0].density.log_lik, density_at(&self, (tk_powers){0, 1}, NULL),
                0);
    tk_arena_free(&run.arena);
    release(&self);
    release(&wrong);
    tokui_table_free(table);
    tokui_table_free(other);
}

TEST_MAIN(CASE(gradients_and_pointwise_terms_match_the_density_on_every_instruction_set),
          CASE(other_rows_keep_the_scaling_and_the_levels),
          CASE(prior_draws_follow_the_prior_density_slow),
          CASE(drawn_responses_follow_the_likelihood_slow),
          CASE(the_surrogate_is_within_a_fraction_of_a_nat_of_a_large_mixture),
          CASE(an_approximation_that_differs_is_dropped))
