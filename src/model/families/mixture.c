/* mixture(y, k=) and latent_class(., k=): each row's label is drawn by itself, with Dirichlet
 * weights. Their logs are the theta of the constant feature. A gradient is O(n k width). */
#include <string.h>

#include "base/special.h"
#include "model/families/classes.h"
#include "model/families/components/choice.h"
#include "model/families/components/condense.h"
#include "model/families/components/distinct.h"
#include "model/families/parts/coefficients.h"

extern const tk_family tk_mixture_family;
extern const tk_family tk_latent_class_family;

enum {
    BLOCK = 128,
    GIBBS_SWEEPS = 4, /* of the labels and the parameters, in one move */
    ROUGH_BINS = 40,  /* of a long column, for proposals; and to stand in for it */
    FINE_BINS = 320
};

typedef struct mixture {
    tk_classes classes;
    const tk_part *weights;
    double phi;               /* the Dirichlet parameter that sBIC assumes */
    tk_observations distinct; /* the rows, with any repeats merged */
} mixture;

typedef struct work {
    tk_classes_work base;
    double log_density[BLOCK];
    double *shares;
} work;

static const tk_components *components_of(const tk_model *model)
{
    return ((const tk_classes *)model)->components;
}

static void *work_new(const tk_model *model, tk_arena *arena)
{
    work *at = TK_NEW(arena, work, 1);
    if (!at)
        return NULL;
    at->base = tk_classes_work_new((const tk_classes *)model, arena);
    at->shares = TK_NEW(arena, double, components_of(model)->k *BLOCK);
    return arena->failed ? NULL : at;
}

/* Without a branch on the label, which no processor could predict. */
static void draw_label(double *shares, size_t k, tk_random *random)
{
    double left = tk_random_uniform(random), before = 0;
    for (size_t j = 0; j + 1 < k; j++) {
        left -= shares[j * BLOCK];
        const double reached = 0.5 - copysign(0.5, left);
        shares[j * BLOCK] = reached - before;
        before = reached;
    }
    shares[(k - 1) * BLOCK] = 1 - before;
}

static void divide_copies(double *shares, size_t k, double copies, tk_random *random)
{
    double left = copies, rest = 1;
    for (size_t j = 0; j < k; j++) {
        const double share = shares[j * BLOCK];
        const double drawn = j + 1 < k && left > 0 && share < rest
                                 ? tk_random_binomial(random, left, share / rest)
                                 : left;
        rest -= share;
        left -= drawn;
        shares[j * BLOCK] = drawn / copies;
    }
}

/* Replaces each row's shares with those of labels drawn for its copies. */
static void draw_labels(const tk_features *rows, const tk_shares *shares, tk_random *random)
{
    for (size_t i = 0; i < shares->count; i++) {
        const double copies = rows->weight[shares->first + i];
        if (copies == 1)
            draw_label(shares->values + i, shares->components, random);
        else
            divide_copies(shares->values + i, shares->components, copies, random);
    }
}

/* The E step; with `random`, the sums are those of drawn labels. */
static double sum_rows(const mixture *self, work *at, const double *theta, tk_random *random,
                       double *sums)
{
    const tk_observations *rows = &self->distinct;
    const size_t n = rows->features.n;
    double log_lik = rows->total_base, *scratch = at->base.at.scratch;
    if (sums)
        memset(sums, 0, rows->components->size * sizeof *sums);
    for (size_t first = 0; first < n; first += BLOCK) {
        const tk_shares shares = {rows->components->k, first, tk_min_size(BLOCK, n - first), BLOCK,
                                  .values = at->shares};
        if (rows->features.weight == rows->features.values) {
            log_lik += tk_observations_split(rows, theta, &shares, scratch, NULL);
        } else {
            tk_observations_split(rows, theta, &shares, scratch, at->log_density);
            log_lik += tk_dot(at->log_density, rows->features.weight + first, shares.count);
        }
        if (random)
            draw_labels(&rows->features, &shares, random);
        if (sums)
            tk_observations_gather(rows, theta, &shares, random, scratch, sums);
    }
    return log_lik;
}

static double expect(const tk_classes *self, void *at, const double *theta, bool for_gradient,
                     double *sums)
{
    (void)for_gradient;
    return sum_rows((const mixture *)self, at, theta, NULL, sums);
}

static void classify(const tk_classes *self, void *scratch, const double *theta, double *chances)
{
    work *at = scratch;
    const size_t n = self->base.n;
    for (size_t first = 0; first < n; first += BLOCK) {
        const tk_shares shares = {self->components->k, first, tk_min_size(BLOCK, n - first),
                                  tk_padded(n), .values = chances + first};
        tk_observations_split(&self->rows, theta, &shares, at->base.at.scratch, NULL);
    }
}

static void of_rows(const tk_model *model, void *scratch, const double *w, double *means,
                    double *variances)
{
    (void)variances;
    const tk_natural *at = &((work *)scratch)->base.at;
    tk_components_expand(components_of(model), w, at);
    classify((const tk_classes *)model, scratch, at->theta, means);
}

