/* Specs for the catalogue. There is no table, so options give the sizes; a formula's terms may
 * count the inputs and outputs instead. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/special.h"
#include "base/suggest.h"
#include "model/spec.h"
#include "study/rlct/findings.h"
#include "theory/catalogue.h"

enum { MOST_LAYERS = 100, MOST_DIMENSIONS = 100 };

typedef struct query {
    const tk_spec *spec;
    tk_arena *arena;
    tokui_error *err;
    size_t size, truth;
    size_t largest_truth; /* that the other sizes allow */
    tk_coefficient known;
} query;

/* `fallback` stands in where the option is absent, unless it is below `least`. */
static tokui_status read_size(const query *self, const char *name, size_t least, size_t fallback,
                              size_t *value)
{
    *value = fallback;
    if (fallback >= least && !tk_spec_option(self->spec, name))
        return TOKUI_OK;
    return tk_spec_size(self->spec, name, least, TK_CATALOGUE_LIMIT, value, self->err);
}

/* 0 if the terms include `.`, which only a table could count. */
static size_t count_terms(tk_terms terms)
{
    for (size_t i = 0; i < terms.count; i++)
        if (!terms.names[i])
            return 0;
    return tk_min_size(terms.count, TK_CATALOGUE_LIMIT);
}

static size_t terms_or_one(tk_terms terms)
{
    return terms.count == 0 ? 1 : count_terms(terms);
}

static tokui_status regular(query *self)
{
    self->known = tk_known_regular(self->size);
    return TOKUI_OK;
}

static tokui_status reduced_rank(query *self)
{
    size_t inputs = 0, outputs = 0;
    bool intercept = false;
    TK_TRY(read_size(self, "inputs", 1, count_terms(self->spec->predictors), &inputs));
    TK_TRY(read_size(self, "outputs", 1, count_terms(self->spec->responses), &outputs));
    TK_TRY(tk_spec_flag(self->spec, "intercept", &intercept, self->err));
    self->largest_truth = tk_min_size(inputs, outputs);
    self->known = tk_known_plus_regular(
        tk_known_reduced_rank(inputs, outputs, self->size, self->truth), intercept ? outputs : 0);
    return TOKUI_OK;
}

static tokui_status deep_linear(query *self)
{
    const tk_option *option = tk_spec_option(self->spec, "widths");
    size_t widths[MOST_LAYERS], count = 0;
    const char *at = option ? option->text : "";
    for (char *end = NULL; count < MOST_LAYERS && isdigit((unsigned char)*at);
         at = end + (*end == 'x' && end[1])) {
        widths[count] = strtoul(at, &end, 10);
        if (widths[count] == 0 || widths[count] > TK_CATALOGUE_LIMIT)
            break;
        self->largest_truth = tk_min_size(self->largest_truth, widths[count++]);
    }
    if (count < 2 || *at)
        return tk_fail(self->err, TOKUI_EINVAL,
                       "%s: give 2 to %d widths from 1 to %d, inputs first, as in widths=4x3x4",
                       self->spec->name, MOST_LAYERS, TK_CATALOGUE_LIMIT);
    self->known =
        tk_known_deep_linear(widths, count, tk_min_size(self->truth, self->largest_truth));
    return TOKUI_OK;
}

static tokui_status network(query *self)
{
    tk_network_shape shape = {0};
    TK_TRY(read_size(self, "inputs", 1, terms_or_one(self->spec->predictors), &shape.inputs));
    TK_TRY(read_size(self, "outputs", 1, terms_or_one(self->spec->responses), &shape.outputs));
    TK_TRY(tk_spec_flag(self->spec, "bias", &shape.bias, self->err));
    self->known = tk_known_tanh_network(shape, self->size, self->truth);
    return TOKUI_OK;
}

