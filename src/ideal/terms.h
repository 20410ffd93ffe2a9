/* Exact expressions in a model's parameters and inputs. Equal ones are one term, fractions are
 * folded, and each term knows an interval that holds its values, from which signs are proved.
 *
 * After the first failure every new term is 0, so check tk_terms_status at the end. */
#ifndef TK_IDEAL_TERMS_H
#define TK_IDEAL_TERMS_H

#include "ideal/enclosure.h"
#include "theory/problem.h"

/* The algebra takes two more variables for each call. */
enum { TK_MAX_CALLS = 1000 };

typedef int tk_term;
enum { TK_NO_TERM = -1, TK_TERM_ZERO = 0, TK_TERM_ONE = 1 };

/* What occurs in a term. A kink is relu or a step; a count is an input that is a whole number. */
enum {
    TK_OF_PARAMETERS = 1,
    TK_OF_INPUTS = 2,
    TK_OF_VARIABLES = 3,
    TK_OF_CALLS = 4,
    TK_OF_KINKS = 8,
    TK_OF_COUNTS = 16
};

/* An input, or a coordinate of the parameters. */
typedef struct tk_unknown {
    const char *name;
    tk_coordinate coordinate; /* whose `at` is a term, or TK_NO_TERM if no value is known */
    tk_enclosure span;
    bool is_count;
} tk_unknown;

typedef struct tk_term_value {
    tk_enclosure span;
    bool is_smooth; /* no divisor may be 0, and no root or logarithm be at its branch point */
} tk_term_value;

typedef struct tk_term_node {
    tk_formula_op op; /* never TK_FORMULA_NEGATE. A fraction is the first of two operands */
    tk_term a, b;     /* as in tk_formula */
    tk_fraction fraction;
    const char *digits; /* of a number that is too long for a fraction */
    unsigned contents;
    int depth;
    bool is_positive;
    tk_term_value value; /* over the spans of all the unknowns */

    tk_term_value sampled; /* and at the sample of the inputs that has this stamp */
    unsigned sample_stamp, visit_stamp;
} tk_term_node;

typedef struct tk_terms {
    tk_arena *arena;
    const char *name; /* the model's, for messages */
    tokui_error *err;
    tokui_status status;
    tk_term_node *nodes;
    tk_unknown *unknowns;
    size_t count, unknown_count, bucket_count;
    tk_term *buckets;
    unsigned sample_stamp, visit_stamp, sample;
    double sample_scale;
} tk_terms;

/* False if the arena fails. */
bool tk_terms_start(tk_terms *terms, const char *name, tk_arena *arena, tokui_error *err);
tokui_status tk_terms_status(tk_terms *terms);

/* Fails with TOKUI_EINVAL, unless something has failed already. */
void tk_terms_refuse(tk_terms *terms, const char *format, ...) TK_PRINTF(2, 3);
void tk_terms_refuse_size(tk_terms *terms);

tk_term tk_term_fraction(tk_terms *terms, int64_t numerator, int64_t denominator);

/* A number without a sign, such as 12, 0.5 or 1e-30, exactly. */
tk_term tk_term_digits(tk_terms *terms, const char *digits);

/* To so many significant decimal digits. */
double tk_round_to_digits(double value, int length);

/* The short fraction or decimal that rounds to `value`; or else a constant known only by it. */
tk_term tk_term_of_double(tk_terms *terms, double value);

/* A new unknown, whatever its name. */
tk_term tk_term_unknown(tk_terms *terms, tk_unknown unknown);

/* A coordinate that stays close to the constant `at`. If it is not real, `at` is 0. */
tk_term tk_term_near(tk_terms *terms, const char *name, tk_term at, tk_range range,
                     tk_fraction prior, double room);

/* A coordinate that takes every value in its range. `at` may be TK_NO_TERM. */
tk_term tk_term_free(tk_terms *terms, const char *name, tk_term at, tk_range range,
                     tk_fraction prior);

tk_term tk_term_add(tk_terms *terms, tk_term a, tk_term b);
tk_term tk_term_subtract(tk_terms *terms, tk_term a, tk_term b);
tk_term tk_term_multiply(tk_terms *terms, tk_term a, tk_term b);
tk_term tk_term_divide(tk_terms *terms, tk_term a, tk_term b);
tk_term tk_term_negate(tk_terms *terms, tk_term a);
tk_term tk_term_power(tk_terms *terms, tk_term a, int exponent);
tk_term tk_term_call(tk_terms *terms, tk_formula_op function, tk_term a);
tk_term tk_term_log(tk_terms *terms, tk_term a);
tk_term tk_term_abs(tk_terms *terms, tk_term a);
tk_term tk_term_inv_logit(tk_terms *terms, tk_term a);

/* The sum of the items, as a balanced tree. */
tk_term tk_term_total(tk_terms *terms, const tk_term *items, size_t count);

/* Any operation but a number or a variable. */
tk_term tk_term_apply(tk_terms *terms, tk_formula_op op, tk_term a, int b);

/* The value of a node that has operands, given theirs. */
tk_term_value tk_term_enclose(const tk_term_node *node, tk_term_value a, tk_term_value b);

static inline bool tk_term_has(const tk_terms *terms, tk_term term, unsigned contents)
{
    return terms->nodes[term].contents & contents;
}

static inline bool tk_term_is_fraction(const tk_terms *terms, tk_term term)
{
    return terms->nodes[term].op == TK_FORMULA_NUMBER && !terms->nodes[term].digits;
}

static inline tk_enclosure tk_term_span(const tk_terms *terms, tk_term term)
{
    return terms->nodes[term].value.span;
}

/* Proved, for all values of the unknowns. */
static inline bool tk_term_is_positive(const tk_terms *terms, tk_term term)
{
    return terms->nodes[term].is_positive;
}

static inline bool tk_term_is_nonnegative(const tk_terms *terms, tk_term term)
{
    return tk_term_span(terms, term).low >= 0;
}

/* NULL unless the term is one. */
static inline const tk_unknown *tk_unknown_of(const tk_terms *terms, tk_term term)
{
    const tk_term_node *node = &terms->nodes[term];
    return node->op == TK_FORMULA_VARIABLE ? &terms->unknowns[node->a] : NULL;
}

#endif
