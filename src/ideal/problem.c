#include "ideal/problem.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct problem_builder {
    tk_terms *terms;
    tk_problem *problem;
    int *nodes; /* of the terms, plus 1; or 0 */
    tk_term *unknowns;
    int calls;
} problem_builder;

static int whole_number(tk_formulas *formulas, int64_t value)
{
    const char *digits = tk_arena_printf(formulas->arena, "%" PRId64, value < 0 ? -value : value);
    const int node = digits ? tk_formula_number(formulas, digits, strlen(digits)) : 0;
    return value < 0 ? tk_formula_add(formulas, TK_FORMULA_NEGATE, node, 0) : node;
}

static int formula_of(problem_builder *self, tk_term term);

static int variable_of(problem_builder *self, tk_term term)
{
    tk_formulas *formulas = &self->problem->formulas;
    const tk_unknown unknown = *tk_unknown_of(self->terms, term);
    const int index = formulas->variable_count;
    if (index >= TK_MAX_VARIABLES) {
        tk_terms_refuse_size(self->terms);
        return 0;
    }
    const char *name = unknown.name;
    while (name && !formulas->arena->failed &&
           tk_formula_variable(formulas, name, strlen(name)) < index)
        name = tk_arena_printf(formulas->arena, "%s_", name);
    tk_coordinate own = unknown.coordinate;
    self->problem->has_known_zero &= own.is_input || own.at != TK_NO_TERM;
    own.at = own.at == TK_NO_TERM || own.at == TK_TERM_ZERO ? -1 : formula_of(self, own.at);
    self->problem->coordinates[index] = own;
    self->unknowns[index] = term;
    return tk_formula_add(formulas, TK_FORMULA_VARIABLE, index, 0);
}

static int formula_of(problem_builder *self, tk_term term)
{
    tk_formulas *formulas = &self->problem->formulas;
    const tk_term_node node = self->terms->nodes[term];
    int found = self->nodes[term] - 1;
    if (found >= 0)
        return found;
    if (node.op == TK_FORMULA_VARIABLE) {
        found = variable_of(self, term);
    } else if (node.op == TK_FORMULA_NUMBER && node.digits) {
        found = tk_formula_number(formulas, node.digits, strlen(node.digits));
    } else if (node.op == TK_FORMULA_NUMBER) {
        found = whole_number(formulas, node.fraction.numerator);
        if (node.fraction.denominator > 1)
            found = tk_formula_add(formulas, TK_FORMULA_DIVIDE, found,
                                   whole_number(formulas, node.fraction.denominator));
    } else {
        const int a = formula_of(self, node.a);
        found = tk_formula_add(formulas, node.op, a,
                               tk_operand_count(node.op) == 2 ? formula_of(self, node.b) : node.b);
        self->calls += node.op >= TK_FORMULA_EXP;
    }
    self->nodes[term] = found + 1;
    return found;
}

static int ascending(const void *a, const void *b)
{
    return *(const tk_term *)a - *(const tk_term *)b;
}

/* The parameters come first, in the order in which they were made. */
static void declare_variables(problem_builder *self, tk_term_list parts)
{
    if (parts.count > 0)
        qsort(parts.items, parts.count, sizeof *parts.items, ascending);
    for (unsigned kind = TK_OF_PARAMETERS; kind <= TK_OF_INPUTS; kind++)
        for (size_t i = 0; i < parts.count; i++)
            if (tk_unknown_of(self->terms, parts.items[i]) &&
                tk_term_has(self->terms, parts.items[i], kind))
                formula_of(self, parts.items[i]);
    tk_arena_release(self->terms->arena, parts.items);
}

tokui_status tk_pose_ideal(const tk_ideal *ideal, unsigned serves, tk_problem *problem,
                           tk_term **unknowns)
{
    tk_terms *terms = ideal->terms;
    problem_builder self = {terms, problem, TK_NEW(terms->arena, int, terms->count),
                            .unknowns = TK_NEW(terms->arena, tk_term, TK_MAX_VARIABLES)};
    if (!tk_problem_start(problem, TK_PROBLEM_REGRESSION, terms->arena) || terms->arena->failed)
        return terms->status = tk_no_memory(terms->err);
    problem->is_global = problem->has_known_zero = ideal->is_global;
    bool has_linear = false;
    for (size_t i = 0; i < ideal->count; i++)
        has_linear |= ideal->generators[i].serves & serves && ideal->generators[i].is_linear;
    declare_variables(&self, tk_ideal_parts(ideal, serves, TK_NO_TERM));
    for (int is_linear = 1; is_linear >= 0; is_linear--) {
        for (size_t i = 0; i < ideal->count; i++) {
            const tk_generator own = ideal->generators[i];
            if (!(own.serves & serves) || (own.is_slack ? has_linear : own.is_linear) != is_linear)
                continue;
            tk_problem_add_root(problem, formula_of(&self, own.term));
            problem->slack_halves += own.is_slack ? 1 + is_linear : 0;
        }
        problem->linear_count = is_linear ? problem->root_count : problem->linear_count;
    }
    if (self.calls > TK_MAX_CALLS)
        tk_terms_refuse_size(terms);
    tk_arena_release(terms->arena, self.nodes);
    if (unknowns)
        *unknowns = self.unknowns;
    return tk_terms_status(terms);
}
