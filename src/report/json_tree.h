/* Building JSON without checking each step: a failure is remembered, and shows at the end. */
#ifndef TK_REPORT_JSON_TREE_H
#define TK_REPORT_JSON_TREE_H

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"
#include "criteria/estimate.h"

/* Starts from tk_json_start. */
typedef struct tk_json {
    json_t *root;
    bool failed;
} tk_json;

/* An object with the format's number and the version. */
tk_json tk_json_start(void);

/* Puts `value` into an object under `key`, or with a NULL key at the end of an array. Takes over
 * the value and returns it, or NULL. */
json_t *tk_json_add(tk_json *json, json_t *parent, const char *key, json_t *value);

/* Non-finite numbers and NULL text are null. */
void tk_json_number(tk_json *json, json_t *parent, const char *key, double value);
void tk_json_count(tk_json *json, json_t *parent, const char *key, size_t value);
void tk_json_text(tk_json *json, json_t *parent, const char *key, const char *text);
void tk_json_numbers(tk_json *json, json_t *parent, const char *key, const double *values,
                     size_t count);

/* KEY, mcse_KEY, and se_KEY where there is one. */
void tk_json_estimate(tk_json *json, json_t *parent, const char *key, tk_estimate estimate);

/* Writes the tree out, for tokui_text_free, and frees it. */
tokui_status tk_json_finish(tk_json *json, char **text, tokui_error *err);

#endif
