/* The M largest ratios exceed the next by x_m, with the generalised Pareto distribution
 *   P(X > x) = (1 + b x)^(-1 / k),   b = k / sigma.
 * Given b, the likelihood is highest at k(b) = mean log(1 + b x), where its log is
 *   M (log(b / k(b)) - k(b) - 1).
 * b is its mean under that profile likelihood over the G = 30 + sqrt(M) points
 *   b_g = (sqrt(G / (g + 1/2)) - 1) / (3 x_quartile) - 1 / x_max,
 * k(b) is shrunk towards 1/2, and the ratios become the fitted quantiles at (m + 1/2) / M, up to
 * the largest ratio. The papers' theta is -b. O(M G). */
#include "criteria/pareto.h"

#include <math.h>

#include "simd/elementwise.h"
#include "simd/importance.h"

enum { MIN_GRID = 30 };

/* The tail has min(MAX_TAIL_PART S, TAIL_ROOTS sqrt(S / r_eff)) ratios. */
static const double MAX_TAIL_PART = 0.2, TAIL_ROOTS = 3, MAX_RELIABLE_SHAPE = 0.7;

/* The weak prior on k is worth so many ratios; and the 3 of the grid. */
static const double PRIOR_SHAPE = 0.5, PRIOR_COUNT = 10, GRID_SCALE = 3;

/* The sum of log(1 + b x) is taken as the log of a product, unless a factor exceeds the first, or b
 * x is below the second, where the product's absolute error would be a large relative one. */
static const double MAX_FACTOR = 1e300, MIN_TERM = 1e-4;

struct tk_pareto_work {
    const tk_importance_kernels *importance;
    double *log_ranks; /* log(m + 1/2) */
    double *excess;    /* over the cutoff, downwards */
    size_t length;
    double median_excess, widest_factor;
    size_t grid_size;
    double *offsets, *b_grid, *shapes, *scores; /* one a grid point */
};

size_t tk_pareto_tail_length(size_t draws, double r_eff)
{
    return (size_t)ceil(
        fmin(MAX_TAIL_PART * (double)draws, TAIL_ROOTS * sqrt((double)draws / r_eff)));
}

double tk_pareto_threshold(size_t draws)
{
    return fmin(1 - 1 / log10((double)draws), MAX_RELIABLE_SHAPE);
}

static size_t grid_size(size_t length)
{
    return MIN_GRID + (size_t)sqrt((double)length);
}

tk_pareto_work *tk_pareto_work_new(tk_arena *arena, size_t max_tail)
{
    const size_t grid = tk_padded(grid_size(max_tail));
    tk_pareto_work *work = TK_NEW(arena, tk_pareto_work, 1);
    double *tails = TK_NEW(arena, double, 2 * max_tail);
    double *grids = TK_NEW(arena, double, 4 * grid);
    if (arena->failed)
        return NULL;
    *work = (tk_pareto_work){.importance = tk_importance_kernels_for(tk_isa_best()),
                             .log_ranks = tails,
                             .excess = tails + max_tail,
                             .offsets = grids,
                             .b_grid = grids + grid,
                             .shapes = grids + 2 * grid,
                             .scores = grids + 3 * grid};
    for (size_t m = 0; m < max_tail; m++)
        work->log_ranks[m] = (double)m + 0.5;
    tk_elementwise_kernels_for(tk_isa_best())->log(work->log_ranks, max_tail, work->log_ranks);
    return work;
}

/* The best shape for each b: the mean of log1p(b excess). */
static void profile_shapes(tk_pareto_work *work, size_t count)
{
    const bool can_multiply = work->widest_factor < MAX_FACTOR;
    if (can_multiply)
        work->importance->log_products(work->excess, work->length, work->b_grid, count,
                                       work->widest_factor, work->shapes);
    for (size_t g = 0; g < count; g++) {
        if (!can_multiply || fabs(work->b_grid[g]) * work->median_excess < MIN_TERM) {
            work->shapes[g] = 0;
            for (size_t m = 0; m < work->length; m++)
                work->shapes[g] += log1p(work->b_grid[g] * work->excess[m]);
        }
        work->shapes[g] /= (double)work->length;
    }
}

static void lay_grid(tk_pareto_work *work, double quartile)
{
    const size_t size = grid_size(work->length);
    for (size_t g = 0; g < size && size != work->grid_size; g++)
        work->offsets[g] = (sqrt((double)size / ((double)g + 0.5)) - 1) / GRID_SCALE;
    work->grid_size = size;
    const double largest = work->excess[0];
    for (size_t g = 0; g < size; g++)
        work->b_grid[g] = work->offsets[g] / quartile - 1 / largest;
    work->widest_factor =
        fmax(fmax(2, 1 + work->b_grid[0] * largest), 1 / (1 + work->b_grid[size - 1] * largest));
}

/* The mean of b over the grid, under its profile likelihood. */
static double posterior_mean_of_b(tk_pareto_work *work)
{
    const size_t size = work->grid_size;
    double *scores = work->scores, top = -INFINITY, total = 0, b = 0;
    profile_shapes(work, size);
    work->importance->profile_scores(work->b_grid, work->shapes, size, scores);
    for (size_t g = 0; g < size; g++) {
        scores[g] *= (double)work->length;
        top = scores[g] > top ? scores[g] : top;
    }
    work->importance->exp_about(scores, size, top, 1, scores);
    for (size_t g = 0; g < size; g++) {
        total += scores[g];
        b += scores[g] * work->b_grid[g];
    }
    return b / total;
}

double tk_pareto_smooth(tk_pareto_work *work, const double *ratios, size_t length, double *smoothed)
{
    const double cutoff = ratios[length], count = (double)length;
    for (size_t m = 0; m < length; m++)
        work->excess[m] = ratios[m] - cutoff;
    const double quartile = work->excess[length - (length + 2) / 4];
    if (!(quartile > 0))
        return INFINITY;
    work->length = length;
    work->median_excess = work->excess[length / 2];
    lay_grid(work, quartile);
    const double b = posterior_mean_of_b(work);
    if (!isfinite(b))
        return INFINITY;
    work->b_grid[0] = b;
    profile_shapes(work, 1);
    const double scale = work->shapes[0] / b,
                 shape =
                     (count * work->shapes[0] + PRIOR_COUNT * PRIOR_SHAPE) / (count + PRIOR_COUNT);
    if (!isfinite(scale / shape))
        return INFINITY;
    work->importance->pareto_quantiles(work->log_ranks, length, log(count), shape, scale / shape,
                                       cutoff, smoothed);
    return shape;
}
