/* With Z and B the coefficients of the local and the shared effects, the joint curvature has the
 * blocks A = I + Z' W Z, one for each group, C = Z' W B and I + B' W B. Eliminating the local
 * effects leaves the Schur complement S = I + B' W B - C' A^-1 C, which is sparse (coupling.c)
 * where few groups link two shared effects (Bates et al. 2015 order them likewise). It is formed
 * column by column (Gustavson 1978) in the sum over the groups of d links^2 / 2 operations. The
 * joint mode is found by Newton's method on the shared effects, with the local ones at their own
 * modes. */
#include "effects/shared.h"

#include <string.h>

#include "base/linalg.h"
#include "base/special.h"

enum { MAX_ITERATIONS = 60 };

/* The last step in all the shared effects may gain this many times a group's tolerance. */
static const double SHARED_SLACK = 10;

tk_schur tk_schur_new(tk_integration *of, const tk_coupling *coupling, tk_arena *arena)
{
    const tk_pattern *pattern = &coupling->pattern;
    if (pattern->size == 0)
        return (tk_schur){of, .coupling = coupling};
    return (tk_schur){
        of,
        coupling,
        TK_NEW(arena, double, coupling->group_entries[of->layout->group_count]),
        TK_NEW(arena, double, (size_t)pattern->starts[pattern->size]),
        TK_NEW(arena, double, pattern->size *(coupling->is_complete ? pattern->size : 1)),
        .factor = tk_factor_new(pattern, arena)};
}

static void set_entries(tk_schur *self, size_t g)
{
    const tk_integration *of = self->of;
    const tk_group_layout *layout = of->layout;
    const tk_coupling *coupling = self->coupling;
    const size_t dim = tk_local_dim(layout, g);
    const size_t links = coupling->group_links[g + 1] - coupling->group_links[g];
    double *entries =
        memset(self->entries + coupling->group_entries[g], 0, dim * links * sizeof *entries);
    for (size_t c = layout->group_cells[g]; c < layout->group_cells[g + 1]; c++)
        for (size_t s = 0; s < layout->local_terms; s++)
            for (size_t t = layout->local_terms; t < layout->term_count; t++) {
                double *row =
                    entries + (layout->effect_of[s][c] - layout->group_effects[g]) * links;
                const double *own = of->coefficients[s], *shared = of->coefficients[t];
                const uint32_t *link_of = coupling->link_of_row[t];
                for (size_t i = layout->cell_rows[c]; i < layout->cell_rows[c + 1]; i++)
                    row[link_of[i]] += of->curvature[i] * own[i] * shared[i];
            }
    const double *root = of->inverse_roots + layout->group_blocks[g];
    for (size_t a = dim; a-- > 0;) {
        const double diagonal = root[a * dim + a];
        for (size_t link = 0; link < links; link++)
            entries[a * links + link] *= diagonal;
        for (size_t b = 0; b < a; b++)
            tk_add_scaled(entries + a * links, root[a * dim + b], entries + b * links, links);
    }
}

/* Sets column j of the values to that of I - C' A^-1 C. */
static void eliminate_column(tk_schur *self, size_t j)
{
    const tk_coupling *coupling = self->coupling;
    double *restrict column = self->column;
    column[j] = 1;
    for (size_t at = coupling->effect_links[j]; at < coupling->effect_links[j + 1]; at++) {
        const size_t g = coupling->groups_by_effect[at], link = coupling->links_by_effect[at];
        const size_t first = coupling->group_links[g], end = coupling->group_links[g + 1];
        const uint32_t *rows = coupling->link_effects + link;
        const size_t count = end - link;
        for (size_t entry = coupling->group_entries[g] + link - first;
             entry < coupling->group_entries[g + 1]; entry += end - first) {
            const double *entries = self->entries + entry, own = *entries;
            for (size_t k = 0; k < count; k++)
                column[rows[k]] -= own * entries[k];
        }
    }
    for (int at = coupling->pattern.starts[j]; at < coupling->pattern.starts[j + 1]; at++) {
        self->values[at] = column[coupling->pattern.rows[at]];
        column[coupling->pattern.rows[at]] = 0;
    }
}

