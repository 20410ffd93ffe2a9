/* What compare and fit start from: settings, models, threads and an empty result. */
#ifndef TK_STUDY_STUDY_H
#define TK_STUDY_STUDY_H

#include "base/pool.h"
#include "result/result.h"
#include "study/setup/candidates.h"
#include "study/setup/folds.h"
#include "study/setup/rows.h"
#include "study/setup/settings.h"
#include "study/store/fitted.h"
#include "tokui/model.h"

/* Starts as {0}. */
typedef struct tk_study {
    tk_arena arena;
    tk_settings settings;
    tk_candidates candidates; /* none, and a frame without a table, for a caller's own models */
    size_t count;
    tk_model **models;
    tk_store *store;          /* which owns the models once there is one; or NULL */
    tk_frame test;            /* n is 0 without one */
    const tokui_table *table; /* as it was given */
    tk_left_out left_out, left_out_of_test;
    tk_subsets *subsets;   /* the search that chose the candidates, or NULL */
    double pilot_variance; /* which that sets for all of them, or 0 */
    tk_folds folds;
    tk_pool *pool;
    bool is_ranked;
    bool is_given_anyway; /* the result is, after a failure or a stop */
    tokui_result *result; /* with the models' names, priors and sizes */
} tk_study;

/* A study of specs is read, which settles its candidates and their rows, and then built. Close it
 * after a failure too. */
tokui_status tk_study_read(tk_study *study, const tokui_table *table, const char *const *specs,
                           size_t count, const tokui_options *options, tokui_error *err);
tokui_status tk_study_build(tk_study *study, tk_command command, tokui_error *err);
tokui_status tk_study_of_callbacks(tk_study *study, tk_command command,
                                   const tokui_model *const *models, size_t count,
                                   const tokui_options *options, tokui_error *err);

/* What a model's random stream follows from: its spec, whatever the user has named it. */
static inline const char *tk_stream_name(const tk_study *study, size_t index)
{
    return study->candidates.items ? study->candidates.items[index].spec->text
                                   : study->result->models[index].name;
}

/* Fails once the caller has asked to stop: if `always`, or else if it takes no partial results. */
tokui_status tk_study_check_interrupt(const tk_study *study, bool always, tokui_error *err);

/* Makes a place for the models' draws, which the result shares if it is to keep them. With
 * `is_lasting`, something else will outlive the caller's table. */
tokui_status tk_study_store(tk_study *study, bool is_lasting, tokui_error *err);

/* Only the first call does anything. */
tokui_status tk_study_rank(tk_study *study, tokui_error *err);

/* If `status` is good, or the result is to be given in spite of it, ranks the models and hands over
 * the result. Frees all else. */
tokui_status tk_study_close(tk_study *study, tokui_status status, tokui_result **result,
                            tokui_error *err);

#endif
