/* What was found of one model, as bytes. Reading allocates in the channel's arena. */
#ifndef TK_STUDY_STORE_TRANSFER_H
#define TK_STUDY_STORE_TRANSFER_H

#include "base/channel.h"
#include "result/result.h"

/* These two are part of the saved fit's format. */
void tk_move_warnings(tk_channel *channel, tk_warnings *warnings);
void tk_move_entry(tk_channel *channel, tk_entry *entry);

/* All that the assessment of a model of n rows sets, between processes of one program. */
void tk_move_findings(tk_channel *channel, tk_model_result *model, size_t n);

/* The same within a process. */
tokui_status tk_copy_findings(const tk_model_result *from, size_t n, tk_model_result *to,
                              tokui_error *err);

#endif
