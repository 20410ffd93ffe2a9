/* A run keeps the log-likelihood of every scan on every rung, for MBAR, and the points of the top
 * rung alone. Those are thinned by a further factor of 2 whenever they pass their limit, so memory
 * is O(rungs chains scans + KEPT_DRAWS chains dim). */
#include "sample/tempering/run.h"

#include <string.h>

#include "base/special.h"
#include "sample/budget.h"

enum {
    KEPT_DRAWS = 2000,      /* a chain; a longer run is thinned, unless the plan asks for more */
    KEPT_TERMS = 700000000, /* likewise of draws times rows, each of which LOO must visit */
    MIN_ROUND_TRIPS = 8,
    MIN_STRETCH = 8, /* the chains meet after this many scans, */
    STRETCH_PART = 4 /* or this part of those so far, which is what a stop can lose */
};

typedef struct stretch {
    tk_run *run;
    size_t end, room; /* the last scan now, and the one that the arrays are laid out for */
} stretch;

static void keep_draw(tk_run *run, size_t chain, size_t index)
{
    const tk_ladder *ladder = &run->ensemble.ladder;
    const tk_replica *top = &ladder->rungs[ladder->count - 1].replicas[chain];
    const size_t at = chain * run->draws.length + index;
    memcpy(tk_draws_at(&run->draws, at), top->state.w, ladder->dim * sizeof *top->state.w);
    run->draws.records[at] = (tk_draw_record){.density = top->state.density,
                                              .acceptance = top->last.acceptance,
                                              .energy = top->last.energy,
                                              .depth = top->last.depth,
                                              .gradients = top->last.gradients,
                                              .diverged = top->last.diverged};
}

static tokui_status run_chain(void *context, size_t chain, size_t thread, tokui_error *err)
{
    (void)thread;
    const stretch *self = context;
    tk_run *run = self->run;
    const tk_ladder *ladder = &run->ensemble.ladder;
    for (size_t scan = run->scans; scan < self->end; scan++) {
        TK_TRY(tk_ensemble_explore(&run->ensemble, &(tk_scan){.chain = chain}, err));
        for (size_t k = 0; k < ladder->count; k++)
            run->log_lik[(k * ladder->chains + chain) * self->room + scan] =
                ladder->rungs[k].replicas[chain].state.density.log_lik;
        if ((scan + 1) % run->thin == 0)
            keep_draw(run, chain, scan / run->thin);
        tk_ensemble_swap(&run->ensemble, chain);
    }
    return TOKUI_OK;
}

/* Moves the draws so far into arrays for `scans` in all, thinning them if need be. */
static tokui_status make_room(tk_run *run, size_t scans, tokui_error *err)
{
    tk_arena *arena = &run->ensemble.arena;
    tk_draws *draws = &run->draws;
    const size_t dim = draws->model->dim, series = run->ensemble.ladder.count * draws->chains;
    const size_t affordable = tk_min_size(KEPT_DRAWS, KEPT_TERMS / draws->model->n);
    size_t sparser = 1;
    while (scans / (run->thin * sparser) > tk_max_size(affordable, run->ensemble.plan->draws))
        sparser *= 2;
    const size_t length = scans / (run->thin * sparser);
    double *w = TK_NEW(arena, double, draws->chains *length *dim);
    tk_draw_record *records = TK_NEW(arena, tk_draw_record, draws->chains * length);
    double *longer = tk_arena_resize(arena, run->log_lik, series * scans, sizeof *longer);
    if (arena->failed)
        return tk_no_memory(err);

    for (size_t s = series; s-- > 0;)
        memmove(longer + s * scans, longer + s * run->scans, run->scans * sizeof *longer);
    tk_draws_thin(draws, sparser, draws->length / sparser);
    for (size_t c = 0; c < draws->chains && draws->length > 0; c++) {
        memcpy(w + c * length * dim, tk_draws_at(draws, c * draws->length),
               draws->length * dim * sizeof *w);
        memcpy(records + c * length, draws->records + c * draws->length,
               draws->length * sizeof *records);
    }
    tk_arena_release(arena, draws->w);
    tk_arena_release(arena, draws->records);
    run->log_lik = longer;
    run->thin *= sparser;
    draws->w = w;
    draws->records = records;
    draws->length = length;
    return TOKUI_OK;
}

