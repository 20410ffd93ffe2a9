#include "study/simulate/journal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "platform/files.h"
#include "study/simulate/csv.h"

static tokui_status cannot(const char *verb, const char *path, tokui_error *err)
{
    return errno == ENOMEM
               ? tk_no_memory(err)
               : tk_fail(err, TOKUI_EIO, "cannot %s %s: %s", verb, path, strerror(errno));
}

/* What earlier runs left. */
typedef struct findings {
    bool *saved; /* by job and candidate */
    bool has_more;
} findings;

/* Sets the size to -1 if there is no such file. */
static tokui_status measure(const char *path, int64_t *size, tokui_error *err)
{
    tk_file_info about;
    *size = tk_path_info(path, &about) ? (int64_t)about.size : -1;
    if (strcmp(path, "-") == 0 || (*size >= 0 && about.kind != TK_REGULAR_FILE))
        return tk_fail(err, TOKUI_EIO, "cannot save the repeats in %s: it is not an ordinary file",
                       path);
    return TOKUI_OK;
}

/* A last line without its end was cut short, so it goes, unless the file is of another format. Sets
 * the size to 0 where only the header is whole. */
static tokui_status drop_torn_line(const char *path, int64_t *size, tokui_error *err)
{
    FILE *stream = tk_stdio_open(path, TK_READ);
    if (!stream)
        return cannot("read", path, err);
    char opening[16] = "";
    size_t length = 0, lines = 0;
    int64_t whole = 0;
    bool is_ours = false;
    for (int c; (c = getc(stream)) != EOF;) {
        if (length < sizeof opening - 1)
            opening[length] = (char)c;
        length++;
        if (c != '\n')
            continue;
        is_ours = lines++ == 0 ? strncmp(opening, "format,", 7) == 0
                               : is_ours && strtol(opening, NULL, 10) == TK_CSV_FORMAT;
        whole += (int64_t)length;
        length = 0;
    }
    const tokui_status status = feof(stream) ? TOKUI_OK : cannot("read", path, err);
    fclose(stream);
    if (status != TOKUI_OK || !is_ours)
        return status;
    if (whole < *size && !tk_path_truncate(path, (uint64_t)whole))
        return cannot("write", path, err);
    *size = lines > 1 ? whole : 0;
    return TOKUI_OK;
}

static tokui_status read_file(const char *path, tokui_simulation *simulation, findings *found,
                              tokui_error *err)
{
    tokui_table *table = NULL;
    tokui_status status = tokui_table_read(path, NULL, &table, err);
    if (status == TOKUI_OK)
        status = tk_repeats_read(table, simulation, found->saved, &found->has_more, err);
    tokui_table_free(table);
    if (status == TOKUI_EDATA)
        tk_error_prefix(err, "cannot resume (to start afresh, give --csv another name)");
    return status;
}

/* Returns whether every job is done. */
static bool mark_done(tokui_simulation *simulation, const bool *saved, bool *done)
{
    const size_t models = simulation->candidates->model_count;
    bool all = true;
    for (size_t job = 0; job < tk_job_count(simulation); job++) {
        done[job] = !memchr(saved + job * models, false, models);
        simulation->versions[job] = done[job] ? simulation->versions[job] : NULL;
        all &= done[job];
    }
    return all;
}

/* Frees the text. */
static bool put(tk_text *text, FILE *stream)
{
    errno = text->failed ? ENOMEM : errno;
    const bool written = !text->failed && fputs(text->data, stream) != EOF;
    tk_text_free(text);
    return written;
}

static bool put_job(const tokui_simulation *simulation, size_t job, FILE *stream)
{
    tk_text text = {0};
    tk_repeats_write_job(simulation, job, &text);
    return put(&text, stream);
}

/* The header, and the jobs that are `done`; all of them if that is NULL. */
static bool put_jobs(const tokui_simulation *simulation, const bool *done, FILE *stream)
{
    tk_text header = {0};
    tk_repeats_write_header(&header);
    bool written = put(&header, stream);
    for (size_t job = 0; written && job < tk_job_count(simulation); job++)
        written = (done && !done[job]) || put_job(simulation, job, stream);
    return written && fflush(stream) == 0;
}

/* Writes `path` whole or not at all, and leaves it open for more. */
static tokui_status replace(tk_journal *journal, const char *path, const tokui_simulation *self,
                            const bool *done, tokui_error *err)
{
    const char *temporary =
        tk_arena_printf(&journal->arena, "%s.%ld.tmp", path, tk_process_number());
    if (!temporary)
        return tk_no_memory(err);
    if (journal->stream)
        fclose(journal->stream);
    tk_path_remove(temporary); /* of a killed run with the same number, as is usual in containers */
    if (!(journal->stream = tk_stdio_open(temporary, TK_CREATE_NEW)))
        return cannot("write", journal->path, err);
    if (put_jobs(self, done, journal->stream) && tk_stdio_sync(journal->stream) &&
        tk_path_replace(temporary, path))
        return TOKUI_OK;
    const tokui_status status = cannot("write", path, err);
    tk_path_remove(temporary);
    return status;
}

tokui_status tk_journal_open(tk_journal *journal, const char *path, tokui_simulation *simulation,
                             bool *done, tokui_error *err)
{
    const size_t fits = tk_job_count(simulation) * simulation->candidates->model_count;
    findings found = {.saved = TK_NEW(&journal->arena, bool, fits)};
    journal->path = path;
    journal->partial = tk_arena_printf(&journal->arena, "%s.partial", path);
    if (journal->arena.failed)
        return tk_no_memory(err);
    int64_t finished = 0, partial = 0;
    TK_TRY(measure(path, &finished, err));
    TK_TRY(measure(journal->partial, &partial, err));
    if (finished > 0)
        TK_TRY(read_file(path, simulation, &found, err));
    if (partial > 0)
        TK_TRY(drop_torn_line(journal->partial, &partial, err));
    if (partial > 0)
        TK_TRY(read_file(journal->partial, simulation, &found, err));
    if (mark_done(simulation, found.saved, done) && partial < 0)
        return TOKUI_OK;
    if (found.has_more)
        return tk_fail(err, TOKUI_EDATA,
                       "%s has a title or columns of your own, which adding repeats would lose; "
                       "extend a copy without them",
                       path);
    return replace(journal, journal->partial, simulation, done, err);
}

tokui_status tk_journal_add(tk_journal *journal, const tokui_simulation *simulation, size_t job,
                            tokui_error *err)
{
    if (!journal->stream ||
        (put_job(simulation, job, journal->stream) && fflush(journal->stream) == 0))
        return TOKUI_OK;
    /* Nothing may follow a line that was cut short. */
    const tokui_status status = cannot("write", journal->partial, err);
    fclose(journal->stream);
    journal->stream = NULL;
    return status;
}

tokui_status tk_journal_finish(tk_journal *journal, const tokui_simulation *simulation,
                               tokui_error *err)
{
    if (!journal->stream)
        return TOKUI_OK;
    TK_TRY(replace(journal, journal->path, simulation, NULL, err));
    tk_path_remove(journal->partial);
    return TOKUI_OK;
}

void tk_journal_close(tk_journal *journal)
{
    if (journal->stream)
        fclose(journal->stream);
    tk_arena_free(&journal->arena);
}
