/* What a simulation finds. The study fills it in; reports read it. */
#ifndef TK_STUDY_SIMULATE_SIMULATION_H
#define TK_STUDY_SIMULATE_SIMULATION_H

#include "result/result.h"
#include "tokui/simulate.h"

/* What one fit to one data set gives, with its key in JSON and CSV. Losses are less those of the
 * baseline: the best parameter for a lone candidate, and the truth for several. */
#define TK_MEASURES(X)                                                                             \
    X(G_ERROR, "generalization_error")                                                             \
    X(T_ERROR, "training_error")                                                                   \
    X(C_ERROR, "cv_error")                                                                         \
    X(W_ERROR, "waic_error")                                                                       \
    X(LOO_ERROR, "loo_error")                                                                      \
    X(F_EXCESS, "free_energy")                                                                     \
    X(WBIC_EXCESS, "wbic")                                                                         \
    X(SBIC_EXCESS, "sbic")                                                                         \
    X(BIC_EXCESS, "bic")                                                                           \
    X(AIC_EXCESS, "aic")                                                                           \
    X(LEAST_EXCESS, "least_loss")                                                                  \
    X(NU, "nu")                                                                                    \
    X(LAMBDA_OF_VARIANCE, "lambda_hat")                                                            \
    X(LAMBDA_OF_ERRORS, "lambda_measured")                                                         \
    X(MEAN_T, "mean_t")                                                                            \
    X(MEAN_ROOT_T_XI, "mean_sqrt_t_xi")                                                            \
    X(FLUCTUATION, "fluctuation")                                                                  \
    X(MEAN_T_RESIDUAL, "mean_t_residual")                                                          \
    X(G_RESIDUAL, "generalization_residual")                                                       \
    X(T_RESIDUAL, "training_residual")                                                             \
    X(C_RESIDUAL, "cv_residual")                                                                   \
    X(W_RESIDUAL, "waic_residual")                                                                 \
    X(G_MCSE, "mcse_generalization_error")                                                         \
    X(C_MCSE, "mcse_cv_error")                                                                     \
    X(F_MCSE, "mcse_free_energy")                                                                  \
    X(WORST_RHAT, "rhat")                                                                          \
    X(WORST_PARETO_K, "max_pareto_k")                                                              \
    X(APPROXIMATION, "approximation_error")                                                        \
    X(APPROXIMATION_ON_DATA, "training_approximation_error")

/* The powers at which the cumulant functions are taken, and the draws of t that a fit keeps. */
enum { TK_ALPHAS = 6, TK_ALPHA_ONE = 3, TK_KEPT_DRAWS = 10 };
extern const double tk_alphas[TK_ALPHAS];

/* The last four are runs, and always against the best parameter. The CSV's columns are these, so
 * the list grows only at its end. */
typedef enum tk_measure {
    TK_MEASURES(TK_AS_ENUM) TK_G_CUMULANTS,
    TK_T_CUMULANTS = TK_G_CUMULANTS + TK_ALPHAS,
    TK_T_DRAWS = TK_T_CUMULANTS + TK_ALPHAS,
    TK_XI_DRAWS = TK_T_DRAWS + TK_KEPT_DRAWS,
    TK_MEASURE_COUNT = TK_XI_DRAWS + TK_KEPT_DRAWS
} tk_measure;
extern const char *const tk_measure_keys[TK_MEASURE_COUNT];

/* The measures before each of these can choose a model, are losses, have a mean in each row, and
 * are in every saved file. */
enum {
    TK_SELECTION_CRITERIA = TK_LEAST_EXCESS,
    TK_LOSSES = TK_NU,
    TK_AVERAGED_MEASURES = TK_G_MCSE,
    TK_REQUIRED_MEASURES = TK_WORST_PARETO_K
};

/* Short runs pass 1.01 by chance; this much means chains in different places. */
#define TK_UNMIXED_RHAT 1.1

/* NaN marks what does not exist. A fit that failed is all NaN. */
typedef struct tk_outcome {
    double of[TK_MEASURE_COUNT];
} tk_outcome;

typedef struct tk_mean {
    double value, se;
} tk_mean;

typedef struct tk_theory {
    double lambda; /* NaN where it is not known */
    size_t multiplicity;
    bool exact; /* otherwise lambda is an upper bound */
    const char *source;
    tk_mean nu; /* tr(I J^-1) / 2 for a regular model; else NaN */
} tk_theory;

