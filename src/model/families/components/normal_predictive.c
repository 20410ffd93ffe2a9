/* From the sums to the state that simd/student.h predicts from and updates. In the terms of
 * wishart.c, a class predicts the u responses of a regression at x by Student's t, with
 *   nu' - u + 1 degrees of freedom,   the mean (E B) x,
 *   the scale matrix (1 + x' Lambda^-1 x) Psi' / (nu' - u + 1).
 * With a known variance v it is normal, with the variance (1 + x' Lambda^-1 x) v. A reset is
 * O((q + u)^3) for each regression of each class. */
#include <math.h>

#include "base/special.h"
#include "model/families/components/normal.h"

/* Taking a class's only row out divides by about kappa, which costs that many digits. */
static const double MIN_COLLAPSED_KAPPA = 1e-8;

void tk_normal_lay_out_predictive(tk_normal *self)
{
    const tk_student *shape = &self->shape;
    if (self->priors->kappa >= MIN_COLLAPSED_KAPPA)
        self->base.predictive_size =
            tk_student_scale_at(shape, shape->k - 1) + tk_student_scale_size(shape);
}

static double gamma_ratio(double freedom)
{
    return exp(tk_lgamma((freedom + 1) / 2) - tk_lgamma(freedom / 2));
}

static void reset_location(const tk_normal *self, const double *sums, size_t label, size_t first,
                           double *scratch, double *location)
{
    const size_t q = self->shape.q, u = tk_normal_unit(self), lanes = tk_padded(self->shape.p);
    const bool has_own_form = self->base.form_count > 1;
    const tk_part *part = tk_emission_part(&self->base, has_own_form ? first : 0, label);
    const size_t regressions = self->priors->regressions;
    const tk_regression_posterior found = tk_wishart_regression(
        part, sums, (self->shape.is_shared ? label * regressions : 0) + first % regressions,
        scratch);
    tk_cholesky_invert(found.root, q, scratch);
    for (size_t i = 0; i < u; i++) {
        for (size_t a = 0; a < q; a++)
            location[a * lanes + first + i] = found.coefficients[i * q + a];
        for (size_t entry = 0; entry < q * q; entry++)
            location[(q + entry) * lanes + first + i] = scratch[entry];
    }
}

static void reset_full_scale(const tk_normal *self, double freedom, double *scatter,
                             double *inverse, double *scale)
{
    const size_t p = self->shape.p;
    const double low = freedom + 1 - (double)p;
    double lead = tk_lgamma((freedom + 1) / 2) - tk_lgamma(low / 2);
    tk_cholesky(scatter, p);
    tk_cholesky_invert(scatter, p, inverse);
    for (size_t i = 0; i < p; i++) {
        lead -= log(scatter[i * p + i]);
        for (size_t j = 0; j < p; j++)
            scale[TK_MAX_LANES + i * tk_padded(p) + j] = inverse[i * p + j];
    }
    scale[TK_FULL_FREEDOM] = freedom;
    scale[TK_FULL_LEAD] = lead;
    scale[TK_FULL_TOP_RATIO] = gamma_ratio(freedom);
    scale[TK_FULL_LOW_RATIO] = gamma_ratio(low);
}

static void reset_scale(const tk_normal *self, const double *sums, size_t label, size_t form,
                        double *scratch, double *scale)
{
    const size_t lanes = tk_padded(self->shape.p);
    double *scatter = scratch + tk_wishart_scratch(self->priors);
    const double freedom =
        tk_wishart_scatter(tk_emission_part(&self->base, form, label), sums, scratch, scatter);
    if (self->shape.covariance == TK_FULL) {
        reset_full_scale(self, freedom, scatter, scratch, scale);
        return;
    }
    scale[form] = self->priors->is_known ? *self->priors[form].scatter : *scatter;
    scale[lanes + form] = freedom;
    scale[2 * lanes + form] = gamma_ratio(freedom);
}

void tk_normal_reset(const tk_emission *base, const double *sums, double *scratch, double *state)
{
    const tk_normal *self = (const tk_normal *)base;
    const tk_student *shape = &self->shape;
    for (size_t label = 0; label < base->k; label++) {
        for (size_t first = 0; first < shape->p; first += tk_normal_unit(self))
            reset_location(self, sums, label, first, scratch,
                           state + tk_student_location_at(shape, label));
        for (size_t form = 0; form < base->form_count && (label == 0 || !shape->is_shared); form++)
            reset_scale(self, sums, label, form, scratch,
                        state + tk_student_scale_at(shape, label));
    }
}
