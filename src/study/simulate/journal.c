#include "study/simulate/journal.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"

enum { CSV_FORMAT = 1 };

#define cannot(verb, path, err)                                                                    \
    tk_fail(err, TOKUI_EIO, "cannot " verb " %s: %s", path, strerror(errno))

static void write_header(tk_text *text)
{
    tk_text_printf(text, "format,settings,n,repeat,model");
    for (tk_measure m = 0; m < TK_MEASURE_COUNT; m++)
        tk_text_printf(text, ",%s", tk_measure_keys[m]);
    tk_text_printf(text, "\n");
}

/* The letter keeps a spreadsheet from reading the fingerprint as a number. */
static void write_settings(const tokui_simulation *self, tk_text *text)
{
    tk_text_printf(text, "%d,s%08x,", CSV_FORMAT, (unsigned)self->fingerprint);
}

/* A line up to its numbers. An apostrophe keeps a spreadsheet from running a name as a formula. */
static void write_key(const tokui_simulation *self, size_t job, size_t model, tk_text *text)
{
    const char *name = self->candidates->models[model].name;
    write_settings(self, text);
    tk_text_printf(text, "%zu,%zu,\"%s", self->sizes[job / self->repeats], job % self->repeats + 1,
                   strchr("=+-@\t\r", *name) ? "'" : "");
    for (; *name; name++)
        tk_text_append(text,
                       *name == '"'    ? "\"\""
                       : *name == '\n' ? " "
                                       : name,
                       1 + (*name == '"'));
    tk_text_printf(text, "\"");
}

static void write_job(const tokui_simulation *self, size_t job, tk_text *text)
{
    for (size_t model = 0; model < self->candidates->model_count; model++) {
        const double *of = tk_outcomes_of(self, job)[model].of;
        write_key(self, job, model, text);
        for (tk_measure m = 0; m < TK_MEASURE_COUNT; m++)
            tk_text_printf(text, isnan(of[m]) ? "," : ",%.17g", of[m]);
        tk_text_printf(text, "\n");
    }
}

/* `done` may be NULL, for all. */
static void write_jobs(const tokui_simulation *self, const bool *done, tk_text *text)
{
    write_header(text);
    for (size_t job = 0; job < self->size_count * self->repeats; job++)
        if (!done || done[job])
            write_job(self, job, text);
}

tokui_status tokui_simulation_csv(const tokui_simulation *result, char **text, tokui_error *err)
{
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_text out = {0};
    write_jobs(result, NULL, &out);
    return tk_text_finish(&out, text, err);
}

/* Whether the text at `*at` starts with `expected`, which it skips and empties. */
static bool skip(const char **at, tk_text *expected)
{
    const bool there = !expected->failed && strncmp(*at, expected->data, expected->length) == 0;
    *at += there ? expected->length : 0;
    tk_text_free(expected);
    return there;
}

static bool read_numbers(const char *at, double *of)
{
    const char *end = at + strcspn(at, "\r\n");
    for (tk_measure m = 0; m < TK_MEASURE_COUNT; m++) {
        of[m] = NAN;
        if (at == end || *at++ != ',' ||
            (at < end && *at != ',' && !(at = tk_parse_number(at, end, &of[m]))))
            return false;
    }
    return at == end;
}

/* Returns what is wrong with the line, or NULL. It is of candidate `model`, in job `*job`. */
static const char *read_line(tokui_simulation *self, const char *line, size_t model, size_t *job)
{
    tk_text expected = {0};
    const char *at = line;
    char *end = NULL;
    write_settings(self, &expected);
    if (!skip(&at, &expected))
        return "is of a run with other models, settings or version";
    const size_t n = strtoull(at, &end, 10), repeat = strtoull(end + (*end == ','), NULL, 10);
    size_t size = 0;
    while (size < self->size_count && self->sizes[size] != n)
        size++;
    if (size == self->size_count || repeat == 0 || repeat > self->repeats)
        return "has an n or a repeat that this run leaves out";
    *job = model == 0 ? size * self->repeats + repeat - 1 : *job;
    write_key(self, *job, model, &expected);
    return skip(&line, &expected) && read_numbers(line, tk_outcomes_of(self, *job)[model].of)
               ? NULL
               : "is damaged";
}

/* A last line without its end was cut short, and its job is done again. */
static tokui_status read_stream(FILE *stream, const char *path, tokui_simulation *self, bool *done,
                                tokui_error *err)
{
    const size_t models = self->candidates->model_count;
    char *line = NULL;
    const char *fault = NULL;
    size_t room = 0, number = 0, job = 0;
    for (ssize_t length; !fault && (length = getline(&line, &room, stream)) > 0; number++) {
        tk_text header = {0};
        if (number == 0) {
            write_header(&header);
            fault =
                skip(&(const char *){line}, &header) ? NULL : "is not the header of a simulation";
        } else if (line[length - 1] == '\n') {
            fault = read_line(self, line, (number - 1) % models, &job);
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
    write_jobs(self, done, &text);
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
    write_job(simulation, job, &text);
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
