/* Whether a smooth triangular system has a real solution at which some polynomials are positive.
 *
 * The variables that lead no equation are free. A few rational values of them usually show a real
 * solution. Failing that, the number of real solutions and the signs at them are constant on each
 * open cell of a cylindrical decomposition (Collins 1975; McCallum 1993). The solutions project
 * onto an open set, so one sample a cell decides. The number of cells is doubly exponential in that
 * of the free variables, and past a limit the verdict is unknown. */
#include "theory/exact/real.h"

#include "theory/exact/canonical.h"

enum { GUESSES = 12, SIGNED_GUESSES = 60, MAX_SAMPLES = 300, MAX_WALLS = 40 };

typedef struct sampler {
    tk_ring *ring;
    tk_polys equations, nonzero, positive;
    int free_count, *free; /* ascending */
    fmpq *values;          /* of each free variable */
    tk_polys *walls;       /* whose leader is each free variable */
    int samples;
    uint64_t draws;
} sampler;

static slong draw(sampler *self, slong count)
{
    return (slong)(tk_mix(++self->draws) % (uint64_t)count);
}

static const tk_poly *at_sample(const sampler *self, const tk_poly *p, int levels)
{
    for (int i = 0; i < levels; i++)
        p = tk_poly_evaluate(self->ring, p, self->free[i], self->values + i);
    return tk_poly_primitive(self->ring, p);
}

/* The product of p over the solutions; without `counted`, some of its powers may be lost. */
static const tk_poly *eliminate(tk_ring *ring, const tk_poly *p, tk_polys equations, bool counted)
{
    for (int i = equations.count - 1; i >= 0 && p->length > 0; i--) {
        const tk_power leader = tk_poly_leader(equations.items[i]);
        if (tk_poly_degree(p, leader.variable) > 0)
            p = tk_poly_primitive(ring, tk_resultant(ring, equations.items[i], p, leader.variable));
        else if (counted)
            p = tk_poly_pow(ring, p, leader.exponent);
    }
    return p;
}

/* The equations at the sample. False if one of them loses its degree at some solution. */
static bool specialise(const sampler *self, tk_polys *fibre)
{
    for (int i = 0; i < self->equations.count; i++) {
        const tk_power leader = tk_poly_leader(self->equations.items[i]);
        const tk_poly *e = at_sample(self, self->equations.items[i], self->free_count);
        if (tk_poly_degree(e, leader.variable) != leader.exponent || self->ring->overflow ||
            eliminate(self->ring, tk_poly_initial(self->ring, e), *fibre, false)->length == 0)
            return false;
        tk_polys_push(self->ring, fibre, e);
    }
    return true;
}

/* The sign of a polynomial in one variable. */
static int sign_at(tk_ring *ring, const tk_poly *p, int variable, const fmpq *value)
{
    p = tk_poly_evaluate(ring, p, variable, value);
    return p->length > 0 ? fmpz_sgn(tk_coefficient_at(p, 0)) : 0;
}

/* Whether a root of e makes every g positive and no guard zero, all in one variable. Let e share
 * no root with these or its own derivative. Between points that separate the roots of e times the
 * g, e changes sign just where it has a root, and there each g keeps its sign. */
static tk_verdict has_root_where_positive(tk_ring *ring, const tk_poly *e, tk_polys positive,
                                          const tk_poly *guard)
{
    const int x = tk_poly_leader(e).variable;
    const tk_poly *signs = ring->one;
    /* The remainder has g's sign at the roots, as e's top coefficient is positive. */
    for (int i = 0; i < positive.count; i++) {
        positive.items[i] = tk_poly_remainder(ring, positive.items[i], e);
        signs = tk_poly_mul(ring, signs, positive.items[i]);
    }
    const tk_poly *others[] = {signs, guard, tk_poly_derivative(ring, e, x)};
    for (int i = 0; i < 3; i++)
        if (others[i]->length == 0 ||
            (!tk_poly_is_constant(others[i]) && tk_resultant(ring, e, others[i], x)->length == 0))
            return TK_UNKNOWN;
    fmpq *points = NULL;
    const int count = tk_points_between_roots(ring, tk_poly_mul(ring, e, signs), &points);
    for (int k = 1; k < count && !ring->overflow; k++) {
        bool found = sign_at(ring, e, x, points + k - 1) != sign_at(ring, e, x, points + k);
        for (int i = 0; i < positive.count && found; i++)
            found = sign_at(ring, positive.items[i], x, points + k) > 0;
        if (found)
            return TK_YES;
    }
    return TK_NO;
}

