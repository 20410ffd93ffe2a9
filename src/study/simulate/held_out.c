/* Over new rows x from the truth, with f(x, w) = log p(x | w0) - log p(x | w) (Watanabe 2009):
 *   G - L_0 = -mean log E_w[exp(-f)],   K(w) = mean f,   <t> = n E_w[K],   Fluc = n mean V_w[f].
 * Each block of rows sees its own thinning of the draws, so the cost is O(DENSITY_DRAWS x rows). */
#include "study/simulate/held_out.h"

#include <math.h>

#include "base/special.h"
#include "criteria/total.h"
#include "simd/elementwise.h"

/* That each block of rows sees. */
enum { DENSITY_DRAWS = 200, MOMENT_DRAWS = 16 };

/* In standard errors: how far from 0 the mean of a control variate may be. */
static const double PLAUSIBLE = 5;

typedef struct pass {
    const tk_draws *posterior;
    tk_pool *pool;
    const tk_sample *test;
    const tk_baseline *baseline;
    tk_model *model; /* on the test rows */
    void *work;
    size_t stride;
    tk_likelihoods block;
    double *each, *spare; /* one number a row */
} pass;

static double weight_of(const pass *self, size_t row)
{
    return self->baseline->weights ? self->baseline->weights[row] : 1;
}

static void add_moments(const pass *self, tk_held_out *found)
{
    const tk_likelihoods *block = &self->block;
    const double *best = self->baseline->scored.log_density + block->first;
    double means[TK_BLOCK_ROWS], variances[TK_BLOCK_ROWS];
    tk_likelihoods_moments(block, means, variances);
    for (size_t i = 0; i < block->count; i++) {
        const double weight = weight_of(self, block->first + i) / (double)self->model->n;
        found->mean += weight * (best[i] - means[i]);
        found->variance += weight * variances[i];
    }
    tk_add_cumulants(block, self->baseline, means, found->cumulants);
}

/* Destroys the block. */
static void average_densities(const tk_likelihoods *block, double *predictive)
{
    const tk_elementwise_kernels *kernels = tk_elementwise_kernels_for(tk_isa_best());
    const size_t count = block->count;
    double top[TK_BLOCK_ROWS], sums[TK_BLOCK_ROWS] = {0}, squares[TK_BLOCK_ROWS] = {0};
    for (size_t i = 0; i < count; i++)
        top[i] = -1e300;
    for (size_t s = 0; s < block->draws; s++) {
        const double *row = block->values + s * TK_BLOCK_ROWS;
        for (size_t i = 0; i < count; i++)
            top[i] = row[i] > top[i] ? row[i] : top[i];
    }
    for (size_t s = 0; s < block->draws; s++) {
        double *row = block->values + s * TK_BLOCK_ROWS;
        for (size_t i = 0; i < count; i++)
            row[i] -= top[i];
        kernels->exp(row, count, row);
        for (size_t i = 0; i < count; i++) {
            sums[i] += row[i];
            squares[i] += row[i] * row[i];
        }
    }
    for (size_t i = 0; i < count; i++)
        predictive[block->first + i] =
            sums[i] == 0 ? -INFINITY
                         : top[i] + tk_log_of_mean(sums[i], squares[i], (double)block->draws);
}

/* Of the baseline's log densities less `each`. The error is that of the mean without weights. */
static tk_estimate mean_loss(const pass *self, const double *baseline, const double *weights)
{
    const size_t rows = self->model->n;
    tk_estimate total = tk_total(baseline, self->each, rows, 0);
    for (size_t i = 0; weights && isfinite(total.value) && i < rows; i++)
        total.value += (weights[i] - 1) * (baseline[i] - self->each[i]);
    return (tk_estimate){total.value / (double)rows, total.se / (double)rows, NAN};
}

/* Against the truth, exp(-f) - 1 has mean 0 unless the model has mass where the truth has none, and
 * as a control variate it takes nearly all the noise from the mean of a small f. */
