/* What a study finds. Studies fill it in; reports read it. */
#ifndef TK_RESULT_RESULT_H
#define TK_RESULT_RESULT_H

#include "result/criticism.h"
#include "result/local.h"
#include "result/plot_data.h"
#include "result/structure.h"
#include "result/subsets.h"
#include "route/inference.h"
#include "tokui/result.h"

/* Each with its JSON key, in the order of the output. */
#define TK_QUANTITIES(X)                                                                           \
    X(TRAINING_LOSS, "training_loss")                                                              \
    X(CV_LOSS, "cv_loss")                                                                          \
    X(WAIC_LOSS, "waic_loss")                                                                      \
    X(FUNCTIONAL_VARIANCE, "functional_variance")                                                  \
    X(TEST_LOSS, "test_loss")                                                                      \
    X(ELPD_LOO, "elpd_loo")                                                                        \
    X(P_LOO, "p_loo")                                                                              \
    X(ELPD_IS, "elpd_is")                                                                          \
    X(ELPD_TIS, "elpd_tis")                                                                        \
    X(ELPD_KFOLD, "elpd_kfold")                                                                    \
    X(ELPD_GROUP, "elpd_group")                                                                    \
    X(ELPD_FUTURE, "elpd_future")                                                                  \
    X(ELPD_WAIC, "elpd_waic")                                                                      \
    X(P_WAIC, "p_waic")                                                                            \
    X(LPPD, "lppd")                                                                                \
    X(ELPD_DIFF, "elpd_diff")                                                                      \
    X(MAX_PARETO_K, "max_pareto_k")                                                                \
    X(K_THRESHOLD, "k_threshold")                                                                  \
    X(FREE_ENERGY, "free_energy")                                                                  \
    X(NARROWER_ENERGY, "free_energy_narrower")                                                     \
    X(WIDER_ENERGY, "free_energy_wider")                                                           \
    X(WBIC, "wbic")                                                                                \
    X(AIC, "aic")                                                                                  \
    X(BIC, "bic")                                                                                  \
    X(SBIC, "sbic")                                                                                \
    X(MAX_LOG_LIK, "max_log_lik")                                                                  \
    X(LAMBDA_HAT, "lambda_hat")                                                                    \
    X(LOCAL_LAMBDA, "local_lambda")                                                                \
    X(NU_HAT, "nu_hat")                                                                            \
    X(PROBABILITY, "probability")                                                                  \
    X(STACKING_WEIGHT, "stacking_weight")                                                          \
    X(PSEUDO_BMA_WEIGHT, "pseudo_bma_weight")                                                      \
    X(PSEUDO_BMA_PLUS_WEIGHT, "pseudo_bma_plus_weight")                                            \
    X(RHAT, "rhat")                                                                                \
    X(ESS_BULK, "ess_bulk")                                                                        \
    X(ESS_TAIL, "ess_tail")

#define TK_POINTWISE_SERIES(X)                                                                     \
    X(POINTWISE_ELPD_LOO, "elpd_loo")                                                              \
    X(POINTWISE_ELPD_KFOLD, "elpd_kfold")                                                          \
    X(POINTWISE_ELPD_WAIC, "elpd_waic")                                                            \
    X(POINTWISE_PARETO_K, "pareto_k")                                                              \
    X(POINTWISE_R_EFF, "r_eff")                                                                    \
    X(POINTWISE_N_EFF, "n_eff")                                                                    \
    X(POINTWISE_MCSE_ELPD_LOO, "mcse_elpd_loo")                                                    \
    X(POINTWISE_P_LOO, "p_loo")                                                                    \
    X(POINTWISE_P_WAIC, "p_waic")                                                                  \
    X(POINTWISE_ELPD_IS, "elpd_is")                                                                \
    X(POINTWISE_PARTNER, "partner")                                                                \
    X(POINTWISE_ELPD_FUTURE, "elpd_future")                                                        \
    X(POINTWISE_INFLUENCE, "influence_pareto_k")

#define TK_AS_ENUM(name, key) TK_##name,
typedef enum tk_quantity { TK_QUANTITIES(TK_AS_ENUM) TK_QUANTITY_COUNT } tk_quantity;
typedef enum tk_series { TK_POINTWISE_SERIES(TK_AS_ENUM) TK_SERIES_COUNT } tk_series;

extern const char *const tk_quantity_keys[TK_QUANTITY_COUNT];
extern const char *const tk_series_keys[TK_SERIES_COUNT];

/* Of a parameter. The last is one group's own, and the others are the population's. */
typedef enum tk_parameter_role {
    TK_PARAMETER,
    TK_COEFFICIENT,
    TK_GROUP_EFFECT,
    TK_ROLES
} tk_parameter_role;
extern const char *const tk_role_keys[TK_ROLES];

/* A posterior or predictive distribution of one number. */
typedef struct tk_marginal {
    const char *name;
    tk_estimate mean, sd, q05, q50, q95;
    tk_estimate lower, upper; /* of the central interval at the result's level */
    tk_convergence convergence;
    tk_parameter_role role;
} tk_marginal;

