/* Given the scale parameters, the others are often close to normal, with a covariance like
 * A s^2 + B t^2 for scales s and t. One rotation makes both A and B diagonal, and then each
 * direction has a standard deviation of its own.
 *
 * 1. Q's first rows span the scales, so that the others leave them as they are.
 * 2. The others' curvatures H+ and H- are taken REACH standard deviations either way along each of
 *    those.
 * 3. The other rows of Q are the eigenvectors q of a weighted sum of the differences H+ - H-.
 * 4. slope = -log(q' H+ q / q' H- q) / (4 h(REACH)). The volume that this adds tilts each scale's
 *    marginal distribution, whose mean so moves by the sum of its slopes.
 *
 * It takes 2 scales (dim - scales + 1) gradients. */
#include "sample/reference/funnel.h"

#include <string.h>

#include "base/linalg.h"

enum { MAX_SCALES = 8 };

/* In standard deviations: along a scale, and of a difference of gradients. */
static const double REACH = 1.5, STEP = 0.3;

/* The differences' weights fall by this from one to the next, so that no two cancel. */
static const double WEIGHT_RATIO = -0.6;

/* Of its length, a row must have this much outside the span of the earlier ones. */
static const double MIN_NEW_PART = 1e-6;

static const double MAX_SLOPE = 1, MAX_OFFSET = 1.5;

typedef struct probe {
    const tk_model *model;
    tk_powers powers;
    const tk_reference *reference;
    tk_pool *pool;
    size_t scales, others;
    double *rotation, *axes; /* by rows: Q, and the directions in w that it stands for */
    double *curvatures;      /* for each scale, H- and H+ */
} probe;

/* Makes `row` orthonormal to the `count` before it. False if it lies in their span. */
static bool orthonormalise(double *rotation, size_t count, size_t dim)
{
    double *row = rotation + count * dim;
    const double before = sqrt(tk_dot(row, row, dim));
    for (int pass = 0; pass < 2; pass++)
        for (size_t j = 0; j < count; j++)
            tk_add_scaled(row, -tk_dot(row, rotation + j * dim, dim), rotation + j * dim, dim);
    const double length = sqrt(tk_dot(row, row, dim));
    for (size_t i = 0; i < dim; i++)
        row[i] /= length;
    return length > MIN_NEW_PART * before;
}

static bool span_scales(const probe *self, const bool *is_scale)
{
    const size_t dim = self->reference->dim;
    const double *lower = self->reference->lower;
    size_t count = 0;
    for (size_t i = 0; i < dim; i++)
        if (is_scale[i]) {
            memcpy(memset(self->rotation + count * dim, 0, dim * sizeof *lower), lower + i * dim,
                   (i + 1) * sizeof *lower);
            count += orthonormalise(self->rotation, count, dim);
        }
    if (count < self->scales)
        return false;
    for (size_t i = 0; i < dim && count < dim; i++) {
        memset(self->rotation + count * dim, 0, dim * sizeof *lower);
        self->rotation[count * dim + i] = 1;
        count += orthonormalise(self->rotation, count, dim);
    }
    for (size_t j = 0; j < dim; j++)
        for (size_t i = 0; i < dim; i++)
            self->axes[j * dim + i] = tk_dot(lower + i * dim, self->rotation + j * dim, i + 1);
    return count == dim;
}

static tokui_status measure(const probe *self, size_t item, tk_arena *arena, tokui_error *err)
{
    const tk_model *model = self->model;
    const size_t dim = model->dim, others = self->others;
    const double *axes = self->axes + self->scales * dim;
    void *work = model->type->work_new(model, arena);
    double *w = TK_NEW(arena, double, tk_padded(dim)),
           *gradient = TK_NEW(arena, double, tk_padded(dim));
    double *curvature = self->curvatures + item * others * others;
    if (arena->failed)
        return tk_no_memory(err);
    for (size_t j = 0; j <= others; j++) {
        tk_density density;
        memcpy(w, self->reference->centre, dim * sizeof *w);
        tk_add_scaled(w, item % 2 ? REACH : -REACH, self->axes + item / 2 * dim, dim);
        if (j < others)
            tk_add_scaled(w, STEP, axes + j * dim, dim);
        if (!model->type->evaluate(model, work, w, self->powers, &density, gradient))
            return tk_model_failed(model, err);
        for (size_t i = 0; i < others; i++) {
            const double derivative =
                isfinite(density.log_lik) ? tk_dot(gradient, axes + i * dim, dim) / STEP : NAN;
            if (j < others)
                curvature[j * others + i] -= derivative;
            else /* the point without a step, from which every difference is taken */
                for (size_t row = 0; row < others; row++)
                    curvature[row * others + i] += derivative;
        }
        TK_TRY(tk_pool_step(self->pool, err));
    }
    return TOKUI_OK;
}