/* Whether the candidate contains the truth. Where that is undecided, the truth stands in for the
 * best parameter. */
typedef enum tk_containment { TK_UNDECIDED, TK_HOLDS_TRUTH, TK_MISSES_TRUTH } tk_containment;

typedef struct tk_named_values {
    size_t count;
    const char **names;
    double *values;
} tk_named_values;

enum { TK_T_BINS = 20, TK_T_LEVELS = 3 };
extern const double tk_t_levels[TK_T_LEVELS];

/* Of t = n K(w), over the draws and the data sets. NaN marks what is not known. */
typedef struct tk_law_of_t {
    double low, width; /* of the bins */
    tk_mean shares[TK_T_BINS];
    double limit[TK_T_BINS];
    tk_mean below[TK_T_LEVELS]; /* the share of the draws below each level of their own limit */
} tk_law_of_t;

/* One candidate at one n, over the repeats. */
typedef struct tk_row {
    tk_containment containment;
    size_t search_rows;   /* that gave the best parameter of a model that misses the truth */
    tk_named_values best; /* that parameter */
    tk_theory theory;

    size_t fitted;
    const char *why_no_best; /* it misses the truth, and has no best parameter; or NULL */
    tk_mean of[TK_AVERAGED_MEASURES];
    const char *reasons[TK_AVERAGED_MEASURES];
    tk_mean against_best[TK_LOSSES];
    tk_mean approximation;                 /* L_0 less the truth's loss */
    tk_mean cv_bias, waic_bias;            /* C - G and W - G */
    tk_mean picked[TK_SELECTION_CRITERIA]; /* the share of the repeats in which it is lowest */
    tk_mean correlation;                   /* of G and C, against the best parameter */
    tk_mean g_cumulants[TK_ALPHAS], t_cumulants[TK_ALPHAS];
    tk_law_of_t law;
} tk_row;

struct tokui_simulation {
    tk_arena arena;
    /* The seed, the warnings, and each candidate's name, dimension and prior. Of its entries, those
     * that are null carry the reason. */
    tokui_result *candidates;
    bool has_families; /* whose default priors scale to each data set */
    bool has_fixed_inputs;
    double beta;
    const char *preset, *truth, *inputs;
    tk_named_values parameters;
    tokui_table *example; /* the first data set of the largest n */
    size_t size_count, repeats;
    size_t *sizes; /* ascending */
    char fingerprint[10];
    const char **versions; /* by job, of the release that ran it; NULL for this one */
    tk_outcome *outcomes;  /* by size, repeat and candidate */
    tk_row *rows;          /* by candidate and size */
};

/* A job is one data set, numbered by size and then repeat. */
static inline size_t tk_job_count(const tokui_simulation *self)
{
    return self->size_count * self->repeats;
}

static inline tk_outcome *tk_outcomes_of(const tokui_simulation *self, size_t job)
{
    return self->outcomes + job * self->candidates->model_count;
}

static inline tk_row *tk_row_of(const tokui_simulation *self, size_t model, size_t size)
{
    return &self->rows[model * self->size_count + size];
}

/* Whether the candidates are several, and so share the truth as their baseline. */
static inline bool tk_shares_baseline(const tokui_simulation *self)
{
    return self->candidates->model_count > 1;
}

/* Whether the candidate, or with SIZE_MAX any, has a best parameter that is not the truth. */
bool tk_any_misses(const tokui_simulation *self, size_t model);

/* One of a fit's losses at n, less that of the best parameter. */
double tk_against_best(const tokui_simulation *self, const double *of, tk_measure loss, double n);

/* Theorem 1's lambda log n - (m - 1) log log n. */
double tk_theory_free_energy(const tk_theory *theory, double n);

/* Theorem 2's means of n G(alpha) and n T(alpha), with the measured nu where the theory has none.
 * G and T are those at alpha = 1, and C and W have the mean of G. */
double tk_theory_g_cumulant(const tokui_simulation *self, const tk_row *row, double alpha);
double tk_theory_t_cumulant(const tokui_simulation *self, const tk_row *row, double alpha);

/* Sets the rows from the outcomes, and warns of what is doubtful in them. */
void tk_summarise_repeats(tokui_simulation *self);

#endif
