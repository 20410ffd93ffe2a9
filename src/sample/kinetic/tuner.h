/* Keeping the step, friction and batch of the dynamics fit for where a chain is. */
#ifndef TK_SAMPLE_KINETIC_TUNER_H
#define TK_SAMPLE_KINETIC_TUNER_H

#include "sample/kinetic/probes.h"

/* The caller sets the first five, and the stiffest direction's array. */
typedef struct tk_tuner {
    tk_dynamics *dynamics;
    tk_dynamics_setting setting;
    bool has_step, has_batch; /* that the user gave, and which stay */
    bool is_sgld;
    tk_stiffest stiffest;
    double curvature; /* the largest of late */
    double damping;   /* the friction times the width */
    double caution;   /* the time step over that of the rule; at most 1 */

    /* Of the latest call of tk_tuner_settle. */
    double width;         /* the root mean square displacement of a weight */
    double rise, bias;    /* the mean, and how much of it is heating */
    double free_variance; /* tk_free_variance, summed over all steps so far */
    bool has_relaxed;     /* as often as was asked, within the limit */
    bool has_diverged;    /* and no smaller step was allowed, or none helped */
} tk_tuner;

/* Finds the stiffest direction at `u`, and a first step. */
tokui_status tk_tuner_start(tk_tuner *self, float *u, tokui_error *err);

/* Runs a chain towards equilibrium, for so many relaxation times but within the two limits. */
tokui_status tk_tuner_settle(tk_tuner *self, float *u, double relaxations, size_t min_steps,
                             size_t max_steps, tokui_error *err);

/* The steps in which the chain renews its displacement. */
double tk_relaxation_steps(const tk_tuner *self);

/* If `bias` is too much for this rise, raises the friction, or else the batch, or else shortens
 * the step. */
tokui_status tk_tuner_cool(tk_tuner *self, const float *u, bool *has_changed, tokui_error *err);

/* Shortens the step after a divergence. False if it may not. */
bool tk_tuner_back_off(tk_tuner *self);

/* Raises the friction as far as suits the mean of the loss, once the chain has spread out. */
void tk_tuner_finish(tk_tuner *self);

/* What a descent has found. */
typedef struct tk_descent {
    double fall;    /* of L below L(w*); at least 0 */
    bool is_saddle; /* neither the gradient at w* nor the noise of the data explains that fall */
} tk_descent;

/* Moves `u` down V at this localization, under a copy of the tuner. */
tokui_status tk_tuner_descend(const tk_tuner *tuner, double localization, float *u,
                              tk_descent *found, tokui_error *err);

#endif
