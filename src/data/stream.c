#include "data/stream.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <zlib.h>

#include "platform/files.h"

enum { BUFFER = 1 << 15 };

const char *tk_file_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

tokui_status tk_stream_open(const char *path, tk_stream *stream, tokui_error *err)
{
    const char *name = tk_file_name(path);
    const int file = name == path ? tk_file_open(path) : tk_file_duplicate(TK_STANDARD_INPUT);
    if (file < 0)
        return tk_fail(err, TOKUI_EIO, "cannot open %s: %s", name, strerror(errno));
    tk_file_info about;
    const bool is_whole =
        tk_file_info_of(file, &about) && about.kind == TK_REGULAR_FILE && tk_file_is_at_start(file);
    *stream = (tk_stream){name, gzdopen(file, "rb"), file, is_whole ? (size_t)about.size : 0};
    if (!stream->gzip) {
        tk_file_close(file);
        return tk_no_memory(err);
    }
    gzbuffer(stream->gzip, BUFFER);
    return TOKUI_OK;
}

tokui_status tk_stream_read(tk_stream *stream, char *to, size_t bytes, size_t *got,
                            tokui_error *err)
{
    *got = gzfread(to, 1, bytes, stream->gzip);
    const int cause = errno;
    int fault = Z_OK;
    gzerror(stream->gzip, &fault);
    if (fault == Z_MEM_ERROR)
        return tk_no_memory(err);
    if (fault == Z_ERRNO)
        return tk_fail(err, TOKUI_EIO, "cannot read %s: %s", stream->name, strerror(cause));
    if (fault != Z_OK)
        return tk_fail(err, TOKUI_EDATA, "%s: the gzip data is cut short or damaged", stream->name);
    return TOKUI_OK;
}

void tk_stream_close(tk_stream *stream)
{
    if (stream->gzip)
        gzclose(stream->gzip);
    stream->gzip = NULL;
}

tokui_status tk_check_line(const char *name, size_t number, size_t length, tokui_error *err)
{
    enum { TITLE_LINES = 1000 };
    if (length > TK_MAX_LINE_BYTES)
        return tk_fail(err, TOKUI_EDATA, "%s, line %zu is longer than %d MB, the limit", name,
                       number, TK_MAX_LINE_BYTES >> 20);
    if (number > TK_MAX_LINES + TITLE_LINES)
        return tk_fail(err, TOKUI_EDATA, "%s has more than %d lines, the limit", name,
                       TK_MAX_LINES);
    return TOKUI_OK;
}
