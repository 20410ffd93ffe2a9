/* The modes that climbs from many starts have found, with their Laplace masses. */
#ifndef TK_SAMPLE_OPTIMIZE_MODE_SEARCH_H
#define TK_SAMPLE_OPTIMIZE_MODE_SEARCH_H

#include "sample/optimize/starts.h"

typedef struct tk_found_mode {
    tk_mode mode;    /* its `w` is always set */
    bool is_smooth;  /* else it is at an edge or a kink, and its axes are the coordinates' */
    double *lower;   /* the Cholesky factor of its covariance */
    double log_mass; /* of the normal approximation */
    size_t hits;     /* by starts that did not know of it */
    size_t origin;   /* in a search at another beta, its place in the posterior's */
} tk_found_mode;

/* Free its arena after a failure too. */
typedef struct tk_mode_search {
    tk_arena arena;
    tk_starts starts;
    double beta;
    size_t count;
    tk_found_mode *optima;   /* the heaviest first */
    size_t climbs;           /* from its own starts */
    double log_mass_dropped; /* of the lightest, past the limit of their number */
    double neck_log_lik;     /* the highest at which a climb ran down a funnel, or -infinity */
} tk_mode_search;

/* An empty search of the posterior of a model of 1 to TK_MAX_MODE_DIM parameters. */
tokui_status tk_mode_search_start(const tk_model *model, const tk_random *random,
                                  tk_mode_search *modes, tokui_error *err);

/* Adds a mode that is known already. */
tokui_status tk_mode_search_add(tk_mode_search *modes, const tk_mode *mode, tokui_error *err);

/* Climbs from the caller's points. Each evaluation is a step of the pool's stage. */
tokui_status tk_mode_search_climb_from(tk_mode_search *modes, const double *const *points,
                                       size_t count, tk_pool *pool, tokui_error *err);

/* Climbs from `count` more starts of its own. */
tokui_status tk_mode_search_extend(tk_mode_search *modes, size_t count, tk_pool *pool,
                                   tokui_error *err);

/* Goes on, for at most `max_starts` starts in all, until little is unseen. */
tokui_status tk_mode_search_complete(tk_mode_search *modes, size_t max_starts, tk_pool *pool,
                                     tokui_error *err);

/* The share of the mass that may lie in modes that it has not found, going by how often it has
 * found the others; and so much may be put in an error rather than a warning. */
double tk_unseen_mass(const tk_mode_search *modes);
#define TK_TOLERATED_UNSEEN 0.05

/* Of all the modes together. */
double tk_log_mass_of_modes(const tk_mode_search *modes);

/* How many of the first modes are heavy enough to matter, and how many of those are smooth. */
size_t tk_count_major_modes(const tk_mode_search *modes);
size_t tk_count_smooth_modes(const tk_mode_search *modes);

/* Where the modes lie under prior x likelihood^beta. Some may have merged. */
tokui_status tk_mode_search_at(const tk_mode_search *posterior, double beta, tk_pool *pool,
                               tk_mode_search *tempered, tokui_error *err);

#endif
