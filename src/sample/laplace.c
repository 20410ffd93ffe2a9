#include "sample/laplace.h"

#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/special.h"
#include "sample/hamiltonian.h"
#include "sample/rivals.h"

enum {
    FEWEST_ROWS = 1000,
    COSTLY_ROWS = 50000, /* from which a ladder takes minutes */
    MOST_PARAMETERS = 200,
    TRIAL_DRAWS = 256,
    FEWEST_DRAWS = 1024,
    MOST_ROUNDS = 8
};

/* Of Student's t in the proposal. */
static const double WIDE_SHARE = 0.05, FREEDOM = 4;

typedef struct weighing {
    const tk_model *model;
    const tk_laplace *laplace;
    double beta;
    tk_random random;
    void **works;
    double *points; /* one a thread */
    double *log_ratios;
} weighing;

bool tk_laplace_applies(const tk_model *model, const tk_plan *plan)
{
    const bool may_have_one_mode = model->reads_every_row && !model->has_labels && !model->improper;
    return plan->may_approximate && plan->temper && plan->beta == 1 &&
           model->dim <= MOST_PARAMETERS &&
           (model->is_log_concave ? model->n >= FEWEST_ROWS
                                  : may_have_one_mode && model->n >= COSTLY_ROWS);
}

void tk_laplace_draw(const tk_laplace *laplace, double beta, tk_random *random, double *w)
{
    const size_t dim = laplace->axes.dim;
    double precision = beta;
    if (tk_random_uniform(random) < WIDE_SHARE)
        precision *= exp(tk_random_log_gamma(random, FREEDOM / 2)) / (FREEDOM / 2);
    memcpy(w, laplace->mode, dim * sizeof *w);
    for (size_t j = 0; j < dim; j++)
        tk_add_scaled(w, tk_random_normal(random) / sqrt(precision),
                      laplace->axes.forward + j * dim, dim);
}

double tk_laplace_log_density(const tk_laplace *laplace, double beta, const double *w)
{
    const double half = (double)laplace->axes.dim / 2, shape = FREEDOM / 2;
    const double squares = beta * tk_axes_squared_distance(&laplace->axes, laplace->mode, w);
    const double parts[] = {log1p(-WIDE_SHARE) - squares / 2,
                            log(WIDE_SHARE) + tk_lgamma(shape + half) - tk_lgamma(shape) -
                                half * log(shape) - (shape + half) * log1p(squares / FREEDOM)};
    return tk_log_sum_exp(parts, 2) + half * (log(beta) - TK_LOG_2PI) - laplace->axes.log_volume;
}

static tokui_status weigh_one(void *context, size_t draw, size_t thread, tokui_error *err)
{
    const weighing *self = context;
    const tk_model *model = self->model;
    double *w = self->points + thread * tk_padded(model->dim);
    tk_random random = tk_random_child(&self->random, draw);
    tk_density density;
    tk_laplace_draw(self->laplace, self->beta, &random, w);
    if (!model->type->evaluate(model, self->works[thread], w, (tk_powers){1, 1}, &density, NULL))
        return tk_model_failed(err);
    const double ratio =
        tk_tempered(density, self->beta) - tk_laplace_log_density(self->laplace, self->beta, w);
    self->log_ratios[draw] = isnan(ratio) ? -INFINITY : ratio;
    return TOKUI_OK;
}

/* The free energy at the weighing's beta. `is_close` if half the draws are effective. */
static tokui_status weigh(weighing *self, size_t draws, tk_pool *pool, tk_estimate *energy,
                          bool *is_close, tokui_error *err)
{
    self->random = tk_random_child(&self->random, UINT64_MAX);
    TK_TRY(tk_pool_for(pool, draws, weigh_one, self, err));
    const double count = (double)draws,
                 log_mean = tk_log_sum_exp(self->log_ratios, draws) - log(count);
    /* Starts with one draw of no weight, as the far draws that make most of it are few. */
    double variance = 1 / count;
    for (size_t s = 0; s < draws; s++)
        variance += pow(expm1(self->log_ratios[s] - log_mean), 2) / (count - 1);
    *energy = (tk_estimate){-log_mean, sqrt(variance / count), NAN};
    *is_close = variance < 1;
    return TOKUI_OK;
}

static tokui_status find_mode(const tk_model *model, tk_pool *pool, tk_arena *arena,
                              tk_laplace *laplace, double *height, tokui_error *err)
{
    const tk_metric identity = tk_metric_new(model->dim, TK_METRIC_DIAGONAL, arena);
    tk_maximum mode = {-INFINITY, TK_NEW(arena, double, tk_padded(model->dim))};
    if (!arena->failed)
        laplace->axes = tk_axes_of(&identity, arena);
    if (arena->failed)
        return tk_no_memory(err);
    for (int round = 0; round < MOST_ROUNDS && !laplace->mode; round++) {
        const double before = mode.value;
        TK_TRY(tk_maximize_further(model, (tk_powers){1, 1}, &laplace->axes, pool, &mode, err));
        laplace->mode = laplace->axes.is_settled && mode.value < before + 0.01 ? mode.w : NULL;
    }
    *height = mode.value;
    return TOKUI_OK;
}

tokui_status tk_laplace_fit(const tk_model *model, const tk_plan *plan, tk_pool *pool,
                            tk_arena *arena, tk_laplace *laplace, tokui_error *err)
{
    double height = NAN;
    TK_TRY(find_mode(model, pool, arena, laplace, &height, err));
    const size_t threads = tk_pool_threads(pool), most = plan->chains * plan->max_draws;
    const size_t draws = (size_t)fmax(FEWEST_DRAWS, fmin(pow(plan->precision, -2), (double)most));
    weighing self = {.model = model,
                     .laplace = laplace,
                     .beta = plan->wbic_beta,
                     .random = tk_random_child(&plan->random, UINT64_MAX),
                     .works = tk_works_new(model, threads, arena),
                     .points = TK_NEW(arena, double, tk_padded(model->dim) * threads),
                     .log_ratios = TK_NEW(arena, double, draws)};
    if (arena->failed)
        return tk_no_memory(err);
    /* The hottest rung is the furthest from normal. */
    bool is_close = laplace->mode != NULL;
    if (is_close)
        TK_TRY(weigh(&self, TRIAL_DRAWS, pool, &laplace->free_energy, &is_close, err));
    const tk_random starts = tk_random_child(&plan->random, UINT64_MAX - 1);
    if (is_close && !model->is_log_concave)
        TK_TRY(tk_seek_rivals(model, &(tk_maximum){height, laplace->mode}, &laplace->axes,
                              self.beta, &starts, pool, &is_close, err));
    self.beta = 1;
    if (is_close)
        TK_TRY(weigh(&self, draws, pool, &laplace->free_energy, &is_close, err));
    laplace->mode = is_close ? laplace->mode : NULL;
    return TOKUI_OK;
}
