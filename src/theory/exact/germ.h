/* The state of the search: a family of germs of K, which is the sum of |generators|.
 *
 * Local variables are near 0. Parameters are coordinates too, but take any real value, and
 * constants name numbers and are not integrated over. The stratum is the set of real points where
 * the local variables and the equations vanish, the nonzero polynomials do not, and the positive
 * ones are positive. The germ's value is the least local pair over its stratum. */
#ifndef TK_EXACT_GERM_H
#define TK_EXACT_GERM_H

#include "theory/exact/factor.h"
#include "theory/exact/pair.h"

typedef enum tk_role { TK_LOCAL, TK_PARAMETER, TK_CONSTANT } tk_role;

typedef struct tk_germ {
    tk_product *generators;
    int count, capacity;
    unsigned char *roles;
    tk_rational *costs;          /* one more than each variable's exponent in the prior */
    tk_polys equations, nonzero; /* free of local variables */
    tk_polys positive;           /* products of nonzero ones, up to sign */
    bool settled;                /* the equations are triangular and smooth */
    bool inhabited;              /* the stratum is known to have a real point */
    bool vacuous;                /* K vanishes nowhere on the stratum, so the value is infinite */
    tk_pair floor;               /* the value is known to be at least this */
    const tk_witness *history;   /* of the parameters' coordinates, or NULL if none is kept */
} tk_germ;

tk_germ tk_germ_new(tk_ring *ring);
tk_germ tk_germ_copy(tk_ring *ring, const tk_germ *germ);
void tk_germ_push(tk_ring *ring, tk_germ *germ, tk_product generator);
void tk_germ_remove(tk_germ *germ, int index);

/* Frees the scope's polynomials that the germ does not use. */
void tk_germ_sweep(tk_ring *ring, const tk_germ *germ, int scope);

/* Frees its arrays too, and moves the germ's own to new ones. */
void tk_germ_compact(tk_ring *ring, tk_germ *germ, int scope);

void tk_germ_set_role(tk_germ *germ, int variable, tk_role role);
void tk_germ_require_zero(tk_ring *ring, tk_germ *germ, const tk_poly *p);
void tk_germ_require_nonzero(tk_ring *ring, tk_germ *germ, const tk_poly *p);
void tk_germ_require_positive(tk_ring *ring, tk_germ *germ, const tk_poly *p);

/* 1 or -1 if each term of p keeps that sign, or is 0, near the stratum. Otherwise 0. */
int tk_sign_of_terms(const tk_ring *ring, const tk_germ *germ, const tk_poly *p);

/* A change of coordinates, whose denominator is a unit. Set the new roles first. */
void tk_germ_substitute(tk_ring *ring, tk_germ *germ, int variable, const tk_poly *numerator,
                        const tk_poly *denominator);

/* Writes v >= 0, whose prior is v^(a - 1), as s^2 for a real s, whose prior is |s|^(2a - 1). */
void tk_germ_substitute_square(tk_ring *ring, tk_germ *germ, int variable);

/* Puts one factor in the place of another in every generator. */
void tk_germ_replace(tk_ring *ring, tk_germ *germ, const tk_poly *old, const tk_poly *base);

int tk_local_degree(const tk_germ *germ, tk_monomial monomial);
tk_monomial tk_local_part(tk_ring *ring, const tk_germ *germ, tk_monomial monomial);

/* The least degree of a term in the local variables. */
int tk_local_order(const tk_germ *germ, const tk_poly *p);
int64_t tk_generator_order(const tk_germ *germ, tk_product generator);

/* What multiplies a monomial in the local variables. */
const tk_poly *tk_local_coefficient(tk_ring *ring, const tk_germ *germ, const tk_poly *p,
                                    tk_monomial local);

static inline const tk_poly *tk_on_stratum(tk_ring *ring, const tk_germ *germ, const tk_poly *p)
{
    return tk_local_coefficient(ring, germ, p, (tk_monomial){0});
}

/* In the factors of the generators whose flag is set, or of all if there are no flags. */
int64_t tk_count_terms(const tk_germ *germ, const bool *counted);

bool tk_germ_constrains(const tk_germ *germ, int variable);
bool tk_has_only_constants(const tk_germ *germ, const tk_poly *p);

/* Which factors there are, and how the variables occur in them. */
typedef struct tk_census {
    tk_polys factors; /* the distinct ones that are not variables */
    int *uses;        /* how many of those have each variable */
    int *degrees;     /* the sum of each variable's degrees in them */
    bool *is_factor;
} tk_census;

tk_census tk_germ_census(tk_ring *ring, const tk_germ *germ);

/* Whether a change of coordinates may replace the variable without spoiling a factor or the prior.
 */
bool tk_is_replaceable(const tk_germ *germ, const tk_census *census, int variable);

#endif
