/* The pair of an ideal is the least over the cases of its kinks. In one case, with r the proved
 * rank of the Fisher information and pairs ordered as in Lin (2011),
 *
 *   max((r / 2, 1), the pair of the lower generators) <= (lambda, m) <= that of the upper ones.
 *
 * A regular case needs no algebra, and one run serves where the two sets are the same. The cases
 * and their runs share the time that is allowed. */
#include "ideal/algebra.h"

#include <string.h>

#include "ideal/problem.h"

/* Pairs are ordered by lambda, and then by the larger multiplicity first. Distinct fractions of the
 * sizes that arise are distinct doubles. */
static int compare_pairs(double a, int a_multiplicity, double b, int b_multiplicity)
{
    if (a != b || isinf(a))
        return (a > b) - (a < b);
    return b_multiplicity - a_multiplicity;
}

int tk_compare_upper(const tk_threshold *a, const tk_threshold *b)
{
    return compare_pairs(a->value.upper_value, a->upper_multiplicity, b->value.upper_value,
                         b->upper_multiplicity);
}

static int compare_lower(const tk_threshold *a, const tk_threshold *b)
{
    return compare_pairs(a->value.lower_value, a->lower_multiplicity, b->value.lower_value,
                         b->lower_multiplicity);
}

static void update_multiplicity(tk_threshold *threshold)
{
    const bool is_exact = tk_bounds_meet(&threshold->value) &&
                          threshold->lower_multiplicity == threshold->upper_multiplicity;
    threshold->value.multiplicity = is_exact ? threshold->upper_multiplicity : 0;
}

static void set_lower(tk_threshold *to, const tk_threshold *from)
{
    to->value.lower = from->value.lower;
    to->value.lower_value = from->value.lower_value;
    to->lower_multiplicity = from->lower_multiplicity;
    update_multiplicity(to);
}

static const tk_threshold UNKNOWN = {.value = {"0", NULL, 0, INFINITY, 0},
                                     .lower_multiplicity = TK_ANY_MULTIPLICITY};

static void forget_upper(tk_threshold *threshold)
{
    threshold->value.upper = NULL;
    threshold->value.upper_value = INFINITY;
    threshold->divisors = NULL;
    update_multiplicity(threshold);
}

void tk_take_upper(tk_arena *arena, tk_threshold *to, const tk_threshold *from)
{
    to->value.upper = from->value.upper;
    to->value.upper_value = from->value.upper_value;
    to->upper_multiplicity = from->upper_multiplicity;
    to->divisors = from->divisors;
    to->is_flat = from->is_flat;
    to->cases += from->cases;
    to->steps_cut |= from->steps_cut;
    to->timed_out |= from->timed_out;
    for (size_t i = 0; i < from->step_count; i++)
        (void)TK_PUSH(arena, to->steps, to->step_count, from->steps[i]);
    update_multiplicity(to);
}

/* The pair (rank / 2, 1), of a sum of so many squares. */
static tk_threshold of_squares(tk_arena *arena, size_t rank)
{
    const char *half = tk_fraction_text(arena, tk_fraction_of((int64_t)rank, 2));
    const tk_divisor divisor = {"2", tk_arena_printf(arena, "%zu", rank - 1)};
    tk_threshold found = {.value = {half, half, (double)rank / 2, (double)rank / 2, 1},
                          .lower_multiplicity = 1,
                          .upper_multiplicity = 1,
                          .divisors = tk_arena_copy(arena, &divisor, 1, sizeof divisor),
                          .series = "The Fisher information is positive definite there, as "
                                    "interval arithmetic proves.",
                          .cases = 1};
    const tk_proof_step step = {
        "rank", tk_arena_printf(arena, "the generators' gradients span %zu dimensions", rank), 0,
        true, found.value};
    (void)TK_PUSH(arena, found.steps, found.step_count, step);
    return found;
}

/* Of text such as "-5/12". */
static tk_term term_of_text(tk_terms *terms, const char *text)
{
    if (*text == '-')
        return tk_term_negate(terms, term_of_text(terms, text + 1));
    const size_t length = strcspn(text, "/");
    const char *top = tk_arena_strndup(terms->arena, text, length);
    const tk_term bottom = text[length] ? tk_term_digits(terms, text + length + 1) : TK_TERM_ONE;
    return top ? tk_term_divide(terms, tk_term_digits(terms, top), bottom) : TK_TERM_ZERO;
}

