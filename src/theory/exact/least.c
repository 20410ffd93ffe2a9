/* Branch and bound over the faces of the range.
 *
 * Let each nonnegative parameter v be either 0, or positive, or undecided. That is a face:
 *   at 0       v = s^2 for a local s, whose prior is |s|^(2 cost - 1);
 *   positive   a condition on the stratum, where the prior is a unit;
 *   undecided  v takes any real value, with the prior |v|^(cost - 1).
 * The zeta integral over a larger set is no smaller, so a face's value is a lower bound for all
 * the points in it, and it is their least pair once nothing is undecided. The local pair at any
 * zero within the range is an upper bound. A face is divided only when its value is proved to lie
 * below the best such bound, and its witness gives no point in the range that attains it.
 *
 * Most problems end at the first face, at the cost of one global search and one or two local ones.
 * At worst there are 2^n faces. All of them get budgets that grow from round to round. */
#include "theory/exact/least.h"

#include "theory/exact/simplify.h"
#include "theory/exact/span.h"
#include "theory/exact/witness.h"

enum { MAX_ATTEMPTS = 96, MAX_CANDIDATES = 2, MAX_EXTRA_ROUNDS = 2 };

typedef struct job {
    tk_search *search;
    const tk_germ *germ; /* as it was given, but with its nonnegative local variables squared */
    const tk_range *ranges;
    int round, depth;
    tk_interval best;
    tk_rational *point; /* attains the upper bound, if `has_point` */
    bool has_point;
    tk_remark *shown, *local_steps; /* the derivations of the lower and the upper bound */
} job;

static bool is_signed(const job *self, int v)
{
    return self->germ->roles[v] == TK_PARAMETER && self->ranges[v] != TK_RANGE_REAL;
}

static void put_at_boundary(tk_ring *ring, tk_germ *germ, int v)
{
    tk_germ_set_role(germ, v, TK_LOCAL);
    tk_germ_substitute_square(ring, germ, v);
    tk_record_value(ring, germ, v, ring->zero, ring->one);
}

/* Whether the point is in the range, and a zero whatever the constants are. */
static bool is_admissible(const job *self, const fmpq *point)
{
    tk_ring *ring = self->search->ring;
    const tk_germ *germ = self->germ;
    for (int v = TK_FIRST_VARIABLE; v < ring->size; v++)
        if (is_signed(self, v) && fmpq_sgn(point + v) < (self->ranges[v] == TK_RANGE_POSITIVE))
            return false;
    bool vanishes = true;
    for (int i = 0; i < germ->count && vanishes; i++) {
        const int scope = tk_scope_open(ring);
        vanishes = false;
        for (int k = 0; k < germ->generators[i].count && !vanishes; k++) {
            const tk_poly *p = tk_on_stratum(ring, germ, germ->generators[i].factors[k].base);
            while (!tk_has_only_constants(germ, p) && !ring->overflow)
                p = tk_poly_evaluate(ring, p, tk_poly_leader(p).variable,
                                     point + tk_poly_leader(p).variable);
            vanishes = p->length == 0;
        }
        tk_scope_close(ring, scope);
    }
    return !tk_recover(ring) && vanishes;
}

static tk_germ germ_at(const job *self, const fmpq *point)
{
    tk_ring *ring = self->search->ring;
    const int scope = tk_scope_open(ring);
    tk_germ germ = tk_germ_copy(ring, self->germ);
    for (int v = TK_FIRST_VARIABLE; v < ring->size && !ring->overflow; v++) {
        if (germ.roles[v] != TK_PARAMETER)
            continue;
        if (is_signed(self, v) && fmpq_is_zero(point + v)) {
            put_at_boundary(ring, &germ, v);
            continue;
        }
        const tk_poly *bottom = tk_poly_integer(ring, fmpq_denref(point + v));
        const tk_poly *top = tk_poly_add(ring, tk_poly_mul(ring, bottom, ring->variables[v]),
                                         tk_poly_integer(ring, fmpq_numref(point + v)));
        tk_germ_set_role(&germ, v, TK_LOCAL);
        tk_germ_substitute(ring, &germ, v, top, bottom);
        if (!fmpq_is_zero(point + v))
            germ.costs[v] = ring->rational_one;
        tk_germ_compact(ring, &germ, scope);
    }
    return germ;
}

