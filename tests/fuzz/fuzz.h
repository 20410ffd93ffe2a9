/* A mutation fuzzer for any parser. Run under the sanitizers, it finds memory faults; the target's
 * own assertions find the rest.
 *
 * In the test suite a run is short and seeded; after a crash, the input is in the file that the run
 * named. `make fuzz` hands each case named mutated_* to libFuzzer instead. Copy what that finds to
 * found/NAME/, which every run replays first. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stddef.h>

typedef struct fuzz_bytes {
    const char *data;
    size_t size;
} fuzz_bytes;

/* For a string literal, which may hold zeros. */
#define FUZZ_LITERAL(text)                                                                         \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

/* Parses the input, which is also in the file at `path` and is followed by a zero byte. Returns
 * text that describes the outcome, such as the error message. An input is kept for further mutation
 * if that text, its digits aside, is new. */
typedef const char *(*fuzz_target)(fuzz_bytes input, const char *path, void *context);

typedef struct fuzz_plan {
    const char *name; /* of its folder in found/ */
    fuzz_target target;
    void *context;
    const fuzz_bytes *samples; /* valid inputs to start from */
    size_t sample_count;
    const char *const *words; /* pieces of the syntax to insert; ends with NULL */
    size_t rounds;            /* of the seeded run */
} fuzz_plan;

/* Returns how many different outcomes it saw. */
size_t fuzz_run(const fuzz_plan *plan);

#endif
