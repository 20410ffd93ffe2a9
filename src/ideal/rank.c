/* A lower bound that needs no series.
 *
 * If the generators' gradients, at any inputs, span r dimensions, then r combinations of them serve
 * as coordinates, and K is at least the sum of their squares. So the pair is at least (r/2, 1), and
 * if r is the number of coordinates, the model is regular there. The gradients and the elimination
 * are in interval arithmetic, so a pivot that excludes 0 is a proof.
 *
 * O(d) gradients, each linear in the terms, and O(d^3) for the elimination. */
#include "ideal/ideal.h"

enum { MAX_COLUMNS = 100, MAX_STEPS = 20000000, ROWS_PER_COLUMN = 4, SPARE_ROWS = 16 };

/* Samples of the inputs at which a generator is not smooth give no row. */
enum { SAMPLES_PER_ROW = 4 };

typedef struct jacobian {
    tk_terms *terms;
    tk_term_list parts;
    tk_term columns[MAX_COLUMNS];
    size_t width, height, room;
    tk_enclosure *entries, *adjoints;
} jacobian;

static void pass_on(jacobian *self, tk_term to, tk_enclosure adjoint, tk_enclosure derivative)
{
    self->adjoints[to] =
        tk_enclose_sum(self->adjoints[to], tk_enclose_product(adjoint, derivative));
}

/* Reverse-mode differentiation through one term. */
static void differentiate(jacobian *self, tk_term term)
{
    tk_terms *terms = self->terms;
    const tk_term_node *node = &terms->nodes[term];
    const tk_enclosure adjoint = self->adjoints[term], one = tk_enclose_exactly(1);
    if (tk_operand_count(node->op) == 0 || !(node->contents & TK_OF_PARAMETERS) ||
        (adjoint.low == 0 && adjoint.high == 0))
        return;
    const tk_enclosure a = tk_term_sampled(terms, node->a).span;
    const tk_enclosure b =
        tk_operand_count(node->op) == 2 ? tk_term_sampled(terms, node->b).span : a;
    if (node->op == TK_FORMULA_ADD || node->op == TK_FORMULA_MULTIPLY) {
        pass_on(self, node->a, adjoint, node->op == TK_FORMULA_ADD ? one : b);
        pass_on(self, node->b, adjoint, node->op == TK_FORMULA_ADD ? one : a);
    } else if (node->op == TK_FORMULA_DIVIDE) {
        const tk_enclosure reciprocal = tk_enclose_reciprocal(b);
        pass_on(self, node->a, adjoint, reciprocal);
        pass_on(self, node->b, adjoint,
                tk_enclose_product(tk_enclose_negative(a), tk_enclose_power(reciprocal, 2)));
    } else if (node->op == TK_FORMULA_POWER) {
        pass_on(self, node->a, adjoint,
                tk_enclose_product(tk_enclose_exactly(node->b), tk_enclose_power(a, node->b - 1)));
    } else {
        pass_on(self, node->a, adjoint, tk_enclose_derivative(node->op, a));
    }
}

static void add_row(jacobian *self, tk_term generator)
{
    if (self->height == self->room || !tk_term_sampled(self->terms, generator).is_smooth)
        return;
    for (size_t i = 0; i < self->parts.count; i++)
        self->adjoints[self->parts.items[i]] = tk_enclose_exactly(0);
    self->adjoints[generator] = tk_enclose_exactly(1);
    for (size_t i = self->parts.count; i-- > 0;)
        differentiate(self, self->parts.items[i]);
    for (size_t j = 0; j < self->width; j++)
        self->entries[self->height * self->width + j] = self->adjoints[self->columns[j]];
    self->height++;
}

/* The least size of an entry that is narrow for its size, or 0. */
static double pivot_size(tk_enclosure entry)
{
    const double size = fmax(entry.low, -entry.high);
    return size > entry.high - entry.low && isfinite(size) ? size : 0;
}

/* Clears the pivot's column from the other rows, and then its own row. */
static void use_pivot(jacobian *self, size_t pivot_row, size_t column)
{
    tk_enclosure *pivots = self->entries + pivot_row * self->width;
    const tk_enclosure scale = tk_enclose_negative(tk_enclose_reciprocal(pivots[column]));
    for (size_t i = 0; i < self->height; i++) {
        tk_enclosure *row = self->entries + i * self->width;
        if (i == pivot_row)
            continue;
        const tk_enclosure factor = tk_enclose_product(row[column], scale);
        for (size_t j = 0; j < self->width; j++)
            row[j] = tk_enclose_sum(row[j], tk_enclose_product(factor, pivots[j]));
        row[column] = tk_enclose_exactly(0);
    }
    for (size_t j = 0; j < self->width; j++)
        pivots[j] = tk_enclose_exactly(0);
}

