/* One pass over the observations. Each thread fetches a panel of them for all the draws, turns it
 * into columns, and runs criteria/pointwise.c on each. It takes O(draws n) time, and memory for
 * one panel a thread and a few numbers an observation. */
#include "predictive/pointwise_pass.h"

#include <string.h>

#include "base/special.h"
#include "data/draws/values.h"
#include "simd/isa.h"

/* An input is cut into parts by its shape alone, and each part sums its own influence: that fixes
 * the order of every addition, whatever the number of threads. Fewer parts for very many draws keep
 * the workspaces within about PARTS_BYTES. */
enum {
    MAX_PARTS = 64,
    PARTS_BYTES = 128 << 20,
    PART_BYTES_A_DRAW = 128,
    PART_GRAIN = 16,
    BLOCK_VALUES = 1 << 20,
    MAX_BLOCK_VALUES = 1 << 22,
    MAX_SHIFTS = 100000
};

typedef struct tk_pass_workspace {
    tk_arena arena;
    tk_pointwise_work *pointwise;
    double *columns[2], *panels[2]; /* the second of each is for integrated values */
    size_t panel_width;
} workspace;

typedef struct job {
    tk_pointwise_pass *pass;
    const tk_pointwise_pass_input *input;
    tk_pool *pool;
    size_t count; /* of draws in all */
    size_t kinds; /* of values for each: 1, or with integrated ones 2 */
    size_t panel_width, grain, grains, parts;
    tk_influence influence[MAX_PARTS];
} job;