static tokui_status mixture(query *self)
{
    enum { NORMAL, POISSON, BINOMIAL };
    tk_mixture_shape shape = {.alpha = 1};
    size_t family = NORMAL, dimensions = 0, trials = 0;
    double sd = 0;
    TK_TRY(tk_spec_choice(self->spec, "family",
                          (const char *[]){"normal", "poisson", "binomial", NULL}, &family,
                          self->err));
    TK_TRY(read_size(self, "dimensions", 1, terms_or_one(self->spec->responses), &dimensions));
    TK_TRY(read_size(self, "trials", 1, family == BINOMIAL ? 0 : 1, &trials));
    TK_TRY(tk_spec_positive(self->spec, "alpha", &shape.alpha, self->err));
    TK_TRY(tk_spec_positive(self->spec, "sd", &sd, self->err));
    if (dimensions > MOST_DIMENSIONS)
        return tk_fail(self->err, TOKUI_EINVAL, "%s: there may be at most %d dimensions",
                       self->spec->name, MOST_DIMENSIONS);
    const bool spreads = family == NORMAL && sd == 0;
    const bool few_trials = family == BINOMIAL && trials < 2 * self->truth;
    shape.parameters = dimensions + (spreads ? dimensions * (dimensions + 1) / 2 : 0);
    shape.strongly_identifiable = !spreads && !few_trials;
    self->known = tk_known_mixture(shape, self->size, self->truth);
    /* Then even the true components cannot be told apart, and counting only bounds lambda. */
    self->known.exact &= family != BINOMIAL || trials + 1 >= 2 * self->truth;
    return TOKUI_OK;
}

static tokui_status latent_class(query *self)
{
    size_t items = 0, each = 0;
    double alpha = 1;
    TK_TRY(read_size(self, "items", 1, count_terms(self->spec->responses), &items));
    TK_TRY(read_size(self, "levels", 2, 2, &each));
    TK_TRY(tk_spec_positive(self->spec, "alpha", &alpha, self->err));
    size_t *levels = TK_NEW(self->arena, size_t, items);
    if (!levels)
        return tk_no_memory(self->err);
    for (size_t i = 0; i < items; i++)
        levels[i] = each;
    self->known = tk_known_latent_class(levels, items, alpha, self->size, self->truth);
    return TOKUI_OK;
}

static tokui_status factor(query *self)
{
    size_t variables = 0;
    TK_TRY(read_size(self, "variables", 1, count_terms(self->spec->responses), &variables));
    self->largest_truth = variables;
    self->known = tk_known_factor(variables, self->size, self->truth);
    return TOKUI_OK;
}

typedef struct family {
    const char *name, *subject;
    tokui_status (*look_up)(query *self);
    const char *size, *truth; /* the options that give them, or NULL */
    size_t least;             /* of both */
    const char *options[7];
} family;

static const family FAMILIES[] = {
    {"regular", "A regular model.", regular, "parameters", NULL, 0, {0}},
    {"reduced_rank",
     "Reduced rank regression with known noise.",
     reduced_rank,
     "rank",
     "true_rank",
     0,
     {"inputs", "outputs", "intercept"}},
    {"deep_linear",
     "A deep linear network with known noise.",
     deep_linear,
     NULL,
     "true_rank",
     0,
     {"widths"}},
    {"network",
     "A tanh network with one hidden layer and known noise; no biases unless asked for.",
     network,
     "hidden",
     "true_hidden",
     0,
     {"inputs", "outputs", "bias"}},
    {"mixture",
     "A mixture with Dirichlet weights.",
     mixture,
     "k",
     "true_k",
     1,
     {"family", "dimensions", "trials", "alpha", "sd"}},
    {"latent_class",
     "A latent class model with Dirichlet weights.",
     latent_class,
     "k",
     "true_k",
     1,
     {"items", "levels", "alpha"}},
    {"factor", "Factor analysis with known means.", factor, "k", "true_k", 0, {"variables"}},
};

