/* Given a draw, a model knows each row's class probabilities, or the means and variances of its
 * scores, exactly. Their averages over the aligned draws are the posterior's, with the errors of
 * batch means. The entropy of the classification is Ramaswamy et al.'s (1993),
 *   1 + sum p log p / (n log k),
 * which is 1 where every row's class is certain and 0 where all are as likely. */
#include "study/fit/latent.h"

#include <string.h>

#include "base/linalg.h"
#include "base/special.h"

enum { BATCHES = 20, MIN_BATCH = 10 };

/* Rows times classes times draws: past this the draws are thinned. */
static const double AFFORDABLE = 1e8;

static size_t likeliest(const tk_latent_rows *rows, const double *probabilities, size_t i)
{
    size_t best = 0;
    for (size_t j = 1; j < rows->count; j++)
        best =
            probabilities[j * rows->stride + i] > probabilities[best * rows->stride + i] ? j : best;
    return best;
}

/* Sets each class's share, then each one's certainty, and then the entropy. */
static void summarise_classes(const tk_latent_rows *rows, size_t n, const double *probabilities,
                              const size_t *labels, double *values)
{
    const size_t k = rows->count;
    values[2 * k] = 1;
    for (size_t j = 0; j < k; j++) {
        double members = 0;
        values[j] = values[k + j] = 0;
        for (size_t i = 0; i < n; i++) {
            const double p = probabilities[j * rows->stride + i];
            const bool is_member = (labels ? labels[i] : likeliest(rows, probabilities, i)) == j;
            members += is_member;
            values[j] += p / (double)n;
            values[k + j] += is_member ? p : 0;
            values[2 * k] += p > 0 && k > 1 ? p * log(p) / ((double)n * log((double)k)) : 0;
        }
        values[k + j] /= members;
    }
}

typedef struct averaging {
    const tokui_posterior *posterior;
    const tk_model *model;
    tk_arena arena;
    void *work;
    double *means, *variances, *batch;
    double *squares;   /* of the batches' means */
    double *summaries; /* of the classes, in each batch and then in all */
} averaging;

/* The error of a value of which the batches have one each, `stride` apart. */
static double batch_error(const double *values, size_t stride)
{
    double count = 0, mean = 0, squares = 0;
    for (size_t b = 0; b < BATCHES; b++)
        if (!isnan(values[b * stride])) {
            const double offset = values[b * stride] - mean;
            mean += offset / ++count;
            squares += offset * offset * (1 - 1 / count);
        }
    return sqrt(squares / (count * (count - 1)));
}

static tokui_status average(const averaging *self, tk_pool *pool, const tk_latent_rows *rows,
                            tokui_error *err)
{
    const tk_model *model = self->model;
    const size_t size = rows->count * rows->stride;
    const size_t total = tk_draws_count(&self->posterior->aligned);
    const size_t each = tk_min_size((total + BATCHES - 1) / BATCHES,
                                    (size_t)fmax(AFFORDABLE / BATCHES / (double)size, MIN_BATCH));
    for (size_t b = 0; b < BATCHES; b++) {
        memset(self->batch, 0, size * sizeof *self->batch);
        for (size_t s = b * each; s < (b + 1) * each; s++) {
            TK_TRY(tk_pool_poll(pool, err));
            model->type->latent.of_rows(model, self->work,
                                        self->posterior->aligned.w +
                                            s * total / (BATCHES * each) * model->dim,
                                        self->means, self->variances);
            tk_add_scaled(self->batch, 1 / (double)each, self->means, size);
            for (size_t at = 0; rows->sds && at < size; at++)
                rows->sds[at] += (self->variances[at] + self->means[at] * self->means[at]) /
                                 (double)(BATCHES * each);
        }
        for (size_t at = 0; at < size; at++) {
            rows->means[at] += self->batch[at] / BATCHES;
            self->squares[at] += self->batch[at] * self->batch[at] / BATCHES;
        }
        if (rows->classes)
            summarise_classes(rows, model->n, self->batch, NULL,
                              self->summaries + b * (2 * rows->count + 1));
    }
    for (size_t j = 0; j < rows->count; j++)
        for (size_t i = 0, at = j * rows->stride; i < model->n; i++, at++) {
            const double square = rows->means[at] * rows->means[at];
            rows->errors[i] =
                fmax(rows->errors[i], sqrt((self->squares[at] - square) / (BATCHES - 1)));
            if (rows->sds)
                rows->sds[at] = sqrt(rows->sds[at] - square);
        }
    return TOKUI_OK;
}

static tokui_status classify(const averaging *self, tk_latent_rows *rows, tokui_error *err)
{
    const tk_model *model = self->model;
    const size_t k = rows->count, width = 2 * k + 1;
    double *all = self->summaries + BATCHES * width;
    for (size_t i = 0; i < model->n; i++)
        rows->labels[i] = likeliest(rows, rows->means, i);
    if (model->type->latent.likeliest_path)
        TK_TRY(model->type->latent.likeliest_path(model, self->posterior->aligned.w,
                                                  tk_draws_count(&self->posterior->aligned),
                                                  rows->labels, err));
    summarise_classes(rows, model->n, rows->means, rows->labels, all);
    for (size_t j = 0; j < k; j++)
        rows->classes[j] =
            (tk_class_summary){0,
                               {all[j], batch_error(self->summaries + j, width), NAN},
                               {all[k + j], batch_error(self->summaries + k + j, width), NAN}};
    for (size_t i = 0; i < model->n; i++)
        rows->classes[rows->labels[i]].rows++;
    rows->entropy = (tk_estimate){all[2 * k], batch_error(self->summaries + 2 * k, width), NAN};
    return TOKUI_OK;
}

tokui_status tk_latent_rows_of(const tokui_posterior *posterior, const tk_model *model,
                               tk_pool *pool, tk_arena *arena, tk_latent_rows *rows,
                               tokui_error *err)
{
    const size_t k = model->class_count + model->factor_count, size = k * tk_padded(model->n);
    *rows = (tk_latent_rows){k, tk_padded(model->n), TK_NEW(arena, double, size),
                             .errors = TK_NEW(arena, double, model->n)};
    if (model->class_count > 0) {
        rows->labels = TK_NEW(arena, size_t, model->n);
        rows->classes = TK_NEW(arena, tk_class_summary, k);
    } else {
        rows->sds = TK_NEW(arena, double, size);
    }
    averaging self = {posterior, .model = model};
    self.work = model->type->work_new(model, &self.arena);
    self.means = TK_NEW(&self.arena, double, size);
    self.variances = TK_NEW(&self.arena, double, size);
    self.batch = TK_NEW(&self.arena, double, size);
    self.squares = TK_NEW(&self.arena, double, size);
    self.summaries = TK_NEW(&self.arena, double, (BATCHES + 1) * (2 * k + 1));
    tokui_status status =
        arena->failed || self.arena.failed ? tk_no_memory(err) : average(&self, pool, rows, err);
    if (status == TOKUI_OK && rows->classes)
        status = classify(&self, rows, err);
    tk_arena_free(&self.arena);
    return status;
}
