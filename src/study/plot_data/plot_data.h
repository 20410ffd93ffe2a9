/* From a model's draws to the data of its figures. */
#ifndef TK_STUDY_PLOT_DATA_PLOT_DATA_H
#define TK_STUDY_PLOT_DATA_PLOT_DATA_H

#include "study/assessment/assessment.h"

/* For a candidate, once its draws have been kept: this aligns them. Does nothing unless the study's
 * options ask for figures. Where the route needed no draws, some are made for the prediction. */
tokui_status tk_plot_data_of_model(tk_assessment *of, tokui_error *err);

/* From aligned draws. */
tokui_status tk_plot_data_of_draws(const tk_fitted *fitted, const tk_draws *draws, bool has_traces,
                                   tk_model_result *result, tokui_error *err);

/* Leaves the form at TK_NO_PLOT where the first response is no number, or cannot be drawn. */
tokui_status tk_plot_data_of_prediction(const tk_draws *draws, const tk_random *random,
                                        const tk_frame *frame, const tk_columns *columns,
                                        tk_plot_data *plot, tokui_error *err);

/* Sets a name to the two texts joined. One that is too long is cut between characters. */
void tk_set_plot_name(char name[TK_PLOT_NAME], const char *prefix, const char *text);

#endif
