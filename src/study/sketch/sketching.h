/* Making a model's sketch. */
#ifndef TK_STUDY_SKETCH_SKETCHING_H
#define TK_STUDY_SKETCH_SKETCHING_H

#include "study/assessment.h"

/* For a candidate, once its draws have been kept: this aligns them. Does nothing unless the study's
 * options ask for figures. Where the route needed no draws, some are made for the prediction. */
tokui_status tk_sketch_model(tk_assessment *of, tokui_error *err);

/* From aligned draws. */
tokui_status tk_sketch_draws(const tk_fitted *fitted, const tk_draws *draws, bool has_traces,
                             tk_model_result *result, tokui_error *err);

/* Leaves the form at TK_NO_SKETCH where the first response is no number, or cannot be drawn. */
tokui_status tk_sketch_prediction(const tk_draws *draws, const tk_random *random,
                                  const tk_frame *frame, const tk_columns *columns,
                                  tk_sketch *sketch, tokui_error *err);

/* Sets a name to the two texts joined. One that is too long is cut between characters. */
void tk_sketch_name(char name[TK_SKETCH_NAME], const char *prefix, const char *text);

/* `count` bins of one width, from `low`. */
typedef struct tk_bins {
    double low, width;
    size_t count;
} tk_bins;

/* Sets the bins' centres, and their heights as a density of all n values. */
void tk_histogram(tk_bins bins, const double *values, size_t n, double *centres, double *density);

#endif
