/* A vector field that kills every factor, and moves x, makes the germ a product of a line and its
 * slice at x = 0. The fields sought are affine: they include a change of basis between two layers
 * of a network, a rotation of factor loadings, and any direction in which K is constant.
 *
 * The unknowns are the coefficients of y d/dz, where y is a variable or 1. Each monomial of each
 * factor's image gives an equation, and nearly all unknowns fall to equations with no other. */
#include <stdlib.h>

#include <flint/fmpz_mat.h>

#include "theory/exact/simplify.h"

enum { MOST_VARIABLES = 1200, MOST_ENTRIES = 1 << 21, MOST_UNKNOWNS = 200 };

typedef struct entry {
    uint64_t equation;
    int unknown, exponent;
    const fmpz *coefficient;
} entry;

typedef struct fields {
    tk_ring *ring;
    const tk_germ *germ;
    tk_polys factors;
    int count, *variables, *places; /* place 0 is y = 1 */
    int **live, *live_counts;       /* for each z, the places of y that have not fallen */
    entry *entries;                 /* of the equations with live unknowns */
    int entry_count, entry_capacity;
} fields;

static int y_of(const fields *self, int unknown)
{
    return unknown / self->count;
}

static int z_of(const fields *self, int unknown)
{
    return self->variables[unknown % self->count];
}

static int by_equation(const void *a, const void *b)
{
    const entry *left = a, *right = b;
    if (left->equation != right->equation)
        return left->equation < right->equation ? -1 : 1;
    return left->unknown - right->unknown;
}

static void push_entry(fields *self, entry item)
{
    self->entries = tk_scoped_grow(self->ring, self->entries, self->entry_count,
                                   &self->entry_capacity, sizeof item);
    self->entries[self->entry_count++] = item;
}

static void add_equations(fields *self, const tk_poly *f)
{
    for (int t = 0; t < f->length && self->entry_count < MOST_ENTRIES; t++)
        for (int j = 0; j < f->terms[t].count; j++) {
            const tk_power power = f->terms[t].powers[j];
            const int z = self->places[power.variable];
            const uint64_t lowered = f->hash + f->terms[t].hash - tk_variable_hash(power.variable);
            for (int k = 0; k < self->live_counts[z]; k++) {
                const int y = self->live[z][k];
                push_entry(self,
                           (entry){lowered + (y > 0 ? tk_variable_hash(self->variables[y]) : 0),
                                   y * self->count + z, power.exponent, tk_coefficient_at(f, t)});
            }
        }
}

/* One pass over the entries from `first`: fells the unknowns that are alone in an equation. */
static bool peel(fields *self, int first, bool *fallen)
{
    entry *entries = self->entries;
    int kept = first;
    for (int i = first, end = first; i < self->entry_count; i = end) {
        const int start = kept;
        for (const uint64_t equation = entries[i].equation;
             end < self->entry_count && entries[end].equation == equation; end++)
            if (!fallen[entries[end].unknown])
                entries[kept++] = entries[end];
        if (kept - start == 1)
            fallen[entries[--kept].unknown] = true;
    }
    const bool changed = kept < self->entry_count;
    tk_spend(self->ring, (self->entry_count - first) / 8);
    self->entry_count = kept;
    return changed;
}

/* Returns how many local variables may still be moved. */
static int drop_fallen(fields *self, const tk_poly *f, const bool *fallen)
{
    for (int j = 0; j < f->variable_count; j++) {
        const int z = self->places[f->variables[j].variable];
        int kept = 0;
        for (int k = 0; k < self->live_counts[z]; k++)
            if (!fallen[self->live[z][k] * self->count + z])
                self->live[z][kept++] = self->live[z][k];
        self->live_counts[z] = kept;
    }
    int moving = 0;
    for (int z = 1; z < self->count; z++)
        moving += !fallen[z] && self->live_counts[z] > 0 &&
                  self->germ->roles[self->variables[z]] == TK_LOCAL;
    return moving;
}

