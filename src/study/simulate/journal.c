#include "study/simulate/journal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "study/simulate/csv.h"

#define cannot(verb, path, err)                                                                    \
    tk_fail(err, TOKUI_EIO, "cannot " verb " %s: %s", path, strerror(errno))

/* A last line without its end was cut short, and its job is done again. */
static tokui_status read_stream(FILE *stream, const char *path, tokui_simulation *self, bool *done,
                                tokui_error *err)
{
    const size_t models = self->candidates->model_count;
    char *line = NULL;
    const char *fault = NULL;
    size_t room = 0, number = 0, job = 0;
    for (ssize_t length; !fault && (length = getline(&line, &room, stream)) > 0; number++) {
        if (number == 0) {
            fault = tk_csv_is_header(line) ? NULL : "is not the header of a simulation";
        } else if (line[length - 1] == '\n') {
            fault = tk_csv_read_line(self, line, (number - 1) % models, &job);
            done[job] |= !fault && number % models == 0;
        }
    }
    free(line);
    if (fault)
        return tk_fail(
            err, TOKUI_EDATA,
            "%s, line %zu %s, so the run cannot resume from it; remove the file, or give "
            "--csv another name",
            path, number, fault);
    return ferror(stream) ? cannot("read", path, err) : TOKUI_OK;
}

static tokui_status read_file(const char *path, tokui_simulation *self, bool *done,
                              tokui_error *err)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return TOKUI_OK;
    if (!S_ISREG(about.st_mode))
        return tk_fail(err, TOKUI_EIO, "cannot save the repeats in %s: it is not an ordinary file",
                       path);
    FILE *stream = fopen(path, "r");
    if (!stream)
        return cannot("read", path, err);
    const tokui_status status = read_stream(stream, path, self, done, err);
    fclose(stream);
    return status;
}

/* Frees the text. */
static bool put(tk_text *text, FILE *stream)
{
    errno = text->failed ? ENOMEM : errno;
    const bool written = !text->failed && fputs(text->data, stream) != EOF && fflush(stream) == 0;
    tk_text_free(text);
    return written;
}

/* Writes `path` whole or not at all, and leaves it open for more. */
static tokui_status replace(tk_journal *journal, const char *path, const tokui_simulation *self,
                            const bool *done, tokui_error *err)
{
    const char *temporary = tk_arena_printf(&journal->arena, "%s.%ld.tmp", path, (long)getpid());
    if (!temporary)
        return tk_no_memory(err);
    if (journal->stream)
        fclose(journal->stream);
    if (!(journal->stream = fopen(temporary, "wx")))
        return cannot("write", journal->path, err);
    tk_text text = {0};
    tk_csv_write_jobs(self, done, &text);
    if (put(&text, journal->stream) && fsync(fileno(journal->stream)) == 0 &&
        rename(temporary, path) == 0)
        return TOKUI_OK;
    const tokui_status status = cannot("write", path, err);
    unlink(temporary);
    return status;
}

tokui_status tk_journal_open(tk_journal *journal, const char *path, tokui_simulation *simulation,
                             bool *done, tokui_error *err)
{
    journal->path = path;
    if (!(journal->partial = tk_arena_printf(&journal->arena, "%s.partial", path)))
        return tk_no_memory(err);
    TK_TRY(read_file(path, simulation, done, err));
    TK_TRY(read_file(journal->partial, simulation, done, err));
    return replace(journal, journal->partial, simulation, done, err);
}

tokui_status tk_journal_add(tk_journal *journal, const tokui_simulation *simulation, size_t job,
                            tokui_error *err)
{
    if (!journal->stream)
        return TOKUI_OK;
    tk_text text = {0};
    tk_csv_write_job(simulation, job, &text);
    if (put(&text, journal->stream))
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
    unlink(journal->partial);
    return TOKUI_OK;
}

void tk_journal_close(tk_journal *journal)
{
    if (journal->stream)
        fclose(journal->stream);
    tk_arena_free(&journal->arena);
}
