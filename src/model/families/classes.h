/* What mixtures and hidden Markov models share: rows in hidden classes, whose labels are summed
 * out. They differ in the distribution of the labels. */
#ifndef TK_MODEL_FAMILIES_CLASSES_H
#define TK_MODEL_FAMILIES_CLASSES_H

#include "model/families/components/observations.h"

typedef struct tk_classes tk_classes;

/* The first member of each kind's own work. */
typedef struct tk_classes_work {
    tk_natural at;
    double *sums, *buffer;
} tk_classes_work;

/* The first member of each kind's own struct. */
struct tk_classes {
    tk_model base;
    const tk_components *components;
    tk_observations rows;

    /* The E step: the log-likelihood at theta, and unless `sums` is NULL their expectation given
     * the rows. With `for_gradient` they become the log-likelihood's derivatives in theta, which
     * differ where the first state of a chain depends on its transitions. */
    double (*expect)(const tk_classes *self, void *work, const double *theta, bool for_gradient,
                     double *sums);

    /* Each row's chances of the classes at theta, as k runs of tk_padded(n), in the order of
     * `rows`.
     */
    void (*classify)(const tk_classes *self, void *work, const double *theta, double *chances);
};

/* NULL for any other model. */
const tk_classes *tk_classes_of(const tk_model *model);

/* The rest is for the two kinds. */

/* Chooses the components, which the caller then gives a distribution of the labels. */
tokui_status tk_classes_start(tk_classes *self, const tk_emission_request *request,
                              bool is_categorical, const tk_family *family,
                              tk_components **components, tokui_error *err);

/* Names the responses, and the emissions' outputs. `label_prior` starts the prior's text. Check the
 * arena. */
void tk_classes_describe(tk_classes *self, const char *label_prior);

/* Reads the rows, and sets what depends on them. */
tokui_status tk_classes_bind(tk_classes *self, const tk_frame *frame, bool with_responses,
                             tokui_error *err);

/* Of a gradient over so many rows. */
double tk_classes_cost(const tk_classes *self, size_t rows);

/* Check the arena. */
tk_classes_work tk_classes_work_new(const tk_classes *self, tk_arena *arena);

/* After the components are expanded: the emissions' outputs, and one row's responses and their
 * means, which it leaves n apart. */
void tk_classes_outputs(const tk_classes *self, const tk_classes_work *work, const double *w,
                        double *values);
void tk_classes_respond(const tk_classes *self, const tk_classes_work *work, const double *w,
                        size_t label, size_t row, tk_random *random, double *responses,
                        double *means);

/* Slots of the model interface. */
bool tk_classes_evaluate(const tk_model *model, void *scratch, const double *w, tk_powers powers,
                         tk_density *density, double *gradient);
void tk_classes_draw_prior(const tk_model *model, void *scratch, tk_random *random, double *w);
double tk_classes_widen_prior(const tk_model *model, void *scratch, const double *w, double factor);
bool tk_classes_is_spurious(const tk_model *model, void *scratch, const double *w);
tokui_status tk_classes_relabel(tk_model *model, double *w, size_t count, tokui_error *err);

#endif