/* Takes the point if its pair is below the upper bound, or equal to it and `preferred`. Returns
 * whether a later round might find it lower. */
static bool try_point(job *self, const fmpq *point, bool preferred)
{
    tk_ring *ring = self->search->ring;
    const int scope = tk_scope_open(ring);
    const tk_pair cutoff = preferred ? tk_pair_next(self->best.upper) : self->best.upper;
    tk_germ germ = germ_at(self, point);
    germ.floor = self->best.lower;
    tk_remark *steps = NULL;
    tk_interval value = {0};
    if (!tk_recover(ring) && !germ.vacuous)
        value = tk_resolve_below(self->search, &germ, cutoff, self->round, &steps);
    const tk_pair upper = value.upper;
    const bool is_open = tk_pair_compare(value.lower, tk_pair_min(upper, cutoff)) < 0;
    tk_scope_close(ring, scope);
    if (tk_pair_compare(upper, cutoff) >= 0)
        return is_open;
    self->best.upper = upper;
    self->has_point = true;
    self->local_steps = steps;
    for (int v = TK_FIRST_VARIABLE; v < ring->size; v++)
        self->point[v] = self->germ->roles[v] == TK_PARAMETER ? tk_rational_keep(ring, point + v)
                                                              : ring->rational_zero;
    return is_open;
}

/* Tries the witness's points for one that attains the face's upper bound, and counts how often
 * each variable is not positive in them. Models are often even in some parameters, so each point
 * is tried without its signs first. */
static void try_witness(job *self, tk_interval face, int *strays)
{
    tk_ring *ring = self->search->ring;
    fmpq *point = tk_fractions(ring, 2 * (slong)ring->size), *mirrored = point + ring->size;
    int candidates = 0;
    for (int attempt = 0; attempt < MAX_ATTEMPTS && candidates < MAX_CANDIDATES; attempt++) {
        if (ring->overflow || !tk_witness_point(ring, face.upper.witness, attempt, point))
            continue;
        bool has_negative = false;
        for (int v = TK_FIRST_VARIABLE; v < ring->size; v++) {
            strays[v] += fmpq_sgn(point + v) <= 0;
            has_negative |= self->germ->roles[v] == TK_PARAMETER && fmpq_sgn(point + v) < 0;
            fmpq_abs(mirrored + v, point + v);
        }
        candidates += is_admissible(self, point);
        for (int side = has_negative; side >= 0; side--) {
            if (is_admissible(self, side ? mirrored : point))
                try_point(self, side ? mirrored : point, !self->has_point);
            if (self->has_point && tk_pair_compare(self->best.upper, face.upper) <= 0)
                return;
        }
    }
}

/* The undecided variable that occurs most, among those that stray if any does; -1 if none is left.
 */
static int branching_variable(const job *self, const bool *undecided, const int *strays)
{
    const tk_census census = tk_germ_census(self->search->ring, self->germ);
    int best = -1;
    for (int v = TK_FIRST_VARIABLE; v < self->search->ring->size; v++) {
        if (!undecided[v])
            continue;
        const int gain = best < 0 ? 1 : (strays[v] > 0) - (strays[best] > 0);
        if (gain > 0 || (gain == 0 && census.uses[v] > census.uses[best]))
            best = v;
    }
    return best;
}

