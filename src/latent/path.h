/* A path of densities q^(1 - t) target^t, from a mixture of anchors q at t = 0 to
 * prior x likelihood^beta at t = 1. Its states are either the rows' labels or the parameters. */
#ifndef TK_LATENT_PATH_H
#define TK_LATENT_PATH_H

#include "latent/anchors.h"

typedef struct tk_anchored_path tk_anchored_path;

/* The start of a state, which is `state_size` bytes and holds no pointer. */
typedef struct tk_anchored_state {
    double log_ratio;  /* of the target to q */
    double log_chance; /* log c(anchor, identity | state) */
    double log_lik;    /* of the parameters; or of the labels, with their prior */
    size_t anchor;
    double sums[]; /* of its rows, or their expectation */
} tk_anchored_state;

/* What one rung of one chain learns during warm-up. */
typedef struct tk_anchored_tuning {
    bool is_adapting;
    double share; /* of the parts that a proposal changes */
} tk_anchored_tuning;

typedef struct tk_anchored_path_type {
    /* One chain's scratch space. Check the arena. */
    void *(*work_new)(const tk_anchored_path *path, tk_arena *arena);

    /* Follows a change of the anchors. Each state then needs `relabel`. */
    tokui_status (*prepare)(tk_anchored_path *path, void *work, tokui_error *err);

    /* An exact draw at t = 0. */
    void (*draw)(const tk_anchored_path *path, void *work, tk_random *random,
                 tk_anchored_state *state);

    /* Moves that leave the density at t as it is. Returns about how many gradients they cost. */
    size_t (*move)(const tk_anchored_path *path, void *work, double t, tk_anchored_tuning *tuning,
                   tk_random *random, tk_anchored_state *state);

    /* Draws the anchor and the labels from c. */
    void (*relabel)(const tk_anchored_path *path, void *work, tk_random *random,
                    tk_anchored_state *state);

    /* The parameters of a state at t = 1, or a draw of them given it. */
    void (*parameters)(const tk_anchored_path *path, void *work, const tk_anchored_state *state,
                       tk_random *random, double *w, tk_density *density);
} tk_anchored_path_type;

/* The first member of each kind's own struct. */
struct tk_anchored_path {
    const tk_anchored_path_type *type;
    const char *method;
    const tk_classes *model;
    double beta;
    tk_anchors *anchors;
    size_t state_size;
};

/* Whether the model's parameters can be integrated out row by row. */
bool tk_is_collapsible(const tk_classes *model);

/* Each has no anchors yet, and is NULL if the arena fails. The first needs a collapsible model. */
tk_anchored_path *tk_label_path_new(const tk_classes *model, tk_arena *arena);
tk_anchored_path *tk_parameter_path_new(const tk_classes *model, double beta, tk_arena *arena);

#endif
