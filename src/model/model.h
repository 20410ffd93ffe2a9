/* The one interface through which samplers and studies see a model.
 *
 * A point `w` is `dim` unconstrained numbers. Threads share a model read-only; each has a `work` of
 * its own, so evaluation neither locks nor allocates. A NULL slot means "not offered". */
#ifndef TK_MODEL_MODEL_H
#define TK_MODEL_MODEL_H

#include <math.h>

#include "base/arena.h"
#include "base/random.h"
#include "base/warnings.h"
#include "criteria/estimate.h"
#include "data/table.h"
#include "theory/catalogue.h"

typedef struct tk_model tk_model;

/* Log densities with all their constants; the prior's includes the Jacobian of `w`. */
typedef struct tk_density {
    double log_prior, log_lik;
} tk_density;

/* Powers of the prior and the likelihood: {1, beta} when tempering, {0, 1} when maximising. */
typedef struct tk_powers {
    double prior, likelihood;
} tk_powers;

/* What a model knows without sampling. NaN marks what does not exist. */
typedef struct tk_closed_form {
    double free_energy, wbic, lambda_hat, max_log_lik;
    double mean_log_lik;                  /* under the posterior */
    double narrower_energy, wider_energy; /* F with the prior half and twice as wide */
    const char *why_no_maximum; /* or NULL, where it is that the likelihood is unbounded */
    /* The caller's arrays, one entry a row: log E[p], exact leave-one-out, V[log p]. */
    double *log_predictive, *log_leave_one_out, *variance;
} tk_closed_form;

/* For a model whose posterior has a closed form. */
typedef struct tk_conjugacy {
    /* `wbic_beta` is the inverse temperature for WBIC and the estimate of lambda. */
    tokui_status (*closed_form)(const tk_model *model, double wbic_beta, tk_closed_form *exact,
                                tokui_error *err);

    /* The log predictive density of each row of `rebound`. */
    tokui_status (*predict)(const tk_model *model, const tk_model *rebound, double *log_density,
                            tokui_error *err);

    /* That of each row from `first` on, given the rows before it, at the row's own place. */
    tokui_status (*predict_in_order)(const tk_model *model, size_t first, double *log_density,
                                     tokui_error *err);

    /* `count` independent draws from the posterior, end to end. */
    tokui_status (*draw_posterior)(const tk_model *model, size_t count, tk_random *random,
                                   double *w, tokui_error *err);
} tk_conjugacy;

/* For a model with latent structure: hidden classes, or factors. Any slot may be NULL. */
typedef struct tk_latent {
    /* One scan of conditional draws, which leaves the posterior at `beta` as it is. */
    void (*gibbs)(const tk_model *model, void *work, double beta, tk_random *random, double *w);
    bool at_any_beta; /* else only at 1 */

    /* Whether that mixes faster than NUTS for this model, as bench/families.py finds. NULL means
     * always. */
    bool (*prefers_gibbs)(const tk_model *model);

    /* Relabels or turns `count` draws in place, so that a class or a factor is the same in each.
     * It may leave a rotation in the model for its outputs, so no other thread may be using that.
     */
    tokui_status (*align)(tk_model *model, double *w, size_t count, tokui_error *err);

    /* Given w and the rows: each row's chances of the classes, or the means and the variances of
     * its factor scores. There is a run of tk_padded(n) for each class or factor. */
    void (*of_rows)(const tk_model *model, void *work, const double *w, double *means,
                    double *variances);

    /* The likeliest sequence of states, given `count` aligned draws. */
    tokui_status (*likeliest_path)(const tk_model *model, const double *w, size_t count,
                                   size_t *labels, tokui_error *err);

    /* Where the factors can turn: a twin with the same free energy and no such freedom, which suits
     * the points near w. It borrows from the model, and offers `restore` in place of outputs. That
     * gives the model's point for one of its own, and returns the log of its prior over the
     * model's.
     */
    tokui_status (*identify)(const tk_model *model, const double *w, tk_model **twin,
                             tokui_error *err);
    double (*restore)(const tk_model *twin, void *work, const double *u, double *w);
} tk_latent;

/* An output that each class or factor has, and that tells them apart. */
typedef struct tk_profile {
    const char *stem, *index; /* as in mean[2,waiting]; either may be NULL */
    const char *column;       /* whose units it has; or NULL */
    size_t first, stride;     /* among the outputs */
} tk_profile;

