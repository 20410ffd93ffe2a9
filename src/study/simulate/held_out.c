#include "study/simulate/held_out.h"

#include <math.h>

#include "base/special.h"
#include "criteria/total.h"
#include "simd/elementwise.h"

/* Each block of rows sees its own thinning of the draws, so that all count at a part of the cost.
 */
enum { BLOCK_ROWS = 256, DENSITY_DRAWS = 200, MOMENT_DRAWS = 16 };

typedef struct pass {
    const tk_draws *posterior;
    tk_pool *pool;
    const tk_sample *test;
    tk_model *model; /* on the test rows */
    void *work;
    size_t draws, stride;
    double *block;      /* log-likelihoods by draw, then row */
    double *predictive; /* one log density a row */
} pass;

static tokui_status fetch(const pass *self, size_t first, size_t count, tokui_error *err)
{
    const tk_model *model = self->model;
    const size_t offset = first / BLOCK_ROWS % self->stride;
    TK_TRY(tk_pool_poll(self->pool, err));
    for (size_t s = 0; s < self->draws; s++)
        if (!model->type->pointwise(model, self->work,
                                    tk_draws_at(self->posterior, s * self->stride + offset), first,
                                    count, self->block + s * BLOCK_ROWS))
            return tk_model_failed(model, err);
    return TOKUI_OK;
}

static void add_moments(const pass *self, size_t first, size_t count, tk_held_out *found)
{
    const double *truth = self->test->log_density + first, draws = (double)self->draws;
    double sums[BLOCK_ROWS] = {0}, squares[BLOCK_ROWS] = {0};
    for (size_t s = 0; s < self->draws; s++)
        for (size_t i = 0; i < count; i++) {
            const double f = truth[i] - self->block[s * BLOCK_ROWS + i];
            sums[i] += f;
            squares[i] += f * f;
        }
    for (size_t i = 0; i < count; i++) {
        found->mean += sums[i] / draws / (double)self->model->n;
        found->variance +=
            (squares[i] - sums[i] * sums[i] / draws) / (draws - 1) / (double)self->model->n;
    }
}

/* Destroys the block. The log of a mean is low by half the mean's relative variance, which is put
 * back. */
static void average_densities(const pass *self, size_t first, size_t count)
{
    const tk_elementwise_kernels *kernels = tk_elementwise_kernels_for(tk_isa_best());
    const double draws = (double)self->draws;
    double top[BLOCK_ROWS], sums[BLOCK_ROWS] = {0}, squares[BLOCK_ROWS] = {0};
    for (size_t i = 0; i < count; i++)
        top[i] = -1e300;
    for (size_t s = 0; s < self->draws; s++)
        for (size_t i = 0; i < count; i++)
            top[i] =
                self->block[s * BLOCK_ROWS + i] > top[i] ? self->block[s * BLOCK_ROWS + i] : top[i];
    for (size_t s = 0; s < self->draws; s++) {
        double *row = self->block + s * BLOCK_ROWS;
        for (size_t i = 0; i < count; i++)
            row[i] -= top[i];
        kernels->exp(row, count, row);
        for (size_t i = 0; i < count; i++) {
            sums[i] += row[i];
            squares[i] += row[i] * row[i];
        }
    }
    for (size_t i = 0; i < count; i++)
        self->predictive[first + i] =
            sums[i] == 0 ? -INFINITY
                         : top[i] + log(sums[i] / draws) +
                               (draws * squares[i] / (sums[i] * sums[i]) - 1) / (2 * (draws - 1));
}

static tokui_status measure(pass *self, bool exactly, tk_arena *arena, tk_held_out *found,
                            tokui_error *err)
{
    const tk_model *fitted = self->posterior->model;
    const tk_frame frame = tk_frame_whole(self->test->table);
    TK_TRY(fitted->type->rebind(fitted, &frame, true, &self->model, err));
    self->work = self->model->type->work_new(self->model, arena);
    self->block = TK_NEW(arena, double, BLOCK_ROWS * self->draws);
    self->predictive = TK_NEW(arena, double, frame.n);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t first = 0; first < frame.n; first += BLOCK_ROWS) {
        const size_t count = tk_min_size(BLOCK_ROWS, frame.n - first);
        TK_TRY(fetch(self, first, count, err));
        add_moments(self, first, count, found);
        if (!exactly)
            average_densities(self, first, count);
    }
    if (exactly)
        TK_TRY(fitted->type->conjugacy.predict(fitted, self->model, self->predictive, err));
    const tk_estimate total = tk_total(self->test->log_density, self->predictive, frame.n, 0);
    found->error = total.value / (double)frame.n;
    found->mcse = total.se / (double)frame.n;
    return TOKUI_OK;
}

tokui_status tk_held_out_of(const tk_draws *draws, tk_pool *pool, const tk_sample *test,
                            bool exactly, tk_held_out *found, tokui_error *err)
{
    const size_t kept = tk_draws_count(draws);
    const size_t stride = tk_max_size(1, kept / (exactly ? MOMENT_DRAWS : DENSITY_DRAWS));
    pass self = {draws, pool, test, .draws = kept / stride, .stride = stride};
    tk_arena arena = {0};
    *found = (tk_held_out){0};
    const tokui_status status = measure(&self, exactly, &arena, found, err);
    tk_model_free(self.model);
    tk_arena_free(&arena);
    return status;
}
