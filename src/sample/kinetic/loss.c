#include "sample/kinetic/loss.h"

#include <math.h>
#include <string.h>

#include "base/shuffle.h"

enum { LANES = 16 };

static size_t bytes_of(const tokui_network *network)
{
    return network->is_double ? sizeof(double) : sizeof(float);
}

tk_loss tk_loss_new(const tokui_network *network, tk_arena *arena)
{
    return (tk_loss){
        .network = network,
        .dim = network->dim,
        .n = network->n,
        .centre = tk_arena_copy(arena, network->weights, network->dim, bytes_of(network)),
        .gradient = network->is_double ? TK_NEW(arena, float, network->dim) : network->gradient,
        .sample = TK_NEW(arena, size_t, network->n)};
}

tokui_status tk_loss_centre(tk_loss *loss, tk_random *random, tokui_error *err)
{
    memcpy(loss->centre, loss->network->weights, loss->dim * bytes_of(loss->network));
    tk_shuffle(loss->sample, loss->n, random);
    loss->gradients = 0;
    if (!isfinite(tk_loss_weight_variance(loss)))
        return tk_fail(err, TOKUI_EINVAL, "a weight is not finite");
    TK_TRY(tk_loss_at(loss, NULL, (tk_minibatch){NULL, loss->n}, true, &loss->at_centre, err));
    loss->gradient_norm = sqrt(tk_float_dot(loss->gradient, loss->gradient, loss->dim));
    if (!isfinite(loss->at_centre + loss->gradient_norm))
        return tk_fail(err, TOKUI_EINVAL,
                       "the %s is not finite at the given weights; look for NaN in the data",
                       isfinite(loss->at_centre) ? "gradient of the loss" : "loss");
    return TOKUI_OK;
}

void tk_loss_restore(const tk_loss *loss)
{
    memcpy(loss->network->weights, loss->centre, loss->dim * bytes_of(loss->network));
}

double tk_loss_weight_variance(const tk_loss *loss)
{
    const double *wide = loss->centre;
    const float *narrow = loss->centre;
    double squares = 0, fourths = 0;
    for (size_t i = 0; i < loss->dim; i++) {
        const double w = loss->network->is_double ? wide[i] : (double)narrow[i];
        squares += w * w;
        fourths += w * w * w * w;
    }
    return squares == 0 ? 0 : fourths / (3 * squares);
}

tk_minibatch tk_draw_batch(tk_loss *loss, size_t count, tk_random *random)
{
    if (count >= loss->n)
        return (tk_minibatch){NULL, loss->n};
    for (size_t i = 0; i < count; i++) {
        const size_t other = i + tk_random_index(random, loss->n - i), row = loss->sample[other];
        loss->sample[other] = loss->sample[i];
        loss->sample[i] = row;
    }
    return (tk_minibatch){loss->sample, count};
}

static void displace(const tk_loss *loss, const float *u)
{
    if (loss->network->is_double) {
        const double *centre = loss->centre;
        double *w = loss->network->weights;
        for (size_t i = 0; i < loss->dim; i++)
            w[i] = centre[i] + (double)u[i];
    } else {
        const float *centre = loss->centre;
        float *w = loss->network->weights;
        for (size_t i = 0; i < loss->dim; i++)
            w[i] = centre[i] + u[i];
    }
}

tokui_status tk_loss_at(tk_loss *loss, const float *u, tk_minibatch batch, bool wants_gradient,
                        double *value, tokui_error *err)
{
    const tokui_network *network = loss->network;
    if (u)
        displace(loss, u);
    else
        tk_loss_restore(loss);
    *value = NAN;
    if (network->loss(network->user, batch.rows, batch.count, wants_gradient, value) != 0)
        return tk_fail(err, TOKUI_ENUMERIC, "the network's own function failed");
    loss->gradients += wants_gradient;
    const double *wide = network->gradient;
    for (size_t i = 0; wants_gradient && network->is_double && i < loss->dim; i++)
        loss->gradient[i] = (float)wide[i];
    return TOKUI_OK;
}

tokui_status tk_loss_rise(tk_loss *loss, const float *u, size_t count, tk_random *random,
                          double *rise, tokui_error *err)
{
    /* A batch is evaluated twice, so from half of the rows on it saves nothing. */
    const tk_minibatch batch = tk_draw_batch(loss, 2 * count < loss->n ? count : loss->n, random);
    double base = loss->at_centre;
    if (batch.rows)
        TK_TRY(tk_loss_at(loss, NULL, batch, false, &base, err));
    TK_TRY(tk_loss_at(loss, u, batch, false, rise, err));
    *rise -= base;
    return TOKUI_OK;
}

double tk_float_dot(const float *a, const float *b, size_t count)
{
    double sums[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += (double)a[i + lane] * (double)b[i + lane];
    for (; i < count; i++)
        sum += (double)a[i] * (double)b[i];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}
