#include "model/language/model_file.h"

#include <stdio.h>
#include <string.h>

#include "data/text_file.h"
#include "model/language/model.h"

tokui_status tk_model_file_read(const tk_spec *spec, tk_arena *arena, tk_model_text *text,
                                tokui_error *err)
{
    *text = (tk_model_text){.source = {spec->head, spec->source},
                            .option_count = spec->option_count,
                            .options = spec->options};
    if (spec->source)
        return TOKUI_OK;
    tk_text file = {0};
    tokui_status status = tk_text_file_read(spec->head, NULL, TK_MAX_SOURCE_BYTES, &file, err);
    /* The reader advises --encoding, which is for tables. */
    char *advice = status == TOKUI_EDATA && err ? strstr(err->message, "name its encoding") : NULL;
    if (advice)
        snprintf(advice, strlen(advice) + 1, "save it as UTF-8");
    text->source.text = tk_arena_strdup(arena, tk_text_string(&file));
    if (status == TOKUI_OK && !text->source.text)
        status = tk_no_memory(err);
    tk_text_free(&file);
    return status;
}

static tokui_status name_columns(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                                 tk_columns *columns, tokui_error *err)
{
    tk_model_text text;
    TK_TRY(tk_model_file_read(spec, arena, &text, err));
    return tk_compile_columns(&text, table, arena, columns, err);
}

static tokui_status build(const tk_spec *spec, const tk_columns *columns, const tk_frame *frame,
                          tk_model **model, tokui_error *err)
{
    (void)columns;
    tk_arena scratch = {0};
    tk_model_text text;
    tokui_status status = tk_model_file_read(spec, &scratch, &text, err);
    if (status == TOKUI_OK)
        status = tk_language_model_new(&text, frame, model, err);
    tk_arena_free(&scratch);
    return status;
}

const tk_family tk_model_file_family = {
    .name = "model file", .columns = name_columns, .build = build};
