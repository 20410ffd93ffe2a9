/* Chances p of L levels under Dirichlet(alpha). The statistics count the levels, theta = log p, and
 *   M(s) = Gamma(L alpha) / Gamma(L alpha + sum s) x prod Gamma(alpha + s_l) / Gamma(alpha).
 * O(L). */
#include <math.h>

#include "base/special.h"
#include "model/families/components/part.h"
#include "model/families/parts/simplex.h"

/* The levels lie in one run, or one in each. */
static size_t place_of(const tk_part *part, size_t level)
{
    return part->first + level * (part->runs > 1 ? part->stride : 1);
}

/* Leaves the counts side by side, and returns their total. */
static double gather(const tk_part *part, const double *sums, double *counts)
{
    double total = 0;
    for (size_t level = 0; level <= part->dim; level++) {
        counts[level] = sums[place_of(part, level)];
        total += counts[level];
    }
    return total;
}

static double expand(const tk_part *part, const double *w, const tk_natural *at)
{
    const double log_prior =
        tk_simplex_expand(part->prior, w + part->at, at->kept + part->kept_at, at->scratch);
    for (size_t level = 0; level <= part->dim; level++)
        at->theta[place_of(part, level)] = at->scratch[level];
    return log_prior;
}

static void gradient_of(const tk_part *part, const double *w, const tk_natural *at,
                        const double *sums, double prior_power, double *gradient)
{
    (void)w;
    gather(part, sums, at->scratch);
    tk_simplex_gradient(part->prior, at->kept + part->kept_at, at->scratch, prior_power,
                        gradient + part->at);
}

static double log_marginal(const tk_part *part, const double *sums, double *counts)
{
    const tk_simplex *prior = part->prior;
    double sum = prior->log_normaliser -
                 tk_lgamma((double)prior->count * prior->alpha + gather(part, sums, counts));
    for (size_t level = 0; level < prior->count; level++)
        sum += tk_lgamma(prior->alpha + counts[level]);
    return sum;
}

static void draw(const tk_part *part, const double *sums, double *counts, tk_random *random,
                 double *w)
{
    gather(part, sums, counts);
    tk_simplex_draw(part->prior, counts, random, w + part->at);
}

static void mean_theta(const tk_part *part, const double *sums, double *counts, double *theta)
{
    const tk_simplex *prior = part->prior;
    const double of_total =
        tk_digamma((double)prior->count * prior->alpha + gather(part, sums, counts));
    for (size_t level = 0; level < prior->count; level++)
        theta[place_of(part, level)] = tk_digamma(prior->alpha + counts[level]) - of_total;
}

const tk_part_type tk_dirichlet_part = {expand, gradient_of, log_marginal, draw, mean_theta, NULL};
