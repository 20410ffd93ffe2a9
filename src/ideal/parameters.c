#include "ideal/parameters.h"

#include <string.h>

static bool is_simplex(const tk_element *element)
{
    return element->dist->distribution->form == TK_FORM_DIRICHLET;
}

/* Its partial correlations come in the order of the entries below the diagonal. */
static void name_correlation(tk_terms *terms, const tk_model_graph *model, tk_element *element,
                             const tk_element *previous)
{
    const char *name = element->parameter->name;
    const size_t length = strlen(name);
    size_t first = 0, count = 0;
    for (size_t o = model->output_count; o-- > 0;)
        if (strncmp(model->outputs[o].name, name, length) == 0 &&
            model->outputs[o].name[length] == '[') {
            first = o;
            count++;
        }
    const size_t size = (size_t)llround(sqrt((double)count));
    const bool follows = previous && strcmp(previous->parameter->name, name) == 0;
    const bool ends_row = follows && previous->column + 1 == previous->row;
    element->row = follows ? previous->row + ends_row : 1;
    element->column = follows && !ends_row ? previous->column + 1 : 0;
    if (element->row >= size || size * size != count) {
        tk_terms_refuse(terms, "exact algebra cannot take the parameter '%s'", name);
        return;
    }
    element->output = first + element->row * size + element->column;
    element->ref = model->outputs[element->output].ref;
    element->diagonal = model->outputs[first + element->row * (size + 1)].ref;
}

static void mark_scales(const tk_elements *elements)
{
    for (size_t v = 0; v < elements->count; v++) {
        tk_ref location = TK_ZERO, scale = TK_ONE;
        const tk_node *nodes = elements->model->graph.nodes;
        if (tk_is_location_scale(elements->items[v].dist, &location, &scale) &&
            nodes[scale].op == TK_OP_PARAMETER)
            elements->items[nodes[scale].index].is_scale = true;
    }
}

tk_elements tk_list_elements(tk_terms *terms, const tk_model_graph *model)
{
    size_t count = 0;
    for (size_t p = 0; p < model->parameter_count; p++)
        count += model->parameters[p].count;
    if (count > TK_MAX_VARIABLES)
        tk_terms_refuse_size(terms);
    tk_elements elements = {model, TK_NEW(terms->arena, tk_element, count), count};
    if (tk_terms_status(terms) != TOKUI_OK)
        return (tk_elements){.model = model};
    for (tk_ref ref = 0; ref < model->graph.count; ref++) {
        const tk_node *node = &model->graph.nodes[ref];
        if (node->op == TK_OP_PARAMETER)
            elements.items[node->index] =
                (tk_element){.ref = ref, .output = SIZE_MAX, .diagonal = TK_ONE};
    }
    for (size_t o = model->output_count; o-- > 0;) {
        const tk_node *node = &model->graph.nodes[model->outputs[o].ref];
        if (node->op == TK_OP_PARAMETER)
            elements.items[node->index].output = o;
    }
    for (size_t p = 0, v = 0; p < model->parameter_count; p++)
        for (size_t i = 0; i < model->parameters[p].count; i++, v++) {
            const tk_parameter *parameter = &model->parameters[p];
            tk_element *element = &elements.items[v];
            const bool by_rows = parameter->dists->distribution->form == TK_FORM_DIRICHLET;
            element->parameter = parameter;
            element->dist =
                &parameter->dists[(by_rows ? i / parameter->width : i) % parameter->dist_count];
            element->place = i % parameter->width;
            if (element->output == SIZE_MAX && !by_rows)
                name_correlation(terms, model, element, v > 0 ? element - 1 : NULL);
            element->name = element->output == SIZE_MAX
                                ? tk_arena_printf(terms->arena, "%s[%zu]", parameter->name, i + 1)
                                : model->outputs[element->output].name;
            if (tk_terms_status(terms) != TOKUI_OK)
                return (tk_elements){.model = model};
        }
    mark_scales(&elements);
    return elements;
}

static tk_term term_of_formula(tk_terms *terms, const tk_formulas *formulas, int index)
{
    const tk_formula *node = &formulas->nodes[index];
    if (node->op == TK_FORMULA_NUMBER)
        return tk_term_digits(terms, node->digits);
    const tk_term a = term_of_formula(terms, formulas, node->a);
    return tk_term_apply(terms, node->op, a,
                         tk_operand_count(node->op) == 2 ? term_of_formula(terms, formulas, node->b)
                                                         : node->b);
}

