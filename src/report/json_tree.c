#include "report/json_tree.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "platform/c_locale.h"

tk_json tk_json_start(void)
{
    tk_json json = {.root = json_object()};
    tk_json_count(&json, json.root, "format", 1);
    tk_json_text(&json, json.root, "version", tokui_version());
    return json;
}

json_t *tk_json_add(tk_json *json, json_t *parent, const char *key, json_t *value)
{
    const int fault =
        key ? json_object_set_new(parent, key, value) : json_array_append_new(parent, value);
    json->failed |= fault != 0;
    return fault ? NULL : value;
}

void tk_json_number(tk_json *json, json_t *parent, const char *key, double value)
{
    tk_json_add(json, parent, key, isfinite(value) ? json_real(value) : json_null());
}

void tk_json_count(tk_json *json, json_t *parent, const char *key, size_t value)
{
    tk_json_add(json, parent, key, json_integer((json_int_t)value));
}

/* A file's name need not be UTF-8, which JSON must be. */
static json_t *ascii_only(const char *text)
{
    tk_text plain = {0};
    for (; *text; text++)
        tk_text_append(&plain, (unsigned char)*text < 0x80 ? text : "?", 1);
    json_t *value = plain.failed ? NULL : json_string(tk_text_string(&plain));
    tk_text_free(&plain);
    return value;
}

void tk_json_text(tk_json *json, json_t *parent, const char *key, const char *text)
{
    json_error_t fault;
    json_t *value = json_pack_ex(&fault, 0, "s?", text);
    const bool is_invalid = !value && json_error_code(&fault) == json_error_invalid_utf8;
    tk_json_add(json, parent, key, is_invalid ? ascii_only(text) : value);
}

void tk_json_numbers(tk_json *json, json_t *parent, const char *key, const double *values,
                     size_t count)
{
    json_t *array = tk_json_add(json, parent, key, json_array());
    for (size_t i = 0; i < count; i++)
        tk_json_number(json, array, NULL, values[i]);
}

void tk_json_estimate(tk_json *json, json_t *parent, const char *key, tk_estimate estimate)
{
    char name[64];
    tk_json_number(json, parent, key, estimate.value);
    snprintf(name, sizeof name, "mcse_%s", key);
    tk_json_number(json, parent, name, estimate.mcse);
    snprintf(name, sizeof name, "se_%s", key);
    if (!isnan(estimate.se))
        tk_json_number(json, parent, name, estimate.se);
}

static int append(const char *bytes, size_t length, void *text)
{
    tk_text_append(text, bytes, length);
    return ((tk_text *)text)->failed ? -1 : 0;
}

tokui_status tk_json_finish(tk_json *json, char **text, tokui_error *err)
{
    tk_text out = {0};
    const tk_host_locale host = tk_enter_c_locale();
    out.failed = json->failed || json_dump_callback(json->root, append, &out, JSON_INDENT(1)) != 0;
    tk_leave_c_locale(host);
    json_decref(json->root);
    tk_text_append(&out, "\n", 1);
    return tk_text_finish(&out, text, err);
}
