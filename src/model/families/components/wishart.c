/* y ~ N(B x, P^-1), P ~ Wishart(nu, Psi^-1), and B ~ N(B0, P^-1 (x) I / kappa), where B0 holds the
 * intercepts' means (Gelman et al. 2013, 3.6 and 14.8). Add the prior's pseudo-rows to each
 * regression's sums to get G = (Lambda, Gxy; Gyx, Gyy). After N rows in all,
 *   E B = Gyx Lambda^-1,   Psi' = Psi + sum (Gyy - Gyx Lambda^-1 Gxy),   nu' = nu + N,
 *   M = pi^(-N u / 2) prod (kappa^q / |Lambda|)^(u / 2) x Z(nu', Psi') / Z(nu, Psi),
 * where Z(nu, Psi) = Gamma_u(nu / 2) |Psi|^(-nu / 2). With C = (-B, I), a row's log density is
 * log |L| - u log(2 pi) / 2 - v' C' P C v / 2. Each function is O((q + u)^3) a regression. */
#include "model/families/components/wishart.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "model/model.h"

/* Scratch space holds a regression's G and posterior, and then three squares of side u. */
static size_t regression_scratch(const tk_wishart_prior *prior)
{
    const size_t side = prior->q + prior->u;
    return 2 * side * side + side;
}

size_t tk_wishart_scratch(const tk_wishart_prior *prior)
{
    return regression_scratch(prior) + 3 * prior->u * prior->u;
}

static double *square_of(const tk_wishart_prior *prior, double *scratch, size_t index)
{
    return scratch + regression_scratch(prior) + index * prior->u * prior->u;
}

static size_t count_of(const tk_part *part)
{
    return part->runs * ((const tk_wishart_prior *)part->prior)->regressions;
}

static size_t statistics_at(const tk_part *part, size_t index)
{
    const tk_wishart_prior *prior = part->prior;
    if (prior->regressions == 1)
        return part->first + index * part->stride;
    return part->first + index / prior->regressions * part->stride +
           index % prior->regressions * tk_triangle(prior->q + prior->u);
}

static const double *means_of(const tk_wishart_prior *prior, size_t index)
{
    return prior->regressions == 1 ? prior->means
                                   : prior->means + index % prior->regressions * prior->u;
}

static double log_diagonal(const double *lower, size_t side)
{
    double sum = 0;
    for (size_t i = 0; i < side; i++)
        sum += log(lower[i * side + i]);
    return sum;
}

/* log Z, less its constant power of pi. It overwrites Psi with its factor. */
static double log_z(double freedom, double *scatter, size_t u)
{
    double sum = tk_cholesky(scatter, u) ? -freedom * log_diagonal(scatter, u) : NAN;
    for (size_t i = 0; i < u; i++)
        sum += tk_lgamma((freedom - (double)i) / 2);
    return sum;
}

void tk_wishart_complete(tk_wishart_prior *prior, double *scratch)
{
    const size_t u = prior->u;
    memcpy(scratch, prior->scatter, u * u * sizeof *scratch);
    prior->log_normaliser = prior->is_known ? 0 : -log_z(prior->freedom, scratch, u);
}

/* G as a whole square, with `power` times the prior's pseudo-rows. */
static void gram_of(const tk_part *part, const double *sums, size_t index, double power, double *g)
{
    const tk_wishart_prior *prior = part->prior;
    const size_t q = prior->q, side = q + prior->u;
    const double *own = sums + statistics_at(part, index), *mean = means_of(prior, index);
    const double kappa = power * prior->kappa;
    for (size_t i = 0; i < side; i++)
        for (size_t j = 0; j <= i; j++) {
            const double pseudo = i < q    ? i == j
                                  : j == 0 ? mean[i - q]
                                  : j >= q ? mean[i - q] * mean[j - q]
                                           : 0;
            g[i * side + j] = g[j * side + i] = *own++ + kappa * pseudo;
        }
}

/* Leaves G at the start of the scratch space. */
tk_regression_posterior tk_wishart_regression(const tk_part *part, const double *sums, size_t index,
                                              double *scratch)
{
    const tk_wishart_prior *prior = part->prior;
    const size_t q = prior->q, side = q + prior->u;
    double *g = scratch, *root = g + side * side, *coefficients = root + q * q;
    gram_of(part, sums, index, 1, g);
    for (size_t i = 0; i < side; i++)
        for (size_t a = 0; a < q; a++)
            root[i * q + a] = g[i * side + a];
    tk_cholesky(root, q);
    for (size_t i = 0; i < prior->u; i++)
        if (q == 1)
            coefficients[i] /= g[0];
        else
            tk_cholesky_solve(root, q, coefficients + i * q);
    return (tk_regression_posterior){root, coefficients};
}

