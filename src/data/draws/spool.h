/* Bytes that arrive in one order and are read in another: in memory while they are few, then in a
 * nameless temporary file. */
#ifndef TK_DATA_DRAWS_SPOOL_H
#define TK_DATA_DRAWS_SPOOL_H

#include "data/draws/matrix.h"

/* Starts as {0}. */
typedef struct tk_spool {
    char *buffer;
    size_t buffered, capacity;
    size_t set_aside; /* of the memory allowance, for what the owner holds besides */
    size_t written;   /* to the file; the buffer follows them */
    bool has_file;
    int file;
} tk_spool;

/* The bytes of one file or spool that may stay in memory: TOKUI_MEMORY_MB, or 320 MiB. */
size_t tk_memory_allowance(void);

/* Refuses at once if `bytes` bytes will fit neither in memory nor in the temporary folder. */
tokui_status tk_spool_check_room(size_t bytes, tokui_error *err);

/* Adds `bytes` bytes, to be filled in through `*room` before the next call. */
tokui_status tk_spool_extend(tk_spool *spool, size_t bytes, void **room, tokui_error *err);

static inline size_t tk_spool_length(const tk_spool *spool)
{
    return spool->written + spool->buffered;
}

/* Forgets all after the first `length` bytes. */
void tk_spool_truncate(tk_spool *spool, size_t length);

/* Points the matrix at the contents, until the spool next changes. */
tokui_status tk_spool_locate(tk_spool *spool, tk_matrix *matrix, tokui_error *err);

void tk_spool_free(tk_spool *spool);

#endif
