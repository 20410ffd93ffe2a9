#include "data/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { CHUNK = 1 << 15 };

const char *tk_file_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static tokui_status read_bytes(const char *path, size_t limit, tk_text *bytes, tokui_error *err)
{
    const char *name = tk_file_name(path);
    gzFile file = name == path ? gzopen(path, "rb") : gzdopen(dup(STDIN_FILENO), "rb");
    if (!file)
        return tk_fail(err, TOKUI_EIO, "cannot open %s: %s", name, strerror(errno));
    char chunk[CHUNK];
    int got = 0, fault = Z_OK;
    while (bytes->length <= limit && !bytes->failed && (got = gzread(file, chunk, CHUNK)) > 0)
        tk_text_append(bytes, chunk, (size_t)got);
    const int cause = errno;
    gzerror(file, &fault);
    gzclose(file);
    if (bytes->failed || fault == Z_MEM_ERROR)
        return tk_no_memory(err);
    if (fault == Z_ERRNO)
        return tk_fail(err, TOKUI_EIO, "cannot read %s: %s", name, strerror(cause));
    if (fault != Z_OK)
        return tk_fail(err, TOKUI_EDATA, "%s: the gzip data is cut short or damaged", name);
    if (bytes->length > limit)
        return tk_fail(err, TOKUI_EDATA, "%s is larger than %zu MB, the limit", name, limit >> 20);
    return TOKUI_OK;
}

static size_t count_lines(const tk_text *text)
{
    size_t lines = 1;
    for (size_t at = 0; at < text->length; at++)
        lines += text->data[at] == '\n';
    return lines;
}

static tokui_status decode(const char *name, const char *encoding, tk_text *bytes, tk_text *text,
                           tokui_error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return tk_fail(err, TOKUI_EINVAL, "unknown encoding '%s'; `iconv -l` lists them", encoding);
    char *in = bytes->data;
    size_t in_left = bytes->length;
    bool valid = true;
    while (in_left > 0 && valid) {
        char chunk[CHUNK], *out = chunk;
        size_t out_left = CHUNK;
        valid = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1 || errno == E2BIG;
        tk_text_append(text, chunk, CHUNK - out_left);
    }
    iconv_close(converter);
    tk_text_append(text, "", 0);
    if (text->failed)
        return tk_no_memory(err);
    if (valid && strlen(text->data) == text->length)
        return TOKUI_OK;
    text->length = strlen(text->data);
    return tk_fail(err, TOKUI_EDATA,
                   "%s, line %zu: this is not %s text; name its encoding with --encoding "
                   "(such as cp932, latin1 or utf-16)",
                   name, count_lines(text), encoding);
}

static void plain_line_ends(tk_text *text)
{
    const char *in = text->data + (strncmp(text->data, "\uFEFF", 3) == 0 ? 3 : 0);
    char *out = text->data;
    for (; *in; in++)
        if (*in != '\r')
            *out++ = *in;
        else if (in[1] != '\n')
            *out++ = '\n';
    *out = '\0';
    text->length = (size_t)(out - text->data);
}

static bool is_workbook(const tk_text *bytes)
{
    return bytes->length >= 4 && (memcmp(bytes->data, "PK\3\4", 4) == 0 ||
                                  memcmp(bytes->data, "\xD0\xCF\x11\xE0", 4) == 0);
}

tokui_status tk_text_file_read(const char *path, const char *encoding, size_t limit, tk_text *text,
                               tokui_error *err)
{
    const char *name = tk_file_name(path);
    tk_text bytes = {0};
    tokui_status status = read_bytes(path, limit, &bytes, err);
    if (status == TOKUI_OK && is_workbook(&bytes))
        status = tk_fail(err, TOKUI_EDATA,
                         "%s is a workbook or a zip archive, not text; export the sheet with "
                         "File > Save As > CSV UTF-8",
                         name);
    if (status == TOKUI_OK)
        status = decode(name, encoding ? encoding : "UTF-8", &bytes, text, err);
    if (status == TOKUI_OK)
        plain_line_ends(text);
    tk_text_free(&bytes);
    return status;
}
