/* Finding the linear predictor through which some coordinates reach the responses. */
#ifndef TK_MODEL_LANGUAGE_EFFECTS_PREDICTOR_H
#define TK_MODEL_LANGUAGE_EFFECTS_PREDICTOR_H

#include "model/language/graph/model_graph.h"

/* How a node depends on the effects. */
typedef enum tk_dependence { TK_FREE, TK_AFFINE, TK_NONLINEAR } tk_dependence;

/* Starts with its first three fields. */
typedef struct tk_predictor {
    tk_model_graph *model;
    const bool *is_effect; /* by coordinate */
    tk_arena *arena;

    size_t classified;
    uint8_t *dependence; /* one a node */

    tk_ref eta, log_lik, precision; /* the last two as tk_effects has them */
} tk_predictor;

/* TK_NONLINEAR if the arena fails. */
tk_dependence tk_dependence_of(tk_predictor *self, tk_ref ref);

/* False if there is no one affine node of a row that the effects act through. */
bool tk_predictor_find(tk_predictor *self);

#endif