/* In each simplex, the one element that has no value takes the rest. */
static void complete(tk_terms *terms, const tk_elements *elements, tk_term *values)
{
    for (size_t v = 0; v < elements->count; v++) {
        const tk_element *element = &elements->items[v];
        if (!is_simplex(element) || element->place > 0)
            continue;
        tk_term rest = TK_TERM_ONE;
        size_t open = 0, last = 0;
        for (size_t k = v; k < v + element->parameter->width; k++)
            if (values[k] != TK_NO_TERM) {
                rest = tk_term_subtract(terms, rest, values[k]);
            } else {
                open++;
                last = k;
            }
        if (open == 1)
            values[last] = rest;
    }
    for (size_t v = 0; v < elements->count; v++)
        values[v] = values[v] == TK_NO_TERM ? TK_TERM_ZERO : values[v];
}

tk_term *tk_values_of_text(tk_terms *terms, const tk_elements *elements, const char *text)
{
    tk_problem point;
    tk_term *values = TK_NEW(terms->arena, tk_term, elements->count);
    if (!tk_problem_start(&point, TK_PROBLEM_REGRESSION, terms->arena) ||
        tk_terms_status(terms) != TOKUI_OK)
        return NULL;
    for (size_t v = 0; v < elements->count; v++)
        tk_formula_variable(&point.formulas, elements->items[v].name,
                            strlen(elements->items[v].name));
    if (text && tk_terms_status(terms) == TOKUI_OK)
        terms->status = tk_read_point(&point, text, terms->err);
    for (size_t v = 0; v < elements->count && terms->status == TOKUI_OK; v++) {
        const int at = point.coordinates[v].at;
        values[v] = at < 0 ? TK_NO_TERM : term_of_formula(terms, &point.formulas, at);
        if (at >= 0 && !terms->nodes[values[v]].value.is_smooth)
            tk_terms_refuse(terms, "there is a division by zero at the point");
    }
    complete(terms, elements, values);
    return tk_terms_status(terms) == TOKUI_OK ? values : NULL;
}

static tk_term short_fraction(tk_terms *terms, double value, double tolerance)
{
    enum { MAX_DENOMINATOR = 100, MAX_DIGITS = 5, GENERIC_DIGITS = 3, MAX_SIZE = 1000000000 };
    for (int64_t bottom = 1; bottom <= MAX_DENOMINATOR && fabs(value) < MAX_SIZE; bottom++) {
        const double top = round(value * (double)bottom);
        if (fabs(top / (double)bottom - value) < tolerance * fmax(1, fabs(value)))
            return tk_term_fraction(terms, (int64_t)top, bottom);
    }
    for (int length = 1; length <= MAX_DIGITS; length++)
        if (fabs(tk_round_to_digits(value, length) - value) < tolerance * fabs(value))
            return tk_term_of_double(terms, tk_round_to_digits(value, length));
    value = tk_round_to_digits(value, GENERIC_DIGITS);
    return tk_term_of_double(terms, value);
}

tk_term *tk_values_of_outputs(tk_terms *terms, const tk_elements *elements, const double *outputs,
                              double tolerance)
{
    tk_term *values = TK_NEW(terms->arena, tk_term, elements->count);
    for (size_t v = 0; values && v < elements->count; v++)
        if (elements->items[v].output != SIZE_MAX)
            values[v] = short_fraction(terms, outputs[elements->items[v].output], tolerance);
    for (size_t v = 0; values && v < elements->count; v++) {
        const tk_element *row = &elements->items[v];
        size_t largest = 0;
        for (size_t k = 1; is_simplex(row) && row->place == 0 && k < row->parameter->width; k++)
            largest = outputs[row[k].output] > outputs[row[largest].output] ? k : largest;
        if (is_simplex(row) && row->place == 0)
            values[v + largest] = TK_NO_TERM;
    }
    if (values)
        complete(terms, elements, values);
    return tk_terms_status(terms) == TOKUI_OK ? values : NULL;
}

void tk_bind_elements(tk_translator *translator, const tk_elements *elements, const tk_term *terms,
                      size_t first, size_t last)
{
    for (size_t v = first; v <= last && v < elements->count; v++) {
        const tk_element *element = &elements->items[v];
        tk_translator_bind(translator, element->ref, terms[v]);
        if (element->diagonal == TK_ONE || element->column + 1 < element->row)
            continue;
        tk_term rest = TK_TERM_ONE;
        for (size_t k = v - element->column; k <= v; k++)
            rest = tk_term_subtract(translator->terms, rest,
                                    tk_term_power(translator->terms, terms[k], 2));
        tk_translator_bind(translator, element->diagonal,
                           tk_term_call(translator->terms, TK_FORMULA_SQRT, rest));
    }
}
