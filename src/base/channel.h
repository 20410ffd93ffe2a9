/* Values to bytes and back. One list of calls serves both directions, so the two cannot drift
 * apart. Counts take 64 bits and numbers are IEEE doubles, both with their least byte first. */
#ifndef TK_BASE_CHANNEL_H
#define TK_BASE_CHANNEL_H

#include "base/text.h"

/* Starts as {.out} for writing, or {.in, .left, .arena} for reading. Check the text or the arena,
 * and `is_damaged`. Once that is set, whatever is read is 0 or NULL. */
typedef struct tk_channel {
    tk_text *out;
    const char *in;
    size_t left;
    tk_arena *arena;
    bool is_damaged;
} tk_channel;

void tk_move_bytes(tk_channel *channel, void *value, size_t size);
#define TK_MOVE(channel, field) tk_move_bytes(channel, &(field), sizeof(field))

/* The rest return the value: as it was when writing, and a new one when reading. */

/* Reading refuses one above `most`. */
size_t tk_move_count(tk_channel *channel, size_t count, size_t most);
bool tk_move_flag(tk_channel *channel, bool flag);

/* The length of a list whose items take at least a byte each. */
size_t tk_move_length(tk_channel *channel, size_t length);

/* Either may be NULL. Reading refuses an array of another `count`. */
void *tk_move_array(tk_channel *channel, const void *items, size_t count, size_t size);
const char *tk_move_text(tk_channel *channel, const char *text);

#endif
