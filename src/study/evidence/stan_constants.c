/* The prior is normalised if each element of each parameter is the variate of one density, whose
 * support is the declared one or which is truncated to it. This reads the text alone: it sees that
 * a truncation has a correction, but not that the correction is right. O(parameters x densities).
 */
#include "study/evidence/stan_constants.h"

#include <stdlib.h>
#include <string.h>

#include "study/evidence/stan_program.h"

#define OVERRIDE "If the constants are right as they are, say so with --normalised"

enum { MAX_PROGRAM_BYTES = 200000 };

/* Lists of words, each between spaces. */
static const char POSITIVE[] = " chi_square exponential frechet gamma inv_chi_square inv_gamma "
                               "loglogistic lognormal rayleigh scaled_inv_chi_square weibull ";
static const char UNIT[] = " beta beta_proportion ";
static const char RESHAPING[] = " to_vector to_row_vector to_array_1d to_matrix ";
static const char UNCONSTRAINED[] = " real vector row_vector matrix ";

/* The families whose support is that of a constrained type. */
static const struct {
    const char *type, *families;
} SUPPORTS[] = {{"simplex", " dirichlet "},
                {"corr_matrix", " lkj_corr "},
                {"cholesky_factor_corr", " lkj_corr_cholesky "},
                {"cov_matrix", " wishart inv_wishart "},
                {"cholesky_factor_cov", " wishart_cholesky inv_wishart_cholesky "}};

