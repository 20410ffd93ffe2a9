/* Let L_g be the density of group g given theta and the shared effects, with its own effects
 * integrated out, and L_i the same for one of its rows alone. With the weights w = 1 / L_g on draws
 * given all the groups,
 *   p(y_g | others) = 1 / E[w],      p(y_i | others) = E[w L_i] / E[w]
 * (Merkle, Furr and Rabe-Hesketh 2019). The first is Pareto-smoothed. Errors come from batch means.
 * Each draw costs two integrations over the rows. */
#include "predictive/groups.h"

#include "base/special.h"
#include "criteria/pareto.h"
#include "criteria/pointwise.h"
#include "effects/pointwise.h"

/* Where no Pareto tail can be fitted, the weights must keep this part of the effective draws. */
static const double MIN_EFFICIENCY = 0.5;

typedef struct job {
    const tk_new_groups *integrals;
    const tk_draws *draws;
    const double *standard;
    const tk_random *random;
    tk_pool *pool;
    bool is_weighted;
    tk_left_out_group *groups;
    double *rows;
} job;

/* One span's. */
typedef struct sums {
    tk_span span;
    double *log_lik, *weights; /* by group, then draw; each group's weights sum to 1 */
    double *origins, *batches; /* by row; and by row, then batch */
} sums;

static size_t batch_of(const job *self, size_t s)
{
    return s * TK_GROUP_BATCHES / tk_draws_count(self->draws);
}

/* The weights are the densities to this power. Returns the log of their mean. */
static double set_weights(const double *log_lik, size_t count, double power, double *weights)
{
    for (size_t s = 0; s < count; s++)
        weights[s] = power == 0 ? 0 : power * log_lik[s];
    const double total = tk_log_sum_exp(weights, count);
    for (size_t s = 0; s < count; s++)
        weights[s] = exp(weights[s] - total);
    return total - log((double)count);
}

static void weigh_groups(const job *self, const sums *own, tk_arena *arena)
{
    const tk_draws *draws = self->draws;
    const size_t count = tk_draws_count(draws);
    const tk_batching batching = tk_batching_of(draws->chains, draws->length);
    const tk_influence unused = tk_influence_new(arena, &batching);
    tk_pointwise_work *work = tk_pointwise_work_new(arena, draws->chains, draws->length);
    for (size_t g = 0; work && g < own->span.end_group - own->span.first_group; g++) {
        const double *log_lik = own->log_lik + g * count, power = self->is_weighted ? -1 : 1;
        double *weights = own->weights + g * count;
        tk_left_out_group *group = &self->groups[own->span.first_group + g];
        *group = (tk_left_out_group){power * set_weights(log_lik, count, power, weights),
                                     .is_reliable = !self->is_weighted};
        for (size_t s = 0; s < count; s++)
            group->of_group[batch_of(self, s)] += power * (weights[s] - 1 / (double)count);
        tk_pointwise point;
        if (!self->is_weighted) {
            set_weights(log_lik, count, 0, weights);
        } else if (tk_pointwise_of(work, log_lik, NULL, 0, &point, &unused)) {
            group->log_density = point.elpd_loo;
            group->is_reliable = isinf(point.pareto_k)
                                     ? point.n_eff > MIN_EFFICIENCY * point.r_eff * (double)count
                                     : !(point.pareto_k > tk_pareto_threshold(count));
        }
    }
}

static void add_rows(const job *self, const sums *own, size_t s, const double *log_lik)
{
    const tk_group_layout *layout = &self->integrals->groups.layout;
    const size_t count = tk_draws_count(self->draws), batch = batch_of(self, s);
    for (size_t g = own->span.first_group; g < own->span.end_group; g++)
        for (size_t i = layout->group_rows[g]; i < layout->group_rows[g + 1]; i++) {
            const size_t row = i - own->span.first_row;
            double *batches = own->batches + row * TK_GROUP_BATCHES;
            if (s == 0 || log_lik[i] > own->origins[row]) {
                for (size_t b = 0; s > 0 && b <= batch; b++)
                    batches[b] *= exp(own->origins[row] - log_lik[i]);
                own->origins[row] = log_lik[i];
            }
            if (log_lik[i] > -INFINITY)
                batches[batch] += own->weights[(g - own->span.first_group) * count + s] *
                                  exp(log_lik[i] - own->origins[row]);
        }
}