/* A lower bound for the face's points. Appends its derivation to `parent`. */
static tk_pair explore(job *self, const tk_germ *face, bool *undecided, tk_remark *parent)
{
    tk_ring *ring = self->search->ring;
    const int scope = tk_scope_open(ring);
    tk_remark *steps = NULL;
    const tk_interval value =
        tk_resolve_below(self->search, face, self->best.upper, self->round, &steps);
    tk_remark_append(parent, steps);
    if (self->depth == 0 && tk_pair_compare(value.lower, self->best.lower) > 0) {
        self->best.lower = value.lower;
        self->shown = parent;
    }
    const bool is_lower = tk_pair_compare(value.upper, self->best.upper) < 0;
    int *strays = TK_SCOPED(ring, int, ring->size);
    if (is_lower && value.upper.witness)
        try_witness(self, value, strays);
    const bool is_open = tk_pair_compare(value.upper, self->best.upper) < 0;
    const int v = is_open ? branching_variable(self, undecided, strays) : -1;
    if (is_open && v < 0) {
        self->best.upper = value.upper;
        self->has_point = false;
    }
    tk_pair lower = v < 0 ? value.lower : (tk_pair){0};
    for (int side = 0; v >= 0 && side < 1 + (self->ranges[v] == TK_RANGE_NONNEGATIVE); side++) {
        tk_germ part = tk_germ_copy(ring, face);
        part.floor = value.lower;
        if (side == 0)
            tk_germ_require_positive(ring, &part, ring->variables[v]);
        else
            put_at_boundary(ring, &part, v);
        if (tk_recover(ring)) {
            lower = value.lower;
            break;
        }
        tk_trace trace = {.ring = ring, .current = parent, .room = 1};
        tk_remark *node = tk_note(&trace, "face", side ? "$%v = 0$" : "$%v > 0$", v);
        undecided[v] = false;
        self->depth++;
        lower = tk_pair_min(lower, explore(self, &part, undecided, node));
        self->depth--;
        undecided[v] = true;
    }
    tk_scope_close(ring, scope);
    return lower;
}

/* A bound on the number of terms about a point where no variable is 0. */
static double shifted_size(const tk_germ *germ)
{
    double size = 0;
    for (int i = 0; i < germ->count; i++)
        for (int k = 0; k < germ->generators[i].count; k++) {
            const tk_poly *f = germ->generators[i].factors[k].base;
            for (int t = 0; t < f->length; t++) {
                double terms = 1;
                for (int j = 0; j < f->terms[t].count; j++)
                    terms *= 1 + f->terms[t].powers[j].exponent;
                size += terms;
            }
        }
    return size;
}

/* Clears from the other generators a variable of each linear one, such as the last of some
 * probabilities that add up to 1, if that makes the ideal much shorter to write. */
static void reduce_by_linear_generators(tk_ring *ring, tk_germ *germ)
{
    tk_germ trial = tk_germ_copy(ring, germ);
    const tk_linear_span span = tk_generator_span(ring, germ);
    bool changed = false;
    for (int i = 0; i < span.basis.count; i++) {
        const tk_poly *g = span.basis.items[i];
        if (tk_poly_total_degree(g) != 1 || tk_has_only_constants(germ, g))
            continue;
        for (int j = 0; j < span.basis.count; j++)
            if (j != i)
                span.basis.items[j] = tk_poly_remainder(ring, span.basis.items[j], g);
        changed = true;
    }
    if (changed) {
        tk_span_install(ring, tk_span_reduce(ring, germ, span), &trial);
        tk_normalise(ring, &trial);
    }
    if (!tk_recover(ring) && 2 * shifted_size(&trial) < shifted_size(germ))
        *germ = trial;
}

/* The known zero, or NULL. */
static fmpq *read_point(const job *self, const tk_rational *given)
{
    tk_ring *ring = self->search->ring;
    fmpq *point = tk_fractions(ring, ring->size);
    for (int v = TK_FIRST_VARIABLE; v < ring->size; v++) {
        if (self->germ->roles[v] != TK_PARAMETER)
            continue;
        if (!given || !given[v])
            return NULL;
        fmpq_set(point + v, given[v]);
    }
    return is_admissible(self, point) ? point : NULL;
}

