#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The sanitizer must be told where a block ends, short of its allocation's end. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum { CACHE_LINE = 64 };

/* Sits just before the memory handed out. */
typedef struct tk_arena_block {
    struct tk_arena_block *next, *previous;
    void *allocation;
    size_t bytes;
    void (*destroy)(void *object); /* of the pointer that the block holds; or NULL */
} block;

void *tk_arena_alloc(tk_arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    char *allocation = NULL;
    /* calloc leaves large blocks untouched, so they take no memory until they are used. */
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 2)
        allocation = calloc(1, sizeof(block) + CACHE_LINE + bytes);
    if (!allocation) {
        arena->failed = true;
        return NULL;
    }
    char *memory = allocation + sizeof(block);
    memory += CACHE_LINE - (uintptr_t)memory % CACHE_LINE;
    ASAN_POISON_MEMORY_REGION(memory + bytes,
                              (size_t)(allocation + sizeof(block) + CACHE_LINE - memory));
    block *head = (block *)memory - 1;
    *head = (block){.next = arena->blocks, .allocation = allocation, .bytes = bytes};
    if (head->next)
        head->next->previous = head;
    arena->blocks = head;
    return memory;
}

void tk_arena_release(tk_arena *arena, void *memory)
{
    if (!memory)
        return;
    block *head = (block *)memory - 1;
    if (head->previous)
        head->previous->next = head->next;
    else
        arena->blocks = head->next;
    if (head->next)
        head->next->previous = head->previous;
    free(head->allocation);
}

void *tk_arena_resize(tk_arena *arena, void *old, size_t count, size_t size)
{
    void *memory = tk_arena_alloc(arena, count, size);
    if (!memory || !old)
        return memory;
    const size_t bytes = ((block *)old - 1)->bytes;
    memcpy(memory, old, bytes < count * size ? bytes : count * size);
    tk_arena_release(arena, old);
    return memory;
}

void *tk_arena_grow(tk_arena *arena, void *array, size_t count, size_t size)
{
    if (array && ((block *)array - 1)->bytes / size > count)
        return array;
    return tk_arena_resize(arena, array, 2 * count + 4, size);
}

void *tk_arena_copy(tk_arena *arena, const void *source, size_t count, size_t size)
{
    void *copy = tk_arena_alloc(arena, count, size);
    if (copy && count > 0)
        memcpy(copy, source, count * size);
    return copy;
}

char *tk_arena_strndup(tk_arena *arena, const char *text, size_t length)
{
    char *copy = TK_NEW(arena, char, length + 1);
    if (copy)
        memcpy(copy, text, length);
    return copy;
}

char *tk_arena_strdup(tk_arena *arena, const char *text)
{
    return text ? tk_arena_strndup(arena, text, strlen(text)) : NULL;
}

char *tk_arena_printf(tk_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = TK_NEW(arena, char, size);
    if (text) {
        va_start(args, format);
        vsnprintf(text, size, format, args);
        va_end(args);
    }
    return text;
}

void *tk_arena_owner(size_t size)
{
    tk_arena arena = {0};
    tk_arena *owner = tk_arena_alloc(&arena, 1, size);
    if (owner)
        *owner = arena;
    return owner;
}

bool tk_arena_adopt(tk_arena *arena, void *object, void (*destroy)(void *object))
{
    void **holder = tk_arena_copy(arena, &object, 1, sizeof object);
    if (holder)
        ((block *)holder - 1)->destroy = destroy;
    else
        destroy(object);
    return holder != NULL;
}

void tk_arena_merge(tk_arena *arena, tk_arena *from)
{
    block *last = from->blocks;
    while (last && last->next)
        last = last->next;
    if (last) {
        last->next = arena->blocks;
        if (last->next)
            last->next->previous = last;
        arena->blocks = from->blocks;
    }
    arena->failed |= from->failed;
    *from = (tk_arena){0};
}

void tk_arena_free(tk_arena *arena)
{
    block *head = arena->blocks;
    *arena = (tk_arena){0};
    while (head) {
        block *next = head->next;
        if (head->destroy)
            head->destroy(*(void **)(head + 1));
        free(head->allocation);
        head = next;
    }
}

bool tk_make_room(tk_arena *arena, void *array_address, size_t count, size_t size)
{
    void *array = NULL;
    memcpy(&array, array_address, sizeof array);
    array = tk_arena_grow(arena, array, count, size);
    if (array)
        memcpy(array_address, &array, sizeof array);
    return array != NULL;
}
