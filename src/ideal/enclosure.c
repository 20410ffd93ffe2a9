/* The rounding error of a sum is Knuth's TwoSum, and that of a product comes from fma. */
#include "ideal/enclosure.h"

#include <float.h>

#include "base/special.h"

static const tk_enclosure WHOLE_LINE = {-INFINITY, INFINITY};
static const double LIBRARY_ERROR = 1e-14;
static const double MIN_PRODUCT = 1e-290; /* below this, the error of a product can underflow */

static double sum_below(double a, double b)
{
    const double sum = a + b, part = sum - a;
    if (isinf(sum))
        return fmin(sum, DBL_MAX);
    return (a - (sum - part)) + (b - part) < 0 ? nextafter(sum, -INFINITY) : sum;
}

static double product_below(double a, double b)
{
    const double product = a * b;
    if (a == 0 || b == 0)
        return 0;
    if (isinf(product))
        return fmin(product, DBL_MAX);
    if (fabs(product) < MIN_PRODUCT)
        return (a > 0) == (b > 0) ? 0 : -MIN_PRODUCT;
    return fma(a, b, -product) < 0 ? nextafter(product, -INFINITY) : product;
}

tk_enclosure tk_enclose_sum(tk_enclosure a, tk_enclosure b)
{
    return (tk_enclosure){sum_below(a.low, b.low), -sum_below(-a.high, -b.high)};
}

static double least_product(tk_enclosure a, tk_enclosure b)
{
    return fmin(fmin(product_below(a.low, b.low), product_below(a.low, b.high)),
                fmin(product_below(a.high, b.low), product_below(a.high, b.high)));
}

tk_enclosure tk_enclose_product(tk_enclosure a, tk_enclosure b)
{
    return (tk_enclosure){least_product(a, b), -least_product(tk_enclose_negative(a), b)};
}

static double reciprocal_towards(double x, double direction)
{
    const double reciprocal = 1 / x;
    return isinf(x) || fma(reciprocal, x, -1) == 0 ? reciprocal : nextafter(reciprocal, direction);
}

tk_enclosure tk_enclose_reciprocal(tk_enclosure a)
{
    if (a.low < 0 && a.high <= 0)
        return tk_enclose_negative(tk_enclose_reciprocal(tk_enclose_negative(a)));
    if (a.low < 0 || a.high == 0)
        return WHOLE_LINE;
    return (tk_enclosure){reciprocal_towards(a.high, 0),
                          a.low == 0 ? INFINITY : reciprocal_towards(a.low, INFINITY)};
}

static tk_enclosure magnitude(tk_enclosure a)
{
    return (tk_enclosure){fmax(0, fmax(a.low, -a.high)), fmax(-a.low, a.high)};
}

tk_enclosure tk_enclose_power(tk_enclosure a, int exponent)
{
    tk_enclosure result = exponent % 2 ? a : tk_enclose_exactly(1);
    for (a = magnitude(a); (exponent /= 2) > 0;) {
        a = tk_enclose_product(a, a);
        result = exponent % 2 ? tk_enclose_product(result, a) : result;
    }
    return result;
}

/* Allows for the library's error, and keeps within the function's range. */
static tk_enclosure widened(double low, double high, double least, double most)
{
    low = fmin(low, DBL_MAX);
    high = fmax(high, -DBL_MAX);
    return (tk_enclosure){fmax(least, low - LIBRARY_ERROR * fabs(low) - DBL_MIN),
                          fmin(most, high + LIBRARY_ERROR * fabs(high) + DBL_MIN)};
}

/* Of one that is 0 at 0, or stays above 0. */
static tk_enclosure increasing(tk_formula_op op, tk_enclosure a, double least, double most)
{
    const bool is_odd = tk_formula_function(op, 0) == 0;
    return widened(tk_formula_function(op, a.low), tk_formula_function(op, a.high),
                   is_odd && a.low >= 0 ? 0 : least, is_odd && a.high <= 0 ? 0 : most);
}

/* Neither sin nor cos has a derivative above 1. */
static tk_enclosure periodic(tk_formula_op op, tk_enclosure a)
{
    const double width = a.high - a.low, value = tk_formula_function(op, a.low);
    const double margin = 2 * width + LIBRARY_ERROR * fabs(value);
    return width < 1 ? widened(value - margin, value + margin, -1, 1) : (tk_enclosure){-1, 1};
}

