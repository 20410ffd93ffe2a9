/* The modes that climbs from many starts have found, with their Laplace masses. */
#ifndef TK_SAMPLE_OPTIMIZE_SURVEY_H
#define TK_SAMPLE_OPTIMIZE_SURVEY_H

#include "sample/optimize/starts.h"

typedef struct tk_optimum_found {
    tk_mode mode;    /* its `w` is always set */
    bool is_smooth;  /* else it is at an edge or a kink, and its axes are the coordinates' */
    double *lower;   /* the Cholesky factor of its covariance */
    double log_mass; /* of the normal approximation */
    size_t hits;     /* by starts that did not know of it */
    size_t origin;   /* in a survey at another beta, its place in the posterior's */
} tk_optimum_found;

/* Free its arena after a failure too. */
typedef struct tk_survey {
    tk_arena arena;
    tk_starts starts;
    double beta;
    size_t count;
    tk_optimum_found *optima; /* the heaviest first */
    size_t climbs;            /* from its own starts */
    double log_mass_dropped;  /* of the lightest, past the limit of their number */
    double neck_log_lik;      /* the highest at which a climb ran down a funnel, or -infinity */
} tk_survey;

/* An empty survey of the posterior of a model of 1 to TK_MAX_MODE_DIM parameters. */
tokui_status tk_survey_start(const tk_model *model, const tk_random *random, tk_survey *survey,
                             tokui_error *err);

/* Adds a mode that is known already. */
tokui_status tk_survey_add(tk_survey *survey, const tk_mode *mode, tokui_error *err);

/* Climbs from the caller's points. Each evaluation is a step of the pool's stage. */
tokui_status tk_survey_climb_from(tk_survey *survey, const double *const *points, size_t count,
                                  tk_pool *pool, tokui_error *err);

/* Climbs from `count` more starts of its own. */
tokui_status tk_survey_search(tk_survey *survey, size_t count, tk_pool *pool, tokui_error *err);

/* Goes on, for at most `most` starts in all, until little is unseen. */
tokui_status tk_survey_complete(tk_survey *survey, size_t most, tk_pool *pool, tokui_error *err);

/* The share of the mass that may lie in modes that it has not found, going by how often it has
 * found the others; and so much may be put in an error rather than a warning. */
double tk_survey_unseen(const tk_survey *survey);
#define TK_TOLERATED_UNSEEN 0.05

/* Of all the modes together. */
double tk_survey_log_mass(const tk_survey *survey);

/* How many of the first modes are heavy enough to matter, and how many of those are smooth. */
size_t tk_survey_weighty(const tk_survey *survey);
size_t tk_survey_smooth(const tk_survey *survey);

/* Where the modes lie under prior x likelihood^beta. Some may have merged. */
tokui_status tk_survey_at(const tk_survey *posterior, double beta, tk_pool *pool,
                          tk_survey *tempered, tokui_error *err);

#endif
