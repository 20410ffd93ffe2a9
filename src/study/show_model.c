/* tokui_show_model: a regression as a model file. */
#include "study/study.h"
#include "tokui/families.h"

static tokui_status write_model(const tk_candidates *candidates, char **text, tokui_error *err)
{
    const tk_candidate *own = candidates->items;
    if (!text || candidates->count > 1)
        return tk_fail(err, TOKUI_EINVAL,
                       "a model file is of one candidate, and needs a place to go");
    if (!own->family->write)
        return tk_fail(err, TOKUI_EINVAL, "%.200s: only a regression can be shown as a model file",
                       own->spec->name);
    tk_text file = {0};
    const tokui_status status = own->family->write(own->spec, &candidates->frame, &file, err);
    if (status == TOKUI_OK)
        return tk_text_finish(&file, text, err);
    tk_text_free(&file);
    return tk_blame_candidate(own->spec->name, status, err);
}

tokui_status tokui_show_model(const tokui_table *table, const char *spec,
                              const tokui_options *options, char **text, tokui_error *err)
{
    tk_study study = {0};
    tokui_status status = tk_study_read(&study, table, &spec, 1, options, err);
    if (status == TOKUI_OK)
        status = write_model(&study.candidates, text, err);
    tk_study_close(&study, TOKUI_ECANCELLED, NULL, NULL);
    return status;
}
