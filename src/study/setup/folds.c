#include "study/setup/folds.h"

#include "base/shuffle.h"
#include "study/setup/settings.h"

tokui_status tk_folds_of(const tk_frame *frame, const tokui_options *options, tk_arena *arena,
                         tk_folds *folds, tokui_error *err)
{
    if (options->kfold == 0 && !options->group)
        return TOKUI_OK;
    tk_levels groups = {.count = frame->n};
    size_t column = 0;
    if (options->group) {
        TK_TRY(tk_table_find(frame->table, options->group, &column, err));
        TK_TRY(tk_frame_levels(frame, column, NULL, arena, &groups, err));
    }
    const size_t count = options->kfold > 0 ? options->kfold : groups.count;
    if (count > groups.count || count < 2)
        return tk_fail(err, TOKUI_EINVAL, "%zu %s too few for %zu folds", groups.count,
                       !options->group     ? "rows are"
                       : groups.count == 1 ? "group is"
                                           : "groups are",
                       count < 2 ? 2 : count);
    size_t *order = TK_NEW(arena, size_t, groups.count);
    *folds = (tk_folds){count, TK_NEW(arena, size_t, frame->n), groups};
    if (arena->failed)
        return tk_no_memory(err);
    tk_random random = tk_random_seed(options->seed);
    tk_shuffle(order, groups.count, &random);
    for (size_t i = 0; i < frame->n; i++)
        folds->of[i] = order[groups.codes ? groups.codes[i] : i] % count;
    return TOKUI_OK;
}

tokui_status tk_check_fold_count(const tk_folds *folds, const tokui_options *options,
                                 tokui_error *err)
{
    if (folds->count <= TK_MAX_REFITS)
        return TOKUI_OK;
    return tk_fail(err, TOKUI_EINVAL,
                   "'%s' has %zu groups, past the limit of %d refits; add --kfold 10 to deal "
                   "them into folds",
                   options->group, folds->count, TK_MAX_REFITS);
}