/* The same for all the columns of a complete coupling. */
static bool eliminate_densely(tk_schur *self)
{
    const size_t size = self->coupling->pattern.size;
    double *matrix = memset(self->column, 0, size * size * sizeof *matrix), *values = self->values;
    if (!tk_dense_kernels_for(tk_isa_best())
             ->subtract_square(self->entries, size, self->of->layout->local_count, matrix))
        return false;
    for (size_t j = 0; j < size; values += size - j++) {
        memcpy(values, matrix + j * (size + 1), (size - j) * sizeof *values);
        values[0] += 1;
    }
    return true;
}

static size_t place_in(const tk_pattern *pattern, size_t row, size_t column)
{
    size_t low = (size_t)pattern->starts[column], high = (size_t)pattern->starts[column + 1];
    while ((size_t)pattern->rows[low] != row) {
        const size_t middle = (low + high) / 2;
        if ((size_t)pattern->rows[middle] <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Adds B' W B. */
static void add_shared_products(tk_schur *self)
{
    const tk_integration *of = self->of;
    const tk_group_layout *layout = of->layout;
    const tk_pattern *pattern = &self->coupling->pattern;
    const size_t n = layout->n, first = layout->local_count;
    const int *starts = pattern->starts;
    const double *curvature = of->curvature;
    double *restrict values = self->values;
    for (size_t s = layout->local_terms; s < layout->term_count; s++) {
        const double *own = of->coefficients[s];
        const uint32_t *effect_of = layout->effect_of[s];
        for (size_t i = 0; i < n; i++)
            values[starts[effect_of[i] - first]] += curvature[i] * own[i] * own[i];
        for (size_t t = layout->local_terms; t < s; t++)
            for (size_t i = 0; i < n; i++) {
                const size_t a = effect_of[i] - first, b = layout->effect_of[t][i] - first;
                values[place_in(pattern, tk_max_size(a, b), tk_min_size(a, b))] +=
                    (a == b ? 2 : 1) * curvature[i] * own[i] * of->coefficients[t][i];
            }
    }
}

bool tk_schur_factor(tk_schur *self)
{
    const tk_group_layout *layout = self->of->layout;
    for (size_t g = 0; g < layout->group_count; g++)
        set_entries(self, g);
    for (size_t j = 0; j < layout->shared_count && !self->coupling->is_complete; j++)
        eliminate_column(self, j);
    if (self->coupling->is_complete && !eliminate_densely(self)) {
        self->is_out_of_memory = true;
        return false;
    }
    add_shared_products(self);
    const tk_factoring outcome = tk_factor_compute(self->factor, self->values);
    self->is_out_of_memory |= outcome == TK_OUT_OF_MEMORY;
    return outcome == TK_FACTORED;
}

double tk_schur_log_diagonal(tk_schur *self)
{
    const tk_integration *of = self->of;
    const tk_group_layout *layout = of->layout;
    const tk_coupling *coupling = self->coupling;
    double *diagonal = memset(self->values, 0, layout->shared_count * sizeof *diagonal), sum = 0;
    for (size_t g = 0; g < layout->group_count; g++) {
        set_entries(self, g);
        const double *entry = self->entries + coupling->group_entries[g];
        for (size_t a = 0; a < tk_local_dim(layout, g); a++)
            for (size_t link = coupling->group_links[g]; link < coupling->group_links[g + 1];
                 link++, entry++)
                diagonal[coupling->link_effects[link]] -= *entry * *entry;
    }
    for (size_t t = layout->local_terms; t < layout->term_count; t++)
        for (size_t i = 0; i < layout->n; i++)
            diagonal[layout->effect_of[t][i] - layout->local_count] +=
                of->curvature[i] * of->coefficients[t][i] * of->coefficients[t][i];
    for (size_t j = 0; j < layout->shared_count; j++)
        sum += log1p(diagonal[j]);
    return sum;
}

void tk_shared_gradient(const tk_integration *of, const double *derivatives, const double *z,
                        double *gradient)
{
    const tk_group_layout *layout = of->layout;
    for (size_t j = 0; j < layout->shared_count; j++)
        gradient[j] = -z[layout->local_count + j];
    for (size_t t = layout->local_terms; t < layout->term_count; t++)
        for (size_t i = 0; i < layout->n; i++)
            gradient[layout->effect_of[t][i] - layout->local_count] +=
                of->coefficients[t][i] * derivatives[i];
}

void tk_schur_move(tk_schur *self, const double *change, double *z)
{
    const tk_integration *of = self->of;
    const tk_group_layout *layout = of->layout;
    const tk_coupling *coupling = self->coupling;
    for (size_t g = 0; g < layout->group_count; g++) {
        const size_t dim = tk_local_dim(layout, g), first = layout->group_effects[g];
        const double *entry = self->entries + coupling->group_entries[g];
        double *shift = of->step + first;
        for (size_t a = 0; a < dim && coupling->is_complete; a++)
            shift[a] = tk_dot(entry + a * layout->shared_count, change, layout->shared_count);
        for (size_t a = 0; a < dim && !coupling->is_complete; a++) {
            double sum = 0;
            for (size_t link = coupling->group_links[g]; link < coupling->group_links[g + 1];
                 link++)
                sum += *entry++ * change[coupling->link_effects[link]];
            shift[a] = sum;
        }
        tk_colour(of->inverse_roots + layout->group_blocks[g], dim, shift);
        tk_add_scaled(z + first, -1, shift, dim);
    }
    tk_add_scaled(z + layout->local_count, 1, change, layout->shared_count);
}

/* The joint log density with the local effects at their modes. */
static double profile(tk_integration *of, double tolerance)
{
    const tk_group_layout *layout = of->layout;
    const double *shared = of->z + layout->local_count;
    double log_joint = -tk_dot(shared, shared, layout->shared_count) / 2;
    for (size_t chunk = 0; chunk < layout->chunk_count; chunk++) {
        const tk_span span = tk_chunk(layout, chunk);
        tk_set_base(of, of->z, span.first_row, span.end_row);
        tk_local_modes(of, span, tolerance);
    }
    for (size_t g = 0; g < layout->group_count; g++)
        log_joint += of->log_joints[g];
    return log_joint;
}

double tk_joint_mode(tk_schur *self, double tolerance)
{
    tk_integration *of = self->of;
    const size_t shared = of->layout->shared_count;
    double *step = of->step + of->layout->local_count,
           *gradient = of->gradient + of->layout->local_count;
    double before = -INFINITY;
    tolerance = of->integrand->is_normal ? TK_LARGE_NEWTON_GAIN : tolerance;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        const double log_joint = profile(of, tolerance);
        if (shared == 0 || (iteration == 0 && !isfinite(log_joint)))
            return isfinite(log_joint) ? log_joint : -INFINITY;
        if (!(log_joint >= before - tolerance - TK_DENSITY_ROUNDING * fabs(before))) {
            for (size_t j = 0; j < shared; j++) {
                step[j] /= 2;
                gradient[j] = -step[j];
            }
            tk_schur_move(self, gradient, of->z);
            continue;
        }
        before = log_joint;
        tk_shared_gradient(of, of->derivative, of->z, gradient);
        if ((iteration == 0 || !of->integrand->is_normal) && !tk_schur_factor(self))
            return -INFINITY;
        tk_factor_solve(self->factor, memcpy(step, gradient, shared * sizeof *step));
        const double gain = tk_dot(gradient, step, shared) / 2;
        tk_schur_move(self, step, of->z);
        if (!(gain > SHARED_SLACK * tolerance))
            return isfinite(gain) ? log_joint + gain : -INFINITY;
    }
    return -INFINITY;
}