/* With complete pivoting. Returns the number of pivots. */
static size_t eliminate(jacobian *self)
{
    for (size_t rank = 0;; rank++) {
        size_t row = 0, column = 0;
        double best = 0;
        for (size_t i = 0; i < self->height; i++)
            for (size_t j = 0; j < self->width; j++) {
                const double own = pivot_size(self->entries[i * self->width + j]);
                if (own <= best)
                    continue;
                best = own;
                row = i;
                column = j;
            }
        if (best == 0)
            return rank;
        use_pivot(self, row, column);
    }
}

/* The coordinates that are inside their ranges. False if there are too many, or a free one. */
static bool find_columns(jacobian *self)
{
    for (size_t i = 0; i < self->parts.count; i++) {
        const tk_unknown *unknown = tk_unknown_of(self->terms, self->parts.items[i]);
        if (unknown && (unknown->coordinate.is_free || self->width == MAX_COLUMNS))
            return false;
        if (unknown && !unknown->coordinate.is_input && unknown->coordinate.range == TK_RANGE_REAL)
            self->columns[self->width++] = self->parts.items[i];
    }
    return self->width > 0;
}

/* Whether K is at most a sum of squares of so many coordinates. */
static bool is_quadratic_in(const tk_ideal *ideal, size_t count)
{
    const tk_term_list parts = tk_ideal_parts(ideal, TK_FOR_UPPER, TK_NO_TERM);
    size_t coordinates = 0;
    bool holds = true;
    for (size_t i = 0; i < parts.count; i++) {
        const tk_unknown *unknown = tk_unknown_of(ideal->terms, parts.items[i]);
        if (unknown && !unknown->coordinate.is_input) {
            coordinates++;
            holds &= unknown->coordinate.range == TK_RANGE_REAL && !unknown->coordinate.is_free;
        }
    }
    tk_arena_release(ideal->terms->arena, parts.items);
    for (size_t i = 0; i < ideal->count && holds && coordinates == count; i++)
        if (ideal->generators[i].serves & TK_FOR_UPPER)
            holds = !ideal->generators[i].is_linear &&
                    tk_is_somewhere_smooth(ideal->terms, ideal->generators[i].term);
    return holds && coordinates == count;
}

size_t tk_proved_rank(const tk_ideal *ideal, bool *is_regular)
{
    static const double SCALES[] = {2, 0.7, 5};
    tk_terms *terms = ideal->terms;
    tk_term *roots = TK_NEW(terms->arena, tk_term, ideal->count);
    size_t count = 0, varying = 0, rank = 0;
    for (size_t i = 0; roots && i < ideal->count; i++)
        if (ideal->generators[i].serves != TK_FOR_UPPER && !ideal->generators[i].is_linear) {
            roots[count++] = ideal->generators[i].term;
            varying += tk_term_has(terms, ideal->generators[i].term, TK_OF_INPUTS);
        }
    jacobian self = {terms, .parts = tk_term_parts(terms, roots, count, TK_NO_TERM)};
    const bool has_columns = !ideal->omits_mass && find_columns(&self);
    self.room = count + ROWS_PER_COLUMN * self.width + SPARE_ROWS;
    if (has_columns && self.room * (self.parts.count + self.width * self.width) <= MAX_STEPS) {
        self.entries = TK_NEW(terms->arena, tk_enclosure, self.room * self.width);
        self.adjoints = TK_NEW(terms->arena, tk_enclosure, terms->count);
    }
    const size_t samples = varying == 0 ? 1 : SAMPLES_PER_ROW * self.room;
    for (unsigned sample = 0; self.entries && self.adjoints && sample < samples; sample++) {
        tk_sample_inputs(terms, sample, SCALES[sample % (sizeof SCALES / sizeof *SCALES)]);
        for (size_t i = 0; i < count; i++)
            if (sample == 0 || tk_term_has(terms, roots[i], TK_OF_INPUTS))
                add_row(&self, roots[i]);
    }
    if (self.entries && self.adjoints)
        rank = eliminate(&self);
    tk_arena_release(terms->arena, self.entries);
    tk_arena_release(terms->arena, self.adjoints);
    *is_regular = rank > 0 && is_quadratic_in(ideal, rank);
    return rank;
}
