/* compare --subsets: Bayesian model averaging over a regression's terms (Hoeting et al. 1999). */
#ifndef TK_SUBSETS_SUBSETS_H
#define TK_SUBSETS_SUBSETS_H

#include "study/study.h"

/* Of a study that has been read: sets its `subsets`, and makes the best of them its candidates. */
tokui_status tk_search_subsets(tk_study *study, tokui_error *err);

#endif
