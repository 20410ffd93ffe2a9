/* q(w) = sum_k share_k q_k(w), where part k starts as the normal approximation at mode k, and
 *   share_k = (1 - EVEN_SHARE) mass_k + EVEN_SHARE / parts.
 * A density costs one of each part, and a draw one of a single part. */
#include "sample/reference/mixture.h"

#include "base/special.h"

/* Of the draws, so many are spread evenly over the parts, in case a mass is underestimated. */
static const double EVEN_SHARE = 0.15;

void tk_mixture_share_out(tk_reference_mixture *mixture, const double *masses)
{
    for (size_t k = 0; k < mixture->count; k++)
        mixture->shares[k] = (1 - EVEN_SHARE) * masses[k] + EVEN_SHARE / (double)mixture->count;
}

tk_reference_mixture tk_mixture_at(const tk_mode_search *modes, size_t count, tk_arena *arena)
{
    tk_reference *parts = TK_NEW(arena, tk_reference, count);
    tk_reference_mixture mixture = {count, parts, TK_NEW(arena, double, count)};
    if (arena->failed)
        return mixture;
    for (size_t k = 0; k < count; k++) {
        parts[k] = tk_reference_at(&modes->optima[k].mode, arena);
        parts[k].wide_share = TK_WIDE_SHARE;
        mixture.shares[k] = modes->optima[k].log_mass;
    }
    const double total = tk_log_sum_exp(mixture.shares, count);
    for (size_t k = 0; k < count; k++)
        mixture.shares[k] = exp(mixture.shares[k] - total);
    tk_mixture_share_out(&mixture, mixture.shares);
    return mixture;
}

tk_mixture_work tk_mixture_work_new(const tk_reference_mixture *mixture, tk_arena *arena)
{
    const tk_mixture_work work = {TK_NEW(arena, tk_reference_work, mixture->count),
                                  TK_NEW(arena, double, mixture->count)};
    for (size_t k = 0; work.parts && k < mixture->count; k++)
        work.parts[k] = tk_reference_work_new(&mixture->parts[k], arena);
    return work;
}

void tk_mixture_draw(const tk_reference_mixture *mixture, tk_mixture_work *work, tk_random *random,
                     double *w)
{
    size_t k = 0;
    double left = mixture->count > 1 ? tk_random_uniform(random) : 0;
    while (k + 1 < mixture->count && (left -= mixture->shares[k]) > 0)
        k++;
    tk_reference_draw(&mixture->parts[k], &work->parts[k], random, w);
}

double tk_mixture_log_density(const tk_reference_mixture *mixture, tk_mixture_work *work,
                              const double *w)
{
    double *terms = work->responsibilities;
    for (size_t k = 0; k < mixture->count; k++)
        terms[k] = tk_reference_log_density(&mixture->parts[k], &work->parts[k], w, NULL) +
                   (mixture->count > 1 ? log(mixture->shares[k]) : 0);
    const double total = mixture->count > 1 ? tk_log_sum_exp(terms, mixture->count) : terms[0];
    for (size_t k = 0; k < mixture->count; k++)
        terms[k] = isfinite(total) ? exp(terms[k] - total) : 0;
    return total;
}
