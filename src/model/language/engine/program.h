/* A graph's roots as straight-line code: scalars, then steps over blocks of rows that stay in the
 * first-level cache, then the scalars that need their sums. */
#ifndef TK_LANGUAGE_PROGRAM_H
#define TK_LANGUAGE_PROGRAM_H

#include "model/language/graph/walk.h"
#include "model/model.h"
#include "simd/steps.h"

/* The data that programs run on, with what has been computed from it so far. */
typedef struct tk_program_data {
    size_t n, dim;
    const double *const *inputs;
    const tk_step_kernels *kernels;
    tk_walk walk;             /* its graph is the programs' */
    const double **columns;   /* one a node; for a list of columns, their moments */
    const uint32_t **indices; /* one a node */
} tk_program_data;

/* A run of one operation on scalars, which writes consecutive slots. */
typedef struct tk_batch {
    tk_op op;
    size_t count;
} tk_batch;

typedef struct tk_tape {
    size_t first_slot, batch_count;
    tk_batch *batches;
    uint32_t (*operands)[3];
} tk_tape;

/* Its memory is: the arguments, w, constants, sums, both tapes' slots, and the buffers. */
typedef struct tk_program {
    size_t n, dim;
    size_t memory_size;
    size_t constant_count, sum_count;
    double *constants;
    tk_tape before, after;
    size_t step_count, block;
    tk_step *steps;

    uint32_t *root_slots;
} tk_program;

/* `roots` are scalars; `row_root` may be NULL. False if memory runs out. */
bool tk_program_build(tk_program_data *data, tk_ref_list roots, const tk_ref *row_root,
                      tk_arena *arena, tk_program *program);

/* One thread's memory, or NULL if the arena fails. */
double *tk_program_memory(const tk_program *program, tk_arena *arena);

/* Leaves root i in memory[root_slots[i]]. */
void tk_program_run(const tk_program *program, double *memory, const double *w, tk_powers powers);

/* Writes the row root for `count` rows from `first`, a multiple of TK_MAX_LANES. */
void tk_program_run_rows(const tk_program *program, double *memory, const double *w, size_t first,
                         size_t count, double *out);

#endif
