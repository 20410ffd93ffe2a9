/* A hash table from the keys of germs to the bounds known for them. */
#include "theory/exact/memo.h"

#include <string.h>

enum { BUCKETS = 1 << 14, MAX_BYTES = 1 << 29 };

tk_memo_item *tk_memo_entry(tk_ring *ring, tk_memo *memo, tk_key key)
{
    if (!memo->buckets)
        memo->buckets = TK_LASTING(ring, tk_memo_item *, BUCKETS);
    tk_memo_item **bucket = &memo->buckets[key.hash % BUCKETS];
    for (tk_memo_item *entry = *bucket; entry; entry = entry->next)
        if (tk_key_equal(entry->key, key))
            return entry;
    const bool lasts = ring->bytes < MAX_BYTES;
    tk_memo_item *entry =
        lasts ? TK_LASTING(ring, tk_memo_item, 1) : TK_SCOPED(ring, tk_memo_item, 1);
    *entry = (tk_memo_item){*bucket, key, tk_interval_unknown(ring), NULL};
    if (lasts) {
        entry->key.bytes = memcpy(tk_lasting(ring, key.length), key.bytes, key.length);
        *bucket = entry;
    }
    return entry;
}
