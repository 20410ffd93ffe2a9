#include "data/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

enum { CHUNK = 1 << 15 };

/* Each chunk is decoded and checked as it comes, so that endless input is refused early. */
typedef struct reading {
    const char *name, *encoding;
    iconv_t converter;
    tk_text *text;
    size_t line, line_start;
    bool after_return;
} reading;

static tokui_status refuse_bytes(const reading *r, tokui_error *err)
{
    return tk_fail(err, TOKUI_EDATA,
                   "%s, line %zu: this is not %s text; name its encoding with --encoding "
                   "(such as cp932, latin1 or utf-16)",
                   r->name, r->line, r->encoding);
}

/* Appends decoded text, with "\n" for each line ending. */
static tokui_status add_text(reading *r, char *start, const char *end, tokui_error *err)
{
    if (r->text->length == 0 && end - start >= 3 && memcmp(start, "\uFEFF", 3) == 0)
        start += 3;
    size_t length = 0;
    for (const char *at = start; at < end; at++) {
        const char c = *at;
        const bool is_second_half = c == '\n' && r->after_return;
        r->after_return = c == '\r';
        if (c == '\0')
            return refuse_bytes(r, err);
        if (is_second_half)
            continue;
        start[length++] = (char)(c == '\r' ? '\n' : c);
        if (c == '\r' || c == '\n') {
            r->line++;
            r->line_start = r->text->length + length;
        }
    }
    tk_text_append(r->text, start, length);
    if (r->text->failed)
        return tk_no_memory(err);
    return tk_check_line(r->name, r->line, r->text->length - r->line_start, err);
}

/* Leaves the bytes of a last character that is not whole. NULL for `*bytes` ends the text. */
static tokui_status decode(reading *r, char **bytes, size_t *left, tokui_error *err)
{
    int fault = E2BIG;
    while (fault == E2BIG) {
        char decoded[CHUNK], *end = decoded;
        size_t room = sizeof decoded;
        fault = iconv(r->converter, bytes, left, &end, &room) == (size_t)-1 ? errno : 0;
        TK_TRY(add_text(r, decoded, end, err));
    }
    return fault == EILSEQ ? refuse_bytes(r, err) : TOKUI_OK;
}

static bool is_workbook(const char *bytes, size_t length)
{
    return length >= 4 &&
           (memcmp(bytes, "PK\3\4", 4) == 0 || memcmp(bytes, "\xD0\xCF\x11\xE0", 4) == 0);
}

static tokui_status read_all(reading *r, tk_stream *stream, size_t limit, tokui_error *err)
{
    char chunk[CHUNK], *next = chunk;
    size_t left = 0;
    for (size_t total = 0, got = 1; got > 0; total += got) {
        memmove(chunk, next, left);
        TK_TRY(tk_stream_read(stream, chunk + left, sizeof chunk - left, &got, err));
        if (total == 0 && is_workbook(chunk, got))
            return tk_fail(err, TOKUI_EDATA,
                           "%s is a workbook or a zip archive, not text; export the sheet with "
                           "File > Save As > CSV UTF-8",
                           r->name);
        if (total + got > limit || stream->size > limit)
            return tk_fail(err, TOKUI_EDATA, "%s is larger than %zu MB, the limit", r->name,
                           limit >> 20);
        next = chunk;
        left += got;
        TK_TRY(decode(r, &next, &left, err));
    }
    return left > 0 ? refuse_bytes(r, err) : decode(r, &(char *){NULL}, &left, err);
}

tokui_status tk_text_file_read(const char *path, const char *encoding, size_t limit, tk_text *text,
                               tokui_error *err)
{
    reading r = {tk_file_name(path), encoding ? encoding : "UTF-8", .text = text, .line = 1};
    r.converter = iconv_open("UTF-8", r.encoding);
    if ((intptr_t)r.converter == -1)
        return errno == EINVAL ? tk_fail(err, TOKUI_EINVAL,
                                         "unknown encoding '%s'; use iconv's name for it, such as "
                                         "utf-8, cp932, latin1 or utf-16le",
                                         r.encoding)
                               : tk_no_memory(err);
    tk_stream stream = {0};
    tokui_status status = tk_stream_open(path, &stream, err);
    if (status == TOKUI_OK)
        status = read_all(&r, &stream, limit, err);
    tk_stream_close(&stream);
    iconv_close(r.converter);
    return status;
}
