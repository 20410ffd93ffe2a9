/* A reference: a normalised density close to a posterior, which can be drawn from exactly.
 *
 * The point is first standardised, x = L^-1 (w - centre), with L lower triangular or diagonal. Then
 * each x_j in some order has a location and a scale that follow a few earlier ones, its parents:
 *   r_j = (x_j - a_0 - sum a_k x_k) / exp(c_0 + sum c_k h(x_k))
 *   z_j = sinh(delta_j asinh(r_j) - epsilon_j)
 * and z is standard normal. With no parents that is a diagonal or a dense normal; the a_k give
 * arrow and block shapes, the c_k funnels, and the last step skew and tails. h is bounded. */
#ifndef TK_SAMPLE_REFERENCE_REFERENCE_H
#define TK_SAMPLE_REFERENCE_REFERENCE_H

#include "base/random.h"
#include "sample/optimize/mode.h"
#include "simd/sinh_arcsinh.h"

typedef struct tk_reference_term {
    size_t parent;
    double coefficient;
} tk_reference_term;

typedef struct tk_conditional {
    size_t coordinate;
    double location, log_scale; /* a_0 and c_0 */
    double delta, epsilon;
    size_t location_terms, scale_terms;
    tk_reference_term *terms; /* those of the location first */
} tk_conditional;

/* A further standardisation, for parameters that set the others' spread. With y = Q x, the first
 * `scales` elements of y become y_k - offset_k, and the others y_j / exp(sum_k slope_jk h(y_k)). */
enum { TK_MAX_FUNNEL_DIM = 64 };
typedef struct tk_funnel {
    size_t scales;    /* 0 where there is none */
    double *rotation; /* the orthogonal Q, by rows */
    double *offsets, *slopes;
} tk_funnel;

typedef struct tk_reference {
    size_t dim;
    double *centre;
    double *lower, *diagonal; /* L by rows, or NULL; and its diagonal */
    tk_funnel funnel;
    tk_conditional *conditionals; /* parents first; NULL where z is x */

    /* With this probability Student's t takes the normal's place, which bounds the importance
     * ratios of a target whose tails fall at least exponentially: half the time as z, and half as
     * L^-1 (w - centre), since a fitted shape may cut off a tail. It must be 0 for gradients. */
    double wide_share;
} tk_reference;

#define TK_WIDE_SHARE 0.08

/* The normal distribution of a mode's curvature. Check the arena. */
tk_reference tk_reference_at(const tk_mode *mode, tk_arena *arena);

/* One thread's scratch space. */
typedef struct tk_reference_work {
    const tk_sinh_arcsinh_kernels *kernels;
    double *x, *inverse_scale;
    tk_sinh_arcsinh map;
    double log_constant;
    double squares;      /* |z|^2 of the last density */
    double normal_ratio; /* what that density would be with no wide part, over what it is */
} tk_reference_work;

/* Both leave their failure in the arena. */
tk_sinh_arcsinh tk_sinh_arcsinh_new(size_t count, tk_arena *arena);
tk_reference_work tk_reference_work_new(const tk_reference *reference, tk_arena *arena);

/* Sets x, with any funnel undone. */
void tk_reference_standardise(const tk_reference *reference, const double *w, double *x);
void tk_reference_draw(const tk_reference *reference, tk_reference_work *work, tk_random *random,
                       double *w);

/* `gradient` may be NULL. O(dim + terms), and O(dim^2) with a triangular L. */
double tk_reference_log_density(const tk_reference *reference, tk_reference_work *work,
                                const double *w, double *gradient);

/* The z of the last density's point, and the point of a z. */
static inline const double *tk_reference_normal(const tk_reference *reference,
                                                const tk_reference_work *work)
{
    return reference->conditionals ? work->map.z : work->x;
}
void tk_reference_point(const tk_reference *reference, tk_reference_work *work, const double *z,
                        double *w);

/* Turns a gradient in w at the last density's point, which it destroys, into that in z. The
 * reference must have no funnel. */
void tk_reference_pull_back(const tk_reference *reference, const tk_reference_work *work,
                            double *in_w, double *in_z);

/* h, which is about x near 0. */
double tk_scale_feature(double x);

#endif
