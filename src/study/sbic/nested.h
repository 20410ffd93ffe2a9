/* Candidates that differ only in size, such as mixture(k=1:6), and model files that contain one
 * another. */
#ifndef TK_STUDY_SBIC_NESTED_H
#define TK_STUDY_SBIC_NESTED_H

#include "study/sbic/nested_files.h"
#include "study/study.h"

/* Once the maxima are in place: sets sBIC along each chain of two or more, and warns where a larger
 * model's maximum is below a smaller one's. `files` is found here if it is NULL. */
tokui_status tk_assess_nested(tk_study *study, const tk_nested_files *files, tokui_error *err);

#endif
