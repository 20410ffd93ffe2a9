/* From a model file's graph to a regression problem. Near the truth, the divergence between two
 * normal laws is comparable to the squared change of the mean plus that of the spread. */
#include "study/rlct/model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "model/language/model_file.h"

/* The algebra takes two more variables for each. */
enum { MOST_CALLS = 1000 };

typedef struct translator {
    const tk_model_graph *model;
    tk_problem *problem;
    tk_formulas *formulas;
    int *nodes; /* of each of the graph's, plus 1 */
    int depth, calls;
    tokui_error *err;
} translator;

static int unary(translator *self, tk_formula_op op, int a)
{
    return tk_formula_add(self->formulas, op, a, 0);
}

static int binary(translator *self, tk_formula_op op, int a, int b)
{
    return tk_formula_add(self->formulas, op, a, b);
}

static int whole(translator *self, int64_t value)
{
    char digits[32];
    const int length = snprintf(digits, sizeof digits, "%lld", llabs(value));
    const int node = tk_formula_number(self->formulas, digits, (size_t)length);
    return value < 0 ? unary(self, TK_FORMULA_NEGATE, node) : node;
}

/* The compiler has rounded the constant. What was typed is recovered where it is short. */
static tokui_status constant(translator *self, double value, int *node)
{
    tk_fraction fraction = {0, 1};
    bool found = fabs(value) <= 1e6 && tk_fraction_recover(fabs(value), &fraction);
    for (int64_t scale = 1;
         !found && fabs(value) * (double)scale < 1e12 && scale <= 1000000000000000; scale *= 10) {
        fraction = (tk_fraction){llround(fabs(value) * (double)scale), scale};
        found = tk_fraction_value(fraction) == fabs(value);
    }
    if (!found)
        return tk_fail(
            self->err, TOKUI_EINVAL,
            "%s: the constant %.17g is not a short fraction, and exact algebra cannot round it",
            self->model->name, value);
    *node = binary(self, TK_FORMULA_DIVIDE,
                   whole(self, value < 0 ? -fraction.numerator : fraction.numerator),
                   whole(self, fraction.denominator));
    return TOKUI_OK;
}

static tokui_status variable(translator *self, const char *name, bool is_input, int *node)
{
    const int known = self->formulas->variable_count;
    const int index = tk_formula_variable(self->formulas, name, strlen(name));
    if (self->formulas->arena->failed)
        return tk_no_memory(self->err);
    if (index < known)
        return tk_fail(self->err, TOKUI_EINVAL,
                       "%s: '%s' is both a parameter and a column; rename one", self->model->name,
                       name);
    if (index >= TK_MOST_VARIABLES)
        return tk_fail(self->err, TOKUI_EINVAL, "%s: there may be at most %d variables",
                       self->model->name, TK_MOST_VARIABLES);
    self->problem->coordinates[index].is_input = is_input;
    *node = tk_formula_add(self->formulas, TK_FORMULA_VARIABLE, index, 0);
    return TOKUI_OK;
}

static tokui_status unsupported(const translator *self)
{
    return tk_fail(
        self->err, TOKUI_EINVAL,
        "%s: a mean or spread may use only numeric columns, arithmetic, whole powers, exp, "
        "log, tanh, inv_logit and the trigonometric and hyperbolic functions",
        self->model->name);
}

static tokui_status apply(translator *self, const tk_node *node, int a, int b, int *result)
{
    static const struct {
        tk_op op;
        tk_formula_op formula;
    } same[] = {{TK_OP_ADD, TK_FORMULA_ADD},       {TK_OP_MULTIPLY, TK_FORMULA_MULTIPLY},
                {TK_OP_DIVIDE, TK_FORMULA_DIVIDE}, {TK_OP_NEGATE, TK_FORMULA_NEGATE},
                {TK_OP_EXP, TK_FORMULA_EXP},       {TK_OP_TANH, TK_FORMULA_TANH},
                {TK_OP_TAN, TK_FORMULA_TAN},       {TK_OP_SIN, TK_FORMULA_SIN},
                {TK_OP_COS, TK_FORMULA_COS},       {TK_OP_SINH, TK_FORMULA_SINH},
                {TK_OP_COSH, TK_FORMULA_COSH},     {TK_OP_ATAN, TK_FORMULA_ATAN},
                {TK_OP_LOG1P, TK_FORMULA_LOG1P}};
    for (size_t i = 0; i < sizeof same / sizeof *same; i++)
        if (same[i].op == node->op) {
            *result = binary(self, same[i].formula, a, b);
            return TOKUI_OK;
        }
    const tk_node *second = &self->model->graph.nodes[node->operand[1]];
    const double power = node->op == TK_OP_SQUARE                                  ? 2
                         : node->op == TK_OP_POWER && second->op == TK_OP_CONSTANT ? second->value
                                                                                   : NAN;
    if (fabs(power) <= TK_LARGEST_EXPONENT && power == floor(power)) {
        *result = binary(self, TK_FORMULA_POWER, a, (int)fabs(power));
        *result = power < 0 ? binary(self, TK_FORMULA_DIVIDE, whole(self, 1), *result) : *result;
    } else if (node->op == TK_OP_SUBTRACT) {
        *result = binary(self, TK_FORMULA_ADD, a, unary(self, TK_FORMULA_NEGATE, b));
    } else if (node->op == TK_OP_EXPM1) {
        *result = binary(self, TK_FORMULA_ADD, unary(self, TK_FORMULA_EXP, a), whole(self, -1));
    } else if (node->op == TK_OP_LOG) {
        *result = unary(self, TK_FORMULA_LOG1P, binary(self, TK_FORMULA_ADD, a, whole(self, -1)));
    } else if (node->op == TK_OP_INV_LOGIT) {
        const int two = whole(self, 2), half = binary(self, TK_FORMULA_DIVIDE, a, two);
        *result = binary(
            self, TK_FORMULA_DIVIDE,
            binary(self, TK_FORMULA_ADD, unary(self, TK_FORMULA_TANH, half), whole(self, 1)), two);
    } else {
        return unsupported(self);
    }
    return TOKUI_OK;
}

