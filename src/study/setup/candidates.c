#include "study/setup/candidates.h"

#include <string.h>

#include "model/assembly.h"
#include "model/language/model_file.h"
#include "study/setup/settings.h"

tokui_status tk_blame_candidate(const char *name, tokui_status status, tokui_error *err)
{
    if (status == TOKUI_OK || status == TOKUI_ECANCELLED || status == TOKUI_ENOMEM || !err)
        return status;
    /* A model file's messages start with its path already. */
    const size_t head = strcspn(name, "(");
    if (strncmp(err->message, name, head) != 0 || !strchr(",:", err->message[head]))
        tk_error_prefix(err, "%.200s", name);
    return status;
}

static bool responds_with(const tk_columns *columns, size_t column)
{
    for (size_t r = 0; r < columns->responses; r++)
        if (columns->index[r] == column)
            return true;
    return false;
}

static tokui_status check_responses(const tk_candidate *a, const tk_candidate *b,
                                    const tokui_table *table, tokui_error *err)
{
    for (size_t r = 0; r < a->columns.responses; r++)
        if (!responds_with(&b->columns, a->columns.index[r]))
            return tk_fail(err, TOKUI_EINVAL,
                           "%.200s and %.200s are not comparable: '%s' is a response of the first "
                           "only, and criteria rank only models of the same responses",
                           a->spec->name, b->spec->name, table->columns[a->columns.index[r]].name);
    return TOKUI_OK;
}

/* Once, so that the model that is built is the one that a saved fit holds. */
static tokui_status read_source(tk_spec *spec, tk_arena *arena, tokui_error *err)
{
    tk_model_text text = {0};
    const tokui_status status =
        spec->is_file ? tk_model_file_read(spec, arena, &text, err) : TOKUI_OK;
    spec->source = text.source.text;
    return status;
}

tokui_status tk_candidates_read(const tokui_table *table, const char *const *specs, size_t count,
                                tk_arena *arena, tk_candidates *candidates, tokui_error *err)
{
    if (!table || !specs || count == 0)
        return tk_fail(err, TOKUI_EINVAL, "a table and at least one model are needed");
    if (table->rows == 0)
        return tk_fail(err, TOKUI_EDATA, "%s has no rows", table->name);
    tk_spec_list list = {0};
    for (size_t s = 0; s < count; s++)
        TK_TRY(specs[s] ? tk_spec_expand(specs[s], arena, &list, err)
                        : tk_fail(err, TOKUI_EINVAL, "model %zu is NULL", s + 1));
    *candidates =
        (tk_candidates){list.count, TK_NEW(arena, tk_candidate, list.count), tk_frame_whole(table)};
    if (!candidates->items)
        return tk_no_memory(err);
    for (size_t m = 0; m < list.count; m++) {
        tk_candidate *item = &candidates->items[m];
        item->spec = &list.specs[m];
        TK_TRY(tk_family_find(item->spec, &item->family, err));
        TK_TRY(tk_blame_candidate(item->spec->name, read_source(&list.specs[m], arena, err), err));
        TK_TRY(tk_blame_candidate(
            item->spec->name, item->family->columns(item->spec, table, arena, &item->columns, err),
            err));
        TK_TRY(check_responses(candidates->items, item, table, err));
        TK_TRY(check_responses(item, candidates->items, table, err));
    }
    return TOKUI_OK;
}

tokui_status tk_candidate_build(const tk_candidates *candidates, size_t index, tk_model **model,
                                tokui_error *err)
{
    const tk_candidate *item = &candidates->items[index];
    tokui_status status =
        item->family->build(item->spec, &item->columns, &candidates->frame, model, err);
    if (status == TOKUI_OK)
        status = tk_check_dim((*model)->dim, err);
    return tk_blame_candidate(item->spec->name, status, err);
}

static void lower_pilots(tk_model *model, const tk_model *other)
{
    for (size_t r = 0; r < model->response_count; r++)
        for (size_t s = 0; s < other->response_count; s++)
            if (strcmp(model->response_names[r], other->response_names[s]) == 0)
                model->pilot_variances[r] =
                    fmin(model->pilot_variances[r], other->pilot_variances[s]);
}

/* The first model with a pilot on the scale of models[m], which has one. */
static tk_model *first_on_scale(tk_model *const *models, size_t m)
{
    const char *scale = models[m]->pilot_scale;
    for (;; models++)
        if (*models && (*models)->pilot_variances &&
            (scale && (*models)->pilot_scale ? strcmp(scale, (*models)->pilot_scale) == 0
                                             : scale == (*models)->pilot_scale))
            return *models;
}

tokui_status tk_share_pilots(tk_model *const *models, size_t count, tokui_error *err)
{
    for (size_t m = 0; m < count; m++)
        if (models[m] && models[m]->pilot_variances)
            lower_pilots(first_on_scale(models, m), models[m]);
    for (size_t m = 0; m < count; m++)
        if (models[m] && models[m]->pilot_variances) {
            lower_pilots(models[m], first_on_scale(models, m));
            models[m]->type->adopt_pilot(models[m]);
            if (models[m]->arena.failed)
                return tk_no_memory(err);
        }
    return TOKUI_OK;
}
