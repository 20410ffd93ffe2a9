/* The operations of an expression graph, and their values on plain numbers. */
#ifndef TK_LANGUAGE_OPERATION_H
#define TK_LANGUAGE_OPERATION_H

/* Grouped by the number of operands, which are called a, b and c. */
typedef enum tk_op {
    TK_OP_CONSTANT,   /* the node's `value` */
    TK_OP_INPUT,      /* this row's value of input number `index` */
    TK_OP_COORDINATE, /* w[index], unconstrained */
    TK_OP_VARIABLE,   /* this row's value of array number `index`, which a program is run on */
    TK_OP_ARGUMENT,   /* placeholder number `index` of a formula or a program */

    TK_OP_PARAMETER, /* a parameter as users see it: a, its transform; a leaf to most readers */
    TK_OP_GATHER,    /* item number a, from 1, of list number `index` */
    TK_OP_NEGATE,
    TK_OP_SQUARE,
    TK_OP_SQRT,
    TK_OP_EXP,
    TK_OP_EXPM1,
    TK_OP_LOG,
    TK_OP_LOG1P,
    TK_OP_SIN,
    TK_OP_COS,
    TK_OP_TAN,
    TK_OP_ASIN,
    TK_OP_ACOS,
    TK_OP_ATAN,
    TK_OP_SINH,
    TK_OP_COSH,
    TK_OP_TANH,
    TK_OP_ABS,
    TK_OP_FLOOR,
    TK_OP_ERF,
    TK_OP_PHI, /* the standard normal distribution function */
    TK_OP_LOG_PHI,
    TK_OP_INV_LOGIT,
    TK_OP_SOFTPLUS, /* log(1 + exp(a)) */
    TK_OP_LGAMMA,
    TK_OP_DIGAMMA,     /* engine only */
    TK_OP_INVERSE,     /* engine only: 1 / a */
    TK_OP_EXP_NEG_ABS, /* engine only: exp(-|a|), with no derivative */
    TK_OP_ROW_SUM,     /* engine only: the sum of a over the rows */
    TK_OP_MOMENT,      /* engine only: moment number `index` of the columns a, a TK_OP_CONS */
    TK_OP_BIN,         /* engine only: sum number `index` of a, a TK_OP_SCATTER */

    TK_OP_ADD,
    TK_OP_SUBTRACT,
    TK_OP_MULTIPLY,
    TK_OP_DIVIDE,
    TK_OP_POWER,
    TK_OP_MIN,
    TK_OP_MAX,
    TK_OP_LESS, /* comparisons give 1 or 0 */
    TK_OP_LESS_EQUAL,
    TK_OP_EQUAL,
    TK_OP_MAX_NOGRAD, /* the larger, with no derivative: the shift in a log-sum-exp */
    TK_OP_WEIGH,      /* a b, but 0 where a is 0 whatever b is */
    TK_OP_LOG_RISING, /* lgamma(a + b) - lgamma(a) - b log(a) */
    TK_OP_GAMMA_P,    /* the share of Gamma(a, 1) below b */
    TK_OP_GAMMA_Q,    /* and above b */
    TK_OP_LOG_GAMMA_P,
    TK_OP_LOG_GAMMA_Q,
    TK_OP_LOG_RISING_DERIVATIVE, /* engine only, as are the next seven; two derivatives in a */
    TK_OP_GAMMA_P_DERIVATIVE,
    TK_OP_SOFTPLUS_FROM,   /* softplus(a), given b = exp(-|a|) */
    TK_OP_INV_LOGIT_FROM,  /* inv_logit(a), given the same */
    TK_OP_EXP_SHIFTED,     /* exp(a - b), where b is a TK_OP_MAX_NOGRAD */
    TK_OP_TANH_DERIVATIVE, /* a (1 - b^2) */
    TK_OP_CONS,            /* a list of columns: a, then the list b */
    TK_OP_SCATTER,         /* `index` sums of a over the rows, grouped by b */

    TK_OP_SELECT,            /* b where a is not 0, else c */
    TK_OP_BETA_I,            /* the share of Beta(a, b) below c */
    TK_OP_BETA_I_DERIVATIVE, /* engine only: its derivative in a */
    TK_OP_LOG_BETA_I
} tk_op;

static inline unsigned tk_op_arity(tk_op op)
{
    return op < TK_OP_PARAMETER ? 0 : op < TK_OP_ADD ? 1 : op < TK_OP_SELECT ? 2 : 3;
}

/* NaN for what needs more than its operands: leaves, gathers and sums over the rows. */
double tk_op_apply(tk_op op, double a, double b, double c);

#endif
