#include "sample/round.h"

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
    const tk_state *state = &ladder->rungs[ladder->count - 1].seats[chain].state;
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
        ladder->rungs[k].seats[chain].tuner = tk_step_tuner_from(ladder->rungs[k].step);
    for (size_t scan = 0; scan < scans; scan++) {
        for (size_t k = self->first_rung; k < ladder->count; k++) {
            double *jump = scan < unrecorded
                               ? NULL
                               : jumps_of(self, k, chain) + (scan - unrecorded) * 2 * ladder->dim;
            TK_TRY(tk_ensemble_explore(self->ensemble, chain, &ladder->rungs[k], true, jump, err));
        }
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
        const double mine = rung->seats[c].tuner.log_average;
        size_t below = 0, above = 0;
        for (size_t other = 0; other < chains; other++) {
            below += rung->seats[other].tuner.log_average < mine;
            above += rung->seats[other].tuner.log_average > mine;
        }
        const bool central = 2 * below <= chains && 2 * above <= chains;
        sum += central ? mine : 0;
        count += central;
    }
    return exp(sum / count);
}

static double log_geometric_mean(const tk_metric *metric)
{
    double sum = 0;
    for (size_t i = 0; i < metric->dim; i++)
        sum += log(metric->scale[i]);
    return sum / (double)metric->dim;
}

static tokui_status tune_rung(void *context, size_t item, size_t thread, tokui_error *err)
{
    (void)thread;
    const round_state *self = context;
    const tk_ladder *ladder = &self->ensemble->ladder;
    tk_rung *rung = &ladder->rungs[self->first_rung + item];
    if (tk_ensemble_is_exact(self->ensemble, rung) || tk_ensemble_is_gibbs(self->ensemble, rung))
        return TOKUI_OK;
    rung->step = pooled_step(rung, ladder->chains);
    if (self->round->keep_metric)
        return TOKUI_OK;
    const double before = log_geometric_mean(&rung->metric);
    TK_TRY(tk_metric_fit(&rung->metric, jumps_of(self, self->first_rung + item, 0),
                         ladder->chains * self->kept_scans, err));
    /* Where the metric has shrunk, the step no longer has to be small on its behalf. */
    rung->step = fmin(2, rung->step * exp(fmax(0, before - log_geometric_mean(&rung->metric))));
    return TOKUI_OK;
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
