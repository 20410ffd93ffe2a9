/* Inverse temperatures, each with its tuning and one state for every chain; and their spacing. */
#ifndef TK_SAMPLE_TEMPERING_LADDER_H
#define TK_SAMPLE_TEMPERING_LADDER_H

#include "model/model.h"
#include "sample/metric.h"
#include "sample/moves/dual_averaging.h"
#include "sample/moves/move.h"

enum { TK_MAX_RUNGS = 400 };

/* The end of the ladder that a state has touched last, once it has been at the bottom. */
typedef enum tk_direction { TK_UNSEEN, TK_FROM_BOTTOM, TK_FROM_TOP } tk_direction;

/* One chain on one rung. Aligned, as neighbours belong to other threads. */
typedef struct tk_replica {
    _Alignas(64) tk_state state; /* swaps exchange this and the direction */
    tk_direction direction;
    tk_transition last;
    tk_dual_averaging tuner;
    double swap_chance, swap_offers; /* sums, for swaps with the next rung up */
    size_t divergences, exits;       /* from the support */
} tk_replica;

typedef struct tk_rung {
    double beta;
    tk_tuning tuning;
    tk_replica *replicas; /* one a chain */
} tk_rung;

typedef struct tk_ladder {
    tk_arena arena;
    size_t dim, chains, count;
    tk_metric_form form;
    tk_rung *rungs; /* ascending in beta */
} tk_ladder;

/* Adds a rung on top, with the tuning and states of `like` unless that is NULL. */
tokui_status tk_ladder_add(tk_ladder *ladder, double beta, const tk_rung *like, tokui_error *err);

/* The rise in beta that leaves draws with these log-likelihoods about half their effective size. */
double tk_ladder_next_gap(const double *log_lik, size_t count);

/* The mean chance of a swap between a rung and the next one up. */
double tk_ladder_swap_rate(const tk_ladder *ladder, size_t rung);

/* Places as many rungs as make all swaps equally and suitably likely (Syed et al. 2022). Keeps the
 * ends, and a rung at `pinned` if that lies between them. */
tokui_status tk_ladder_respace(tk_ladder *ladder, double pinned, tokui_error *err);

#endif
