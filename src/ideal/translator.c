#include "ideal/translator.h"

#include <string.h>

/* Inputs are bounded. Any bound will do that is far within the reciprocal of a local span. */
static const double MAX_INPUT = 1e12;

/* A count with more values than this is taken to have endlessly many. */
enum { MAX_VALUES = 64 };

static double constant_or(const tk_graph *graph, tk_ref ref, double otherwise)
{
    return tk_is_constant(graph, ref) ? graph->nodes[ref].value : otherwise;
}

/* The length of the vector that the input indexes, or 0. */
static int64_t indexed_length(const tk_graph *graph, size_t input)
{
    for (size_t i = 0; i < graph->count; i++) {
        const tk_node *node = &graph->nodes[i], *position = &graph->nodes[node->operand[0]];
        if (node->op == TK_OP_GATHER && position->op == TK_OP_INPUT && position->index == input)
            return (int64_t)graph->lists[node->index].count;
    }
    return 0;
}

static tk_model_input describe_input(tk_translator *self, size_t index)
{
    const tk_model_graph *model = self->model;
    const tk_input *input = &model->inputs[index];
    const tk_response *response = input->response ? &model->responses[input->response - 1] : NULL;
    const bool is_own = response && model->graph.nodes[response->restore].op == TK_OP_ARGUMENT;
    tk_model_input found = {input->name, input->text,
                            1,           indexed_length(&model->graph, index),
                            TK_NO_TERM,  .is_given = input->is_given};
    tk_unknown unknown = {input->name,
                          {.at = TK_NO_TERM, .prior = {0, 1}, .is_input = true},
                          {-MAX_INPUT, MAX_INPUT},
                          response && response->dist.is_discrete};
    if (is_own)
        unknown.span = (tk_enclosure){
            fmax(-MAX_INPUT, constant_or(&model->graph, response->dist.low, -MAX_INPUT)),
            fmin(MAX_INPUT, constant_or(&model->graph, response->dist.high, MAX_INPUT))};
    if (input->kind == TK_INPUT_LEVELS) {
        found.count = (int64_t)input->levels->count;
    } else if (input->kind == TK_INPUT_INDICATOR) {
        found.first = 0;
        found.count = 2;
    } else if (unknown.is_count && unknown.span.high - unknown.span.low < MAX_VALUES) {
        found.first = llround(unknown.span.low);
        found.count = llround(unknown.span.high - unknown.span.low) + 1;
    }
    if (found.count == 0)
        found.term = tk_term_unknown(self->terms, unknown);
    return found;
}

static size_t find_input(tk_translator *self, size_t index)
{
    const tk_model_input own = describe_input(self, index);
    tk_model_inputs *inputs = self->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        const tk_model_input *other = &inputs->items[i];
        if (strcmp(other->name, own.name) == 0 && other->is_given == own.is_given &&
            other->count == own.count &&
            (own.text && other->text ? strcmp(own.text, other->text) == 0
                                     : own.text == other->text))
            return i;
    }
    return TK_PUSH(self->terms->arena, inputs->items, inputs->count, own) ? inputs->count - 1 : 0;
}

bool tk_translator_start(tk_translator *self, tk_terms *terms, const tk_model_graph *model,
                         tk_model_inputs *inputs)
{
    *self = (tk_translator){terms, model, inputs, TK_NEW(terms->arena, size_t, model->input_count),
                            .images = TK_NEW(terms->arena, tk_term, model->graph.count)};
    if (model->input_count > TK_MAX_VARIABLES)
        tk_terms_refuse_size(terms);
    for (size_t i = 0; i < model->input_count && tk_terms_status(terms) == TOKUI_OK; i++)
        self->places[i] = find_input(self, i);
    return tk_terms_status(terms) == TOKUI_OK;
}

void tk_translator_bind(tk_translator *self, tk_ref ref, tk_term term)
{
    self->images[ref] = term + 1;
}

void tk_translator_forget_rows(tk_translator *self)
{
    for (tk_ref ref = 0; ref < self->model->graph.count; ref++)
        if (tk_varies(&self->model->graph, ref) & TK_BY_ROW)
            self->images[ref] = 0;
}

static tk_term unsupported(const tk_translator *self)
{
    if (self->inputs->wanted == 0)
        tk_terms_refuse(self->terms,
                        "for exact algebra a model may use only arithmetic, powers, exp, log, "
                        "sqrt, softmax, softplus, inv_logit, Phi, the trigonometric and hyperbolic "
                        "functions, abs, relu, min and max, indices, and inequalities of inputs");
    return TK_TERM_ZERO;
}

