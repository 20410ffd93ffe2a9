/* The distributions that a regression's response may have, and their links. */
#ifndef TK_REGRESSION_DISTRIBUTIONS_H
#define TK_REGRESSION_DISTRIBUTIONS_H

#include "model/spec.h"

typedef enum tk_link { TK_IDENTITY, TK_LOG, TK_INVERSE, TK_LOGIT, TK_PROBIT, TK_CLOGLOG } tk_link;

typedef enum tk_support {
    TK_ANY_NUMBER,
    TK_ABOVE_ZERO,
    TK_UNIT_INTERVAL,
    TK_YES_OR_NO,
    TK_SUCCESSES,
    TK_COUNT,
    TK_RANKS,
    TK_CATEGORIES
} tk_support;

typedef enum tk_extra_zeros { TK_NO_EXTRA_ZEROS, TK_ZERO_INFLATED, TK_HURDLE } tk_extra_zeros;

/* A distribution in the model language. A letter of `holes` says what fills each _: the linear
 * predictor (e), the mean (m), the dispersion (d), the trials (t), or the degrees of freedom (n).
 */
typedef struct tk_distribution_pattern {
    const char *pattern, *holes;
    tk_link link; /* that a `linked` one is for */
} tk_distribution_pattern;

typedef struct tk_response_family {
    const char *names; /* its own and then others' for it, each followed by a space */
    tk_support support;
    tk_link link;
    unsigned other_links;
    tk_distribution_pattern distribution;
    tk_distribution_pattern linked; /* a better form under one link, if it has one */
    const char *dispersion;         /* that parameter's name, or NULL */
    const char *dispersion_prior;   /* NULL for sigma, whose prior has the response's scale */
    bool is_of_logs;                /* the linear predictor is the location of log(y) */
    bool is_log_concave;            /* in the linear predictor, under its own link */
} tk_response_family;

typedef struct tk_response_form {
    const tk_response_family *family;
    tk_link link;
    tk_extra_zeros zeros;
} tk_response_form;

/* From a name such as "hurdle_poisson", and the spec's link. */
tokui_status tk_response_form_of(const char *name, const tk_spec *spec,
                                 tk_response_form *likelihood, tokui_error *err);

/* The mean as a pattern in the linear predictor, under a link that is not of chances. */
const char *tk_inverse_link(tk_link link);

/* The logit of a probit's or a cloglog's chance, which keeps both tails; with two holes for it. */
const char *tk_link_as_logit(tk_link link);

#endif
