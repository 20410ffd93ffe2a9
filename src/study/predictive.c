#include "study/predictive.h"

#include <math.h>

#include "base/special.h"
#include "simd/series.h"
#include "study/totals.h"

/* The observations are cut into at most MOST_PARTS runs, whatever the number of threads, and each
 * sums its own influence: that fixes the order of every addition. */
enum { MOST_PARTS = 16, BLOCK_VALUES = 1 << 20, WIDEST_BLOCK = 64 };

typedef struct workspace {
    tk_arena arena;
    tk_pointwise_work *pointwise;
    double *block, *columns;
} workspace;

typedef struct job {
    const tk_block_source *source;
    tk_pool *pool;
    size_t count, width, blocks, parts;
    workspace *workspaces; /* one a thread, filled on first use */
    tk_influence influence[MOST_PARTS];
    tk_pointwise *points;
} job;

static tokui_status run_block(job *self, size_t part, size_t thread, size_t first, tokui_error *err)
{
    const workspace *work = &self->workspaces[thread];
    const tk_series_kernels *series = tk_series_kernels_for(tk_isa_best());
    const size_t width = tk_min_size(self->width, self->source->n - first);
    const size_t stride = tk_padded(self->count);
    TK_TRY(self->source->fetch(self->source->context, thread, first, width, work->block, err));
    for (size_t i = 0; i < width; i++) {
        if (i % TK_MAX_LANES == 0)
            series->transpose(work->block + i, self->count, width,
                              tk_min_size(TK_MAX_LANES, width - i), work->columns, stride);
        if (!tk_pointwise_of(work->pointwise, work->columns + i % TK_MAX_LANES * stride, 0,
                             &self->points[first + i], &self->influence[part]))
            return tk_fail(
                err, TOKUI_ENUMERIC,
                "the log-likelihood of observation %zu is not finite at a posterior draw",
                first + i + 1);
    }
    return tk_pool_poll(self->pool, err);
}

static tokui_status run_part(void *context, size_t part, size_t thread, tokui_error *err)
{
    job *self = context;
    workspace *work = &self->workspaces[thread];
    if (!work->pointwise) {
        work->pointwise =
            tk_pointwise_work_new(&work->arena, self->source->chains, self->source->draws);
        work->block = TK_NEW(&work->arena, double, self->count * self->width);
        work->columns = TK_NEW(&work->arena, double, tk_padded(self->count) * TK_MAX_LANES);
    }
    if (work->arena.failed)
        return tk_no_memory(err);
    const size_t end = (part + 1) * self->blocks / self->parts;
    for (size_t block = part * self->blocks / self->parts; block < end; block++)
        TK_TRY(run_block(self, part, thread, block * self->width, err));
    return TOKUI_OK;
}

static tokui_status run_job(job *self, tk_model_result *model, tokui_error *err)
{
    const tk_block_source *source = self->source;
    tk_total_errors errors;
    TK_TRY(tk_pool_for(self->pool, self->parts, run_part, self, err));
    for (size_t part = 1; part < self->parts; part++)
        tk_influence_add(&self->influence[0], &self->influence[part], self->count);
    TK_TRY(tk_influence_errors(&self->influence[0], source->chains, source->draws, &errors, err));
    TK_TRY(tk_set_totals(model, self->points, source->n, &errors, err));
    tk_set_pareto(model, self->points, source->n, self->count, NULL,
                  "Check such observations for errors, try a model with heavier tails, or "
                  "cross-validate by refitting.");
    return model->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_predictive_from_blocks(const tk_block_source *source, tk_pool *pool,
                                       tk_model_result *model, tokui_error *err)
{
    const size_t threads = tk_pool_threads(pool);
    job self = {.source = source, .pool = pool, .count = source->chains * source->draws};
    if (self.count < 2 || source->n == 0)
        return tk_fail(err, TOKUI_EINVAL, "the criteria need two draws and one observation");
    self.width = tk_min_size(tk_padded(BLOCK_VALUES / self.count + 1), WIDEST_BLOCK);
    self.blocks = (source->n + self.width - 1) / self.width;
    self.parts = tk_min_size(self.blocks, MOST_PARTS);

    tk_arena arena = {0};
    self.workspaces = TK_NEW(&arena, workspace, threads);
    self.points = TK_NEW(&arena, tk_pointwise, source->n);
    for (size_t part = 0; part < self.parts; part++)
        self.influence[part] = tk_influence_new(&arena, self.count);
    const tokui_status status = arena.failed ? tk_no_memory(err) : run_job(&self, model, err);
    for (size_t thread = 0; self.workspaces && thread < threads; thread++)
        tk_arena_free(&self.workspaces[thread].arena);
    tk_arena_free(&arena);
    return status;
}

tokui_status tk_predictive_from_exact(size_t n, const double *log_predictive,
                                      const double *log_leave_one_out, const double *variance,
                                      tk_model_result *model, tokui_error *err)
{
    tk_arena arena = {0};
    tk_pointwise *points = TK_NEW(&arena, tk_pointwise, n);
    if (!points)
        return tk_no_memory(err);
    for (size_t i = 0; i < n; i++)
        points[i] = (tk_pointwise){.lpd = log_predictive[i],
                                   .variance = variance[i],
                                   .elpd_is = log_leave_one_out[i],
                                   .elpd_loo = log_leave_one_out[i]};
    const tokui_status status = tk_set_totals(model, points, n, &(tk_total_errors){0}, err);
    tk_arena_free(&arena);
    return status;
}
