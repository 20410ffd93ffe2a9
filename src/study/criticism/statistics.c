/* Each response has a PIT value u under its leave-one-out predictive distribution, a normal score
 * z = qnorm(u), and a residual e = (y - median) / (q90 - q10). The statistics are
 *   pit     sum over k = 1..4 of (sum_i L_k(u_i))^2 / n, with orthonormal Legendre polynomials
 *           (Neyman 1937)
 *   spread  sqrt(mean z^2)
 *   zeros   the number of zeros among counts
 *   tails   mean e^4 / (mean e^2)^2
 *   serial  mean z_i z_(i+1) / mean z^2.
 * Each is set against its values in data sets drawn from the same distributions, which gives a
 * Monte Carlo p-value (Besag and Clifford 1989). Those draws are independent across rows, but the
 * data's residuals are not: with mean leverage h, their squared correlations with one of them add
 * up to about h / (1 - h). By Mehler's formula that raises a statistic's variance by a factor of at
 * most 1 / (1 - h), which is divided out. Neighbours' correlation is as low as -h, which is allowed
 * for too. O(draws) a response. */
#include "study/criticism/statistics.h"

#include <math.h>

#include "base/special.h"
#include "study/plot_data/histogram.h"

/* A misfit is both significant and large. The five tests share half of a level of 5%, which leaves
 * room for the approximations above. */
static const double LEVEL = 0.025 / TK_ASPECTS;

/* For pit, the root mean square departure of the PIT's density from 1; for serial, a correlation;
 * and for the others, a share of the expected value. */
static const double MIN_EFFECT[TK_ASPECTS] = {0.1, 0.1, 0.1, 0.2, 0.1};

/* Of a scaled residual, so that its fourth power is finite. */
static const double MAX_RESIDUAL = 1e30;

enum { MIN_TERMS = 8 };

tk_statistics tk_statistics_new(size_t count, tk_arena *arena)
{
    return (tk_statistics){count, .sums = TK_NEW(arena, tk_residual_sums, count + 1)};
}

const tk_pit_score *tk_pit_scores_new(size_t count, tk_arena *arena)
{
    tk_pit_score *scores = TK_NEW(arena, tk_pit_score, count);
    for (size_t b = 0; scores && b < count; b++) {
        const double u = ((double)b + 0.5) / (double)count, x = 2 * u - 1, xx = x * x;
        scores[b] =
            (tk_pit_score){tk_normal_quantile(u),
                           {sqrt(3) * x, sqrt(5) * (3 * xx - 1) / 2, sqrt(7) * x * (5 * xx - 3) / 2,
                            3 * ((35 * xx - 30) * xx + 3) / 8}};
    }
    return scores;
}

/* Equal replicates share one step. Returns the weight of a typical draw. */
static double find_steps(const tk_checked_cell *cell)
{
    const tk_loo_predictive *of = cell->predictive;
    double squares = 0;
    for (size_t first = 0, end = 0; first < of->count; first = end) {
        while (end < of->count && of->sorted[end].value == of->sorted[first].value)
            end++;
        for (size_t j = first; j < end; j++) {
            const size_t draw = of->sorted[j].place;
            cell->steps[draw] = (tk_loo_step){of->below[first], of->below[end]};
            cell->values[draw] = of->sorted[j].value;
            squares += of->weights[draw] * of->weights[draw];
        }
    }
    return squares;
}

