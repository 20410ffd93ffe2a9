/* A key for a germ, and the orbits of its symmetries. Renaming variables, or changing their signs,
 * keeps the value.
 *
 * Variables are ordered by colour refinement with individualisation (McKay and Piperno 2014),
 * without its backtracking. The key is the whole germ written in that order, so hashes only guide
 * the order. Each round of refinement is one pass over the terms. */
#include "theory/exact/canonical.h"

#include <stdlib.h>
#include <string.h>

typedef struct ranked {
    uint64_t colour;
    int index;
} ranked;

typedef struct coloured_graph {
    tk_ring *ring;
    const tk_germ *germ;
    const int *labels; /* of the variables, or NULL */
    tk_polys polys;    /* the distinct factors, and then the conditions */
    int factor_count, variable_count, term_count;
    int **members;     /* each generator's factors, as places in `polys` */
    int *first_term;   /* of each polynomial in `term_colours` */
    ranked *order;     /* the variables that occur */
    uint64_t *colours; /* of all the variables */
    uint64_t *term_colours, *poly_colours, *generator_colours;
} coloured_graph;

static int by_colour(const void *a, const void *b)
{
    const ranked *left = a, *right = b;
    if (left->colour != right->colour)
        return left->colour < right->colour ? -1 : 1;
    return left->index - right->index;
}

static ranked *rank(tk_ring *ring, const uint64_t *colours, int count)
{
    ranked *order = TK_SCOPED(ring, ranked, count);
    for (int i = 0; i < count; i++)
        order[i] = (ranked){colours[i], i};
    qsort(order, (size_t)count, sizeof *order, by_colour);
    return order;
}

static uint64_t blend(uint64_t colour, int64_t number)
{
    return tk_mix(colour + (uint64_t)number * 0xD6E8FEB86659FD93u);
}

enum { FACTOR, EQUATION, NONZERO, POSITIVE };

static int kind_of(const coloured_graph *self, int poly)
{
    const int equations_end = self->factor_count + self->germ->equations.count;
    if (poly < equations_end)
        return poly < self->factor_count ? FACTOR : EQUATION;
    return poly < equations_end + self->germ->nonzero.count ? NONZERO : POSITIVE;
}

static void list_polys(coloured_graph *self)
{
    tk_ring *ring = self->ring;
    const tk_germ *germ = self->germ;
    self->members = TK_SCOPED(ring, int *, germ->count);
    for (int i = 0; i < germ->count; i++) {
        self->members[i] = TK_SCOPED(ring, int, germ->generators[i].count);
        for (int k = 0; k < germ->generators[i].count; k++) {
            tk_polys_include(ring, &self->polys, germ->generators[i].factors[k].base);
            self->members[i][k] =
                tk_polys_find(ring, self->polys, germ->generators[i].factors[k].base);
        }
    }
    self->factor_count = self->polys.count;
    for (int i = 0; i < germ->equations.count; i++)
        tk_polys_push(ring, &self->polys, germ->equations.items[i]);
    for (int i = 0; i < germ->nonzero.count; i++)
        tk_polys_push(ring, &self->polys, germ->nonzero.items[i]);
    for (int i = 0; i < germ->positive.count; i++)
        tk_polys_push(ring, &self->polys, germ->positive.items[i]);
}

static coloured_graph graph_of(tk_ring *ring, const tk_germ *germ, const int *labels)
{
    coloured_graph self = {.ring = ring, .germ = germ, .labels = labels};
    list_polys(&self);
    self.first_term = TK_SCOPED(ring, int, self.polys.count);
    self.order = TK_SCOPED(ring, ranked, ring->size);
    self.colours = TK_SCOPED(ring, uint64_t, ring->size);
    for (int i = 0; i < self.polys.count; i++) {
        self.first_term[i] = self.term_count;
        self.term_count += self.polys.items[i]->length;
        for (int j = 0; j < self.polys.items[i]->variable_count; j++)
            self.colours[self.polys.items[i]->variables[j].variable] = 1;
    }
    for (int v = 0; v < ring->size; v++)
        if (self.colours[v]) {
            self.order[self.variable_count++].index = v;
            self.colours[v] =
                blend(blend(tk_integer_hash(fmpq_numref(germ->costs[v])), germ->roles[v]),
                      labels ? labels[v] : 0);
        }
    self.term_colours = TK_SCOPED(ring, uint64_t, self.term_count);
    self.poly_colours = TK_SCOPED(ring, uint64_t, 2 * self.polys.count);
    self.generator_colours = TK_SCOPED(ring, uint64_t, germ->count);
    return self;
}

