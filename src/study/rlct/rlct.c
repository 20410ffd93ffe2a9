#include <math.h>
#include <string.h>

#include "base/options.h"
#include "base/text.h"
#include "study/rlct/findings.h"
#include "theory/formula.h"

static const double USUAL_SECONDS = 10, USUAL_NUMERIC_N = 1e8;

static tokui_status read_options(const tokui_rlct_options *given, tokui_rlct_options *options,
                                 tokui_error *err)
{
    TK_TRY(tk_options_copy(options, sizeof *options, given, err));
    if (!!options->polynomial + !!options->ideal + !!options->family + !!options->model != 1)
        return tk_fail(err, TOKUI_EINVAL,
                       "give exactly one of a polynomial, an ideal, a family and a model");
    if (options->family && (options->prior || options->at || options->numeric))
        return tk_fail(err, TOKUI_EINVAL,
                       "a family is looked up, so it takes no prior, point or numeric estimate");
    if (options->model && options->prior)
        return tk_fail(err, TOKUI_EINVAL, "a model file has its own prior");
    options->time_limit = options->time_limit == 0 ? USUAL_SECONDS : options->time_limit;
    options->numeric_n = options->numeric_n == 0 ? USUAL_NUMERIC_N : options->numeric_n;
    options->radius = options->radius == 0 ? 1 : options->radius;
    if (!(options->time_limit > 0))
        return tk_fail(err, TOKUI_EINVAL, "the time limit is %g; it must be above 0",
                       options->time_limit);
    if (!(options->numeric_n >= 100 && options->numeric_n <= 1e16))
        return tk_fail(err, TOKUI_EINVAL, "the numeric n is %g; it must be from 100 to 1e16",
                       options->numeric_n);
    if (!(options->radius > 0 && isfinite(options->radius)))
        return tk_fail(err, TOKUI_EINVAL, "the radius is %g; it must be above 0", options->radius);
    return TOKUI_OK;
}

/* Text that has been parsed, on one line, and cut short where it is long. */
static const char *quoted(tk_arena *arena, const char *text)
{
    enum { MAX_LENGTH = 160 };
    char line[MAX_LENGTH + 1];
    size_t length = 0;
    text += strncmp(text, "\uFEFF", 3) == 0 ? 3 : 0;
    for (text += strspn(text, " \t\r\n"); *text && length < MAX_LENGTH;) {
        const size_t blanks = strspn(text, " \t\r\n");
        line[length++] = (char)(blanks > 0 ? ' ' : *text);
        text += blanks > 0 ? blanks : 1;
    }
    while (length > 0 && (*text ? !strchr("+-*,", line[length - 1]) : line[length - 1] == ' '))
        length--;
    const char *copy = tk_arena_printf(arena, "%.*s%s", (int)length, line, *text ? " ..." : "");
    return copy ? copy : "";
}

static const char *place(tk_arena *arena, const char *at)
{
    const char *text = at ? tk_arena_printf(arena, "$%s$", quoted(arena, at)) : NULL;
    return text ? text : "the origin";
}

static tokui_status check_divisors(const tk_problem *problem, tk_arena *arena, tokui_error *err)
{
    const tk_formulas *formulas = &problem->formulas;
    bool *varies = TK_NEW(arena, bool, (size_t)formulas->count);
    for (int i = 0; varies && i < formulas->count; i++) {
        const tk_formula *node = &formulas->nodes[i];
        const int operands = tk_operand_count(node->op);
        varies[i] = node->op == TK_FORMULA_VARIABLE || (operands > 0 && varies[node->a]) ||
                    (operands > 1 && varies[node->b]);
        if (node->op == TK_FORMULA_DIVIDE && varies[node->b])
            return tk_fail(err, TOKUI_EINVAL,
                           "--global takes no divisor that has variables; multiply it out");
    }
    return varies ? TOKUI_OK : tk_no_memory(err);
}

static tokui_status read_polynomial(const tokui_rlct_options *options, tokui_rlct_result *result,
                                    tokui_error *err)
{
    tk_arena *arena = &result->arena;
    tk_problem *problem = &result->problem;
    const char *text = options->ideal ? options->ideal : options->polynomial;
    if (!tk_problem_start(problem, options->ideal ? TK_PROBLEM_IDEAL : TK_PROBLEM_POLYNOMIAL,
                          arena))
        return tk_no_memory(err);
    TK_TRY(tk_read_roots(problem, text, err));
    const int in_k = problem->formulas.variable_count;
    if (options->prior)
        TK_TRY(tk_read_prior(problem, options->prior, err));
    if (problem->formulas.variable_count > in_k)
        TK_WARN(result, "unused_variable",
                "The prior has %s, which K lacks, so it changes nothing. Check its spelling.",
                problem->formulas.names[in_k]);
    if (options->at)
        TK_TRY(tk_read_point(problem, options->at, err));
    if (options->global)
        TK_TRY(check_divisors(problem, arena, err));
    problem->is_global = options->global;
    problem->has_known_zero = options->global && options->at;
    for (int v = 0; v < problem->formulas.variable_count; v++)
        problem->coordinates[v].is_free = options->global;
    const bool flat = !options->prior || strcmp(options->prior, "1") == 0;
    result->subject = tk_arena_printf(
        arena, "%s%s$, %s %s%s%s%s.",
        options->ideal ? "$K$ is the sum of the squares of $" : "$K = ", quoted(arena, text),
        options->global ? "over" : "at",
        options->global ? "all its real zeros" : place(arena, options->at),
        flat ? "" : ", with prior $", flat ? "" : quoted(arena, options->prior), flat ? "" : "$");
    return TOKUI_OK;
}