/* Closes up arrays that were laid out for `room` scans, around those that were made. */
static void close_up(tk_run *run, size_t room)
{
    const tk_ladder *ladder = &run->ensemble.ladder;
    const size_t chains = ladder->chains, scans = run->scans;
    if (scans < room) {
        for (size_t s = 0; s < ladder->count * chains; s++)
            memmove(run->log_lik + s * scans, run->log_lik + s * room, scans * sizeof(double));
        tk_draws_thin(&run->draws, 1, scans / run->thin);
    }
    for (size_t k = 0; k < ladder->count; k++)
        run->rungs[k] = (tk_tempered_draws){ladder->rungs[k].beta, chains, scans,
                                            run->log_lik + k * chains * scans};
}

tokui_status tk_run_extend(tk_run *run, size_t scans, tokui_error *err)
{
    tk_pool *pool = run->ensemble.pool;
    if (scans <= run->scans)
        return TOKUI_OK;
    TK_TRY(make_room(run, scans, err));
    tokui_status status = TOKUI_OK;
    while (status == TOKUI_OK && run->scans < scans) {
        const size_t length = tk_max_size(MIN_STRETCH, run->scans / STRETCH_PART);
        stretch next = {run, tk_min_size(run->scans + length, scans), scans};
        if (run->scans >= TK_MIN_SCANS)
            status = tk_check_sampling_time(pool, err);
        if (status == TOKUI_OK)
            status = tk_pool_for(pool, run->draws.chains, run_chain, &next, err);
        if (status == TOKUI_OK)
            run->scans = next.end;
    }
    close_up(run, scans);
    return status;
}

tokui_status tk_run_start(const tk_model *model, const tk_plan *plan, const tk_start *start,
                          tk_pool *pool, tk_run *run, tokui_error *err)
{
    *run = (tk_run){.thin = 1};
    tk_ensemble *ensemble = &run->ensemble;
    TK_TRY(tk_ensemble_new(model, plan, pool, ensemble, err));
    TK_TRY(tk_warm_up(ensemble, start, &run->warmup, err));
    tk_ensemble_clear_counts(ensemble);
    const tk_tuning *top = &ensemble->ladder.rungs[ensemble->ladder.count - 1].tuning;
    run->draws =
        (tk_draws){model, plan->beta, plan->chains, .metric = top->metric, .step = top->step};
    run->rungs = TK_NEW(&ensemble->arena, tk_tempered_draws, ensemble->ladder.count);
    return run->rungs ? TOKUI_OK : tk_no_memory(err);
}

tokui_status tk_run_assess(tk_run *run, tokui_error *err)
{
    const tk_plan *plan = run->ensemble.plan;
    const size_t count = run->ensemble.ladder.count;
    const bool spanned = run->rungs[0].beta <= plan->wbic_beta && plan->wbic_beta <= plan->beta;
    TK_TRY(tk_mbar(run->rungs, count, true, spanned ? plan->wbic_beta : NAN, &run->estimates, err));
    run->convergence = (tk_convergence){NAN, NAN, NAN};
    for (size_t k = 0; k < count; k++)
        if (k + 1 == count || run->rungs[k].beta == plan->wbic_beta)
            TK_TRY(tk_convergence_update_worst(run->rungs[k].log_lik, plan->chains, run->scans,
                                               &run->convergence, err));
    return tk_draws_update_worst(&run->draws, TK_OF_LOG_PRIOR, &run->convergence, err);
}

size_t tk_run_gradients(const tk_run *run)
{
    size_t gradients = 0;
    for (size_t c = 0; run->ensemble.chains && c < run->ensemble.ladder.chains; c++)
        gradients += run->ensemble.chains[c].gradients;
    return gradients;
}

bool tk_run_has_free_energy(const tk_run *run)
{
    return run->rungs[0].beta == 0 && run->ensemble.ladder.count > 1;
}

bool tk_run_has_round_trips(const tk_run *run)
{
    return run->ensemble.ladder.count == 1 || tk_is_unimodal(run->ensemble.model) ||
           tk_ensemble_round_trips(&run->ensemble) >= MIN_ROUND_TRIPS;
}

double *tk_run_states(const tk_run *run, size_t count, tk_arena *arena)
{
    const tk_ladder *ladder = &run->ensemble.ladder;
    const tk_replica *top = ladder->rungs[ladder->count - 1].replicas;
    double *w = TK_NEW(arena, double, count * ladder->dim);
    for (size_t c = 0; w && c < count; c++)
        memcpy(w + c * ladder->dim, top[c % ladder->chains].state.w, ladder->dim * sizeof *w);
    return w;
}

void tk_run_release(tk_run *run, tk_arena *arena)
{
    tk_arena_merge(arena, &run->ensemble.arena);
    tk_arena_merge(arena, &run->ensemble.ladder.arena);
}

void tk_run_free(tk_run *run)
{
    tk_ensemble_free(&run->ensemble);
}
