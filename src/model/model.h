/* The one interface through which samplers and studies see a model.
 *
 * A point `w` is `dim` unconstrained numbers. Threads share a model read-only; each has a `work` of
 * its own, so evaluation neither locks nor allocates. A NULL slot means "not offered". */
#ifndef TK_MODEL_MODEL_H
#define TK_MODEL_MODEL_H

#include "base/arena.h"
#include "base/random.h"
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
    const char *why_no_maximum; /* or NULL, where it is that the likelihood is unbounded */
    /* The caller's arrays, one entry a row: log E[p], exact leave-one-out, V[log p]. */
    double *log_predictive, *log_leave_one_out, *variance;
} tk_closed_form;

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

    /* An exact draw from the prior. Never called where the prior is improper. */
    void (*draw_prior)(const tk_model *model, void *work, tk_random *random, double *w);

    /* Responses drawn given `w` and their means given `w`, each as `response_count` runs of n.
     * A mean that does not exist is NaN. */
    void (*draw_responses)(const tk_model *model, void *work, const double *w, tk_random *random,
                           double *responses, double *means);

    /* The same parameters and prior on other rows, of the same table or another. Without
     * `with_responses` their columns are not read, and only draw_responses may be called.
     * The new model may borrow from this one, and is freed first. */
    tokui_status (*rebind)(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err);

    /* `wbic_beta` is the inverse temperature for WBIC and the estimate of lambda. */
    tokui_status (*closed_form)(const tk_model *model, double wbic_beta, tk_closed_form *exact,
                                tokui_error *err);

    /* With closed_form: the log predictive density of each row of `rebound`. */
    tokui_status (*predict_exactly)(const tk_model *model, const tk_model *rebound,
                                    double *log_density, tokui_error *err);

    /* Whether `w` lies where the likelihood grows without bound, and so is no true maximum. */
    bool (*is_degenerate)(const tk_model *model, void *work, const double *w);

    /* The learning coefficient when the truth is the family's member of `true_size`, which runs
     * from nesting.least to nesting.size. */
    tk_coefficient (*known)(const tk_model *model, size_t true_size);

    /* The coefficient for sBIC to assume, where that is not `known`. */
    tk_coefficient (*assumed)(const tk_model *model, size_t true_size);

    /* A sweep of conditional draws that leaves the posterior at `beta` as it is. Called only at
     * beta = 1, unless `gibbs_tempers`. */
    void (*gibbs)(const tk_model *model, void *work, double beta, tk_random *random, double *w);
    bool gibbs_tempers;

    /* Frees what does not live in the model's arena. */
    void (*free_parts)(tk_model *model);
} tk_model_type;

/* A model's place in a chain of nested ones, such as mixture(k=3) among k = 1, 2, 3. */
typedef struct tk_nesting {
    const char *option; /* NULL where there is no such chain */
    size_t least, size;
} tk_nesting;

/* The first member of each model's own struct, which comes from tk_arena_owner. */
struct tk_model {
    tk_arena arena;
    const tk_model_type *type;
    size_t n, dim;
    tk_nesting nesting;
    size_t output_count, response_count;
    const char **output_names; /* such as "mu[2]" or "z[Harvard]" */
    const char **response_names;
    const char *prior;     /* in words, with its numbers */
    const char *improper;  /* why the prior has no free energy, or NULL */
    const char *ties;      /* a warning that the model can win by fitting tied values, or NULL */
    const char *collinear; /* likewise, by fitting responses that lie in a plane */
    bool has_labels;       /* components can swap places, so single parameters need not converge */
    bool has_one_mode;     /* at every temperature, so states need not travel the ladder to mix */
    bool is_log_concave;   /* in w, prior and likelihood alike */
    bool reads_every_row;  /* in each evaluation, so a ladder is dear; needs draw_prior */
    bool prefers_gibbs;    /* which bench/families.py finds faster than NUTS where it is valid */
    bool is_series;        /* its rows depend on their neighbours, so none can be left out */
    const double *start;   /* where chains should start, or NULL */
    /* Optional: a cheaper model with the same prior and nearly the same likelihood, which offers
     * work_new and evaluate alone. Samplers propose on it and correct on this one. */
    const tk_model *guide;
    /* Optional: the same again, but so close that it may replace this model's `evaluate`, on this
     * model's `work`. A run checks that it was close enough, and else starts over without it. */
    const tk_model *stand_in;
};

/* Scratch space for each of `count` threads. Check the arena. */
static inline void **tk_works_new(const tk_model *model, size_t count, tk_arena *arena)
{
    void **works = TK_NEW(arena, void *, count);
    for (size_t t = 0; works && t < count; t++)
        works[t] = model->type->work_new(model, arena);
    return works;
}

/* For when `evaluate` or `pointwise` gives false. */
#define tk_model_failed(err) tk_fail(err, TOKUI_ENUMERIC, "the model's own function failed")

static inline void tk_model_free(tk_model *model)
{
    if (model && model->type && model->type->free_parts)
        model->type->free_parts(model);
    if (model)
        tk_arena_free(&model->arena);
}

#endif