static tk_term translate_input(tk_translator *self, size_t index)
{
    const size_t place = self->places[index];
    tk_model_input *input = &self->inputs->items[place];
    /* Two readings of a column, such as two indicators, do not vary apart. */
    for (size_t i = 0; i < self->inputs->count && !input->is_read; i++) {
        tk_model_input *other = &self->inputs->items[i];
        if (other->is_read && strcmp(other->name, input->name) == 0 &&
            other->is_given == input->is_given)
            input->is_partial = other->is_partial = true;
    }
    input->is_read = true;
    self->inputs->has_read_partial |= input->is_partial;
    if (input->term == TK_NO_TERM && self->inputs->wanted == 0)
        self->inputs->wanted = place + 1;
    return input->term == TK_NO_TERM ? TK_TERM_ONE : input->term;
}

static tk_term translate_gather(tk_translator *self, const tk_node *node)
{
    const tk_ref_list *list = &self->model->graph.lists[node->index];
    const tk_term position = tk_translate(self, node->operand[0]);
    const tk_fraction place = self->terms->nodes[position].fraction;
    if (!tk_term_is_fraction(self->terms, position) || place.denominator != 1 ||
        place.numerator < 1 || place.numerator > (int64_t)list->count)
        return unsupported(self);
    return tk_translate(self, list->refs[place.numerator - 1]);
}

static bool is_infinite(const tk_graph *graph, tk_ref ref)
{
    return isinf(constant_or(graph, ref, 0));
}

/* A branch of -infinity only guards a density against values outside its domain. */
static tk_term translate_choice(tk_translator *self, const tk_node *node)
{
    tk_terms *terms = self->terms;
    const tk_op test = self->model->graph.nodes[node->operand[0]].op;
    if (is_infinite(&self->model->graph, node->operand[2]))
        return tk_translate(self, node->operand[1]);
    const tk_term condition = tk_translate(self, node->operand[0]);
    if (tk_term_is_fraction(terms, condition))
        return tk_translate(self, node->operand[condition == TK_TERM_ZERO ? 2 : 1]);
    if (test != TK_OP_LESS && test != TK_OP_LESS_EQUAL)
        return unsupported(self);
    const tk_term first = tk_term_multiply(terms, condition, tk_translate(self, node->operand[1]));
    const tk_term otherwise = tk_term_subtract(terms, TK_TERM_ONE, condition);
    return tk_term_add(terms, first,
                       tk_term_multiply(terms, otherwise, tk_translate(self, node->operand[2])));
}

static tk_term translate_unary(tk_translator *self, tk_op op, tk_term a)
{
    static const struct {
        tk_op op;
        tk_formula_op formula;
    } SAME[] = {{TK_OP_NEGATE, TK_FORMULA_NEGATE}, {TK_OP_EXP, TK_FORMULA_EXP},
                {TK_OP_TANH, TK_FORMULA_TANH},     {TK_OP_TAN, TK_FORMULA_TAN},
                {TK_OP_SIN, TK_FORMULA_SIN},       {TK_OP_COS, TK_FORMULA_COS},
                {TK_OP_SINH, TK_FORMULA_SINH},     {TK_OP_COSH, TK_FORMULA_COSH},
                {TK_OP_ATAN, TK_FORMULA_ATAN},     {TK_OP_LOG1P, TK_FORMULA_LOG1P},
                {TK_OP_SQRT, TK_FORMULA_SQRT},     {TK_OP_SOFTPLUS, TK_FORMULA_SOFTPLUS},
                {TK_OP_PHI, TK_FORMULA_PHI}};
    tk_terms *terms = self->terms;
    for (size_t i = 0; i < sizeof SAME / sizeof *SAME; i++)
        if (SAME[i].op == op)
            return tk_term_apply(terms, SAME[i].formula, a, 0);
    switch (op) {
    case TK_OP_SQUARE:
        return tk_term_power(terms, a, 2);
    case TK_OP_EXPM1:
        return tk_term_subtract(terms, tk_term_call(terms, TK_FORMULA_EXP, a), TK_TERM_ONE);
    case TK_OP_LOG:
        return tk_term_log(terms, a);
    case TK_OP_LOG_PHI:
        return tk_term_log(terms, tk_term_call(terms, TK_FORMULA_PHI, a));
    case TK_OP_INV_LOGIT:
        return tk_term_inv_logit(terms, a);
    case TK_OP_ABS:
        return tk_term_abs(terms, a);
    default:
        return unsupported(self);
    }
}

