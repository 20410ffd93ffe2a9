#include "theory/exact/symbols.h"

#include "theory/exact/simplify.h"
#include "theory/exact/stratum.h"

/* A few tenths of a second. */
enum { MAX_WORK = 20000000 };

static bool starts_with_symbol(const tk_poly *p)
{
    return p->variable_count > 0 && p->variables[0].variable < TK_FIRST_VARIABLE;
}

bool tk_has_symbols(const tk_germ *germ)
{
    for (int i = 0; i < germ->count; i++)
        for (int k = 0; k < germ->generators[i].count; k++)
            if (starts_with_symbol(germ->generators[i].factors[k].base))
                return true;
    return false;
}

/* Drops the conditions on symbols alone. False if one joins them to a variable. */
static bool forget_symbols(tk_germ *germ)
{
    for (int i = germ->nonzero.count - 1; i >= 0; i--)
        if (tk_has_only_constants(germ, germ->nonzero.items[i]))
            tk_polys_remove(&germ->nonzero, i);
        else if (starts_with_symbol(germ->nonzero.items[i]))
            return false;
    return germ->equations.count == 0;
}

bool tk_remove_symbols(tk_search *search, const tk_germ *germ, const tk_range *ranges,
                       tk_germ *plain)
{
    tk_ring *ring = search->ring;
    ring->overflow = ring->exhausted = false;
    ring->max_work = ring->work + MAX_WORK;
    search->trace = (tk_trace){.ring = ring};
    *plain = tk_germ_copy(ring, germ);
    for (int v = TK_FIRST_VARIABLE; ranges && v < ring->size; v++) {
        if (ranges[v] != TK_RANGE_REAL)
            tk_germ_substitute_square(ring, plain, v);
        if (ranges[v] == TK_RANGE_POSITIVE)
            tk_germ_require_nonzero(ring, plain, ring->variables[v]);
    }
    if (tk_settle(search, plain).wall || plain->vacuous || ring->overflow)
        return false;
    tk_simplify(search, plain);
    return !ring->overflow && !plain->vacuous && !tk_has_symbols(plain) && forget_symbols(plain);
}
