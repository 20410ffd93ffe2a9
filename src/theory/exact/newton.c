/* Newton's linear program, and the dimension of its optimal face, which newton.h defines. The value
 * takes one solve. The dimension takes at most two more for each degenerate row of the tableau. */
#include "theory/exact/newton.h"

#include <flint/fmpz_vec.h>

/* The program's columns are the monomials, so its dual solution is the weights. */
static tk_newton pose(tk_ring *ring, tk_monomials monomials, const tk_rational *costs, fmpz *scale)
{
    int *row = TK_SCOPED(ring, int, ring->size), *variables = TK_SCOPED(ring, int, ring->size);
    int rows = 0;
    for (int j = 0; j < monomials.count; j++)
        for (int k = 0; k < monomials.items[j].count; k++)
            row[monomials.items[j].powers[k].variable] = 1;
    fmpz_one(scale);
    for (int v = 0; v < ring->size; v++)
        if (row[v]) {
            fmpz_lcm(scale, scale, fmpq_denref(costs[v]));
            variables[rows] = v;
            row[v] = rows++;
        }
    const tk_linear_program program = tk_linear_program_new(ring, rows, monomials.count);
    for (int j = 0; j < program.columns; j++) {
        fmpz_one(tk_simplex_given(&program, rows, j));
        for (int k = 0; k < monomials.items[j].count; k++) {
            const tk_power power = monomials.items[j].powers[k];
            fmpz_set_si(tk_simplex_given(&program, row[power.variable], j), power.exponent);
        }
    }
    for (int i = 0; i < program.rows; i++) {
        fmpz *bound = tk_simplex_given(&program, i, program.columns);
        fmpz_divexact(bound, scale, fmpq_denref(costs[variables[i]]));
        fmpz_mul(bound, bound, fmpq_numref(costs[variables[i]]));
    }
    return (tk_newton){.variables = variables, .program = program};
}

/* The ideal's order along the divisor of weights / scale, once these are coprime integers. */
static tk_rational order_along(tk_ring *ring, const fmpz *weights, int count, const fmpz *scale)
{
    fmpq *order = tk_fractions(ring, 1);
    _fmpz_vec_content(fmpq_denref(order), weights, count);
    fmpz_gcd(fmpq_denref(order), fmpq_denref(order), scale);
    fmpz_set(fmpq_numref(order), scale);
    fmpq_canonicalise(order);
    return tk_rational_keep(ring, order);
}

tk_newton tk_newton_solve(tk_ring *ring, tk_monomials monomials, const tk_rational *costs)
{
    fmpz *scale = tk_integers(ring, 1);
    tk_newton newton = pose(ring, monomials, costs, scale);
    const tk_linear_program *program = &newton.program;
    if (!tk_simplex_solve(ring, &newton.program))
        return newton;
    fmpq *value = tk_fractions(ring, 1);
    fmpz_mul(scale, scale, program->scale);
    fmpq_set_fmpz_frac(value, program->value, scale);
    tk_rational *orders = TK_LASTING(ring, tk_rational, 1);
    orders[0] = order_along(ring, program->dual, program->rows, program->scale);
    newton.pair = (tk_pair){tk_rational_keep(ring, value), 1, .orders = orders};
    return newton;
}

/* The optimal weights. Each is the tableau's last row plus z >= 0 times its degenerate rows. */
typedef struct face {
    const tk_linear_program *outer;
    int *degenerate;
    tk_linear_program program; /* in z */
} face;

static face pose_face(tk_ring *ring, const tk_linear_program *outer)
{
    face self = {.outer = outer, .degenerate = TK_SCOPED(ring, int, outer->rows)};
    int count = 0;
    for (int i = 0; i < outer->rows; i++)
        if (fmpz_is_zero(tk_simplex_at(outer, outer->tableau, i, outer->columns)))
            self.degenerate[count++] = i;
    self.program = tk_linear_program_new(ring, outer->columns, count);
    for (int j = 0; j < self.program.rows; j++) {
        for (int k = 0; k < count; k++)
            fmpz_neg(tk_simplex_given(&self.program, j, k),
                     tk_simplex_at(outer, outer->tableau, self.degenerate[k], j));
        fmpz_set(tk_simplex_given(&self.program, j, count),
                 tk_simplex_at(outer, outer->tableau, outer->rows, j));
    }
    return self;
}