static tokui_status prepare_workspace(const job *self, size_t thread, tokui_error *err)
{
    const tk_pointwise_pass *pass = self->pass;
    workspace *work = pass->workspaces[thread];
    if (!work) {
        work = self->pass->workspaces[thread] = tk_arena_owner(sizeof *work);
        if (!work)
            return tk_no_memory(err);
        work->pointwise = tk_pointwise_work_new(&work->arena, pass->chains, pass->draws);
        for (size_t kind = 0; kind < self->kinds; kind++)
            work->columns[kind] = TK_NEW(
                &work->arena, double, tk_gather_width(self->count) * tk_gather_stride(self->count));
    }
    if (!self->input->matrix.memory && self->panel_width > work->panel_width) {
        for (size_t kind = 0; kind < self->kinds; kind++)
            work->panels[kind] = TK_NEW(&work->arena, double, self->panel_width * self->count);
        work->panel_width = self->panel_width;
    }
    return work->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

static tokui_status run_column(job *self, const workspace *work, size_t part, const double *column,
                               const double *integrated, size_t place, tokui_error *err)
{
    const tk_pointwise_pass_input *input = self->input;
    const size_t i = input->blocks && input->blocks->order ? input->blocks->order[place] : place;
    const tk_pointwise_pass *pass = self->pass;
    if (tk_pointwise_of(work->pointwise, column, integrated,
                        input->each_r_eff ? input->each_r_eff[i] : input->r_eff,
                        &pass->points[pass->n + i], &self->influence[part])) {
        if (pass->shifts)
            pass->shifts[pass->n + i] = tk_pointwise_shifts(work->pointwise);
        return TOKUI_OK;
    }
    if (input->blocks)
        return tk_fail(err, TOKUI_ENUMERIC,
                       "the log-likelihood of observation %zu is not finite at a posterior draw",
                       i + 1);
    return tk_check_column(column, pass->chains, pass->draws, pass->n + i,
                           input->labels ? input->labels[i] : NULL, false, err);
}

/* The exponentials hide some of the wait for memory. Each column fetches the next; or where the
 * panel lies in rows, column `i` of a gather fetches its share of the one that starts at `next`. */
static void look_ahead(tk_pointwise_work *work, const tk_matrix *panel, size_t next, size_t i,
                       const double *column, ptrdiff_t stride)
{
    enum { LINE = TK_MAX_LANES * sizeof(double) };
    if (panel->observation_stride != (ptrdiff_t)panel->item_size) {
        tk_pointwise_prefetch(work, (uintptr_t)column + (uintptr_t)stride * sizeof *column, LINE);
        return;
    }
    const size_t row = i % TK_MAX_LANES * (panel->chains * panel->draws / TK_MAX_LANES);
    const size_t end_of_line = (next + i) | (TK_MAX_LANES - 1);
    const uintptr_t offset = row * (uintptr_t)panel->draw_stride + end_of_line * panel->item_size;
    tk_pointwise_prefetch(work, (uintptr_t)panel->memory + offset, panel->draw_stride);
}

static tokui_status run_panel(job *self, size_t part, size_t thread, size_t first, size_t count,
                              tokui_error *err)
{
    const workspace *work = self->pass->workspaces[thread];
    const tk_pointwise_pass_input *input = self->input;

    tk_matrix panel =
        tk_matrix_of_rows(work->panels[0], input->matrix.chains, input->matrix.draws, count);
    const tk_matrix second =
        tk_matrix_of_rows(work->panels[1], input->matrix.chains, input->matrix.draws, count);
    TK_TRY(input->blocks
               ? input->blocks->fetch(input->blocks->context, thread, first, count, work->panels[0],
                                      work->panels[1], err)
               : tk_matrix_panel(&input->matrix, first, count, work->panels[0], &panel, err));
    const size_t most = tk_gather_step(&panel);
    for (size_t done = 0; done < count; done += most) {
        const size_t width = tk_min_size(most, count - done);
        ptrdiff_t stride = 0;
        const double *columns = tk_matrix_columns(&panel, done, width, work->columns[0], &stride);
        const double *integrated =
            self->kinds > 1 ? tk_matrix_columns(&second, done, width, work->columns[1], &stride)
                            : NULL;
        for (size_t i = 0; i < width; i++) {
            const double *column = columns + (ptrdiff_t)i * stride;
            look_ahead(work->pointwise, &panel, done + width, i, column, stride);
            TK_TRY(run_column(self, work, part, column,
                              integrated ? integrated + (ptrdiff_t)i * stride : NULL,
                              first + done + i, err));
        }
        tk_pool_advance(self->pool, input->share * (double)width / (double)input->matrix.n);
        TK_TRY(tk_pool_poll(self->pool, err));
    }
    return TOKUI_OK;
}

static tokui_status run_part(void *context, size_t part, size_t thread, tokui_error *err)
{
    job *self = context;
    const size_t start = part * self->grains / self->parts * self->grain;
    const size_t end =
        tk_min_size((part + 1) * self->grains / self->parts * self->grain, self->input->matrix.n);
    TK_TRY(prepare_workspace(self, thread, err));
    for (size_t first = start; first < end; first += self->panel_width)
        TK_TRY(
            run_panel(self, part, thread, first, tk_min_size(self->panel_width, end - first), err));
    return TOKUI_OK;
}

static tokui_status make_room(tk_pointwise_pass *pass, const tk_matrix *matrix, tokui_error *err)
{
    TK_TRY(tk_matrix_check_shape(matrix->chains, matrix->draws, pass->n + matrix->n, err));
    if (matrix->chains * matrix->draws < 2)
        return tk_fail(err, TOKUI_EDATA,
                       "there is only one draw; the criteria need many, a row for each");
    if (pass->n == 0) {
        pass->chains = matrix->chains;
        pass->draws = matrix->draws;
        pass->batching = tk_batching_of(matrix->chains, matrix->draws);
        pass->influence = tk_influence_new(&pass->arena, &pass->batching);
    }
    if (pass->n + matrix->n > pass->capacity) {
        pass->capacity = 2 * pass->n + matrix->n;
        pass->points =
            tk_arena_resize(&pass->arena, pass->points, pass->capacity, sizeof *pass->points);
        if (pass->n == 0 || pass->shifts)
            pass->shifts =
                tk_arena_resize(&pass->arena, pass->shifts, tk_min_size(pass->capacity, MAX_SHIFTS),
                                sizeof *pass->shifts);
    }
    if (pass->n + matrix->n > MAX_SHIFTS || pass->chains * pass->batching.count < TK_STRETCHES)
        pass->shifts = NULL;
    return pass->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

static void plan(job *self)
{
    const tk_matrix *matrix = &self->input->matrix;
    const size_t wanted = self->input->blocks ? self->input->blocks->good_width : 0;
    const size_t block_width =
        tk_max_size(tk_min_size(tk_padded(BLOCK_VALUES / self->count + 1), TK_MAX_GATHER_WIDTH),
                    tk_padded(tk_min_size(wanted, MAX_BLOCK_VALUES / self->count)));
    const size_t affordable = tk_max_size(PARTS_BYTES / PART_BYTES_A_DRAW / self->count, 2);
    self->grain = self->input->blocks ? block_width : PART_GRAIN;
    self->grains = (matrix->n + self->grain - 1) / self->grain;
    self->parts = tk_min_size(tk_min_size(self->grains, affordable), MAX_PARTS);
    const size_t threads = tk_min_size(tk_pool_threads(self->pool), self->parts);
    self->panel_width = self->input->blocks ? block_width : tk_matrix_panel_width(matrix, threads);
}

tokui_status tk_pointwise_pass_add(tk_pointwise_pass *pass, const tk_pointwise_pass_input *input,
                                   tk_pool *pool, tokui_error *err)
{
    TK_TRY(make_room(pass, &input->matrix, err));
    job self = {pass,
                input,
                pool,
                pass->chains * pass->draws,
                .kinds = input->blocks && input->blocks->integrates ? 2 : 1,
                .influence[0] = pass->influence};
    tk_arena arena = {0};
    plan(&self);
    for (size_t part = 1; part < self.parts; part++)
        self.influence[part] = tk_influence_new(&arena, &pass->batching);
    const tokui_status status =
        arena.failed ? tk_no_memory(err) : tk_pool_for(pool, self.parts, run_part, &self, err);
    for (size_t part = 1; part < self.parts && status == TOKUI_OK; part++)
        tk_influence_add(&pass->influence, &self.influence[part], &pass->batching);
    pass->n += input->matrix.n;
    tk_arena_free(&arena);
    return status;
}

static void free_workspaces(tk_pointwise_pass *pass)
{
    for (size_t thread = 0; thread < TK_MAX_THREADS; thread++)
        if (pass->workspaces[thread])
            tk_arena_free(&pass->workspaces[thread]->arena);
    memset(pass->workspaces, 0, sizeof pass->workspaces);
}

tokui_status tk_pointwise_pass_total(tk_pointwise_pass *pass, tk_model_result *model,
                                     tokui_error *err)
{
    tk_total_errors errors;
    free_workspaces(pass);
    TK_TRY(tk_influence_errors(&pass->influence, &pass->batching, &errors, err));
    if (pass->shifts && !(model->loo_shifts = tk_arena_copy(&model->arena, pass->shifts, pass->n,
                                                            sizeof *pass->shifts)))
        return tk_no_memory(err);
    return tk_set_totals(model, pass->points, pass->n, &errors, err);
}

void tk_pointwise_pass_free(tk_pointwise_pass *pass)
{
    free_workspaces(pass);
    tk_arena_free(&pass->arena);
    *pass = (tk_pointwise_pass){0};
}
