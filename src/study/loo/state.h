/* What a tokui_loo holds. Private to this folder.
 *
 * A model has one set of draws, or one for each beta. A set is summarised when it is complete, so
 * only one is ever held. */
#ifndef TK_STUDY_LOO_STATE_H
#define TK_STUDY_LOO_STATE_H

#include "criteria/mbar.h"
#include "data/draws/groups.h"
#include "predictive/pointwise_pass.h"
#include "sample/bridge/given.h"
#include "tokui/loo.h"

enum { TK_MAX_LOO_MODELS = 1000 };

typedef struct tk_loo_model {
    tk_model_result result;
    size_t file_count;
    const char **files;
    const size_t *partners; /* each observation's place in the first model; NULL if the same */
    tk_pairing pairing;
    double conventional_mcse; /* of elpd_loo, as R's loo gives it */
    size_t rung_count;
    tk_tempered_draws *rungs;
} tk_loo_model;

/* How the open set of draws is arriving. */
typedef enum tk_feed {
    TK_FEED_NONE,
    TK_FEED_OBSERVATIONS,
    TK_FEED_DRAWS,
    TK_FEED_CHAINS,
    TK_FEED_FILE
} tk_feed;

struct tokui_loo {
    tk_arena arena;
    tokui_loo_options options;
    tk_groups groups;
    const tk_levels *levels; /* of the groups, once n is known; or NULL */
    bool spent;
    tk_pool *pool; /* during a call */

    size_t n;
    tk_observation_labels labels; /* the first model's */
    const double *observed;       /* the first data that came with a model, sorted; or NULL */
    const char *observed_in;
    size_t model_count;
    tk_loo_model *models;
    bool model_is_open;
    const char *next_name;

    double beta; /* NaN unless the caller has set one */
    tk_feed feed;
    tk_given_draws draws;
    tk_label_writer fed_labels;
    size_t fed_chain, fed_grids;
    tk_pointwise_pass sweep;
};

static inline tk_loo_model *tk_loo_current(const tokui_loo *loo)
{
    return &loo->models[loo->model_count - 1];
}

/* The r_eff to pass to the sweep for the open set. */
static inline double tk_loo_r_eff(const tokui_loo *loo)
{
    return loo->options.r_eff > 0 ? loo->options.r_eff : loo->draws.has_chains ? 0 : 1;
}

/* Copies the options, which may be NULL, and checks their r_eff. */
tokui_status tk_loo_read_options(const tokui_loo_options *given, tokui_loo_options *options,
                                 tokui_error *err);

/* Check a block's values and shape, and its own r_eff. */
tokui_status tk_loo_matrix_of(const tokui_log_lik *block, tk_matrix *matrix, tokui_error *err);
tokui_status tk_loo_check_r_eff(const tokui_log_lik *block, tokui_error *err);

/* Take a checked block into the open set. */
tokui_status tk_loo_feed_observations(tokui_loo *loo, const tokui_log_lik *block, tokui_error *err);
tokui_status tk_loo_feed_draws(tokui_loo *loo, const tokui_log_lik *block, tokui_error *err);

/* Take a sample's log-likelihoods as the open set; and once that is summarised, repair it. */
tokui_status tk_loo_feed_sample(tokui_loo *loo, const tk_given *given, tokui_error *err);
tokui_status tk_loo_match_moments(tokui_loo *loo, tk_given *given, tk_arena *arena,
                                  tokui_error *err);

/* Completes the matrix and labels of a set that was fed in blocks. */
tokui_status tk_loo_end_feeding(tokui_loo *loo, tokui_error *err);

/* Turns the complete set into the current model's criteria, or one of its rungs. */
tokui_status tk_loo_summarise_set(tokui_loo *loo, tokui_error *err);

/* Warns if the complete set's data are not those of an earlier model. */
tokui_status tk_loo_check_observed(tokui_loo *loo, tokui_error *err);

/* What messages call a model before it has its name. NULL for lack of memory. */
const char *tk_loo_mention(tokui_loo *loo, size_t model);

/* Sets WBIC, lambda and the free energy from the model's rungs. */
tokui_status tk_loo_temper(tk_loo_model *model, size_t n, tokui_error *err);

/* Names the models, moves them into a result and compares them. */
tokui_status tk_loo_compare_models(tokui_loo *loo, tokui_result **result, tokui_error *err);

/* Gives each model without a name its own, from its files. A failure shows in its arena. */
void tk_loo_name_models(tk_loo_model *models, size_t count);

#endif