/* Over the sample, each solution with guard != 0 gives a root s = form / guard of one eliminant.
 * A simple real root belongs to a solution that is its own conjugate. */
static tk_verdict has_guarded_solution(sampler *self, tk_polys fibre, const tk_poly *guard)
{
    tk_ring *ring = self->ring;
    /* A guard that is a single term can exclude only the root 0. */
    if (fibre.count == 1 && guard->length == 1) {
        const tk_poly *e = fibre.items[0];
        if (e->terms[e->length - 1].degree == 0)
            return ring->overflow ? TK_UNKNOWN : tk_has_real_root(ring, e);
    }
    tk_verdict verdict = TK_UNKNOWN;
    for (int attempt = 0; attempt < 3 && verdict == TK_UNKNOWN; attempt++) {
        const tk_poly *form = tk_poly_small(ring, 1 + draw(self, 30));
        for (int j = 0; j < fibre.count; j++)
            form = tk_poly_cross(ring, form, ring->one, tk_poly_small(ring, 1 + draw(self, 30)),
                                 ring->variables[tk_poly_leader(fibre.items[j]).variable]);
        const tk_poly *tie =
            tk_poly_cross(ring, ring->variables[TK_SCRATCH], guard, form, ring->one);
        const tk_poly *eliminant = eliminate(ring, tie, fibre, true);
        verdict = ring->overflow ? TK_UNKNOWN : tk_has_real_root(ring, eliminant);
    }
    return verdict;
}

/* Over the sample. Signs that depend on the solution are decided only for one equation. */
static tk_verdict solve_fibre(sampler *self, tk_polys nonzero)
{
    tk_ring *ring = self->ring;
    tk_polys fibre = {0}, positive = {0};
    for (int i = 0; i < self->positive.count; i++) {
        const tk_poly *g = self->positive.items[i];
        for (int j = 0; j < self->free_count; j++)
            g = tk_poly_evaluate(ring, g, self->free[j], self->values + j);
        if (!tk_poly_is_constant(g))
            tk_polys_push(ring, &positive, g);
        else if (g->length == 0 || fmpz_sgn(tk_coefficient_at(g, 0)) < 0)
            return TK_NO;
    }
    if (self->equations.count == 0)
        return TK_YES;
    if (!specialise(self, &fibre))
        return TK_UNKNOWN;
    const tk_poly *guard = ring->one;
    for (int i = 0; i < nonzero.count; i++) {
        guard = tk_poly_mul(ring, guard, at_sample(self, nonzero.items[i], self->free_count));
        for (int j = fibre.count - 1; j >= 0; j--)
            guard = tk_poly_primitive(ring, tk_poly_remainder(ring, guard, fibre.items[j]));
    }
    if (positive.count > 0 && fibre.count == 1 && !ring->overflow)
        return has_root_where_positive(ring, fibre.items[0], positive, guard);
    const tk_verdict verdict = has_guarded_solution(self, fibre, guard);
    return verdict == TK_YES && positive.count > 0 ? TK_UNKNOWN : verdict;
}

static void add_walls(sampler *self, const tk_poly *p)
{
    if (p->length == 0)
        tk_overflow(self->ring);
    const tk_product factors = tk_factorise(self->ring, p);
    for (int i = 0; i < factors.count; i++)
        for (int level = 0; level < self->free_count; level++)
            if (self->free[level] == tk_poly_leader(factors.factors[i].base).variable)
                tk_polys_include(self->ring, &self->walls[level], factors.factors[i].base);
}