static void colour_polys(coloured_graph *self)
{
    uint64_t *own = self->poly_colours + self->polys.count;
    for (int i = 0; i < self->polys.count; i++) {
        const tk_poly *p = self->polys.items[i];
        uint64_t sum = (uint64_t)kind_of(self, i);
        for (int t = 0; t < p->length; t++) {
            uint64_t colour = tk_integer_hash(tk_coefficient_at(p, t));
            for (int j = 0; j < p->terms[t].count; j++)
                colour += blend(self->colours[p->terms[t].powers[j].variable],
                                p->terms[t].powers[j].exponent);
            colour = tk_mix(colour);
            self->term_colours[self->first_term[i] + t] = colour;
            sum += colour;
        }
        self->poly_colours[i] = own[i] = tk_mix(sum);
    }
    for (int i = 0; i < self->germ->count; i++) {
        const tk_product generator = self->germ->generators[i];
        uint64_t colour = 0;
        for (int k = 0; k < generator.count; k++)
            colour += blend(own[self->members[i][k]], generator.factors[k].exponent);
        self->generator_colours[i] = colour;
        for (int k = 0; k < generator.count; k++)
            self->poly_colours[self->members[i][k]] += blend(colour, generator.factors[k].exponent);
    }
}

/* One round. Sorts the variables, and returns the number of their colours. */
static int recolour(coloured_graph *self)
{
    colour_polys(self);
    for (int i = 0; i < self->polys.count; i++) {
        const tk_poly *p = self->polys.items[i];
        for (int t = 0; t < p->length; t++) {
            const uint64_t place =
                self->term_colours[self->first_term[i] + t] ^ self->poly_colours[i];
            for (int j = 0; j < p->terms[t].count; j++)
                self->colours[p->terms[t].powers[j].variable] +=
                    blend(place, p->terms[t].powers[j].exponent);
        }
    }
    for (int i = 0; i < self->variable_count; i++)
        self->order[i].colour = self->colours[self->order[i].index];
    qsort(self->order, (size_t)self->variable_count, sizeof(ranked), by_colour);
    int classes = 0;
    for (int i = 0; i < self->variable_count; i++)
        classes += i == 0 || self->order[i].colour != self->order[i - 1].colour;
    tk_spend(self->ring, self->term_count / 2 + 2 * self->variable_count);
    return classes;
}

static int refine(coloured_graph *self)
{
    int before = 0, classes = recolour(self);
    while (classes > before && classes < self->variable_count) {
        before = classes;
        classes = recolour(self);
    }
    return classes;
}

static void separate(coloured_graph *self)
{
    for (int left = self->variable_count;
         refine(self) < self->variable_count && left > 0 && !self->ring->overflow; left--) {
        int i = 0;
        while (self->order[i].colour != self->order[i + 1].colour)
            i++;
        self->colours[self->order[i].index] = tk_mix(self->order[i].colour);
    }
    colour_polys(self);
}

typedef struct writer {
    tk_ring *ring;
    tk_key key;
    int *places; /* of the variables in the order */
    int words;   /* in a set of places, with one more place for a sign */
    uint64_t *parity, **basis;
} writer;

static void put(writer *out, uint64_t number)
{
    tk_key *key = &out->key;
    if (key->length + 10 > key->capacity) {
        key->capacity = 2 * key->capacity + 256;
        key->bytes = tk_scoped_copy(out->ring, key->bytes, (int)key->length, (int)key->capacity, 1);
    }
    key->hash = tk_mix(key->hash + number);
    for (; number >= 128; number >>= 7)
        key->bytes[key->length++] = (unsigned char)(number | 128);
    key->bytes[key->length++] = (unsigned char)number;
}

