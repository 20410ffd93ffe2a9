/* Generators of a mixture, sum_h w[h] f(y | t[h]), against a truth with the atoms s[1..r].
 *
 * K is at least the squared total variation distance, and at most the chi-squared distance. Both
 * are norms of the integral of f against the difference D of the two mixing measures.
 *
 * One argument varies. Let P(t) be the product of the t - s[j]. Hermite's interpolation writes f as
 * a polynomial of degree 2r - 1 in t, plus P(t)^2 times a smooth function. So K is at most the sum
 * of the squares of
 *
 *   the moments of D up to degree 2r - 1,   and   w[h] P(t[h])^2 for each h.
 *
 * It is at least that, too: the last terms are all 0 or more and sum to a moment of D, and f and
 * its first two derivatives at distinct t are linearly independent. That holds in location and
 * scale families, and exponential families with endless support. A binomial with N < 2r trials has
 * just the moments up to degree N.
 *
 * Several arguments vary. The same interpolation gives the upper bound. Normal components are
 * identifiable only to the first order, as f'' in the mean is 2 f' in the variance, so the lower
 * bound is from the moments of y. With one true atom, those up to degree 7 are Taylor's series of f
 * up to that degree, with the variance counted twice, and its remainder gives the upper bound.
 *
 * Chi-squared is infinite if an empty component has much heavier tails than the truth. Its weight
 * then bounds K as it stands, not squared: the density is at least 1 - w times the rest's. */
#include <string.h>

#include "ideal/families.h"

enum { MAX_COMPONENTS = 64, TAYLOR_DEGREE = 7, MAX_MOMENT = 9 };

/* For each argument: 'b' where mixing over it is identifiable and chi-squared is always finite,
 * 'h' where it is identifiable but tails can be too heavy, and '-' where neither is known. */
static const struct {
    const char *name, *arguments;
} MIXING[] = {
    {"normal", "bh"},     {"lognormal", "bh"}, {"student_t", "-bb"},     {"cauchy", "bb"},
    {"logistic", "bh"},   {"gumbel", "h-"},    {"half_normal", "h"},     {"half_cauchy", "b"},
    {"exponential", "h"}, {"gamma", "hh"},     {"inv_gamma", "hh"},      {"weibull", "-h"},
    {"beta", "--"},       {"poisson", "b"},    {"neg_binomial_2", "h-"}, {"binomial", "-b"}};

typedef struct mixture {
    tk_ideal *ideal;
    tk_terms *terms;
    tk_members model, truth; /* in step, if they are of one file */
    tk_members atoms;        /* the truth's, without empty or repeated ones */
    const char *mixing;      /* NULL for a family that is not in the table, or for several */
    size_t varying[TK_MAX_ARGUMENTS], varying_count;
} mixture;

static tk_term argument(const mixture *self, const tk_member *member, size_t i)
{
    return member->arguments[self->varying[i]];
}

static bool is_point_at_zero(const tk_member *member)
{
    return tk_is_of_family(member, "poisson") && member->arguments[0] == TK_TERM_ZERO;
}

static bool has_same_arguments(const tk_member *a, const tk_member *b)
{
    return tk_is_same_family(a, b) &&
           memcmp(a->arguments, b->arguments, a->count * sizeof(tk_term)) == 0;
}

/* Whether the weight of a point at 0 is identifiable beside these components. It is if they have no
 * zeros; or if their other values identify them, and none of them can be a point at 0 itself. */
static bool identifies_zeros(const mixture *self, tk_members rest)
{
    const tk_member *first = rest.items;
    const tk_term trials = first->count > 0 ? first->arguments[0] : TK_TERM_ZERO;
    bool holds = true;
    for (size_t h = 0; h < rest.count; h++)
        holds &= tk_is_same_family(first, &rest.items[h]);
    if (!first->family->is_discrete)
        return holds;
    if (tk_is_of_family(first, "beta_binomial"))
        return rest.count == 1 && tk_term_is_fraction(self->terms, trials) &&
               tk_term_span(self->terms, trials).low >= 3;
    for (size_t h = 0; h < rest.count && rest.count > 1 && holds; h++)
        holds = !tk_is_of_family(first, "poisson") &&
                tk_term_is_positive(self->terms, rest.items[h].arguments[0]);
    return holds && first->ends[1] == TK_NO_TERM &&
           (tk_is_of_family(first, "poisson") || tk_is_of_family(first, "neg_binomial_2"));
}

static bool starts_with_zeros(tk_members members)
{
    return members.count > 1 && is_point_at_zero(members.items);
}

