/* A candidate's findings as bytes, from the process that made them to the one that reports. */
#ifndef TK_STUDY_COMPARE_TRANSFER_H
#define TK_STUDY_COMPARE_TRANSFER_H

#include "base/text.h"
#include "result/result.h"

/* All that `compare` finds of a model of n observations. Both ends run the same binary. */
void tk_pack_model(tk_model_result *model, size_t n, tk_text *bytes);
tokui_status tk_unpack_model(const char *bytes, size_t length, size_t n, tk_model_result *model,
                             tokui_error *err);

#endif
