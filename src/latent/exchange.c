/* Non-reversible parallel tempering with a variational reference (Surjanovic et al. 2022). A scan
 * draws afresh at t = 0, moves each other rung, and offers swaps to the even or the odd pairs in
 * turn. A swap of neighbours has the log ratio (t' - t) (u - u'), for their states' log ratios u.
 * States from every anchor rise to the top, which so crosses between modes in their right
 * proportions. */
#include "latent/exchange.h"

#include <string.h>

#include "base/special.h"
#include "sample/budget.h"

/* The chains keep within so many scans of each other. */
enum { SLICE = 32 };

/* Until the first round of warm-up has spaced them. */
static const double FIRST_RUNGS[] = {0, 0.6, 1};

static tokui_status make_states(tk_exchange *self, size_t count, tokui_error *err)
{
    for (size_t c = 0; c < self->chain_count; c++)
        for (tk_anchored_state **state = self->chains[c].states;
             state < self->chains[c].states + count; state++)
            *state = *state ? *state : tk_arena_alloc(&self->arena, 1, self->path->state_size);
    return self->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_exchange_start(tk_exchange *self, const tk_random *random, tokui_error *err)
{
    tk_anchored_path *path = self->path;
    const size_t size = path->model->components->size;
    self->chains = TK_NEW(&self->arena, tk_exchange_chain, self->chain_count);
    if (!self->chains)
        return tk_no_memory(err);
    for (size_t c = 0; c < self->chain_count; c++) {
        tk_exchange_chain *chain = &self->chains[c];
        chain->random = tk_random_child(random, c);
        chain->work = path->type->work_new(path, &self->arena);
        chain->tally.sums = TK_NEW(&self->arena, double, TK_MAX_ANCHORS *size);
        chain->tally.worst_sums = TK_NEW(&self->arena, double, size);
    }
    self->rung_count = sizeof FIRST_RUNGS / sizeof *FIRST_RUNGS;
    self->is_warming_up = true;
    memcpy(self->t, FIRST_RUNGS, sizeof FIRST_RUNGS);
    TK_TRY(self->arena.failed ? tk_no_memory(err) : make_states(self, self->rung_count, err));
    TK_TRY(path->type->prepare(path, self->chains->work, err));
    for (tk_exchange_chain *chain = self->chains; chain < self->chains + self->chain_count; chain++)
        for (size_t k = 0; k < self->rung_count; k++) {
            path->type->draw(path, chain->work, &chain->random, chain->states[k]);
            chain->tunings[k] = (tk_anchored_tuning){.share = 1};
        }
    return tk_exchange_restart(self, FIRST_RUNGS, self->rung_count, false, err);
}

static size_t nearest_rung(const tk_exchange *self, double t)
{
    size_t nearest = self->rung_count - 1;
    for (size_t k = 1; k < self->rung_count; k++)
        nearest = fabs(self->t[k] - t) < fabs(self->t[nearest] - t) ? k : nearest;
    return nearest;
}

static void restart_chain(const tk_exchange *self, const double *t, size_t count,
                          bool has_new_anchors, unsigned char *old, tk_exchange_chain *chain)
{
    const tk_anchored_path *path = self->path;
    const tk_exchange_chain before = *chain;
    for (size_t k = 0; k < self->rung_count; k++)
        memcpy(old + k * path->state_size, chain->states[k], path->state_size);
    for (size_t k = 0; k < count; k++) {
        const size_t nearest = nearest_rung(self, t[k]);
        memcpy(chain->states[k], old + nearest * path->state_size, path->state_size);
        chain->tunings[k] = before.tunings[nearest];
        chain->tunings[k].is_adapting = self->is_warming_up;
        chain->is_rising[k] = false;
        if (has_new_anchors)
            path->type->relabel(path, chain->work, &chain->random, chain->states[k]);
    }
    chain->scans = chain->round_trips = 0;
    chain->tally = (tk_top_tally){{0}, before.tally.sums, before.tally.worst_sums, -INFINITY};
    memset(chain->tally.sums, 0, TK_MAX_ANCHORS * path->model->components->size * sizeof(double));
}

tokui_status tk_exchange_restart(tk_exchange *self, const double *t, size_t count,
                                 bool has_new_anchors, tokui_error *err)
{
    unsigned char *old = tk_arena_alloc(&self->arena, self->rung_count, self->path->state_size);
    TK_TRY(make_states(self, count, err));
    if (has_new_anchors)
        TK_TRY(self->path->type->prepare(self->path, self->chains->work, err));
    for (size_t c = 0; c < self->chain_count; c++)
        restart_chain(self, t, count, has_new_anchors, old, &self->chains[c]);
    tk_arena_release(&self->arena, old);
    memcpy(self->t, t, count * sizeof *t);
    self->rung_count = count;
    self->scans = self->draws.length = 0;
    self->thin = 1;
    return TOKUI_OK;
}

static void swap(const tk_exchange *self, tk_exchange_chain *chain)
{
    const size_t top = self->rung_count - 1;
    for (size_t k = top == 1 ? 0 : chain->scans % 2; k < top; k += 2) {
        tk_anchored_state *lower = chain->states[k], *upper = chain->states[k + 1];
        const double log_ratio =
            (self->t[k + 1] - self->t[k]) * (lower->log_ratio - upper->log_ratio);
        if (!(log(tk_random_uniform(&chain->random)) < log_ratio))
            continue;
        const bool was_rising = chain->is_rising[k];
        chain->states[k] = upper;
        chain->states[k + 1] = lower;
        chain->is_rising[k] = chain->is_rising[k + 1];
        chain->is_rising[k + 1] = was_rising;
    }
    chain->round_trips += chain->is_rising[top];
    chain->is_rising[top] = false;
}

static void tally_top(const tk_anchored_path *path, const tk_anchored_state *top,
                      tk_top_tally *tally)
{
    const size_t size = path->model->components->size;
    tally->visits[top->anchor]++;
    tk_add_scaled(tally->sums + top->anchor * size, path->beta, top->sums, size);
    if (!(top->log_ratio > tally->worst_ratio))
        return;
    tally->worst_ratio = top->log_ratio;
    for (size_t f = 0; f < size; f++)
        tally->worst_sums[f] = path->beta * top->sums[f];
}

static void scan(const tk_exchange *self, size_t c)
{
    const tk_anchored_path *path = self->path;
    tk_exchange_chain *chain = &self->chains[c];
    const size_t count = self->rung_count, room = self->series->draws;
    path->type->draw(path, chain->work, &chain->random, chain->states[0]);
    chain->is_rising[0] = true;
    chain->gradients++;
    for (size_t k = 1; k < count; k++)
        chain->gradients += path->type->move(path, chain->work, self->t[k], &chain->tunings[k],
                                             &chain->random, chain->states[k]);
    const tk_anchored_state *top = chain->states[count - 1];
    for (size_t k = 0; k <= count; k++)
        self->values[(k * self->chain_count + c) * room + chain->scans] =
            k < count ? chain->states[k]->log_ratio : top->log_lik;
    if (self->is_warming_up)
        tally_top(path, top, &chain->tally);
    if (self->draws.length > 0 && (chain->scans + 1) % self->thin == 0) {
        const size_t s = c * self->draws.length + chain->scans / self->thin;
        self->draws.records[s] = (tk_draw_record){.acceptance = 1, .energy = NAN};
        path->type->parameters(path, chain->work, top, &chain->random, tk_draws_at(&self->draws, s),
                               &self->draws.records[s].density);
    }
    swap(self, chain);
    chain->scans++;
}

typedef struct slice {
    const tk_exchange *exchange;
    tk_pool *pool;
    size_t end;
} slice;

static tokui_status run_chain(void *context, size_t c, size_t thread, tokui_error *err)
{
    (void)thread;
    const slice *self = context;
    while (self->exchange->chains[c].scans < self->end) {
        TK_TRY(tk_pool_step(self->pool, err));
        scan(self->exchange, c);
    }
    return TOKUI_OK;
}

/* Lays the records out for `scans` in each chain, with the first `kept` as they are. */
static tokui_status lay_out(tk_exchange *self, size_t kept, size_t scans, tokui_error *err)
{
    const size_t chains = self->chain_count, dim = self->path->model->base.dim, before = self->thin;
    const size_t most = self->is_warming_up ? 0 : self->max_kept;
    const tk_draws old = self->draws;
    while (most > 0 && scans / self->thin > most)
        self->thin *= 2;
    const size_t length = most > 0 ? scans / self->thin : 0, every = self->thin / before;
    double *values = TK_NEW(&self->arena, double, (self->rung_count + 1) * chains * scans);
    self->draws = (tk_draws){&self->path->model->base,
                             self->path->beta,
                             chains,
                             length,
                             TK_NEW(&self->arena, double, chains *length *dim),
                             .records = TK_NEW(&self->arena, tk_draw_record, chains * length)};
    if (self->arena.failed)
        return tk_no_memory(err);
    for (size_t run = 0; kept > 0 && run < (self->rung_count + 1) * chains; run++)
        memcpy(values + run * scans, self->values + run * self->series->draws,
               kept * sizeof *values);
    for (size_t c = 0; c < chains && length > 0; c++)
        for (size_t s = 0; s < kept / self->thin; s++) {
            const size_t from = c * old.length + (s + 1) * every - 1;
            memcpy(tk_draws_at(&self->draws, c * length + s), old.w + from * dim,
                   dim * sizeof *values);
            self->draws.records[c * length + s] = old.records[from];
        }
    tk_arena_release(&self->arena, self->values);
    tk_arena_release(&self->arena, old.w);
    tk_arena_release(&self->arena, old.records);
    self->values = values;
    for (size_t k = 0; k <= self->rung_count; k++)
        self->series[k] = (tk_tempered_draws){k < self->rung_count ? self->t[k] : self->path->beta,
                                              chains, scans, values + k * chains * scans};
    return TOKUI_OK;
}

tokui_status tk_exchange_extend(tk_exchange *self, size_t scans, tk_pool *pool, tokui_error *err)
{
    tokui_status status = TOKUI_OK;
    TK_TRY(lay_out(self, self->scans, scans, err));
    while (self->scans < scans && status == TOKUI_OK) {
        slice next = {self, pool, tk_min_size(self->scans + SLICE, scans)};
        status = tk_pool_for(pool, self->chain_count, run_chain, &next, err);
        self->scans = status == TOKUI_OK ? next.end : self->scans;
        if (status == TOKUI_OK && self->scans < scans && !self->is_warming_up)
            status = tk_check_sampling_time(pool, err);
    }
    if (status == TOKUI_ECANCELLED)
        TK_TRY(lay_out(self, self->scans, self->scans, err));
    return status;
}
