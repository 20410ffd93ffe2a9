/* The module's entry: from a problem to germs, and from their values to a threshold. */
#include "theory/exact/export.h"
#include "theory/exact/least.h"
#include "theory/exact/regression.h"
#include "theory/exact/symbols.h"

enum {
    MAX_INPUT_TERMS = 200000,
    MAX_INPUT_WORK = 400000000,
    MAX_INPUT_MEGABYTES = 400,
    MAX_PICTURE_TERMS = 2000,
    MIN_TRIAL_DEGREE = 5
};

/* Of the time: where the first upper bound of a regression ends, and where its lower bound does. */
static const double FIRST_UPPER_TIME = 0.25, LOWER_TIME = 0.6;

typedef struct job {
    const tk_problem *problem;
    tk_ring ring;
    tk_search search;
    tk_expander expander;
    tk_arena *arena;
    tk_threshold *threshold;
    tokui_error *err;
} job;

static void set_limits(tk_ring *ring, int terms, int64_t work)
{
    ring->overflow = ring->exhausted = false;
    ring->max_terms = terms;
    ring->max_work = ring->work + work;
}

static tokui_status check_stop(const job *self)
{
    if (self->ring.stopped == TOKUI_ECANCELLED)
        return tk_fail(self->err, TOKUI_ECANCELLED, "cancelled");
    return self->ring.stopped == TOKUI_OK ? TOKUI_OK : tk_no_memory(self->err);
}

static tokui_status check_expansion(const job *self)
{
    TK_TRY(check_stop(self));
    if (self->ring.overflow)
        return tk_fail(
            self->err, TOKUI_EINVAL,
            "the problem is too large to expand: the limits are %d terms, degree %d, "
            "coefficients of 6000 digits, and %d MB and some seconds of work in all. Keep "
            "products and powers outside sums",
            MAX_INPUT_TERMS, TK_MAX_MONOMIAL_DEGREE - 1, MAX_INPUT_MEGABYTES);
    if (self->expander.divides_by_zero)
        return tk_fail(self->err, TOKUI_EINVAL, "there is a division by zero at the point");
    return TOKUI_OK;
}

static tokui_status check_root(job *self, int index)
{
    const tk_ratio value = tk_expand(&self->expander, self->problem->roots[index], true);
    TK_TRY(check_expansion(self));
    if (value.top->length == 0)
        return TOKUI_OK;
    fmpq *number = tk_fractions(&self->ring, 1);
    fmpq_set_fmpz_frac(number, tk_coefficient_at(value.top, 0), tk_coefficient_at(value.bottom, 0));
    const char *digits =
        fmpq_height_bits(number) < 100 ? tk_export_rational(self->arena, number) : NULL;
    const char *subject = self->problem->kind == TK_PROBLEM_IDEAL
                              ? tk_arena_printf(self->arena, "generator %d", index + 1)
                              : "K";
    return tk_fail(
        self->err, TOKUI_EINVAL,
        "%s is %s%snot zero at the point, so there is no learning coefficient there; name a "
        "zero of K with --at",
        subject ? subject : "K", digits ? digits : "", digits ? ", " : "");
}

/* The problem's point if it is a rational zero, as tk_resolve_least takes it. */
static tk_rational *known_zero(job *self)
{
    tk_ring *ring = &self->ring;
    const tk_problem *problem = self->problem;
    tk_rational *point = TK_SCOPED(ring, tk_rational, ring->size);
    fmpq *number = tk_fractions(ring, 1);
    for (int v = 0; problem->has_known_zero && v < problem->formulas.variable_count; v++) {
        const int at = problem->coordinates[v].at;
        const tk_ratio value =
            at < 0 ? (tk_ratio){ring->zero, ring->one} : tk_expand(&self->expander, at, true);
        if (!tk_poly_is_constant(value.top) || !tk_poly_is_constant(value.bottom) || ring->overflow)
            return TK_SCOPED(ring, tk_rational, ring->size);
        fmpq_zero(number);
        if (value.top->length > 0)
            fmpq_set_fmpz_frac(number, tk_coefficient_at(value.top, 0),
                               tk_coefficient_at(value.bottom, 0));
        if (!problem->coordinates[v].is_input)
            point[TK_FIRST_VARIABLE + v] = tk_rational_keep(ring, number);
    }
    return point;
}

