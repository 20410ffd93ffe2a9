/* The order of the coordinates, and the parents that each may have.
 *
 * A coordinate's influence is the sum of its squared correlations with the others, over those that
 * stand out from noise; in few dimensions or on request, with their sizes too, which finds a
 * funnel's scale. The most influential come first, and every later one may follow them: the shape
 * of an arrow. It may also follow the earlier ones among its closest neighbours (Vecchia 1988). */
#include "sample/reference/fit.h"

#include <stdlib.h>
#include <string.h>

#include "base/special.h"
#include "sample/reference/conditional.h"
#include "simd/dense.h"

enum {
    HUBS = 8,
    NEIGHBOURS = TK_MAX_CANDIDATE_PARENTS - HUBS,
    SMALL_DIM = TK_MAX_CANDIDATE_PARENTS, /* up to which any earlier coordinate may be a parent */
    TILE = 128                            /* coordinates whose correlations are held at once */
};

typedef struct neighbour {
    size_t coordinate;
    double squared_correlation;
} neighbour;

typedef struct node {
    size_t coordinate, count;
    double influence;
    neighbour closest[NEIGHBOURS]; /* downwards */
} node;

typedef struct fitting {
    tk_columns_of_draws draws;
    double *unit;       /* the columns centred, weighted and of length 1, and not padded */
    double *unit_sizes; /* the same of their distances from their means */
    node *nodes;        /* by coordinate, and then in order */
    size_t *place;
    tk_conditional_work **works;
    double *tiles;
    tk_reference_term *terms;
    tk_conditional *conditionals;
} fitting;

static void moments(const double *x, size_t stride, const double *weights, size_t count,
                    double *mean, double *sd)
{
    double variance = *mean = 0;
    for (size_t s = 0; s < count; s++)
        *mean += weights[s] * x[s * stride];
    for (size_t s = 0; s < count; s++)
        variance += weights[s] * pow(x[s * stride] - *mean, 2);
    *sd = variance > 0 ? sqrt(variance) : 1;
}

static void make_unit(const double *x, const double *weights, size_t count, double *unit)
{
    double mean = 0, sd = 1;
    moments(x, 1, weights, count, &mean, &sd);
    for (size_t s = 0; s < count; s++)
        unit[s] = sqrt(weights[s]) * (x[s] - mean) / sd;
}

/* A squared correlation below this is put down to chance. */
static double noise_level(const tk_columns_of_draws *draws)
{
    return (2 + 2 * log((double)draws->dim)) / draws->effective_size;
}

static void offer_neighbour(node *self, neighbour offered)
{
    size_t at = self->count;
    self->count += self->count < NEIGHBOURS;
    for (; at > 0 && self->closest[at - 1].squared_correlation < offered.squared_correlation; at--)
        if (at < NEIGHBOURS)
            self->closest[at] = self->closest[at - 1];
    if (at < NEIGHBOURS)
        self->closest[at] = offered;
}

static tokui_status correlate_tile(void *context, size_t tile, size_t thread, tokui_error *err)
{
    const fitting *self = context;
    const size_t dim = self->draws.dim, n = self->draws.count, first = tile * TILE;
    const size_t width = tk_min_size(TILE, dim - first);
    const double noise = noise_level(&self->draws);
    double *products = self->tiles + thread * TILE * dim;
    if (!tk_dense_kernels_for(tk_isa_best())
             ->cross_product(self->unit, dim, self->unit + first * n, width, n, products))
        return tk_no_memory(err);
    for (size_t j = first; j < first + width; j++, products += dim) {
        self->nodes[j].coordinate = j;
        for (size_t k = 0; k < dim; k++)
            if (k != j && products[k] * products[k] > noise) {
                self->nodes[j].influence += products[k] * products[k];
                offer_neighbour(&self->nodes[j], (neighbour){k, products[k] * products[k]});
            }
    }
    return TOKUI_OK;
}

static tokui_status correlate_sizes(void *context, size_t tile, size_t thread, tokui_error *err)
{
    const fitting *self = context;
    const size_t dim = self->draws.dim, n = self->draws.count, first = tile * TILE;
    const size_t width = tk_min_size(TILE, dim - first);
    double *products = self->tiles + thread * TILE * dim;
    if (!tk_dense_kernels_for(tk_isa_best())
             ->cross_product(self->unit_sizes, dim, self->unit + first * n, width, n, products))
        return tk_no_memory(err);
    for (size_t j = first; j < first + width; j++, products += dim)
        for (size_t k = 0; k < dim; k++)
            if (k != j && products[k] * products[k] > noise_level(&self->draws))
                self->nodes[j].influence += products[k] * products[k];
    return TOKUI_OK;
}

static tokui_status add_influence_on_scales(fitting *self, tk_pool *pool, tk_arena *scratch,
                                            tokui_error *err)
{
    const size_t dim = self->draws.dim, n = self->draws.count;
    if (!(self->unit_sizes = TK_NEW(scratch, double, dim *n)))
        return tk_no_memory(err);
    for (size_t k = 0; k < dim; k++) {
        double *sizes = self->unit_sizes + k * n;
        for (size_t s = 0; s < n; s++)
            sizes[s] = fabs(tk_column_at(&self->draws, k)[s] - self->draws.mean[k]);
        make_unit(sizes, self->draws.weights, n, sizes);
    }
    return tk_pool_for(pool, (dim + TILE - 1) / TILE, correlate_sizes, self, err);
}

