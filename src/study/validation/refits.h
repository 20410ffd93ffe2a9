/* Fitting a model again without some of its rows. */
#ifndef TK_STUDY_REFITS_H
#define TK_STUDY_REFITS_H

#include "study/assessment/assessment.h"

/* Observations whose fold is past the last are never held out. */
typedef struct tk_refits {
    tk_assessment *of;
    tk_folds folds;
    tk_stream_use stream;

    /* Predicts the rows of one fold from the others' posterior; `found` is NULL where closed forms
     * serve. Several run at once. */
    tokui_status (*predict)(void *context, size_t fold, size_t thread, const tk_model *trained,
                            const tk_inference *found, tk_pool *pool, tokui_error *err);
    void *context;
    bool wants_evidence; /* each refit's free energy, in place of its draws */
} tk_refits;

/* The plan of refit number `index`. */
tk_plan tk_refit_plan(const tk_refits *refits, size_t index);

/* Takes most of what is left of the assessment's share of the progress. Warns of poor mixing. */
tokui_status tk_refits_run(const tk_refits *refits, tokui_error *err);

/* One of them alone, with this share of the progress. It counts poor mixing, for the warning. */
tokui_status tk_refit_fold(const tk_refits *refits, size_t fold, double share, size_t *unmixed,
                           tokui_error *err);
void tk_warn_of_refits(tk_model_result *result, size_t unmixed, size_t count);

/* The model on the rows inside a fold, or outside it. `frame` and `arena` must outlive it. */
tokui_status tk_rebind_fold(const tk_refits *refits, size_t fold, bool inside, tk_arena *arena,
                            tk_frame *frame, tk_model **part, tokui_error *err);

#endif
