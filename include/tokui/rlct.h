/* Exact learning coefficients: the real log canonical threshold and its multiplicity. */
#ifndef TOKUI_RLCT_H
#define TOKUI_RLCT_H

#include "tokui/core.h"

/** Give exactly one of the first four texts. A limit or size at zero takes the default beside it.
 *  docs/rlct.md has the syntax of the texts. */
typedef struct tokui_rlct_options {
    size_t size;
    const char *polynomial; /* K, such as "x^2*y^2" */
    const char *ideal;      /* "F, G": K is the sum of their squares */
    const char *family;     /* a spec for the catalogue, such as "network(hidden=4)" */
    const char *model;      /* the path of a model file, with any options */
    const char *prior;      /* a monomial, taken in absolute value; 1 if NULL */
    const char *at;         /* "a=1/2, m=[0, 3]"; what it leaves out is 0 */
    double time_limit;      /* seconds of processor time for the algebra; 10 */
    tokui_progress progress;
    void *user; /* for `progress` */

    int numeric;      /* also estimate lambda by sampling; the rest is for that */
    double numeric_n; /* the largest n; 1e8 */
    double radius;    /* half the side of the cube around the point; 1 */
    uint64_t seed;
    size_t threads;

    int global;   /* the least over all the zeros of K, or over all that give a model's truth;
                     the JSON's "point" attains it */
    int reserved; /* leave it 0 */
} tokui_rlct_options;
#define TOKUI_RLCT_OPTIONS_INIT                                                                    \
    {                                                                                              \
        .size = sizeof(tokui_rlct_options), .seed = 1                                              \
    }

typedef struct tokui_rlct_result tokui_rlct_result;

/** Running out of time is no failure: the result then has bounds. Fails with TOKUI_EIO where the
 *  exact-algebra module is needed and missing. Thread-safe. FLINT ends the process if the system
 *  refuses it memory; a call asks for about 1 GB at most. */
TOKUI_API tokui_status tokui_rlct(const tokui_rlct_options *options, tokui_rlct_result **result,
                                  tokui_error *err);

/** Lambda as a fraction such as "5/12", or NULL where only bounds are known. The text lives as long
 *  as the result. For a family spec with ranges, these three describe its first model. */
TOKUI_API const char *tokui_rlct_lambda(const tokui_rlct_result *result);

/** 0 where it is not known. */
TOKUI_API size_t tokui_rlct_multiplicity(const tokui_rlct_result *result);

/** The proved bounds on lambda, rounded. They are equal where it is known. */
TOKUI_API void tokui_rlct_bounds(const tokui_rlct_result *result, double *lower, double *upper);

/** Warning number `index`, or NULL past the last. Sets `*code` unless `code` is NULL. */
TOKUI_API const char *tokui_rlct_warning(const tokui_rlct_result *result, size_t index,
                                         const char **code);

typedef enum tokui_rlct_format {
    TOKUI_RLCT_TEXT,
    TOKUI_RLCT_EXPLANATION, /* the text, and the derivation */
    TOKUI_RLCT_JSON,
    TOKUI_RLCT_LATEX, /* the same as the explanation, as a document */
    TOKUI_RLCT_SVG,   /* the Newton polygon; TOKUI_EINVAL unless there are two variables */
    TOKUI_RLCT_HTML
} tokui_rlct_format;

/** Free the text with tokui_text_free. */
TOKUI_API tokui_status tokui_rlct_render(const tokui_rlct_result *result, tokui_rlct_format format,
                                         char **text, tokui_error *err);

TOKUI_API void tokui_rlct_free(tokui_rlct_result *result);

#endif
