#include "data/draws/groups.h"

#include <string.h>

#include "data/table_file.h"
#include "data/text_file.h"

enum { MAX_FILE_BYTES = 1 << 30 };

static tokui_status levels_of_column(const tokui_table *table, size_t column, tk_arena *arena,
                                     tk_levels *levels, tokui_error *err)
{
    const tk_frame frame = tk_frame_whole(table);
    for (size_t row = 0; row < table->rows; row++)
        if (tk_table_is_missing(table, row, column))
            return tk_fail(err, TOKUI_EDATA,
                           "%s: label %zu is missing; every observation needs a group", table->name,
                           row + 1);
    return tk_frame_levels(&frame, column, NULL, arena, levels, err);
}

static tokui_status levels_of_labels(const char *name, const char *const *labels, size_t count,
                                     tk_arena *arena, tk_levels *levels, tokui_error *err)
{
    tokui_table *table = NULL;
    tokui_status status = tokui_table_new(name, count, &table, err);
    if (status == TOKUI_OK)
        status = tokui_table_add_text(table, "group", labels, err);
    if (status == TOKUI_OK)
        status = levels_of_column(table, 0, arena, levels, err);
    tokui_table_free(table);
    return status;
}

tokui_status tk_groups_of_labels(const char *const *labels, size_t count, tk_arena *arena,
                                 tk_groups *groups, tokui_error *err)
{
    *groups = (tk_groups){.source = "the list of groups", .rows = count};
    return levels_of_labels(groups->source, labels, count, arena, &groups->levels, err);
}

static tokui_status only_column(const tokui_table *table, size_t *column, tokui_error *err)
{
    size_t candidates = 0;
    for (size_t c = 0; c < table->width; c++)
        if (!table->columns[c].is_index) {
            *column = c;
            candidates++;
        }
    if (candidates == 1)
        return TOKUI_OK;
    return tk_fail(err, TOKUI_EDATA, "%s has %zu columns; name the groups' with --group-column",
                   table->name, candidates);
}

static tokui_status read_table(tk_text *text, const char *name, tk_arena *arena, tk_groups *groups,
                               tokui_error *err)
{
    tokui_table *table = NULL;
    size_t column = 0;
    TK_TRY(tk_table_parse(text, groups->source, 0, &table, err));
    tokui_status status =
        name ? tk_table_find(table, name, &column, err) : only_column(table, &column, err);
    if (status == TOKUI_OK)
        status = levels_of_column(table, column, arena, &groups->levels, err);
    groups->rows = table->rows;
    tokui_table_free(table);
    return status;
}

/* Cuts the text into its lines that are not blank, without the blanks and quotes around them. */
static const char **split_lines(tk_text *text, tk_arena *scratch, size_t *count)
{
    size_t most = 1;
    for (size_t at = 0; at < text->length; at++)
        most += text->data[at] == '\n';
    const char **lines = TK_NEW(scratch, const char *, most);
    char *rest = NULL;
    for (char *line = strtok_r(text->data, "\n", &rest); line && lines;
         line = strtok_r(NULL, "\n", &rest)) {
        line += strspn(line, " \t\"");
        size_t length = strlen(line);
        while (length > 0 && strchr(" \t\",;", line[length - 1]))
            line[--length] = '\0';
        if (length > 0)
            lines[(*count)++] = line;
    }
    return lines;
}

static tokui_status read_list(tk_text *text, tk_arena *scratch, tk_arena *arena, tk_groups *groups,
                              tokui_error *err)
{
    const char **lines = split_lines(text, scratch, &groups->rows);
    if (!lines)
        return tk_no_memory(err);
    TK_TRY(levels_of_labels(groups->source, lines, groups->rows, arena, &groups->levels, err));
    return groups->rows < 2 ? TOKUI_OK
                            : levels_of_labels(groups->source, lines + 1, groups->rows - 1, arena,
                                               &groups->after_header, err);
}

/* Whether the last line has a separator outside quotes, with something after it. */
static bool has_columns(const tk_text *text)
{
    size_t at = text->length;
    bool quoted = false;
    while (at > 0 && strchr("\n \t,;", text->data[at - 1]))
        at--;
    while (at-- > 0 && text->data[at] != '\n') {
        quoted ^= text->data[at] == '"';
        if (!quoted && strchr(",;\t", text->data[at]))
            return true;
    }
    return false;
}

tokui_status tk_groups_read(const char *path, const char *column, const char *encoding,
                            tk_arena *arena, tk_groups *groups, tokui_error *err)
{
    *groups = (tk_groups){.source = tk_arena_strdup(arena, tk_file_name(path))};
    if (!groups->source)
        return tk_no_memory(err);
    tk_text text = {0};
    tk_arena scratch = {0};
    tokui_status status = tk_text_file_read(path, encoding, MAX_FILE_BYTES, &text, err);
    if (status == TOKUI_OK)
        status = column || has_columns(&text) ? read_table(&text, column, arena, groups, err)
                                              : read_list(&text, &scratch, arena, groups, err);
    tk_arena_free(&scratch);
    tk_text_free(&text);
    return status;
}

/* A header is unlike every label below it. */
tokui_status tk_groups_for(const tk_groups *groups, size_t n, const tk_levels **levels,
                           tokui_error *err)
{
    const bool headed = groups->rows == n + 1 && groups->after_header.codes &&
                        groups->after_header.count < groups->levels.count;
    *levels = headed ? &groups->after_header : &groups->levels;
    if (headed || groups->rows == n)
        return TOKUI_OK;
    return tk_fail(err, TOKUI_EDATA, "there are %zu observations, but %s has %zu label%s%s", n,
                   groups->source, groups->rows, groups->rows == 1 ? "" : "s",
                   groups->rows > n && groups->rows <= n + 5 ? "; remove any title or note" : "");
}
