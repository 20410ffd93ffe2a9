#include "data/quoting.h"

#include <jansson.h>
#include <string.h>

/* A file's name need not be UTF-8, which a table must be to be read back. */
static bool is_utf8(const char *text)
{
    json_error_t fault;
    json_t *value = json_pack_ex(&fault, 0, "s", text);
    const bool valid = value || json_error_code(&fault) != json_error_invalid_utf8;
    json_decref(value);
    return valid;
}

void tk_write_quoted(const char *cell, tk_text *text)
{
    const bool valid = is_utf8(cell);
    tk_text_printf(text, "\"%s", *cell && strchr("=+-@\t\r", *cell) ? "'" : "");
    for (; *cell; cell++) {
        const bool is_lost = !valid && (unsigned char)*cell >= 0x80;
        tk_text_append(text, "\"", *cell == '"');
        tk_text_append(text, *cell == '\n' ? " " : is_lost ? "?" : cell, 1);
    }
    tk_text_append(text, "\"", 1);
}