static void project(sampler *self, int level)
{
    tk_ring *ring = self->ring;
    const tk_polys walls = self->walls[level];
    const int v = self->free[level];
    if (walls.count > MAX_WALLS)
        tk_overflow(ring);
    for (int i = 0; i < walls.count && !ring->overflow; i++) {
        const tk_poly *p = walls.items[i];
        add_walls(self, tk_poly_initial(ring, p));
        if (tk_poly_leader(p).exponent > 1)
            add_walls(self, tk_resultant(ring, p, tk_poly_derivative(ring, p, v), v));
        for (int j = 0; j < i; j++)
            add_walls(self, tk_resultant(ring, p, walls.items[j], v));
    }
}

static tk_verdict search_cells(sampler *self, int level)
{
    tk_ring *ring = self->ring;
    if (level == self->free_count) {
        if (++self->samples > MAX_SAMPLES)
            tk_overflow(ring);
        if (solve_fibre(self, (tk_polys){0}) == TK_NO)
            return TK_NO;
        return solve_fibre(self, self->nonzero) == TK_YES ? TK_YES : TK_UNKNOWN;
    }
    const tk_poly *product = ring->one;
    for (int i = 0; i < self->walls[level].count; i++)
        product = tk_poly_mul(ring, product, at_sample(self, self->walls[level].items[i], level));
    fmpq *points = NULL;
    const int count = ring->overflow ? 0 : tk_points_between_roots(ring, product, &points);
    tk_verdict verdict = TK_NO;
    for (int i = 0; i < count && verdict != TK_YES && !ring->overflow; i++) {
        const int scope = tk_scope_open(ring);
        fmpq_set(self->values + level, points + i);
        const tk_verdict found = search_cells(self, level + 1);
        verdict = found == TK_NO ? verdict : found;
        tk_scope_close(ring, scope);
    }
    return verdict;
}

static tk_verdict decompose(sampler *self)
{
    tk_ring *ring = self->ring;
    for (int i = 0; i < self->equations.count; i++) {
        const tk_poly *e = self->equations.items[i];
        const tk_poly *derivative = tk_poly_derivative(ring, e, tk_poly_leader(e).variable);
        add_walls(self, eliminate(ring, tk_poly_initial(ring, e), self->equations, false));
        add_walls(self, eliminate(ring, derivative, self->equations, false));
    }
    for (int i = 0; i < self->positive.count; i++)
        add_walls(self, eliminate(ring, self->positive.items[i], self->equations, false));
    for (int level = self->free_count - 1; level > 0; level--)
        project(self, level);
    return ring->overflow ? TK_UNKNOWN : search_cells(self, 0);
}

static bool guess(sampler *self)
{
    bool found = false;
    for (int attempt = 0; attempt < GUESSES && !found && !self->ring->overflow; attempt++) {
        const int scope = tk_scope_open(self->ring);
        const ulong denominator = attempt % 3 == 0 ? 7 : attempt % 3 == 1 ? 61 : 1;
        for (int i = 0; i < self->free_count; i++)
            fmpq_set_si(self->values + i, draw(self, 41) - 20, denominator);
        found = solve_fibre(self, self->nonzero) == TK_YES;
        tk_scope_close(self->ring, scope);
    }
    /* Signs often ask for positive numbers, of sizes that may differ widely. */
    for (int attempt = 0;
         attempt < SIGNED_GUESSES && self->positive.count > 0 && !found && !self->ring->overflow;
         attempt++) {
        const int scope = tk_scope_open(self->ring);
        for (int i = 0; i < self->free_count; i++) {
            const slong sign = attempt % 2 == 1 && draw(self, 2) ? -1 : 1;
            fmpq_set_si(self->values + i, sign * (1 + draw(self, 40)), 13u << draw(self, 7));
        }
        found = solve_fibre(self, self->nonzero) == TK_YES;
        tk_scope_close(self->ring, scope);
    }
    return found;
}

