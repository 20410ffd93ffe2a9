/* Reading a problem from text. */
#include "theory/problem.h"

#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/suggest.h"
#include "theory/scanner.h"

enum { MAX_BRACKETS = 100, MAX_DIGITS = 1000, MAX_NAME_LENGTH = 64 };

typedef struct parser {
    tk_scanner scanner;
    tk_problem *problem;
    tk_formulas *formulas;
    bool numbers_only;
    int depth;
    int *stack, stacked; /* the operands of the sums and products that are open */
} parser;

static void push(parser *self, int node)
{
    int *stack =
        tk_arena_grow(self->formulas->arena, self->stack, (size_t)self->stacked, sizeof node);
    if (!stack)
        return;
    self->stack = stack;
    stack[self->stacked++] = node;
}

static tokui_status check_memory(const parser *self)
{
    return self->formulas->arena->failed ? tk_no_memory(self->scanner.err) : TOKUI_OK;
}

static tokui_status read_variable(parser *self, int *variable)
{
    tk_scanner *scanner = &self->scanner;
    if (scanner->word != TK_WORD_NAME)
        return tk_scanner_expected(scanner, "a variable");
    if (scanner->length > MAX_NAME_LENGTH)
        return tk_scanner_fail(scanner, "a name may have at most %d letters", MAX_NAME_LENGTH);
    if (scanner->start[scanner->length] == '(')
        return tk_scanner_fail(scanner,
                               "a polynomial cannot call '%.*s'; write * to multiply, or put "
                               "functions in a model file for --model",
                               (int)scanner->length, scanner->start);
    *variable = tk_formula_variable(self->formulas, scanner->start, scanner->length);
    if (*variable >= TK_MAX_VARIABLES)
        return tk_scanner_fail(scanner, "there may be at most %d variables", TK_MAX_VARIABLES);
    tk_scanner_next(scanner);
    return check_memory(self);
}

static tokui_status read_number(parser *self, int *node)
{
    tk_scanner *scanner = &self->scanner;
    const size_t mantissa = strspn(scanner->start, "0123456789.");
    const long long power =
        mantissa < scanner->length ? strtoll(scanner->start + mantissa + 1, NULL, 10) : 0;
    if (scanner->length > MAX_DIGITS || power > MAX_DIGITS || power < -MAX_DIGITS)
        return tk_scanner_fail(scanner, "a number may have at most %d digits", MAX_DIGITS);
    *node = tk_formula_number(self->formulas, scanner->start, scanner->length);
    tk_scanner_next(scanner);
    return check_memory(self);
}

static tokui_status read_sum(parser *self, int *node);

static tokui_status read_atom(parser *self, int *node)
{
    tk_scanner *scanner = &self->scanner;
    /* Each operand that waits will take an operation to join it. */
    if (self->formulas->count + self->stacked > TK_MAX_FORMULA_NODES)
        return tk_scanner_fail(scanner, "there may be at most %d numbers, names and operations",
                               TK_MAX_FORMULA_NODES);
    if (scanner->word == TK_WORD_NUMBER)
        return read_number(self, node);
    if (scanner->word == TK_WORD_NAME && !self->numbers_only) {
        int variable = 0;
        TK_TRY(read_variable(self, &variable));
        *node = tk_formula_add(self->formulas, TK_FORMULA_VARIABLE, variable, 0);
        return TOKUI_OK;
    }
    if (scanner->word != '(')
        return tk_scanner_expected(scanner, self->numbers_only ? "a rational number"
                                                               : "a number, a variable or '('");
    if (++self->depth > MAX_BRACKETS)
        return tk_scanner_fail(scanner, "brackets may be at most %d deep", MAX_BRACKETS);
    tk_scanner_next(scanner);
    TK_TRY(read_sum(self, node));
    self->depth--;
    return tk_scanner_take(scanner, ')') ? TOKUI_OK : tk_scanner_expected(scanner, "')'");
}