/* Zero inflation is taken out, and its weight compared. Failing that, it is one more component:
 * among Poisson or binomial ones, an atom at 0. */
static void separate_zeros(mixture *self)
{
    if (!starts_with_zeros(self->model))
        return;
    const tk_members rest = {self->model.items + 1, self->model.count - 1};
    const tk_member other = rest.items[0];
    tk_members *lists[] = {&self->model, &self->truth};
    tk_term weights[] = {TK_TERM_ZERO, TK_TERM_ZERO};
    const bool is_apart = identifies_zeros(self, rest);
    for (int side = 0; side < 2; side++) {
        tk_member *first = lists[side]->items;
        if (!starts_with_zeros(*lists[side]))
            continue;
        weights[side] = first->weight;
        if (is_apart) {
            *lists[side] = (tk_members){first + 1, lists[side]->count - 1};
        } else if (tk_is_of_family(&other, "binomial") && !tk_is_truncated_member(&other)) {
            const tk_term arguments[] = {other.arguments[0], TK_TERM_ZERO};
            *first = other;
            first->weight = weights[side];
            first->arguments = tk_arena_copy(self->terms->arena, arguments, 2, sizeof(tk_term));
        }
    }
    if (!is_apart)
        return;
    if (weights[1] == TK_TERM_ZERO && (!other.family->is_discrete || other.ends[0] != TK_NO_TERM)) {
        self->ideal->has_zero_chances = true;
        tk_ideal_add(self->ideal, weights[0], TK_FOR_BOTH, true);
    } else {
        tk_compare_terms(self->ideal, weights[0], weights[1], TK_FOR_BOTH);
    }
}

static bool is_plainly_inside(tk_terms *terms, const tk_member *member)
{
    bool is_inside = tk_term_is_nonnegative(terms, member->weight);
    for (size_t k = 0; k < member->count; k++) {
        const tk_domain domain = tk_domain_of(member->family, k);
        const tk_enclosure span = tk_term_span(terms, member->arguments[k]);
        is_inside &=
            terms->nodes[member->arguments[k]].value.is_smooth &&
            (domain != TK_IS_POSITIVE || tk_term_is_positive(terms, member->arguments[k])) &&
            (domain != TK_IS_FROM_ZERO || span.low >= 0) &&
            (domain != TK_IS_PROBABILITY || (span.low >= 0 && span.high <= 1));
    }
    return is_inside;
}

static void check_weights(const mixture *self, tk_members model, tk_members truth)
{
    tk_terms *terms = self->terms;
    for (size_t h = 0; h < truth.count; h++) {
        const tk_term weight = truth.items[h].weight;
        const bool is_valid =
            weight != TK_TERM_ZERO
                ? tk_is_somewhere_positive(terms, weight) && !tk_has_zero_piece(terms, weight)
                : self->ideal->is_global || tk_term_is_nonnegative(terms, model.items[h].weight);
        if (!is_valid)
            tk_terms_refuse(terms, "a mixture's weight is below 0 at the point, or may be near it");
    }
    for (size_t h = 0; h < model.count && self->ideal->is_global; h++)
        self->ideal->has_false_zeros |= !is_plainly_inside(terms, &model.items[h]);
}

/* Whether those of true component h are strictly inside their domains. */
static bool check_arguments(const mixture *self, size_t h)
{
    const tk_member *own = &self->truth.items[h];
    const tk_member *model = self->ideal->is_global ? own : &self->model.items[h];
    bool is_inside = true;
    for (size_t k = 0; k < own->count; k++)
        is_inside &= tk_check_argument(self->ideal, own, k, model->arguments[k],
                                       own->arguments[k]) == TK_NO_TERM;
    return is_inside;
}

static void find_atoms(mixture *self)
{
    tk_terms *terms = self->terms;
    bool has_mass_inside = false;
    for (size_t h = 0; h < self->truth.count; h++) {
        const tk_member *own = &self->truth.items[h];
        const bool is_inside = check_arguments(self, h);
        size_t j = 0;
        while (j < self->atoms.count && !has_same_arguments(&self->atoms.items[j], own))
            j++;
        if (j < self->atoms.count)
            self->atoms.items[j].weight =
                tk_term_add(terms, self->atoms.items[j].weight, own->weight);
        else if (own->weight != TK_TERM_ZERO)
            (void)TK_PUSH(terms->arena, self->atoms.items, self->atoms.count, *own);
        has_mass_inside |= is_inside && own->weight != TK_TERM_ZERO;
    }
    if (!has_mass_inside)
        tk_terms_refuse(terms, "exact algebra cannot take a mixture whose true components are all "
                               "single values; give another point with --at");
}

