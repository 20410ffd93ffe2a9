/* A class is split in three ways: by k-means; toward two of its rows, in the metric of the class
 * itself; and by giving one far row a class of its own. Rows are chosen as k-means++ does (Arthur
 * and Vassilvitskii 2007). Nearness to a centre is linear in the features, so k-means runs on the
 * mixture's own kernels, at a few gradients a start. Distances are in standardised coordinates, or
 * half the time under any guess at a class's covariance. */
#include "latent/starts.h"

#include <string.h>

#include "base/special.h"
#include "simd/student.h"

enum { BY_MEANS, TOWARD_ROWS, BY_FAR_ROW };
enum { LLOYD_STEPS = 4, BLOCK = 128 };

/* Times the squared distance, in the logs of k-means' shares: it makes them nearly 0 or 1. */
static const double SHARPNESS = 20;

/* Of its sums, a class keeps this share like its parent's, and a far row's class this many rows. */
static const double LIKE_PARENT = 0.7, PARENT_ROWS = 1, FAR_ROW_COPIES = 4;

/* Discrete sums of exactly 0 would stay so under EM, so each class has this share of the others'.
 */
static const double BLUR = 0.05;

/* Half the chains start with this chance of staying in a state, and the rest as a mixture. */
static const double STICKINESS = 0.8;

static const tk_features *features_of(const tk_class_starts *self)
{
    return &self->variational.model->rows.features;
}

tk_class_starts tk_class_starts_new(const tk_classes *model, tk_arena *arena)
{
    const tk_components *components = model->components;
    const size_t n = model->base.n, stride = tk_padded(n);
    const tk_class_starts self = {tk_variational_work_new(model, arena),
                                  TK_NEW(arena, double, components->width),
                                  NULL,
                                  TK_NEW(arena, double, components->k *stride),
                                  TK_NEW(arena, double, stride),
                                  TK_NEW(arena, double, stride),
                                  TK_NEW(arena, double, components->size),
                                  TK_NEW(arena, double, components->size)};
    for (size_t e = 0; e < components->emission_count && !arena->failed; e++) {
        const tk_emission *emission = components->emissions[e];
        for (size_t c = 0; c < emission->coordinate_count; c++) {
            const size_t f = emission->feature_at + emission->coordinates[c];
            const double sd = tk_scaling_of(model->rows.features.values + f * stride, n).sd;
            self.precisions[f] = emission->levels || sd == 0 ? 1 : 1 / (sd * sd);
        }
    }
    return self;
}

static void choose_metric(tk_class_starts *self, tk_random *random)
{
    const tk_emission *first = self->variational.model->components->emissions[0];
    self->tilted = first->within && tk_random_uniform(random) < 0.5 ? first : NULL;
}

/* The features below this are measured under the guess. */
static size_t first_plain(const tk_class_starts *self)
{
    const tk_emission *own = self->tilted;
    return own ? own->feature_at + own->coordinates[own->coordinate_count - 1] + 1 : 1;
}

static void copy_row(const tk_class_starts *self, size_t row, double *sums)
{
    const tk_features *rows = features_of(self);
    for (size_t f = 0; f < rows->count; f++)
        sums[f] = rows->values[f * tk_padded(rows->n) + row];
}

/* With chances in proportion to weight x distance. */
static size_t choose_row(const tk_class_starts *self, tk_random *random)
{
    const size_t n = features_of(self)->n;
    double left = tk_random_uniform(random) * tk_dot(self->weight, self->distance, n);
    size_t row = 0;
    while (row + 1 < n && (left -= self->weight[row] * self->distance[row]) > 0)
        row++;
    return row;
}

/* Lowers each row's distance to its square from the mean of `sums`, or with `is_first` sets it. */
static void measure_from(const tk_class_starts *self, const double *sums, bool is_first)
{
    const tk_features *rows = features_of(self);
    double *squares = memset(self->chances, 0, rows->n * sizeof *squares);
    const tk_emission *tilted = self->tilted;
    for (size_t i = 0; tilted && i < rows->n; i++) {
        double z[TK_MAX_FULL_RESPONSES];
        for (size_t c = 0; c < tilted->coordinate_count; c++) {
            const size_t f = tilted->feature_at + tilted->coordinates[c];
            z[c] = rows->values[f * tk_padded(rows->n) + i] - sums[f] / sums[0];
        }
        tk_solve_lower(tilted->within, tilted->coordinate_count, z);
        squares[i] = tk_dot(z, z, tilted->coordinate_count);
    }
    for (size_t f = first_plain(self); f < rows->count; f++) {
        const double *x = rows->values + f * tk_padded(rows->n), centre = sums[f] / sums[0];
        for (size_t i = 0; self->precisions[f] > 0 && i < rows->n; i++)
            squares[i] += self->precisions[f] * (x[i] - centre) * (x[i] - centre);
    }
    for (size_t i = 0; i < rows->n; i++)
        self->distance[i] = is_first ? squares[i] : fmin(self->distance[i], squares[i]);
}

/* Leaves one row in each of the first `count` runs of the sums. */
static void choose_centres(const tk_class_starts *self, size_t count, tk_random *random)
{
    const tk_features *rows = features_of(self);
    for (size_t i = 0; i < rows->n; i++)
        self->distance[i] = 1;
    for (size_t c = 0; c < count; c++) {
        copy_row(self, choose_row(self, random), self->sums + c * rows->count);
        measure_from(self, self->sums + c * rows->count, c == 0);
    }
}

/* theta . features is then a multiple of minus the squared distance from the mean of `sums`, less a
 * constant of the row. */
