/* A result in words, which the text and the LaTeX both set out. Unlike a tk_document it has no
 * tables, but nested steps of a proof, and mathematics between dollar signs, written as it would be
 * typed. Check the arena. */
#ifndef TK_REPORT_RLCT_OUTLINE_H
#define TK_REPORT_RLCT_OUTLINE_H

#include "base/text.h"
#include "study/rlct/findings.h"

typedef enum tk_passage_kind { TK_PARAGRAPH, TK_ROW, TK_STEP } tk_passage_kind;

typedef struct tk_passage {
    tk_passage_kind kind;
    const char *label, *text; /* a paragraph has no label */
    int depth;
} tk_passage;

/* Starts as {.arena}. */
typedef struct tk_rlct_outline {
    tk_arena *arena;
    tk_passage *passages;
    size_t count;
} tk_rlct_outline;

void tk_outline_result(const tokui_rlct_result *result, bool explain, tk_rlct_outline *outline);

/* K and the prior in the deciding chart, as mathematics. False if there is none. */
bool tk_phrase_normal_form(tk_arena *arena, const tk_threshold *threshold, const char **k,
                           const char **prior);

/* Without the dollar signs. */
const char *tk_plain(tk_arena *arena, const char *sentence);

#endif
