/* A response is y = g(z) for its variate z, as exp(z) is for `log(y) ~`, and g is a chain of steps.
 * Each end of z's range is followed through them. Let T be |z| at an infinite end, and the
 * reciprocal of the distance to a finite one. Where P(T > t) is like t^-a or like exp(-r t^k),
 *   c T     has the rate r / c^k,
 *   T^p     has a / p, or k / p,
 *   exp(T)  has a = 0, r or infinity, as k is below 1, is 1 or is above it,
 *   log(T)  has k = 1 and r = a.
 * A step that has a pole or turns back at 0 cuts the range there, into ends with a = 1. The index
 * is the least a among the ends that y has at infinity, and among a mixture's components. */
#include "model/language/graph/tail_index.h"

#include <math.h>
#include <string.h>

/* The digits of an index that are kept, so that whole ones are exact. */
static const double RESOLUTION = 0x1p-20;

typedef struct end {
    double at;
    double power, shape, rate; /* a, k and r; k is 0 for a tail that is heavier than any k gives */
} end;

static end power_tail(double at, double power)
{
    return (end){at, power, 0, 0};
}

static end exponential_tail(double at, double shape, double rate)
{
    return (end){at, INFINITY, shape, rate};
}

static end light_tail(double at)
{
    return exponential_tail(at, INFINITY, 1);
}

static end normal_tail(double at, double sd)
{
    return exponential_tail(at, 2, 1 / (2 * sd * sd));
}

static bool is(const tk_dist *dist, const char *name)
{
    return strcmp(dist->distribution->name, name) == 0;
}

static end infinite_end(const tk_dist *dist, double at, double first, double second)
{
    if (is(dist, "normal"))
        return normal_tail(at, second);
    if (is(dist, "half_normal") || is(dist, "std_normal"))
        return normal_tail(at, dist->count > 0 ? first : 1);
    if (is(dist, "student_t") || is(dist, "half_student_t") || is(dist, "inv_gamma"))
        return power_tail(at, first);
    if (is(dist, "loglogistic") || is(dist, "pareto"))
        return power_tail(at, second);
    if (is(dist, "cauchy") || is(dist, "half_cauchy"))
        return power_tail(at, 1);
    if (is(dist, "lognormal"))
        return power_tail(at, INFINITY);
    if (is(dist, "weibull"))
        return exponential_tail(at, first, pow(second, -first));
    if (is(dist, "logistic") || is(dist, "double_exponential") || (is(dist, "gumbel") && at > 0))
        return exponential_tail(at, 1, 1 / second);
    if (is(dist, "exponential") || is(dist, "gamma"))
        return exponential_tail(at, 1, dist->count > 1 ? second : first);
    return is(dist, "chi_square") ? exponential_tail(at, 1, 0.5) : light_tail(at);
}

/* A density that is positive and finite there gives a = 1. */
static end finite_end(const tk_dist *dist, double at, double first, double second)
{
    if (dist->is_discrete)
        return light_tail(at);
    if (at != 0)
        return power_tail(at, at == 1 && is(dist, "beta") ? second : 1);
    if (is(dist, "gamma") || is(dist, "weibull") || is(dist, "beta"))
        return power_tail(at, first);
    if (is(dist, "chi_square"))
        return power_tail(at, first / 2);
    if (is(dist, "loglogistic"))
        return power_tail(at, second);
    if (is(dist, "inv_gamma"))
        return exponential_tail(at, 1, second);
    return power_tail(at, is(dist, "lognormal") ? INFINITY : 1);
}

static end end_of(const tk_dist *dist, const double *values, double at, double inherited)
{
    const double first = dist->count > 0 ? values[dist->arguments[0]] : NAN;
    const double second = dist->count > 1 ? values[dist->arguments[1]] : NAN;
    if (!isinf(at))
        return finite_end(dist, at, first, second);
    const end own = infinite_end(dist, at, first, second);
    if (isinf(inherited))
        return own;
    const bool has_log_link =
        is(dist, "lognormal") || is(dist, "poisson_log") || is(dist, "neg_binomial_2_log");
    return power_tail(at, has_log_link ? 0 : fmin(own.power, inherited));
}

/* Which of a step's operands is not its constant. */
static unsigned varying_operand(const tk_graph *graph, const tk_node *step)
{
    return tk_is_constant(graph, step->operand[0]) ? 1 : 0;
}

static end scaled(end e, double factor)
{
    e.rate /= pow(fabs(factor), e.shape);
    return e;
}

static end raised(end e, double exponent)
{
    return (end){e.at, e.power / fabs(exponent), e.shape / fabs(exponent), e.rate};
}