static tokui_status find_family(const tk_spec *spec, const family **found, tokui_error *err)
{
    tk_suggest suggest = {.typed = spec->head};
    for (size_t i = 0; i < sizeof FAMILIES / sizeof *FAMILIES; i++) {
        *found = &FAMILIES[i];
        if (strcmp(FAMILIES[i].name, spec->head) == 0)
            return TOKUI_OK;
        tk_suggest_offer(&suggest, FAMILIES[i].name);
    }
    return tk_fail(err, TOKUI_EINVAL, "the catalogue has no family '%s'%s", spec->head,
                   spec->is_file ? "; a model file goes to --model" : tk_suggest_hint(&suggest));
}

static tokui_status allow_options(const tk_spec *spec, const family *kind, tokui_error *err)
{
    const char *names[12] = {0}, *shared[] = {kind->size, kind->truth, "extra"};
    size_t count = 0;
    for (; kind->options[count]; count++)
        names[count] = kind->options[count];
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++)
        if (shared[i])
            names[count++] = shared[i];
    return tk_spec_allow(spec, names, err);
}

static tk_bounds bounds_of(tk_arena *arena, tk_coefficient known)
{
    const tk_fraction lambda = known.lambda;
    const char *text =
        lambda.denominator == 1
            ? tk_arena_printf(arena, "%" PRId64, lambda.numerator)
            : tk_arena_printf(arena, "%" PRId64 "/%" PRId64, lambda.numerator, lambda.denominator);
    const double value = tk_fraction_value(lambda);
    return known.exact ? (tk_bounds){text, text, value, value, (int)known.multiplicity}
                       : (tk_bounds){"0", text, 0, value, 0};
}

/* Adds no entry where the truth is too large for the model, as ranges often make it. */
static tokui_status add_entry(const tk_spec *spec, tokui_rlct_result *result, tokui_error *err)
{
    const family *kind = NULL;
    query self = {spec, &result->arena, err, .size = TK_CATALOGUE_LIMIT,
                  .largest_truth = TK_CATALOGUE_LIMIT};
    size_t extra = 0;
    TK_TRY(find_family(spec, &kind, err));
    TK_TRY(allow_options(spec, kind, err));
    if (kind->size)
        TK_TRY(tk_spec_size(spec, kind->size, kind->least, TK_CATALOGUE_LIMIT, &self.size, err));
    if (kind->truth)
        TK_TRY(read_size(&self, kind->truth, kind->least, kind->least, &self.truth));
    TK_TRY(read_size(&self, "extra", 0, 0, &extra));
    if (self.truth > self.size)
        return TOKUI_OK;
    TK_TRY(kind->look_up(&self));
    if (self.truth > self.largest_truth)
        return TOKUI_OK;
    result->subject = !kind->truth || tk_spec_option(spec, kind->truth)
                          ? kind->subject
                          : tk_arena_printf(&result->arena, "%s The truth has %s=%zu.",
                                            kind->subject, kind->truth, self.truth);
    result->entries[result->entry_count++] =
        (tk_catalogue_entry){spec->name, self.known.source,
                             bounds_of(&result->arena, tk_known_plus_regular(self.known, extra))};
    return TOKUI_OK;
}

tokui_status tk_rlct_look_up(const char *spec, tokui_rlct_result *result, tokui_error *err)
{
    tk_spec_list list = {0};
    TK_TRY(tk_spec_expand(spec, &result->arena, &list, err));
    if (!(result->entries = TK_NEW(&result->arena, tk_catalogue_entry, list.count)))
        return tk_no_memory(err);
    for (size_t i = 0; i < list.count; i++)
        TK_TRY(add_entry(&list.specs[i], result, err));
    if (result->entry_count == 0)
        return tk_fail(err, TOKUI_EINVAL, "%s: the truth is larger than the model can be",
                       list.specs[0].name);
    result->threshold.value = result->entries[0].value;
    return TOKUI_OK;
}