/* What is known of the likelihood's singularities. Any slot may be NULL. */
typedef struct tk_singularities {
    /* The learning coefficient when the truth is the family's member of `true_size`, which runs
     * from nesting.least to nesting.size; and the one for sBIC to assume, where that differs. */
    tk_coefficient (*learning_coefficient)(const tk_model *model, size_t true_size);
    tk_coefficient (*sbic_coefficient)(const tk_model *model, size_t true_size);

    /* Whether `w` lies where the likelihood grows without bound, and so is no true maximum. */
    bool (*is_degenerate)(const tk_model *model, void *work, const double *w);
} tk_singularities;

typedef struct tk_model_type {
    /* Scratch space for one thread, or NULL if the arena fails. */
    void *(*work_new)(const tk_model *model, tk_arena *arena);

    /* Both densities, and unless `gradient` is NULL the gradient of their sum weighted by `powers`.
     * Outside the support a density is -infinity or NaN, and the gradient may be anything.
     * False is a failure of the model itself, which ends the run. */
    bool (*evaluate)(const tk_model *model, void *work, const double *w, tk_powers powers,
                     tk_density *density, double *gradient);

    /* The log-likelihoods of rows first to first + count - 1. `first` is a multiple of
     * TK_MAX_LANES. False as above. */
    bool (*pointwise)(const tk_model *model, void *work, const double *w, size_t first,
                      size_t count, double *log_lik);

    /* The `output_count` values that users see: parameters, then derived quantities. */
    void (*outputs)(const tk_model *model, void *work, const double *w, double *values);

    /* Optional from here on. */

    /* For a series, where `pointwise` takes all other rows as given: the same given the earlier
     * rows alone. */
    bool (*pointwise_in_order)(const tk_model *model, void *work, const double *w, size_t first,
                               size_t count, double *log_lik);

    /* An exact draw from the prior. Never called where the prior is improper. */
    void (*draw_prior)(const tk_model *model, void *work, tk_random *random, double *w);

    /* Moves some coordinates of `w` so that the model passes through a row: a location to the
     * row's own value, say. The same state of `random` moves the same ones for every row. */
    void (*move_to_row)(const tk_model *model, void *work, size_t row, tk_random *random,
                        double *w);

    /* Where the prior is cut short by a condition, the log of what is left. `evaluate` does not
     * divide by that, though `draw_prior` keeps to the condition. */
    tk_estimate (*log_prior_mass)(const tk_model *model, void *work, tk_random *random);

    /* The log of the ratio of a prior `factor` times as wide to this one. NaN if no part of it has
     * a width to change. */
    double (*widen_prior)(const tk_model *model, void *work, const double *w, double factor);

    /* Remakes the prior after a change to the model's `pilot_variances`. Check its arena. */
    void (*adopt_pilot)(tk_model *model);

    /* Responses drawn given `w` and their means given `w`, each as `response_count` runs of n.
     * A mean that does not exist is NaN. */
    void (*draw_responses)(const tk_model *model, void *work, const double *w, tk_random *random,
                           double *responses, double *means);

    /* Lowers each of as many numbers to its response's tail index given `w`: the order from which
     * its moments are infinite. NULL where they are all finite. */
    void (*lower_to_tail_indices)(const tk_model *model, void *work, const double *w,
                                  double *indices);

    /* The same parameters and prior on other rows, of the same table or another. Without
     * `with_responses` their columns are not read, and only draw_responses may be called.
     * The new model may borrow from this one, and is freed first. It may be of another type, and
     * has warnings of its own. */
    tokui_status (*rebind)(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err);

    /* The same for a series, on rows that come after its own. Their pointwise densities are those
     * of their forecasts. */
    tokui_status (*extend)(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err);

    /* Frees what does not live in the model's arena. */
    void (*free_parts)(tk_model *model);

    bool fails_for_memory; /* false from `evaluate` means that memory ran out */

    /* Each is all NULL where the model does not offer it. */
    tk_conjugacy conjugacy;
    tk_latent latent;
    tk_singularities theory;
} tk_model_type;

/* A model's place in a chain of nested ones, such as mixture(k=3) among k = 1, 2, 3. */
typedef struct tk_nesting {
    const char *option; /* NULL where there is no such chain */
    size_t least, size;
} tk_nesting;

/* What is known of the posterior at every temperature, from least to most convenient. */
typedef enum tk_geometry {
    TK_GEOMETRY_UNKNOWN,
    TK_GEOMETRY_SYMMETRIC, /* parts can swap or rotate, so single parameters need not converge */
    TK_GEOMETRY_UNIMODAL,
    TK_GEOMETRY_LOG_CONCAVE /* in w, prior and likelihood alike */
} tk_geometry;

/* The first member of each model's own struct, which comes from tk_arena_owner. */
struct tk_model {
    tk_arena arena;
    const tk_model_type *type;
    size_t n, dim;
    tk_nesting nesting;
    size_t class_count, factor_count; /* that its `latent` slots speak of */
    size_t profile_count;
    tk_profile *profiles;
    const char *rotation; /* of the factors, in words; or NULL */
    size_t missing_cells,
        blank_rows; /* responses that it integrates out; rows that have no other */

