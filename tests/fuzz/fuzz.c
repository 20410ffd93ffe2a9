#include "fuzz/fuzz.h"

#include <ctype.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/random.h"
#include "base/special.h"
#include "support/check.h"

enum { MAX_INPUT_BYTES = 1 << 16, MAX_CORPUS = 2048, OUTCOME_LETTERS = 96 };

typedef struct fuzzer {
    tk_arena arena;
    const fuzz_plan *plan;
    tk_random random;
    size_t word_count, corpus_size, outcome_count;
    fuzz_bytes corpus[MAX_CORPUS];
    uint64_t outcomes[MAX_CORPUS];
    char input[MAX_INPUT_BYTES + 1];
    size_t size;
    char path[32];
    int file;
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
    if (f->size - removed + added > MAX_INPUT_BYTES)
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

static void start_from(fuzzer *f, fuzz_bytes start)
{
    f->size = 0;
    replace(f, 0, 0, start.data, start.size);
}

static const char *try_input(fuzzer *f)
{
    assert_true(pwrite(f->file, f->input, f->size, 0) == (ssize_t)f->size);
    assert_int_equal(ftruncate(f->file, (off_t)f->size), 0);
    /* A copy of the exact size lets the sanitizer see a read past the end. */
    char *copy = calloc(f->size + 1, 1);
    if (!copy)
        abort();
    memcpy(copy, f->input, f->size);
    const char *outcome = f->plan->target((fuzz_bytes){copy, f->size}, f->path, f->plan->context);
    free(copy);
    return outcome;
}

static void replay_finds(fuzzer *f)
{
    glob_t finds;
    glob(tk_arena_printf(&f->arena, SOURCE_DIR "/tests/fuzz/found/%s/*", f->plan->name), 0, NULL,
         &finds);
    for (size_t i = 0; i < finds.gl_pathc; i++) {
        FILE *stream = fopen(finds.gl_pathv[i], "rb");
        assert_non_null(stream);
        fprintf(stderr, "replaying %s\n", finds.gl_pathv[i]);
        f->size = fread(f->input, 1, MAX_INPUT_BYTES, stream);
        fclose(stream);
        try_input(f);
    }
    globfree(&finds);
}

#ifdef TOKUI_LIBFUZZER
int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*try)(const uint8_t *, size_t));
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static fuzzer *guided;
static clock_t deadline;
static const char INPUT_PATH[] = "input-XXXXXX";

/* Half the mutations are ours, which brings in the samples and the words. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    fuzzer *f = guided;
    f->random = tk_random_seed(seed);
    if (pick(f, 2))
        return LLVMFuzzerMutate(data, size, room);
    start_from(f, pick(f, 16) ? (fuzz_bytes){(const char *)data, size}
                              : f->corpus[pick(f, f->corpus_size)]);
    mutate(f);
    memcpy(data, f->input, tk_min_size(f->size, room));
    return tk_min_size(f->size, room);
}

static int try_guided(const uint8_t *data, size_t size)
{
    start_from(guided, (fuzz_bytes){(const char *)data, size});
    try_input(guided);
    /* libFuzzer's own limit is of wall time. This signal makes it report and exit. */
    if (clock() > deadline)
        raise(SIGUSR1);
    return 0;
}

/* Works in the current folder, and does not return. */
static void search(fuzzer *f)
{
    char *flags[] = {"fuzz",
                     "corpus",
                     "-max_len=8192",
                     "-timeout=60",
                     "-rss_limit_mb=2048",
                     "-entropic_scale_per_exec_time=1",
                     "-print_final_stats=1",
                     "-verbosity=0",
                     "-print_funcs=0",
                     NULL};
    const char *seconds = getenv("FUZZ_SECONDS");
    guided = f;
    deadline = (seconds ? strtol(seconds, NULL, 10) : 1) * CLOCKS_PER_SEC;
    LLVMFuzzerRunDriver(&(int){COUNT(flags) - 1}, &(char **){flags}, try_guided);
}
#else
static const char INPUT_PATH[] = "/tmp/tokui-fuzz-XXXXXX";

static void keep_if_new(fuzzer *f, const char *outcome)
{
    uint64_t hash = 0;
    const char *named = strstr(outcome, f->path);
    outcome = named ? named + strlen(f->path) : outcome;
    for (size_t letters = 0; *outcome && letters < OUTCOME_LETTERS; outcome++)
        if (isalpha((unsigned char)*outcome) && ++letters)
            hash = hash * 131 + (unsigned char)*outcome;
    for (size_t i = 0; i < f->outcome_count; i++)
        if (f->outcomes[i] == hash)
            return;
    if (f->corpus_size == MAX_CORPUS)
        return;
    f->outcomes[f->outcome_count++] = hash;
    f->corpus[f->corpus_size++] =
        (fuzz_bytes){tk_arena_copy(&f->arena, f->input, f->size, 1), f->size};
    assert_false(f->arena.failed);
}

static void search(fuzzer *f)
{
    for (size_t round = 0; round < f->plan->rounds; round++) {
        start_from(f, f->corpus[pick(f, pick(f, 2) ? f->plan->sample_count : f->corpus_size)]);
        for (size_t left = 1 + pick(f, 4); left > 0; left--)
            mutate(f);
        keep_if_new(f, try_input(f));
    }
}
#endif

size_t fuzz_run(const fuzz_plan *plan)
{
    fuzzer *f = tk_arena_owner(sizeof *f);
    if (!f || plan->sample_count > MAX_CORPUS)
        abort();
    memcpy(f->path, INPUT_PATH, sizeof INPUT_PATH);
    f->file = mkstemp(f->path);
    assert_true(f->file >= 0);
    fprintf(stderr, "fuzzing through %s\n", f->path);
    f->plan = plan;
    f->random = tk_random_seed(1);
    f->corpus_size = plan->sample_count;
    memcpy(f->corpus, plan->samples, plan->sample_count * sizeof *plan->samples);
    while (plan->words && plan->words[f->word_count])
        f->word_count++;
    replay_finds(f);
    search(f);
    const size_t outcomes = f->outcome_count;
    close(f->file);
    unlink(f->path);
    tk_arena_free(&f->arena);
    return outcomes;
}
