#include "study/store/transfer.h"

#include "base/channel.h"

void tk_move_warnings(tk_channel *channel, tk_warnings *warnings)
{
    const size_t count = tk_move_length(channel, warnings->count);
    if (!channel->out)
        *warnings = (tk_warnings){0};
    for (size_t w = 0; w < count && !channel->is_damaged; w++) {
        const char *code = tk_move_text(channel, channel->out ? warnings->items[w].code : NULL);
        const char *message =
            tk_move_text(channel, channel->out ? warnings->items[w].message : NULL);
        if (!channel->out && code && message)
            tk_warn(channel->arena, warnings, code, "%s", message);
    }
}

void tk_move_entry(tk_channel *channel, tk_entry *entry)
{
    entry->applies = tk_move_flag(channel, entry->applies);
    TK_MOVE(channel, entry->estimate.value);
    TK_MOVE(channel, entry->estimate.mcse);
    TK_MOVE(channel, entry->estimate.se);
    entry->reason = tk_move_text(channel, entry->reason);
    entry->mcse_reason = tk_move_text(channel, entry->mcse_reason);
}

void tk_move_findings(tk_channel *channel, tk_model_result *model, size_t n)
{
    model->method = tk_move_text(channel, model->method);
    model->error = tk_move_text(channel, model->error);
    TK_MOVE(channel, model->failure);
    TK_MOVE(channel, model->is_prior);
    TK_MOVE(channel, model->is_exact);
    TK_MOVE(channel, model->integrated_effects);
    TK_MOVE(channel, model->chains);
    TK_MOVE(channel, model->draws);
    TK_MOVE(channel, model->matched_rows);
    TK_MOVE(channel, model->refitted_rows);
    TK_MOVE(channel, model->future_refits);
    TK_MOVE(channel, model->subsample);
    for (size_t q = 0; q < TK_QUANTITY_COUNT; q++)
        tk_move_entry(channel, &model->entries[q]);
    for (size_t s = 0; s < TK_SERIES_COUNT; s++)
        model->pointwise[s] = tk_move_array(channel, model->pointwise[s], n, sizeof(double));
    model->loo_shifts = tk_move_array(channel, model->loo_shifts, n, sizeof *model->loo_shifts);
    tk_sampling_summary *sampling = &model->sampling;
    TK_MOVE(channel, *sampling);
    sampling->rungs =
        tk_move_array(channel, sampling->rungs, sampling->rung_count, sizeof *sampling->rungs);
    model->plot = tk_move_array(channel, model->plot, 1, sizeof *model->plot);
    tk_move_warnings(channel, &model->warnings);
}

tokui_status tk_copy_findings(const tk_model_result *from, size_t n, tk_model_result *to,
                              tokui_error *err)
{
    tk_text bytes = {0};
    tk_model_result source = *from;
    tk_move_findings(&(tk_channel){.out = &bytes}, &source, n);
    const bool failed = bytes.failed;
    if (!failed)
        tk_move_findings(&(tk_channel){NULL, bytes.data, bytes.length, &to->arena, false}, to, n);
    tk_text_free(&bytes);
    return failed || to->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}