/* Any value in its range will do for a coordinate that K lacks. */
static tk_term fill_coordinate(tk_terms *terms, tk_term term, void *context)
{
    const tk_unknown *unknown = tk_unknown_of(terms, term);
    (void)context;
    if (!unknown)
        return term;
    return unknown->coordinate.at != TK_NO_TERM         ? unknown->coordinate.at
           : unknown->coordinate.range == TK_RANGE_REAL ? TK_TERM_ZERO
                                                        : TK_TERM_ONE;
}

static tk_term *parameters_at(const tk_ideal *ideal, const tk_problem *problem,
                              const tk_term *unknowns, const char *const *point)
{
    tk_terms *terms = ideal->terms;
    size_t count = 0;
    tk_term *values = TK_NEW(terms->arena, tk_term, (size_t)problem->formulas.variable_count);
    tk_term *found = tk_ideal_copy(ideal).parameters;
    for (; values && count < (size_t)problem->formulas.variable_count && point[count]; count++)
        values[count] = term_of_text(terms, point[count]);
    if (values && found)
        tk_rewrite_all(terms, &(tk_rewriting){count, unknowns, values, .rule = fill_coordinate},
                       found, ideal->parameter_count);
    return found;
}

static tokui_status run_algebra(const tk_ideal *ideal, unsigned serves, unsigned wanted,
                                const tk_effort *effort, tk_ideal_value *value)
{
    tk_terms *terms = ideal->terms;
    tk_problem problem;
    tk_term *unknowns = NULL;
    TK_TRY(tk_pose_ideal(ideal, serves, &problem, &unknowns));
    problem.wanted = wanted;
    TK_TRY(tk_find_threshold(&problem, effort, terms->arena, &value->threshold, terms->err));
    if (value->threshold.point)
        value->point = parameters_at(ideal, &problem, unknowns, value->threshold.point);
    tk_arena_release(terms->arena, problem.coordinates);
    tk_arena_release(terms->arena, unknowns);
    return tk_terms_status(terms);
}

/* Near a point the generators must be analytic. Over the whole prior, the algebra takes their
 * numerators, which bound K from below, but may vanish with a divisor. */
static void check_smoothness(tk_ideal *ideal)
{
    tk_terms *terms = ideal->terms;
    const tk_term_list parts = tk_ideal_parts(ideal, TK_FOR_BOTH, TK_NO_TERM);
    for (size_t i = 0; ideal->is_global && i < parts.count; i++) {
        const tk_term_node *node = &terms->nodes[parts.items[i]];
        ideal->has_false_zeros |= node->op == TK_FORMULA_DIVIDE &&
                                  tk_term_has(terms, node->b, TK_OF_PARAMETERS) &&
                                  !tk_term_is_positive(terms, node->b);
    }
    tk_arena_release(terms->arena, parts.items);
    for (size_t i = 0; !ideal->is_global && i < ideal->count; i++)
        if (ideal->generators[i].serves &&
            !tk_is_somewhere_smooth(terms, ideal->generators[i].term))
            tk_terms_refuse(terms, "there is a division by zero, or a logarithm or root of 0 or "
                                   "less, at the point; give another with --at");
}

static bool has_one_set(const tk_ideal *ideal)
{
    for (size_t i = 0; i < ideal->count; i++)
        if (ideal->generators[i].serves == TK_FOR_LOWER ||
            ideal->generators[i].serves == TK_FOR_UPPER)
            return false;
    return true;
}

/* The algebra settles polynomials by itself, and its derivation says more. */
static bool needs_rank(const tk_ideal *ideal, unsigned wanted)
{
    bool has_calls = false;
    for (size_t i = 0; i < ideal->count; i++)
        has_calls |= tk_term_has(ideal->terms, ideal->generators[i].term, TK_OF_CALLS);
    return !ideal->is_global && (has_calls || !has_one_set(ideal) || wanted != TK_FOR_BOTH);
}

static tk_effort share_of(tk_effort effort, size_t parts)
{
    effort.seconds /= (double)parts;
    return effort;
}