static tokui_status check_size(const translator *self, int depth)
{
    if (depth <= TK_DEEPEST_FORMULA && self->calls <= MOST_CALLS &&
        self->formulas->count <= TK_MOST_NODES)
        return TOKUI_OK;
    return tk_fail(self->err, TOKUI_EINVAL,
                   "%s: the mean is too large: the limits are %d operations, %d of them within "
                   "one another, and %d calls of functions",
                   self->model->name, TK_MOST_NODES, TK_DEEPEST_FORMULA, MOST_CALLS);
}

static tokui_status translate(translator *self, tk_ref ref, int *result)
{
    const tk_node *node = &self->model->graph.nodes[ref];
    int operands[2] = {0};
    *result = self->nodes[ref] - 1;
    if (*result >= 0)
        return TOKUI_OK;
    TK_TRY(check_size(self, ++self->depth));
    if (node->op == TK_OP_CONSTANT) {
        TK_TRY(constant(self, node->value, result));
    } else if (node->op == TK_OP_INPUT &&
               self->model->inputs[node->index].kind == TK_INPUT_NUMBERS) {
        TK_TRY(variable(self, self->model->inputs[node->index].name, true, result));
    } else {
        for (unsigned i = 0; i < tk_op_arity(node->op) && i < 2; i++)
            TK_TRY(translate(self, node->operand[i], &operands[i]));
        TK_TRY(apply(self, node, operands[0], operands[1], result));
        self->calls +=
            tk_op_arity(node->op) == 1 && node->op != TK_OP_NEGATE && node->op != TK_OP_SQUARE;
    }
    if (self->formulas->arena->failed)
        return tk_no_memory(self->err);
    self->depth--;
    self->nodes[ref] = *result + 1;
    return check_size(self, self->formulas->nodes[*result].depth);
}

/* The first variables are the parameters' elements, in the order of the graph's indices. */
static tokui_status declare_parameters(translator *self, size_t count)
{
    const tk_model_graph *model = self->model;
    const tk_output **named = TK_NEW(self->formulas->arena, const tk_output *, count);
    if (!named)
        return tk_no_memory(self->err);
    for (size_t i = model->output_count; i-- > 0;) {
        const tk_node *node = &model->graph.nodes[model->outputs[i].ref];
        if (node->op == TK_OP_PARAMETER)
            named[node->index] = &model->outputs[i];
    }
    for (size_t index = 0; index < count; index++) {
        if (!named[index])
            return tk_fail(self->err, TOKUI_EINVAL,
                           "%s: exact algebra cannot take a correlation matrix; write the model's "
                           "ideal instead",
                           model->name);
        int *node = &self->nodes[named[index]->ref];
        TK_TRY(variable(self, named[index]->name, false, node));
        ++*node;
    }
    return TOKUI_OK;
}

static tokui_status add_response(translator *self, const tk_response *response)
{
    const tk_law *law = &response->law;
    if (strcmp(law->distribution->name, "normal") != 0 || law->is_truncated ||
        response->is_censored)
        return tk_fail(self->err, TOKUI_EINVAL, "%s: %s must have normal noise, not %s%s",
                       self->model->name, self->model->inputs[response->input].name,
                       law->is_truncated       ? "truncated "
                       : response->is_censored ? "censored "
                                               : "",
                       law->distribution->name);
    for (int i = 0; i < 2; i++) {
        int node = 0;
        if (!(tk_varies(&self->model->graph, law->arguments[i]) & TK_BY_POINT))
            continue;
        TK_TRY(translate(self, law->arguments[i], &node));
        tk_problem_add_root(self->problem, node);
    }
    return TOKUI_OK;
}

static double value_at(const tk_graph *graph, tk_ref ref, double otherwise)
{
    return tk_is_constant(graph, ref) ? graph->nodes[ref].value : otherwise;
}