static bool is_one_family(mixture *self)
{
    const tk_member *first = self->model.items;
    const tk_members lists[] = {self->model, self->atoms};
    for (int side = 0; side < 2; side++)
        for (size_t h = 0; h < lists[side].count; h++)
            if (!tk_is_same_family(first, &lists[side].items[h]))
                return false;
    for (size_t k = 0; k < first->count && first->family->form == TK_FORM_PLAIN; k++) {
        bool varies = false;
        for (int side = 0; side < 2; side++)
            for (size_t h = 0; h < lists[side].count; h++)
                varies |= lists[side].items[h].arguments[k] != first->arguments[k];
        if (varies)
            self->varying[self->varying_count++] = k;
    }
    for (size_t i = 0; i < sizeof MIXING / sizeof *MIXING; i++)
        if (tk_is_of_family(first, MIXING[i].name) && !tk_is_truncated_member(first))
            self->mixing = MIXING[i].arguments;
    return true;
}

/* Bounds K by the weight of each empty component whose tails might be too heavy. */
static void bound_heavy_components(const mixture *self)
{
    bool is_light = self->mixing != NULL;
    for (size_t i = 0; i < self->varying_count && is_light; i++)
        is_light = self->mixing[self->varying[i]] == 'b';
    if (self->ideal->is_global)
        self->ideal->has_false_zeros |= !is_light;
    for (size_t h = 0; h < self->truth.count && !self->ideal->is_global && !is_light; h++) {
        const tk_member *own = &self->truth.items[h];
        bool is_covered = own->weight != TK_TERM_ZERO;
        for (size_t j = 0; j < self->atoms.count && !is_covered; j++) {
            is_covered = tk_is_same_family(own, &self->atoms.items[j]);
            for (size_t k = 0; k < own->count && is_covered; k++)
                is_covered = (self->mixing && self->mixing[k] == 'b') ||
                             own->arguments[k] == self->atoms.items[j].arguments[k];
        }
        if (!is_covered)
            tk_ideal_add(self->ideal, self->model.items[h].weight, TK_FOR_UPPER, true);
    }
}

/* A function of a component, in which `index` picks one of several. */
typedef tk_term (*test_function)(const mixture *self, const tk_member *member, size_t index);

/* Adds its integral against D. */
static void add_integral(const mixture *self, test_function function, size_t index, unsigned serves)
{
    const tk_members lists[] = {self->model, self->atoms};
    tk_term totals[2], items[MAX_COMPONENTS];
    for (int side = 0; side < 2; side++) {
        for (size_t h = 0; h < lists[side].count; h++)
            items[h] = tk_term_multiply(self->terms, lists[side].items[h].weight,
                                        function(self, &lists[side].items[h], index));
        totals[side] = tk_term_total(self->terms, items, lists[side].count);
    }
    tk_compare_terms(self->ideal, totals[0], totals[1], serves);
}

/* Adds it, times the weight, for each of the model's components. */
static void add_remainders(const mixture *self, test_function function, unsigned serves)
{
    for (size_t h = 0; h < self->model.count; h++) {
        const tk_member *own = &self->model.items[h];
        tk_ideal_add(
            self->ideal,
            tk_term_multiply(self->terms, own->weight, function(self, own, self->atoms.count)),
            serves, false);
    }
}

static bool is_normal(const mixture *self)
{
    return self->mixing && (tk_is_of_family(self->model.items, "normal") ||
                            tk_is_of_family(self->model.items, "lognormal"));
}

/* A varying argument less atom j's. An sd that is a square root counts by its square. */
static tk_term offset(const mixture *self, const tk_member *member, size_t j, size_t i)
{
    const tk_term first = argument(self, self->model.items, i);
    const int power = self->terms->nodes[first].op == TK_FORMULA_SQRT &&
                              self->model.items->family->domains[self->varying[i]] == TK_IS_POSITIVE
                          ? 2
                          : 1;
    const tk_term own = tk_term_power(self->terms, argument(self, member, i), power);
    return tk_term_subtract(
        self->terms, own,
        tk_term_power(self->terms, argument(self, &self->atoms.items[j], i), power));
}

static tk_term moment(const mixture *self, const tk_member *member, size_t degree)
{
    return tk_term_power(self->terms, offset(self, member, 0, 0), (int)degree);
}

