#include "fuzz/fuzz.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/random.h"
#include "base/special.h"
#include "support/check.h"

enum { LARGEST_INPUT = 1 << 16, LARGEST_CORPUS = 2048, OUTCOME_LETTERS = 96 };

typedef struct fuzzer {
    tk_arena arena;
    const fuzz_plan *plan;
    tk_random random;
    size_t word_count, corpus_size, outcome_count;
    fuzz_bytes corpus[LARGEST_CORPUS];
    uint64_t outcomes[LARGEST_CORPUS];
    char input[LARGEST_INPUT + 1];
    size_t size;
} fuzzer;

static size_t pick(fuzzer *f, size_t count)
{
    return count > 0 ? tk_random_index(&f->random, count) : 0;
}

/* Mostly short, now and then as long as `most`. */
static size_t pick_length(fuzzer *f, size_t most)
{
    return tk_min_size(most, 1 + pick(f, (size_t)1 << pick(f, 12)));
}

static void replace(fuzzer *f, size_t at, size_t removed, const char *bytes, size_t added)
{
    if (f->size - removed + added > LARGEST_INPUT)
        return;
    memmove(f->input + at + added, f->input + at + removed, f->size - at - removed);
    memcpy(f->input + at, bytes, added);
    f->size = f->size - removed + added;
}

static void mutate(fuzzer *f)
{
    static const char *const NUMBERS[] = {"0",     "1",      "-1",         "65536",
                                          "1e308", "1e-320", "4294967296", "18446744073709551615"};
    const size_t at = pick(f, pick(f, 2) ? f->size + 1 : tk_min_size(f->size + 1, 200));
    const size_t rest = f->size - at, kind = pick(f, 16);
    const fuzz_bytes other = f->corpus[pick(f, f->corpus_size)];
    const size_t from = pick(f, other.size);
    const char byte =
        (char)(kind == 0 && rest ? f->input[at] ^ 1 << pick(f, 8) : (int)pick(f, 256));
    const char *word = kind < 9 && f->word_count ? f->plan->words[pick(f, f->word_count)]
                                                 : NUMBERS[pick(f, COUNT(NUMBERS))];
    if (kind < 3)
        replace(f, at, rest > 0 && kind < 2, &byte, 1);
    else if (kind < 11)
        replace(f, at, kind % 2 ? tk_min_size(rest, strlen(word)) : 0, word, strlen(word));
    else if (kind < 13)
        replace(f, at, pick_length(f, rest), "", 0);
    else if (kind < 15)
        replace(f, at, 0, other.data + from, pick_length(f, other.size - from));
    else
        f->size = at;
}

static void keep_if_new(fuzzer *f, const char *outcome, const char *path)
{
    uint64_t hash = 0;
    const char *named = strstr(outcome, path);
    outcome = named ? named + strlen(path) : outcome;
    for (size_t letters = 0; *outcome && letters < OUTCOME_LETTERS; outcome++)
        if (isalpha((unsigned char)*outcome) && ++letters)
            hash = hash * 131 + (unsigned char)*outcome;
    for (size_t i = 0; i < f->outcome_count; i++)
        if (f->outcomes[i] == hash)
            return;
    if (f->corpus_size == LARGEST_CORPUS)
        return;
    f->outcomes[f->outcome_count++] = hash;
    f->corpus[f->corpus_size++] =
        (fuzz_bytes){tk_arena_copy(&f->arena, f->input, f->size, 1), f->size};
    assert_false(f->arena.failed);
}

static void try_one(fuzzer *f, int file, const char *path)
{
    const fuzz_bytes start =
        f->corpus[pick(f, pick(f, 2) ? f->plan->sample_count : f->corpus_size)];
    f->size = 0;
    replace(f, 0, 0, start.data, start.size);
    for (size_t left = 1 + pick(f, 4); left > 0; left--)
        mutate(f);
    assert_true(pwrite(file, f->input, f->size, 0) == (ssize_t)f->size);
    assert_int_equal(ftruncate(file, (off_t)f->size), 0);
    /* A copy of the exact size lets the sanitizer see a read past the end. */
    char *copy = calloc(f->size + 1, 1);
    if (!copy)
        abort();
    memcpy(copy, f->input, f->size);
    keep_if_new(f, f->plan->target((fuzz_bytes){copy, f->size}, path, f->plan->context), path);
    free(copy);
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

size_t fuzz_run(const fuzz_plan *plan)
{
    char path[] = "/tmp/tokui-fuzz-XXXXXX";
    const int file = mkstemp(path);
    fuzzer *f = tk_arena_owner(sizeof *f);
    if (!f || file < 0 || plan->sample_count > LARGEST_CORPUS)
        abort();
    fprintf(stderr, "fuzzing through %s\n", path);
    f->plan = plan;
    f->random = tk_random_seed(setting("TOKUI_FUZZ_SEED", 1));
    f->corpus_size = plan->sample_count;
    memcpy(f->corpus, plan->samples, plan->sample_count * sizeof *plan->samples);
    while (plan->words && plan->words[f->word_count])
        f->word_count++;
    const time_t seconds = (time_t)setting("TOKUI_FUZZ_SECONDS", 0), end = time(NULL) + seconds;
    size_t round = 0;
    for (; seconds > 0 ? time(NULL) < end : round < plan->rounds; round++)
        try_one(f, file, path);
    const size_t outcomes = f->outcome_count;
    fprintf(stderr, "%zu inputs, %zu outcomes\n", round, outcomes);
    close(file);
    unlink(path);
    tk_arena_free(&f->arena);
    return outcomes;
}
