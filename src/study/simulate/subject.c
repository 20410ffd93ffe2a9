#include "study/simulate/subject.h"

#include "model/language/model.h"
#include "model/language/model_file.h"
#include "study/setup/candidates.h"
#include "study/simulate/presets.h"

static tokui_status read_subject(const tokui_experiment *experiment, const tk_spec *spec,
                                 tk_arena *arena, tk_subject *subject, tokui_error *err)
{
    subject->spec = spec;
    if (!spec->is_file)
        return tk_family_find(spec, &subject->family, err);
    subject->text = (tk_model_text){.source = {spec->head, tk_preset_file(experiment, spec->head)},
                                    .option_count = spec->option_count,
                                    .options = spec->options};
    return subject->text.source.text ? TOKUI_OK
                                     : tk_model_file_read(spec, arena, &subject->text, err);
}

tokui_status tk_subjects_read(const tokui_experiment *experiment, tk_arena *arena,
                              tk_subjects *subjects, tokui_error *err)
{
    tk_spec_list list = {0};
    TK_TRY(tk_spec_expand(experiment->truth, arena, &list, err));
    if (list.count > 1)
        return tk_fail(err, TOKUI_EINVAL, "the truth must be one model, and '%.300s' names %zu",
                       experiment->truth, list.count);
    for (size_t m = 0; m < experiment->model_count; m++)
        TK_TRY(experiment->models && experiment->models[m]
                   ? tk_spec_expand(experiment->models[m], arena, &list, err)
                   : tk_fail(err, TOKUI_EINVAL, "model %zu is NULL", m + 1));
    /* Without candidates, the truth is one too. */
    const size_t count = list.count + (experiment->model_count == 0);
    *subjects = (tk_subjects){count, TK_NEW(arena, tk_subject, count)};
    if (!subjects->items)
        return tk_no_memory(err);
    for (size_t s = 0; s < count; s++)
        TK_TRY(
            read_subject(experiment, &list.specs[s % list.count], arena, &subjects->items[s], err));
    return TOKUI_OK;
}

static bool same_responses(const tk_columns *a, const tk_columns *b)
{
    size_t shared = 0;
    for (size_t i = 0; i < a->responses; i++)
        for (size_t j = 0; j < b->responses; j++)
            shared += a->index[i] == b->index[j];
    return shared == a->responses && shared == b->responses;
}

tokui_status tk_subjects_bind(const tk_subjects *subjects, const tokui_table *table,
                              tk_arena *arena, tokui_error *err)
{
    for (tk_subject *s = subjects->items; s < subjects->items + subjects->count; s++) {
        const tokui_status status =
            s->family ? s->family->columns(s->spec, table, arena, &s->columns, err)
                      : tk_compile_columns(&s->text, table, arena, &s->columns, err);
        TK_TRY(tk_blame_candidate(s->spec->name, status, err));
        if (!same_responses(&s->columns, &subjects->items->columns))
            return tk_fail(err, TOKUI_EINVAL,
                           "%.200s must describe the same responses as the truth, %.200s",
                           s->spec->name, subjects->items->spec->name);
    }
    return TOKUI_OK;
}

tokui_status tk_subject_build(const tk_subject *subject, const tokui_table *table, tk_model **model,
                              tokui_error *err)
{
    const tk_frame frame = tk_frame_whole(table);
    return subject->family
               ? subject->family->build(subject->spec, &subject->columns, &frame, model, err)
               : tk_language_model_new(&subject->text, &frame, model, err);
}
