/* Setting models side by side. */
#ifndef TK_RESULT_RANKING_H
#define TK_RESULT_RANKING_H

#include "base/pool.h"
#include "result/result.h"

/* Sets the differences, weights, probabilities and best models. Prediction goes by
 * leave-future-out or K-fold where every model has that, else by leave-one-out. */
tokui_status tk_rank_models(tokui_result *result, tk_pool *pool, tokui_error *err);

#endif
