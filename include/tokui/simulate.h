/* Experiments on a known truth: what the criteria do over many data sets, beside the theory. */
#ifndef TOKUI_SIMULATE_H
#define TOKUI_SIMULATE_H

#include "tokui/compare.h"

typedef struct tokui_simulation tokui_simulation;

/** Without the ladder of temperatures, fits are much faster but give no free energy or WBIC. */
typedef enum tokui_ladder {
    TOKUI_LADDER_DEFAULT, /* on, unless the preset leaves it out */
    TOKUI_LADDER_ON,
    TOKUI_LADDER_OFF
} tokui_ladder;

/** A field at zero or NULL takes its default, which is given in brackets. */
typedef struct tokui_experiment {
    size_t size;
    /* "polynomial", "tanh", "reduced-rank", "phase-transition" or "leverage", which fills in the
     * fields that are left at zero. */
    const char *preset;
    const char *truth;  /* the spec of the model that draws the data */
    const char *at;     /* its parameters, such as "a=0, mean=[0, 3]"; the rest are drawn once */
    const char *inputs; /* such as "x ~ uniform(-2, 2); z ~ bernoulli(0.5)" */
    const tokui_table *design; /* rows to draw the other columns from */
    const char *const *models; /* the candidates' specs; without any, the truth's */
    size_t model_count;
    const size_t *n; /* the sizes of the data sets */
    size_t n_count;
    /* Data sets of each size (100), and new rows that measure the generalisation error in each
     * (20 n, and at least 2000). */
    size_t repeats, test_rows;
    tokui_ladder ladder;
    double lambda;       /* the theory's value, for a lone candidate */
    size_t multiplicity; /* of that lambda (1) */
    const char *csv;  /* a path: repeats are saved there as they end, and a run resumes from it */
    int fixed_inputs; /* give every data set and its test rows the same inputs */
    int reserved;     /* leave it 0 */
} tokui_experiment;
#define TOKUI_EXPERIMENT_INIT                                                                      \
    {                                                                                              \
        .size = sizeof(tokui_experiment)                                                           \
    }

/** Draws the data sets and fits every candidate to each. `options` may be NULL; it gives the seed,
 *  threads, progress, beta and the sampler's settings. Free the result with
 *  tokui_simulation_free. */
TOKUI_API tokui_status tokui_simulate(const tokui_experiment *experiment,
                                      const tokui_options *options, tokui_simulation **result,
                                      tokui_error *err);

/** As tokui_result_warning. */
TOKUI_API const char *tokui_simulation_warning(const tokui_simulation *result, size_t index,
                                               const char **code, const char **model);

/** The means as JSON and as tables, and every repeat as CSV. Free each with tokui_text_free. */
TOKUI_API tokui_status tokui_simulation_json(const tokui_simulation *result, char **text,
                                             tokui_error *err);
TOKUI_API tokui_status tokui_simulation_text(const tokui_simulation *result, char **text,
                                             tokui_error *err);
TOKUI_API tokui_status tokui_simulation_csv(const tokui_simulation *result, char **text,
                                            tokui_error *err);

/** The data of the first repeat at the largest n, as CSV. Free it with tokui_text_free. */
TOKUI_API tokui_status tokui_simulation_data(const tokui_simulation *result, char **text,
                                             tokui_error *err);

TOKUI_API void tokui_simulation_free(tokui_simulation *result);

#endif
