/* A Poisson rate under Gamma(a, b), with w its log. The statistics are the number of counts m and
 * their total y, theta = (-rate, log rate), and
 *   M = b^a Gamma(a + y) / (Gamma(a) (b + m)^(a + y)). */
#include <math.h>

#include "base/special.h"
#include "model/families/components/part.h"

static tk_gamma_prior posterior_of(const tk_part *part, const double *sums, double prior_power)
{
    const tk_gamma_prior *prior = part->prior;
    return (tk_gamma_prior){prior_power * prior->shape + sums[part->first + 1],
                            prior_power * prior->rate + sums[part->first]};
}

static double log_normaliser(const tk_gamma_prior *of)
{
    return of->shape * log(of->rate) - tk_lgamma(of->shape);
}

static double expand(const tk_part *part, const double *w, const tk_natural *at)
{
    const tk_gamma_prior *prior = part->prior;
    const double log_rate = w[part->at], rate = exp(log_rate);
    at->theta[part->first] = -rate;
    at->theta[part->first + 1] = log_rate;
    return log_normaliser(prior) + prior->shape * log_rate - prior->rate * rate;
}

static void gradient_of(const tk_part *part, const double *w, const tk_natural *at,
                        const double *sums, double prior_power, double *gradient)
{
    (void)w;
    const tk_gamma_prior posterior = posterior_of(part, sums, prior_power);
    gradient[part->at] = posterior.shape + posterior.rate * at->theta[part->first];
}

static double log_marginal(const tk_part *part, const double *sums, double *scratch)
{
    (void)scratch;
    const tk_gamma_prior posterior = posterior_of(part, sums, 1);
    return log_normaliser(part->prior) - log_normaliser(&posterior);
}

static void draw(const tk_part *part, const double *sums, double *scratch, tk_random *random,
                 double *w)
{
    (void)scratch;
    const tk_gamma_prior posterior = posterior_of(part, sums, 1);
    w[part->at] = tk_random_log_gamma(random, posterior.shape) - log(posterior.rate);
}

static void mean_theta(const tk_part *part, const double *sums, double *scratch, double *theta)
{
    (void)scratch;
    const tk_gamma_prior posterior = posterior_of(part, sums, 1);
    theta[part->first] = -posterior.shape / posterior.rate;
    theta[part->first + 1] = tk_digamma(posterior.shape) - log(posterior.rate);
}

static double widen_prior(const tk_part *part, const double *w, const tk_natural *at, double factor)
{
    (void)w;
    const tk_gamma_prior *prior = part->prior;
    return prior->rate * at->theta[part->first] * (1 / factor - 1) - prior->shape * log(factor);
}

const tk_part_type tk_gamma_part = {expand, gradient_of, log_marginal,
                                    draw,   mean_theta,  widen_prior};