    size_t output_count, response_count;
    size_t coefficient_outputs; /* the first so many are a regression's coefficients */
    size_t effect_outputs;      /* the last so many are a regression's group effects */
    const bool *is_of_group;    /* by output: one group's own, and not the population's; or NULL */
    const bool *is_constant;    /* by output: it only fills its place in an array; or NULL */
    size_t discrete_responses;  /* those that have a probability, not a density */
    uint64_t outcome_key; /* a checksum of the rows that count as an event, as if censored; or 0 */
    bool is_censored;     /* what draw_responses gives is then not what a table holds */
    const char **output_names; /* such as "mu[2]" or "z[Harvard]" */
    const char **response_names;
    const char *prior;       /* in words, with its numbers */
    const char *improper;    /* why the prior has no free energy, or NULL */
    double *pilot_variances; /* by response: the noise that sets a default prior; or NULL */
    const char *pilot_scale; /* what that is the noise of, such as "log(y)"; NULL for the column */
    tk_warnings warnings;    /* about the model on these data */

    tk_geometry geometry;
    bool is_regular;              /* by its form, so its posterior tends to a normal one */
    bool is_unnormalised;         /* its prior's mass is finite, but unknown */
    bool has_constant_likelihood; /* by its form */
    bool is_series;               /* its rows depend on their neighbours, so none can be left out */
    double cost;          /* of a gradient in rough nanoseconds, to choose routes by; or 0 */
    const bool *is_scale; /* whether each coordinate sets the others' posterior spread; or NULL */
    const double *start;  /* where chains should start, or NULL */

    /* Optional: a model with the same prior and nearly the same likelihood that is cheaper or
     * smoother, and offers work_new and evaluate alone. Samplers propose on it and correct on this
     * one. */
    const tk_model *proposal_surrogate;

    /* Optional: a cheaper model that is so close that it may replace this one, on the same work.
     * The ladder checks that it was, and else starts again without it. */
    const tk_model *approximation;
};

/* The n of the theory. */
static inline size_t tk_observed_rows(const tk_model *model)
{
    return model->n - model->blank_rows;
}

static inline bool tk_has_labels(const tk_model *model)
{
    return model->geometry == TK_GEOMETRY_SYMMETRIC;
}

static inline bool tk_is_unimodal(const tk_model *model)
{
    return model->geometry >= TK_GEOMETRY_UNIMODAL;
}

static inline const tk_model *tk_smooth_version(const tk_model *model)
{
    return model->proposal_surrogate ? model->proposal_surrogate : model;
}

/* The model's own cost, or a guess from its size. */
static inline double tk_cost_of(const tk_model *model)
{
    return model->cost > 0 ? model->cost : 100 + (double)model->n * (double)model->dim;
}

/* The log of prior x likelihood^beta. */
static inline double tk_tempered(tk_density density, double beta)
{
    return density.log_prior + (beta == 0 ? 0 : beta * density.log_lik);
}

/* `widen_prior` for `count` normal variates whose standardised squares have this sum. */
static inline double tk_widen_normal(size_t count, double squares, double factor)
{
    return squares / 2 * (1 - 1 / (factor * factor)) - (double)count * log(factor);
}

/* Scratch space for each of `count` threads. Check the arena. */
static inline void **tk_works_new(const tk_model *model, size_t count, tk_arena *arena)
{
    void **works = TK_NEW(arena, void *, count);
    for (size_t t = 0; works && t < count; t++)
        works[t] = model->type->work_new(model, arena);
    return works;
}

/* For when `evaluate` or `pointwise` gives false. */
#define tk_model_failed(model, err)                                                                \
    ((model)->type->fails_for_memory                                                               \
         ? tk_no_memory(err)                                                                       \
         : tk_fail(err, TOKUI_ENUMERIC, "the model's own function failed"))

/* `evaluate` with a status, and a likelihood that is not finite as zero. */
static inline tokui_status tk_evaluate(const tk_model *model, void *work, const double *w,
                                       tk_density *density, tokui_error *err)
{
    if (!model->type->evaluate(model, work, w, (tk_powers){1, 1}, density, NULL))
        return tk_model_failed(model, err);
    density->log_lik = isfinite(density->log_lik) ? density->log_lik : -INFINITY;
    return TOKUI_OK;
}

static inline void tk_model_free(tk_model *model)
{
    if (model && model->type && model->type->free_parts)
        model->type->free_parts(model);
    if (model)
        tk_arena_free(&model->arena);
}

#endif
