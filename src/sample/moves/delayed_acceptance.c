/* Delayed acceptance (Christen and Fox 2005). The inner move is reversible for a surrogate with the
 * model's prior and the likelihood L*. Taking its result w' with probability
 *   min(1, [L(w') L*(w) / (L(w) L*(w'))]^beta)
 * makes it reversible for the model's own likelihood L, at the cost of one evaluation of L. */
#include <string.h>

#include "sample/moves/move.h"

static tokui_status step(const tk_move *move, const tk_move_context *context, tk_state *state,
                         tk_transition *transition, tokui_error *err)
{
    const size_t bytes = move->model->dim * sizeof *state->w;
    tk_state proposal = {memcpy(context->spare, state->w, bytes), state->density};
    tk_density exact;
    TK_TRY(move->inner->type->step(move->inner, context, &proposal, transition, err));
    TK_TRY(tk_evaluate(move->model, context->model_work, proposal.w, &exact, err));
    const double log_ratio = (exact.log_lik - proposal.density.log_lik) -
                             (state->density.log_lik - transition->from.log_lik);
    if (log(tk_random_uniform(context->random)) < context->beta * log_ratio) {
        memcpy(state->w, proposal.w, bytes);
        state->density = exact;
    }
    return TOKUI_OK;
}

const tk_move_type tk_delayed_acceptance_move = {.step = step};
