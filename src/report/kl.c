/* The result of tokui_kl as JSON and for a terminal. */
#include "study/kl/kl.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "report/grid.h"
#include "report/json_warnings.h"
#include "report/number.h"

static void add_information(tk_json *json, const char *key, const tk_information *found)
{
    char name[32];
    const bool is_random = strcmp(found->method, TK_MONTE_CARLO) == 0;
    tk_json_estimate(json, json->root, key,
                     (tk_estimate){found->value, is_random ? found->error : 0, NAN});
    snprintf(name, sizeof name, "error_%s", key);
    tk_json_number(json, json->root, name, found->error);
    snprintf(name, sizeof name, "method_%s", key);
    tk_json_text(json, json->root, name, found->method);
}

tokui_status tokui_kl_json(const tokui_kl_result *result, char **text, tokui_error *err)
{
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_json json = tk_json_start();
    tk_json_text(&json, json.root, "q", result->q);
    tk_json_text(&json, json.root, "p", result->p);
    for (size_t t = 0; t < TK_INFORMATIONS; t++)
        add_information(&json, tk_information_keys[t], &result->found.of[t]);
    json_t *reasons = tk_json_add(&json, json.root, "reasons", json_object());
    for (size_t t = 0; t < TK_INFORMATIONS; t++)
        if (result->found.of[t].reason)
            tk_json_text(&json, reasons, tk_information_keys[t], result->found.of[t].reason);
    tk_warning warning = {0};
    warning.message = tokui_kl_warning(result, 0, &warning.code);
    tk_json_warnings(&json, json.root, &(tk_warnings){warning.message != NULL, &warning});
    return tk_json_finish(&json, text, err);
}

tokui_status tokui_kl_text(const tokui_kl_result *result, char **text, tokui_error *err)
{
    static const char *const TITLES[] = {"entropy of Q", "cross-entropy", "KL(Q || P)"};
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_text lines = {0}, out = {0};
    tk_text_printf(&lines, "Q = %s\nP = %s\n\n", result->q, result->p);
    for (size_t t = 0; t < TK_INFORMATIONS; t++) {
        const tk_information *found = &result->found.of[t];
        tk_text_printf(&lines, "%-14s%15s nats  ", TITLES[t], tk_numeral_of(found->value, 10).text);
        if (found->error > 0)
            tk_text_printf(&lines, "± %.1e  ", found->error);
        tk_text_printf(&lines, "(%s)\n", found->reason ? found->reason : found->method);
    }
    tk_write_wrapped(tk_text_string(&lines), 2, &out);
    out.failed |= lines.failed;
    tk_text_free(&lines);
    return tk_text_finish(&out, text, err);
}
