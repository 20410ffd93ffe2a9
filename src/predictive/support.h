/* Rows that bound the posterior's support, as the largest does under uniform(0, b). Without such a
 * row the posterior reaches where no draw lies, so importance sampling is wrong for it, however well
 * behaved its ratios are. */
#ifndef TK_PREDICTIVE_SUPPORT_H
#define TK_PREDICTIVE_SUPPORT_H

#include "base/pool.h"
#include "sample/draws.h"

/* Sets `is_binding` for those rows. The model has `pointwise`. */
tokui_status tk_find_binding_rows(const tk_draws *draws, const tk_random *random, tk_pool *pool,
                                  bool *is_binding, tokui_error *err);

#endif
