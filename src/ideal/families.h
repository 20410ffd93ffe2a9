/* A response's distribution as terms, and the generators that compare it with the truth's. */
#ifndef TK_IDEAL_FAMILIES_H
#define TK_IDEAL_FAMILIES_H

#include "ideal/ideal.h"

/* One distribution, or a component of a mixture, with no link: bernoulli_logit(eta) is
 * binomial(1, inv_logit(eta)), and every distribution of categories is categorical. */
typedef struct tk_member {
    const tk_distribution *family;
    tk_term weight;
    size_t count;
    tk_term *arguments;
    tk_term ends[2]; /* that truncation has moved; else TK_NO_TERM */
    tk_term *logits; /* of categories, one fewer than they are; or NULL */
    bool is_ordinal; /* those are cumulative, and not each against the last */
} tk_member;

typedef struct tk_members {
    tk_member *items;
    size_t count;
} tk_members;

bool tk_is_of_family(const tk_member *member, const char *name);
bool tk_is_truncated_member(const tk_member *member);
bool tk_is_same_family(const tk_member *a, const tk_member *b);

/* Adds a generator that is within constant factors of model - truth. */
void tk_compare_terms(tk_ideal *ideal, tk_term model, tk_term truth, unsigned serves);

/* Refuses a true argument outside its domain. Returns TK_NO_TERM if it is strictly inside, and else
 * the model's distance from the end that it is at, which must be plainly 0 or more. */
tk_term tk_check_argument(tk_ideal *ideal, const tk_member *member, size_t k, tk_term model,
                          tk_term truth);

void tk_compare_members(tk_ideal *ideal, const tk_member *model, const tk_member *truth,
                        unsigned serves);

/* mixtures.c. False if they have no generators for the lower bound. */
bool tk_compare_mixtures(tk_ideal *ideal, tk_members model, tk_members truth);

void tk_refuse_other_family(tk_terms *terms);

#endif