typedef struct tk_prediction {
    size_t row; /* from 0 */
    tk_marginal response;
    tk_estimate log_density; /* NaN where the row has no response */
} tk_prediction;

/* Has its own arena, so that threads can fill in different models at once. */
typedef struct tk_model_result {
    tk_arena arena;
    const char *name;
    const char *spec;   /* where the name is not that; else NULL */
    const char *prior;  /* or NULL */
    const char *method; /* such as "exact" or "tempered nuts"; NULL where nothing was found */
    const char *error;  /* why it failed, or NULL */
    tokui_status failure;
    bool is_prior;             /* its draws are the prior's */
    bool is_exact;             /* its criteria are closed forms */
    size_t dim;                /* 0 where it is not known */
    size_t integrated_effects; /* of those, the group effects that were integrated out */
    size_t chains;
    size_t draws;                       /* in each chain */
    size_t matched_rows, refitted_rows; /* whose leave-one-out densities were so repaired */
    size_t future_refits;
    size_t annealing_rungs; /* between a reference and another sampler's posterior */
    size_t subsample;       /* the rows that leave-one-out rests on, unless that is all */
    tk_entry entries[TK_QUANTITY_COUNT];
    double *pointwise[TK_SERIES_COUNT]; /* n values each, or NULL */
    tk_shifts *loo_shifts;              /* of each elpd_loo, or NULL */
    const char **labels;                /* of the observations, or NULL */
    tk_warnings warnings;
    tk_sampling_summary sampling;
    size_t parameter_count, prediction_count;
    tk_marginal *parameters;
    tk_prediction *predictions;
    const char *why_no_mean, *why_no_sd; /* where a prediction lacks it; string literals, or NULL */
    tk_plot_data *plot;                  /* or NULL */
    tk_structure *structure;             /* or NULL */
    tk_criticism *criticism;             /* or NULL */
    tk_local *local;                     /* or NULL */
    struct tk_fitted *fitted; /* where the result keeps the model and its draws; else NULL */
} tk_model_result;

/* The value of one option that minimises a criterion; NaN where there is no clear one. */
typedef struct tk_optimum {
    const char *model, *option, *criterion;
    tk_estimate value;
} tk_optimum;

typedef enum tk_command { TK_COMPARE, TK_FIT, TK_LOO, TK_PREDICT, TK_EVIDENCE } tk_command;

struct tokui_result {
    tk_arena arena;
    tk_command command;
    const char *data; /* the table's name, or NULL */
    uint64_t seed;
    size_t n, dropped_rows;      /* n is 0 where it is not known */
    size_t missing_cells;        /* responses that were integrated out */
    size_t grouped_observations; /* where n counts groups, the observations in them; else 0 */
    size_t group_count, *groups; /* each observation's, where whole groups are held out; or NULL */
    size_t future;               /* the rows that leave-future-out only learns from; or 0 */
    double level;                /* of intervals */
    tk_model_result *averaged;   /* predictions over the models, named for their weights; or NULL */
    const char *why_unranked;    /* or NULL */
    size_t model_count;
    tk_model_result *models;
    size_t optimum_count;
    tk_optimum *optima;
    tk_subsets *subsets;       /* or NULL */
    const tokui_result *whole; /* where this is a view of some of its models; else NULL */
    const tk_model_result *best_prediction, *best_evidence; /* or NULL */
    tk_warnings warnings;                                   /* about no one model */
};

/* A result with `model_count` empty models. */
tokui_status tk_result_new(tk_command command, size_t model_count, tokui_result **result,
                           tokui_error *err);

/* Fails if any allocation into the result did, so that those need no check of their own. */
tokui_status tk_result_check(const tokui_result *result, tokui_error *err);

void tk_result_set(tk_model_result *model, tk_quantity quantity, tk_estimate estimate);

/* For a value without Monte Carlo error. */
void tk_result_set_exact(tk_model_result *model, tk_quantity quantity, double value);

/* The quantity applies but cannot be computed. Copies the reason. */
void tk_result_set_null(tk_model_result *model, tk_quantity quantity, const char *reason);

/* tk_result_set, or where the value is not finite tk_result_set_null with `reason`, if any. */
void tk_result_set_or_null(tk_model_result *model, tk_quantity quantity, tk_estimate estimate,
                           const char *reason);

/* Copies an entry, if it applies. */
void tk_result_take(tk_model_result *model, tk_quantity quantity, const tk_entry *entry);

/* Forgets all that was found, but for the warnings. */
void tk_result_clear(tk_model_result *model);

/* The elpd by which models are ranked: of the future or of folds where the model has one. */
tk_quantity tk_ranking_elpd(const tk_model_result *model);

/* NaN where the quantity is null or does not apply. */
double tk_result_value(const tk_model_result *model, tk_quantity quantity);

#endif