static bool pointwise(const tk_model *model, void *scratch, const double *w, size_t first,
                      size_t count, double *log_lik)
{
    const tk_classes *self = (const tk_classes *)model;
    work *at = scratch;
    tk_components_expand(self->components, w, &at->base.at);
    for (size_t done = 0; done < count; done += BLOCK) {
        const tk_shares shares = {self->components->k, first + done,
                                  tk_min_size(BLOCK, count - done), BLOCK, .values = at->shares};
        tk_observations_split(&self->rows, at->base.at.theta, &shares, at->base.at.scratch,
                              at->log_density);
        for (size_t i = 0; i < shares.count; i++)
            log_lik[done + i] = at->log_density[i] + self->rows.base[shares.first + i];
    }
    return true;
}

/* Returns the weights. */
static const double *expand(const tk_model *model, const tk_classes_work *own, const double *w)
{
    tk_components_expand(components_of(model), w, &own->at);
    return own->at.kept + ((const mixture *)model)->weights->kept_at;
}

static void outputs(const tk_model *model, void *at, const double *w, double *values)
{
    memcpy(values, expand(model, at, w), model->class_count * sizeof *values);
    tk_classes_outputs((const tk_classes *)model, at, w, values + model->class_count);
}

static void gibbs(const tk_model *model, void *scratch, double beta, tk_random *random, double *w)
{
    (void)beta;
    tk_classes_work *at = scratch;
    for (int turn = 0; turn < GIBBS_SWEEPS; turn++) {
        expand(model, at, w);
        sum_rows((const mixture *)model, scratch, at->at.theta, random, at->sums);
        tk_components_draw(components_of(model), at->sums, at->at.scratch, random, w);
    }
}

/* A scan reads every row, where a trajectory on the surrogate does not. */
static bool prefers_gibbs(const tk_model *model)
{
    const tk_emission *first = components_of(model)->emissions[0];
    return !model->proposal_surrogate && (first->levels || first->type->is_continuous);
}

static void draw_responses(const tk_model *model, void *at, const double *w, tk_random *random,
                           double *responses, double *means)
{
    const double *weights = expand(model, at, w);
    for (size_t i = 0; i < model->n; i++)
        tk_classes_respond((const tk_classes *)model, at, w,
                           tk_draw_category(weights, model->class_count, random), i, random,
                           responses + i, means + i);
}

static tk_coefficient coefficient(const tk_model *model, size_t true_size, double alpha)
{
    const tk_components *components = components_of(model);
    const tk_emission *first = components->emissions[0];
    if (first->levels)
        return tk_known_latent_class(first->levels, model->response_count, alpha, components->k,
                                     true_size);
    if (first->trials > 0 && components->class_dim == 1 && components->common_dim == 0)
        return tk_known_binomial_mixture(first->trials, alpha, components->k, true_size);
    const tk_mixture_shape shape = {components->class_dim, alpha,
                                    components->emission_count == 1 &&
                                        true_size <= first->strongly_identifiable_up_to};
    return tk_known_plus_regular(tk_known_mixture(shape, components->k, true_size),
                                 components->common_dim);
}

static tk_coefficient learning_coefficient(const tk_model *model, size_t true_size)
{
    const tk_simplex *prior = ((const mixture *)model)->weights->prior;
    return coefficient(model, true_size, prior->alpha);
}

static tk_coefficient sbic_coefficient(const tk_model *model, size_t true_size)
{
    return coefficient(model, true_size, ((const mixture *)model)->phi);
}

/* Or NULL. Check the model's arena. */
static const tk_model *condensed(mixture *self, size_t bins)
{
    tk_arena *arena = &self->classes.base.arena;
    const tk_features rows =
        tk_condense(&self->classes.rows, self->distinct.features.n, bins, arena);
    mixture *copy = rows.n > 0 ? tk_arena_copy(arena, self, 1, sizeof *self) : NULL;
    if (!copy)
        return NULL;
    copy->distinct.features = rows;
    copy->classes.base.cost = tk_classes_cost(&self->classes, rows.n);
    return &copy->classes.base;
}

static tokui_status bind(mixture *self, const tk_frame *frame, bool with_responses,
                         tokui_error *err)
{
    tk_classes *classes = &self->classes;
    TK_TRY(tk_classes_bind(classes, frame, with_responses, err));
    self->distinct = classes->rows;
    if (with_responses && !classes->rows.is_incomplete)
        self->distinct.features = tk_distinct_rows(&classes->rows.features, &classes->base.arena);
    classes->base.cost = tk_classes_cost(classes, self->distinct.features.n);
    if (with_responses) {
        classes->base.proposal_surrogate = condensed(self, ROUGH_BINS);
        classes->base.approximation = condensed(self, FINE_BINS);
    }
    return TOKUI_OK;
}

static tokui_status rebind(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    mixture *self = tk_model_borrow(model, sizeof *self, frame->n);
    if (!self)
        return tk_no_memory(err);
    return tk_model_finish(&self->classes.base, bind(self, frame, with_responses, err), rebound,
                           err);
}