static tokui_status read_magnitude(tk_scanner *scanner, const char *what, double *value)
{
    if (scanner->word != TK_WORD_NUMBER)
        return tk_scanner_expected(scanner, what);
    tk_parse_number(scanner->start, scanner->start + scanner->length, value);
    if (*value > TK_MAX_EXPONENT)
        return tk_scanner_fail(scanner, "the exponent is too large; the limit is %d",
                               TK_MAX_EXPONENT);
    return TOKUI_OK;
}

static tokui_status read_power(parser *self, int *node)
{
    tk_scanner *scanner = &self->scanner;
    const char *what = "a whole exponent, 0 or more";
    TK_TRY(read_atom(self, node));
    if (!tk_scanner_take(scanner, '^'))
        return TOKUI_OK;
    const int closer = tk_scanner_take(scanner, '(')   ? ')'
                       : tk_scanner_take(scanner, '{') ? '}'
                                                       : 0;
    double exponent = 0;
    TK_TRY(read_magnitude(scanner, what, &exponent));
    if (strspn(scanner->start, "0123456789") < scanner->length)
        return tk_scanner_expected(scanner, what);
    tk_scanner_next(scanner);
    if (closer && !tk_scanner_take(scanner, closer))
        return tk_scanner_expected(scanner, "the bracket that closes a whole exponent");
    if (scanner->word == '^')
        return tk_scanner_fail(scanner, "a power of a power needs brackets, as in (x^2)^3");
    *node = tk_formula_add(self->formulas, TK_FORMULA_POWER, *node, (int)exponent);
    return TOKUI_OK;
}

static tokui_status read_signed(parser *self, int *node)
{
    bool negative = false;
    while (self->scanner.word == '-' || self->scanner.word == '+') {
        negative ^= self->scanner.word == '-';
        tk_scanner_next(&self->scanner);
    }
    TK_TRY(read_power(self, node));
    *node = negative ? tk_formula_add(self->formulas, TK_FORMULA_NEGATE, *node, 0) : *node;
    return TOKUI_OK;
}

static tokui_status join(parser *self, tk_formula_op op, int first, int *node)
{
    TK_TRY(check_memory(self));
    *node = tk_formula_join(self->formulas, op, self->stack + first, self->stacked - first);
    self->stacked = first;
    return TOKUI_OK;
}

static tokui_status read_product(parser *self, int *node)
{
    tk_scanner *scanner = &self->scanner;
    const int first = self->stacked;
    for (bool divides = false, more = true; more;) {
        TK_TRY(read_signed(self, node));
        if (divides)
            *node = tk_formula_add(self->formulas, TK_FORMULA_DIVIDE,
                                   tk_formula_number(self->formulas, "1", 1), *node);
        push(self, *node);
        divides = tk_scanner_take(scanner, '/');
        more = divides || tk_scanner_take(scanner, '*');
    }
    if (scanner->word == TK_WORD_NAME || scanner->word == TK_WORD_NUMBER || scanner->word == '(')
        return tk_scanner_expected(scanner, "an operator such as * between two factors");
    return join(self, TK_FORMULA_MULTIPLY, first, node);
}

static tokui_status read_sum(parser *self, int *node)
{
    const int first = self->stacked;
    do {
        TK_TRY(read_product(self, node));
        push(self, *node);
    } while (self->scanner.word == '+' || self->scanner.word == '-');
    TK_TRY(join(self, TK_FORMULA_ADD, first, node));
    TK_TRY(check_memory(self));
    if (self->formulas->nodes[*node].depth > TK_MAX_FORMULA_DEPTH)
        return tk_scanner_fail(&self->scanner, "the formula is nested too deeply");
    return TOKUI_OK;
}

static parser start(tk_problem *problem, const char *title, const char *text, tokui_error *err)
{
    return (parser){tk_scanner_start(title, text, err), problem, .formulas = &problem->formulas};
}