/* Also sets the sum of log |Lambda| / 2. A known variance is no part of the scatter. */
static double scatter_of(const tk_part *part, const double *sums, double *scratch, double *scatter,
                         double *log_roots)
{
    const tk_wishart_prior *prior = part->prior;
    const size_t q = prior->q, u = prior->u, side = q + u;
    double rows = 0;
    for (size_t entry = 0; entry < u * u; entry++)
        scatter[entry] = prior->is_known ? 0 : prior->scatter[entry];
    for (size_t index = 0; index < count_of(part); index++) {
        const tk_regression_posterior found = tk_wishart_regression(part, sums, index, scratch);
        rows += sums[statistics_at(part, index)];
        if (log_roots)
            *log_roots += log_diagonal(found.root, q);
        for (size_t i = 0; i < u; i++) {
            const double *row = scratch + (q + i) * side;
            for (size_t j = 0; j <= i; j++)
                scatter[i * u + j] += row[q + j] - tk_dot(row, found.coefficients + j * q, q);
        }
    }
    return rows;
}

double tk_wishart_scatter(const tk_part *part, const double *sums, double *scratch, double *scatter)
{
    return ((const tk_wishart_prior *)part->prior)->freedom +
           scatter_of(part, sums, scratch, scatter, NULL);
}

static double log_marginal(const tk_part *part, const double *sums, double *scratch)
{
    const tk_wishart_prior *prior = part->prior;
    const double u = (double)prior->u;
    double *scatter = square_of(prior, scratch, 0), log_roots = 0;
    const double rows = scatter_of(part, sums, scratch, scatter, &log_roots);
    const double of_coefficients =
        u * ((double)(count_of(part) * prior->q) * log(prior->kappa) / 2 - log_roots);
    if (prior->is_known)
        return of_coefficients -
               (rows * (TK_LOG_2PI + log(*prior->scatter)) + *scatter / *prior->scatter) / 2;
    return of_coefficients - rows * u * (TK_LOG_2PI - M_LN2) / 2 + prior->log_normaliser +
           log_z(prior->freedom + rows, scatter, prior->u);
}

/* Sets one regression's theta from B and the whole square P. `weighted` has room for B. */
static void set_theta(const tk_wishart_prior *prior, const double *b, const double *precision,
                      double log_root, double *weighted, double *theta)
{
    const size_t q = prior->q, u = prior->u;
    for (size_t i = 0; i < u; i++) {
        double *row = theta + tk_triangle(q + i);
        for (size_t a = 0; a < q; a++) {
            double sum = 0;
            for (size_t j = 0; j < u; j++)
                sum += precision[i * u + j] * b[j * q + a];
            row[a] = weighted[i * q + a] = sum;
        }
        for (size_t j = 0; j < i; j++)
            row[q + j] = -precision[i * u + j];
        row[q + i] = -precision[i * u + i] / 2;
    }
    for (size_t a = 0; a < q; a++)
        for (size_t c = 0; c <= a; c++) {
            double sum = 0;
            for (size_t i = 0; i < u; i++)
                sum += b[i * q + a] * weighted[i * q + c];
            theta[tk_triangle(a) + c] = a == c ? -sum / 2 : -sum;
        }
    theta[0] += log_root - (double)u * TK_LOG_2PI / 2;
}

/* The sum over the regressions of |L' (B - B0)|^2. */
static double coefficient_squares(const tk_part *part, const double *w, const tk_natural *at)
{
    const tk_wishart_prior *prior = part->prior;
    const size_t q = prior->q, u = prior->u;
    const double *lower = at->kept + part->kept_at;
    double squares = 0, *turned = at->scratch;
    for (size_t index = 0; index < count_of(part); index++)
        for (size_t a = 0; a < q; a++) {
            const double *b = w + part->at + index * u * q + a, *mean = means_of(prior, index);
            for (size_t i = 0; i < u; i++) {
                turned[i] = 0;
                tk_add_scaled(turned, b[i * q] - (a == 0 ? mean[i] : 0), lower + tk_triangle(i),
                              i + 1);
            }
            squares += tk_dot(turned, turned, u);
        }
    return squares;
}

