#include "data/draws/observation_labels.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

void tk_key_append(tk_text *key, const char *part, size_t length)
{
    tk_text_append(key, part, length);
    tk_text_append(key, "\x1F", 1);
}

void tk_key_append_number(tk_text *key, size_t number)
{
    char digits[24], *at = digits + sizeof digits;
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    tk_key_append(key, at, (size_t)(digits + sizeof digits - at));
}

void tk_label_writer_name(tk_label_writer *writer, const char *name, size_t length)
{
    tk_text_append(&writer->shown, name, length);
    tk_key_append_number(&writer->keys[TK_KEY_VALUES], 0);
    tk_key_append(&writer->keys[TK_KEY_VALUES], name, length);
}

void tk_label_writer_next(tk_label_writer *writer)
{
    tk_text_append(&writer->shown, "", 1);
    for (size_t key = 0; key < TK_KEY_COUNT; key++)
        tk_text_append(&writer->keys[key], "", 1);
    writer->count++;
}

void tk_label_writer_free(tk_label_writer *writer)
{
    tk_text_free(&writer->shown);
    for (size_t key = 0; key < TK_KEY_COUNT; key++)
        tk_text_free(&writer->keys[key]);
    writer->count = 0;
}

/* The number of the first of the strings that is not UTF-8, from 1; or 0. */
static size_t first_undecodable(const tk_text *strings)
{
    iconv_t converter = iconv_open("UTF-16", "UTF-8");
    if ((intptr_t)converter == -1)
        return 0;
    char *in = strings->data;
    size_t left = strings->length, number = 1;
    for (bool valid = true; left > 0 && valid;) {
        char chunk[1 << 15], *out = chunk;
        size_t room = sizeof chunk;
        valid = iconv(converter, &in, &left, &out, &room) != (size_t)-1 || errno == E2BIG;
    }
    iconv_close(converter);
    for (const char *at = strings->data; left > 0 && at < in; at++)
        number += *at == '\0';
    return left > 0 ? number : 0;
}

static const char **split(tk_arena *arena, tk_text *strings, size_t count)
{
    arena->failed |= strings->failed;
    if (strings->failed || strings->length == count)
        return NULL;
    const char **list = TK_NEW(arena, const char *, count);
    const char *at = tk_arena_copy(arena, strings->data, strings->length, 1);
    tk_text_free(strings);
    for (size_t i = 0; i < count && list && at; i++, at += strlen(at) + 1)
        list[i] = at;
    return list;
}

tokui_status tk_label_writer_finish(tk_label_writer *writer, tk_observation_labels *labels,
                                    tokui_error *err)
{
    const size_t undecodable = first_undecodable(&writer->shown);
    labels->shown = split(&labels->arena, &writer->shown, writer->count);
    for (size_t key = 0; key < TK_KEY_COUNT; key++)
        labels->keys[key] = split(&labels->arena, &writer->keys[key], writer->count);
    tk_label_writer_free(writer);
    if (undecodable)
        return tk_fail(
            err, TOKUI_EDATA,
            "the label of observation %zu is not UTF-8 text; name a text file's encoding "
            "with --encoding (such as cp932 or latin1)",
            undecodable);
    return labels->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

const char **tk_copy_labels(tk_arena *arena, const char *const *labels, size_t count)
{
    if (!labels)
        return NULL;
    tk_text strings = {0};
    for (size_t i = 0; i < count; i++)
        tk_text_append(&strings, labels[i], strlen(labels[i]) + 1);
    const char **copy = split(arena, &strings, count);
    tk_text_free(&strings);
    return copy;
}

typedef struct keyed {
    const char *key;
    size_t index;
} keyed;

static int compare_keyed(const void *first, const void *second)
{
    const keyed *a = first, *b = second;
    const int order = strcmp(a->key, b->key);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static keyed *sort_keys(tk_arena *arena, const char *const *keys, size_t n)
{
    keyed *sorted = TK_NEW(arena, keyed, n);
    if (!sorted)
        return NULL;
    for (size_t i = 0; i < n; i++)
        sorted[i] = (keyed){keys[i], i};
    qsort(sorted, n, sizeof *sorted, compare_keyed);
    return sorted;
}

typedef struct overlap {
    size_t shared;
    size_t stray;  /* an observation of the other file that has no partner */
    bool repeated; /* whether some label stands for several observations, in another order */
} overlap;

static overlap match(const char *const *first, const char *const *other, size_t n, size_t *partners,
                     tk_arena *arena)
{
    overlap found = {0};
    for (; found.shared < n && strcmp(first[found.shared], other[found.shared]) == 0;
         found.shared++)
        partners[found.shared] = found.shared;
    if (found.shared == n)
        return found;
    const keyed *a = sort_keys(arena, first, n), *b = sort_keys(arena, other, n);
    found.shared = 0;
    for (size_t i = 0, j = 0; j < n && a && b; j++) {
        found.repeated |= j > 0 && strcmp(b[j - 1].key, b[j].key) == 0;
        while (i < n && strcmp(a[i].key, b[j].key) < 0)
            i++;
        if (i < n && strcmp(a[i].key, b[j].key) == 0) {
            partners[b[j].index] = a[i++].index;
            found.shared++;
        } else {
            found.stray = b[j].index;
        }
    }
    return found;
}

static bool has_keys(const tk_observation_labels *labels)
{
    for (tk_key_kind key = 0; key < TK_KEY_COUNT; key++)
        if (labels->keys[key])
            return true;
    return false;
}

tokui_status tk_pair_observations(const tk_observation_labels *first,
                                  const tk_observation_labels *other, size_t n, size_t *partners,
                                  tk_pairing *pairing, tokui_error *err)
{
    for (tk_key_kind key = 0; key < TK_KEY_COUNT; key++) {
        if (!first->keys[key] || !other->keys[key])
            continue;
        tk_arena arena = {0};
        const overlap found = match(first->keys[key], other->keys[key], n, partners, &arena);
        const bool failed = arena.failed, by_place = key == TK_KEY_PLACE;
        tk_arena_free(&arena);
        if (failed)
            return tk_no_memory(err);
        *pairing = by_place && (first->are_names || other->are_names) ? TK_PAIRED_BY_INDEX
                                                                      : TK_PAIRED_BY_LABEL;
        if (found.shared == n && !found.repeated)
            return TOKUI_OK;
        if (found.shared == n)
            return tk_fail(
                err, TOKUI_EDATA,
                "their labels repeat and come in another order, so they cannot be paired");
        if (found.shared > 0 && (by_place || (first->are_names && other->are_names)))
            return tk_fail(err, TOKUI_EDATA, "only the second has %.200s",
                           other->shown ? other->shown[found.stray] : "empty labels");
    }
    for (size_t i = 0; i < n; i++)
        partners[i] = i;
    *pairing = has_keys(first) || has_keys(other) ? TK_PAIRED_BY_POSITION : TK_PAIRED_UNLABELLED;
    return TOKUI_OK;
}
