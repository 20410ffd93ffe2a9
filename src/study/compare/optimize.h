/* Choosing one option's value by a criterion. */
#ifndef TK_STUDY_COMPARE_OPTIMIZE_H
#define TK_STUDY_COMPARE_OPTIMIZE_H

#include "tokui/compare.h"

/* tokui_compare where `options->optimize` is set: for each candidate, the comparison of a few
 * values around the best one, and that value. */
tokui_status tk_optimize(const tokui_table *table, const char *const *specs, size_t count,
                         const tokui_options *options, tokui_result **result, tokui_error *err);

#endif
