/* The nearest known name to a misspelt one. Inline, so that the command line can use it too. */
#ifndef TK_BASE_SUGGEST_H
#define TK_BASE_SUGGEST_H

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { TK_SUGGEST_MAX_LENGTH = 64 };

/* Starts as {.typed = name}. Offer every known name, then put tk_suggest_hint in the message. */
typedef struct tk_suggest {
    const char *typed;
    const char *nearest;
    size_t distance;
    size_t offered;
    char known[200]; /* the first few names, for when none is near */
    char hint[256];
} tk_suggest;

/* Edits between two names, case aside, with a swap of neighbours as one (Damerau 1964). */
static inline size_t tk_edit_distance(const char *a, const char *b)
{
    unsigned char cost[TK_SUGGEST_MAX_LENGTH + 1][TK_SUGGEST_MAX_LENGTH + 1];
    const size_t rows = strnlen(a, TK_SUGGEST_MAX_LENGTH),
                 columns = strnlen(b, TK_SUGGEST_MAX_LENGTH);
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0) {
                const bool same =
                    tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
                const int gap = cost[i - 1][j] < cost[i][j - 1] ? cost[i - 1][j] : cost[i][j - 1];
                best = cost[i - 1][j - 1] + !same;
                best = gap + 1 < best ? gap + 1 : best;
                if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] &&
                    cost[i - 2][j - 2] + 1 < best)
                    best = cost[i - 2][j - 2] + 1;
            }
            cost[i][j] = (unsigned char)best;
        }
    return cost[rows][columns];
}

static inline void tk_suggest_offer(tk_suggest *suggest, const char *name)
{
    const size_t typed = strlen(suggest->typed), length = strlen(name);
    const size_t shorter = typed < length ? typed : length;
    const size_t distance = tk_edit_distance(suggest->typed, name);
    const bool near = (distance <= 1 + typed / 4 && distance < typed + length - shorter) ||
                      (shorter >= 3 && strncmp(suggest->typed, name, shorter) == 0);
    if (near && (!suggest->nearest || distance < suggest->distance)) {
        suggest->nearest = name;
        suggest->distance = distance;
    }
    const size_t used = strlen(suggest->known), room = sizeof suggest->known - used;
    if (used >= 3 && strcmp(suggest->known + used - 3, "...") == 0)
        return;
    snprintf(suggest->known + used, room, "%s%s", suggest->offered++ ? ", " : "",
             length + 8 < room ? name : "...");
}

/* "; did you mean 'x'?", or "; the choices are a, b", or nothing. */
static inline const char *tk_suggest_hint(tk_suggest *suggest)
{
    suggest->hint[0] = '\0';
    if (suggest->nearest)
        snprintf(suggest->hint, sizeof suggest->hint, "; did you mean '%s'?", suggest->nearest);
    else if (suggest->offered > 0)
        snprintf(suggest->hint, sizeof suggest->hint, "; the choices are %s", suggest->known);
    return suggest->hint;
}

#endif