tk_enclosure tk_enclose_function(tk_formula_op op, tk_enclosure a)
{
    switch (op) {
    case TK_FORMULA_EXP:
    case TK_FORMULA_SOFTPLUS:
        return increasing(op, a, 0, INFINITY);
    case TK_FORMULA_TANH:
        return increasing(op, a, -1, 1);
    case TK_FORMULA_SIN:
    case TK_FORMULA_COS:
        return periodic(op, a);
    case TK_FORMULA_TAN:
        return tk_enclose_product(periodic(TK_FORMULA_SIN, a),
                                  tk_enclose_reciprocal(periodic(TK_FORMULA_COS, a)));
    case TK_FORMULA_COSH:
        return increasing(op, magnitude(a), 1, INFINITY);
    case TK_FORMULA_LOG1P:
        return a.high > -1
                   ? increasing(op, (tk_enclosure){fmax(a.low, -1), a.high}, -INFINITY, INFINITY)
                   : WHOLE_LINE;
    case TK_FORMULA_SQRT:
        return increasing(op, (tk_enclosure){fmax(a.low, 0), fmax(a.high, 0)}, 0, INFINITY);
    case TK_FORMULA_PHI: /* its argument is scaled first, and that is rounded too */
        return increasing(op, widened(a.low, a.high, -INFINITY, INFINITY), 0, 1);
    case TK_FORMULA_RELU:
    case TK_FORMULA_STEP:
        return (tk_enclosure){tk_formula_function(op, a.low), tk_formula_function(op, a.high)};
    default:
        return increasing(op, a, -INFINITY, INFINITY);
    }
}

tk_enclosure tk_enclose_derivative(tk_formula_op op, tk_enclosure a)
{
    const tk_enclosure one = tk_enclose_exactly(1), half = tk_enclose_exactly(0.5);
    switch (op) {
    case TK_FORMULA_EXP:
        return tk_enclose_function(op, a);
    case TK_FORMULA_TANH:
    case TK_FORMULA_TAN:
        return tk_enclose_reciprocal(tk_enclose_power(
            tk_enclose_function(op == TK_FORMULA_TAN ? TK_FORMULA_COS : TK_FORMULA_COSH, a), 2));
    case TK_FORMULA_SIN:
        return tk_enclose_function(TK_FORMULA_COS, a);
    case TK_FORMULA_COS:
        return tk_enclose_negative(tk_enclose_function(TK_FORMULA_SIN, a));
    case TK_FORMULA_SINH:
        return tk_enclose_function(TK_FORMULA_COSH, a);
    case TK_FORMULA_COSH:
        return tk_enclose_function(TK_FORMULA_SINH, a);
    case TK_FORMULA_ATAN:
        return tk_enclose_reciprocal(tk_enclose_sum(one, tk_enclose_power(a, 2)));
    case TK_FORMULA_LOG1P:
        return tk_enclose_reciprocal(tk_enclose_sum(one, a));
    case TK_FORMULA_SOFTPLUS:
        return tk_enclose_reciprocal(
            tk_enclose_sum(one, tk_enclose_function(TK_FORMULA_EXP, tk_enclose_negative(a))));
    case TK_FORMULA_SQRT:
        return tk_enclose_product(half, tk_enclose_reciprocal(tk_enclose_function(op, a)));
    case TK_FORMULA_PHI:
        return tk_enclose_product(
            widened(1 / sqrt(2 * TK_PI), 1 / sqrt(2 * TK_PI), 0, 1),
            tk_enclose_function(TK_FORMULA_EXP, tk_enclose_product(tk_enclose_negative(half),
                                                                   tk_enclose_power(a, 2))));
    default:
        return WHOLE_LINE;
    }
}

bool tk_is_smooth_on(tk_formula_op op, tk_enclosure a)
{
    if (op == TK_FORMULA_TAN)
        return tk_excludes_zero(periodic(TK_FORMULA_COS, a));
    return op == TK_FORMULA_SQRT ? a.low > 0 : op != TK_FORMULA_LOG1P || a.low > -1;
}