static tokui_status run_item(void *context, size_t item, size_t thread, tokui_error *err)
{
    (void)thread;
    tk_arena arena = {0};
    const tokui_status status = measure(context, item, &arena, err);
    tk_arena_free(&arena);
    return status;
}

static double curvature_along(const probe *self, size_t item, const double *q)
{
    const size_t others = self->others;
    double sum = 0;
    for (size_t j = 0; j < others; j++)
        sum += q[j] * tk_dot(self->curvatures + (item * others + j) * others, q, others);
    return sum;
}

static double within(double x, double bound)
{
    return isfinite(x) ? fmax(-bound, fmin(bound, x)) : 0;
}

/* `sum` and `vectors` are scratch of zeros. */
static void fit_funnel(const probe *self, double *sum, double *vectors, tk_funnel *funnel)
{
    const size_t others = self->others, scales = self->scales, dim = scales + others;
    for (size_t item = 0; item < 2 * scales; item++) {
        const double *curvature = self->curvatures + item * others * others;
        const size_t scale = item / 2;
        const double weight = pow(WEIGHT_RATIO, (double)scale) * (item % 2 ? 1 : -1);
        for (size_t a = 0; a < others; a++)
            for (size_t b = 0; b < others; b++)
                sum[a * others + b] +=
                    weight * (curvature[a * others + b] + curvature[b * others + a]);
    }
    if (!isfinite(tk_dot(sum, sum, others * others)))
        return;
    tk_symmetric_eigen(sum, others, vectors);
    funnel->scales = scales;
    memcpy(funnel->rotation, self->rotation, scales * dim * sizeof *sum);
    for (size_t j = 0; j < others; j++) {
        const double *q = vectors + j * others;
        for (size_t i = 0; i < others; i++)
            tk_add_scaled(funnel->rotation + (scales + j) * dim, q[i],
                          self->rotation + (scales + i) * dim, dim);
        for (size_t k = 0; k < scales; k++) {
            const double ratio =
                curvature_along(self, 2 * k + 1, q) / curvature_along(self, 2 * k, q);
            const double slope = within(-log(ratio) / (4 * tk_scale_feature(REACH)), MAX_SLOPE);
            funnel->slopes[(scales + j) * scales + k] = slope;
            funnel->offsets[k] += slope;
        }
    }
    for (size_t k = 0; k < scales; k++)
        funnel->offsets[k] = within(funnel->offsets[k], MAX_OFFSET);
}

tokui_status tk_reference_add_funnel(const tk_model *model, double beta, tk_pool *pool,
                                     tk_arena *arena, tk_reference *reference, tokui_error *err)
{
    const size_t dim = model->dim;
    size_t scales = 0;
    for (size_t i = 0; model->is_scale && i < dim; i++)
        scales += model->is_scale[i];
    if (scales == 0 || scales == dim || scales > MAX_SCALES || dim > TK_MAX_FUNNEL_DIM)
        return TOKUI_OK;
    const size_t square = (dim - scales) * (dim - scales);
    tk_arena scratch = {0};
    probe self = {tk_smooth_version(model),
                  {1, beta},
                  reference,
                  pool,
                  scales,
                  dim - scales,
                  TK_NEW(&scratch, double, dim *dim),
                  TK_NEW(&scratch, double, dim *dim),
                  TK_NEW(&scratch, double, 2 * scales * square)};
    double *sum = TK_NEW(&scratch, double, 2 * square);
    reference->funnel =
        (tk_funnel){0, TK_NEW(arena, double, dim *dim), TK_NEW(arena, double, scales),
                    TK_NEW(arena, double, dim *scales)};
    tokui_status status = scratch.failed || arena->failed ? tk_no_memory(err) : TOKUI_OK;
    if (status == TOKUI_OK && span_scales(&self, model->is_scale)) {
        status = tk_pool_for(pool, 2 * scales, run_item, &self, err);
        if (status == TOKUI_OK)
            fit_funnel(&self, sum, sum + square, &reference->funnel);
    }
    tk_arena_free(&scratch);
    return status;
}
