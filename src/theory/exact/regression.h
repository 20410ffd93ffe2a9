/* From the roots of a regression, such as its mean, to ideals that bound its K.
 *
 * The inputs have a density on a bounded region, on which the roots are analytic. K is then
 * comparable to the sum of the squared coefficients of their changes, as series in the inputs.
 * Irrational constants are symbols, as in expand.h. */
#ifndef TK_EXACT_REGRESSION_H
#define TK_EXACT_REGRESSION_H

#include "theory/exact/expand.h"

typedef struct tk_expanded_regression {
    tk_expander *expander;
    tk_polys changes; /* of each root from the point, times a unit */
    bool has_series;  /* some function has an input in its argument */
    int enough;       /* a degree of the series that is proved to generate the ideal, or 0 */
} tk_expanded_regression;

tk_expanded_regression tk_expanded_regression_new(tk_expander *expander);

typedef struct tk_series_outcome {
    bool is_complete;           /* the coefficients generate the ideal */
    const char *obstacle;       /* a function for whose sake a root was left out, or NULL */
    const tk_ratio *expansions; /* of the calls, with remainders, for tk_push_envelope; or NULL */
} tk_series_outcome;

/* Adds the coefficients up to `degree`, which bound K from below. */
tk_series_outcome tk_push_series(const tk_expanded_regression *regression, int degree,
                                 tk_germ *germ);

/* Adds generators that bound K from above, by the mean value theorem for each function; or by
 * Taylor's, which is closer, for those that have an expansion. `expansions` may be NULL. */
void tk_push_envelope(const tk_expanded_regression *regression, const tk_ratio *expansions,
                      tk_germ *germ);

/* Adds to `split` the coefficients of those generators in the symbols, which bound them from above.
 */
void tk_split_by_symbols(const tk_expander *expander, const tk_germ *germ, tk_germ *split);

#endif