/* The density of L's coordinates is Bartlett's (1933): L_ii has the power nu - i. */
static double expand(const tk_part *part, const double *w, const tk_natural *at)
{
    const tk_wishart_prior *prior = part->prior;
    const size_t q = prior->q, u = prior->u, count = count_of(part);
    const double *factor = w + part->at + count * u * q, size = (double)u;
    double *lower = at->kept + part->kept_at, *precision = square_of(prior, at->scratch, 0);
    double log_root = 0, log_prior = 0;
    if (prior->is_known) {
        *precision = 1 / *prior->scatter;
        *lower = sqrt(*precision);
        log_root = log(*lower);
    } else {
        log_prior = prior->log_normaliser + size * M_LN2 * (1 - prior->freedom / 2) -
                    size * (size - 1) * (TK_LOG_2PI - M_LN2) / 4;
    }
    for (size_t i = 0; i < u && !prior->is_known; factor += ++i) {
        double *row = lower + tk_triangle(i);
        for (size_t j = 0; j < i; j++)
            row[j] = factor[j];
        row[i] = exp(factor[i]);
        log_root += factor[i];
        log_prior += (prior->freedom - (double)i) * factor[i];
        for (size_t j = 0; j <= i; j++) {
            const double entry = tk_dot(row, lower + tk_triangle(j), j + 1);
            precision[i * u + j] = precision[j * u + i] = entry;
            log_prior -= prior->scatter[i * u + j] * (j < i ? entry : entry / 2);
        }
    }
    for (size_t index = 0; index < count; index++)
        set_theta(prior, w + part->at + index * u * q, precision, log_root, at->scratch,
                  at->theta + statistics_at(part, index));
    return log_prior - prior->kappa * coefficient_squares(part, w, at) / 2 +
           (double)(count * q) * (log_root + size * (log(prior->kappa) - TK_LOG_2PI) / 2);
}

void tk_wishart_factor(const tk_part *part, const tk_natural *at, double *lower)
{
    const size_t u = ((const tk_wishart_prior *)part->prior)->u;
    for (size_t i = 0; i < u; i++)
        for (size_t j = 0; j < u; j++)
            lower[i * u + j] = j <= i ? at->kept[part->kept_at + tk_triangle(i) + j] : 0;
}

/* With T = Gyx - B Lambda, adds C G C' to the scatter, and sets B's gradient to P T. */
static void regression_gradient(const tk_wishart_prior *prior, const double *b, const double *theta,
                                double *g, double *scatter, double *gradient)
{
    const size_t q = prior->q, u = prior->u, side = q + u;
    double *t = g + side * side;
    for (size_t i = 0; i < u; i++) {
        const double *row = g + (q + i) * side;
        for (size_t a = 0; a < q; a++) {
            t[i * q + a] = row[a] - tk_dot(b + i * q, g + a * side, q);
            gradient[i * q + a] = 0;
        }
        for (size_t j = 0; j <= i; j++)
            scatter[i * u + j] += row[q + j] - tk_dot(b + i * q, g + (q + j) * side, q) -
                                  tk_dot(t + i * q, b + j * q, q);
    }
    for (size_t i = 0; i < u; i++)
        for (size_t j = 0; j <= i; j++) {
            const double half_of_pair = -theta[tk_triangle(q + i) + q + j];
            for (size_t a = 0; a < q; a++) {
                gradient[i * q + a] += half_of_pair * t[j * q + a];
                gradient[j * q + a] += half_of_pair * t[i * q + a];
            }
        }
}

static void gradient_of(const tk_part *part, const double *w, const tk_natural *at,
                        const double *sums, double prior_power, double *gradient)
{
    const tk_wishart_prior *prior = part->prior;
    const size_t u = prior->u, each = u * prior->q, count = count_of(part);
    const double *lower = at->kept + part->kept_at;
    double *scatter = square_of(prior, at->scratch, 0);
    double power = prior_power * (prior->freedom + (double)(count * prior->q));
    for (size_t entry = 0; entry < u * u; entry++)
        scatter[entry] = prior_power * prior->scatter[entry];
    for (size_t index = 0; index < count; index++) {
        const size_t first = statistics_at(part, index), own = part->at + index * each;
        gram_of(part, sums, index, prior_power, at->scratch);
        regression_gradient(prior, w + own, at->theta + first, at->scratch, scatter,
                            gradient + own);
        power += sums[first];
    }
    for (size_t i = 0; i < u && !prior->is_known; i++) {
        double *row = gradient + part->at + count * each + tk_triangle(i);
        memset(row, 0, (i + 1) * sizeof *row);
        for (size_t m = 0; m < u; m++)
            tk_add_scaled(row, -scatter[m < i ? i * u + m : m * u + i], lower + tk_triangle(m),
                          tk_min_size(m, i) + 1);
        row[i] = row[i] * lower[tk_triangle(i) + i] + power - prior_power * (double)i;
    }
}

/* L = R^-1 A for Psi' = R' R, with R lower triangular and A Bartlett's triangle. R is the Cholesky
 * factor of Psi' with its rows and columns reversed, read backwards. */