static double less_control(const pass *self, double mean)
{
    const size_t rows = self->model->n;
    const double *truth = self->baseline->scored.log_density;
    double control = 0, squares = 0, products = 0;
    for (size_t i = 0; i < rows; i++)
        self->spare[i] = self->each[i] - truth[i];
    tk_elementwise_kernels_for(tk_isa_best())->exp(self->spare, rows, self->spare);
    for (size_t i = 0; i < rows; i++)
        control += (self->spare[i] - 1) / (double)rows;
    for (size_t i = 0; i < rows; i++) {
        const double away = self->spare[i] - 1 - control;
        squares += away * away;
        products += away * (truth[i] - self->each[i]);
    }
    const bool is_centred = fabs(control) < PLAUSIBLE * sqrt(squares) / (double)rows;
    return is_centred && isfinite(products / squares) ? mean - products / squares * control : mean;
}

static tokui_status measure_divergences(const pass *self, tk_held_out *found, tokui_error *err)
{
    const tk_model *model = self->model;
    const tk_baseline *baseline = self->baseline;
    for (size_t k = 0; k < TK_KEPT_DRAWS; k++) {
        const double *w = tk_draws_at(self->posterior, tk_kept_draw(self->posterior, k));
        TK_TRY(tk_pool_poll(self->pool, err));
        if (!model->type->pointwise(model, self->work, w, 0, model->n, self->each))
            return tk_model_failed(model, err);
        const double mean = mean_loss(self, baseline->scored.log_density, baseline->weights).value;
        found->divergences[k] = baseline->is_truth ? less_control(self, mean) : mean;
    }
    return TOKUI_OK;
}

static tokui_status measure(pass *self, bool exactly, tk_arena *arena, tk_held_out *found,
                            tokui_error *err)
{
    const tk_model *fitted = self->posterior->model;
    const tk_frame frame = tk_frame_whole(self->test->table);
    tk_likelihoods *block = &self->block;
    TK_TRY(fitted->type->rebind(fitted, &frame, true, &self->model, err));
    self->work = self->model->type->work_new(self->model, arena);
    block->values = TK_NEW(arena, double, TK_BLOCK_ROWS * block->draws);
    self->each = TK_NEW(arena, double, tk_padded(frame.n));
    self->spare = TK_NEW(arena, double, tk_padded(frame.n));
    if (arena->failed)
        return tk_no_memory(err);
    for (block->first = 0; block->first < frame.n; block->first += TK_BLOCK_ROWS) {
        block->count = tk_min_size(TK_BLOCK_ROWS, frame.n - block->first);
        TK_TRY(tk_pool_poll(self->pool, err));
        TK_TRY(tk_likelihoods_fetch(block, self->model, self->work, self->posterior, self->stride,
                                    err));
        add_moments(self, found);
        if (!exactly)
            average_densities(block, self->each);
    }
    if (exactly)
        TK_TRY(fitted->type->conjugacy.predict(fitted, self->model, self->each, err));
    found->truth_error = mean_loss(self, self->test->truth.log_density, NULL);
    found->error = mean_loss(self, self->baseline->scored.log_density, self->baseline->weights);
    for (size_t a = 0; a < TK_ALPHAS; a++)
        found->cumulants[a] /= (double)frame.n;
    return measure_divergences(self, found, err);
}

tokui_status tk_held_out_of(const tk_draws *draws, tk_pool *pool, const tk_sample *test,
                            const tk_baseline *baseline, bool exactly, tk_held_out *found,
                            tokui_error *err)
{
    const size_t kept = tk_draws_count(draws);
    const size_t stride = tk_max_size(1, kept / (exactly ? MOMENT_DRAWS : DENSITY_DRAWS));
    pass self = {draws, pool, test, baseline, .stride = stride, .block.draws = kept / stride};
    tk_arena arena = {0};
    *found = (tk_held_out){0};
    const tokui_status status = measure(&self, exactly, &arena, found, err);
    tk_model_free(self.model);
    tk_arena_free(&arena);
    return status;
}