static void export_point(job *self, const tk_rational *point)
{
    const int count = self->problem->formulas.variable_count;
    const char **texts = TK_NEW(self->arena, const char *, (size_t)count);
    for (int v = 0; texts && v < count; v++) {
        texts[v] = tk_export_rational(self->arena, point[TK_FIRST_VARIABLE + v]);
        self->threshold->point = texts[v] ? texts : self->threshold->point;
    }
}

/* Adds the germ's derivation to the steps. `ranges` may be NULL, and so may `point`. */
static tk_interval resolve(job *self, const tk_germ *germ, const tk_range *ranges,
                           tk_rational *point)
{
    tk_remark *derivation = NULL;
    const tk_interval value =
        ranges ? tk_resolve_least(&self->search, germ, ranges, point, &derivation)
               : tk_resolve(&self->search, germ, &derivation);
    if (point)
        export_point(self, point);
    tk_export_steps(derivation, self->arena, self->threshold);
    self->threshold->steps_cut |= self->search.trace.room <= 0;
    return value;
}

/* NULL if every variable is local and takes both signs. */
static const tk_range *ranges_of(job *self)
{
    tk_range *ranges = TK_SCOPED(&self->ring, tk_range, self->ring.size);
    bool is_plain = !self->problem->is_global;
    for (int v = 0; v < self->problem->formulas.variable_count; v++) {
        const tk_coordinate *coordinate = &self->problem->coordinates[v];
        ranges[TK_FIRST_VARIABLE + v] = coordinate->range;
        is_plain &= coordinate->range == TK_RANGE_REAL && !coordinate->is_free;
    }
    return is_plain ? NULL : ranges;
}

/* What needs K itself, multiplied out. */
static void describe_terms(job *self, const tk_germ *germ)
{
    tk_ring *ring = &self->ring;
    const tk_problem *problem = self->problem;
    const bool plane = problem->formulas.variable_count == 2;
    if (!plane && (germ->count > 1 || !tk_product_is_monomial(germ->generators[0])))
        return;
    set_limits(ring, MAX_PICTURE_TERMS, MAX_INPUT_WORK / 100);
    tk_expander expander = tk_expander_new(ring, problem);
    const tk_poly *k = ring->zero;
    bool monic = true;
    for (int i = 0; i < problem->root_count; i++) {
        const tk_ratio root = tk_expand(&expander, problem->roots[i], false);
        k = tk_poly_add(ring, k,
                        tk_poly_pow(ring, root.top, problem->kind == TK_PROBLEM_IDEAL ? 2 : 1));
        monic &= tk_poly_equal(ring, root.bottom, ring->one);
    }
    for (int v = 0; v < problem->formulas.variable_count; v++)
        monic &= problem->coordinates[v].at < 0;
    if (!ring->overflow && monic && k->length == 1 && fmpz_is_one(tk_coefficient_at(k, 0)))
        tk_export_poles(ring, germ, k->terms[0], self->arena, self->threshold);
    if (!ring->overflow && plane)
        tk_export_polygon(ring, germ, k, self->arena, self->threshold);
}

static tokui_status solve_polynomial(job *self, tk_interval *value)
{
    const tk_problem *problem = self->problem;
    const bool ideal = problem->kind == TK_PROBLEM_IDEAL;
    tk_germ germ = tk_prior_germ(&self->expander);
    for (int i = 0; i < problem->root_count; i++) {
        if (!problem->is_global || problem->has_known_zero)
            TK_TRY(check_root(self, i));
        tk_push_generators(&self->expander, problem->roots[i], ideal ? 2 : 1, &germ);
    }
    tk_rational *point = problem->is_global ? known_zero(self) : NULL;
    TK_TRY(check_expansion(self));
    if (germ.count == 0)
        return tk_fail(self->err, TOKUI_EINVAL,
                       "K is the zero polynomial, which has no learning coefficient");
    self->threshold->may_be_negative =
        !ideal && !tk_is_plainly_nonnegative(problem, problem->roots[0]);
    if (!problem->is_global)
        describe_terms(self, &germ);
    *value = resolve(self, &germ, ranges_of(self), point);
    return TOKUI_OK;
}

/* The degree to try where none is proved enough. */
static int trial_degree(const job *self)
{
    return FLINT_MAX(MIN_TRIAL_DEGREE,
                     self->problem->formulas.variable_count + self->expander.call_count);
}