static void put_magnitude(writer *out, const fmpz *value)
{
    if (!COEFF_IS_MPZ(*value)) {
        put(out, 2 * (uint64_t)FLINT_ABS(*value));
        return;
    }
    const slong limbs = (slong)fmpz_size(value);
    ulong *digits = TK_SCOPED(out->ring, ulong, limbs);
    fmpz *magnitude = tk_integers(out->ring, 1);
    fmpz_abs(magnitude, value);
    fmpz_get_ui_array(digits, limbs, magnitude);
    put(out, 2 * (uint64_t)limbs + 1);
    for (slong i = 0; i < limbs; i++)
        put(out, digits[i]);
}

/* The sign of one term against another, after flipping variables so as to make as many of these
 * signs positive as possible, earliest first: Gaussian elimination modulo 2. A reference of -1 is
 * the number 1. */
static bool relative_sign(writer *out, const tk_poly *p, int term, int reference)
{
    uint64_t *row = memset(out->parity, 0, (size_t)out->words * sizeof *row);
    row[0] = fmpz_sgn(tk_coefficient_at(p, term)) !=
             (reference < 0 ? 1 : fmpz_sgn(tk_coefficient_at(p, reference)));
    for (int side = reference < 0; side < 2; side++) {
        const tk_monomial monomial = p->terms[side ? term : reference];
        for (int j = 0; j < monomial.count; j++) {
            const int place = 1 + out->places[monomial.powers[j].variable];
            row[place / 64] ^= (uint64_t)(monomial.powers[j].exponent % 2) << place % 64;
        }
    }
    for (int word = out->words - 1; word >= 0; word--)
        while (row[word] > (word == 0)) {
            uint64_t **pivot = &out->basis[64 * word + 63 - __builtin_clzll(row[word])];
            if (!*pivot)
                *pivot = tk_scoped_copy(out->ring, row, out->words, out->words, sizeof *row);
            for (int i = 0; i <= word; i++)
                row[i] ^= (*pivot)[i];
        }
    return row[0];
}

/* Writes pairs of a place and an exponent, by place. */
static void put_powers(writer *out, ranked *powers, int count)
{
    qsort(powers, (size_t)count, sizeof *powers, by_colour);
    put(out, (uint64_t)count);
    for (int j = 0; j < count; j++) {
        put(out, powers[j].colour);
        put(out, (uint64_t)powers[j].index);
    }
}

/* Only a positive polynomial differs from its negative. */
static void put_poly(writer *out, const tk_poly *p, const uint64_t *term_colours, int kind)
{
    const ranked *terms = rank(out->ring, term_colours, p->length);
    ranked *powers = TK_SCOPED(out->ring, ranked, p->variable_count);
    put(out, (uint64_t)p->length);
    for (int t = 0; t < p->length; t++) {
        const tk_monomial term = p->terms[terms[t].index];
        put(out, relative_sign(out, p, terms[t].index, kind == POSITIVE ? -1 : terms[0].index));
        put_magnitude(out, tk_coefficient_at(p, terms[t].index));
        for (int j = 0; j < term.count; j++)
            powers[j] =
                (ranked){(uint64_t)out->places[term.powers[j].variable], term.powers[j].exponent};
        put_powers(out, powers, term.count);
    }
}

static void put_generators(writer *out, const coloured_graph *self, const int *poly_places)
{
    const ranked *order = rank(self->ring, self->generator_colours, self->germ->count);
    ranked *powers = TK_SCOPED(self->ring, ranked, self->factor_count);
    for (int i = 0; i < self->germ->count; i++) {
        const tk_product generator = self->germ->generators[order[i].index];
        for (int k = 0; k < generator.count; k++)
            powers[k] = (ranked){(uint64_t)poly_places[self->members[order[i].index][k]],
                                 generator.factors[k].exponent};
        put_powers(out, powers, generator.count);
    }
}