void tk_statistics_add(tk_statistics *self, const tk_pit_score *scores, const tk_checked_cell *cell,
                       tk_random *random)
{
    const tk_loo_predictive *of = cell->predictive;
    const double own_weight = find_steps(cell), centre = tk_loo_quantile(of, 0.5);
    const double scale = tk_loo_quantile(of, 0.9) - tk_loo_quantile(of, 0.1) + cell->is_count;
    const bool has_residual = cell->is_amount && scale > 0 && isfinite(scale);
    /* The observed value counts as one more draw, so that its PIT is uniform at any number. */
    tk_loo_step own = tk_loo_step_at(of, cell->observed);
    own = (tk_loo_step){own.below / (1 + own_weight), (own.up_to + own_weight) / (1 + own_weight)};
    for (size_t t = 0; t <= self->count; t++) {
        const bool is_data = t == self->count;
        const tk_loo_step step = is_data ? own : cell->steps[cell->picks[t]];
        const double y = is_data ? cell->observed : cell->values[cell->picks[t]];
        const double u = step.below + tk_random_uniform(random) * (step.up_to - step.below);
        const tk_pit_score *score =
            &scores[tk_min_size((size_t)(u * (double)self->count), self->count - 1)];
        const double e = has_residual ? fabs(y - centre) / scale : 0;
        const double square = e < MAX_RESIDUAL ? e * e : MAX_RESIDUAL * MAX_RESIDUAL;
        tk_residual_sums *sums = &self->sums[t];
        for (size_t k = 0; k < TK_NEYMAN_ORDER; k++)
            sums->legendre[k] += score->legendre[k];
        sums->squares += score->normal * score->normal;
        sums->lagged += cell->follows ? score->normal * cell->scores[t] : 0;
        sums->second += square;
        sums->fourth += square * square;
        sums->zeros += cell->is_count && y == 0;
        if (is_data) {
            self->pit_counts[tk_min_size((size_t)(u * TK_PIT_BINS), TK_PIT_BINS - 1)]++;
            self->rises += cell->follows && score->normal > cell->scores[t];
            self->falls += cell->follows && score->normal < cell->scores[t];
        }
        cell->scores[t] = score->normal;
    }
    self->cells++;
    self->amounts += has_residual;
    self->counts += cell->is_count;
    self->pairs += cell->follows;
}

void tk_statistics_merge(tk_statistics *self, const tk_statistics *part)
{
    for (size_t t = 0; t <= self->count; t++) {
        tk_residual_sums *sums = &self->sums[t];
        const tk_residual_sums *own = &part->sums[t];
        for (size_t k = 0; k < TK_NEYMAN_ORDER; k++)
            sums->legendre[k] += own->legendre[k];
        sums->squares += own->squares;
        sums->lagged += own->lagged;
        sums->second += own->second;
        sums->fourth += own->fourth;
        sums->zeros += own->zeros;
    }
    for (size_t b = 0; b < TK_PIT_BINS; b++)
        self->pit_counts[b] += part->pit_counts[b];
    self->cells += part->cells;
    self->amounts += part->amounts;
    self->counts += part->counts;
    self->pairs += part->pairs;
    self->rises += part->rises;
    self->falls += part->falls;
}

static double statistic_of(const tk_statistics *self, tk_aspect aspect, size_t set)
{
    const tk_residual_sums *sums = &self->sums[set];
    const double n = (double)self->cells;
    double neyman = 0;
    switch (aspect) {
    case TK_SPREAD:
        return sqrt(sums->squares / n);
    case TK_ZEROS:
        return sums->zeros;
    case TK_TAILS:
        return sums->second > 0 ? (double)self->amounts * sums->fourth / pow(sums->second, 2) : 1;
    case TK_SERIAL:
        return sums->lagged / (double)self->pairs / (sums->squares / n);
    default:
        for (size_t k = 0; k < TK_NEYMAN_ORDER; k++)
            neyman += sums->legendre[k] * sums->legendre[k] / n;
        return neyman;
    }
}

/* Residuals in time or by group rise about as often as they fall. Those of rows that are sorted by
 * their response, even within groups, do not. */
static bool look_sorted(const tk_statistics *self)
{
    static const double MIN_SHARE = 0.15, MIN_Z = 3;
    const double steps = (double)(self->rises + self->falls);
    const double excess = fabs((double)self->rises - (double)self->falls);
    return excess > MIN_SHARE * steps && excess > MIN_Z * sqrt(steps / 3);
}

static const char *obstacle_to(const tk_statistics *self, const tk_test_conditions *conditions,
                               tk_aspect aspect)
{
    if (self->cells < MIN_TERMS)
        return "there are too few observations";
    if (aspect == TK_PIT && !conditions->are_weights_reliable)
        return "too many observations have unreliable importance weights";
    if ((aspect == TK_SPREAD || aspect == TK_TAILS) && self->amounts < MIN_TERMS)
        return "the responses take too few values";
    if (aspect == TK_ZEROS && self->counts == 0)
        return "the responses are not counts";
    if (aspect == TK_SERIAL && !conditions->why_no_order && self->pairs < MIN_TERMS)
        return "there are too few neighbouring observations";
    if (aspect == TK_SERIAL && !conditions->why_no_order && look_sorted(self))
        return "the rows seem to be sorted by their response";
    return aspect == TK_SERIAL ? conditions->why_no_order : NULL;
}

