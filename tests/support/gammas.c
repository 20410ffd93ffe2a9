#include "support/gammas.h"

static void *work_new(const tk_model *model, tk_arena *arena)
{
    (void)model;
    return TK_NEW(arena, char, 1);
}

static bool evaluate(const tk_model *model, void *work, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    const double count = ((const gammas *)model)->count;
    (void)work;
    *density = (tk_density){0, 0};
    for (size_t i = 0; i < model->dim; i++) {
        const double x = exp(w[i]);
        density->log_prior += SHAPE * w[i] - x - log(tgamma(SHAPE));
        density->log_lik += count * w[i] - EXPOSURE * x;
        if (gradient)
            gradient[i] = powers.prior * (SHAPE - x) + powers.likelihood * (count - EXPOSURE * x);
    }
    return true;
}

static void gibbs(const tk_model *model, void *work, double beta, tk_random *random, double *w)
{
    (void)work;
    for (size_t i = 0; i < model->dim; i++)
        w[i] = tk_random_log_gamma(random, SHAPE + beta * ((const gammas *)model)->count) -
               log1p(beta * EXPOSURE);
}

static void draw_prior(const tk_model *model, void *work, tk_random *random, double *w)
{
    gibbs(model, work, 0, random, w);
}

gammas gammas_of(size_t dim, double count)
{
    static const tk_model_type TYPE = {.work_new = work_new,
                                       .evaluate = evaluate,
                                       .draw_prior = draw_prior,
                                       .latent.gibbs = gibbs};
    return (gammas){{.type = &TYPE, .n = 100, .dim = dim}, count};
}

double gammas_free_energy(const gammas *model)
{
    const double shape = SHAPE + model->count;
    return (double)model->base.dim * (shape * log1p(EXPOSURE) - log(tgamma(shape) / tgamma(SHAPE)));
}
