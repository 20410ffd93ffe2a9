/* The inner move, and then slice sampling along each coordinate in turn (Neal 2003, figure 5):
 * draw a level under the density, place an interval at random around the point, and shrink it
 * toward the point until a uniform draw from it lies above the level.
 *
 * A coordinate takes about log2(interval / slice) evaluations, so an interval that is far too wide
 * costs little. That serves where the scale changes from place to place, as in a funnel, and no one
 * step size does. */
#include "sample/moves/move.h"

/* Giving up after a fixed number keeps detailed balance. */
enum { MAX_SHRINKS = 200 };

/* The interval, in standard deviations of the widest target. */
static const double WIDTH = 4;

static tokui_status slice_along(const tk_model *model, const tk_move_context *context, size_t i,
                                tk_state *state, tokui_error *err)
{
    tk_random *random = context->random;
    double *w = state->w;
    const double from = w[i];
    const double width = WIDTH * fmax(context->metric->scale[i], context->widest->scale[i]);
    const double level =
        tk_tempered(state->density, context->beta) + log(tk_random_uniform(random));
    double below = -width * tk_random_uniform(random), above = below + width;
    for (int shrink = 0; shrink < MAX_SHRINKS; shrink++) {
        const double shift = below + (above - below) * tk_random_uniform(random);
        tk_density tried;
        w[i] = from + shift;
        if (w[i] == from)
            break;
        TK_TRY(tk_evaluate(model, context->model_work, w, &tried, err));
        const double log_density = tk_tempered(tried, context->beta);
        if (isfinite(log_density) && log_density > level) {
            state->density = tried;
            return TOKUI_OK;
        }
        if (shift < 0)
            below = shift;
        else
            above = shift;
    }
    w[i] = from;
    return TOKUI_OK;
}

static tokui_status step(const tk_move *move, const tk_move_context *context, tk_state *state,
                         tk_transition *transition, tokui_error *err)
{
    TK_TRY(move->inner->type->step(move->inner, context, state, transition, err));
    for (size_t i = 0; i < move->model->dim; i++)
        TK_TRY(slice_along(move->model, context, i, state, err));
    return TOKUI_OK;
}

const tk_move_type tk_slice_move = {.step = step};
