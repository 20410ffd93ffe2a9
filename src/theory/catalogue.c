#include "theory/catalogue.h"

#include <stdlib.h>

enum { MOST_WIDTHS = 100 };

static tk_coefficient exactly(int64_t numerator, int64_t denominator, int64_t multiplicity,
                              const char *source)
{
    return (tk_coefficient){tk_fraction_of(numerator, denominator), multiplicity, true, source};
}

static tk_coefficient at_most(tk_fraction lambda, const char *source)
{
    return (tk_coefficient){lambda, 1, false, source};
}

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

tk_coefficient tk_known_regular(size_t parameters)
{
    return exactly((int64_t)parameters, 2, 1, "a regular model (Schwarz 1978)");
}

tk_coefficient tk_known_plus_regular(tk_coefficient known, size_t parameters)
{
    known.lambda = tk_fraction_add(known.lambda, tk_fraction_of((int64_t)parameters, 2));
    return known;
}

tk_coefficient tk_known_reduced_rank(size_t inputs, size_t outputs, size_t rank, size_t true_rank)
{
    const char *source = "Aoyagi and Watanabe 2005";
    const int64_t m = (int64_t)inputs, n = (int64_t)outputs;
    const int64_t h = (int64_t)rank, r = (int64_t)true_rank;
    if (m + h < n + r)
        return exactly(h * m - h * r + n * r, 2, 1, source);
    if (n + h < m + r)
        return exactly(h * n - h * r + m * r, 2, 1, source);
    if (m + n < h + r)
        return exactly(m * n, 2, 1, source);
    const int64_t odd = (m + n + h + r) % 2;
    return exactly(2 * (h + r) * (m + n) - (m - n) * (m - n) - (h + r) * (h + r) + odd, 8, 1 + odd,
                   source);
}

