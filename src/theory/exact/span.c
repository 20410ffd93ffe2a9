/* Multiplying generators out, and two kinds of Gaussian elimination on them. */
#include "theory/exact/span.h"

#include <flint/ulong_extras.h>

enum { MAX_TERMS = 50000, MAX_GENERATORS = 200 };

tk_linear_span tk_generator_span(tk_ring *ring, const tk_germ *germ)
{
    ulong common = 0;
    for (int i = 0; i < germ->count; i++)
        for (int k = 0; k < germ->generators[i].count; k++)
            common = n_gcd(common, (ulong)germ->generators[i].factors[k].exponent);
    if (common == 0 || germ->count > MAX_GENERATORS)
        return (tk_linear_span){0};
    tk_linear_span span = {.exponent = (int)common};
    int64_t terms = 0;
    for (int i = 0; i < germ->count; i++) {
        tk_product root = tk_product_copy(ring, germ->generators[i]);
        int64_t bound = 1; /* on its number of terms */
        for (int k = 0; k < root.count; k++) {
            const int length = root.factors[k].base->length;
            root.factors[k].exponent /= span.exponent;
            for (int e = 1; e <= root.factors[k].exponent && length > 1 && bound <= MAX_TERMS; e++)
                bound = bound * (length + e - 1) / e;
        }
        if (terms + bound > MAX_TERMS)
            return (tk_linear_span){0};
        tk_polys_push(ring, &span.basis, tk_product_expand(ring, root));
        terms += span.basis.items[i]->length;
    }
    return span;
}

void tk_span_install(tk_ring *ring, tk_linear_span span, tk_germ *germ)
{
    germ->count = 0;
    for (int i = 0; i < span.basis.count; i++) {
        tk_product generator = {0};
        tk_product_push(ring, &generator, span.basis.items[i], span.exponent);
        tk_germ_push(ring, germ, generator);
    }
}

static int pivot_term(const tk_germ *germ, const tk_poly *p)
{
    int best = 0;
    for (int t = 1; t < p->length; t++) {
        const int gain = tk_local_degree(germ, p->terms[best]) - tk_local_degree(germ, p->terms[t]);
        if (gain > 0 || (gain == 0 && p->terms[t].degree > p->terms[best].degree))
            best = t;
    }
    return best;
}

/* A combination of p and `row` without the monomial of row's term number `pivot`. */
static const tk_poly *clear_term(tk_ring *ring, const tk_poly *p, const tk_poly *row, int pivot)
{
    const tk_monomial monomial = row->terms[pivot];
    ring->work += 1 + p->length / 16;
    for (int t = 0; t < p->length; t++)
        if (p->terms[t].hash == monomial.hash)
            return tk_poly_primitive(
                ring, tk_poly_cross(ring, tk_poly_integer(ring, tk_coefficient_at(row, pivot)), p,
                                    tk_poly_integer(ring, tk_coefficient_at(p, t)), row));
    return p;
}

tk_linear_span tk_span_reduce(tk_ring *ring, const tk_germ *germ, tk_linear_span span)
{
    const tk_polys rows = tk_polys_copy(ring, span.basis);
    for (int i = 0; i < rows.count && !ring->overflow; i++) {
        const int pivot = pivot_term(germ, rows.items[i]);
        for (int j = 0; j < rows.count && rows.items[i]->length > 0; j++)
            if (j != i)
                rows.items[j] = clear_term(ring, rows.items[j], rows.items[i], pivot);
    }
    span.basis = (tk_polys){0};
    for (int i = 0; i < rows.count; i++)
        if (rows.items[i]->length > 0)
            tk_polys_push(ring, &span.basis, rows.items[i]);
    return span;
}

/* The row that is not yet a pivot and has the variable's simplest coefficient, or -1. */
static int next_pivot(const tk_poly **coefficients, const bool *is_pivot, int count)
{
    int best = -1;
    for (int i = 0; i < count; i++)
        if (!is_pivot[i] && coefficients[i]->length > 0 &&
            (best < 0 ||
             tk_poly_total_degree(coefficients[i]) < tk_poly_total_degree(coefficients[best])))
            best = i;
    return best;
}

/* Does nothing unless the variable is linear in every row left, and leaves at least one of them. */
static void eliminate_variable(tk_ring *ring, tk_polys rows, bool *is_pivot, int v)
{
    const tk_poly **coefficients = TK_SCOPED(ring, const tk_poly *, rows.count);
    for (int i = 0; i < rows.count; i++)
        if (!is_pivot[i] && tk_poly_degree(rows.items[i], v) > 1)
            return;
    for (int i = 0; i < rows.count; i++)
        coefficients[i] = is_pivot[i] ? ring->zero : tk_poly_coefficient(ring, rows.items[i], v, 1);
    bool *chosen = tk_scoped_copy(ring, is_pivot, rows.count, rows.count, sizeof(bool));
    bool changed = false;
    for (int i = 0; (i = next_pivot(coefficients, chosen, rows.count)) >= 0 && !ring->overflow;) {
        chosen[i] = true;
        const tk_poly *divisor = tk_poly_primitive(ring, coefficients[i]);
        const tk_poly *content = tk_quotient(ring, coefficients[i], divisor);
        for (int j = 0; j < rows.count && content; j++) {
            const tk_poly *q = chosen[j] || coefficients[j]->length == 0
                                   ? NULL
                                   : tk_quotient(ring, coefficients[j], divisor);
            if (!q)
                continue;
            rows.items[j] = tk_poly_primitive(
                ring, tk_poly_cross(ring, content, rows.items[j], q, rows.items[i]));
            coefficients[j] = ring->zero;
            changed = true;
        }
    }
    for (int i = 0; i < rows.count && changed; i++)
        is_pivot[i] = chosen[i];
}

tk_linear_span tk_span_eliminate(tk_ring *ring, const tk_germ *germ, tk_linear_span span)
{
    span.basis = tk_polys_copy(ring, span.basis);
    bool *is_pivot = TK_SCOPED(ring, bool, span.basis.count);
    for (int v = TK_FIRST_VARIABLE; v < ring->size && !ring->overflow; v++)
        if (germ->roles[v] == TK_PARAMETER)
            eliminate_variable(ring, span.basis, is_pivot, v);
    return span;
}
