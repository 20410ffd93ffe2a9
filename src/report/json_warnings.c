#include "report/json_warnings.h"

void tk_json_warnings(tk_json *json, json_t *parent, const tk_warnings *warnings)
{
    json_t *list = tk_json_add(json, parent, "warnings", json_array());
    for (size_t w = 0; w < warnings->count; w++) {
        json_t *item = tk_json_add(json, list, NULL, json_object());
        tk_json_text(json, item, "code", warnings->items[w].code);
        tk_json_text(json, item, "message", warnings->items[w].message);
    }
}
