#include "base/channel.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == sizeof(uint64_t),
               "values are moved as they lie in memory");

/* The next `size` bytes, or NULL. */
static const char *take(tk_channel *channel, size_t size)
{
    if ((channel->is_damaged |= size > channel->left))
        return NULL;
    channel->in += size;
    channel->left -= size;
    return channel->in - size;
}

void tk_move_bytes(tk_channel *channel, void *value, size_t size)
{
    const char *bytes = channel->out ? NULL : take(channel, size);
    if (channel->out)
        tk_text_append(channel->out, value, size);
    else if (bytes)
        memcpy(value, bytes, size);
    else
        memset(value, 0, size);
}

size_t tk_move_count(tk_channel *channel, size_t count, size_t most)
{
    TK_MOVE(channel, count);
    channel->is_damaged |= !channel->out && count > most;
    return channel->is_damaged ? 0 : count;
}

bool tk_move_flag(tk_channel *channel, bool flag)
{
    return tk_move_count(channel, flag, 1);
}

size_t tk_move_length(tk_channel *channel, size_t length)
{
    return tk_move_count(channel, length, channel->left);
}

void *tk_move_array(tk_channel *channel, const void *items, size_t count, size_t size)
{
    if (!tk_move_flag(channel, items != NULL))
        return NULL;
    channel->is_damaged |= tk_move_count(channel, count, channel->left / size) != count;
    if (channel->out) {
        tk_text_append(channel->out, items, count * size);
        return (void *)items;
    }
    const char *bytes = take(channel, count * size);
    return bytes ? tk_arena_copy(channel->arena, bytes, count, size) : NULL;
}

const char *tk_move_text(tk_channel *channel, const char *text)
{
    const size_t size = tk_move_length(channel, channel->out && text ? strlen(text) + 1 : 0);
    if (size == 0)
        return NULL;
    if (channel->out) {
        tk_text_append(channel->out, text, size);
        return text;
    }
    const char *bytes = take(channel, size);
    channel->is_damaged |= bytes && bytes[size - 1] != '\0';
    return channel->is_damaged ? NULL : tk_arena_strdup(channel->arena, bytes);
}