/* False if no field can move a local variable, or there are too many equations. */
static bool pose(fields *self)
{
    bool *fallen = TK_SCOPED(self->ring, bool, self->count * self->count);
    for (int i = 0; i < self->factors.count; i++) {
        const int first = self->entry_count;
        add_equations(self, self->factors.items[i]);
        if (self->entry_count >= MOST_ENTRIES || !tk_spend(self->ring, self->entry_count - first))
            return false;
        if (self->entry_count > first)
            qsort(self->entries + first, (size_t)(self->entry_count - first), sizeof(entry),
                  by_equation);
        while (peel(self, first, fallen))
            continue;
        if (drop_fallen(self, self->factors.items[i], fallen) == 0)
            return false;
    }
    while (peel(self, 0, fallen))
        continue;
    return true;
}

/* Whether the field with these coefficients kills every factor. The equations were only hashed. */
static bool kills(const fields *self, const int *unknowns, int count, const fmpz *coefficients)
{
    tk_ring *ring = self->ring;
    bool killed = true;
    for (int i = 0; i < self->factors.count && killed; i++) {
        const int scope = tk_scope_open(ring);
        const tk_poly *f = self->factors.items[i], *image = ring->zero;
        for (int k = 0; k < count; k++) {
            const int y = y_of(self, unknowns[k]), z = z_of(self, unknowns[k]);
            if (fmpz_is_zero(coefficients + k) || tk_poly_degree(f, z) == 0)
                continue;
            const tk_monomial factor =
                y > 0 ? ring->variables[self->variables[y]]->terms[0] : (tk_monomial){0};
            image = tk_poly_add(ring, image,
                                tk_poly_mul(ring, tk_poly_term(ring, coefficients + k, factor),
                                            tk_poly_derivative(ring, f, z)));
        }
        killed = image->length == 0;
        tk_scope_close(ring, scope);
    }
    return killed;
}

/* The sum of e e' over the equations e in a group's unknowns, which has their null space. */
static void fill_gram(const fields *self, const int *columns, fmpz_mat_t gram)
{
    fmpz *product = tk_integers(self->ring, 1);
    for (int i = 0, end = 0; i < self->entry_count; i = end) {
        while (end < self->entry_count && self->entries[end].equation == self->entries[i].equation)
            end++;
        for (const entry *a = self->entries + i; a < self->entries + end && columns[a->unknown] > 0;
             a++)
            for (const entry *b = self->entries + i; b < self->entries + end; b++) {
                fmpz_mul_si(product, a->coefficient, (slong)a->exponent * b->exponent);
                fmpz_addmul(fmpz_mat_entry(gram, columns[a->unknown] - 1, columns[b->unknown] - 1),
                            product, b->coefficient);
            }
    }
    self->ring->work += self->entry_count / 8;
}

/* The group starts with the constant parts for local variables, so in echelon form each field that
 * leads with one of them moves a variable that the later fields do not. */
static void solve_group(const fields *self, const int *unknowns, int count, int *columns,
                        bool *sliced)
{
    fmpz_mat_t gram, basis;
    fmpz_mat_init(gram, count, count);
    fmpz_mat_init(basis, count, count);
    for (int k = 0; k < count; k++)
        columns[unknowns[k]] = k + 1;
    fill_gram(self, columns, gram);
    for (int k = 0; k < count; k++)
        columns[unknowns[k]] = 0;
    fmpz_mat_nullspace(basis, gram);
    fmpz_mat_transpose(gram, basis);
    const slong rank = fmpz_mat_rref(basis, tk_integers(self->ring, 1), gram);
    for (slong i = 0, k = 0; i < rank; i++) {
        while (fmpz_is_zero(fmpz_mat_entry(basis, i, k)))
            k++;
        const int z = z_of(self, unknowns[k]);
        if (y_of(self, unknowns[k]) == 0 && self->germ->roles[z] == TK_LOCAL)
            sliced[z] = kills(self, unknowns, count, fmpz_mat_entry(basis, i, 0));
    }
    fmpz_mat_clear(gram);
    fmpz_mat_clear(basis);
}

static bool moves_local(const fields *self, int unknown)
{
    return unknown < self->count && self->germ->roles[z_of(self, unknown)] == TK_LOCAL;
}

