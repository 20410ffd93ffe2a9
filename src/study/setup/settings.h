/* A caller's options, checked and with their defaults, and the sampler's plan that follows. */
#ifndef TK_STUDY_SETUP_SETTINGS_H
#define TK_STUDY_SETUP_SETTINGS_H

#include "model/model.h"
#include "route/route.h"
#include "tokui/compare.h"

enum {
    TK_MAX_CHAINS = 64,
    TK_MAX_ITERATIONS = 10000000,

    TK_MAX_REFITS = 1000
};

/* Times the default counts, as a Langevin step is one gradient and a NUTS draw some tens. */
enum { TK_LANGEVIN_EFFORT = 10 };

/* The Monte Carlo error of a free energy that is sought by default, in nats. */
#define TK_USUAL_PRECISION 0.1

typedef enum tk_check_depth { TK_QUICK_CHECK, TK_FULL_CHECK, TK_NO_CHECK } tk_check_depth;

typedef struct tk_settings {
    tokui_options options;
    bool automatic; /* closed forms and special moves may stand in for the general sampler */
    unsigned wanted, routes; /* as in a plan */
    tk_sampler sampler;
    tk_metric_form metric;
    tk_check_depth check;
    bool repairs;
    bool averages_by_probability; /* else by stacking */
    bool has_beta;                /* it was given, and is not 1 by default */
} tk_settings;

/* The place of `given`, or of the first word if that is NULL, in a list that ends with NULL. */
tokui_status tk_choose_word(const char *option, const char *given, const char *const *words,
                            size_t *chosen, tokui_error *err);

/* Passes 0, which stands for a default. */
tokui_status tk_check_count(const char *option, size_t value, size_t least, size_t most,
                            tokui_error *err);

tokui_status tk_settings_read(const tokui_options *options, tk_settings *settings,
                              tokui_error *err);

/* The same, and the threads that they ask for. */
tokui_status tk_settings_start(const tokui_options *options, tk_settings *settings, tk_pool **pool,
                               tokui_error *err);

/* Whether the free energy or WBIC is wanted. */
static inline bool tk_wants_tempering(const tk_settings *settings)
{
    return settings->wanted & (TK_WANT_EVIDENCE | TK_WANT_THEORY);
}

/* The plan for a posterior at beta = 1. Its random stream follows from the seed and `name`, so a
 * candidate's numbers do not depend on which others are compared with it. */
tk_plan tk_plan_for(const tk_settings *settings, const tk_model *model, const char *name,
                    bool temper);

#endif
