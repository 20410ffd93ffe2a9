#include "data/draws/draws.h"

#include <errno.h>
#include <string.h>

#include "base/special.h"
#include "platform/files.h"
#include "platform/memory.h"

/* Its labels, its share of a line of text, and its results. */
enum { BYTES_AN_OBSERVATION = 256 };

void tk_draws_note(tk_given_draws *draws, const char *code, const char *format, ...)
{
    tk_text text = {0};
    va_list args;
    va_start(args, format);
    tk_text_vprintf(&text, format, args);
    va_end(args);
    const tk_note note = {code, tk_arena_strdup(&draws->arena, tk_text_string(&text))};
    tk_note *notes = tk_arena_grow(&draws->arena, draws->notes, draws->note_count, sizeof note);
    draws->arena.failed |= text.failed;
    tk_text_free(&text);
    draws->notes = notes ? notes : draws->notes;
    if (notes && note.message)
        notes[draws->note_count++] = note;
}

tokui_status tk_draws_start_chain(tk_given_draws *draws, size_t row, tokui_error *err)
{
    if (draws->chain_count > 0 && draws->chain_starts[draws->chain_count - 1] == row)
        return TOKUI_OK;
    size_t *starts =
        tk_arena_grow(&draws->arena, draws->chain_starts, draws->chain_count, sizeof *starts);
    if (!starts)
        return tk_no_memory(err);
    starts[draws->chain_count++] = row;
    draws->chain_starts = starts;
    return TOKUI_OK;
}

tokui_status tk_draws_add_rows(tk_given_draws *draws, size_t count, double **rows, tokui_error *err)
{
    void *room = NULL;
    draws->spool.set_aside = BYTES_AN_OBSERVATION * draws->matrix.n;
    TK_TRY(tk_matrix_check_shape(1, draws->rows + count, draws->matrix.n, err));
    TK_TRY(tk_spool_extend(&draws->spool, count * draws->matrix.n * sizeof(double), &room, err));
    draws->rows += count;
    *rows = room;
    return TOKUI_OK;
}

void tk_draws_drop_rows(tk_given_draws *draws, size_t count)
{
    draws->rows -= count;
    tk_spool_truncate(&draws->spool, draws->rows * draws->matrix.n * sizeof(double));
}

tokui_status tk_draws_close_rows(tk_given_draws *draws, tokui_error *err)
{
    TK_TRY(tk_matrix_check_shape(1, draws->rows, draws->matrix.n, err));
    size_t chains =
        draws->chain_count - (draws->chain_starts[draws->chain_count - 1] == draws->rows);
    size_t shortest = draws->rows, longest = 0;
    for (size_t c = 0; c < chains; c++) {
        const size_t end = c + 1 < chains ? draws->chain_starts[c + 1] : draws->rows;
        shortest = tk_min_size(shortest, end - draws->chain_starts[c]);
        longest = tk_max_size(longest, end - draws->chain_starts[c]);
    }
    if (shortest != longest)
        tk_draws_note(draws, "unequal_chains",
                      "The %zu chains have from %zu to %zu draws. All %zu are used, as one chain "
                      "end to end. Check that the chains come from one run.",
                      chains, shortest, longest, draws->rows);
    if (shortest != longest || chains == 0)
        chains = 1;
    draws->matrix = tk_matrix_of_rows(NULL, chains, draws->rows / chains, draws->matrix.n);
    return tk_spool_locate(&draws->spool, &draws->matrix, err);
}

tokui_status tk_draws_map(tk_given_draws *draws, int file, size_t size, tokui_error *err)
{
    void *mapping = tk_map_file(file, size);
    if (!mapping)
        return tk_fail(err, TOKUI_EIO, "cannot map the file into memory: %s", strerror(errno));
    draws->mapping = mapping;
    draws->mapping_size = size;
    return TOKUI_OK;
}

void tk_draws_free(tk_given_draws *draws)
{
    if (draws->mapping)
        tk_unmap(draws->mapping, draws->mapping_size);
    if (draws->owns_file)
        tk_file_close(draws->matrix.file);
    tk_spool_free(&draws->spool);
    tk_arena_free(&draws->labels.arena);
    tk_arena_free(&draws->arena);
    *draws = (tk_given_draws){0};
}

const char **tk_split_names(tk_arena *arena, const char *list, size_t *count)
{
    const char **names = TK_NEW(arena, const char *, strlen(list) / 2 + 1);
    char *copy = tk_arena_strdup(arena, list), *rest = NULL;
    *count = 0;
    if (!names || !copy)
        return NULL;
    for (char *name = strtok_r(copy, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
        names[(*count)++] = name + strspn(name, " ");
    return names;
}
