/* Short names for a result's models, for tables and sentences. */
#ifndef TK_REPORT_LABELS_H
#define TK_REPORT_LABELS_H

#include "result/result.h"

typedef struct tk_labels {
    const char **of;    /* one a model */
    const char *shared; /* the spec with what differs as "...", where the labels are that part */
    bool numbered;      /* the labels are numbers, and need a legend */
} tk_labels;

/* Check the arena. */
tk_labels tk_labels_of(const tokui_result *result, tk_arena *arena);

#endif