static tk_term raise_to(tk_terms *terms, tk_term base, tk_term exponent)
{
    const tk_fraction power = terms->nodes[exponent].fraction;
    if (!tk_term_is_fraction(terms, exponent) || power.denominator > 2)
        return tk_term_call(terms, TK_FORMULA_EXP,
                            tk_term_multiply(terms, exponent, tk_term_log(terms, base)));
    if (power.numerator > TK_MAX_EXPONENT || power.numerator < -TK_MAX_EXPONENT) {
        tk_terms_refuse(terms, "an exponent may be at most %d", TK_MAX_EXPONENT);
        return TK_TERM_ZERO;
    }
    return tk_term_power(terms,
                         power.denominator == 2 ? tk_term_call(terms, TK_FORMULA_SQRT, base) : base,
                         (int)power.numerator);
}

static tk_term larger(tk_terms *terms, tk_term a, tk_term b)
{
    if (tk_term_is_fraction(terms, a) && !tk_term_is_fraction(terms, b))
        return larger(terms, b, a);
    return tk_term_add(terms, b,
                       tk_term_call(terms, TK_FORMULA_RELU, tk_term_subtract(terms, a, b)));
}

static tk_term translate_binary(tk_translator *self, tk_op op, tk_term a, tk_term b)
{
    tk_terms *terms = self->terms;
    switch (op) {
    case TK_OP_ADD:
        return tk_term_add(terms, a, b);
    case TK_OP_SUBTRACT:
        return tk_term_subtract(terms, a, b);
    case TK_OP_MULTIPLY:
    case TK_OP_WEIGH:
        return tk_term_multiply(terms, a, b);
    case TK_OP_DIVIDE:
        return tk_term_divide(terms, a, b);
    case TK_OP_POWER:
        return raise_to(terms, a, b);
    case TK_OP_MAX:
        return larger(terms, a, b);
    case TK_OP_MIN:
        a = tk_term_negate(terms, a);
        return tk_term_negate(terms, larger(terms, a, tk_term_negate(terms, b)));
    case TK_OP_LESS:
        return tk_term_call(terms, TK_FORMULA_STEP, tk_term_subtract(terms, b, a));
    case TK_OP_LESS_EQUAL:
        return tk_term_subtract(terms, TK_TERM_ONE, translate_binary(self, TK_OP_LESS, b, a));
    case TK_OP_EQUAL:
        return tk_term_is_fraction(terms, a) && tk_term_is_fraction(terms, b)
                   ? tk_term_fraction(terms, a == b, 1)
                   : unsupported(self);
    default:
        return unsupported(self);
    }
}

static tk_term translate_node(tk_translator *self, const tk_node *node)
{
    const tk_graph *graph = &self->model->graph;
    if (node->op == TK_OP_CONSTANT)
        return tk_term_of_double(self->terms, node->value);
    if (node->op == TK_OP_INPUT)
        return translate_input(self, node->index);
    if (node->op == TK_OP_GATHER)
        return translate_gather(self, node);
    if (node->op == TK_OP_SELECT)
        return translate_choice(self, node);
    /* The shift in a log-sum-exp cancels, and nothing here is infinite. */
    if (node->op == TK_OP_MAX_NOGRAD ||
        (node->op == TK_OP_EQUAL && is_infinite(graph, node->operand[1])))
        return TK_TERM_ZERO;
    const unsigned arity = tk_op_arity(node->op);
    if (arity == 0 || arity == 3 || node->op == TK_OP_PARAMETER)
        return unsupported(self);
    const tk_term a = tk_translate(self, node->operand[0]);
    return arity == 1 ? translate_unary(self, node->op, a)
                      : translate_binary(self, node->op, a, tk_translate(self, node->operand[1]));
}

tk_term tk_translate(tk_translator *self, tk_ref ref)
{
    if (self->images[ref] > 0)
        return self->images[ref] - 1;
    if (self->depth >= TK_MAX_FORMULA_DEPTH)
        tk_terms_refuse_size(self->terms);
    if (self->terms->status != TOKUI_OK)
        return TK_TERM_ZERO;
    self->depth++;
    const tk_term term = translate_node(self, &self->model->graph.nodes[ref]);
    self->depth--;
    if (self->terms->status == TOKUI_OK)
        self->images[ref] = term + 1;
    return term;
}

tk_term tk_translate_end(tk_translator *self, tk_ref ref)
{
    return is_infinite(&self->model->graph, ref) ? TK_NO_TERM : tk_translate(self, ref);
}
