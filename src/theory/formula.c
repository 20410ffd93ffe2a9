#include "theory/formula.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/special.h"

int tk_formula_add(tk_formulas *formulas, tk_formula_op op, int a, int b)
{
    tk_formula *nodes =
        tk_arena_grow(formulas->arena, formulas->nodes, (size_t)formulas->count, sizeof *nodes);
    formulas->nodes = nodes ? nodes : formulas->nodes;
    if (!nodes || formulas->arena->failed)
        return 0;
    int depth = op >= TK_FORMULA_ADD ? nodes[a].depth : 0;
    if (op >= TK_FORMULA_ADD && op <= TK_FORMULA_DIVIDE && nodes[b].depth > depth)
        depth = nodes[b].depth;
    nodes[formulas->count] = (tk_formula){.op = op, .a = a, .b = b, .depth = depth + 1};
    return formulas->count++;
}

int tk_formula_number(tk_formulas *formulas, const char *digits, size_t length)
{
    const char *copy = tk_arena_strndup(formulas->arena, digits, length);
    const int node = tk_formula_add(formulas, TK_FORMULA_NUMBER, 0, 0);
    if (!formulas->arena->failed) {
        formulas->nodes[node].digits = copy;
        tk_parse_number(copy, copy + length, &formulas->nodes[node].value);
    }
    return node;
}

int tk_formula_variable(tk_formulas *formulas, const char *name, size_t length)
{
    for (int v = 0; v < formulas->variable_count; v++)
        if (strncmp(formulas->names[v], name, length) == 0 && formulas->names[v][length] == '\0')
            return v;
    const char *copy = tk_arena_strndup(formulas->arena, name, length);
    const char **names = tk_arena_grow(formulas->arena, formulas->names,
                                       (size_t)formulas->variable_count, sizeof *names);
    formulas->names = names ? names : formulas->names;
    if (!names || !copy)
        return 0;
    names[formulas->variable_count] = copy;
    return formulas->variable_count++;
}

int tk_formula_join(tk_formulas *formulas, tk_formula_op op, const int *nodes, int count)
{
    if (count == 1)
        return nodes[0];
    const int left = tk_formula_join(formulas, op, nodes, count / 2);
    return tk_formula_add(formulas, op, left,
                          tk_formula_join(formulas, op, nodes + count / 2, count - count / 2));
}

static double whole_power(double base, int exponent)
{
    double result = 1;
    for (; exponent > 0; exponent /= 2) {
        result *= exponent % 2 ? base : 1;
        base *= base;
    }
    return result;
}

static double value_of(const tk_formula *node, const double *variables, const double *values)
{
    switch (node->op) {
    case TK_FORMULA_NUMBER:
        return node->value;
    case TK_FORMULA_VARIABLE:
        return variables[node->a];
    case TK_FORMULA_ADD:
        return values[node->a] + values[node->b];
    case TK_FORMULA_MULTIPLY:
        return values[node->a] * values[node->b];
    case TK_FORMULA_DIVIDE:
        return values[node->a] / values[node->b];
    case TK_FORMULA_NEGATE:
        return -values[node->a];
    case TK_FORMULA_POWER:
        return whole_power(values[node->a], node->b);
    default:
        return tk_formula_function(node->op, values[node->a]);
    }
}

void tk_formulas_evaluate(const tk_formulas *formulas, const double *variables, double *values)
{
    for (int i = 0; i < formulas->count; i++)
        values[i] = value_of(&formulas->nodes[i], variables, values);
}

/* Of a node of value y, in its first operand. */
static double derivative_of(const tk_formula *node, const double *values, double y)
{
    const double x = values[node->a];
    switch (node->op) {
    case TK_FORMULA_MULTIPLY:
        return values[node->b];
    case TK_FORMULA_DIVIDE:
        return 1 / values[node->b];
    case TK_FORMULA_NEGATE:
        return -1;
    case TK_FORMULA_POWER:
        return node->b * whole_power(x, node->b - 1);
    case TK_FORMULA_EXP:
        return y;
    case TK_FORMULA_TANH:
        return 1 - y * y;
    case TK_FORMULA_TAN:
        return 1 + y * y;
    case TK_FORMULA_SIN:
        return cos(x);
    case TK_FORMULA_COS:
        return -sin(x);
    case TK_FORMULA_SINH:
        return cosh(x);
    case TK_FORMULA_COSH:
        return sinh(x);
    case TK_FORMULA_ATAN:
        return 1 / (1 + x * x);
    case TK_FORMULA_LOG1P:
        return 1 / (1 + x);
    case TK_FORMULA_SOFTPLUS:
        return 1 / (1 + exp(-x));
    case TK_FORMULA_SQRT:
        return y > 0 ? 1 / (2 * y) : 0;
    case TK_FORMULA_PHI:
        return exp(-x * x / 2) / sqrt(2 * TK_PI);
    case TK_FORMULA_RELU:
        return x > 0;
    case TK_FORMULA_STEP:
        return 0;
    default:
        return 1;
    }
}

void tk_formulas_differentiate(const tk_formulas *formulas, const double *values, double *weights,
                               double *gradient)
{
    for (int i = formulas->count - 1; i >= 0; i--) {
        const tk_formula *node = &formulas->nodes[i];
        const double weight = weights[i];
        weights[i] = 0;
        if (weight == 0 || node->op == TK_FORMULA_NUMBER)
            continue;
        if (node->op == TK_FORMULA_VARIABLE)
            gradient[node->a] += weight;
        else
            weights[node->a] += weight * derivative_of(node, values, values[i]);
        if (node->op == TK_FORMULA_ADD)
            weights[node->b] += weight;
        else if (node->op == TK_FORMULA_MULTIPLY)
            weights[node->b] += weight * values[node->a];
        else if (node->op == TK_FORMULA_DIVIDE)
            weights[node->b] -= weight * values[i] / values[node->b];
    }
}
