/* Log-likelihoods by chain, draw and observation, where they lie: in memory or in a file. */
#ifndef TK_DATA_DRAWS_MATRIX_H
#define TK_DATA_DRAWS_MATRIX_H

#include <stdbool.h>

#include "base/error.h"

enum { TK_MAX_DRAWS = 10000000, TK_MAX_OBSERVATIONS = 50000000 };

/* Columns that one call of tk_matrix_columns takes, at most. */
enum { TK_MAX_GATHER_WIDTH = 64 };

typedef struct tk_matrix {
    size_t chains, draws, n; /* `draws` in each chain */
    size_t item_size;        /* of a float or a double */
    bool swapped;            /* in the other byte order than the processor's */
    ptrdiff_t chain_stride, draw_stride, observation_stride; /* in bytes */
    /* The first value; or NULL, and then it is at `offset` in `file`, where the values lie without
     * gaps and the observations vary either fastest or slowest. */
    const char *memory;
    int file;
    size_t offset;
} tk_matrix;

/* Doubles in memory: a row a draw, chains end to end; or a column an observation. */
tk_matrix tk_matrix_of_rows(const double *values, size_t chains, size_t draws, size_t n);
tk_matrix tk_matrix_of_columns(const double *values, size_t chains, size_t draws, size_t n);

/* Refuses shapes that are empty or past the limits. */
tokui_status tk_matrix_check_shape(size_t chains, size_t draws, size_t n, tokui_error *err);

/* How many observations to take as one panel, when this many threads each hold one. */
size_t tk_matrix_panel_width(const tk_matrix *matrix, size_t threads);

/* `count` observations from `first`, in memory. Only a matrix in a file uses `buffer`, which holds
 * a double for each of their values. */
tokui_status tk_matrix_panel(const tk_matrix *matrix, size_t first, size_t count, void *buffer,
                             tk_matrix *panel, tokui_error *err);

/* The columns that a gather needs room for, and how far apart, for this many draws in all. */
size_t tk_gather_width(size_t count);
size_t tk_gather_stride(size_t count);

/* How many of them to take at a time. */
size_t tk_gather_step(const tk_matrix *panel);

/* Observations of a panel as runs of doubles, `*stride` apart: in place if they already are, else
 * in `buffer`, tk_gather_stride apart. */
const double *tk_matrix_columns(const tk_matrix *panel, size_t first, size_t count, double *buffer,
                                ptrdiff_t *stride);

/* One observation or one draw of a matrix in memory, as doubles. */
void tk_matrix_column(const tk_matrix *matrix, size_t observation, double *column);
void tk_matrix_row(const tk_matrix *matrix, size_t chain, size_t draw, double *row);

#endif
