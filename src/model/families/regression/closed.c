/* A normal regression under the default prior, as a conjugate model of its orthonormal columns Q.
 *
 * Without an intercept the prior's mean is the projection Q Q' 1 c / n of the response's mean c,
 * which is taken as part of the offset. */
#include <string.h>

#include "base/linalg.h"
#include "model/families/parts/prior_scales.h"
#include "model/families/regression/regression.h"
#include "model/language/graph/data.h"
#include "model/language/graph/tail_index.h"

typedef struct basis {
    tk_design design;
    bool has_intercept, has_offset;
    tk_model_graph offset,
        response; /* the latter's outputs are y, its log Jacobian and its outcome */
    tk_ref restore;
    double *projection; /* Q' 1 c / n, or NULL */
} basis;

bool tk_has_closed_form(const tk_regression *self, const tk_model_matrix *matrix)
{
    const tk_response_family *family = self->likelihood.family;
    bool is_plain = family->is_log_concave && family->dispersion &&
                    self->likelihood.link == TK_IDENTITY &&
                    self->likelihood.zeros == TK_NO_EXTRA_ZEROS && !self->has_dispersion_formula &&
                    !self->se.expr && self->prior_sd + self->noise_scale + self->noise_sd == 0 &&
                    self->prior_count == 0 && self->mean.bar_count == 0;
    for (size_t k = 0; k < TK_FREQUENCY; k++)
        is_plain &= !self->line.clauses[k];
    for (size_t c = 0; c < matrix->width; c++)
        is_plain &= !matrix->columns[c].curve;
    return is_plain;
}

static double restore(const tk_conjugate *self, double response)
{
    const basis *own = self->basis;
    return tk_evaluate_formula(&own->response.graph, own->restore, &response);
}

static double tail_index(const tk_conjugate *self, double sd)
{
    const basis *own = self->basis;
    return tk_normal_tail_index(&own->response.graph, own->restore, sd);
}

static void add_projection(tk_conjugate *self, size_t n)
{
    const basis *own = self->basis;
    for (size_t i = 0; own->projection && i < n; i++)
        self->offset[i] += tk_dot(self->design + i * self->m, own->projection, self->m);
}

/* `columns` are the design's, as runs of n. */
static tokui_status take_rows(tk_conjugate *self, const tk_frame *frame, const double *columns,
                              bool with_responses, tokui_error *err)
{
    const basis *own = self->basis;
    tk_arena *arena = &self->base.arena;
    const size_t n = frame->n, m = self->m, first = own->has_intercept;
    self->design = TK_NEW(arena, double, n *m);
    self->offset = own->has_offset || !own->has_intercept ? TK_NEW(arena, double, n) : NULL;
    self->y = with_responses ? TK_NEW(arena, double, 3 * n) : NULL;
    if (arena->failed)
        return tk_no_memory(err);
    self->log_jacobian = self->y && self->restore ? self->y + n : NULL;
    for (size_t i = 0; i < n; i++)
        for (size_t c = 0; c < m; c++)
            self->design[i * m + c] = c < first ? 1 : columns[(c - first) * n + i];
    if (own->has_offset)
        TK_TRY(tk_data_outputs(&own->offset, frame, self->offset, err));
    add_projection(self, n);
    return with_responses ? tk_data_outputs(&own->response, frame, self->y, err) : TOKUI_OK;
}

static tokui_status read_rows(tk_conjugate *self, const tk_frame *frame, bool with_responses,
                              tokui_error *err)
{
    double *columns = NULL;
    TK_TRY(tk_design_read(&((const basis *)self->basis)->design, frame, &self->base.arena, &columns,
                          err));
    TK_TRY(take_rows(self, frame, columns, with_responses, err));
    tk_arena_release(&self->base.arena, columns);
    return TOKUI_OK;
}

