/* A parameter with one bound b is b +- exp(w), and one with two is a + (b - a) logistic(w).
 * The density of w has the Jacobian, and its gradient follows by the chain rule, in O(dim). */
#include "sample/bridge/given.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/options.h"
#include "base/special.h"

enum { MIN_DRAWS = 200, MIN_CHAIN = 100, MAX_DIM = 50000 };

/* From this size on, draws that were saved with six digits may all be whole. */
static const double ROUNDED_TO_WHOLE = 1e5;

typedef struct interval {
    double lower, upper;
} interval;

static interval bounds_of(const tk_given *given, size_t j)
{
    const tokui_sample *sample = &given->sample;
    return (interval){sample->lower ? sample->lower[j] : -INFINITY,
                      sample->upper ? sample->upper[j] : INFINITY};
}

static bool has_bounds(const tk_given *given)
{
    return given->sample.lower || given->sample.upper;
}

static double unconstrained(interval bounds, double value)
{
    if (isinf(bounds.lower))
        return isinf(bounds.upper) ? value : log(bounds.upper - value);
    return log(value - bounds.lower) - (isinf(bounds.upper) ? 0 : log(bounds.upper - value));
}

typedef struct constrained {
    double value, derivative, log_jacobian, log_jacobian_derivative; /* derivatives are in w */
} constrained;

static constrained constrain(interval bounds, double w)
{
    if (isinf(bounds.lower) && isinf(bounds.upper))
        return (constrained){w, 1, 0, 0};
    if (isinf(bounds.upper))
        return (constrained){bounds.lower + exp(w), exp(w), w, 1};
    if (isinf(bounds.lower))
        return (constrained){bounds.upper - exp(w), -exp(w), w, 1};
    const double width = bounds.upper - bounds.lower, near = 1 / (1 + exp(fabs(w)));
    const double derivative = width * near * (1 - near);
    return (constrained){w < 0 ? bounds.lower + width * near : bounds.upper - width * near,
                         derivative, log(derivative), -tanh(w / 2)};
}

const char *tk_given_name(const tk_given *given, size_t j, char name[static 64])
{
    if (given->sample.parameter_names && given->sample.parameter_names[j])
        return given->sample.parameter_names[j];
    snprintf(name, 64, "parameter %zu", j + 1);
    return name;
}

static tokui_status check_shape(const tokui_sample *sample, tokui_error *err)
{
    if (!sample->values || !sample->log_density || sample->dim == 0 || sample->chains == 0)
        return tk_fail(err, TOKUI_EINVAL, "a sample needs draws of some parameters and a density");
    if (sample->dim > MAX_DIM)
        return tk_fail(err, TOKUI_EDATA, "there are %zu parameters; the limit is %d", sample->dim,
                       MAX_DIM);
    if (sample->draws > SIZE_MAX / sizeof(double) / sample->dim / sample->chains)
        return tk_fail(err, TOKUI_EINVAL, "there cannot be %zu chains of %zu draws", sample->chains,
                       sample->draws);
    if (sample->chains * sample->draws < MIN_DRAWS)
        return tk_fail(err, TOKUI_EDATA,
                       "there are %zu draws of %zu parameters; at least %d are needed, and a few "
                       "thousand are better",
                       sample->chains * sample->draws, sample->dim, MIN_DRAWS);
    return TOKUI_OK;
}

static tokui_status check_parameter(const tk_given *given, size_t j, tokui_error *err)
{
    const tokui_sample *sample = &given->sample;
    const interval bounds = bounds_of(given, j);
    char name[64];
    bool varies = false, is_whole = true;
    if (!(bounds.lower < bounds.upper))
        return tk_fail(err, TOKUI_EINVAL, "the bounds of %s, %g and %g, leave it no room",
                       tk_given_name(given, j, name), bounds.lower, bounds.upper);
    for (size_t s = 0; s < sample->chains * sample->draws; s++) {
        const double value = sample->values[s * sample->dim + j];
        if (!(value > bounds.lower && value < bounds.upper))
            return tk_fail(err, TOKUI_EDATA,
                           "%s is %g in draw %zu of chain %zu; it must lie strictly between %g and "
                           "%g",
                           tk_given_name(given, j, name), value, s % sample->draws + 1,
                           s / sample->draws + 1, bounds.lower, bounds.upper);
        varies |= value != sample->values[j];
        is_whole &= value == floor(value) && fabs(value) < ROUNDED_TO_WHOLE;
    }
    if (!varies)
        return tk_fail(err, TOKUI_EDATA,
                       "%s is %g in every draw; give only the parameters that were sampled",
                       tk_given_name(given, j, name), sample->values[j]);
    if (is_whole)
        return tk_fail(err, TOKUI_EDATA,
                       "%s is a whole number in every draw; sum discrete parameters out of the "
                       "density, and leave them out of the draws",
                       tk_given_name(given, j, name));
    return TOKUI_OK;
}

