#include "data/draws/input.h"

#include <string.h>
#include <zlib.h>

#include "base/special.h"
#include "data/text_file.h"

enum { MAGIC_BYTES = 8, CHUNK = 1 << 20, MAX_CONVERTED_BYTES = 1 << 30 };

static tokui_status read_stream(tk_draws_input *input, char *to, size_t bytes, size_t *got,
                                tokui_error *err)
{
    tk_stream *stream = &input->stream;
    TK_TRY(tk_stream_read(stream, to, bytes, got, err));
    if (stream->size > 0 && bytes > MAGIC_BYTES) {
        const double done = input->share * (double)gzoffset(stream->gzip) / (double)stream->size;
        tk_pool_advance(input->pool, done - input->share_done);
        input->share_done = done;
    }
    return tk_pool_poll(input->pool, err);
}

tokui_status tk_input_open(const char *path, const char *encoding, tk_pool *pool, double share,
                           tk_draws_input *input, tokui_error *err)
{
    *input = (tk_draws_input){.stream.name = tk_file_name(path), .pool = pool, .share = share};
    if (encoding)
        return tk_text_file_read(path, encoding, MAX_CONVERTED_BYTES, &input->ahead, err);
    TK_TRY(tk_stream_open(path, &input->stream, err));
    char magic[MAGIC_BYTES];
    size_t got = 0;
    TK_TRY(read_stream(input, magic, sizeof magic, &got, err));
    input->in_place = input->stream.size > 0 && gzdirect(input->stream.gzip);
    tk_text_append(&input->ahead, magic, got);
    return input->ahead.failed ? tk_no_memory(err) : TOKUI_OK;
}

bool tk_input_starts_with(const tk_draws_input *input, const char *magic)
{
    return strncmp(tk_text_string(&input->ahead), magic, strlen(magic)) == 0;
}

tokui_status tk_input_read(tk_draws_input *input, void *to, size_t bytes, size_t *got,
                           tokui_error *err)
{
    const size_t ready = tk_min_size(bytes, input->ahead.length - input->ahead_used);
    size_t fresh = 0;
    memcpy(to, tk_text_string(&input->ahead) + input->ahead_used, ready);
    input->ahead_used += ready;
    if (ready < bytes && input->stream.gzip)
        TK_TRY(read_stream(input, (char *)to + ready, bytes - ready, &fresh, err));
    *got = ready + fresh;
    return TOKUI_OK;
}

tokui_status tk_input_spool(tk_draws_input *input, size_t limit, tk_spool *spool, tokui_error *err)
{
    for (size_t left = limit, got = CHUNK; left > 0 && got == CHUNK; left -= got) {
        const size_t length = tk_spool_length(spool), wanted = tk_min_size(left, CHUNK);
        void *room = NULL;
        TK_TRY(tk_spool_extend(spool, wanted, &room, err));
        TK_TRY(tk_input_read(input, room, wanted, &got, err));
        tk_spool_truncate(spool, length + got);
    }
    return TOKUI_OK;
}

void tk_input_close(tk_draws_input *input)
{
    tk_stream_close(&input->stream);
    tk_text_free(&input->ahead);
    *input = (tk_draws_input){0};
}
