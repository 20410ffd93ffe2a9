/* Sturm's theorem: in the chain p, p', and then each remainder negated, the number of changes of
 * sign falls by one at each distinct real root of p. */
#include "theory/exact/roots.h"

#include <flint/fmpz_poly.h>
#include <flint/fmpz_vec.h>

/* Sturm sequences take about degree^2 products of numbers of degree * bits bits. */
static bool can_afford(tk_ring *ring, const tk_poly *p)
{
    static const double MAX_COST = 2e7;
    const double degree = tk_poly_leader(p).exponent;
    const double bits = (double)FLINT_ABS(_fmpz_vec_max_bits(p->flint->coeffs, p->length));
    const double cost = degree * (p->length == 2 ? 8 : degree * (1 + degree * (bits + 4) / 64));
    return cost < MAX_COST && tk_spend(ring, 100 + (int64_t)cost);
}

static void clear_poly(tk_ring *ring, void *data, size_t bytes)
{
    (void)ring, (void)bytes;
    fmpz_poly_clear(data);
}

static fmpz_poly_struct *new_poly(tk_ring *ring)
{
    fmpz_poly_struct *p = tk_scoped(ring, sizeof *p, clear_poly);
    fmpz_poly_init(p);
    return p;
}

typedef struct sturm {
    fmpz_poly_struct **chain;
    int count;
} sturm;

static fmpz_poly_struct *to_dense(tk_ring *ring, const tk_poly *p)
{
    fmpz_poly_struct *dense = new_poly(ring);
    for (int i = 0; i < p->length; i++)
        fmpz_poly_set_coeff_fmpz(dense, p->terms[i].degree, tk_coefficient_at(p, i));
    return dense;
}

/* The chain ends in the greatest common divisor of `p` and its derivative. */
static sturm sturm_chain(tk_ring *ring, fmpz_poly_struct *p)
{
    sturm self = {TK_SCOPED(ring, fmpz_poly_struct *, p->length + 2), 1};
    fmpz *content = tk_integers(ring, 1);
    self.chain[0] = p;
    fmpz_poly_struct *next = new_poly(ring);
    fmpz_poly_derivative(next, p);
    while (!fmpz_poly_is_zero(next)) {
        const fmpz_poly_struct *divisor = self.chain[self.count++] = next;
        ulong power = 0;
        next = new_poly(ring);
        fmpz_poly_pseudo_rem(next, &power, self.chain[self.count - 2], divisor);
        if (fmpz_poly_is_zero(next))
            break;
        fmpz_poly_content(content, next);
        if (power % 2 == 0 || fmpz_sgn(divisor->coeffs + divisor->length - 1) > 0)
            fmpz_neg(content, content);
        fmpz_poly_scalar_divexact_fmpz(next, next, content);
    }
    return self;
}

static int sign_at(const fmpz_poly_struct *p, const fmpq *x)
{
    fmpq_t value;
    fmpq_init(value);
    fmpz_poly_evaluate_fmpq(value, p, x);
    const int sign = fmpq_sgn(value);
    fmpq_clear(value);
    return sign;
}

/* At `x`, or if that is NULL, at infinity on the given side. */
static int sign_changes(sturm self, const fmpq *x, int side)
{
    int changes = 0, last = 0;
    for (int i = 0; i < self.count; i++) {
        const fmpz_poly_struct *p = self.chain[i];
        const int sign =
            x ? sign_at(p, x) : fmpz_sgn(p->coeffs + p->length - 1) * (p->length % 2 ? 1 : side);
        changes += sign * last < 0;
        last = sign != 0 ? sign : last;
    }
    return changes;
}

static int distinct_roots(sturm self)
{
    return sign_changes(self, NULL, -1) - sign_changes(self, NULL, 1);
}

tk_verdict tk_has_real_root(tk_ring *ring, const tk_poly *p)
{
    if (tk_poly_is_constant(p))
        return p->length > 0 ? TK_NO : TK_UNKNOWN;
    if (!can_afford(ring, p))
        return TK_UNKNOWN;
    const int scope = tk_scope_open(ring);
    const sturm chain = sturm_chain(ring, to_dense(ring, p));
    const int roots = distinct_roots(chain);
    const int repeated = distinct_roots(sturm_chain(ring, chain.chain[chain.count - 1]));
    tk_scope_close(ring, scope);
    return roots == 0 ? TK_NO : roots > repeated ? TK_YES : TK_UNKNOWN;
}

int tk_points_between_roots(tk_ring *ring, const tk_poly *p, fmpq **points)
{
    if (tk_poly_is_constant(p) || !can_afford(ring, p)) {
        if (p->length == 0 || !tk_poly_is_constant(p))
            tk_overflow(ring);
        *points = tk_fractions(ring, 1);
        return 1;
    }
    fmpz_poly_struct *dense = to_dense(ring, p);
    const sturm chain = sturm_chain(ring, dense);
    const int count = distinct_roots(chain) + 1, first = sign_changes(chain, NULL, -1);
    fmpq *found = *points = tk_fractions(ring, count + 2), *low = found + count, *high = low + 1;
    const ulong reach = 1 + (ulong)FLINT_ABS(fmpz_poly_max_bits(dense));
    for (int cell = 0; cell < count; cell++) {
        fmpq_one(high);
        fmpq_mul_2exp(high, high, reach);
        fmpq_neg(low, high);
        /* Bisects until exactly `cell` roots lie below, stepping off any root that it hits. */
        for (fmpq *x = found + cell; tk_spend(ring, dense->length * dense->length);) {
            fmpq_add(x, low, high);
            fmpq_div_2exp(x, x, 1);
            while (sign_at(dense, x) == 0) {
                fmpq_add(x, x, high);
                fmpq_div_2exp(x, x, 1);
            }
            const int below = first - sign_changes(chain, x, 0);
            if (below == cell)
                break;
            fmpq_set(below < cell ? low : high, x);
        }
    }
    return count;
}