static int by_influence(const void *first, const void *second)
{
    const node *a = first, *b = second;
    if (a->influence != b->influence)
        return a->influence > b->influence ? -1 : 1;
    return a->coordinate < b->coordinate ? -1 : 1;
}

static tokui_status fit_conditional(void *context, size_t p, size_t thread, tokui_error *err)
{
    (void)err;
    const fitting *self = context;
    const node *own = &self->nodes[p];
    const size_t hubs = self->draws.dim <= SMALL_DIM ? p : tk_min_size(p, HUBS);
    size_t candidates[TK_MAX_CANDIDATE_PARENTS], count = 0;
    for (; count < hubs; count++)
        candidates[count] = self->nodes[count].coordinate;
    for (const neighbour *near = own->closest; near < own->closest + own->count; near++)
        if (self->place[near->coordinate] >= hubs && self->place[near->coordinate] < p)
            candidates[count++] = near->coordinate;
    self->conditionals[p] =
        (tk_conditional){own->coordinate, .terms = self->terms + p * 2 * TK_MAX_CANDIDATE_PARENTS};
    tk_conditional_fit(&self->draws, candidates, count, hubs, self->works[thread],
                       &self->conditionals[p]);
    return TOKUI_OK;
}

/* Sets the columns, and without a `base` the reference's centre and diagonal. */
static void standardise(fitting *self, const tk_weighted_draws *draws, bool has_base,
                        const tk_reference *reference, tk_arena *scratch)
{
    const size_t dim = draws->dim, n = draws->count, stride = tk_padded(n);
    double *weights = TK_NEW(scratch, double, n), *x = TK_NEW(scratch, double, dim *stride);
    double *mean = TK_NEW(scratch, double, dim), *sd = TK_NEW(scratch, double, dim);
    self->draws = (tk_columns_of_draws){n, dim, x, weights, mean, sd, draws->effective_size};
    if (scratch->failed)
        return;
    for (size_t s = 0; s < n; s++)
        weights[s] = draws->weights ? draws->weights[s] : 1 / (double)n;
    for (size_t j = 0; j < dim && !has_base; j++)
        moments(draws->w + j, dim, weights, n, &reference->centre[j], &reference->diagonal[j]);
    for (size_t s = 0; s < n; s++) {
        tk_reference_standardise(reference, draws->w + s * dim, mean);
        /* A draw of no weight may lie where the numbers overflow. */
        for (size_t j = 0; j < dim; j++)
            x[j * stride + s] = weights[s] > 0 ? mean[j] : 0;
    }
    for (size_t j = 0; j < dim; j++) {
        moments(x + j * stride, 1, weights, n, &mean[j], &sd[j]);
        make_unit(x + j * stride, weights, n, self->unit + j * n);
    }
}

static tokui_status fit(const tk_weighted_draws *draws, bool has_base, tk_pool *pool,
                        tk_arena *scratch, tk_arena *arena, tk_reference *reference,
                        tokui_error *err)
{
    const size_t dim = draws->dim, threads = tk_pool_threads(pool);
    fitting self = {.unit = TK_NEW(scratch, double, dim * draws->count),
                    .nodes = TK_NEW(scratch, node, dim),
                    .place = TK_NEW(scratch, size_t, dim),
                    .works = TK_NEW(scratch, tk_conditional_work *, threads),
                    .tiles = TK_NEW(scratch, double, threads *TILE *dim),
                    .terms = TK_NEW(scratch, tk_reference_term, dim * 2 * TK_MAX_CANDIDATE_PARENTS),
                    .conditionals = reference->conditionals};
    for (size_t t = 0; self.works && t < threads; t++)
        self.works[t] = tk_conditional_work_new(draws->count, scratch);
    standardise(&self, draws, has_base, reference, scratch);
    if (scratch->failed)
        return tk_no_memory(err);
    TK_TRY(tk_pool_for(pool, (dim + TILE - 1) / TILE, correlate_tile, &self, err));
    if (dim <= SMALL_DIM || draws->may_have_funnel)
        TK_TRY(add_influence_on_scales(&self, pool, scratch, err));
    qsort(self.nodes, dim, sizeof *self.nodes, by_influence);
    for (size_t p = 0; p < dim; p++)
        self.place[self.nodes[p].coordinate] = p;
    TK_TRY(tk_pool_for(pool, dim, fit_conditional, &self, err));
    for (tk_conditional *own = self.conditionals; own < self.conditionals + dim; own++)
        own->terms = tk_arena_copy(arena, own->terms, own->location_terms + own->scale_terms,
                                   sizeof *own->terms);
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_reference_fit(const tk_weighted_draws *draws, const tk_reference *base,
                              tk_pool *pool, tk_arena *arena, tk_reference *reference,
                              tokui_error *err)
{
    const size_t dim = draws->dim;
    *reference = base ? *base
                      : (tk_reference){dim, TK_NEW(arena, double, dim),
                                       .diagonal = TK_NEW(arena, double, dim)};
    reference->conditionals = TK_NEW(arena, tk_conditional, dim);
    if (arena->failed)
        return tk_no_memory(err);
    tk_arena scratch = {0};
    const tokui_status status = fit(draws, base != NULL, pool, &scratch, arena, reference, err);
    tk_arena_free(&scratch);
    return status;
}
