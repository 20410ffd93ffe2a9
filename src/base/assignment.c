/* The Hungarian method (Kuhn 1955), by shortest augmenting paths. Rows join one at a time. Each
 * finds the cheapest way to a free column under the reduced costs, cost - row price - column price,
 * which the prices keep at 0 on the matching and above 0 elsewhere. O(count^3). */
#include "base/assignment.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

static const double WORST_COST = 1e200;
static const size_t NONE = SIZE_MAX;

typedef struct matching {
    const double *scores;
    size_t count;
    size_t *column_of, row_of[TK_MAX_ASSIGNED];
    double row_price[TK_MAX_ASSIGNED], column_price[TK_MAX_ASSIGNED];
} matching;

static double reduced_cost(const matching *self, size_t row, size_t column)
{
    const double score = self->scores[row * self->count + column];
    return (isfinite(score) ? fmin(-score, WORST_COST) : WORST_COST) - self->row_price[row] -
           self->column_price[column];
}

static void add_row(matching *self, size_t first)
{
    double distance[TK_MAX_ASSIGNED] = {0}, reached = 0;
    size_t from[TK_MAX_ASSIGNED] = {0}, nearest = 0;
    bool is_settled[TK_MAX_ASSIGNED] = {0};
    for (size_t row = first; row != NONE; row = self->row_of[nearest]) {
        for (size_t column = 0; column < self->count; column++) {
            const double through = reached + reduced_cost(self, row, column);
            if (is_settled[column])
                continue;
            if (row == first || through < distance[column]) {
                distance[column] = through;
                from[column] = row;
            }
            if (is_settled[nearest] || distance[column] < distance[nearest])
                nearest = column;
        }
        reached = distance[nearest];
        is_settled[nearest] = true;
    }
    self->row_price[first] += reached;
    for (size_t column = 0; column < self->count; column++)
        if (is_settled[column] && column != nearest) {
            self->row_price[self->row_of[column]] += reached - distance[column];
            self->column_price[column] -= reached - distance[column];
        }
    for (size_t column = nearest, row = NONE; row != first;) {
        row = self->row_of[column] = from[column];
        const size_t before = self->column_of[row];
        self->column_of[row] = column;
        column = before;
    }
}

void tk_best_assignment(const double *scores, size_t count, size_t *order)
{
    matching self = {scores, count, .column_of = order};
    for (size_t j = 0; j < count; j++)
        self.row_of[j] = order[j] = NONE;
    for (size_t row = 0; row < count; row++)
        add_row(&self, row);
}
