/* For a row with the residual e = y - B x and r = 1 / (1 + x' Lambda^-1 x), one regression of u
 * responses predicts Student's t (Gelman et al. 2013, 3.6):
 *   Gamma((nu + 1) / 2) / Gamma((nu + 1 - u) / 2)
 *     x (r / pi)^(u / 2) |Psi|^(-1/2) g^(-(nu + 1) / 2),   g = 1 + r e' Psi^-1 e.
 *
 * Adding the row changes Lambda, B and Psi by terms of rank one, which the inverses follow by
 * Sherman and Morrison's formula; taking it out changes the signs. The recurrence
 *   G(nu) G(nu + 1) = nu / 2,   G(nu) = Gamma((nu + 1) / 2) / Gamma(nu / 2),
 *
 * spares the gamma function. O(p q^2), and O(p^2) more for a full covariance. */
#include "simd/student.h"

#include "base/special.h"
#include "simd/kernels/functions.h"

/* One vector of responses. Where a lane is unseen, e is 0 and r is 1. */
typedef struct residual {
    vec e, r;
    vec_mask seen;
} residual;

VEC_INLINE residual residual_of(const tk_student *shape, size_t q, const double *location,
                                const double *cells, size_t i, double sign)
{
    const size_t lanes = tk_padded(shape->p);
    vec e = vec_load(cells + q + i), leverage = {0};
    const vec_mask seen = (vec_abs(e) <= DBL_MAX) & vec_within(shape->p - i);
    for (size_t a = 0; a < q; a++) {
        e -= cells[a] * vec_load(location + a * lanes + i);
        for (size_t b = 0; b < q; b++)
            leverage += cells[a] * cells[b] * vec_load(location + (q + a * q + b) * lanes + i);
    }
    return (residual){vec_where(seen, e), 1 / (1 + vec_where(seen, sign * leverage)), seen};
}

/* Sets v = Psi^-1 e, and returns e' v. */
VEC_INLINE double whiten(size_t p, const double *inverse, const double *e, double *v)
{
    const size_t lanes = tk_padded(p);
    vec total = {0};
    for (size_t i = 0; i < p; i += LANES) {
        vec even = {0}, odd = {0};
        size_t j = 0;
        for (; j + 1 < p; j += 2) {
            even = vec_fma(vec_all(e[j]), vec_load(inverse + j * lanes + i), even);
            odd = vec_fma(vec_all(e[j + 1]), vec_load(inverse + (j + 1) * lanes + i), odd);
        }
        if (j < p)
            even = vec_fma(vec_all(e[j]), vec_load(inverse + j * lanes + i), even);
        vec_store(v + i, even + odd);
        total = vec_fma(even + odd, vec_load(e + i), total);
    }
    return vec_sum(total);
}

/* The logs of all the classes' r and g are taken together. */
VEC_INLINE void predict_full(const tk_student *shape, size_t q, const double *state,
                             const double *cells, const size_t *among, size_t count,
                             double *log_density)
{
    double e[TK_MAX_FULL_RESPONSES + TK_MAX_LANES], v[TK_MAX_FULL_RESPONSES + TK_MAX_LANES];
    for (size_t first = 0; first < count; first += LANES / 2) {
        const size_t end = tk_min_size(count, first + LANES / 2);
        vec pairs = vec_all(1);
        for (size_t place = first; place < end; place++) {
            const double *location = state + tk_student_location_at(shape, among[place]),
                         *inverse = state + tk_student_scale_at(shape, among[place]) + TK_MAX_LANES;
            vec r = vec_all(1);
            for (size_t i = 0; i < shape->p; i += LANES) {
                const residual own = residual_of(shape, q, location, cells, i, 1);
                vec_store(e + i, own.e);
                r = vec_all(own.r[0]);
            }
            const size_t lane = 2 * (place - first);
            pairs = vec_select(
                vec_within(lane), pairs,
                vec_select(vec_within(lane + 1), r, 1 + r * whiten(shape->p, inverse, e, v)));
        }
        vec_store(v, vec_log_normal(pairs));
        for (size_t place = first; place < end; place++) {
            const double *scale = state + tk_student_scale_at(shape, among[place]),
                         *logs = v + 2 * (place - first);
            log_density[place] +=
                scale[TK_FULL_LEAD] +
                ((double)shape->p * logs[0] - (scale[TK_FULL_FREEDOM] + 1) * logs[1]) / 2;
        }
    }
}

