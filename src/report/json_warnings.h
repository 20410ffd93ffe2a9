#ifndef TK_REPORT_JSON_WARNINGS_H
#define TK_REPORT_JSON_WARNINGS_H

#include "report/json_tree.h"
#include "result/result.h"

/* Adds `warnings`, a list of {code, message}. */
void tk_json_warnings(tk_json *json, json_t *parent, const tk_warnings *warnings);

#endif
