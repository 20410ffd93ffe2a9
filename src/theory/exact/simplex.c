/* The simplex method on a dense tableau of integers, with the exact divisions of Bareiss's
 * elimination in place of fractions. A pivot costs rows times columns products. */
#include "theory/exact/simplex.h"

#include <flint/fmpz_vec.h>

enum { MAX_ENTRIES = 4000000 };

tk_linear_program tk_linear_program_new(tk_ring *ring, int rows, int columns)
{
    if (((slong)rows + 1) * (columns + 1) > MAX_ENTRIES) {
        tk_overflow(ring);
        rows = columns = 0;
    }
    return (tk_linear_program){.rows = rows,
                               .columns = columns,
                               .given = tk_integers(ring, ((slong)rows + 1) * (columns + 1))};
}

static fmpz *at(const tk_linear_program *program, int row, int column)
{
    return tk_simplex_at(program, program->tableau, row, column);
}

static void start(tk_ring *ring, tk_linear_program *program)
{
    const int rows = program->rows, columns = program->columns;
    const slong entries = ((slong)rows + 1) * (columns + 1);
    program->tableau = tk_integers(ring, entries);
    _fmpz_vec_set(program->tableau, program->given, entries);
    _fmpz_vec_neg(at(program, rows, 0), at(program, rows, 0), columns);
    program->scale = tk_integers(ring, 1);
    fmpz_one(program->scale);
    program->nonbasic = TK_SCOPED(ring, int, columns + rows);
    program->basic = program->nonbasic + columns;
    for (int i = 0; i < columns + rows; i++)
        program->nonbasic[i] = i;
}

/* The steepest column, or with `bland` the lowest label, which cannot cycle. */
static int entering_column(const tk_linear_program *program, bool bland)
{
    const fmpz *cost = at(program, program->rows, 0);
    int best = -1;
    for (int j = 0; j < program->columns; j++)
        if (fmpz_sgn(cost + j) < 0 &&
            (best < 0 || (bland ? program->nonbasic[j] < program->nonbasic[best]
                                : fmpz_cmp(cost + j, cost + best) < 0)))
            best = j;
    return best;
}

static int leaving_row(const tk_linear_program *program, int column, fmpz *difference)
{
    int best = -1;
    for (int i = 0; i < program->rows; i++) {
        if (fmpz_sgn(at(program, i, column)) <= 0)
            continue;
        if (best >= 0) {
            fmpz_mul(difference, at(program, i, program->columns), at(program, best, column));
            fmpz_submul(difference, at(program, best, program->columns), at(program, i, column));
        }
        if (best < 0 || fmpz_sgn(difference) < 0 ||
            (fmpz_is_zero(difference) && program->basic[i] < program->basic[best]))
            best = i;
    }
    return best;
}

/* Edmonds's integer pivoting: every division is exact. */
static void pivot(tk_ring *ring, tk_linear_program *program, int row, int column)
{
    const fmpz *source = at(program, row, 0), *head = source + column;
    const bool same_scale = fmpz_equal(head, program->scale);
    for (int i = 0; i <= program->rows; i++) {
        fmpz *target = at(program, i, 0);
        if (i == row || (same_scale && fmpz_is_zero(target + column)))
            continue;
        for (int j = 0; j <= program->columns; j++) {
            if (j == column ||
                (fmpz_is_zero(source + j) && (same_scale || fmpz_is_zero(target + j))))
                continue;
            fmpz_mul(target + j, target + j, head);
            fmpz_submul(target + j, target + column, source + j);
            fmpz_divexact(target + j, target + j, program->scale);
        }
        fmpz_neg(target + column, target + column);
        ring->work += 1 + program->columns / 2;
    }
    fmpz_swap(at(program, row, column), program->scale);
    const int label = program->basic[row];
    program->basic[row] = program->nonbasic[column];
    program->nonbasic[column] = label;
}

static void read_solution(tk_ring *ring, tk_linear_program *program)
{
    const int rows = program->rows, columns = program->columns;
    program->primal = tk_integers(ring, columns);
    program->dual = tk_integers(ring, rows);
    program->value = at(program, rows, columns);
    for (int i = 0; i < rows; i++)
        if (program->basic[i] < columns)
            fmpz_set(program->primal + program->basic[i], at(program, i, columns));
    for (int j = 0; j < columns; j++)
        if (program->nonbasic[j] >= columns)
            fmpz_set(program->dual + program->nonbasic[j] - columns, at(program, rows, j));
}

static bool is_certified(tk_ring *ring, const tk_linear_program *program)
{
    const int rows = program->rows, columns = program->columns;
    fmpz *row_sums = tk_integers(ring, rows + 1), *column_sums = tk_integers(ring, columns + 1);
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            const fmpz *entry = tk_simplex_given(program, i, j);
            if (fmpz_is_zero(entry))
                continue;
            if (j < columns)
                fmpz_addmul(row_sums + i, entry, program->primal + j);
            else
                fmpz_submul(row_sums + i, entry, program->scale);
            if (i < rows)
                fmpz_addmul(column_sums + j, entry, program->dual + i);
            else
                fmpz_submul(column_sums + j, entry, program->scale);
        }
    bool holds = fmpz_sgn(program->scale) > 0 && fmpz_equal(row_sums + rows, program->value) &&
                 fmpz_equal(column_sums + columns, program->value);
    for (int i = 0; i < rows; i++)
        holds &= fmpz_sgn(row_sums + i) <= 0 && fmpz_sgn(program->dual + i) >= 0;
    for (int j = 0; j < columns; j++)
        holds &= fmpz_sgn(column_sums + j) >= 0 && fmpz_sgn(program->primal + j) >= 0;
    return holds;
}

bool tk_simplex_solve(tk_ring *ring, tk_linear_program *program)
{
    start(ring, program);
    fmpz *scratch = tk_integers(ring, 1);
    for (int pivots = 0; tk_spend(ring, program->rows + program->columns); pivots++) {
        const int column = entering_column(program, pivots > 4 * program->rows);
        if (column < 0) {
            read_solution(ring, program);
            if (is_certified(ring, program))
                return true;
            tk_overflow(ring);
            break;
        }
        const int row = leaving_row(program, column, scratch);
        if (row < 0)
            break;
        pivot(ring, program, row, column);
    }
    return false;
}