VEC_INLINE double predict_diagonal(const tk_student *shape, size_t q, const double *location,
                                   const double *scale, const double *cells)
{
    const size_t lanes = tk_padded(shape->p);
    vec sum = {0};
    for (size_t i = 0; i < shape->p; i += LANES) {
        const residual own = residual_of(shape, q, location, cells, i, 1);
        const vec precision = own.r / vec_select(own.seen, vec_load(scale + i), vec_all(1));
        const vec ratio = vec_load(scale + 2 * lanes + i), squares = precision * own.e * own.e;
        sum += vec_where(own.seen,
                         shape->covariance == TK_KNOWN
                             ? vec_log_normal(precision) - squares
                             : vec_log_normal(precision * ratio * ratio) -
                                   (vec_load(scale + lanes + i) + 1) * vec_log_normal(1 + squares));
    }
    return vec_sum(sum) / 2;
}

/* The row's m responses are m regressions that share Psi, so nu grows by m. */
VEC_INLINE double predict_spherical(const tk_student *shape, size_t q, const double *location,
                                    const double *scale, const double *cells)
{
    vec log_r = {0}, squares = {0}, seen = {0};
    for (size_t i = 0; i < shape->p; i += LANES) {
        const residual own = residual_of(shape, q, location, cells, i, 1);
        log_r += vec_log_normal(own.r);
        squares += own.r * own.e * own.e;
        seen += vec_where(own.seen, vec_all(1));
    }
    const double before = scale[tk_padded(shape->p)] / 2, after = before + vec_sum(seen) / 2;
    return vec_sum(log_r) / 2 + tk_lgamma(after) - tk_lgamma(before) + before * log(*scale) -
           after * log(*scale + vec_sum(squares));
}

VEC_INLINE void predict_with(const tk_student *shape, size_t q, const double *state,
                             const double *cells, const size_t *among, size_t count,
                             double *log_density)
{
    if (shape->covariance == TK_FULL && !isnan(cells[q]))
        predict_full(shape, q, state, cells, among, count, log_density);
    for (size_t place = 0; place < count && shape->covariance != TK_FULL; place++) {
        const double *location = state + tk_student_location_at(shape, among[place]),
                     *scale = state + tk_student_scale_at(shape, among[place]);
        if (shape->covariance == TK_SPHERICAL)
            log_density[place] += predict_spherical(shape, q, location, scale, cells);
        else
            log_density[place] += predict_diagonal(shape, q, location, scale, cells);
    }
}

VEC_INLINE void update_location(const tk_student *shape, size_t q, double *location,
                                const double *cells, size_t i, residual own, double sign)
{
    const size_t lanes = tk_padded(shape->p);
    const vec step = vec_where(own.seen, sign * own.r);
    vec gain[TK_MAX_STUDENT_PREDICTORS];
    for (size_t a = 0; a < q; a++) {
        gain[a] = vec_all(0);
        for (size_t b = 0; b < q; b++)
            gain[a] += cells[b] * vec_load(location + (q + a * q + b) * lanes + i);
    }
    for (size_t a = 0; a < q; a++) {
        double *coefficients = location + a * lanes + i;
        vec_store(coefficients, vec_fma(step * gain[a], own.e, vec_load(coefficients)));
        for (size_t b = 0; b < q; b++) {
            double *inverse = location + (q + a * q + b) * lanes + i;
            vec_store(inverse, vec_load(inverse) - step * gain[a] * gain[b]);
        }
    }
}

