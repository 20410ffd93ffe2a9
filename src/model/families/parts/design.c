#include "model/families/parts/design.h"

#include "algebra/whitening.h"
#include "model/language/graph/data.h"

void tk_design_warn(const tk_design *design, tk_arena *arena, tk_warnings *warnings)
{
    size_t count = 0, first = 0;
    for (size_t c = design->width; design->lower && c-- > 0;)
        if (design->lower[c * design->width + c] == 0) {
            first = c;
            count++;
        }
    if (count > 0)
        tk_warn(arena, warnings, "collinear_predictors",
                "'%s'%s is a linear function of the predictors before it, so it adds nothing and "
                "its coefficient is held at 0, though AIC and BIC count it. Leave it out.",
                design->names[first], count > 1 ? ", among others," : "");
}

static tokui_status read_raw(const tk_design *design, const tk_frame *frame, tk_arena *arena,
                             double **values, tokui_error *err)
{
    TK_TRY(tk_check_values(frame->n, design->width, "predictors", err));
    if (!(*values = TK_NEW(arena, double, design->width * frame->n)))
        return tk_no_memory(err);
    return design->width > 0 ? tk_data_outputs(design->graph, frame, *values, err) : TOKUI_OK;
}

/* A product that is 0 throughout is an empty cell, which the other columns determine. */
static tokui_status fit_scalings(const tk_model_matrix *matrix, tk_rescale rescale, size_t n,
                                 double *values, tk_design *design, tokui_error *err)
{
    for (size_t c = 0; c < design->width; c++) {
        double *x = values + c * n;
        const tk_scaling own =
            matrix->columns[c].is_product ? tk_scaling_of(x, n) : (tk_scaling){0, 1};
        if (own.sd == 0 && (rescale == TK_STANDARDISED || own.centre == 0))
            design->scalings[c] = (tk_scaling){own.centre, 1};
        else
            TK_TRY(tk_rescaling_of(x, n, rescale, design->names[c], &design->scalings[c], err));
        tk_scaling_apply(design->scalings[c], x, n);
    }
    return TOKUI_OK;
}

tokui_status tk_design_of(tk_formula_reader *r, const tk_model_matrix *matrix, tk_rescale rescale,
                          tk_arena *arena, tk_design *design, double **values)
{
    const size_t width = matrix->width, n = r->frame->n;
    const tk_expr **exprs = TK_NEW(r->builder.arena, const tk_expr *, width);
    tk_model_graph *graph = TK_NEW(arena, tk_model_graph, 1);
    *design = (tk_design){graph,
                          width,
                          TK_NEW(arena, const char *, width),
                          TK_NEW(arena, size_t, width),
                          TK_NEW(arena, tk_scaling, width),
                          NULL};
    for (size_t c = 0; c < width && exprs && !arena->failed; c++) {
        exprs[c] = matrix->columns[c].value;
        design->terms[c] = matrix->columns[c].term;
        design->names[c] = tk_arena_strdup(arena, matrix->columns[c].name);
    }
    r->builder.arena->failed |= arena->failed;
    if (!tk_formula_compile(r, exprs, width, arena, graph, NULL))
        return r->status;
    double *x = NULL;
    TK_TRY(read_raw(design, r->frame, r->builder.arena, &x, r->err));
    TK_TRY(fit_scalings(matrix, rescale, n, x, design, r->err));
    if (rescale != TK_AS_GIVEN && width > 1 &&
        !(design->lower = tk_whitening_factor(x, n, width, arena)))
        return tk_no_memory(r->err);
    if (values && design->lower)
        tk_whitening_apply(design->lower, width, x, n);
    if (values)
        *values = x;
    else
        tk_arena_release(r->builder.arena, x);
    return TOKUI_OK;
}

tokui_status tk_design_new(const tk_columns *columns, const tk_frame *frame, tk_rescale rescale,
                           tk_arena *arena, tk_design *design, tokui_error *err)
{
    tk_arena scratch = {0};
    tk_formula_reader r = {frame->table, frame, err, .builder.arena = &scratch,
                           .main = columns->predictors->source.text};
    const tk_model_matrix matrix = tk_model_matrix_of(&r, columns->predictors);
    const tokui_status status = tk_design_of(&r, &matrix, rescale, arena, design, NULL);
    tk_arena_free(&scratch);
    return status;
}

tokui_status tk_design_read(const tk_design *design, const tk_frame *frame, tk_arena *arena,
                            double **values, tokui_error *err)
{
    TK_TRY(read_raw(design, frame, arena, values, err));
    for (size_t c = 0; c < design->width; c++)
        tk_scaling_apply(design->scalings[c], *values + c * frame->n, frame->n);
    if (design->lower)
        tk_whitening_apply(design->lower, design->width, *values, frame->n);
    return TOKUI_OK;
}

double tk_design_unscale(const tk_design *design, double *slopes, size_t stride)
{
    double shift = 0;
    if (design->lower)
        tk_whitening_undo(design->lower, design->width, slopes, stride);
    for (size_t c = 0; c < design->width; c++) {
        slopes[c * stride] /= design->scalings[c].sd;
        shift -= slopes[c * stride] * design->scalings[c].centre;
    }
    return shift;
}