static tokui_status finish(const parser *self, const char *what)
{
    return self->scanner.word == TK_WORD_END ? check_memory(self)
                                             : tk_scanner_expected(&self->scanner, what);
}

tokui_status tk_read_roots(tk_problem *problem, const char *text, tokui_error *err)
{
    const bool ideal = problem->kind == TK_PROBLEM_IDEAL;
    const char *title = ideal ? "the ideal" : "the polynomial";
    if (strlen(text) > TK_MAX_PROBLEM_BYTES)
        return tk_fail(err, TOKUI_EINVAL, "%s is longer than the limit of %d MB", title,
                       TK_MAX_PROBLEM_BYTES >> 20);
    parser self = start(problem, title, text, err);
    do {
        int node = 0;
        TK_TRY(read_sum(&self, &node));
        tk_problem_add_root(problem, node);
    } while (ideal && tk_scanner_take(&self.scanner, ','));
    if (self.scanner.word == ',')
        return tk_scanner_fail(&self.scanner,
                               "K is one polynomial; give a list of generators to --ideal");
    return finish(&self, ideal ? "an operator or a comma" : "an operator");
}

static tokui_status read_fraction(tk_scanner *scanner, tk_fraction *value)
{
    const bool bracket = tk_scanner_take(scanner, '(');
    const int sign = tk_scanner_take(scanner, '-') ? -1 : 1;
    tk_fraction parts[2] = {{1, 1}, {1, 1}};
    for (int i = 0; i == 0 || (i == 1 && bracket && tk_scanner_take(scanner, '/')); i++) {
        double number = 0;
        TK_TRY(read_magnitude(scanner, "an exponent, such as 2 or (-1/2)", &number));
        if (!tk_fraction_recover(number, &parts[i]) || (i == 1 && number == 0))
            return tk_scanner_fail(scanner, "the exponent needs a denominator from 1 to %d",
                                   TK_MAX_DENOMINATOR);
        tk_scanner_next(scanner);
    }
    *value = tk_fraction_of(sign * parts[0].numerator * parts[1].denominator,
                            parts[0].denominator * parts[1].numerator);
    return !bracket || tk_scanner_take(scanner, ')') ? TOKUI_OK
                                                     : tk_scanner_expected(scanner, "')'");
}

static tokui_status read_prior_factor(parser *self)
{
    tk_scanner *scanner = &self->scanner;
    if (scanner->word == TK_WORD_NUMBER) {
        double number = 0;
        tk_parse_number(scanner->start, scanner->start + scanner->length, &number);
        if (number == 0)
            return tk_scanner_fail(scanner, "a prior cannot be 0");
        tk_scanner_next(scanner);
        return TOKUI_OK;
    }
    const bool bars = tk_scanner_take(scanner, '|');
    const tk_scanner place = *scanner;
    int variable = 0;
    TK_TRY(read_variable(self, &variable));
    if (bars && !tk_scanner_take(scanner, '|'))
        return tk_scanner_expected(scanner, "'|'");
    tk_fraction exponent = {1, 1}, *total = &self->problem->coordinates[variable].prior;
    if (tk_scanner_take(scanner, '^'))
        TK_TRY(read_fraction(scanner, &exponent));
    if (exponent.denominator <= TK_MAX_DENOMINATOR)
        *total = tk_fraction_add(*total, exponent);
    if (exponent.denominator > TK_MAX_DENOMINATOR || total->denominator > TK_MAX_DENOMINATOR ||
        tk_fraction_value(*total) > TK_MAX_EXPONENT)
        return tk_scanner_fail(&place, "an exponent and its denominator may be at most %d",
                               TK_MAX_EXPONENT);
    if (total->numerator <= -total->denominator)
        return tk_scanner_fail(&place,
                               "an exponent must be above -1, or the prior has no finite mass");
    return TOKUI_OK;
}

