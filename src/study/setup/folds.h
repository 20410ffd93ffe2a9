/* Splitting the rows for K-fold cross-validation, the same way for every candidate. */
#ifndef TK_STUDY_SETUP_FOLDS_H
#define TK_STUDY_SETUP_FOLDS_H

#include "data/table.h"
#include "tokui/compare.h"

typedef struct tk_folds {
    size_t count;     /* 0 where none are asked for */
    size_t *of;       /* each observation's */
    tk_levels groups; /* of --group; else without codes */
} tk_folds;

/* Deals the rows, or whole groups, into folds at random. Groups alone give one fold each. */
tokui_status tk_folds_of(const tk_frame *frame, const tokui_options *options, tk_arena *arena,
                         tk_folds *folds, tokui_error *err);

/* Fails if they are too many to refit for each. */
tokui_status tk_check_fold_count(const tk_folds *folds, const tokui_options *options,
                                 tokui_error *err);

#endif