static bool is_among(const char *words, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = words; length > 0 && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static bool has_token(tk_stan_span span, const char *token)
{
    for (size_t at = 0; at < span.count; at++)
        if (tk_stan_is(span, at, token))
            return true;
    return false;
}

/* A whole number, with any zeros after the point; else -1. */
static long long literal_of(tk_stan_span span)
{
    char *end = NULL;
    const long long value = span.count == 1 ? strtoll(span.tokens[0], &end, 10) : -1;
    return end && end > span.tokens[0] && (!*end || (*end == '.' && !end[1 + strspn(end + 1, "0")]))
               ? value
               : -1;
}

static bool are_same(tk_stan_span a, tk_stan_span b)
{
    size_t at = 0;
    while (at < a.count && tk_stan_is(b, at, a.tokens[at]))
        at++;
    return (at == a.count && at == b.count) ||
           (literal_of(a) >= 0 && literal_of(a) == literal_of(b));
}

/* A parameter's largest first index among the names, such as "b[2]" or "b.2"; 1 for a scalar or
 * without names, and 0 if it has no elements. */
static long long length_of(const tokui_sample *sample, const char *name)
{
    const size_t length = strlen(name);
    long long most = sample->parameter_names ? 0 : 1;
    for (size_t j = 0; sample->parameter_names && j < sample->dim; j++) {
        const char *own = sample->parameter_names[j];
        if (own && strncmp(own, name, length) == 0 && strchr("[.", own[length])) {
            const long long index = own[length] ? strtoll(own + length + 1, NULL, 10) : 1;
            most = index > most ? index : most;
        }
    }
    return most;
}

typedef enum variate_kind { OTHER, FUNCTION_OF_IT, WHOLE, ONE_INDEX, SOME_INDICES } variate_kind;

static variate_kind kind_of_variate(tk_stan_span variate, const char *name)
{
    if (tk_stan_is(variate, 1, "(") && is_among(RESHAPING, variate.tokens[0]) && variate.count > 3)
        variate = (tk_stan_span){variate.tokens + 2, variate.count - 3};
    if (!has_token(variate, name))
        return OTHER;
    if (variate.count == 1 || (variate.count == 2 && tk_stan_is(variate, 1, "'")))
        return WHOLE;
    tk_stan_span rest = tk_stan_after(variate, 1);
    const tk_stan_span index = tk_stan_until(tk_stan_after(rest, 1), "");
    while (tk_stan_is(rest, 0, "["))
        rest = tk_stan_after(rest, tk_stan_until(tk_stan_after(rest, 1), "").count + 2);
    if (!tk_stan_is(variate, 0, name) || rest.count > 0)
        return FUNCTION_OF_IT;
    return literal_of(index) > 0 ? ONE_INDEX : SOME_INDICES;
}

static bool has_support(const tk_stan_parameter *parameter, const tk_stan_density *prior)
{
    const tk_stan_span lower = parameter->lower, upper = parameter->upper;
    const tk_stan_span first = tk_stan_until(prior->arguments, ",");
    for (size_t k = 0; k < sizeof SUPPORTS / sizeof *SUPPORTS; k++)
        if (strcmp(parameter->type, SUPPORTS[k].type) == 0)
            return is_among(SUPPORTS[k].families, prior->family);
    if (!is_among(UNCONSTRAINED, parameter->type))
        return false;
    if (strcmp(prior->family, "uniform") == 0)
        return (lower.count == 0 || are_same(lower, first)) &&
               (upper.count == 0 ||
                are_same(upper, tk_stan_after(prior->arguments, first.count + 1)));
    if (is_among(" pareto pareto_type_2 ", prior->family) && are_same(lower, first))
        return upper.count == 0;
    const bool is_unit = is_among(UNIT, prior->family);
    return (lower.count == 0 ||
            (literal_of(lower) == 0 && (is_unit || is_among(POSITIVE, prior->family)))) &&
           (upper.count == 0 || (literal_of(upper) == 1 && is_unit));
}

/* T[a, b], or a term with a distribution function, log 2 or log K!, for each of the elements. */
static bool is_corrected(const tk_stan_parameter *parameter, const tk_stan_density *prior,
                         bool is_of_several)
{
    const tk_stan_span text = prior->statement;
    const bool is_ordered = strstr(parameter->type, "ordered") != NULL;
    for (size_t at = 0; at < text.count; at++) {
        const char *suffix = strrchr(text.tokens[at], '_');
        if (is_ordered ? tk_stan_is(text, at, "lgamma")
                       : tk_stan_is(text, at, "T") && tk_stan_is(text, at + 1, "["))
            return true;
        if (!is_ordered && (!is_of_several || has_token(text, "*")) &&
            ((suffix && is_among(" _lccdf _lcdf _cdf ", suffix)) || tk_stan_is(text, at, "log2") ||
             (tk_stan_is(text, at, "log") && at + 2 < text.count &&
              is_among(" 2 2.0 0.5 ", text.tokens[at + 2]))))
            return true;
    }
    return false;
}

typedef struct checker {
    const tokui_sample *sample;
    tk_stan_program program;
    tk_arena *arena;
    tk_constants *found;
} checker;

/* Keeps the first fault of a kind. */
#define NOTE(self, kind, ...)                                                                      \
    ((self)->found->kind =                                                                         \
         (self)->found->kind ? (self)->found->kind : tk_arena_printf((self)->arena, __VA_ARGS__))

static void note_truncation(const checker *self, const tk_stan_parameter *parameter,
                            const tk_stan_density *prior)
{
    const bool is_bounded = is_among(UNCONSTRAINED, parameter->type);
    NOTE(self, unnormalised,
         "'%s' is %s%s, and its %s prior in line %zu of the Stan program is not normalised for "
         "that. %s. " OVERRIDE,
         parameter->name, is_bounded ? "bounded" : "declared ", is_bounded ? "" : parameter->type,
         prior->family, prior->line,
         is_bounded ? "Subtract the log of the prior's mass within the bounds, once for each "
                      "element, as in `target += -normal_lccdf(0 | 0, 1)`"
         : strstr(parameter->type, "ordered")
             ? "For K elements with one prior, add `target += lgamma(K + 1)`"
             : "Subtract the log of the prior's integral over that set");
}

static void note_no_prior(const checker *self, const tk_stan_parameter *parameter, bool of_some)
{
    const bool has_both = parameter->lower.count > 0 && parameter->upper.count > 0;
    if (literal_of(parameter->lower) == 0 && literal_of(parameter->upper) == 1)
        return;
    if (has_both ||
        is_among(" simplex corr_matrix cholesky_factor_corr unit_vector ", parameter->type))
        NOTE(
            self, unnormalised,
            "'%s' has no prior in the Stan program, so its uniform one lacks a constant. Write the "
            "prior out. " OVERRIDE,
            parameter->name);
    else
        NOTE(self, improper,
             "the Stan program gives %s'%s' no prior, and a flat one makes a Bayes factor "
             "arbitrary. Give it a proper prior, and sample again. " OVERRIDE,
             of_some ? "some elements of " : "", parameter->name);
}

static void check_parameter(const checker *self, const tk_stan_parameter *parameter)
{
    const long long length = length_of(self->sample, parameter->name);
    long long uses[SOME_INDICES + 1] = {0};
    if (length == 0)
        return;
    for (size_t d = 0; d < self->program.density_count; d++) {
        const tk_stan_density *prior = &self->program.densities[d];
        const variate_kind kind =
            prior->is_in_function ? OTHER : kind_of_variate(prior->variate, parameter->name);
        uses[kind]++;
        if (kind >= WHOLE && !has_support(parameter, prior) &&
            !is_corrected(parameter, prior, kind == WHOLE && length > 1))
            note_truncation(self, parameter, prior);
    }
    const long long direct = uses[WHOLE] + uses[ONE_INDEX] + uses[SOME_INDICES];
    if (uses[WHOLE] > 0 && direct > 1)
        NOTE(self, unnormalised,
             "'%s' has more than one prior in the Stan program, and their product does not "
             "integrate to 1. " OVERRIDE,
             parameter->name);
    else if (direct == 0 && uses[FUNCTION_OF_IT] > 0)
        NOTE(self, unnormalised,
             "the Stan program has a prior only on a function of '%s', which needs its "
             "Jacobian. " OVERRIDE,
             parameter->name);
    else if (direct == uses[ONE_INDEX] && direct < length)
        note_no_prior(self, parameter, direct > 0);
}

tokui_status tk_check_stan_constants(const tokui_sample *sample, tk_arena *arena,
                                     tk_constants *constants, tokui_error *err)
{
    if (strlen(sample->stan_program) > MAX_PROGRAM_BYTES)
        return tk_fail(err, TOKUI_EDATA,
                       "the Stan program has more than the %d bytes that can be checked",
                       MAX_PROGRAM_BYTES);
    const checker self = {sample, tk_stan_outline(sample->stan_program, arena), arena, constants};
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t d = 0; d < self.program.density_count && sample->stan_propto; d++)
        if (self.program.densities[d].is_propto)
            NOTE(&self, improper,
                 "Stan leaves out the constant of the %s density in line %zu of the program. Write "
                 "each `y ~ normal(m, s)` as `target += normal_lpdf(y | m, s)`, use no _lupdf or "
                 "_lupmf, and sample again",
                 self.program.densities[d].family, self.program.densities[d].line);
    const bool checks_priors = !sample->stan_trusted;
    if (checks_priors && (self.program.has_include || self.program.parameter_count == 0))
        NOTE(&self, unnormalised,
             "the Stan program's text is not all there to be checked for missing "
             "constants. " OVERRIDE);
    for (size_t p = 0; checks_priors && p < self.program.parameter_count; p++)
        check_parameter(&self, &self.program.parameters[p]);
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}
