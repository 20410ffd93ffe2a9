/* What is known about germs that have been met before, under any names of their variables. */
#ifndef TK_EXACT_MEMO_H
#define TK_EXACT_MEMO_H

#include "theory/exact/canonical.h"
#include "theory/exact/trace.h"

typedef struct tk_memo_item {
    struct tk_memo_item *next;
    tk_key key;
    tk_interval value;
    const tk_remark *derivation;
} tk_memo_item;

/* Starts as {0}. */
typedef struct tk_memo {
    tk_memo_item **buckets;
} tk_memo;

/* The entry for a key, made if need be. Once memory is short, new entries last only for the scope.
 */
tk_memo_item *tk_memo_entry(tk_ring *ring, tk_memo *memo, tk_key key);

#endif
