/* In a round each chain tunes its own step on each rung, by dual averaging, and records its jumps.
 * After it a rung takes the median of the chains' steps, and a metric fitted to all their jumps
 * (metric.c). It costs one move a scan, rung and chain, and one fit a rung. */
#include "sample/tempering/round.h"

#include <math.h>
#include <string.h>

#include "base/special.h"

/* The metrics learn from a round's last scans, as many as fit in this many numbers. */
enum { JUMP_NUMBERS = 1 << 23, MIN_JUMP_SCANS = 16 };

typedef struct round_state {
    tk_ensemble *ensemble;
    const tk_round *round;
    size_t first_rung, kept_scans;
    double *jumps; /* by rung, chain and scan */
} round_state;

static double *jumps_of(const round_state *self, size_t rung, size_t chain)
{
    const tk_ladder *ladder = &self->ensemble->ladder;
    return self->jumps + ((rung - self->first_rung) * ladder->chains + chain) * self->kept_scans *
                             2 * ladder->dim;
}

static void record_top(const round_state *self, size_t chain, size_t scan)
{
    const tk_ladder *ladder = &self->ensemble->ladder;
    const tk_state *state = &ladder->rungs[ladder->count - 1].replicas[chain].state;
    tk_state *best = self->round->best ? &self->round->best[chain] : NULL;
    if (self->round->log_lik)
        self->round->log_lik[chain * self->round->scans + scan] = state->density.log_lik;
    if (best && state->density.log_lik > best->density.log_lik) {
        memcpy(best->w, state->w, ladder->dim * sizeof *best->w);
        best->density = state->density;
    }
}

static tokui_status run_chain(void *context, size_t chain, size_t thread, tokui_error *err)
{
    (void)thread;
    const round_state *self = context;
    tk_ladder *ladder = &self->ensemble->ladder;
    const size_t scans = self->round->scans, unrecorded = scans - self->kept_scans;
    for (size_t k = self->first_rung; k < ladder->count; k++)
        ladder->rungs[k].replicas[chain].tuner =
            tk_dual_averaging_from(ladder->rungs[k].tuning.step);
    for (size_t scan = 0; scan < scans; scan++) {
        const tk_scan next = {.chain = chain,
                              .first_rung = self->first_rung,
                              .is_tuning = true,
                              .jumps = scan < unrecorded
                                           ? NULL
                                           : jumps_of(self, self->first_rung, chain) +
                                                 (scan - unrecorded) * 2 * ladder->dim,
                              .jump_stride = ladder->chains * self->kept_scans * 2 * ladder->dim};
        TK_TRY(tk_ensemble_explore(self->ensemble, &next, err));
        if (!self->round->top_only)
            tk_ensemble_swap(self->ensemble, chain);
        record_top(self, chain, scan);
    }
    return TOKUI_OK;
}

/* The median, so that one chain stuck with a tiny step does not slow the rest. */
static double pooled_step(const tk_rung *rung, size_t chains)
{
    double sum = 0, count = 0;
    for (size_t c = 0; c < chains; c++) {
        const double mine = rung->replicas[c].tuner.log_step_bar;
        size_t below = 0, above = 0;
        for (size_t other = 0; other < chains; other++) {
            below += rung->replicas[other].tuner.log_step_bar < mine;
            above += rung->replicas[other].tuner.log_step_bar > mine;
        }
        const bool central = 2 * below <= chains && 2 * above <= chains;
        sum += central ? mine : 0;
        count += central;
    }
    return exp(sum / count);
}

static tokui_status tune_rung(void *context, size_t item, size_t thread, tokui_error *err)
{
    (void)thread;
    const round_state *self = context;
    const tk_ladder *ladder = &self->ensemble->ladder;
    tk_rung *rung = &ladder->rungs[self->first_rung + item];
    const tk_move_type *type = tk_innermost(tk_ensemble_move(self->ensemble, rung))->type;
    if (!type->adapt)
        return TOKUI_OK;
    const tk_adaptation seen = {pooled_step(rung, ladder->chains),
                                jumps_of(self, self->first_rung + item, 0),
                                ladder->chains * self->kept_scans};
    return type->adapt(&seen, &rung->tuning, err);
}

tokui_status tk_round_run(tk_ensemble *ensemble, const tk_round *round, tokui_error *err)
{
    const tk_ladder *ladder = &ensemble->ladder;
    const size_t rungs = round->top_only ? 1 : ladder->count;
    const size_t per_scan = rungs * ladder->chains * 2 * ladder->dim;
    const size_t room = tk_max_size(MIN_JUMP_SCANS, JUMP_NUMBERS / tk_max_size(per_scan, 1));
    round_state self = {.ensemble = ensemble,
                        .round = round,
                        .first_rung = ladder->count - rungs,
                        .kept_scans = round->keep_metric ? 0 : tk_min_size(round->scans, room)};
    tk_arena arena = {0};
    self.jumps = TK_NEW(&arena, double, self.kept_scans *per_scan);
    tk_ensemble_clear_counts(ensemble);
    tokui_status status = self.jumps ? TOKUI_OK : tk_no_memory(err);
    if (status == TOKUI_OK)
        status = tk_pool_for(ensemble->pool, ladder->chains, run_chain, &self, err);
    if (status == TOKUI_OK)
        status = tk_pool_for(ensemble->pool, rungs, tune_rung, &self, err);
    tk_arena_free(&arena);
    return status;
}