tokui_status tk_given_open(const tokui_sample *sample, tk_pool *pool, tk_arena *arena,
                           tk_given *given, tokui_error *err)
{
    *given = (tk_given){.pool = pool};
    TK_TRY(tk_options_copy(&given->sample, sizeof given->sample, sample, err));
    sample = &given->sample;
    TK_TRY(check_shape(sample, err));
    const size_t dim = given->dim = sample->dim, count = sample->chains * sample->draws;
    given->chains = sample->draws < MIN_CHAIN ? 1 : sample->chains;
    given->length = count / given->chains;
    given->has_gradient = sample->has_gradient != 0;
    for (size_t j = 0; j < dim; j++)
        TK_TRY(check_parameter(given, j, err));
    double *w = has_bounds(given) ? TK_NEW(arena, double, count *dim) : NULL;
    given->points = TK_NEW(arena, double, TK_GIVEN_BATCH *dim);
    given->gradients = TK_NEW(arena, double, TK_GIVEN_BATCH *dim);
    given->values = TK_NEW(arena, double, TK_GIVEN_BATCH);
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t s = 0; w && s < count; s++)
        for (size_t j = 0; j < dim; j++)
            w[s * dim + j] = unconstrained(bounds_of(given, j), sample->values[s * dim + j]);
    given->w = w ? w : sample->values;
    return TOKUI_OK;
}

/* NaN where a parameter is not finite, or has been rounded onto its bound. */
double tk_given_constrain(const tk_given *given, const double *w, double *point)
{
    double log_jacobian = 0;
    for (size_t j = 0; j < given->dim; j++) {
        const interval bounds = bounds_of(given, j);
        const constrained own = constrain(bounds, w[j]);
        point[j] = own.value;
        log_jacobian +=
            own.value > bounds.lower && own.value < bounds.upper ? own.log_jacobian : NAN;
    }
    return log_jacobian;
}

static void chain_rule(const tk_given *given, const double *w, const double *in_point,
                       double *gradient)
{
    for (size_t j = 0; j < given->dim; j++) {
        const constrained own = constrain(bounds_of(given, j), w[j]);
        const double derivative = in_point[j] * own.derivative + own.log_jacobian_derivative;
        gradient[j] = isfinite(derivative) ? derivative : 0;
    }
}

tokui_status tk_given_evaluate(tk_given *given, const double *w, size_t count, double *values,
                               double *gradients, tokui_error *err)
{
    const size_t dim = given->dim;
    size_t asked = 0;
    for (size_t s = 0; s < count; s++) {
        values[s] = tk_given_constrain(given, w + s * dim, given->points + asked * dim);
        asked += isfinite(values[s]) != 0;
    }
    given->evaluations += asked;
    if (asked > 0 && given->sample.log_density(given->sample.user, given->points, asked,
                                               given->values, gradients ? given->gradients : NULL))
        return tk_fail(err, TOKUI_ECANCELLED, "the log density asked to stop");
    for (size_t s = 0, at = 0; s < count; s++) {
        const size_t own = at;
        if (isfinite(values[s]))
            values[s] += given->values[at++];
        values[s] = isfinite(values[s]) ? values[s] : -INFINITY;
        if (gradients && isfinite(values[s]))
            chain_rule(given, w + s * dim, given->gradients + own * dim, gradients + s * dim);
        else if (gradients)
            memset(gradients + s * dim, 0, dim * sizeof *gradients);
    }
    return tk_pool_step(given->pool, err);
}

tokui_status tk_given_evaluate_draws(tk_given *given, const size_t *draws, size_t count, double *w,
                                     double *values, double *gradients, tokui_error *err)
{
    for (size_t s = 0; s < count; s++)
        memcpy(w + s * given->dim, given->w + draws[s] * given->dim, given->dim * sizeof *w);
    TK_TRY(tk_given_evaluate(given, w, count, values, gradients, err));
    for (size_t s = 0; s < count; s++)
        if (!isfinite(values[s]))
            return tk_fail(err, TOKUI_EDATA,
                           "the log density is not finite at draw %zu of chain %zu, so the draws "
                           "are not from it. Check that both are of the same model and data, with "
                           "the parameters in the same order and on the same scale",
                           draws[s] % given->sample.draws + 1, draws[s] / given->sample.draws + 1);
    return TOKUI_OK;
}

size_t tk_given_evenly_spaced(const tk_given *given, tk_chain_part part, size_t max_count,
                              size_t *draws)
{
    const size_t all = given->chains * part.length, count = tk_min_size(max_count, all);
    for (size_t k = 0; k < count; k++) {
        const size_t s = k * all / count;
        draws[k] = s / part.length * given->length + part.first + s % part.length;
    }
    return count;
}
