/* One class of a mixture, or one state of a hidden Markov model: an exponential family with its
 * conjugate prior. Its log density is theta . features(row) + base(row), and feature 0 is 1. */
#ifndef TK_MODEL_COMPONENT_H
#define TK_MODEL_COMPONENT_H

#include "model/families/parts/columns.h"
#include "simd/linear_mixture.h"

typedef struct tk_component tk_component;

/* Rows as a component sees them. */
typedef struct tk_observations {
    tk_features features;
    double *values, *base; /* `values` are the features', to be filled in */
    double *trials;        /* by row, where the responses' law depends on one */
} tk_observations;

typedef struct tk_component_type {
    /* Fills the features after the first, and `base`. Without responses those are NULL. */
    tokui_status (*read)(const tk_component *self, const tk_frame *frame, tk_arena *arena,
                         tk_observations *rows, tokui_error *err);

    /* Sets theta, and returns the log prior. `scratch` keeps what `gradient` needs. */
    double (*expand)(const tk_component *self, const double *w, double *scratch, double *theta);

    /* The gradient of theta . sums + prior_power x log prior, after `expand`. */
    void (*gradient)(const tk_component *self, const double *w, double *scratch, const double *sums,
                     double prior_power, double *gradient);

    /* A draw of w given rows with these sums of features; zeros give the prior. */
    void (*draw)(const tk_component *self, const double *sums, double *scratch, tk_random *random,
                 double *w);

    /* The values of `names`, the first of which orders the components. */
    void (*outputs)(const tk_component *self, const double *w, double *scratch, double *values);

    /* One row's responses and their means, after `expand`. */
    void (*respond)(const tk_component *self, const double *w, double *scratch, double trials,
                    tk_random *random, double *responses, double *means);

    /* Optional: as the model interface's widen_prior. */
    double (*widen_prior)(const tk_component *self, const double *w, double *scratch,
                          double factor);

    bool is_continuous;

    /* Optional: whether it has collapsed onto its rows, after `expand`. */
    bool (*is_degenerate)(const tk_component *self, const double *w, double *scratch,
                          const double *sums);
} tk_component_type;

/* The first member of each kind's own struct, which lives in the model's arena. */
struct tk_component {
    const tk_component_type *type;
    size_t dim, feature_count, scratch_size, response_count;
    const char **columns; /* the responses' names */
    size_t name_count;
    struct tk_component_name {
        const char *stem, *index; /* as in mean[2,waiting]; `index` may be NULL */
    } * names;
    const char *prior;
    /* Warnings that it can win by fitting tied values, or responses that lie in a plane; or NULL.
     */
    const char *ties, *collinear;
    size_t strongly_identifiable_up_to; /* this many true components; see tk_mixture_shape */
    const size_t *levels;               /* of each item, for latent classes */
};

/* Each reads its own options, and allows `others` beside them. */
typedef struct tk_component_request {
    const tk_spec *spec;
    const char *const *others;
    const tk_columns *columns;
    const tk_frame *frame;
    tk_arena *arena;
} tk_component_request;

typedef tokui_status (*tk_component_maker)(const tk_component_request *request,
                                           const tk_component **component, tokui_error *err);

tokui_status tk_normal_component(const tk_component_request *request,
                                 const tk_component **component, tokui_error *err);
tokui_status tk_poisson_component(const tk_component_request *request,
                                  const tk_component **component, tokui_error *err);
tokui_status tk_binomial_component(const tk_component_request *request,
                                   const tk_component **component, tokui_error *err);
tokui_status tk_categorical_component(const tk_component_request *request,
                                      const tk_component **component, tokui_error *err);

/* For the makers: a zeroed struct of `size` bytes with its type and columns, once the options
 * are found among `own` and the request's others. */
tokui_status tk_component_start(const tk_component_request *request, const char *const *own,
                                const tk_component_type *type, size_t size, void **component,
                                tokui_error *err);
void tk_component_name(tk_component *self, const char *stem, const char *index, tk_arena *arena);

/* The maker that the spec's `family` option names. */
tokui_status tk_component_choose(const tk_spec *spec, tk_component_maker *maker, tokui_error *err);

/* tk_formula_columns for responses alone, and then the column that `trials` may name. */
tokui_status tk_component_columns(const tk_spec *spec, const tokui_table *table,
                                  const char *example, tk_arena *arena, tk_columns *columns,
                                  tokui_error *err);

tokui_status tk_observe(const tk_component *component, const tk_frame *frame, bool with_responses,
                        tk_arena *arena, tk_observations *rows, tokui_error *err);

#endif