/* Unknowns that share no equation are solved apart. */
static void solve_groups(const fields *self, bool *sliced)
{
    const int total = self->count * self->count;
    int *parents = TK_SCOPED(self->ring, int, total), *columns = TK_SCOPED(self->ring, int, total);
    int *live = TK_SCOPED(self->ring, int, self->entry_count),
        *group = TK_SCOPED(self->ring, int, self->entry_count);
    int live_count = 0;
    for (int i = 0; i < self->entry_count; i++) {
        const int unknown = self->entries[i].unknown;
        if (parents[unknown] == 0)
            live[live_count++] = parents[unknown] = unknown;
        if (i > 0 && self->entries[i].equation == self->entries[i - 1].equation)
            tk_unite(parents, unknown, self->entries[i - 1].unknown);
    }
    for (int root = 1; root < self->count && !self->ring->overflow; root++) {
        int count = 0;
        for (int pass = 0; pass < 2 && parents[root] == root; pass++)
            for (int i = 0; i < live_count; i++)
                if (tk_find_root(parents, live[i]) == root &&
                    moves_local(self, live[i]) == (pass == 0))
                    group[count++] = live[i];
        if (count > 0 && count <= MOST_UNKNOWNS &&
            tk_spend(self->ring, (int64_t)count * count * (1 + count / 16)))
            solve_group(self, group, count, columns, sliced);
    }
}

static int by_length(const void *a, const void *b)
{
    const tk_poly *p = *(const tk_poly *const *)a, *q = *(const tk_poly *const *)b;
    return p->length != q->length ? p->length - q->length
                                  : (p->hash > q->hash) - (p->hash < q->hash);
}

/* On the stratum a local variable's speed must be constant, so parameters may not multiply it. */
static fields list_unknowns(tk_ring *ring, const tk_germ *germ, const tk_census *census)
{
    fields self = {ring,
                   germ,
                   census->factors,
                   1,
                   TK_SCOPED(ring, int, ring->size),
                   .places = TK_SCOPED(ring, int, ring->size)};
    for (int v = 0; v < ring->size; v++)
        if (census->uses[v] > 0)
            self.variables[self.places[v] = self.count++] = v;
    self.live = TK_SCOPED(ring, int *, self.count);
    self.live_counts = TK_SCOPED(ring, int, self.count);
    for (int z = 1; z < self.count && self.count <= MOST_VARIABLES; z++) {
        self.live[z] = TK_SCOPED(ring, int, self.count);
        for (int y = 0; y < self.count && tk_is_replaceable(germ, census, self.variables[z]); y++)
            if (y == 0 || germ->roles[self.variables[y]] == TK_LOCAL ||
                germ->roles[self.variables[z]] != TK_LOCAL)
                self.live[z][self.live_counts[z]++] = y;
    }
    qsort(self.factors.items, (size_t)self.factors.count, sizeof(tk_poly *), by_length);
    return self;
}

static bool is_multilinear_form(const tk_poly *p)
{
    for (int t = 0; t < p->length; t++)
        if (p->terms[t].degree != p->terms[0].degree || p->terms[t].count != p->terms[t].degree)
            return false;
    return true;
}

bool tk_slice(tk_search *search, tk_germ *germ)
{
    tk_ring *ring = search->ring;
    const tk_census census = tk_germ_census(ring, germ);
    /* Products of generic matrices are large, and have no such field. */
    bool worthwhile = false;
    for (int i = 0; i < census.factors.count; i++)
        worthwhile |= census.factors.count < 16 || !is_multilinear_form(census.factors.items[i]);
    if (!worthwhile)
        return false;
    fields self = list_unknowns(ring, germ, &census);
    bool *sliced = TK_SCOPED(ring, bool, ring->size);
    if (self.count > MOST_VARIABLES || !pose(&self))
        return false;
    solve_groups(&self, sliced);
    if (!tk_note_zeros(&search->trace, "slice", "$K$ is constant along a flow, so take ", sliced))
        return false;
    for (int i = 0; i < germ->count; i++) {
        tk_product *generator = &germ->generators[i];
        *generator = tk_product_copy(ring, *generator);
        for (int k = 0; k < generator->count; k++) {
            const tk_poly *f = generator->factors[k].base;
            bool *keep = TK_SCOPED(ring, bool, f->length);
            for (int t = 0; t < f->length; t++)
                keep[t] = tk_monomial_weight(f->terms[t], sliced) == 0;
            generator->factors[k].base = tk_poly_select(ring, f, keep);
        }
    }
    return true;
}
