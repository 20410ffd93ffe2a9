/* With the parameters integrated out, a row joins class j with a chance in proportion to
 *   (alpha + n_j) p(y_i | the rows in j)
 * (Neal 2000, algorithm 3). Single rows cannot carry a cluster from one place to another, so the
 * rows of two or three classes are also reallocated, one by one in a random order, with
 * those chances (Nobile and Fearnside 2007, move M3). A class may be empty before or after, so that
 * splits, merges, or does both. Its Metropolis ratio is the product of the new labels' normalisers
 * over that of the old labels'. A row costs O(k) predictive densities and two updates. */
#include "latent/collapsed.h"

#include <string.h>

#include "base/shuffle.h"
#include "base/special.h"

enum { MAX_REALLOCATED = 3, BLOCK = 128 };

/* The share of reallocations that take three classes. */
static const double OF_THREE = 0.25;

/* In nats below the likeliest class: a chance that no uniform variate reaches. */
static const double NEGLIGIBLE = 37;

tk_collapsed tk_collapsed_new(const tk_classes *model, tk_arena *arena)
{
    const tk_components *components = model->components;
    const tk_simplex *weights = components->parts[components->part_count - 1].prior;
    const size_t n = model->base.n;
    double *log_counts = TK_NEW(arena, double, n + 1);
    size_t size = 0;
    for (size_t count = 0; log_counts && count <= n; count++)
        log_counts[count] = log(weights->alpha + (double)count);
    for (size_t e = 0; e < components->emission_count; e++)
        size += tk_padded(components->emissions[e]->predictive_size);
    return (tk_collapsed){model,
                          log_counts,
                          size,
                          TK_NEW(arena, double, size),
                          TK_NEW(arena, double, 2 * size),
                          TK_NEW(arena, double, components->size),
                          TK_NEW(arena, double, components->size),
                          TK_NEW(arena, double, components->scratch_size),
                          .rows = TK_NEW(arena, size_t, n),
                          .reallocated = TK_NEW(arena, tk_label, 2 * n),
                          .shares = TK_NEW(arena, double, components->k *BLOCK),
                          .t = 1,
                          .log_r = TK_NEW(arena, double, components->k)};
}

void tk_collapsed_draw(tk_collapsed *self, const double *chances, size_t by_row, size_t by_class,
                       tk_random *random, tk_label *labels)
{
    const tk_observations *rows = &self->model->rows;
    const size_t n = rows->features.n, k = rows->components->k;
    memset(self->sums, 0, rows->components->size * sizeof *self->sums);
    for (size_t first = 0; first < n; first += BLOCK) {
        const tk_shares shares = {k, first, tk_min_size(BLOCK, n - first), BLOCK,
                                  .values = memset(self->shares, 0, k * BLOCK * sizeof(double))};
        for (size_t i = first; i < first + shares.count; i++) {
            double left = tk_random_uniform(random);
            size_t label = 0;
            for (size_t j = 0; j + 1 < k; j++)
                label += (left -= chances[i * by_row + j * by_class]) > 0;
            labels[i] = (tk_label)label;
            self->shares[label * BLOCK + i - first] = 1;
        }
        rows->kernels->gather(&rows->features, &shares, self->sums);
    }
}

static void reset(const tk_collapsed *self, const double *sums, double *state, size_t *counts)
{
    const tk_components *components = self->model->components;
    for (size_t e = 0; e < components->emission_count; e++) {
        const tk_emission *emission = components->emissions[e];
        emission->type->predictive.reset(emission, sums, self->scratch, state);
        state += tk_padded(emission->predictive_size);
    }
    for (size_t j = 0; j < components->k; j++)
        counts[j] = (size_t)sums[j * components->width];
}

static void update(const tk_collapsed *self, double *state, size_t *counts, size_t row,
                   size_t label, double sign)
{
    const tk_components *components = self->model->components;
    const double *cells = self->model->rows.cells + row * components->cell_count;
    for (size_t e = 0; e < components->emission_count; e++) {
        const tk_emission *emission = components->emissions[e];
        emission->type->predictive.update(emission, state, cells + emission->cell_at, label, sign);
        state += tk_padded(emission->predictive_size);
    }
    counts[label] = sign > 0 ? counts[label] + 1 : counts[label] - 1;
}

/* A row's weights for some classes, over exp(top). */
typedef struct weights {
    double top, total, of[TK_MAX_COMPONENTS];
} weights;

static void weigh(const tk_collapsed *self, const double *state, const size_t *counts, size_t row,
                  const size_t *among, size_t count, weights *found)
{
    const tk_components *components = self->model->components;
    const double *cells = self->model->rows.cells + row * components->cell_count;
    double *x = found->of, top = -INFINITY, total = 0;
    for (size_t c = 0; c < count; c++)
        x[c] = self->log_counts[counts[among[c]]];
    for (size_t e = 0; e < components->emission_count; e++) {
        const tk_emission *emission = components->emissions[e];
        emission->type->predictive.predict(emission, state, cells + emission->cell_at, among, count,
                                           x);
        state += tk_padded(emission->predictive_size);
    }
    for (size_t c = 0; c < count; c++) {
        x[c] = self->t * x[c] + (1 - self->t) * self->log_r[row * self->stride + among[c]];
        top = x[c] > top ? x[c] : top;
    }
    for (size_t c = 0; c < count; c++) {
        x[c] = x[c] == top ? 1 : x[c] > top - NEGLIGIBLE ? exp(x[c] - top) : 0;
        total += x[c];
    }
    found->top = top;
    found->total = total;
}

