#include "model/families/parts/coefficients.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/special.h"

enum { MAX_LAYERS = 100, MAX_DIMENSIONS = 100 };

tokui_status tk_query_size(const tk_coefficient_query *self, const char *name, size_t least,
                           size_t fallback, size_t *value)
{
    *value = fallback;
    if (fallback >= least && !tk_spec_option(self->spec, name))
        return TOKUI_OK;
    return tk_spec_size(self->spec, name, least, TK_CATALOGUE_LIMIT, value, self->err);
}

/* 0 if the terms include `.`, which only a table could count. */
static size_t count_terms(tk_summands terms)
{
    for (size_t i = 0; i < terms.count; i++)
        if (!terms.names[i])
            return 0;
    return tk_min_size(terms.count, TK_CATALOGUE_LIMIT);
}

static size_t terms_or_one(tk_summands terms)
{
    return terms.count == 0 ? 1 : count_terms(terms);
}

static tokui_status regular(tk_coefficient_query *self)
{
    self->known = tk_known_regular(self->size);
    return TOKUI_OK;
}

static tokui_status reduced_rank(tk_coefficient_query *self)
{
    size_t inputs = 0, outputs = 0;
    bool intercept = false;
    TK_TRY(tk_query_size(self, "inputs", 1, count_terms(self->spec->predictors), &inputs));
    TK_TRY(tk_query_size(self, "outputs", 1, count_terms(self->spec->responses), &outputs));
    TK_TRY(tk_spec_flag(self->spec, "intercept", &intercept, self->err));
    self->max_truth = tk_min_size(inputs, outputs);
    self->known = tk_known_plus_regular(
        tk_known_reduced_rank(inputs, outputs, self->size, self->truth), intercept ? outputs : 0);
    return TOKUI_OK;
}

static tokui_status deep_linear(tk_coefficient_query *self)
{
    const tk_option *option = tk_spec_option(self->spec, "widths");
    size_t widths[MAX_LAYERS], count = 0;
    const char *at = option ? option->text : "";
    for (char *end = NULL; count < MAX_LAYERS && isdigit((unsigned char)*at);
         at = end + (*end == 'x' && end[1])) {
        widths[count] = strtoul(at, &end, 10);
        if (widths[count] == 0 || widths[count] > TK_CATALOGUE_LIMIT)
            break;
        self->max_truth = tk_min_size(self->max_truth, widths[count++]);
    }
    if (count < 2 || *at)
        return tk_fail(self->err, TOKUI_EINVAL,
                       "%s: give 2 to %d widths from 1 to %d, inputs first, as in widths=4x3x4",
                       self->spec->name, MAX_LAYERS, TK_CATALOGUE_LIMIT);
    self->known = tk_known_deep_linear(widths, count, tk_min_size(self->truth, self->max_truth));
    return TOKUI_OK;
}

static tokui_status network(tk_coefficient_query *self)
{
    tk_network_shape shape = {0};
    TK_TRY(tk_query_size(self, "inputs", 1, terms_or_one(self->spec->predictors), &shape.inputs));
    TK_TRY(tk_query_size(self, "outputs", 1, terms_or_one(self->spec->responses), &shape.outputs));
    TK_TRY(tk_spec_flag(self->spec, "bias", &shape.bias, self->err));
    self->known = tk_known_tanh_network(shape, self->size, self->truth);
    return TOKUI_OK;
}

static tokui_status mixture(tk_coefficient_query *self)
{
    enum { NORMAL, POISSON, BINOMIAL };
    tk_mixture_shape shape = {.alpha = 1};
    size_t family = NORMAL, dimensions = 0, trials = 0;
    double sd = 0;
    TK_TRY(tk_spec_choice(self->spec, "family",
                          (const char *[]){"normal", "poisson", "binomial", NULL}, &family,
                          self->err));
    TK_TRY(tk_query_size(self, "dimensions", 1, terms_or_one(self->spec->responses), &dimensions));
    TK_TRY(tk_query_size(self, "trials", 1, family == BINOMIAL ? 0 : 1, &trials));
    TK_TRY(tk_spec_positive(self->spec, "alpha", &shape.alpha, self->err));
    TK_TRY(tk_spec_positive(self->spec, "sd", &sd, self->err));
    if (dimensions > MAX_DIMENSIONS)
        return tk_fail(self->err, TOKUI_EINVAL, "%s: there may be at most %d dimensions",
                       self->spec->name, MAX_DIMENSIONS);
    const bool spreads = family == NORMAL && sd == 0;
    const bool few_trials = family == BINOMIAL && trials < 2 * self->truth;
    shape.parameters = dimensions + (spreads ? dimensions * (dimensions + 1) / 2 : 0);
    shape.strongly_identifiable = !spreads && !few_trials;
    self->known = tk_known_mixture(shape, self->size, self->truth);
    /* Then even the true components cannot be told apart, and counting only bounds lambda. */
    self->known.exact &= family != BINOMIAL || trials + 1 >= 2 * self->truth;
    if (family == BINOMIAL && dimensions == 1)
        self->known = tk_known_binomial_mixture(trials, shape.alpha, self->size, self->truth);
    return TOKUI_OK;
}

static tokui_status latent_class(tk_coefficient_query *self)
{
    size_t items = 0, each = 0;
    double alpha = 1;
    TK_TRY(tk_query_size(self, "items", 1, count_terms(self->spec->responses), &items));
    TK_TRY(tk_query_size(self, "levels", 2, 2, &each));
    TK_TRY(tk_spec_positive(self->spec, "alpha", &alpha, self->err));
    size_t *levels = TK_NEW(self->arena, size_t, items);
    if (!levels)
        return tk_no_memory(self->err);
    for (size_t i = 0; i < items; i++)
        levels[i] = each;
    self->known = tk_known_latent_class(levels, items, alpha, self->size, self->truth);
    return TOKUI_OK;
}

static tokui_status factor(tk_coefficient_query *self)
{
    size_t variables = 0;
    TK_TRY(tk_query_size(self, "variables", 1, count_terms(self->spec->responses), &variables));
    self->max_truth = variables;
    self->known = tk_known_factor(variables, self->size, self->truth);
    return TOKUI_OK;
}

const tk_coefficients tk_regular_coefficients = {
    "A regular model.", regular, "parameters", NULL, 0, {0}};
const tk_coefficients tk_reduced_rank_coefficients = {
    "Reduced rank regression with known noise.", reduced_rank, "rank", "true_rank", 0,
    {"inputs", "outputs", "intercept"}};
const tk_coefficients tk_deep_linear_coefficients = {
    "A deep linear network with known noise.", deep_linear, NULL, "true_rank", 0, {"widths"}};
const tk_coefficients tk_network_coefficients = {
    "A tanh network with one hidden layer and known noise; no biases unless asked for.",
    network,
    "hidden",
    "true_hidden",
    0,
    {"inputs", "outputs", "bias"}};
const tk_coefficients tk_mixture_coefficients = {"A mixture with Dirichlet weights.",
                                                 mixture,
                                                 "k",
                                                 "true_k",
                                                 1,
                                                 {"family", "dimensions", "trials", "alpha", "sd"}};
const tk_coefficients tk_latent_class_coefficients = {
    "A latent class model with Dirichlet weights.",
    latent_class,
    "k",
    "true_k",
    1,
    {"items", "levels", "alpha"}};
const tk_coefficients tk_factor_coefficients = {
    "Factor analysis with known means.", factor, "k", "true_k", 0, {"variables"}};
