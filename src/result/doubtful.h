/* Which of a model's numbers its warnings put in doubt. */
#ifndef TK_RESULT_DOUBTFUL_H
#define TK_RESULT_DOUBTFUL_H

#include "result/result.h"

/* False too where the quantity has no value. */
bool tk_is_doubtful(const tk_model_result *model, tk_quantity quantity);

#endif
