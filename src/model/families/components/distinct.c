#include "model/families/components/distinct.h"

#include <stdint.h>
#include <string.h>

/* With more of the rows distinct, a weighted copy saves too little. */
static const double MAX_DISTINCT_SHARE = 0.75;

static size_t hash_of(const tk_features *rows, size_t row)
{
    uint64_t hash = 0, bits = 0;
    for (size_t f = 0; f < rows->count; f++) {
        memcpy(&bits, &rows->values[f * tk_padded(rows->n) + row], sizeof bits);
        hash = (hash ^ bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15u;
        hash ^= hash >> 29;
    }
    return hash;
}

static bool are_equal(const tk_features *rows, size_t a, size_t b)
{
    for (size_t at = 0; at < rows->count * tk_padded(rows->n); at += tk_padded(rows->n))
        if (rows->values[at + a] != rows->values[at + b])
            return false;
    return true;
}

/* Sets, for the first row of each kind, how many there are. Returns the number of kinds. */
static size_t tally(const tk_features *rows, size_t *slots, size_t room, size_t *copies)
{
    size_t kinds = 0;
    for (size_t row = 0; row < rows->n; row++) {
        size_t slot = hash_of(rows, row) % room;
        while (slots[slot] && !are_equal(rows, slots[slot] - 1, row))
            slot = (slot + 1) % room;
        kinds += slots[slot] == 0;
        slots[slot] = slots[slot] ? slots[slot] : row + 1;
        copies[slots[slot] - 1]++;
    }
    return kinds;
}

tk_features tk_distinct_rows(const tk_features *rows, tk_arena *arena)
{
    const size_t room = 2 * rows->n + 1;
    size_t *slots = TK_NEW(arena, size_t, room + rows->n);
    const size_t kinds = slots ? tally(rows, slots, room, slots + room) : rows->n;
    const size_t stride = tk_padded(kinds);
    double *values = (double)kinds <= MAX_DISTINCT_SHARE * (double)rows->n
                         ? TK_NEW(arena, double, (rows->count + 1) * stride)
                         : NULL;
    for (size_t row = 0, kind = 0; values && row < rows->n; row++) {
        if (slots[room + row] == 0)
            continue;
        for (size_t f = 0; f < rows->count; f++)
            values[f * stride + kind] = rows->values[f * tk_padded(rows->n) + row];
        values[rows->count * stride + kind++] = (double)slots[room + row];
    }
    tk_arena_release(arena, slots);
    return values ? (tk_features){kinds, rows->count, values, values + rows->count * stride}
                  : *rows;
}
