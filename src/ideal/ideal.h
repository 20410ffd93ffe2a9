/* The ideal of a model file at a truth: terms g for which, near each zero of K,
 *
 *   K(w) is within constant factors of the mean over the inputs of the sum of g(x, w)^2,
 *
 * in coordinates w in which the prior is a monomial times a positive factor. Where no such terms
 * are known, some bound K from below and others from above. The steps are:
 *
 *   parameters.c      the elements of the parameters, and their values at the truth
 *   local_prior.c     coordinates near the truth; or global_prior.c, over the whole prior
 *   tails.c           whether far parameters could matter
 *   responses.c       each response's distribution, beside the truth's
 *   families.c        generators of one distribution; mixtures.c, of a mixture
 *   kinks.c           the cases on which relu, abs and inequalities are analytic
 *   rank.c            a lower bound from the Fisher information's rank
 *   coordinates.c     coordinates that turn functions into polynomials
 *   problem.c         the generators as a problem for src/theory/exact/
 *   algebra.c         the bounds that it and the rank give, over all the cases
 *   coefficient.c     all of these in turn */
#ifndef TK_IDEAL_IDEAL_H
#define TK_IDEAL_IDEAL_H

#include "ideal/coefficient.h"
#include "ideal/translator.h"
#include "ideal/traversal.h"

typedef struct tk_generator {
    tk_term term;
    unsigned serves; /* TK_FOR_LOWER, TK_FOR_UPPER or both; 0 if only its rank is of use */
    bool is_linear;  /* K has its absolute value, not its square */
    bool is_slack;   /* it only ties a slack variable, or a simplex's sum */
} tk_generator;

/* How fast a prior's density falls towards infinity. */
typedef enum tk_tail { TK_TAIL_LIGHT, TK_TAIL_EXPONENTIAL, TK_TAIL_POLYNOMIAL } tk_tail;

typedef struct tk_ideal {
    tk_terms *terms;
    bool is_global;
    tk_generator *generators;
    size_t count;
    tk_term *parameters; /* each element, in the coordinates */
    size_t parameter_count;
    tk_term_list prior_arguments; /* of a global ideal, those that have parameters */

    bool omits_mass;       /* part of the prior is left out, so there is no lower bound */
    bool has_false_zeros;  /* not every zero need be a point of the model, so an upper bound holds
                              only once its point has been checked */
    bool has_zero_chances; /* the truth rules out some values of the present response */
    tk_kinks kinks;
    const char **notes; /* sentences on what was done, each once */
    size_t note_count;
} tk_ideal;

void tk_ideal_add(tk_ideal *ideal, tk_term term, unsigned serves, bool is_linear);
void tk_ideal_add_slack(tk_ideal *ideal, tk_term term);
void tk_ideal_note(tk_ideal *ideal, const char *sentence);

/* With arrays of its own. */
tk_ideal tk_ideal_copy(const tk_ideal *ideal);

/* Rewrites the generators and the parameters. */
void tk_ideal_rewrite(tk_ideal *ideal, const tk_rewriting *rewriting);

/* The parts of the generators that serve any of these bounds; see tk_term_parts. */
tk_term_list tk_ideal_parts(const tk_ideal *ideal, unsigned serves, tk_term barrier);

/* A coordinate v from `low` to `high`, which are fractions or TK_NO_TERM, with the prior
 * (v - low)^exponents[0] (high - v)^exponents[1]. An end that is open is no part of the range. */
typedef struct tk_interval_prior {
    tk_term ends[2];
    tk_fraction exponents[2];
    bool is_open[2];
} tk_interval_prior;

tk_term tk_ideal_interval(tk_ideal *ideal, const char *name, tk_term at,
                          const tk_interval_prior *prior);

/* Of argument k. A vector's elements share the first. */
static inline tk_domain tk_domain_of(const tk_distribution *family, size_t k)
{
    return family->domains[family->form == TK_FORM_PLAIN ? k : 0];
}

/* A model and its truth, as they are compared. */
typedef struct tk_comparison {
    tk_ideal *ideal;
    tk_translator *model, *truth;
} tk_comparison;

/* responses.c */
void tk_compare_responses(const tk_comparison *comparison);

/* kinks.c: ideals whose least pair is this one's, which is used up. They are in the arena. */
size_t tk_split_kinks(tk_ideal *ideal, tk_ideal **cases);

/* rank.c: a rank that the Fisher information is proved to reach, in a local ideal. `*is_regular`
 * says whether that is the number of coordinates that K has. */
size_t tk_proved_rank(const tk_ideal *ideal, bool *is_regular);

/* coordinates.c */
void tk_expand_exponentials(tk_ideal *ideal);
void tk_choose_coordinates(tk_ideal *ideal);

/* Rounds irrational constants to fractions, which moves the truth a little. */
void tk_round_constants(tk_ideal *ideal);

#endif
