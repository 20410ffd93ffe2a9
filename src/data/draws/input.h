/* A stream of draws whose start can be looked at, and whose reading shows as progress. */
#ifndef TK_DATA_DRAWS_INPUT_H
#define TK_DATA_DRAWS_INPUT_H

#include "base/pool.h"
#include "base/text.h"
#include "data/draws/spool.h"
#include "data/stream.h"

typedef struct tk_draws_input {
    tk_stream stream; /* only its name, where `ahead` holds the whole text */
    bool in_place;    /* whether the stream's bytes are the file's */
    tk_text ahead;    /* read from the stream already, and given out from `ahead_used` */
    size_t ahead_used;
    tk_pool *pool;
    double share, share_done; /* of the pool's progress, for reading all of it */
} tk_draws_input;

/* "-" is standard input. With an `encoding`, the whole file is converted to UTF-8 in memory. Close
 * the input after a failure too. */
tokui_status tk_input_open(const char *path, const char *encoding, tk_pool *pool, double share,
                           tk_draws_input *input, tokui_error *err);

/* Before any read: whether the stream starts with these bytes, at most 8. */
bool tk_input_starts_with(const tk_draws_input *input, const char *magic);

/* Gets fewer than `bytes` only at the end. */
tokui_status tk_input_read(tk_draws_input *input, void *to, size_t bytes, size_t *got,
                           tokui_error *err);

/* Copies what is left of the stream, up to `limit` bytes. */
tokui_status tk_input_spool(tk_draws_input *input, size_t limit, tk_spool *spool, tokui_error *err);

void tk_input_close(tk_draws_input *input);

#endif
