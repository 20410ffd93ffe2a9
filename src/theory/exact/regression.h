/* From the mean of a regression to ideals that bound its K.
 *
 * The inputs have a density on a bounded region, on which the mean is analytic. K is then
 * comparable to the sum of the squared coefficients of the mean's change, in its series in the
 * inputs. */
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

/* Adds the coefficients up to `degree`, which bound K from below. Irrational values of functions
 * become constants, and `symbolic` is set: the germ's value is then the least over all of them. */
tokui_status tk_push_series(const tk_expanded_regression *regression, int degree, tk_germ *germ,
                            bool *symbolic, tokui_error *err);

/* Adds generators that bound K from above, by the mean value theorem for each function. */
void tk_push_envelope(const tk_expanded_regression *regression, tk_germ *germ);

#endif
