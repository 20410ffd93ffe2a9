/* A family whose density is a text in the model language. The text sees a table of its own: the
 * design's scaled columns as x1, x2, ... and the responses as y1, y2, ... */
#ifndef TK_MODEL_FAMILIES_SCRIPTED_H
#define TK_MODEL_FAMILIES_SCRIPTED_H

#include "model/families/parts/design.h"

typedef struct tk_scripted tk_scripted;

struct tk_scripted {
    tk_model base;
    tk_model_type type;
    tk_design design;
    tk_scaling *scalings; /* of the responses, for the text to use */
    size_t hidden;        /* units of a network */
    bool bias, raw_weights;
    size_t noise_count; /* the last outputs are this many noise sds, on the scaled responses */

    /* Turns the text's parameters, noise aside, into those on the data as given. */
    void (*unscale)(const tk_scripted *self, double *values);

    tk_model *inner;
};

/* Fills in the design and the responses' scalings. Then set the rest, name the outputs, and call
 * tk_scripted_finish with the status so far, which frees the text. `self` is NULL only for lack of
 * memory. */
tokui_status tk_scripted_start(const tk_columns *columns, const tk_frame *frame,
                               tk_rescale predictors, tk_rescale responses, tk_scripted **made,
                               tokui_error *err);
tokui_status tk_scripted_finish(tk_scripted *self, tokui_status status, tk_text *text,
                                const tk_frame *frame, tk_model **model, tokui_error *err);

/* Appends the line of response `index`: normal around the expression `mean`, with
 * `noise_sd`, or if that is 0 a noise parameter. Returns the noise's prior in words. */
const char *tk_scripted_normal(tk_scripted *self, size_t index, const char *mean, double noise_sd,
                               tk_text *text);

#endif