static tokui_status solve_case(tk_ideal *ideal, unsigned wanted, bool rounds_constants,
                               tk_effort effort, tk_ideal_value *value)
{
    tk_arena *arena = ideal->terms->arena;
    tk_threshold *found = &value->threshold;
    bool is_regular = false;
    tk_expand_exponentials(ideal);
    if (rounds_constants)
        tk_round_constants(ideal);
    const size_t rank = needs_rank(ideal, wanted) ? tk_proved_rank(ideal, &is_regular) : 0;
    const tk_threshold squares = rank > 0 ? of_squares(arena, rank) : UNKNOWN;
    *found = squares;
    if (is_regular)
        return tk_terms_status(ideal->terms);
    tk_choose_coordinates(ideal);
    check_smoothness(ideal);
    for (size_t i = 0; i < ideal->count; i++)
        if (ideal->generators[i].is_slack)
            tk_ideal_note(ideal,
                          "The derivation has a generator for each end of a range and each "
                          "simplex's sum, and what those add to the threshold is taken off.");
    wanted &= ideal->omits_mass ? TK_FOR_UPPER : TK_FOR_BOTH;
    if (has_one_set(ideal)) {
        TK_TRY(run_algebra(ideal, TK_FOR_BOTH, wanted, &effort, value));
    } else {
        tk_ideal_value lower = {.threshold = UNKNOWN};
        effort = share_of(effort, wanted == TK_FOR_BOTH ? 2 : 1);
        TK_TRY(run_algebra(ideal, TK_FOR_UPPER, TK_FOR_UPPER, &effort, value));
        if (wanted & TK_FOR_LOWER &&
            compare_pairs(squares.value.lower_value, 1, found->value.upper_value,
                          found->upper_multiplicity) < 0)
            TK_TRY(run_algebra(ideal, TK_FOR_LOWER, TK_FOR_LOWER, &effort, &lower));
        if (lower.threshold.is_flat)
            set_lower(&lower.threshold, &UNKNOWN);
        tk_take_upper(arena, &lower.threshold, found);
        lower.threshold.series = NULL;
        *found = lower.threshold;
    }
    if (ideal->omits_mass)
        set_lower(found, &UNKNOWN);
    if (compare_lower(&squares, found) > 0) {
        set_lower(found, &squares);
        tk_ideal_note(ideal, "The lower bound is half the rank of the Fisher information.");
    }
    if (found->value.upper_value == 0)
        set_lower(found, &(tk_threshold){.value = {"0", "0", 0, 0, 1}, .lower_multiplicity = 1});
    if (ideal->has_false_zeros)
        forget_upper(found);
    return tk_terms_status(ideal->terms);
}

tokui_status tk_solve_ideal(tk_ideal *ideal, unsigned wanted, bool rounds_constants,
                            tk_effort effort, tk_ideal_value *value)
{
    tk_ideal *cases = NULL;
    const size_t count = tk_split_kinks(ideal, &cases);
    tk_threshold least = {0};
    bool is_flat = true, timed_out = false;
    int64_t examined = 0;
    tk_kinks kinks = TK_KINKS_NONE;
    for (size_t i = 0; i < count; i++) {
        tk_ideal_value own = {0};
        TK_TRY(solve_case(&cases[i], wanted, rounds_constants, share_of(effort, count), &own));
        own.notes = cases[i].notes;
        own.note_count = cases[i].note_count;
        kinks = cases[i].kinks > kinks ? cases[i].kinks : kinks;
        is_flat &= own.threshold.is_flat;
        timed_out |= own.threshold.timed_out;
        examined += own.threshold.cases;
        const int order = i == 0 ? -1 : tk_compare_upper(&own.threshold, &value->threshold);
        const bool is_lowest = i == 0 || compare_lower(&own.threshold, &least) < 0;
        if (order < 0 || (order == 0 && own.point && (is_lowest || !value->point)))
            *value = own;
        if (is_lowest)
            least = own.threshold;
    }
    TK_TRY(tk_terms_status(ideal->terms));
    set_lower(&value->threshold, &least);
    value->kinks = kinks;
    value->threshold.is_flat = is_flat;
    value->threshold.timed_out = timed_out;
    value->threshold.cases = examined;
    return TOKUI_OK;
}
