/* A trial draws n rows and a test set from the truth, and fits each candidate. Beside the usual
 * criteria it records, from t = n K(w) on the test set and n K_n(w) on the data,
 *   xi = (t - n K_n(w)) / sqrt(t),
 * for the renormalised posterior (Watanabe 2009). At beta other than 1, W = T + beta V and
 * nu = beta n V / 2, for the mean variance V of a row's log-likelihood. */
#include "study/simulate/trial.h"

#include <math.h>

#include "base/special.h"
#include "route/maximum.h"
#include "study/assessment/criteria.h"
#include "study/sbic/nested.h"
#include "study/setup/candidates.h"
#include "study/simulate/held_out.h"
#include "study/simulate/training.h"

enum { DATA_STREAM, TEST_STREAM, SAMPLER_STREAM };

/* With k test rows for each fitted one, they add 2 / k to the variance of G over data sets. */
enum { TEST_ROWS_EACH = 20, MIN_TEST_ROWS = 2000, MAX_TEST_ROWS = 1000000 };

/* The defaults of a fit. Beside a closed form, the draws serve only the renormalised posterior. */
enum { CHAINS = 2, WARMUP = 250, DRAWS = 500, EXACT_WARMUP = 150, EXACT_DRAWS = 100 };
static const double PRECISION = 0.5;

typedef struct trial {
    const tk_trial_setup *setup;
    size_t size, n, repeat;
    tk_sample data, test;
    tk_study study; /* the models and their criteria, kept for sBIC */
} trial;

/* One candidate's fit. */
typedef struct fit {
    const tk_model *model;
    tk_plan plan;
    tk_pool pool;
    tk_inference inference;
    tk_model_result *criteria;
    tk_baseline on_data, on_test;
    tk_training training;
    tk_held_out held_out;
} fit;

static tk_random stream_of(const tk_random *root, size_t n, size_t repeat, uint64_t purpose)
{
    const tk_random of_size = tk_random_child(root, n), own = tk_random_child(&of_size, repeat);
    return tk_random_child(&own, purpose);
}

tokui_status tk_trial_data(const tk_trial_setup *setup, size_t n, size_t repeat, tk_sample *data,
                           tokui_error *err)
{
    const tk_random root = tk_random_seed(setup->settings.options.seed);
    return tk_sample_draw(&setup->truth, n, n, stream_of(&root, n, repeat, DATA_STREAM), data, err);
}

/* A fit is shorter than one of `compare`, as the mean over the repeats averages its noise too. */
static tk_plan plan_of(const trial *self, const tk_model *model, const char *name, bool exact)
{
    tk_settings settings = self->setup->settings;
    tokui_options *options = &settings.options;
    /* At another beta the ladder gives no criterion, and can only help the chains to mix. */
    const tokui_ladder ladder = self->setup->experiment.ladder;
    const bool temper =
        !exact && (options->beta == 1 ? ladder != TOKUI_LADDER_OFF : ladder == TOKUI_LADDER_ON);
    const size_t effort = settings.sampler == TK_LANGEVIN ? TK_LANGEVIN_EFFORT : 1;
    options->chains = options->chains ? options->chains : CHAINS;
    options->iterations =
        options->iterations ? options->iterations : effort * (exact ? EXACT_DRAWS : DRAWS);
    options->warmup =
        options->warmup || temper ? options->warmup : effort * (exact ? EXACT_WARMUP : WARMUP);
    options->budget = options->budget || options->precision > 0
                          ? options->budget
                          : (exact ? 1 : 2) * options->iterations;
    options->precision = options->precision > 0 ? options->precision : PRECISION;
    tk_plan plan = tk_plan_for(&settings, model, name, temper);
    plan.random = stream_of(&plan.random, self->n, self->repeat, SAMPLER_STREAM);
    plan.wanted |= TK_WANT_DRAWS;
    plan.beta = options->beta;
    if (plan.beta != 1) {
        plan.wanted = TK_WANT_DRAWS;
        plan.wbic_beta = plan.beta;
    }
    /* The theory that is put to the test is of the model as it is written. */
    plan.routes &= ~(unsigned)TK_ROUTE_INTEGRATED;
    return plan;
}

/* Chains that disagree get one longer try, unless the user has chosen their length. */
static tokui_status sample(const trial *self, fit *own, tokui_error *err)
{
    const tokui_options *asked = &self->setup->settings.options;
    TK_TRY(tk_infer(own->model, &own->plan, &own->pool, &own->inference, err));
    if (!(own->inference.convergence.rhat > TK_UNMIXED_RHAT) || asked->iterations ||
        asked->budget || asked->precision > 0)
        return TOKUI_OK;
    tk_arena_free(&own->inference.arena);
    own->inference = (tk_inference){0};
    own->plan.warmup *= 2;
    own->plan.max_draws *= 4;
    own->plan.draws = own->plan.max_draws;
    return tk_infer(own->model, &own->plan, &own->pool, &own->inference, err);
}