static void note_variables(bool *occurs, const tk_poly *p)
{
    for (int j = 0; j < p->variable_count; j++)
        occurs[p->variables[j].variable] = true;
}

/* Solutions move with the free variables, so only inequations in the leaders can exclude all. */
static sampler prepare(tk_ring *ring, tk_polys equations, tk_polys nonzero, tk_polys positive)
{
    sampler self = {.ring = ring,
                    .equations = equations,
                    .positive = positive,
                    .free = TK_SCOPED(ring, int, ring->size)};
    bool *occurs = TK_SCOPED(ring, bool, ring->size);
    for (int i = 0; i < equations.count; i++) {
        note_variables(occurs, equations.items[i]);
        for (int j = 0; j < nonzero.count; j++)
            if (tk_poly_degree(nonzero.items[j], tk_poly_leader(equations.items[i]).variable) > 0) {
                tk_polys_include(ring, &self.nonzero, nonzero.items[j]);
                note_variables(occurs, nonzero.items[j]);
            }
    }
    for (int i = 0; i < positive.count; i++)
        note_variables(occurs, positive.items[i]);
    for (int i = 0; i < equations.count; i++)
        occurs[tk_poly_leader(equations.items[i]).variable] = false;
    for (int v = 0; v < ring->size; v++)
        if (occurs[v])
            self.free[self.free_count++] = v;
    self.values = tk_fractions(ring, self.free_count);
    self.walls = TK_SCOPED(ring, tk_polys, self.free_count);
    return self;
}

static tk_verdict decide(tk_ring *ring, tk_polys equations, tk_polys nonzero, tk_polys positive)
{
    if (equations.count + positive.count == 0 || ring->overflow)
        return ring->overflow ? TK_UNKNOWN : TK_YES;
    const int scope = tk_scope_open(ring);
    sampler self = prepare(ring, equations, nonzero, positive);
    const tk_verdict verdict = self.free_count == 0 ? solve_fibre(&self, self.nonzero)
                               : guess(&self)       ? TK_YES
                                                    : decompose(&self);
    tk_scope_close(ring, scope);
    return tk_recover(ring) ? TK_UNKNOWN : verdict;
}

static void link_variables(int *parents, tk_polys list)
{
    for (int i = 0; i < list.count; i++)
        for (int j = 1; j < list.items[i]->variable_count; j++)
            tk_unite(parents, list.items[i]->variables[0].variable,
                     list.items[i]->variables[j].variable);
}

static tk_polys linked_to(tk_ring *ring, tk_polys list, int *parents, int root)
{
    tk_polys linked = {0};
    for (int i = 0; i < list.count; i++)
        if (tk_find_root(parents, list.items[i]->variables[0].variable) == root)
            tk_polys_push(ring, &linked, list.items[i]);
    return linked;
}

/* Groups of conditions that share no variable are decided apart. An inequation removes a closed
 * set without interior from an open one, so it joins groups only if there are equations. */
tk_verdict tk_has_real_point(tk_ring *ring, tk_polys equations, tk_polys nonzero, tk_polys positive)
{
    if (positive.count == 0)
        return decide(ring, equations, nonzero, positive);
    int *parents = tk_singletons(ring);
    link_variables(parents, equations);
    link_variables(parents, positive);
    if (equations.count > 0)
        link_variables(parents, nonzero);
    tk_verdict verdict = TK_YES;
    for (int root = 0; root < ring->size && verdict != TK_NO; root++) {
        if (parents[root] != root)
            continue;
        const tk_polys own = linked_to(ring, equations, parents, root);
        const tk_polys guards = linked_to(ring, nonzero, parents, root);
        tk_verdict found = decide(ring, own, guards, linked_to(ring, positive, parents, root));
        if (found == TK_UNKNOWN && decide(ring, own, guards, (tk_polys){0}) == TK_NO)
            found = TK_NO;
        verdict = found == TK_YES ? verdict : found;
    }
    return verdict;
}
