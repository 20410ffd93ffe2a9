/* Exact linear programs: maximise c.x subject to A x <= b and x >= 0, where b >= 0. */
#ifndef TK_EXACT_SIMPLEX_H
#define TK_EXACT_SIMPLEX_H

#include "theory/exact/ring.h"

typedef struct tk_linear_program {
    int rows, columns;
    fmpz *given; /* [A b; c 0] */

    /* After a solve. Every number is to be divided by `scale`. */
    fmpz *tableau, *scale, *primal, *dual, *value;
    int *basic, *nonbasic; /* labels: x first, then one slack a row */
} tk_linear_program;

/* All zeros. Too large a program overflows, and gets no rows or columns. */
tk_linear_program tk_linear_program_new(tk_ring *ring, int rows, int columns);

/* Row `rows` is the objective, and column `columns` is b. */
static inline fmpz *tk_simplex_at(const tk_linear_program *program, fmpz *matrix, int row,
                                  int column)
{
    return matrix + (slong)row * (program->columns + 1) + column;
}

static inline fmpz *tk_simplex_given(const tk_linear_program *program, int row, int column)
{
    return tk_simplex_at(program, program->given, row, column);
}

/* False if it is unbounded, or on overflow. True only once the optimum has been certified by
 * primal feasibility, dual feasibility and equal objectives. */
bool tk_simplex_solve(tk_ring *ring, tk_linear_program *program);

#endif
