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
    size_t variable_count, row_root_count;
    size_t *variables, *row_roots; /* their buffers; 0 for a variable that is not read */
} tk_program;

/* `roots` are scalars, and `row_roots` have a value a row. False if memory runs out. */
bool tk_program_build(tk_program_data *data, tk_ref_list roots, tk_ref_list row_roots,
                      tk_arena *arena, tk_program *program);

/* Of one run, in rough nanoseconds. */
double tk_program_cost(const tk_program *program);

/* One thread's memory, or NULL if the arena fails. */
double *tk_program_memory(const tk_program *program, tk_arena *arena);

/* Leaves root i in memory[root_slots[i]]. */
void tk_program_run(const tk_program *program, double *memory, const double *w, tk_powers powers);

/* Some of the rows. `first` is a multiple of TK_MAX_LANES, unless the inputs have that much padding
 * past their last row. Each array starts at row `first`. */
typedef struct tk_row_range {
    size_t first, count;
    const double *const *variables;
    double *const *row_roots;
} tk_row_range;

/* Writes the row roots. The scalar roots get the sums over these rows alone. */
void tk_program_run_rows(const tk_program *program, double *memory, const double *w,
                         const tk_row_range *rows);

#endif