static const char *explain_series(job *self, const tk_expanded_regression *regression, int degree,
                                  tk_series_outcome outcome, bool has_symbols)
{
    if (outcome.obstacle)
        return tk_arena_printf(self->arena,
                               "The series of %s has coefficients that are not polynomials in the "
                               "parameters, so the upper bound comes from the mean value theorem.",
                               outcome.obstacle);
    if (outcome.is_complete && has_symbols)
        return "The ideal has irrational coefficients at this point. The bounds hold whatever "
               "they are.";
    if (outcome.is_complete && !regression->has_series)
        return "The generators are rational in any inputs, so their coefficients give the ideal.";
    if (outcome.is_complete)
        return tk_arena_printf(
            self->arena,
            "The series' coefficients up to degree %d generate the ideal: the later "
            "ones follow from them by a linear recurrence.",
            degree);
    return tk_arena_printf(
        self->arena,
        "The series' coefficients up to degree %d are not proved to generate the ideal, "
        "so they give the lower bound. The upper bound comes from Taylor's theorem.",
        degree);
}

/* The upper bound from an envelope, which is split by its symbols if it cannot be rid of them. */
static tk_pair upper_bound(job *self, tk_germ *envelope)
{
    tk_germ plain, split = tk_prior_germ(&self->expander);
    if (!tk_has_symbols(envelope))
        return resolve(self, envelope, ranges_of(self), NULL).upper;
    tk_split_by_symbols(&self->expander, envelope, &split);
    tk_separate_symbols(&self->expander, envelope);
    if (self->ring.overflow)
        return (tk_pair){0};
    if (tk_remove_symbols(&self->search, envelope, ranges_of(self), &plain))
        return resolve(self, &plain, NULL, NULL).upper;
    return resolve(self, &split, ranges_of(self), NULL).upper;
}

/* Starts a stage that ends once this share of the whole time is used. */
static void start_stage(job *self, double seconds, double share)
{
    self->ring.seconds = seconds * share;
    self->ring.on_the_clock = self->ring.timed_out = false;
    self->ring.max_bytes = self->ring.bytes + ((size_t)MAX_INPUT_MEGABYTES << 20);
    set_limits(&self->ring, MAX_INPUT_TERMS, MAX_INPUT_WORK);
}

/* Where the series, which may be NULL, does not settle the matter. */
static tk_interval bound_regression(job *self, const tk_expanded_regression *regression,
                                    const tk_germ *series, const tk_ratio *expansions,
                                    tk_germ *envelope)
{
    const bool wants_upper = self->problem->wanted & TK_FOR_UPPER && !self->problem->is_global;
    const bool wants_lower = self->problem->wanted & TK_FOR_LOWER && series && series->count > 0;
    const double seconds = self->ring.seconds;
    tk_interval value = tk_interval_unknown(&self->ring);
    start_stage(self, seconds, wants_lower || expansions ? FIRST_UPPER_TIME : 1);
    if (wants_upper)
        value.upper = upper_bound(self, envelope);
    start_stage(self, seconds, wants_upper && expansions ? LOWER_TIME : 1);
    if (wants_lower)
        value.lower = resolve(self, series, ranges_of(self), NULL).lower;
    if (!wants_upper || !expansions || tk_interval_is_exact(value))
        return value;
    const bool timed_out = self->ring.timed_out;
    tk_germ closer = tk_prior_germ(&self->expander);
    start_stage(self, seconds, 1);
    tk_push_envelope(regression, expansions, &closer);
    if (!self->ring.overflow && closer.count > 0)
        value.upper = tk_pair_min(value.upper, upper_bound(self, &closer));
    self->ring.timed_out |= timed_out;
    return value;
}