static void set_nearness(const tk_class_starts *self, const double *sums, double *theta)
{
    const tk_emission *tilted = self->tilted;
    const size_t width = features_of(self)->count;
    const double share = sums[0] > 0 ? 1 / sums[0] : 0;
    for (size_t f = 0; f < width; f++)
        theta[f] =
            f < first_plain(self) ? 0 : 2 * SHARPNESS * self->precisions[f] * share * sums[f];
    if (tilted) {
        double coefficients[TK_MAX_FULL_RESPONSES];
        for (size_t c = 0; c < tilted->coordinate_count; c++)
            coefficients[c] =
                2 * SHARPNESS * share * sums[tilted->feature_at + tilted->coordinates[c]];
        tk_cholesky_solve(tilted->within, tilted->coordinate_count, coefficients);
        for (size_t c = 0; c < tilted->coordinate_count; c++)
            theta[tilted->feature_at + tilted->coordinates[c]] = coefficients[c];
    }
    theta[0] = -share * tk_dot(theta, sums, width) / 2;
}

/* Assigns the weighted rows to the nearest of the means of those runs, and sums them there. */
static void lloyd_step(const tk_class_starts *self, size_t count)
{
    const tk_linear_mixture_kernels *kernels = self->variational.model->rows.kernels;
    tk_features rows = *features_of(self);
    for (size_t c = 0; c < count; c++)
        set_nearness(self, self->sums + c * rows.count, self->theta + c * rows.count);
    memset(self->sums, 0, count * rows.count * sizeof *self->sums);
    rows.weight = self->weight;
    for (size_t first = 0; first < rows.n; first += BLOCK) {
        const tk_shares shares = {count, first, tk_min_size(BLOCK, rows.n - first),
                                  tk_padded(rows.n), .values = self->chances};
        kernels->split(self->theta, &rows, &shares, self->distance);
        kernels->gather(&rows, &shares, self->sums);
    }
}

static void k_means(const tk_class_starts *self, size_t count, tk_random *random)
{
    const size_t width = features_of(self)->count;
    choose_centres(self, count, random);
    for (int step = 0; step < LLOYD_STEPS; step++)
        lloyd_step(self, count);
    if (self->variational.model->components->emissions[0]->type->is_continuous)
        return;
    double *mean = memset(self->theta, 0, width * sizeof *mean);
    for (size_t c = 0; c < count; c++)
        tk_add_scaled(mean, 1 / (double)count, self->sums + c * width, width);
    for (size_t at = 0; at < count * width; at++)
        self->sums[at] += BLUR * (mean[at % width] - self->sums[at]);
}

static void set_transitions(const tk_classes *model, tk_random *random, double *sums)
{
    const tk_components *components = model->components;
    const size_t k = components->k, width = components->width;
    const double stay = tk_random_uniform(random) < 0.5 ? STICKINESS : 0;
    for (size_t entry = 0; entry < components->size - k * width; entry++) {
        const size_t from = entry / k, to = entry % k;
        const double share = sums[to * width] / (double)model->base.n;
        sums[k * width + entry] =
            from < k ? sums[from * width] * ((from == to ? stay : 0) + (1 - stay) * share) : share;
    }
}

void tk_start_afresh(tk_class_starts *self, size_t count, tk_random *random, double *sums)
{
    const tk_classes *model = self->variational.model;
    const tk_features *rows = features_of(self);
    memcpy(self->weight, rows->weight, rows->n * sizeof *self->weight);
    choose_metric(self, random);
    k_means(self, count, random);
    memset(sums, 0, model->components->size * sizeof *sums);
    memcpy(sums, self->sums, count * rows->count * sizeof *sums);
    set_transitions(model, random, sums);
}

void tk_start_by_splitting(tk_class_starts *self, const tk_variational *parent, double beta,
                           size_t rank, size_t way, tk_random *random, double *sums)
{
    const tk_classes *model = self->variational.model;
    const size_t width = model->components->width, n = model->base.n;
    size_t split = 0, empty = 0;
    choose_metric(self, random);
    for (size_t f = 0; f < model->components->size; f++)
        sums[f] = parent->sums[f] / beta;
    for (size_t j = 0, seen = 0; j < model->components->k; j++) {
        empty = sums[j * width] < sums[empty * width] ? j : empty;
        split = sums[j * width] >= 0.5 && seen++ == rank ? j : split;
    }
    model->classify(model, self->variational.of_model, parent->theta, self->chances);
    memcpy(self->weight, self->chances + split * tk_padded(n), n * sizeof *self->weight);
    double *first = sums + split * width, *second = sums + empty * width;
    const double rows = first[0], *seeds = self->sums;
    if (way % TK_WAYS_TO_SPLIT == BY_MEANS) {
        k_means(self, 2, random);
        memcpy(first, self->sums, width * sizeof *sums);
        memcpy(second, self->sums + width, width * sizeof *sums);
    } else if (way % TK_WAYS_TO_SPLIT == TOWARD_ROWS) {
        choose_centres(self, 2, random);
        for (size_t f = 0; f < width; f++) {
            second[f] = (LIKE_PARENT * first[f] + (1 - LIKE_PARENT) * rows * seeds[width + f]) / 2;
            first[f] = (LIKE_PARENT * first[f] + (1 - LIKE_PARENT) * rows * seeds[f]) / 2;
        }
    } else {
        measure_from(self, first, true);
        for (size_t i = 0; i < n; i++)
            self->distance[i] *= self->distance[i];
        copy_row(self, choose_row(self, random), second);
        for (size_t f = 0; f < width; f++)
            second[f] = FAR_ROW_COPIES * second[f] + PARENT_ROWS * first[f] / rows;
    }
    set_transitions(model, random, sums);
}
