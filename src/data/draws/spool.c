#include "data/draws/spool.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/special.h"
#include "platform/files.h"
#include "platform/memory.h"

enum { DEFAULT_MEGABYTES = 320, MAX_MEGABYTES = 1 << 24, WRITE_BYTES = 1 << 20 };

size_t tk_memory_allowance(void)
{
    const char *setting = getenv("TOKUI_MEMORY_MB");
    char *end = NULL;
    const size_t megabytes = setting ? strtoul(setting, &end, 10) : 0;
    return (end == setting ? DEFAULT_MEGABYTES : tk_min_size(megabytes, MAX_MEGABYTES)) << 20;
}

static tokui_status refuse_folder(tokui_error *err)
{
    const int cause = errno;
    char folder[TK_PATH_BYTES];
    tk_temporary_folder(folder);
    return tk_fail(err, TOKUI_EIO,
                   "cannot keep the draws in a temporary file in %s: %s; set TMPDIR to a folder "
                   "with room for 8 bytes a value",
                   folder, strerror(cause));
}

tokui_status tk_spool_check_room(size_t bytes, tokui_error *err)
{
    if (bytes <= tk_memory_allowance())
        return TOKUI_OK;
    char folder[TK_PATH_BYTES];
    uint64_t room = 0;
    tk_temporary_folder(folder);
    if (!tk_folder_free_bytes(folder, &room) || bytes <= room)
        return TOKUI_OK;
    return tk_fail(err, TOKUI_EDATA,
                   "its shape needs a temporary file of %.3g GB, and %s has %.3g GB free; if the "
                   "shape is right, set TMPDIR to a folder with room",
                   (double)bytes / 1e9, folder, (double)room / 1e9);
}

static tokui_status open_file(tk_spool *spool, tokui_error *err)
{
    char folder[TK_PATH_BYTES];
    tk_temporary_folder(folder);
    spool->file = tk_file_open_nameless(folder);
    if (spool->file < 0)
        return refuse_folder(err);
    spool->has_file = true;
    return TOKUI_OK;
}

static void drop_buffer(tk_spool *spool)
{
    free(spool->buffer);
    spool->buffer = NULL;
    spool->capacity = 0;
}

static tokui_status flush(tk_spool *spool, tokui_error *err)
{
    const bool first = !spool->has_file;
    if (first)
        TK_TRY(open_file(spool, err));
    for (size_t done = 0; done < spool->buffered;) {
        const int64_t put = tk_file_write_at(spool->file, spool->buffer + done,
                                             spool->buffered - done, spool->written + done);
        if (put < 0)
            return refuse_folder(err);
        done += (size_t)put;
    }
    spool->written += spool->buffered;
    spool->buffered = 0;
    if (first)
        drop_buffer(spool);
    return TOKUI_OK;
}

static size_t buffer_limit(const tk_spool *spool)
{
    const size_t allowance = tk_memory_allowance();
    return spool->has_file ? WRITE_BYTES : allowance - tk_min_size(spool->set_aside, allowance);
}

/* Once the buffer is large it takes its whole limit at once, in huge pages where there are any:
 * untouched memory costs nothing, and small page faults would cost as much as the parsing. */
static bool grow(tk_spool *spool, size_t needed)
{
    const bool large = needed > TK_HUGE_PAGE;
    const size_t limit = buffer_limit(spool);
    const size_t capacity = tk_max_size(needed, large ? limit : tk_min_size(2 * needed, limit));
    if (needed <= spool->capacity)
        return true;
    char *buffer = realloc(spool->buffer, capacity);
    if (!buffer)
        return false;
    spool->buffer = buffer;
    spool->capacity = capacity;
    if (large)
        tk_memory_prefer_huge_pages(buffer, capacity);
    return true;
}

/* Where memory is short, the file takes over early. */
tokui_status tk_spool_extend(tk_spool *spool, size_t bytes, void **room, tokui_error *err)
{
    const size_t needed = spool->buffered + bytes;
    if (needed > spool->capacity && (needed > buffer_limit(spool) || !grow(spool, needed))) {
        TK_TRY(flush(spool, err));
        if (!grow(spool, bytes))
            return tk_no_memory(err);
    }
    *room = spool->buffer + spool->buffered;
    spool->buffered += bytes;
    return TOKUI_OK;
}

void tk_spool_truncate(tk_spool *spool, size_t length)
{
    spool->written = tk_min_size(spool->written, length);
    spool->buffered = length - spool->written;
}

tokui_status tk_spool_locate(tk_spool *spool, tk_matrix *matrix, tokui_error *err)
{
    if (spool->has_file) {
        TK_TRY(flush(spool, err));
        drop_buffer(spool);
    }
    matrix->memory = spool->buffer;
    matrix->file = spool->file;
    matrix->offset = 0;
    return TOKUI_OK;
}

void tk_spool_free(tk_spool *spool)
{
    free(spool->buffer);
    if (spool->has_file)
        tk_file_close(spool->file);
    *spool = (tk_spool){0};
}