static const tk_model_type TYPE = {
    .work_new = work_new,
    .evaluate = tk_classes_evaluate,
    .pointwise = pointwise,
    .outputs = outputs,
    .draw_prior = tk_classes_draw_prior,
    .widen_prior = tk_classes_widen_prior,
    .draw_responses = draw_responses,
    .rebind = rebind,
    .latent = {gibbs, .prefers_gibbs = prefers_gibbs, .align = tk_classes_relabel,
               .of_rows = of_rows},
    .theory = {learning_coefficient, sbic_coefficient, tk_classes_is_spurious}};

static tokui_status fill(mixture *self, tk_emission_request *request, bool is_categorical,
                         tokui_error *err)
{
    tk_model *base = &self->classes.base;
    tk_components *components = NULL;
    tk_simplex *prior = TK_NEW(&base->arena, tk_simplex, 1);
    double alpha = 1;
    TK_TRY(tk_spec_size(request->spec, "k", 1, TK_MAX_COMPONENTS, &request->k, err));
    TK_TRY(tk_spec_positive(request->spec, "alpha", &alpha, err));
    TK_TRY(prior ? tk_classes_start(&self->classes, request, is_categorical,
                                    is_categorical ? &tk_latent_class_family : &tk_mixture_family,
                                    &components, err)
                 : tk_no_memory(err));
    /* Past one column, Drton and Plummer's choice. */
    self->phi = components->emissions[0]->levels || components->class_dim > 2
                    ? fmax(alpha, ((double)components->class_dim + 1) / 2)
                    : alpha;
    TK_TRY(tk_spec_positive(request->spec, "phi", &self->phi, err));
    *prior = tk_simplex_new(request->k, alpha, &base->arena);
    self->weights = components->parts + components->part_count;
    tk_components_add_label_part(components, prior, TK_SHARED, 0);
    self->classes.expect = expect;
    self->classes.classify = classify;
    base->type = &TYPE;
    base->nesting = (tk_nesting){"k", 1, request->k};
    for (size_t j = 0; j < request->k; j++)
        tk_name_output(base, "weight[%zu]", j + 1);
    tk_classes_describe(&self->classes,
                        tk_arena_printf(&base->arena, "weights ~ Dirichlet(%g)", alpha));
    return bind(self, request->frame, true, err);
}

static tokui_status build(const tk_spec *spec, const tk_columns *columns, const tk_frame *frame,
                          bool is_categorical, tk_model **model, tokui_error *err)
{
    mixture *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    tk_model *base = &self->classes.base;
    tk_emission_request request = {spec, 0, *columns, frame, .arena = &base->arena};
    return tk_model_finish(base, fill(self, &request, is_categorical, err), model, err);
}

static tokui_status mixture_columns(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                                    tk_columns *columns, tokui_error *err)
{
    return tk_choose_columns(spec, table, &tk_mixture_family, arena, columns, err);
}

static tokui_status build_mixture(const tk_spec *spec, const tk_columns *columns,
                                  const tk_frame *frame, tk_model **model, tokui_error *err)
{
    return build(spec, columns, frame, false, model, err);
}

static tokui_status class_columns(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                                  tk_columns *columns, tokui_error *err)
{
    return tk_choose_columns(spec, table, &tk_latent_class_family, arena, columns, err);
}

static tokui_status build_classes(const tk_spec *spec, const tk_columns *columns,
                                  const tk_frame *frame, tk_model **model, tokui_error *err)
{
    return build(spec, columns, frame, true, model, err);
}

static const tk_family_option MIXTURE_OPTIONS[] = {
    {"k", "the number of classes", 0},
    {"alpha", "of the Dirichlet prior on the classes' sizes", 0},
    {"phi", "the Dirichlet parameter that sBIC assumes", 0},
    {"weights", "a column that says how often each row occurs", TK_NAMES_COLUMN},
    TK_COMPONENT_OPTIONS,
    {0}};

const tk_family tk_mixture_family = {
    .name = "mixture",
    .usage = "a + b",
    .example = "mixture(velocity, k=1:6)",
    .summary = "A finite mixture of one column or several; with y ~ x, of regressions.",
    .options = MIXTURE_OPTIONS,
    .columns = mixture_columns,
    .build = build_mixture,
    .coefficients = &tk_mixture_coefficients};

static const tk_family_option CLASS_OPTIONS[] = {
    {"k", "the number of classes", 0},
    {"alpha", "of the Dirichlet prior on the classes' sizes", 0},
    {"phi", "the Dirichlet parameter that sBIC assumes", 0},
    {"weights", "a column that says how often each row occurs", TK_NAMES_COLUMN},
    {"shape", "of the Dirichlet prior on each column's chances", TK_OF_COMPONENTS},
    {0}};

const tk_family tk_latent_class_family = {
    .name = "latent_class",
    .usage = ".",
    .example = "latent_class(., k=1:4)",
    .summary = "A mixture of categorical columns that are independent within each class.",
    .options = CLASS_OPTIONS,
    .columns = class_columns,
    .build = build_classes,
    .coefficients = &tk_latent_class_coefficients};