tokui_status tk_read_prior(tk_problem *problem, const char *text, tokui_error *err)
{
    parser self = start(problem, "the prior", text, err);
    do
        TK_TRY(read_prior_factor(&self));
    while (tk_scanner_take(&self.scanner, '*'));
    return finish(&self, "* and the next factor of a monomial");
}

/* Pushes a number, or those of a list in brackets that may nest. */
static tokui_status read_values(parser *self)
{
    tk_scanner *scanner = &self->scanner;
    int depth = 0;
    do {
        int node = 0;
        while (tk_scanner_take(scanner, '['))
            depth++;
        TK_TRY(read_sum(self, &node));
        push(self, node);
        while (depth > 0 && tk_scanner_take(scanner, ']'))
            depth--;
    } while (depth > 0 && tk_scanner_take(scanner, ','));
    return depth > 0 ? tk_scanner_expected(scanner, "a comma or ']'") : check_memory(self);
}

static bool is_element_of(const parser *self, int variable, const tk_scanner *name)
{
    const char *known = self->formulas->names[variable];
    return !self->problem->coordinates[variable].is_input &&
           strncmp(known, name->start, name->length) == 0 && strchr("[", known[name->length]);
}

/* Whether one element's name comes before another's, as in w[2] and w[10]. */
static bool comes_before(const char *a, const char *b)
{
    for (a = strchr(a, '['), b = strchr(b, '['); a && b; a = strchr(a, ','), b = strchr(b, ',')) {
        const long long left = strtoll(++a, NULL, 10), right = strtoll(++b, NULL, 10);
        if (left != right)
            return left < right;
    }
    return false;
}

/* Gives the stacked values to the elements, in the order of their indices. */
static tokui_status assign(parser *self, const tk_scanner *name)
{
    const tk_formulas *formulas = self->formulas;
    const char *typed = tk_arena_strndup(formulas->arena, name->start, name->length);
    int *elements = TK_NEW(formulas->arena, int, (size_t)formulas->variable_count), count = 0;
    TK_TRY(check_memory(self));
    for (int v = 0; v < formulas->variable_count; v++) {
        if (!is_element_of(self, v, name))
            continue;
        int place = count++;
        for (; place > 0 && comes_before(formulas->names[v], formulas->names[elements[place - 1]]);
             place--)
            elements[place] = elements[place - 1];
        elements[place] = v;
    }
    for (int i = 0; i < count; i++)
        self->problem->coordinates[elements[i]].at = self->stack[i % self->stacked];
    tk_arena_release(formulas->arena, elements);
    if (count > 0 && self->stacked > 1 && self->stacked != count)
        return tk_scanner_fail(name, "'%.200s' has %d element%s, not %d", typed, count,
                               count == 1 ? "" : "s", self->stacked);
    tk_suggest suggest = {.typed = typed};
    for (int v = 0; count == 0 && v < formulas->variable_count; v++)
        if (!self->problem->coordinates[v].is_input)
            tk_suggest_offer(&suggest, formulas->names[v]);
    return count > 0 ? TOKUI_OK
                     : tk_scanner_fail(name, "there is no variable '%.200s'%s", typed,
                                       tk_suggest_hint(&suggest));
}

tokui_status tk_read_point(tk_problem *problem, const char *text, tokui_error *err)
{
    parser self = start(problem, "the point", text, err);
    self.numbers_only = true;
    do {
        tk_scanner_widen_name(&self.scanner);
        const tk_scanner name = self.scanner;
        if (!tk_scanner_take(&self.scanner, TK_WORD_NAME) || !tk_scanner_take(&self.scanner, '='))
            return tk_scanner_expected(&self.scanner, "a variable and its value, as in a=1/2");
        self.stacked = 0;
        TK_TRY(read_values(&self));
        TK_TRY(assign(&self, &name));
    } while (tk_scanner_take(&self.scanner, ','));
    return finish(&self, "a comma");
}