static void warn_of_bounds(const tokui_rlct_options *options, tokui_rlct_result *result)
{
    const tk_threshold *found = &result->threshold;
    const char *estimate = options->numeric ? "" : " --numeric estimates lambda.";
    if (found->value.multiplicity == 0 && found->timed_out)
        TK_WARN(result, "time_limit",
                "The bounds had not met after %g s. A larger --time-limit may close them; so may "
                "giving a sum of squares as an --ideal.%s",
                options->time_limit, estimate);
    else if (found->value.multiplicity == 0)
        TK_WARN(result, "bounds_only", "The bounds do not meet, and more time would not help.%s",
                estimate);
}

/* Takes the point of a global search, and moves the problem there. */
static tokui_status move_to_point(tokui_rlct_result *result, tokui_error *err)
{
    tk_problem *problem = &result->problem;
    tk_text point = {0};
    for (int v = 0; result->threshold.point && v < problem->formulas.variable_count; v++) {
        const tk_named_value own = {problem->formulas.names[v], result->threshold.point[v]};
        (void)TK_PUSH(&result->arena, result->point, result->point_count, own);
        tk_text_printf(&point, "%s%s=%s", v ? ", " : "", own.name, own.value);
        problem->coordinates[v].is_free = false;
    }
    const char *text = tk_text_keep(&point, &result->arena);
    return *text ? tk_read_point(problem, text, err) : TOKUI_OK;
}

static tokui_status solve_polynomial(const tokui_rlct_options *options, tokui_rlct_result *result,
                                     tokui_error *err)
{
    const tk_effort effort = {
        .seconds = options->time_limit, .progress = options->progress, .user = options->user};
    TK_TRY(read_polynomial(options, result, err));
    TK_TRY(tk_find_threshold(&result->problem, &effort, &result->arena, &result->threshold, err));
    if (!result->threshold.value.lower)
        return tk_fail(err, TOKUI_EINVAL,
                       "K has no real zero, so there is no learning coefficient");
    return move_to_point(result, err);
}

static tokui_status find(const tokui_rlct_options *options, tokui_rlct_result *result,
                         tokui_error *err)
{
    result->is_global = options->global || options->family;
    result->is_of_model = options->model != NULL;
    if (options->family)
        return tk_rlct_look_up(options->family, result, err);
    TK_TRY(options->model
               ? tk_rlct_of_model(options, place(&result->arena, options->at), result, err)
               : solve_polynomial(options, result, err));
    warn_of_bounds(options, result);
    if (options->global && !result->point)
        TK_WARN(result, "no_point",
                "No rational point was found that reaches the upper bound%s. The derivation, with "
                "--explain, shows the case that does.",
                options->numeric ? ", so there is no numeric estimate" : "");
    return options->numeric && (!options->global || result->point)
               ? tk_rlct_estimate(options, result, err)
               : TOKUI_OK;
}

tokui_status tokui_rlct(const tokui_rlct_options *options, tokui_rlct_result **result,
                        tokui_error *err)
{
    if (!result)
        return tk_fail(err, TOKUI_EINVAL, "the result needs a place to go");
    tokui_rlct_options settings = TOKUI_RLCT_OPTIONS_INIT;
    TK_TRY(read_options(options, &settings, err));
    tokui_rlct_result *found = tk_arena_owner(sizeof *found);
    if (!found)
        return tk_no_memory(err);
    tokui_status status = find(&settings, found, err);
    if (status == TOKUI_OK && found->arena.failed)
        status = tk_no_memory(err);
    if (status == TOKUI_OK)
        *result = found;
    else
        tokui_rlct_free(found);
    return status;
}

const char *tokui_rlct_lambda(const tokui_rlct_result *result)
{
    return tk_bounds_meet(&result->threshold.value) ? result->threshold.value.lower : NULL;
}

size_t tokui_rlct_multiplicity(const tokui_rlct_result *result)
{
    return (size_t)result->threshold.value.multiplicity;
}

void tokui_rlct_bounds(const tokui_rlct_result *result, double *lower, double *upper)
{
    *lower = result->threshold.value.lower_value;
    *upper = result->threshold.value.upper_value;
}

const char *tokui_rlct_warning(const tokui_rlct_result *result, size_t index, const char **code)
{
    if (index >= result->warnings.count)
        return NULL;
    if (code)
        *code = result->warnings.items[index].code;
    return result->warnings.items[index].message;
}

void tokui_rlct_free(tokui_rlct_result *result)
{
    if (result)
        tk_arena_free(&result->arena);
}
