#include "files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "platform/files.h"

/* The newest file that is still under its temporary name. */
static output_file *volatile pending;

void remove_temporary_files(void)
{
    for (const output_file *file = pending; file; file = file->earlier)
        tk_path_remove(file->temporary);
}

bool is_same_file(const char *first, const char *second)
{
    tk_file_info a, b;
    if (!tk_path_info(first, &a))
        return strcmp(first, second) == 0;
    return a.kind == TK_REGULAR_FILE && tk_path_info(second, &b) && tk_is_same_file(&a, &b);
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
static void open_temporary(output_file *file, const tk_file_info *old)
{
    if (old && !tk_path_is_writable(file->path))
        return;
    file->place = old ? tk_path_resolve(file->path) : strdup(file->path);
    const size_t size = file->place ? strlen(file->place) + 32 : 0;
    if (!file->place || !(file->temporary = malloc(size)))
        return;
    snprintf(file->temporary, size, "%s.%ld.tmp", file->place, tk_process_number());
    file->earlier = pending;
    pending = file;
    file->stream = tk_stdio_open(file->temporary, TK_CREATE_NEW);
    if (file->stream && old)
        tk_stdio_set_permissions(file->stream, old->permissions);
}

bool output_open(output_file *file, const char *path, tokui_error *err)
{
    *file = (output_file){.path = path};
    tk_file_info old, standard;
    const bool exists = tk_path_info(path, &old);
    /* Renaming cannot replace a pipe or a device, and would lose what has been printed. */
    if (exists && tk_file_info_of(TK_STANDARD_OUTPUT, &standard) &&
        tk_is_same_file(&old, &standard))
        file->stream = tk_stdio_of_standard_output();
    else if (exists && old.kind != TK_REGULAR_FILE)
        file->stream = tk_stdio_open(path, TK_OVERWRITE);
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
                         (!file->temporary || tk_stdio_sync(file->stream));
    const int cause = errno;
    const bool closed = fclose(file->stream) == 0;
    file->stream = NULL;
    return (written && closed) || cannot_write(file, written ? errno : cause, err);
}

bool output_close(output_file *file, bool keep, tokui_error *err)
{
    const bool kept = keep && output_finish(file, err) &&
                      (!file->temporary || tk_path_replace(file->temporary, file->place) ||
                       cannot_write(file, errno, err));
    if (file->stream)
        fclose(file->stream);
    if (!kept && file->temporary)
        tk_path_remove(file->temporary);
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
    tk_file_info existing;
    output_file file;
    /* Closing a pipe would end it for its reader. */
    if (tk_path_info(path, &existing) && existing.kind == TK_PIPE)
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