static end after_step(const tk_graph *graph, const tk_node *step, end e)
{
    const unsigned varying = varying_operand(graph, step);
    const double c = graph->nodes[step->operand[1 - varying]].value;
    const bool is_infinite = isinf(e.at), is_extreme = is_infinite || e.at == 0;
    e.at = varying == 0 ? tk_op_apply(step->op, e.at, c, 0) : tk_op_apply(step->op, c, e.at, 0);
    switch (step->op) {
    case TK_OP_MULTIPLY:
        return scaled(e, is_infinite ? c : 1 / c);
    case TK_OP_DIVIDE:
        return scaled(e, is_infinite ? 1 / c : c);
    case TK_OP_SQUARE:
        return is_extreme ? raised(e, 2) : e;
    case TK_OP_SQRT:
        return is_extreme ? raised(e, 0.5) : e;
    case TK_OP_POWER:
        return is_extreme ? raised(e, c) : e;
    case TK_OP_EXP:
    case TK_OP_EXPM1:
    case TK_OP_INV_LOGIT:
        if (!is_infinite)
            return isinf(e.at) ? light_tail(e.at) : e; /* an overflow is still a bound */
        return power_tail(e.at, e.shape > 1 ? INFINITY : e.shape == 1 ? e.rate : 0);
    case TK_OP_LOG:
        if (!is_extreme)
            return e;
        return isinf(e.power) ? light_tail(e.at) : exponential_tail(e.at, 1, e.power);
    default:
        return e;
    }
}

/* The index of `restore`, given the ends of its step `done`, or of its argument for NULL. */
static double index_after(const tk_graph *graph, tk_ref restore, const tk_node *done, end low,
                          end high)
{
    const tk_node *step = NULL;
    for (const tk_node *node = &graph->nodes[restore]; node != done && tk_op_arity(node->op) > 0;
         node = &graph->nodes[node->operand[varying_operand(graph, node)]])
        step = node;
    if (!step)
        return fmin(isinf(low.at) ? low.power : INFINITY, isinf(high.at) ? high.power : INFINITY);
    if (step->op == TK_OP_SIN) /* near an extreme, the distance is a square */
        return index_after(graph, restore, step, power_tail(-1, 0.5), power_tail(1, 0.5));
    const bool breaks_at_zero = step->op == TK_OP_ABS || step->op == TK_OP_SQUARE ||
                                (step->op == TK_OP_DIVIDE && varying_operand(graph, step) == 1);
    if (breaks_at_zero && low.at < 0 && high.at > 0)
        return fmin(index_after(graph, restore, done, low, power_tail(0, 1)),
                    index_after(graph, restore, done, power_tail(0, 1), high));
    /* The sign of a zero tells from which side a pole is reached. */
    low.at = low.at == 0 ? 0.0 : low.at;
    high.at = high.at == 0 ? -0.0 : high.at;
    const end a = after_step(graph, step, low), b = after_step(graph, step, high);
    return a.at <= b.at ? index_after(graph, restore, step, a, b)
                        : index_after(graph, restore, step, b, a);
}

static double index_between(const tk_graph *graph, tk_ref restore, end low, end high)
{
    return round(index_after(graph, restore, NULL, low, high) / RESOLUTION) * RESOLUTION;
}

/* Within `low` and `high`, to which a mixture may be truncated. A bound that is NaN, as one that
 * reads a response yet to be drawn, is no bound. */
static double index_of(const tk_graph *graph, tk_ref restore, const tk_dist *dist,
                       const double *values, double inherited, double low, double high)
{
    low = fmax(low, values[dist->low]);
    high = fmin(high, values[dist->high]);
    if (low >= high)
        return INFINITY;
    if (!dist->components)
        return index_between(graph, restore, end_of(dist, values, low, inherited),
                             end_of(dist, values, high, inherited));
    double index = INFINITY;
    for (size_t k = 0; k < dist->count; k++)
        if (values[dist->arguments[k]] != 0)
            index = fmin(index, index_of(graph, restore, &dist->components[k], values, inherited,
                                         low, high));
    return index;
}

double tk_tail_index(const tk_graph *graph, const tk_response *response, const double *values,
                     double inherited)
{
    return index_of(graph, response->restore, &response->dist, values, inherited, -INFINITY,
                    INFINITY);
}

double tk_normal_tail_index(const tk_graph *graph, tk_ref restore, double sd)
{
    return index_between(graph, restore, normal_tail(-INFINITY, sd), normal_tail(INFINITY, sd));
}