static int ascending(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

tk_coefficient tk_known_deep_linear(const size_t *widths, size_t count, size_t true_rank)
{
    const char *source = "Aoyagi 2024";
    const int64_t r = (int64_t)true_rank;
    const int64_t fitted = r * ((int64_t)(widths[0] + widths[count - 1]) - r);
    int64_t spare[MOST_WIDTHS] = {0};
    for (size_t i = 0; i < count; i++)
        spare[i] = (int64_t)widths[i] - r;
    qsort(spare, count, sizeof *spare, ascending);
    if (spare[0] == 0)
        return exactly(fitted, 2, 1, source);

    /* Only the narrowest l + 1 layers count. */
    int64_t l = 1, sum = spare[0] + spare[1], pairs = spare[0] * spare[1];
    while ((size_t)l + 1 < count && l * spare[l + 1] <= sum) {
        l++;
        pairs += sum * spare[l];
        sum += spare[l];
    }
    const int64_t a = sum % l;
    return exactly(2 * l * (fitted + pairs) + a * (l - a) - (l - 1) * sum * sum, 4 * l,
                   a * (l - a) + 1, source);
}

/* One input, no bias, and the true function 0: a Vandermonde singularity with Q = 2. */
static tk_coefficient idle_tanh_units(int64_t outputs, int64_t hidden)
{
    int64_t k = 0;
    while (outputs * (k + 1) * (k + 1) <= hidden)
        k++;
    return exactly(outputs * k * (k + 1) + hidden, 2 * (1 + 2 * k),
                   hidden > 0 && outputs * k * k == hidden ? 2 : 1,
                   outputs == 1 ? "Aoyagi and Watanabe 2005" : "Aoyagi 2009");
}

tk_coefficient tk_known_tanh_network(tk_network_shape shape, size_t hidden, size_t true_hidden)
{
    const size_t fan_in = shape.inputs + shape.bias;
    const size_t used = true_hidden * (fan_in + shape.outputs) + (shape.bias ? shape.outputs : 0);
    const int64_t spare = (int64_t)(hidden - true_hidden), outputs = (int64_t)shape.outputs;
    if (spare == 0)
        return tk_known_regular(used);
    if (shape.inputs == 1 && !shape.bias) {
        const tk_coefficient idle = tk_known_plus_regular(idle_tanh_units(outputs, spare), used);
        return true_hidden == 0 ? idle : at_most(idle.lambda, "the true units, plus idle ones");
    }
    /* A spare unit is idle once its incoming or its outgoing weights vanish. */
    return at_most(tk_fraction_of((int64_t)used + spare * smaller((int64_t)fan_in, outputs), 2),
                   "Watanabe 2001");
}

tk_coefficient tk_known_mixture(tk_mixture_shape shape, size_t components, size_t true_components)
{
    const size_t used = true_components * (shape.parameters + 1) - 1;
    const int64_t spare = (int64_t)(components - true_components);
    if (spare == 0)
        return tk_known_regular(used);

    /* A spare component either empties, at a cost of alpha, or merges with a true one. */
    const tk_fraction merge =
        tk_fraction_of((int64_t)shape.parameters, shape.strongly_identifiable ? 2 : 1);
    tk_fraction cost = merge;
    bool exact = shape.strongly_identifiable;
    if (shape.alpha < tk_fraction_value(merge))
        exact &= tk_fraction_recover(shape.alpha, &cost);
    const tk_fraction lambda =
        tk_fraction_add(tk_fraction_of((int64_t)used, 2),
                        tk_fraction_of(spare * cost.numerator, 2 * cost.denominator));
    if (!exact)
        return at_most(lambda, "Drton and Plummer 2017");
    return (tk_coefficient){lambda, shape.alpha == tk_fraction_value(merge) ? spare + 1 : 1, true,
                            "the sum rule, for strongly identifiable components"};
}

tk_coefficient tk_known_latent_class(const size_t *levels, size_t items, double alpha,
                                     size_t classes, size_t true_classes)
{
    size_t parameters = 0;
    for (size_t i = 0; i < items; i++)
        parameters += levels[i] - 1;
    const tk_mixture_shape shape = {.parameters = parameters, .alpha = alpha};
    const tk_coefficient counted = tk_known_mixture(shape, classes, true_classes);
    /* Two classes are identifiable from three items (Kruskal 1977). */
    if (classes == 1 || (true_classes == 2 && classes == 2 && items >= 3))
        return counted;
    if (classes == 2 && alpha == 1 && true_classes == 1 && parameters == items && items >= 2)
        return exactly((int64_t)items + 1, 2, items == 2 ? 3 : 1, "Rusakov and Geiger 2005");
    if (classes == 2 && alpha == 1 && items == 2 && levels[0] == 3 && levels[1] == 3)
        return exactly(true_classes == 1 ? 5 : 7, 2, 1, "Lin 2011");
    return at_most(counted.lambda, "Drton and Plummer 2017");
}

tk_coefficient tk_known_factor(size_t variables, size_t factors, size_t true_factors)
{
    /* The cases that a resolution has confirmed, with lambda in quarters. */
    static const struct {
        size_t variables, factors, true_factors;
        int64_t quarters, multiplicity;
    } resolved[] = {{2, 1, 0, 6, 2},  {3, 1, 0, 9, 1},  {3, 2, 0, 12, 3}, {3, 2, 1, 12, 1},
                    {3, 3, 0, 12, 1}, {4, 1, 0, 12, 1}, {4, 1, 1, 16, 1}, {4, 2, 0, 16, 1}};
    if (factors == 0)
        return tk_known_regular(variables);
    for (size_t i = 0; i < sizeof resolved / sizeof *resolved; i++)
        if (resolved[i].variables == variables && resolved[i].factors == factors &&
            resolved[i].true_factors == true_factors)
            return exactly(resolved[i].quarters, 4, resolved[i].multiplicity,
                           "resolution of singularities");
    const int64_t p = (int64_t)variables, k = (int64_t)factors, r = (int64_t)true_factors;
    /* With p factors the loadings reach every covariance matrix smoothly. */
    if (k >= p)
        return at_most(tk_fraction_of(p * (p + 1), 4), "the saturated model");
    return at_most(tk_fraction_of(p * (k + 2) + r * (p - k + 1), 4), "Drton and Plummer 2017");
}
