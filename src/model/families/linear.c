#include "model/families/linear.h"

#include "model/families/conjugate.h"
#include "model/families/parts/design.h"
#include "model/families/parts/pilot.h"

static tokui_status design_of(const tk_conjugate *self, const tk_frame *frame, tk_arena *arena,
                              double **matrix, tokui_error *err)
{
    double *columns = NULL;
    TK_TRY(tk_design_read(self->basis, frame, arena, &columns, err));
    if (!(*matrix = TK_NEW(arena, double, frame->n * self->m)))
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++)
        for (size_t c = 0; c < self->m; c++)
            (*matrix)[i * self->m + c] = c == 0 ? 1 : columns[(c - 1) * frame->n + i];
    tk_arena_release(arena, columns);
    return TOKUI_OK;
}

static tokui_status fill(tk_conjugate *self, const tk_columns *columns, const tk_frame *frame,
                         tokui_error *err)
{
    tk_arena *arena = &self->base.arena;
    tk_design *design = TK_NEW(arena, tk_design, 1);
    if (!design)
        return tk_no_memory(err);
    TK_TRY(tk_rescaling_of(self->y, frame->n, TK_STANDARDISED, self->base.response_names[0],
                           &self->scaling, err));
    TK_TRY(tk_design_new(columns, frame, TK_STANDARDISED, arena, design, err));
    tk_design_warn(design, &self->base.arena, &self->base.warnings);
    const size_t m = self->m = design->width + 1;
    self->basis = design;
    self->design_of = design_of;
    if (!(self->to_raw = TK_NEW(arena, double, m *m)))
        return tk_no_memory(err);
    for (size_t c = 0; c < m; c++) {
        self->to_raw[c * m + c] = 1;
        self->to_raw[c] += tk_design_unscale(design, self->to_raw + m + c, m);
        tk_name_output(&self->base, "%s", c == 0 ? "intercept" : design->names[c - 1]);
    }
    TK_TRY(tk_conjugate_complete(self, frame, err));
    tk_conjugate_default_prior(self, tk_pilot_variance(self->factor, m + 1, m, m, frame->n),
                               "the orthonormalised predictors");
    return TOKUI_OK;
}

tokui_status tk_conjugate_linear_build(const tk_columns *columns, const tk_frame *frame,
                                       tk_model **model, tokui_error *err)
{
    tk_conjugate *self = NULL;
    tokui_status status = tk_conjugate_start(columns, frame, &self, err);
    if (status == TOKUI_OK)
        status = fill(self, columns, frame, err);
    return self ? tk_model_finish(&self->base, status, model, err) : status;
}