/* G(nu + sign), from G(nu). */
#define NEXT_RATIO(ratio, freedom, sign) (((freedom) + ((sign)-1) / 2) / (2 * (ratio)))

VEC_INLINE void update_full(size_t p, double *scale, const double *e, double r, double sign)
{
    double v[TK_MAX_FULL_RESPONSES + TK_MAX_LANES], *inverse = scale + TK_MAX_LANES;
    const double g = 1 + sign * r * whiten(p, inverse, e, v), freedom = scale[TK_FULL_FREEDOM];
    for (size_t i = 0; i < p; i += LANES) {
        const vec column = vec_load(v + i) * (-sign * r / g);
        for (size_t j = 0; j < p; j++) {
            double *entries = inverse + j * tk_padded(p) + i;
            vec_store(entries, vec_fma(column, vec_all(v[j]), vec_load(entries)));
        }
    }
    const double top = NEXT_RATIO(scale[TK_FULL_TOP_RATIO], freedom, sign);
    const double low = NEXT_RATIO(scale[TK_FULL_LOW_RATIO], freedom + 1 - (double)p, sign);
    const double ratio = sign > 0 ? top / scale[TK_FULL_LOW_RATIO] : low / scale[TK_FULL_TOP_RATIO];
    scale[TK_FULL_LEAD] += log(ratio * ratio / g) / 2;
    scale[TK_FULL_FREEDOM] += sign;
    scale[TK_FULL_TOP_RATIO] = top;
    scale[TK_FULL_LOW_RATIO] = low;
}

VEC_INLINE void update_with(const tk_student *shape, size_t q, double *state, const double *cells,
                            size_t label, double sign)
{
    const size_t lanes = tk_padded(shape->p);
    double *location = state + tk_student_location_at(shape, label);
    double *scale = state + tk_student_scale_at(shape, label);
    double e[TK_MAX_FULL_RESPONSES + TK_MAX_LANES], r = 1;
    for (size_t i = 0; i < shape->p; i += LANES) {
        const residual own = residual_of(shape, q, location, cells, i, sign);
        const vec squares = sign * own.r * own.e * own.e, rows = vec_where(own.seen, vec_all(sign));
        update_location(shape, q, location, cells, i, own, sign);
        if (shape->covariance == TK_FULL) {
            vec_store(e + i, own.e);
            r = own.r[0];
        } else if (shape->covariance == TK_SPHERICAL) {
            scale[0] += vec_sum(squares);
            scale[lanes] += vec_sum(rows);
        } else if (shape->covariance == TK_DIAGONAL) {
            const vec freedom = vec_load(scale + lanes + i),
                      ratio = vec_load(scale + 2 * lanes + i);
            vec_store(scale + i, vec_load(scale + i) + squares);
            vec_store(scale + lanes + i, freedom + rows);
            vec_store(scale + 2 * lanes + i,
                      vec_select(own.seen, NEXT_RATIO(ratio, freedom, sign), ratio));
        }
    }
    if (shape->covariance == TK_FULL && !isnan(cells[q]))
        update_full(shape->p, scale, e, r, sign);
}

/* A constant q of 1 lets the loops over the predictors vanish. */
static void predict(const tk_student *shape, const double *state, const double *cells,
                    const size_t *among, size_t count, double *log_density)
{
    if (shape->q == 1)
        predict_with(shape, 1, state, cells, among, count, log_density);
    else
        predict_with(shape, shape->q, state, cells, among, count, log_density);
}

static void update(const tk_student *shape, double *state, const double *cells, size_t label,
                   double sign)
{
    if (shape->q == 1)
        update_with(shape, 1, state, cells, label, sign);
    else
        update_with(shape, shape->q, state, cells, label, sign);
}

TK_KERNELS(tk_student_kernels) = {.predict = predict, .update = update};