/* The prior must be positive and bounded all round the point. */
static tokui_status check_interior(const translator *self, const double *point)
{
    const tk_model_graph *model = self->model;
    for (size_t p = 0, v = 0; p < model->parameter_count; p++)
        for (size_t i = 0; i < model->parameters[p].count; i++, v++) {
            const tk_parameter *parameter = &model->parameters[p];
            const tk_law *law = &parameter->laws[i % parameter->law_count];
            const double low = value_at(&model->graph, law->low, NAN),
                         high = value_at(&model->graph, law->high, NAN);
            if (law->distribution->form == TK_FORM_DIRICHLET || isnan(low) || isnan(high))
                return tk_fail(self->err, TOKUI_EINVAL,
                               "%s: the range of %s depends on other parameters; write the model's "
                               "ideal and its prior instead",
                               model->name, self->formulas->names[v]);
            if (!(point[v] > low && point[v] < high))
                return tk_fail(self->err, TOKUI_EINVAL,
                               "%s: %s=%g is not strictly inside its prior's range (%g, %g); give "
                               "a value with --at",
                               model->name, self->formulas->names[v], point[v], low, high);
            if (parameter->is_ordered && i % parameter->width > 0 && !(point[v] > point[v - 1]))
                return tk_fail(self->err, TOKUI_EINVAL,
                               "%s: %s is ordered, so it must be above the element before it",
                               model->name, self->formulas->names[v]);
        }
    return TOKUI_OK;
}

/* Whether every logarithm exists. The inputs' region is not known, so one of many values of theirs
 * is enough. */
static bool has_logarithms(const tk_problem *problem, double *point, double *values)
{
    enum { TRIES = 64 };
    tk_random random = tk_random_seed(0);
    bool defined = false;
    for (int attempt = 0; attempt < TRIES && !defined; attempt++) {
        const double scale = (attempt % 4 == 3 ? -1 : 1) * pow(10, attempt % 13 - 6);
        for (int v = 0; v < problem->formulas.variable_count; v++)
            if (problem->coordinates[v].is_input)
                point[v] = scale * tk_random_uniform(&random);
        tk_formulas_evaluate(&problem->formulas, point, values);
        defined = true;
        for (int i = 0; i < problem->formulas.count; i++)
            if (problem->formulas.nodes[i].op == TK_FORMULA_LOG1P)
                defined &= !(values[problem->formulas.nodes[i].a] <= -1);
    }
    return defined;
}

static tokui_status check_point(const translator *self)
{
    const tk_model_graph *model = self->model;
    double *values = TK_NEW(self->formulas->arena, double, (size_t)self->formulas->count);
    double *point = TK_NEW(self->formulas->arena, double, (size_t)self->formulas->variable_count);
    if (self->formulas->arena->failed)
        return tk_no_memory(self->err);
    tk_problem_point(self->problem, values, point);
    TK_TRY(check_interior(self, point));
    tk_formulas_evaluate(self->formulas, point, values);
    for (size_t r = 0; r < model->response_count; r++) {
        const tk_ref spread = model->responses[r].law.arguments[1];
        if (tk_varies(&model->graph, spread) == TK_BY_POINT &&
            !(values[self->nodes[spread] - 1] > 0))
            return tk_fail(self->err, TOKUI_EINVAL, "%s: the noise is not above 0 at the point",
                           model->name);
    }
    if (!has_logarithms(self->problem, point, values))
        return tk_fail(
            self->err, TOKUI_EINVAL,
            "%s: it takes the logarithm of 0 or less at the point; give another with --at",
            model->name);
    return TOKUI_OK;
}

static tokui_status pose(const tk_model_graph *model, const char *at, tk_problem *problem,
                         tokui_error *err)
{
    translator self = {model, problem, &problem->formulas,
                       TK_NEW(problem->formulas.arena, int, model->graph.count), .err = err};
    size_t count = 0;
    for (size_t p = 0; p < model->parameter_count; p++)
        count += model->parameters[p].count;
    if (!self.nodes)
        return tk_no_memory(err);
    TK_TRY(declare_parameters(&self, count));
    for (size_t r = 0; r < model->response_count; r++)
        TK_TRY(add_response(&self, &model->responses[r]));
    if (at)
        TK_TRY(tk_read_point(problem, at, err));
    return check_point(&self);
}

tokui_status tk_problem_of_model(const char *spec, const char *at, tk_arena *arena,
                                 tk_problem *problem, tokui_error *err)
{
    tk_spec_list list = {0};
    TK_TRY(tk_spec_expand(spec, arena, &list, err));
    if (!list.specs[0].is_file)
        return tk_fail(err, TOKUI_EINVAL, "'%s' is not a model file; a family goes to --family",
                       list.specs[0].head);
    if (list.count > 1)
        return tk_fail(err, TOKUI_EINVAL, "%s: give one value for each option, not a range",
                       list.specs[0].head);
    tk_model_text text;
    tk_model_graph model;
    TK_TRY(tk_model_file_read(&list.specs[0], arena, &text, err));
    TK_TRY(tk_compile_model(&text, NULL, arena, &model, err));
    if (!tk_problem_start(problem, TK_PROBLEM_REGRESSION, arena))
        return tk_no_memory(err);
    return pose(&model, at, problem, err);
}