static void finish_rows(const job *self, const sums *own, size_t g)
{
    const tk_group_layout *layout = &self->integrals->groups.layout;
    const size_t count = tk_draws_count(self->draws);
    double weights[TK_GROUP_BATCHES] = {0};
    for (size_t s = 0; s < count; s++)
        weights[batch_of(self, s)] += own->weights[(g - own->span.first_group) * count + s];
    for (size_t i = layout->group_rows[g]; i < layout->group_rows[g + 1]; i++) {
        const double *batches = own->batches + (i - own->span.first_row) * TK_GROUP_BATCHES;
        double total = 0;
        for (size_t b = 0; b < TK_GROUP_BATCHES; b++)
            total += batches[b];
        for (size_t b = 0; b < TK_GROUP_BATCHES; b++)
            self->groups[g].of_rows[b] += batches[b] / total - weights[b];
        self->rows[layout->rows[i]] = own->origins[i - own->span.first_row] + log(total);
    }
}

static tokui_status predict_span(const job *self, tk_span span, size_t thread, tk_arena *arena,
                                 tokui_error *err)
{
    const size_t count = tk_draws_count(self->draws), dim = self->draws->model->dim;
    const size_t groups = span.end_group - span.first_group, rows = span.end_row - span.first_row;
    const sums own = {span, TK_NEW(arena, double, groups *count),
                      TK_NEW(arena, double, groups *count), TK_NEW(arena, double, rows),
                      TK_NEW(arena, double, rows *TK_GROUP_BATCHES)};
    tk_random random = tk_random_child(self->random, span.first_group);
    for (size_t s = 0; s < count && !arena->failed; s++) {
        const double *log_lik = tk_new_group_densities(
            self->integrals, thread, self->standard + s * dim, span, false, &random);
        for (size_t g = 0; g < groups; g++)
            own.log_lik[g * count + s] = log_lik[span.first_group + g];
        TK_TRY(tk_pool_step(self->pool, err));
    }
    if (!arena->failed)
        weigh_groups(self, &own, arena);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t s = 0; s < count; s++) {
        add_rows(self, &own, s,
                 tk_new_group_densities(self->integrals, thread, self->standard + s * dim, span,
                                        true, &random));
        TK_TRY(tk_pool_step(self->pool, err));
    }
    for (size_t g = span.first_group; g < span.end_group; g++)
        finish_rows(self, &own, g);
    return TOKUI_OK;
}

static tokui_status predict_chunk(void *context, size_t chunk, size_t thread, tokui_error *err)
{
    const job *self = context;
    tk_arena arena = {0};
    const tokui_status status =
        predict_span(self, tk_chunk(&self->integrals->groups.layout, chunk), thread, &arena, err);
    tk_arena_free(&arena);
    return status;
}

tokui_status tk_leave_groups_out(const tk_new_groups *integrals, const tk_draws *draws,
                                 const tk_random *random, tk_pool *pool, tk_left_out_group *groups,
                                 double *rows, tokui_error *err)
{
    const size_t chunks = integrals->groups.layout.chunk_count;
    tk_arena arena = {0};
    job self = {
        integrals,       draws, tk_standardised_draws(integrals->groups.effects, draws, &arena),
        random,          pool,  true,
        .groups = groups};
    self.rows = rows;
    tk_pool_stage(pool, "leaving out groups", 1, (double)(2 * chunks * tk_draws_count(draws)));
    const tokui_status status =
        self.standard ? tk_pool_for(pool, chunks, predict_chunk, &self, err) : tk_no_memory(err);
    tk_arena_free(&arena);
    return status;
}

tokui_status tk_predict_group(const tk_new_groups *integrals, const tk_draws *draws, size_t group,
                              size_t thread, const tk_random *random, tk_left_out_group *groups,
                              double *rows, tokui_error *err)
{
    tk_arena arena = {0};
    job self = {
        integrals,       draws, tk_standardised_draws(integrals->groups.effects, draws, &arena),
        random,          NULL,  false,
        .groups = groups};
    self.rows = rows;
    const tokui_status status =
        self.standard ? predict_span(&self, tk_span_of(&integrals->groups.layout, group, group + 1),
                                     thread, &arena, err)
                      : tk_no_memory(err);
    tk_arena_free(&arena);
    return status;
}

double tk_error_of_batches(const double parts[TK_GROUP_BATCHES])
{
    double squares = 0;
    for (size_t b = 0; b < TK_GROUP_BATCHES; b++)
        squares += parts[b] * parts[b];
    return sqrt(squares * TK_GROUP_BATCHES / (TK_GROUP_BATCHES - 1));
}
