/* Moves that are always accepted, as the model itself draws them: from the prior, at beta = 0, and
 * from its full conditional distributions (Geman and Geman 1984). Each costs one evaluation more.
 */
#include "sample/moves/move.h"

static tokui_status draw_prior(const tk_move *move, const tk_move_context *context, tk_state *state,
                               tk_transition *transition, tokui_error *err)
{
    const tk_model *model = move->model;
    tk_density *density = &state->density;
    if (model->dim > 0)
        model->type->draw_prior(model, context->model_work, context->random, state->w);
    if (!model->type->evaluate(model, context->model_work, state->w, (tk_powers){1, 1}, density,
                               NULL))
        return tk_model_failed(model, err);
    *transition = (tk_transition){.is_prior_draw = true, .is_undefined = isnan(density->log_lik)};
    density->log_lik = isfinite(density->log_lik) ? density->log_lik : -INFINITY;
    return TOKUI_OK;
}

static tokui_status gibbs(const tk_move *move, const tk_move_context *context, tk_state *state,
                          tk_transition *transition, tokui_error *err)
{
    const tk_model *model = move->model;
    model->type->latent.gibbs(model, context->model_work, context->beta, context->random, state->w);
    TK_TRY(tk_evaluate(model, context->model_work, state->w, &state->density, err));
    *transition =
        (tk_transition){.acceptance = 1, .energy = -tk_tempered(state->density, context->beta)};
    return TOKUI_OK;
}

const tk_move_type tk_prior_move = {.step = draw_prior};
const tk_move_type tk_gibbs_move = {.step = gibbs};
