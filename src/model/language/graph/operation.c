#include "model/language/graph/operation.h"

#include <math.h>

#include "base/special.h"
#include "base/tails.h"

static double softplus_from(double x, double exp_neg_abs)
{
    return (x > 0 ? x : 0) + log1p(exp_neg_abs);
}

static double inv_logit_from(double x, double exp_neg_abs)
{
    return (x > 0 ? 1 : exp_neg_abs) / (1 + exp_neg_abs);
}

double tk_op_apply(tk_op op, double a, double b, double c)
{
    /* clang-format off */
    switch (op) {
    case TK_OP_PARAMETER: return a;
    case TK_OP_NEGATE: return -a;
    case TK_OP_SQUARE: return a * a;
    case TK_OP_SQRT: return sqrt(a);
    case TK_OP_EXP: return exp(a);
    case TK_OP_EXPM1: return expm1(a);
    case TK_OP_LOG: return log(a);
    case TK_OP_LOG1P: return log1p(a);
    case TK_OP_SIN: return sin(a);
    case TK_OP_COS: return cos(a);
    case TK_OP_TAN: return tan(a);
    case TK_OP_ASIN: return asin(a);
    case TK_OP_ACOS: return acos(a);
    case TK_OP_ATAN: return atan(a);
    case TK_OP_SINH: return sinh(a);
    case TK_OP_COSH: return cosh(a);
    case TK_OP_TANH: return tanh(a);
    case TK_OP_ABS: return fabs(a);
    case TK_OP_FLOOR: return floor(a);
    case TK_OP_ERF: return erf(a);
    case TK_OP_PHI: return erfc(-a * M_SQRT1_2) / 2;
    case TK_OP_LOG_PHI: return tk_log_normal_cdf(a);
    case TK_OP_INV_LOGIT: return inv_logit_from(a, exp(-fabs(a)));
    case TK_OP_SOFTPLUS: return softplus_from(a, exp(-fabs(a)));
    case TK_OP_LGAMMA: return tk_lgamma(a);
    case TK_OP_DIGAMMA: return a > 0 ? tk_digamma(a) : tk_digamma(1 - a) - TK_PI / tan(TK_PI * a);
    case TK_OP_INVERSE: return 1 / a;
    case TK_OP_EXP_NEG_ABS: return exp(-fabs(a));
    case TK_OP_ADD: return a + b;
    case TK_OP_SUBTRACT: return a - b;
    case TK_OP_MULTIPLY: return a * b;
    case TK_OP_DIVIDE: return a / b;
    case TK_OP_POWER: return pow(a, b);
    case TK_OP_MIN: return a < b || isnan(a) ? a : b;
    case TK_OP_MAX:
    case TK_OP_MAX_NOGRAD: return a > b || isnan(a) ? a : b;
    case TK_OP_LESS: return a < b;
    case TK_OP_LESS_EQUAL: return a <= b;
    case TK_OP_EQUAL: return a == b;
    case TK_OP_WEIGH: return a == 0 ? 0 : a * b;
    case TK_OP_LOG_RISING: return tk_log_rising(a, b);
    case TK_OP_GAMMA_P: return tk_gamma_p(a, b);
    case TK_OP_GAMMA_Q: return tk_gamma_q(a, b);
    case TK_OP_LOG_GAMMA_P: return tk_log_gamma_p(a, b);
    case TK_OP_LOG_GAMMA_Q: return tk_log_gamma_q(a, b);
    case TK_OP_LOG_RISING_DERIVATIVE: return tk_log_rising_derivative(a, b);
    case TK_OP_GAMMA_P_DERIVATIVE: return tk_gamma_p_derivative(a, b);
    case TK_OP_SOFTPLUS_FROM: return softplus_from(a, b);
    case TK_OP_INV_LOGIT_FROM: return inv_logit_from(a, b);
    case TK_OP_EXP_SHIFTED: return exp(a - b);
    case TK_OP_TANH_DERIVATIVE: return a * (1 - b * b);
    case TK_OP_SELECT: return a != 0 ? b : c;
    case TK_OP_BETA_I: return tk_beta_i(a, b, c);
    case TK_OP_BETA_I_DERIVATIVE: return tk_beta_i_derivative(a, b, c);
    case TK_OP_LOG_BETA_I: return tk_log_beta_i(a, b, c);
    default: return NAN;
    }
    /* clang-format on */
}