/* The observed value, less what the residuals' dependence can explain. */
static double discounted(const tk_fit_check *check, tk_aspect aspect, double leverage)
{
    const double expected = check->expected.value;
    double excess = check->observed - expected;
    if (aspect == TK_PIT || aspect == TK_ZEROS)
        return check->observed * (aspect == TK_PIT ? 1 - leverage : 1);
    if (aspect == TK_SERIAL && excess < 0)
        excess = fmin(0, excess + leverage);
    return expected + excess * sqrt(1 - leverage);
}

static double effect_of(const tk_statistics *self, const tk_fit_check *check, tk_aspect aspect)
{
    const double excess = fabs(check->observed - check->expected.value);
    return aspect == TK_PIT      ? sqrt(excess / (double)self->cells)
           : aspect == TK_SERIAL ? excess
                                 : excess / check->expected.value;
}

/* The middle 99%, in bins of a whole width for a count, and wide enough to show beside the data. */
static void add_histogram(const double *sorted, size_t count, bool is_whole, tk_fit_check *check)
{
    const double low = sorted[count / 200];
    const double span =
        fmax(sorted[count - 1 - count / 200] - low, fabs(check->observed - low) / 2);
    const double width = is_whole ? ceil((span + 1) / TK_STATISTIC_BINS) : span / TK_STATISTIC_BINS;
    tk_histogram((tk_bins){low - (is_whole ? 0.5 : 0), width > 0 ? width : 1, TK_STATISTIC_BINS},
                 sorted, count, check->centres, check->density);
}

static void run_test(const tk_statistics *self, const tk_test_conditions *conditions,
                     tk_aspect aspect, double *values, tk_fit_check *check)
{
    const double count = (double)self->count;
    double mean = 0, squares = 0, above = 1, below = 1;
    for (size_t t = 0; t < self->count; t++) {
        values[t] = statistic_of(self, aspect, t);
        mean += values[t] / count;
    }
    for (size_t t = 0; t < self->count; t++)
        squares += pow(values[t] - mean, 2);
    check->observed = statistic_of(self, aspect, self->count);
    check->expected = (tk_estimate){mean, sqrt(squares) / count, NAN};
    const double value = discounted(check, aspect, conditions->leverage);
    for (size_t t = 0; t < self->count; t++) {
        above += values[t] >= value;
        below += values[t] <= value;
    }
    const bool has_two_sides = aspect == TK_ZEROS || (conditions->are_weights_reliable &&
                                                      (aspect == TK_SPREAD || aspect == TK_SERIAL));
    const double sides = has_two_sides ? 2 : 1;
    const double share = (has_two_sides ? fmin(above, below) : above) / (count + 1);
    check->p_value =
        (tk_estimate){fmin(1, sides * share), sides * sqrt(share * (1 - share) / count), NAN};
    check->is_misfit =
        check->p_value.value <= LEVEL && effect_of(self, check, aspect) > MIN_EFFECT[aspect];
    tk_sort_numbers(values, self->count);
    add_histogram(values, self->count, aspect == TK_ZEROS, check);
}

void tk_statistics_test(const tk_statistics *self, const tk_test_conditions *conditions,
                        tk_arena *arena, tk_criticism *criticism)
{
    double *values = TK_NEW(arena, double, self->count);
    for (tk_aspect aspect = 0; values && aspect < TK_ASPECTS; aspect++) {
        tk_fit_check *check = &criticism->checks[aspect];
        if (!(check->reason = obstacle_to(self, conditions, aspect)))
            run_test(self, conditions, aspect, values, check);
    }
    criticism->cells = self->cells;
    for (size_t b = 0; b < TK_PIT_BINS; b++)
        criticism->pit_density[b] = self->pit_counts[b] * TK_PIT_BINS / (double)self->cells;
}
