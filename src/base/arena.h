/* Allocations that are freed together. Allocate several, then check `failed` once. */
#ifndef TK_BASE_ARENA_H
#define TK_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Starts as {0}. One thread at a time. */
typedef struct tk_arena {
    struct tk_arena_block *blocks;
    bool failed;
} tk_arena;

/* Zeroed, and on cache lines of its own. NULL, with `failed` set, on overflow or lack of memory. */
void *tk_arena_alloc(tk_arena *arena, size_t count, size_t size);
#define TK_NEW(arena, type, count) ((type *)tk_arena_alloc(arena, count, sizeof(type)))

/* Frees one block of this arena, or NULL, ahead of the rest. */
void tk_arena_release(tk_arena *arena, void *memory);

/* Moves `old` (NULL, or a block of this arena) into a block of `count` items and frees it.
 * On failure `old` stays. */
void *tk_arena_resize(tk_arena *arena, void *old, size_t count, size_t size);

/* Makes room for item number `count` in an array that grows one item at a time from NULL. */
void *tk_arena_grow(tk_arena *arena, void *array, size_t count, size_t size);

/* Appends to an array that grows by tk_arena_grow. False if the arena fails. */
#define TK_PUSH(arena, array, count, ...)                                                          \
    (tk_make_room(arena, &(array), count, sizeof *(array)) &&                                      \
     ((array)[(count)++] = (__VA_ARGS__), true))
bool tk_make_room(tk_arena *arena, void *array_address, size_t count, size_t size);

void *tk_arena_copy(tk_arena *arena, const void *source, size_t count, size_t size);
char *tk_arena_strndup(tk_arena *arena, const char *text, size_t length);
char *tk_arena_strdup(tk_arena *arena, const char *text); /* NULL stays NULL */
char *tk_arena_printf(tk_arena *arena, const char *format, ...) TK_PRINTF(2, 3);

/* A zeroed struct that lives in its own arena, which must be its first member.
 * tk_arena_free on that member frees the struct too. */
void *tk_arena_owner(size_t size);

/* Has `destroy(object)` run when the arena is freed; at once, with false, for lack of memory. */
bool tk_arena_adopt(tk_arena *arena, void *object, void (*destroy)(void *object));

/* Moves all of `from`'s blocks into `arena`. */
void tk_arena_merge(tk_arena *arena, tk_arena *from);

void tk_arena_free(tk_arena *arena);

#endif