static tokui_status set_scale(tk_conjugate *self, basis *own, const double *columns,
                              const char *name, tokui_error *err)
{
    tk_arena *arena = &self->base.arena;
    const size_t n = self->base.n, m = self->m;
    double *y = tk_arena_copy(arena, self->y, n, sizeof *y), *centre = TK_NEW(arena, double, 2 * m);
    if (arena->failed)
        return tk_no_memory(err);
    if (self->offset)
        tk_add_scaled(y, -1, self->offset, n);
    TK_TRY(tk_rescaling_of(y, n, TK_STANDARDISED, name, &self->scaling, err));
    if (own->has_offset) {
        self->scaling = tk_scaling_with_offset(tk_scaling_of(self->y, n), self->scaling);
        TK_TRY(tk_scaling_check(self->scaling, name, "; give prior_sd and noise_scale", err));
    }
    tk_arena_release(arena, y);
    if (own->has_intercept)
        return TOKUI_OK;
    own->projection = centre + m;
    for (size_t c = 0; c < m; c++)
        own->projection[c] = self->scaling.centre * tk_scaling_of(columns + c * n, n).centre;
    for (size_t c = 0; c < m; c++)
        centre[c] = tk_dot(self->to_raw + c * m, own->projection, m);
    self->raw_centre = centre;
    self->scaling.centre = 0;
    add_projection(self, n);
    return TOKUI_OK;
}

static tokui_status fill(tk_conjugate *self, tk_regression *request, const tk_model_matrix *matrix)
{
    tk_formula_reader *r = &request->reader;
    tk_arena *arena = &self->base.arena;
    const size_t first = matrix->has_intercept, m = self->m = matrix->width + first;
    basis *own = TK_NEW(arena, basis, 1);
    double *columns = NULL;
    if (!(self->to_raw = TK_NEW(arena, double, m *m)) || !own)
        return tk_no_memory(r->err);
    *own = (basis){.has_intercept = matrix->has_intercept, .has_offset = matrix->offset != NULL};
    const tk_expr *y = request->likelihood.family->is_of_logs
                           ? tk_build_pattern(&r->builder, "log(_)", request->line.left)
                           : request->line.left;
    if (!tk_formula_compile(r, &y, 1, arena, &own->response, &own->restore) ||
        (own->has_offset && !tk_formula_compile(r, &matrix->offset, 1, arena, &own->offset, NULL)))
        return r->status;
    TK_TRY(tk_design_of(r, matrix, first ? TK_STANDARDISED : TK_DIVIDED, arena, &own->design,
                        &columns));
    tk_design_warn(&own->design, arena, &self->base.warnings);
    self->basis = own;
    self->predictors = &own->design;
    self->read = read_rows;
    self->restore = own->response.graph.nodes[own->restore].op == TK_OP_ARGUMENT ? NULL : restore;
    self->tail_index = tail_index;
    for (size_t c = 0; c < m; c++) {
        self->to_raw[c * m + c] = 1;
        const double shift = tk_design_unscale(&own->design, self->to_raw + first * m + c, m);
        self->to_raw[c] += shift;
        tk_name_output(&self->base, "%s",
                       c >= first       ? own->design.names[c - first]
                       : r->has_r_names ? "(Intercept)"
                                        : "intercept");
    }
    TK_TRY(take_rows(self, r->frame, columns, true, r->err));
    for (size_t i = 0; i < r->frame->n; i++)
        tk_note_outcome(&self->base, i, self->y[2 * r->frame->n + i]);
    TK_TRY(set_scale(self, own, columns, tk_scaled_name(request, matrix->offset), r->err));
    tk_arena_release(r->builder.arena, columns);
    TK_TRY(tk_conjugate_complete(self, r->frame, r->err));
    if (!tk_is_column_leaf(y))
        self->base.pilot_scale = tk_arena_strdup(arena, tk_formula_label(r, y));
    tk_conjugate_default_prior(self, tk_residual_variance(self->factor, m + 1, m, m, r->frame->n),
                               "the orthonormalised predictors");
    return TOKUI_OK;
}

tokui_status tk_closed_regression(tk_regression *self, const tk_columns *columns,
                                  const tk_model_matrix *matrix, tk_model **model)
{
    tk_conjugate *made = NULL;
    tokui_status status = tk_conjugate_start(columns, self->reader.frame, &made, self->reader.err);
    if (status == TOKUI_OK)
        status = fill(made, self, matrix);
    return made ? tk_model_finish(&made->base, status, model, self->reader.err) : status;
}
