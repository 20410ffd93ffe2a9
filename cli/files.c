#include "files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The newest file that is still under its temporary name. */
static output_file *volatile pending;

void remove_temporary_files(void)
{
    for (const output_file *file = pending; file; file = file->earlier)
        unlink(file->temporary);
}

static bool is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    if (stat(first, &a) != 0)
        return strcmp(first, second) == 0;
    return S_ISREG(a.st_mode) && stat(second, &b) == 0 && is_same(&a, &b);
}

static bool cannot_write(const output_file *file, int cause, tokui_error *err)
{
    if (cause == EINTR) { /* Ctrl-C while a pipe kept the write waiting */
        *err = (tokui_error){TOKUI_ECANCELLED, "interrupted"};
        return false;
    }
    err->status = TOKUI_EIO;
    snprintf(err->message, sizeof err->message, "cannot write %s: %s", file->path, strerror(cause));
    return false;
}

/* A file that is replaced keeps its links and its permissions. `old` is NULL if there is none. */
static void open_temporary(output_file *file, const struct stat *old)
{
    if (old && access(file->path, W_OK) != 0)
        return;
    file->place = old ? realpath(file->path, NULL) : strdup(file->path);
    const size_t size = file->place ? strlen(file->place) + 32 : 0;
    if (!file->place || !(file->temporary = malloc(size)))
        return;
    snprintf(file->temporary, size, "%s.%ld.tmp", file->place, (long)getpid());
    file->earlier = pending;
    pending = file;
    file->stream = fopen(file->temporary, "wx");
    if (file->stream && old)
        fchmod(fileno(file->stream), old->st_mode & 0777);
}

bool output_open(output_file *file, const char *path, tokui_error *err)
{
    *file = (output_file){.path = path};
    struct stat old, standard;
    const bool exists = stat(path, &old) == 0;
    /* Renaming cannot replace a pipe or a device, and would lose what has been printed. */
    if (exists && fstat(STDOUT_FILENO, &standard) == 0 && is_same(&old, &standard))
        file->stream = fdopen(dup(STDOUT_FILENO), "w");
    else if (exists && !S_ISREG(old.st_mode))
        file->stream = fopen(path, "w");
    else
        open_temporary(file, exists ? &old : NULL);
    if (file->stream)
        return true;
    const int cause = errno;
    output_close(file, false, err);
    return cannot_write(file, cause, err);
}

bool output_finish(output_file *file, tokui_error *err)
{
    if (!file->stream)
        return true;
    const bool written = fflush(file->stream) == 0 && !ferror(file->stream) &&
                         (!file->temporary || fsync(fileno(file->stream)) == 0);
    const int cause = errno;
    const bool closed = fclose(file->stream) == 0;
    file->stream = NULL;
    return (written && closed) || cannot_write(file, written ? errno : cause, err);
}

bool output_close(output_file *file, bool keep, tokui_error *err)
{
    const bool kept = keep && output_finish(file, err) &&
                      (!file->temporary || rename(file->temporary, file->place) == 0 ||
                       cannot_write(file, errno, err));
    if (file->stream)
        fclose(file->stream);
    if (!kept && file->temporary)
        unlink(file->temporary);
    for (output_file *volatile *link = &pending; *link; link = &(*link)->earlier)
        if (*link == file) {
            *link = file->earlier;
            break;
        }
    free(file->temporary);
    free(file->place);
    *file = (output_file){.path = file->path};
    return kept || !keep;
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
