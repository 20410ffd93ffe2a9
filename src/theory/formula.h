/* Formulas as a list of nodes, in which operands come before their users. */
#ifndef TK_THEORY_FORMULA_H
#define TK_THEORY_FORMULA_H

#include <math.h>

#include "base/arena.h"

enum {
    TK_MAX_VARIABLES = 4000,
    TK_MAX_FORMULA_NODES = 1000000,
    TK_MAX_EXPONENT = 10000,
    TK_MAX_FORMULA_DEPTH = 1000
};

typedef enum tk_formula_op {
    TK_FORMULA_NUMBER,
    TK_FORMULA_VARIABLE,
    TK_FORMULA_ADD,
    TK_FORMULA_MULTIPLY,
    TK_FORMULA_DIVIDE,
    /* The rest have one operand. */
    TK_FORMULA_NEGATE,
    TK_FORMULA_POWER,
    TK_FORMULA_EXP,
    TK_FORMULA_TANH,
    TK_FORMULA_TAN,
    TK_FORMULA_SIN,
    TK_FORMULA_COS,
    TK_FORMULA_SINH,
    TK_FORMULA_COSH,
    TK_FORMULA_ATAN,
    TK_FORMULA_LOG1P,
    TK_FORMULA_SOFTPLUS,
    TK_FORMULA_SQRT,
    TK_FORMULA_PHI,
    TK_FORMULA_RELU,
    TK_FORMULA_STEP,   /* 1 above 0, else 0 */
    TK_FORMULA_ROUNDED /* a constant that is not 0, of which the operand is only the nearest double
                        */
} tk_formula_op;

static inline int tk_operand_count(tk_formula_op op)
{
    return op < TK_FORMULA_ADD ? 0 : op <= TK_FORMULA_DIVIDE ? 2 : 1;
}

/* The value of a function, from TK_FORMULA_EXP on. */
static inline double tk_formula_function(tk_formula_op op, double x)
{
    static double (*const functions[])(double) = {exp,  tanh, tan,  sin,  cos,
                                                  sinh, cosh, atan, log1p};
    switch (op) {
    case TK_FORMULA_SOFTPLUS:
        return fmax(x, 0) + log1p(exp(-fabs(x)));
    case TK_FORMULA_SQRT:
        return sqrt(x);
    case TK_FORMULA_PHI:
        return erfc(-x / sqrt(2)) / 2;
    case TK_FORMULA_RELU:
        return fmax(x, 0);
    case TK_FORMULA_STEP:
        return x > 0;
    case TK_FORMULA_ROUNDED:
        return x;
    default:
        return functions[op - TK_FORMULA_EXP](x);
    }
}

typedef struct tk_formula {
    tk_formula_op op;
    int a, b;           /* the operands; a variable's index is `a`, and an exponent is `b` */
    const char *digits; /* of a number, exactly: such as 12, 0.5 or 1e-3 */
    double value;       /* and rounded */
    int depth;
} tk_formula;

/* Starts as {.arena}. Once the arena has failed every new node is number 0: check it at the end. */
typedef struct tk_formulas {
    tk_arena *arena;
    tk_formula *nodes;
    const char **names;
    int count, variable_count;
} tk_formulas;

int tk_formula_add(tk_formulas *formulas, tk_formula_op op, int a, int b);
int tk_formula_number(tk_formulas *formulas, const char *digits, size_t length);

/* The index of the variable with this name, which is added if it is new. */
int tk_formula_variable(tk_formulas *formulas, const char *name, size_t length);

/* Joins at least one node with `op`, as a balanced tree. */
int tk_formula_join(tk_formulas *formulas, tk_formula_op op, const int *nodes, int count);

/* Fills in the value of every node. */
void tk_formulas_evaluate(const tk_formulas *formulas, const double *variables, double *values);

/* Adds to `gradient` that of the sum of weights * values. Uses up the weights. */
void tk_formulas_differentiate(const tk_formulas *formulas, const double *values, double *weights,
                               double *gradient);

#endif
