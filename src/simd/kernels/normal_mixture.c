#include "simd/normal_mixture.h"

#include "simd/kernels/functions.h"

/* Each factor is at most TK_MAX_COMPONENTS, so this many fit in a double, across all lanes. */
enum { FACTORS = 128 / LANES };

static const double LANE[TK_MAX_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};

/* Leaves exp(term - top) for each component, and returns their sum. */
VEC_INLINE vec scaled_terms(const tk_normal_components *mixture, vec y, vec *terms, vec *top)
{
    vec largest = vec_all(-INFINITY), sum = {0};
    for (size_t j = 0; j < mixture->count; j++) {
        const vec d = y - mixture->mean[j];
        terms[j] = vec_fma(d * -mixture->curvature[j], d, vec_all(mixture->height[j]));
        largest = vec_max(largest, terms[j]);
    }
    for (size_t j = 0; j < mixture->count; j++)
        sum += terms[j] = vec_exp_inline(terms[j] - largest);
    *top = largest;
    return sum;
}

VEC_INLINE void add_moments(const tk_normal_components *mixture, vec y, vec scale, const vec *terms,
                            vec *sums)
{
    for (size_t j = 0; j < mixture->count; j++, sums += 3) {
        const vec d = y - mixture->mean[j], r = terms[j] * scale, rd = r * d;
        sums[0] += r;
        sums[1] += rd;
        sums[2] = vec_fma(rd, d, sums[2]);
    }
}

/* Where the weights are all one, a product of the sums takes one logarithm for many points. */
static double total(const tk_normal_components *mixture, const tk_weighted_points *points,
                    double *moments)
{
    const size_t count = mixture->count, n = points->n;
    vec terms[TK_MAX_COMPONENTS], sums[3 * TK_MAX_COMPONENTS], tops = {0};
    double log_products = 0;
    memset(sums, 0, 3 * count * sizeof *sums);
    for (size_t i = 0; i < n;) {
        vec product = vec_all(1);
        for (int factor = 0; factor < FACTORS && i < n; factor++, i += LANES) {
            const vec y = vec_load(points->y + i);
            vec top, weight;
            const vec sum = scaled_terms(mixture, y, terms, &top);
            if (points->weight) {
                weight = vec_load(points->weight + i);
                top += vec_log_any(sum);
            } else {
                const vec_mask real = vec_load(LANE) < vec_all((double)(n - i));
                weight = vec_select(real, vec_all(1), vec_all(0));
                product *= vec_select(real, sum, vec_all(1));
            }
            tops = vec_fma(weight, top, tops);
            if (moments)
                add_moments(mixture, y, weight / sum, terms, sums);
        }
        for (int lane = 1; lane < LANES; lane++)
            product[0] *= product[lane];
        log_products += log(product[0]);
    }
    for (size_t j = 0; moments && j < count; j++)
        for (size_t power = 0; power < 3; power++)
            moments[power * count + j] = vec_sum(sums[3 * j + power]);
    return vec_sum(tops) + log_products;
}

static void pointwise(const tk_normal_components *mixture, const double *y, size_t n,
                      double *log_density)
{
    vec terms[TK_MAX_COMPONENTS], top;
    for (size_t i = 0; i < n; i += LANES) {
        const vec sum = scaled_terms(mixture, vec_load(y + i), terms, &top);
        vec_store_some(log_density + i, n - i, top + vec_log_any(sum));
    }
}

static void label(const tk_normal_components *mixture, const double *y, const double *uniforms,
                  size_t n, double *moments)
{
    const size_t count = mixture->count;
    vec terms[TK_MAX_COMPONENTS], sums[3 * TK_MAX_COMPONENTS], top;
    memset(sums, 0, 3 * count * sizeof *sums);
    for (size_t i = 0; i < n; i += LANES) {
        const vec point = vec_load(y + i);
        vec left = scaled_terms(mixture, point, terms, &top) * vec_load(uniforms + i);
        vec_mask open = vec_load(LANE) < vec_all((double)(n - i));
        for (size_t j = 0; j < count; j++) {
            left -= terms[j];
            const vec_mask picked = j + 1 < count ? open & (left <= vec_all(0)) : open;
            terms[j] = vec_select(picked, vec_all(1), vec_all(0));
            open &= ~picked;
        }
        add_moments(mixture, point, vec_all(1), terms, sums);
    }
    for (size_t at = 0; at < 3 * count; at++)
        moments[at % 3 * count + at / 3] += vec_sum(sums[at]);
}

TK_KERNELS(tk_normal_mixture_kernels) = {.total = total, .pointwise = pointwise, .label = label};
