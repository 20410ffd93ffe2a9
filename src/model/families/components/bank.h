/* The components of one mixture or hidden Markov model, as one thread evaluates them. Each `w`
 * and `gradient` here starts at the first component's parameters. */
#ifndef TK_MODEL_FAMILIES_COMPONENTS_BANK_H
#define TK_MODEL_FAMILIES_COMPONENTS_BANK_H

#include "model/families/components/component.h"

typedef struct tk_bank {
    const tk_component *component;
    size_t count;
    double *theta, *sums; /* a run of feature_count for each component */
    double *scratch, *buffer;
} tk_bank;

/* Check the arena. */
tk_bank tk_bank_new(const tk_component *component, size_t count, tk_arena *arena);

void tk_bank_clear_sums(const tk_bank *bank);

/* Sets theta and clears the sums. Returns `log_prior` plus the components'. */
double tk_bank_expand(const tk_bank *bank, const double *w, double log_prior);

/* These three follow tk_bank_expand, and do for the bank what the component's slots do for one. */
void tk_bank_gradient(const tk_bank *bank, const double *w, double prior_power, double *gradient);
bool tk_bank_is_degenerate(const tk_bank *bank, const double *w);
void tk_bank_respond(const tk_bank *bank, const double *w, size_t chosen,
                     const tk_observations *rows, size_t row, tk_random *random, double *responses,
                     double *means);

/* As the model interface's widen_prior. */
double tk_bank_widen_prior(const tk_bank *bank, const double *w, double factor);

/* A draw of every component given its sums. */
void tk_bank_draw(const tk_bank *bank, tk_random *random, double *w);

/* Names the outputs of `count` components, name by name. Check the model's arena. */
void tk_name_components(tk_model *model, const tk_component *component, size_t count);

/* Sets those outputs with the components in order of their first, and each one's place in it. */
void tk_bank_outputs(const tk_bank *bank, const double *w, size_t *place, double *values);

#endif
