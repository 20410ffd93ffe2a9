/* A file or standard input as bytes, gzipped or not, and the limits of any text in it. */
#ifndef TK_DATA_STREAM_H
#define TK_DATA_STREAM_H

#include "base/error.h"

enum { TK_MAX_LINE_BYTES = 128 << 20, TK_MAX_LINES = 50000000 };

/* Starts as {0}. */
typedef struct tk_stream {
    const char *name; /* for messages */
    struct gzFile_s *gzip;
    int file;
    size_t size; /* on disk; 0 unless it is a regular file read from its start */
} tk_stream;

/* What messages call the file at `path`. */
const char *tk_file_name(const char *path);

/* "-" is standard input. */
tokui_status tk_stream_open(const char *path, tk_stream *stream, tokui_error *err);

/* Gets fewer than `bytes` only at the end. */
tokui_status tk_stream_read(tk_stream *stream, char *to, size_t bytes, size_t *got,
                            tokui_error *err);

void tk_stream_close(tk_stream *stream);

/* Refuses a line that is too far down, or of which too much has been read. */
tokui_status tk_check_line(const char *name, size_t number, size_t length, tokui_error *err);

#endif