static tokui_status solve_regression(job *self, tk_interval *value)
{
    tk_ring *ring = &self->ring;
    const bool is_global = self->problem->is_global;
    const tk_expanded_regression regression = tk_expanded_regression_new(&self->expander);
    tk_germ series = tk_prior_germ(&self->expander), envelope = tk_germ_copy(ring, &series), plain;
    tk_rational *point = is_global ? known_zero(self) : NULL;
    if (!is_global)
        tk_push_envelope(&regression, NULL, &envelope);
    TK_TRY(check_expansion(self));

    const int degree = regression.enough > 0 ? regression.enough : trial_degree(self);
    const tk_series_outcome outcome = tk_push_series(&regression, degree, &series);
    const bool has_symbols = !ring->overflow && tk_has_symbols(&series);
    if (has_symbols)
        tk_separate_symbols(&self->expander, &series);
    const bool is_expanded = !ring->overflow, is_complete = is_expanded && outcome.is_complete;
    const bool is_plain = is_complete && has_symbols && !is_global &&
                          tk_remove_symbols(&self->search, &series, ranges_of(self), &plain);
    self->threshold->series =
        is_expanded ? explain_series(self, &regression, degree, outcome, has_symbols && !is_plain)
                    : "The series in the inputs is too large to expand.";
    self->threshold->is_flat = is_complete ? series.count == 0 : !is_global && envelope.count == 0;
    set_limits(ring, MAX_INPUT_TERMS, MAX_INPUT_WORK);
    if (self->threshold->is_flat)
        value->lower = value->upper = (tk_pair){.value = ring->rational_zero, .multiplicity = 1};
    else if (is_plain)
        *value = resolve(self, &plain, NULL, NULL);
    else if (is_complete && !has_symbols)
        *value = resolve(self, &series, ranges_of(self), point);
    else
        *value = bound_regression(self, &regression, is_expanded ? &series : NULL,
                                  outcome.expansions, &envelope);
    return TOKUI_OK;
}

static tk_pair without_slack(job *self, tk_pair pair)
{
    tk_ring *ring = &self->ring;
    if (!pair.value || self->problem->slack_halves == 0)
        return pair;
    const tk_rational rest = tk_rational_apply(
        ring, fmpq_sub, pair.value, tk_rational_of(ring, self->problem->slack_halves, 2));
    return fmpq_sgn(rest) < 0 ? tk_interval_unknown(ring).lower
                              : (tk_pair){.value = rest, .multiplicity = pair.multiplicity};
}

static tokui_status solve_job(job *self)
{
    tk_interval value = {0};
    set_limits(&self->ring, MAX_INPUT_TERMS, MAX_INPUT_WORK);
    self->ring.max_bytes = (size_t)MAX_INPUT_MEGABYTES << 20;
    TK_TRY(check_stop(self));
    self->expander = tk_expander_new(&self->ring, self->problem);
    TK_TRY(self->problem->kind == TK_PROBLEM_REGRESSION ? solve_regression(self, &value)
                                                        : solve_polynomial(self, &value));
    TK_TRY(check_stop(self));
    if ((!value.lower.value && !self->problem->is_global) ||
        tk_pair_compare(value.lower, value.upper) > 0)
        return tk_fail(self->err, TOKUI_ENUMERIC,
                       "the bounds contradict each other; please report this problem");
    value = (tk_interval){without_slack(self, value.lower), without_slack(self, value.upper)};
    tk_export_value(&self->ring, value, self->arena, self->threshold);
    self->threshold->timed_out = self->ring.timed_out;
    self->threshold->cases = self->search.cases;
    return self->arena->failed ? tk_no_memory(self->err) : TOKUI_OK;
}

static tokui_status solve(const tk_problem *problem, const tk_effort *effort, tk_arena *arena,
                          tk_threshold *threshold, tokui_error *err)
{
    const int named = problem->formulas.variable_count, count = named + tk_count_calls(problem);
    const char **names = TK_NEW(arena, const char *, (size_t)count + 1);
    if (!names)
        return tk_no_memory(err);
    for (int v = 0; v < count; v++)
        names[v] = v < named ? problem->formulas.names[v] : "";
    *threshold = (tk_threshold){0};
    job self = {.problem = problem, .arena = arena, .threshold = threshold, .err = err};
    tk_ring_init(&self.ring, count, names);
    self.search = (tk_search){.ring = &self.ring};
    self.ring.seconds = effort->seconds;
    self.ring.work_limit = effort->work ? FLINT_MAX(*effort->work, 1) : 0;
    self.ring.progress = effort->progress;
    self.ring.user = effort->user;
    const tokui_status status = solve_job(&self);
    if (effort->work)
        *effort->work -= self.ring.work;
    tk_ring_clear(&self.ring);
    flint_cleanup();
    return status;
}

TOKUI_API const tk_exact_module tokui_exact_module = {TK_VERSION, solve};