static void draw_factor(const tk_part *part, const double *sums, double *scratch, tk_random *random,
                        double *lower, double *w)
{
    const tk_wishart_prior *prior = part->prior;
    const size_t u = prior->u, last = u * u - 1;
    double *scatter = square_of(prior, scratch, 1), *reversed = square_of(prior, scratch, 2);
    const double freedom = tk_wishart_scatter(part, sums, scratch, scatter);
    for (size_t i = 0; i < u; i++)
        for (size_t j = 0; j <= i; j++)
            reversed[last - (j * u + i)] = scatter[i * u + j];
    tk_cholesky(reversed, u);
    for (size_t i = 0; i < u; i++) {
        double *row = lower + i * u;
        const double pivot = reversed[last - (i * u + i)];
        for (size_t j = 0; j < i; j++)
            row[j] = tk_random_normal(random);
        for (size_t m = 0; m < i; m++)
            tk_add_scaled(row, -reversed[last - (m * u + i)], lower + m * u, m + 1);
        for (size_t j = 0; j < i; j++)
            *w++ = row[j] /= pivot;
        *w = (M_LN2 + tk_random_log_gamma(random, (freedom - (double)i) / 2)) / 2 - log(pivot);
        row[i] = exp(*w++);
    }
}

static void draw(const tk_part *part, const double *sums, double *scratch, tk_random *random,
                 double *w)
{
    const tk_wishart_prior *prior = part->prior;
    const size_t q = prior->q, u = prior->u, count = count_of(part);
    double *lower = square_of(prior, scratch, 0), *column = square_of(prior, scratch, 1);
    if (prior->is_known)
        *lower = 1 / sqrt(*prior->scatter);
    else
        draw_factor(part, sums, scratch, random, lower, w + part->at + count * u * q);
    for (size_t index = 0; index < count; index++) {
        const tk_regression_posterior found = tk_wishart_regression(part, sums, index, scratch);
        double *b = w + part->at + index * u * q;
        for (size_t a = 0; a < q; a++) {
            for (size_t i = 0; i < u; i++)
                column[i] = tk_random_normal(random);
            tk_solve_lower_transposed(lower, u, column);
            for (size_t i = 0; i < u; i++)
                b[i * q + a] = column[i];
        }
        for (size_t i = 0; i < u; i++)
            tk_solve_lower_transposed(found.root, q, b + i * q);
        tk_add_scaled(b, 1, found.coefficients, u * q);
    }
}

/* E P = nu' Psi'^-1, E log |P| = sum digamma((nu' - i) / 2) + u log 2 - log |Psi'|, and the spread
 * of B adds u Lambda^-1 to B' P B. */
static void mean_theta(const tk_part *part, const double *sums, double *scratch, double *theta)
{
    const tk_wishart_prior *prior = part->prior;
    const size_t q = prior->q, u = prior->u;
    double *precision = square_of(prior, scratch, 0), *scatter = square_of(prior, scratch, 1);
    double log_root = -log(*prior->scatter) / 2;
    *precision = 1 / *prior->scatter;
    if (!prior->is_known) {
        const double freedom = tk_wishart_scatter(part, sums, scratch, scatter);
        log_root = tk_cholesky(scatter, u) ? -log_diagonal(scatter, u) : NAN;
        tk_cholesky_invert(scatter, u, precision);
        for (size_t i = 0; i < u; i++)
            log_root += (tk_digamma((freedom - (double)i) / 2) + M_LN2) / 2;
        for (size_t entry = 0; entry < u * u; entry++)
            precision[entry] *= freedom;
    }
    for (size_t index = 0; index < count_of(part); index++) {
        const tk_regression_posterior found = tk_wishart_regression(part, sums, index, scratch);
        double *own = theta + statistics_at(part, index);
        set_theta(prior, found.coefficients, precision, log_root, scratch, own);
        tk_cholesky_invert(found.root, q, scratch);
        for (size_t a = 0; a < q; a++)
            for (size_t c = 0; c <= a; c++)
                own[tk_triangle(a) + c] -= (double)u * scratch[a * q + c] / (a == c ? 2 : 1);
    }
}

static double widen_prior(const tk_part *part, const double *w, const tk_natural *at, double factor)
{
    const tk_wishart_prior *prior = part->prior;
    return tk_widen_normal(count_of(part) * prior->u * prior->q,
                           prior->kappa * coefficient_squares(part, w, at), factor);
}

const tk_part_type tk_wishart_part = {expand, gradient_of, log_marginal,
                                      draw,   mean_theta,  widen_prior};
