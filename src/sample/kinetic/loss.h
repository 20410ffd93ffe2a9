/* A caller's loss L as a function of the displacement u = w - w* of its weights.
 *
 * Displacements are floats whatever the weights are, as their rounding is relative to u, not w. */
#ifndef TK_SAMPLE_KINETIC_LOSS_H
#define TK_SAMPLE_KINETIC_LOSS_H

#include "base/arena.h"
#include "base/random.h"
#include "tokui/llc.h"

typedef struct tk_loss {
    const tokui_network *network;
    size_t dim, n;
    void *centre;         /* w*, of the weights' type */
    double at_centre;     /* L(w*) */
    double gradient_norm; /* of its gradient there */
    float *gradient;      /* of the latest evaluation that asked for one */
    size_t gradients;     /* how many did */
    size_t *sample;       /* all rows, in some order */
} tk_loss;

/* Some rows; all of them where `rows` is NULL. */
typedef struct tk_minibatch {
    const size_t *rows;
    size_t count;
} tk_minibatch;

/* Check the arena. */
tk_loss tk_loss_new(const tokui_network *network, tk_arena *arena);

/* Takes the caller's weights as w*, and fails unless the loss and its gradient are finite there. */
tokui_status tk_loss_centre(tk_loss *loss, tk_random *random, tokui_error *err);

/* Puts w* back in the caller's weights. */
void tk_loss_restore(const tk_loss *loss);

/* Of the weights that are not near 0, were they normal: the sum of w^4 over 3 times that of w^2. */
double tk_loss_weight_variance(const tk_loss *loss);

/* Distinct rows, independent of all earlier batches. They last until the next call. */
tk_minibatch tk_draw_batch(tk_loss *loss, size_t count, tk_random *random);

/* The mean loss of the rows at w* + u, or with a NULL `u` at w*. */
tokui_status tk_loss_at(tk_loss *loss, const float *u, tk_minibatch batch, bool wants_gradient,
                        double *value, tokui_error *err);

/* An unbiased estimate of L(w* + u) - L(w*) from about `count` rows. */
tokui_status tk_loss_rise(tk_loss *loss, const float *u, size_t count, tk_random *random,
                          double *rise, tokui_error *err);

double tk_float_dot(const float *a, const float *b, size_t count);

#endif