static tk_rational order_at_vertex(tk_ring *ring, const face *self)
{
    const tk_linear_program *outer = self->outer, *inner = &self->program;
    fmpz *weights = tk_integers(ring, outer->rows + 1), *scale = weights + outer->rows;
    fmpz_mul(scale, outer->scale, inner->scale);
    _fmpz_vec_scalar_mul_fmpz(weights, outer->dual, outer->rows, inner->scale);
    for (int k = 0; k < inner->columns; k++) {
        const int row = self->degenerate[k];
        if (outer->basic[row] >= outer->columns)
            fmpz_mul(weights + outer->basic[row] - outer->columns, inner->primal + k, outer->scale);
        for (int j = 0; j < outer->columns; j++)
            if (outer->nonbasic[j] >= outer->columns)
                fmpz_addmul(weights + outer->nonbasic[j] - outer->columns, inner->primal + k,
                            tk_simplex_at(outer, outer->tableau, row, j));
    }
    return order_along(ring, weights, outer->rows, scale);
}

/* Whether the face reaches out from z = 0 along the direction or against it. */
static bool extends(tk_ring *ring, tk_linear_program *program, const fmpz *direction)
{
    fmpz *objective = tk_simplex_given(program, program->rows, 0);
    _fmpz_vec_set(objective, direction, program->columns);
    for (int side = 0; side < 2; side++) {
        if (!tk_simplex_solve(ring, program)) {
            tk_overflow(ring);
            return false;
        }
        if (!fmpz_is_zero(program->value))
            return true;
        _fmpz_vec_neg(objective, objective, program->columns);
    }
    return false;
}

/* Adds a multiple of `used` to `direction` that makes it orthogonal to the vertex. */
static void deflect(tk_ring *ring, fmpz *direction, const fmpz *used,
                    const tk_linear_program *program)
{
    const int count = program->columns;
    fmpz *along = tk_integers(ring, 2), *across = along + 1;
    _fmpz_vec_dot(along, used, program->primal, count);
    _fmpz_vec_dot(across, direction, program->primal, count);
    _fmpz_vec_scalar_mul_fmpz(direction, direction, count, along);
    _fmpz_vec_scalar_submul_fmpz(direction, used, count, across);
    _fmpz_vec_content(along, direction, count);
    _fmpz_vec_scalar_divexact_fmpz(direction, direction, count, along);
}

/* Probes independent directions, each orthogonal to the vertices found so far. Every one gives
 * either a new dimension or an equation of the face. */
tk_pair tk_newton_complete(tk_ring *ring, const tk_newton *newton)
{
    if (!newton->pair.value)
        return newton->pair;
    face self = pose_face(ring, &newton->program);
    const slong count = self.program.columns;
    if (count == 0)
        return newton->pair;
    tk_rational *orders = TK_LASTING(ring, tk_rational, count + 1);
    tk_pair pair = {newton->pair.value, 1, .orders = orders};
    orders[0] = newton->pair.orders[0];
    fmpz *directions = tk_integers(ring, count * count);
    for (slong k = 0; k < count; k++)
        fmpz_one(directions + k * count + k);
    for (slong k = 0; k < count && !ring->overflow; k++) {
        const int scope = tk_scope_open(ring);
        if (extends(ring, &self.program, directions + k * count)) {
            orders[pair.multiplicity++] = order_at_vertex(ring, &self);
            for (slong later = k + 1; later < count; later++)
                deflect(ring, directions + later * count, directions + k * count, &self.program);
        }
        tk_scope_close(ring, scope);
    }
    return pair;
}
