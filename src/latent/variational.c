/* Variational Bayes for a conjugate model (Attias 1999; Beal 2003), at an inverse temperature. For
 * q(w) = p(w) exp(theta . s) / M(s), with t the mean of theta under it, Jensen's inequality gives
 *   log int p(w) L(w)^beta dw  >=  beta log L(t) - (t . s - log M(s)),
 * and s = beta x the expected sums at t raises that bound. As beta grows the prior fades, and this
 * becomes the EM algorithm for the maximum likelihood. A step costs about one gradient. */
#include "latent/variational.h"

#include <string.h>

#include "base/assignment.h"

tk_variational tk_variational_new(const tk_components *components, tk_arena *arena)
{
    return (tk_variational){TK_NEW(arena, double, components->size),
                            TK_NEW(arena, double, components->size), -INFINITY, 0};
}

tk_variational_work tk_variational_work_new(const tk_classes *model, tk_arena *arena)
{
    const size_t k = model->components->k;
    return (tk_variational_work){model, model->base.type->work_new(&model->base, arena),
                                 TK_NEW(arena, double, 2 * k * k),
                                 TK_NEW(arena, double, model->base.dim)};
}

void tk_variational_copy(const tk_components *components, tk_variational *to,
                         const tk_variational *from)
{
    memcpy(to->sums, from->sums, components->size * sizeof *to->sums);
    memcpy(to->theta, from->theta, components->size * sizeof *to->theta);
    to->bound = from->bound;
    to->occupied = from->occupied;
}

void tk_variational_climb(const tk_variational_work *work, double beta, size_t max_steps,
                          double tolerance, tk_variational *q)
{
    const tk_components *components = work->model->components;
    double *next = work->of_model->sums, *scratch = work->of_model->at.scratch;
    q->bound = -INFINITY;
    for (size_t step = 0;; step++) {
        const double before = q->bound;
        tk_components_mean_theta(components, q->sums, scratch, q->theta);
        q->bound = beta * work->model->expect(work->model, work->of_model, q->theta, false, next) -
                   tk_dot(q->theta, q->sums, components->size) +
                   tk_components_log_marginal(components, q->sums, scratch);
        if (step == max_steps || !(q->bound > before + fmax(beta, 1) * tolerance))
            break;
        for (size_t f = 0; f < components->size; f++)
            q->sums[f] = beta * next[f];
    }
    q->bound = isfinite(q->bound) ? q->bound : -INFINITY;
    q->occupied = 0;
    for (size_t j = 0; j < components->k; j++)
        q->occupied += q->sums[j * components->width] >= beta / 2;
}

/* For an exponential family that is (theta_a - theta_b) . (s_a - s_b). */
double tk_variational_divergence(const tk_variational_work *work, const tk_variational *a,
                                 const tk_variational *b)
{
    const tk_components *components = work->model->components;
    const size_t k = components->k, runs = k * components->width;
    double *scores = work->scores, *reverse = scores + k * k;
    double divergence = tk_dot(a->theta, a->sums, runs) + tk_dot(b->theta, b->sums, runs);
    size_t order[TK_MAX_COMPONENTS];
    tk_components_match(components, b->theta, a->sums, scores);
    tk_components_match(components, a->theta, b->sums, reverse);
    for (size_t entry = 0; entry < k * k; entry++)
        scores[entry] += reverse[entry % k * k + entry / k];
    tk_best_assignment(scores, k, order);
    for (size_t j = 0; j < k; j++)
        divergence -= scores[j * k + order[j]];
    return divergence;
}

void tk_conjugate_scales(const tk_components *components, const double *sums, const double *centre,
                         tk_random *random, double *scratch, double *scales)
{
    enum { DRAWS = 16 };
    double *w = scratch + components->scratch_size;
    memset(scales, 0, components->dim * sizeof *scales);
    for (size_t draw = 0; draw < DRAWS; draw++) {
        tk_components_draw(components, sums, scratch, random, w);
        for (size_t i = 0; i < components->dim; i++)
            scales[i] += fmin(1, fabs(w[i] - centre[i])) / DRAWS;
    }
}
