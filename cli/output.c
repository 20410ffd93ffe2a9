/* Results, warnings and errors on their way out, and files that are written whole or not at all. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"

enum { LINE_WIDTH = 100 };

int report_failure(const tokui_error *err)
{
    clear_progress();
    tokui_error shown = *err;
    /* Messages quote users' text, whose control characters would reach the terminal. */
    for (char *at = shown.message; *at; at++)
        if (iscntrl((unsigned char)*at) && *at != '\n' && *at != '\t')
            *at = '?';
    fprintf(stderr, "tokui: %s\n", shown.message);
    return err->status == TOKUI_ECANCELLED ? EXIT_INTERRUPTED : EXIT_FAULT;
}

void print_warning(const arguments *read, const char *subject, const char *message)
{
    if (read->quiet)
        return;
    clear_progress();
    size_t used = (size_t)fprintf(stderr, "warning:%s%s%s", subject ? " " : "",
                                  subject ? subject : "", subject ? ":" : "");
    while (*message) {
        const size_t length = strcspn(message, " ");
        const bool fits = used + 1 + length <= LINE_WIDTH;
        fprintf(stderr, "%s%.*s", fits ? " " : "\n  ", (int)length, message);
        used = (fits ? used + 1 : 2) + length;
        message += length + (message[length] == ' ');
    }
    fputc('\n', stderr);
}

int print_text(const char *text)
{
    clear_progress();
    if (fputs(text, stdout) != EOF && fflush(stdout) == 0)
        return EXIT_SUCCESS;
    if (errno != EPIPE)
        fprintf(stderr, "tokui: cannot write to standard output: %s\n", strerror(errno));
    return EXIT_FAULT;
}

int print_result(const tokui_result *result, const arguments *read, unsigned flags)
{
    tokui_error err;
    char *text = NULL;
    if ((read->json ? tokui_result_json(result, flags, &text, &err)
                    : tokui_result_text(result, &text, &err)) != TOKUI_OK)
        return report_failure(&err);
    const int status = print_text(text);
    tokui_text_free(text);
    const char *message = NULL, *model = NULL;
    for (size_t w = 0; (message = tokui_result_warning(result, w, NULL, &model)); w++)
        print_warning(read, tokui_result_models(result) > 1 ? model : NULL, message);
    return status;
}

static bool cannot_write(const output_file *file, int cause, tokui_error *err)
{
    err->status = TOKUI_EIO;
    snprintf(err->message, sizeof err->message, "cannot write %s: %s", file->path, strerror(cause));
    return false;
}

bool output_open(output_file *file, const char *path, tokui_error *err)
{
    *file = (output_file){.path = path};
    struct stat existing;
    /* A pipe or a device cannot be replaced by renaming. */
    if (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode)) {
        file->stream = fopen(path, "w");
        return file->stream || cannot_write(file, errno, err);
    }
    const size_t size = strlen(path) + 32;
    if (!(file->temporary = malloc(size)))
        return cannot_write(file, ENOMEM, err);
    snprintf(file->temporary, size, "%s.%ld.tmp", path, (long)getpid());
    if ((file->stream = fopen(file->temporary, "wx")))
        return true;
    const int cause = errno;
    free(file->temporary);
    file->temporary = NULL;
    return cannot_write(file, cause, err);
}

bool output_close(output_file *file, bool keep, tokui_error *err)
{
    if (!file->stream)
        return true;
    bool whole = keep && fflush(file->stream) == 0 && !ferror(file->stream) &&
                 (!file->temporary || fsync(fileno(file->stream)) == 0);
    int cause = errno;
    if (fclose(file->stream) != 0 ||
        (whole && file->temporary && rename(file->temporary, file->path) != 0)) {
        cause = whole ? errno : cause;
        whole = false;
    }
    if (!whole && file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    file->temporary = NULL;
    file->stream = NULL;
    return whole || !keep || cannot_write(file, cause, err);
}

bool output_is_possible(const char *path, tokui_error *err)
{
    struct stat existing;
    output_file file;
    /* Closing a pipe would end it for its reader. */
    if (stat(path, &existing) == 0 && S_ISFIFO(existing.st_mode))
        return true;
    return output_open(&file, path, err) && output_close(&file, false, err);
}

bool output_write(const char *path, const char *text, tokui_error *err)
{
    output_file file;
    if (!output_open(&file, path, err))
        return false;
    fputs(text, file.stream);
    return output_close(&file, true, err);
}
