/* One model's log-likelihood draws, as a reader or a caller delivers them. */
#ifndef TK_DATA_DRAWS_DRAWS_H
#define TK_DATA_DRAWS_DRAWS_H

#include "data/draws/input.h"
#include "data/draws/observation_labels.h"

#define TK_DEFAULT_VARIABLE "log_lik"

/* Something about the input that the user should know. */
typedef struct tk_note {
    const char *code, *message;
} tk_note;

/* Starts as {0}. */
typedef struct tk_given_draws {
    tk_arena arena;
    tk_matrix matrix;
    bool has_chains; /* whether the draws are known to be in the order of Markov chains */
    tk_observation_labels labels;
    double *observed; /* the data that the likelihoods are of, in any order; or NULL */
    size_t observed_count;
    size_t note_count;
    tk_note *notes;

    /* What the matrix lies in. */
    tk_spool spool;
    void *mapping;
    size_t mapping_size;
    bool owns_file;

    /* While rows of matrix.n doubles are being spooled, chain after chain. */
    size_t rows, chain_count;
    size_t *chain_starts;
    const char *first_file, *stan_header, *stan_model; /* what further chains must agree with */
} tk_given_draws;

/* What to take from a file. */
typedef struct tk_draws_request {
    const char *variables; /* names with commas between, or NULL */
    const char *encoding;  /* of text, or NULL */
    char separator, decimal;
    bool from_prior;           /* then a likelihood may be zero */
    const char *fitted_params; /* what Stan's generated quantities were made from, or NULL */
} tk_draws_request;

/* `code` is a string literal. A failure shows in the arena. */
void tk_draws_note(tk_given_draws *draws, const char *code, const char *format, ...)
    TK_PRINTF(3, 4);

/* A chain starts at `row`, which may be the next to come. */
tokui_status tk_draws_start_chain(tk_given_draws *draws, size_t row, tokui_error *err);

/* Adds `count` rows, to be filled in through `*rows`. */
tokui_status tk_draws_add_rows(tk_given_draws *draws, size_t count, double **rows,
                               tokui_error *err);

/* Takes back the last `count` rows of the last chain. */
void tk_draws_drop_rows(tk_given_draws *draws, size_t count);

/* Makes the matrix from the rows. Chains of unequal length become one, with a note. */
tokui_status tk_draws_close_rows(tk_given_draws *draws, tokui_error *err);

/* Maps the first `size` bytes of a file into `mapping`. */
tokui_status tk_draws_map(tk_given_draws *draws, int file, size_t size, tokui_error *err);

void tk_draws_free(tk_given_draws *draws);

/* Cuts a copy of "a, b" at its commas. NULL for lack of memory. */
const char **tk_split_names(tk_arena *arena, const char *list, size_t *count);

#endif