/* A point's local problem can be harder than the search that found it. */
static void retry_points(job *self, const fmpq *known)
{
    tk_ring *ring = self->search->ring;
    for (int extra = 0; extra < MAX_EXTRA_ROUNDS && !self->has_point && self->best.upper.witness &&
                        ring->limited && !ring->timed_out && self->round < TK_LAST_ROUND;
         extra++) {
        self->round++;
        ring->limited = false;
        if (known)
            try_point(self, known, true);
        if (!self->has_point)
            try_witness(self, self->best, TK_SCOPED(ring, int, ring->size));
    }
}

/* Returns the derivation. */
static tk_remark *run_rounds(job *self, const fmpq *known)
{
    tk_ring *ring = self->search->ring;
    tk_germ whole = tk_germ_copy(ring, self->germ);
    tk_witness_start(ring, &whole);
    bool *undecided = TK_SCOPED(ring, bool, ring->size);
    for (int v = TK_FIRST_VARIABLE; v < ring->size; v++) {
        undecided[v] = is_signed(self, v);
        if (undecided[v] && self->ranges[v] == TK_RANGE_POSITIVE)
            whole.costs[v] = ring->rational_one;
    }
    for (ring->limited = true; ring->limited && self->round <= TK_LAST_ROUND; self->round++) {
        ring->limited = false;
        if (known && !try_point(self, known, true))
            known = NULL;
        tk_remark *steps = TK_LASTING(ring, tk_remark, 1);
        const tk_pair lower = explore(self, &whole, undecided, steps);
        if (!self->shown || tk_pair_compare(lower, self->best.lower) > 0)
            self->shown = steps;
        self->best.lower = tk_pair_max(self->best.lower, lower);
        if (tk_interval_is_exact(self->best) || ring->timed_out || ring->stopped != TOKUI_OK)
            break;
    }
    retry_points(self, known);
    if (self->has_point) {
        tk_trace trace = {.ring = ring, .current = self->shown, .room = 1};
        tk_remark_append(tk_note(&trace, "attained", "at a zero, which is moved to the origin"),
                         self->local_steps);
    }
    return self->shown->first;
}

tk_interval tk_resolve_least(tk_search *search, const tk_germ *germ, const tk_range *ranges,
                             tk_rational *point, tk_remark **derivation)
{
    tk_ring *ring = search->ring;
    tk_lift_limits(ring);
    tk_germ start = tk_germ_copy(ring, germ);
    start.nonzero = (tk_polys){0};
    for (int i = 0; i < germ->nonzero.count; i++)
        tk_germ_require_nonzero(ring, &start, tk_on_stratum(ring, germ, germ->nonzero.items[i]));
    bool has_parameters = false;
    for (int v = TK_FIRST_VARIABLE; v < ring->size; v++) {
        has_parameters |= germ->roles[v] == TK_PARAMETER;
        if (germ->roles[v] == TK_LOCAL && ranges[v] != TK_RANGE_REAL)
            put_at_boundary(ring, &start, v);
    }
    job self = {search, &start, ranges, .best = tk_interval_unknown(ring),
                .point = TK_SCOPED(ring, tk_rational, ring->size)};
    *derivation = NULL;
    if (!ring->overflow && has_parameters) {
        reduce_by_linear_generators(ring, &start);
        *derivation = run_rounds(&self, read_point(&self, point));
    } else if (!ring->overflow) {
        self.best = tk_resolve(search, &start, derivation);
        self.has_point = self.best.upper.value != NULL;
        for (int v = TK_FIRST_VARIABLE; v < ring->size; v++)
            self.point[v] = ring->rational_zero;
    }
    for (int v = TK_FIRST_VARIABLE; point && v < ring->size; v++)
        point[v] = self.has_point ? self.point[v] : NULL;
    return self.best;
}
