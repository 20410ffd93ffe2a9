/* What a simulation finds. The study fills it in; reports read it. */
#ifndef TK_STUDY_SIMULATE_SIMULATION_H
#define TK_STUDY_SIMULATE_SIMULATION_H

#include "result/result.h"
#include "tokui/simulate.h"

/* What one fit to one data set gives, with its key in JSON and CSV. Losses are less the truth's.
 * Changing the list changes the CSV's format. */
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
    X(WORST_RHAT, "rhat")

typedef enum tk_measure { TK_MEASURES(TK_AS_ENUM) TK_MEASURE_COUNT } tk_measure;
extern const char *const tk_measure_keys[TK_MEASURE_COUNT];

/* Those before the first can choose a model; those from the second on describe the computation. */
enum { TK_CHOOSERS = TK_LEAST_EXCESS, TK_FINDINGS = TK_G_MCSE };

/* Short runs pass 1.01 by chance; this much means chains in different places. */
#define TK_STUCK_RHAT 1.1

/* NaN marks what does not exist. A fit that failed is all NaN. */
typedef struct tk_outcome {
    double of[TK_MEASURE_COUNT];
} tk_outcome;

typedef struct tk_theory {
    double lambda; /* NaN where it is not known */
    size_t multiplicity;
    bool exact; /* otherwise lambda is an upper bound */
    const char *source;
} tk_theory;

typedef struct tk_mean {
    double value, se;
} tk_mean;

/* One candidate at one n, over the repeats. */
typedef struct tk_row {
    size_t fitted;
    bool misses_truth;
    tk_mean of[TK_FINDINGS];
    const char *reasons[TK_FINDINGS];
    tk_mean picked[TK_CHOOSERS]; /* the share of the repeats in which it is lowest */
    tk_mean correlation;         /* of G and C */
} tk_row;

struct tokui_simulation {
    tk_arena arena;
    /* The seed, the warnings, and each candidate's name, dimension and prior. Of its entries, those
     * that are null carry the reason. */
    tokui_result *candidates;
    tk_theory *theory; /* one a candidate */
    bool has_families; /* whose default priors scale to each data set */
    const char *preset, *truth, *inputs;
    size_t parameter_count;
    const char **parameter_names;
    double *parameters;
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

/* Theorem 1's lambda log n - (m - 1) log log n. */
double tk_theory_free_energy(const tk_theory *theory, double n);

/* Sets the rows from the outcomes, and warns of what is doubtful in them. */
void tk_summarise_repeats(tokui_simulation *self);

#endif