/* The product of the squared distances from all the atoms but one. */
static tk_term distances(const mixture *self, const tk_member *member, size_t skipped)
{
    tk_term product = TK_TERM_ONE;
    for (size_t j = 0; j < self->atoms.count; j++) {
        tk_term square = j == skipped ? TK_TERM_ONE : TK_TERM_ZERO;
        for (size_t i = 0; i < self->varying_count && j != skipped; i++)
            square = tk_term_add(self->terms, square,
                                 tk_term_power(self->terms, offset(self, member, j, i), 2));
        product = tk_term_multiply(self->terms, product, square);
    }
    return product;
}

/* These span the values and first derivatives at the atoms. */
static tk_term jet(const mixture *self, const tk_member *member, size_t index)
{
    const size_t j = index / (self->varying_count + 1), i = index % (self->varying_count + 1);
    const tk_term factor = i == 0 ? TK_TERM_ONE : offset(self, member, j, i - 1);
    return tk_term_multiply(self->terms, distances(self, member, j), factor);
}

static void compare_one_argument(const mixture *self)
{
    const size_t enough = 2 * self->atoms.count;
    size_t trials = enough;
    const tk_term given = self->model.items->arguments[0];
    const bool is_binomial = tk_is_of_family(self->model.items, "binomial");
    if (is_binomial)
        trials = tk_term_is_fraction(self->terms, given)
                     ? (size_t)self->terms->nodes[given].fraction.numerator
                     : 1;
    const bool is_unknown = is_binomial && !tk_term_is_fraction(self->terms, given);
    for (size_t degree = 1; degree < enough && (degree <= trials || is_unknown); degree++)
        add_integral(self, moment, degree, degree <= trials ? TK_FOR_BOTH : TK_FOR_UPPER);
    if (trials >= enough || is_unknown)
        add_remainders(self, distances, is_unknown ? TK_FOR_UPPER : TK_FOR_BOTH);
    tk_ideal_note(self->ideal, is_unknown
                                   ? "The trials are not known, so the lower bound allows "
                                     "for a single one."
                                   : "A mixture counts by the moments of its mixing measure.");
}

static tk_term variance_offset(const mixture *self, const tk_member *member)
{
    const tk_term own = tk_term_power(self->terms, member->arguments[1], 2);
    return tk_term_subtract(self->terms, own,
                            tk_term_power(self->terms, self->atoms.items->arguments[1], 2));
}

/* With d and v the mean and variance less the first atom's: m[k] = d m[k - 1] + (k - 1) v m[k - 2].
 * These are the means of Hermite polynomials of y. */
static tk_term normal_moment(const mixture *self, const tk_member *member, size_t degree)
{
    tk_terms *terms = self->terms;
    const tk_term d =
        tk_term_subtract(terms, member->arguments[0], self->atoms.items->arguments[0]);
    const tk_term v = variance_offset(self, member);
    tk_term before = TK_TERM_ONE, last = d;
    for (size_t k = 2; k <= degree; k++) {
        const tk_term scaled =
            tk_term_multiply(terms, tk_term_fraction(terms, (int64_t)k - 1, 1), v);
        const tk_term earlier = tk_term_multiply(terms, scaled, before);
        before = last;
        last = tk_term_add(terms, tk_term_multiply(terms, d, last), earlier);
    }
    return last;
}

/* (d^4 + v^2)^2, which is of degree TAYLOR_DEGREE + 1. */
static tk_term taylor_remainder(const mixture *self, const tk_member *member, size_t unused)
{
    tk_terms *terms = self->terms;
    const tk_term mean = tk_term_power(terms, normal_moment(self, member, 1), 4);
    (void)unused;
    return tk_term_power(
        terms, tk_term_add(terms, mean, tk_term_power(terms, variance_offset(self, member), 2)), 2);
}

/* Whether the atoms are proved to differ; and, if they must be `fixed`, to have no inputs. */
static bool are_apart(const mixture *self, bool fixed)
{
    for (size_t j = 0; j < self->atoms.count && self->atoms.count > 1; j++) {
        const tk_term apart = distances(self, &self->atoms.items[j], j);
        if (!tk_is_somewhere_positive(self->terms, apart) ||
            tk_term_has(self->terms, apart, fixed ? TK_OF_INPUTS : TK_OF_KINKS))
            return false;
    }
    return true;
}