static size_t choose(const weights *found, size_t count, tk_random *random)
{
    /* Where one class has all the weight, no variate is needed. */
    double left = found->total == 1 ? 0.5 : found->total * tk_random_uniform(random);
    size_t chosen = 0;
    while (chosen + 1 < count && (left -= found->of[chosen]) > 0)
        chosen++;
    return chosen;
}

static void sweep(tk_collapsed *self, bool is_backward, tk_random *random, tk_label *labels)
{
    const size_t n = self->model->base.n, k = self->model->components->k;
    size_t all[TK_MAX_COMPONENTS];
    weights found;
    for (size_t j = 0; j < k; j++)
        all[j] = j;
    for (size_t step = 0; step < n; step++) {
        const size_t row = is_backward ? n - 1 - step : step;
        if (self->visits[row] < 1 && tk_random_uniform(random) > self->visits[row])
            continue;
        update(self, self->state, self->counts, row, labels[row], -1);
        weigh(self, self->state, self->counts, row, all, k, &found);
        labels[row] = (tk_label)choose(&found, k, random);
        update(self, self->state, self->counts, row, labels[row], 1);
    }
}

/* Adds the listed rows to their classes, or with `random` to classes that it draws. Returns the log
 * of the product of the normalisers. */
static double allocate_rows(const tk_collapsed *self, double *state, size_t *counts, size_t rows,
                            const size_t *among, size_t count, tk_random *random, tk_label *labels)
{
    enum { ROWS_A_LOG = 256 };
    double log_product = 0, product = 1;
    weights found;
    for (size_t step = 0; step < rows; step++) {
        const size_t row = self->rows[step];
        weigh(self, state, counts, row, among, count, &found);
        if (random)
            labels[row] = (tk_label)among[choose(&found, count, random)];
        update(self, state, counts, row, labels[row], 1);
        log_product += found.top;
        product *= found.total;
        if (step % ROWS_A_LOG == ROWS_A_LOG - 1) {
            log_product += log(product);
            product = 1;
        }
    }
    return log_product + log(product);
}

/* Lists the rows of `count` classes in a random order, and returns their number. */
static size_t list_rows(const tk_collapsed *self, const size_t *among, size_t count,
                        const tk_label *labels, tk_random *random)
{
    bool is_among[TK_MAX_COMPONENTS] = {0};
    size_t rows = 0;
    for (size_t c = 0; c < count; c++)
        is_among[among[c]] = true;
    for (size_t row = 0; row < self->model->base.n; row++)
        if (is_among[labels[row]]) {
            const size_t place = tk_random_index(random, rows + 1);
            self->rows[rows++] = self->rows[place];
            self->rows[place] = row;
        }
    return rows;
}

/* From the sums of the labels `before` to those of `after`. */
static void update_sums(const tk_classes *model, const tk_label *before, const tk_label *after,
                        double *sums)
{
    const tk_features *rows = &model->rows.features;
    const size_t width = rows->count, stride = tk_padded(rows->n);
    for (size_t row = 0; row < rows->n; row++) {
        if (before[row] == after[row])
            continue;
        double *from = sums + before[row] * width, *to = sums + after[row] * width;
        for (size_t f = 0; f < width; f++) {
            from[f] -= rows->values[f * stride + row];
            to[f] += rows->values[f * stride + row];
        }
        if (from[0] == 0)
            memset(from, 0, width * sizeof *from);
    }
}

void tk_collapsed_reallocate(tk_collapsed *self, tk_random *random, tk_label *labels)
{
    const tk_components *components = self->model->components;
    const size_t k = components->k, width = components->width, n = self->model->base.n;
    const size_t count = k > 2 && tk_random_uniform(random) < OF_THREE ? MAX_REALLOCATED : 2;
    const size_t bytes = self->state_size * sizeof(double);
    size_t among[TK_MAX_COMPONENTS] = {0}, old_counts[TK_MAX_COMPONENTS] = {0},
           counts[TK_MAX_COMPONENTS] = {0};
    tk_shuffle(among, k, random);
    const size_t rows = list_rows(self, among, count, labels, random);
    double *old = self->spare_states, *new = old + self->state_size;
    double *rest = memcpy(self->rest, self->sums, components->size * sizeof *rest);
    for (size_t c = 0; c < count; c++)
        memset(rest + among[c] * width, 0, width * sizeof *rest);
    reset(self, rest, old, old_counts);
    memcpy(new, old, bytes);
    memcpy(counts, old_counts, k * sizeof *counts);
    tk_label *reallocated = memcpy(self->reallocated + n, labels, n);
    const double log_ratio =
        allocate_rows(self, new, counts, rows, among, count, random, reallocated) -
        allocate_rows(self, old, old_counts, rows, among, count, NULL, labels);
    if (!(log(tk_random_uniform(random)) < log_ratio))
        return;
    update_sums(self->model, labels, reallocated, self->sums);
    memcpy(labels, reallocated, n);
}

void tk_collapsed_move(tk_collapsed *self, const double *sums, size_t reallocations,
                       tk_random *random, tk_label *labels)
{
    const bool is_backward = tk_random_uniform(random) < 0.5;
    memcpy(self->sums, sums, self->model->components->size * sizeof *sums);
    for (size_t turn = 0; is_backward && turn < reallocations; turn++)
        tk_collapsed_reallocate(self, random, labels);
    reset(self, self->sums, self->state, self->counts);
    const tk_label *before = memcpy(self->reallocated, labels, self->model->base.n);
    sweep(self, is_backward, random, labels);
    update_sums(self->model, before, labels, self->sums);
    for (size_t turn = 0; !is_backward && turn < reallocations; turn++)
        tk_collapsed_reallocate(self, random, labels);
}