static tokui_status find_baselines(const trial *self, size_t index, tk_arena *arena, fit *own,
                                   tokui_error *err)
{
    const tk_best *best = tk_best_of(self->setup, index, self->size);
    TK_TRY(tk_baseline_of(best, &self->data, false, arena, &own->on_data, err));
    return tk_baseline_of(best, &self->test, true, arena, &own->on_test, err);
}

static tokui_status assess(const trial *self, size_t index, fit *own, tokui_error *err)
{
    const tk_subject *subject = &self->setup->subjects.items[1 + index];
    own->model = self->study.models[index];
    const bool exact = tk_fits_exactly(self->setup, own->model);
    tk_inference *inference = &own->inference;
    own->plan = plan_of(self, own->model, subject->spec->text, exact);
    tk_pool_part(self->setup->pool, 0, &own->pool);
    TK_TRY(sample(self, own, err));
    if (exact)
        inference->convergence = (tk_convergence){NAN, NAN, NAN};
    if (!inference->max_log_lik.applies)
        TK_TRY(tk_infer_maximum(&own->plan.random, &own->pool, inference, &(const double *){NULL},
                                err));
    TK_TRY(tk_pool_poll(&own->pool, err));
    TK_TRY(tk_assess(own->model, &own->plan, inference, &own->pool, own->criteria, err));
    TK_TRY(find_baselines(self, index, &inference->arena, own, err));
    TK_TRY(tk_training_of(&inference->draws, &own->pool, &own->on_data, &own->training, err));
    TK_TRY(tk_held_out_of(&inference->draws, &own->pool, &self->test, &own->on_test, exact,
                          &own->held_out, err));
    return own->criteria->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

static double mcse_of(const tk_model_result *criteria, tk_quantity quantity)
{
    return criteria->entries[quantity].applies ? criteria->entries[quantity].estimate.mcse : NAN;
}

static double loss_of(const tk_scored *scored, const tk_scored *less, size_t rows)
{
    double loss = 0;
    for (size_t i = 0; i < rows; i++)
        loss -= (scored->log_density[i] - (less ? less->log_density[i] : 0)) / (double)rows;
    return loss;
}

/* Against the truth. */
static void record_criteria(const trial *self, const fit *own, double *of)
{
    const tk_model_result *criteria = own->criteria;
    const double n = (double)self->n, total = -self->data.truth.log_lik;
    const double each = loss_of(&self->data.truth, NULL, self->n);
    of[TK_G_ERROR] = own->held_out.truth_error.value;
    of[TK_T_ERROR] = tk_result_value(criteria, TK_TRAINING_LOSS) - each;
    of[TK_C_ERROR] = tk_result_value(criteria, TK_CV_LOSS) - each;
    of[TK_W_ERROR] = tk_result_value(criteria, TK_WAIC_LOSS) - each;
    of[TK_LOO_ERROR] = -tk_result_value(criteria, TK_ELPD_LOO) / n - each;
    of[TK_F_EXCESS] = tk_result_value(criteria, TK_FREE_ENERGY) - total;
    of[TK_WBIC_EXCESS] = tk_result_value(criteria, TK_WBIC) - total;
    of[TK_BIC_EXCESS] = tk_result_value(criteria, TK_BIC) - total;
    of[TK_AIC_EXCESS] = tk_result_value(criteria, TK_AIC) - total;
    of[TK_LEAST_EXCESS] = -tk_result_value(criteria, TK_MAX_LOG_LIK) - total;
    of[TK_NU] = tk_result_value(criteria, TK_NU_HAT);
    of[TK_LAMBDA_OF_VARIANCE] = tk_result_value(criteria, TK_LAMBDA_HAT);
    of[TK_G_MCSE] =
        (tk_shares_baseline(self->setup->result) ? own->held_out.truth_error : own->held_out.error)
            .mcse;
    of[TK_C_MCSE] = mcse_of(criteria, TK_CV_LOSS);
    of[TK_F_MCSE] = mcse_of(criteria, TK_FREE_ENERGY);
    of[TK_WORST_RHAT] = tk_result_value(criteria, TK_RHAT);
    of[TK_WORST_PARETO_K] = tk_result_value(criteria, TK_MAX_PARETO_K);
    const double beta = own->plan.beta;
    if (beta == 1)
        return;
    of[TK_T_ERROR] = own->training.loss - each;
    of[TK_C_ERROR] = own->training.cv_loss - each;
    of[TK_W_ERROR] = of[TK_T_ERROR] + beta * own->training.variance;
    of[TK_NU] = beta * n * own->training.variance / 2;
}

/* The renormalised posterior and the cumulant functions. */
static void record_against_best(const trial *self, const fit *own, double *of)
{
    const tk_draws *draws = &own->inference.draws;
    const tk_held_out *held_out = &own->held_out;
    const double n = (double)self->n, best = own->on_data.scored.log_lik;
    of[TK_APPROXIMATION] =
        own->on_test.is_truth ? 0 : held_out->truth_error.value - held_out->error.value;
    of[TK_APPROXIMATION_ON_DATA] = loss_of(&own->on_data.scored, &self->data.truth, self->n);
    double on_data = 0;
    for (size_t s = 0; s < tk_draws_count(draws); s++)
        on_data += (best - draws->records[s].density.log_lik) / (double)tk_draws_count(draws);
    of[TK_MEAN_T] = n * held_out->mean;
    of[TK_MEAN_ROOT_T_XI] = of[TK_MEAN_T] - on_data;
    of[TK_FLUCTUATION] = n * held_out->variance;
    for (size_t a = 0; a < TK_ALPHAS; a++) {
        of[TK_G_CUMULANTS + a] = held_out->cumulants[a];
        of[TK_T_CUMULANTS + a] = own->training.cumulants[a];
    }
    of[TK_G_CUMULANTS + TK_ALPHA_ONE] = held_out->error.value;
    of[TK_T_CUMULANTS + TK_ALPHA_ONE] = of[TK_T_ERROR] - of[TK_APPROXIMATION_ON_DATA];
    for (size_t k = 0; k < TK_KEPT_DRAWS; k++) {
        const double t = of[TK_T_DRAWS + k] = n * held_out->divergences[k];
        const double loss = best - draws->records[tk_kept_draw(draws, k)].density.log_lik;
        of[TK_XI_DRAWS + k] = t > 0 ? (t - loss) / sqrt(t) : NAN;
    }
}

static tokui_status try_candidate(const trial *self, size_t index, double *of, tokui_error *err)
{
    const tk_subject *subject = &self->setup->subjects.items[1 + index];
    fit own = {.criteria = &self->study.result->models[index]};
    const tokui_status status = assess(self, index, &own, err);
    if (status == TOKUI_OK) {
        record_criteria(self, &own, of);
        record_against_best(self, &own, of);
    }
    tk_arena_free(&own.inference.arena);
    return tk_blame_candidate(subject->spec->name, status, err);
}

static tokui_status build_candidate(const trial *self, size_t index, double *of, tokui_error *err)
{
    const tk_subject *subject = &self->setup->subjects.items[1 + index];
    self->study.candidates.items[index] =
        (tk_candidate){subject->spec, subject->family, subject->columns};
    for (tk_measure m = 0; m < TK_MEASURE_COUNT; m++)
        of[m] = NAN;
    return tk_blame_candidate(
        subject->spec->name,
        tk_subject_build(subject, self->data.table, &self->study.models[index], err), err);
}

/* A candidate that fails on these data leaves its outcome NaN, and the others go on. */
static tokui_status for_each_candidate(const trial *self, bool builds, tk_outcome *outcomes,
                                       tokui_error *first_failure, tokui_error *err)
{
    for (size_t m = self->study.count; m-- > 0;) {
        tokui_error failure = {0};
        if (!builds && !self->study.models[m])
            continue;
        const tokui_status status =
            (builds ? build_candidate : try_candidate)(self, m, outcomes[m].of, &failure);
        if (status != TOKUI_OK && status != TOKUI_EDATA && status != TOKUI_ENUMERIC)
            return tk_fail(err, status, "%s", failure.message);
        if (status != TOKUI_OK && first_failure)
            *first_failure = failure;
    }
    return TOKUI_OK;
}

static tokui_status open_study(trial *self, size_t count, tokui_error *err)
{
    tk_study *study = &self->study;
    study->models = TK_NEW(&study->arena, tk_model *, count);
    study->candidates = (tk_candidates){count, TK_NEW(&study->arena, tk_candidate, count),
                                        tk_frame_whole(self->data.table)};
    if (study->arena.failed)
        return tk_no_memory(err);
    study->count = count;
    TK_TRY(tk_result_new(TK_COMPARE, count, &study->result, err));
    study->result->n = self->n;
    return TOKUI_OK;
}

static tokui_status record_sbic(trial *self, tk_outcome *outcomes, tokui_error *err)
{
    tk_study *study = &self->study;
    for (size_t m = 0; m < study->count; m++)
        if (isnan(outcomes[m].of[TK_G_ERROR]))
            return TOKUI_OK;
    TK_TRY(tk_assess_nested(study, &self->setup->nested_files, err));
    for (size_t m = 0; m < study->count; m++)
        outcomes[m].of[TK_SBIC_EXCESS] =
            tk_result_value(&study->result->models[m], TK_SBIC) + self->data.truth.log_lik;
    return TOKUI_OK;
}

static tokui_status draw_rows(trial *self, tokui_error *err)
{
    const tk_trial_setup *setup = self->setup;
    const tk_random root = tk_random_seed(setup->settings.options.seed);
    const size_t usual = tk_max_size(MIN_TEST_ROWS, TEST_ROWS_EACH * self->n);
    const size_t rows = setup->experiment.test_rows ? setup->experiment.test_rows
                                                    : tk_min_size(usual, MAX_TEST_ROWS);
    TK_TRY(tk_trial_data(setup, self->n, self->repeat, &self->data, err));
    return tk_sample_draw(&setup->truth, rows, self->n,
                          stream_of(&root, self->n, self->repeat, TEST_STREAM), &self->test, err);
}

static void finish(const trial *self, size_t index, double *of)
{
    const tokui_simulation *result = self->setup->result;
    tk_finish_measures(result, &tk_row_of(result, index, self->size)->theory, (double)self->n, of);
}

static tokui_status run(trial *self, tk_outcome *outcomes, tokui_error *first_failure,
                        tokui_error *err)
{
    TK_TRY(draw_rows(self, err));
    TK_TRY(open_study(self, self->setup->subjects.count - 1, err));
    TK_TRY(for_each_candidate(self, true, outcomes, first_failure, err));
    TK_TRY(tk_share_pilots(self->study.models, self->study.count, err));
    TK_TRY(for_each_candidate(self, false, outcomes, first_failure, err));
    TK_TRY(record_sbic(self, outcomes, err));
    for (size_t m = 0; m < self->study.count; m++)
        finish(self, m, outcomes[m].of);
    return TOKUI_OK;
}

static trial trial_of(const tk_trial_setup *setup, size_t job)
{
    const tokui_simulation *result = setup->result;
    const size_t size = job / result->repeats;
    return (trial){setup, size, result->sizes[size], .repeat = job % result->repeats};
}

tokui_status tk_trial_run(const tk_trial_setup *setup, size_t job, tk_outcome *outcomes,
                          tokui_error *first_failure, tokui_error *err)
{
    trial self = trial_of(setup, job);
    const tokui_status status = run(&self, outcomes, first_failure, err);
    tk_study_close(&self.study, TOKUI_ECANCELLED, NULL, NULL); /* which ranks nothing */
    tk_sample_free(&self.data);
    tk_sample_free(&self.test);
    return status;
}

static tokui_status complete_fit(trial *self, size_t index, double *of, tokui_error *err)
{
    of[TK_APPROXIMATION] = of[TK_APPROXIMATION_ON_DATA] = 0;
    if (tk_best_of(self->setup, index, self->size)->containment == TK_MISSES_TRUTH) {
        fit own = {0};
        TK_TRY(tk_pool_poll(self->setup->pool, err));
        if (!self->data.table)
            TK_TRY(draw_rows(self, err));
        TK_TRY(find_baselines(self, index, &self->data.arena, &own, err));
        of[TK_APPROXIMATION] =
            loss_of(&own.on_test.scored, &self->test.truth, self->test.table->rows);
        of[TK_APPROXIMATION_ON_DATA] = loss_of(&own.on_data.scored, &self->data.truth, self->n);
    }
    const double n = (double)self->n;
    of[TK_MEAN_T] -= n * of[TK_APPROXIMATION];
    of[TK_MEAN_ROOT_T_XI] -= n * (of[TK_APPROXIMATION] - of[TK_APPROXIMATION_ON_DATA]);
    finish(self, index, of);
    return TOKUI_OK;
}

tokui_status tk_trial_complete(const tk_trial_setup *setup, size_t job, tk_outcome *outcomes,
                               tokui_error *err)
{
    trial self = trial_of(setup, job);
    tokui_status status = TOKUI_OK;
    for (size_t m = 0; m + 1 < setup->subjects.count && status == TOKUI_OK; m++)
        if (isnan(outcomes[m].of[TK_APPROXIMATION_ON_DATA]) && !isnan(outcomes[m].of[TK_G_ERROR]))
            status = complete_fit(&self, m, outcomes[m].of, err);
    tk_sample_free(&self.data);
    tk_sample_free(&self.test);
    return status;
}
