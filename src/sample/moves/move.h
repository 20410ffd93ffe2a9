/* A move is a Markov kernel that leaves prior x likelihood^beta as it is. Some wrap another. */
#ifndef TK_SAMPLE_MOVES_MOVE_H
#define TK_SAMPLE_MOVES_MOVE_H

#include "model/model.h"
#include "sample/metric.h"

enum { TK_MAX_TREE_DEPTH = 15 };

/* A point with its densities, whose likelihood is never NaN. */
typedef struct tk_state {
    double *w;
    tk_density density;
} tk_state;

/* What warm-up learns for one temperature. */
typedef struct tk_tuning {
    double step;
    tk_metric metric;
} tk_tuning;

/* What a round of warm-up has seen at one temperature, over all chains. */
typedef struct tk_adaptation {
    double step;         /* that met the target acceptance rate */
    const double *jumps; /* as tk_metric_fit takes them */
    size_t jump_count;   /* 0 keeps the metric */
} tk_adaptation;

/* One step's settings, and its thread's scratch space. */
typedef struct tk_move_context {
    double beta, step;
    const tk_metric *metric;
    const tk_metric *widest; /* of the hottest rung that has one */
    size_t max_depth;
    tk_random *random;
    void *model_work, *move_work;
    double *spare; /* `dim` numbers for a wrapper */
    double *jump;  /* NULL, or room for the change in w and then in the gradient */
} tk_move_context;

typedef struct tk_transition {
    tk_density from; /* under the move's own model */
    double acceptance, energy;
    size_t depth, gradients;
    bool diverged;
    bool left_support; /* instead: a stable trajectory ended where the likelihood is zero */
    bool is_prior_draw, is_undefined; /* the latter: and its likelihood was NaN */
} tk_transition;

typedef struct tk_move tk_move;

typedef struct tk_move_type {
    /* The context's `move_work`; the slot is NULL where none is needed. Check the arena. */
    void *(*work_new)(const tk_move *move, tk_arena *arena);

    tokui_status (*step)(const tk_move *move, const tk_move_context *context, tk_state *state,
                         tk_transition *transition, tokui_error *err);

    /* NULL where there is nothing to tune. */
    tokui_status (*adapt)(const tk_adaptation *seen, tk_tuning *tuning, tokui_error *err);
} tk_move_type;

struct tk_move {
    const tk_move_type *type;
    const tk_model *model;
    const tk_move *inner;             /* that a wrapper wraps, and whose work and tuning it has */
    const struct tk_batches *batches; /* for SGLD */
};

/* Each is explained where it is defined. The last two are wrappers. */
extern const tk_move_type tk_prior_move, tk_gibbs_move;   /* exact.c */
extern const tk_move_type tk_nuts_move, tk_langevin_move; /* nuts.c */
extern const tk_move_type tk_sgld_move;                   /* sgld.c */
extern const tk_move_type tk_delayed_acceptance_move;     /* delayed_acceptance.c */
extern const tk_move_type tk_slice_move;                  /* slice.c */

static inline const tk_move *tk_innermost(const tk_move *move)
{
    return move->inner ? tk_innermost(move->inner) : move;
}

#endif