/* Every weight, and the arguments of the components that are not empty. */
static void compare_in_step(const mixture *self, unsigned serves)
{
    if (self->ideal->is_global) {
        tk_ideal_add(self->ideal, TK_TERM_ONE, TK_FOR_UPPER, false); /* no zeros, so no bound */
        return;
    }
    for (size_t h = 0; h < self->model.count; h++) {
        const tk_member *own = &self->model.items[h], *truth = &self->truth.items[h];
        tk_compare_terms(self->ideal, own->weight, truth->weight, serves);
        if (truth->weight != TK_TERM_ZERO)
            tk_compare_members(self->ideal, own, truth, serves);
    }
}

static bool compare_several_arguments(const mixture *self)
{
    const size_t jets = self->atoms.count * (self->varying_count + 1);
    const bool is_regular = is_normal(self) && self->atoms.count == self->model.count;
    if (is_regular && !self->ideal->is_global && are_apart(self, false)) {
        compare_in_step(self, TK_FOR_BOTH);
        return true;
    }
    if (is_normal(self) && self->atoms.count == 1) {
        for (size_t degree = 1; degree <= TAYLOR_DEGREE; degree++)
            add_integral(self, normal_moment, degree, TK_FOR_BOTH);
        add_remainders(self, taylor_remainder, TK_FOR_UPPER);
        tk_ideal_note(self->ideal, "The mixture's first moments give the lower bound, and with "
                                   "Taylor's remainder the upper one.");
        return true;
    }
    const bool has_jets = self->mixing && are_apart(self, true);
    const unsigned serves = has_jets && is_regular ? TK_FOR_BOTH : TK_FOR_UPPER;
    for (size_t index = 0; index < jets && has_jets; index++)
        add_integral(self, jet, index, serves);
    if (has_jets)
        add_remainders(self, distances, serves);
    else
        compare_in_step(self, TK_FOR_UPPER);
    if (serves == TK_FOR_BOTH)
        return true;
    for (size_t degree = 1;
         is_normal(self) && degree <= 3 * self->model.count && degree <= MAX_MOMENT; degree++)
        add_integral(self, normal_moment, degree, TK_FOR_LOWER);
    tk_ideal_note(self->ideal, "No finite set of generators is proved for this mixture, so its "
                               "bounds come from different ones.");
    return is_normal(self);
}

/* A mixture of categorical distributions is one. */
static tk_member marginal(tk_terms *terms, tk_members members)
{
    tk_member found = members.items[0];
    found.logits = NULL;
    found.arguments = TK_NEW(terms->arena, tk_term, found.count);
    for (size_t h = 0; found.arguments && h < members.count; h++) {
        const tk_member *own = &members.items[h];
        if (!tk_is_same_family(own, &found)) {
            tk_terms_refuse(terms, "exact algebra cannot mix categories with other distributions");
            break;
        }
        for (size_t k = 0; k < found.count; k++)
            found.arguments[k] = tk_term_add(
                terms, found.arguments[k], tk_term_multiply(terms, own->weight, own->arguments[k]));
    }
    return found;
}

bool tk_compare_mixtures(tk_ideal *ideal, tk_members model, tk_members truth)
{
    mixture self = {ideal, ideal->terms, model, .truth = truth};
    if (model.count > MAX_COMPONENTS || truth.count > MAX_COMPONENTS) {
        tk_terms_refuse(self.terms, "a mixture may have at most %d components", MAX_COMPONENTS);
        return true;
    }
    check_weights(&self, model, truth);
    if (tk_is_of_family(model.items, "categorical")) {
        for (size_t h = 0; h < truth.count; h++)
            check_arguments(&self, h);
        const tk_member own = marginal(self.terms, model), other = marginal(self.terms, truth);
        if (tk_terms_status(self.terms) == TOKUI_OK)
            tk_compare_members(ideal, &own, &other, TK_FOR_BOTH);
        return true;
    }
    separate_zeros(&self);
    if (tk_terms_status(self.terms) == TOKUI_OK)
        find_atoms(&self);
    if (tk_terms_status(self.terms) != TOKUI_OK)
        return true;
    if (self.model.count == 1 && self.atoms.count == 1) {
        tk_compare_members(ideal, self.model.items, self.atoms.items, TK_FOR_BOTH);
        return true;
    }
    const bool is_alike = is_one_family(&self);
    bound_heavy_components(&self);
    if (is_alike && self.varying_count == 0 && self.model.items->family->form == TK_FORM_PLAIN)
        return true;
    if (self.mixing && self.varying_count == 1 && self.mixing[self.varying[0]] != '-') {
        compare_one_argument(&self);
        return true;
    }
    if (tk_is_of_family(self.model.items, "binomial"))
        self.mixing = NULL; /* the trials differ, and are no coordinate */
    return compare_several_arguments(&self);
}