static tk_key write_key(const coloured_graph *self)
{
    tk_ring *ring = self->ring;
    writer out = {.ring = ring,
                  .places = TK_SCOPED(ring, int, ring->size),
                  .words = 1 + self->variable_count / 64};
    out.parity = TK_SCOPED(ring, uint64_t, out.words);
    out.basis = TK_SCOPED(ring, uint64_t *, self->variable_count + 1);
    put(&out, (uint64_t)self->variable_count);
    for (int i = 0; i < self->variable_count; i++) {
        const int v = self->order[i].index;
        out.places[v] = i;
        put(&out, self->germ->roles[v] + 4 * (uint64_t)(self->labels ? self->labels[v] : 0));
        put_magnitude(&out, fmpq_numref(self->germ->costs[v]));
        put_magnitude(&out, fmpq_denref(self->germ->costs[v]));
    }
    const ranked *polys = rank(ring, self->poly_colours, self->polys.count);
    int *poly_places = TK_SCOPED(ring, int, self->polys.count);
    put(&out, (uint64_t)self->polys.count);
    for (int i = 0; i < self->polys.count; i++) {
        const int at = polys[i].index;
        poly_places[at] = i;
        put(&out, (uint64_t)kind_of(self, at));
        put_poly(&out, self->polys.items[at], self->term_colours + self->first_term[at],
                 kind_of(self, at));
    }
    put_generators(&out, self, poly_places);
    tk_spend(ring, 4 * (int64_t)self->term_count);
    return out.key;
}

bool tk_key_equal(tk_key a, tk_key b)
{
    return a.hash == b.hash && a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

tk_key tk_germ_key(tk_ring *ring, const tk_germ *germ)
{
    coloured_graph self = graph_of(ring, germ, NULL);
    separate(&self);
    return write_key(&self);
}

int *tk_singletons(tk_ring *ring)
{
    int *parents = TK_SCOPED(ring, int, ring->size);
    for (int v = 0; v < ring->size; v++)
        parents[v] = v;
    return parents;
}

/* The graph ordered around one variable. */
static coloured_graph around(const coloured_graph *base, int variable)
{
    tk_ring *ring = base->ring;
    coloured_graph self = *base;
    self.colours = tk_scoped_copy(ring, base->colours, ring->size, ring->size, sizeof(uint64_t));
    self.order = tk_scoped_copy(ring, base->order, ring->size, ring->size, sizeof(ranked));
    self.colours[variable] = tk_mix(self.colours[variable]);
    separate(&self);
    return self;
}

/* Equal keys pair the two orders off into a symmetry. Gives up on a class at its first misfit. */
static void join_class(const coloured_graph *base, int first, int end, int *parents)
{
    const int leader = base->order[first].index;
    const coloured_graph model = around(base, leader);
    const tk_key key = write_key(&model);
    bool fits = true;
    for (int i = end - 1; i > first && fits && !base->ring->overflow; i--) {
        if (tk_find_root(parents, base->order[i].index) == tk_find_root(parents, leader))
            continue;
        const int scope = tk_scope_open(base->ring);
        const coloured_graph image = around(base, base->order[i].index);
        fits = tk_key_equal(write_key(&image), key);
        for (int j = 0; fits && j < base->variable_count; j++)
            tk_unite(parents, model.order[j].index, image.order[j].index);
        tk_scope_close(base->ring, scope);
    }
}

int *tk_germ_orbits(tk_ring *ring, const tk_germ *germ, const int *weights)
{
    int *parents = tk_singletons(ring);
    const int scope = tk_scope_open(ring);
    coloured_graph base = graph_of(ring, germ, weights);
    refine(&base);
    for (int first = 0, end = 0; first < base.variable_count; first = end) {
        while (end < base.variable_count && base.order[end].colour == base.order[first].colour)
            end++;
        if (end - first > 1 && weights[base.order[first].index] > 0)
            join_class(&base, first, end, parents);
    }
    tk_scope_close(ring, scope);
    for (int v = 0; v < ring->size; v++)
        parents[v] = tk_find_root(parents, v);
    return parents;
}
