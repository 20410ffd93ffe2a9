#include "study/fit/structure.h"

#include "base/special.h"
#include "model/families/parts/columns.h"
#include "study/fit/latent.h"

typedef struct subject {
    const tk_model *model;
    const tk_frame *frame;
    const tk_columns *columns;
    tk_pool *pool;
    tk_model_result *result;
    bool has_figures;
} subject;

static tokui_status add_profiles(const subject *of, tk_arena *scratch, tk_structure *self,
                                 tokui_error *err)
{
    tk_arena *arena = &of->result->arena;
    const tk_frame *frame = of->frame;
    self->profile_count = of->model->profile_count;
    self->profiles = TK_NEW(arena, tk_profile_summary, self->profile_count);
    for (size_t p = 0; self->profiles && p < self->profile_count; p++) {
        const tk_profile *own = &of->model->profiles[p];
        tk_scaling scaling = {NAN, NAN};
        if (own->column) {
            double *values = NULL;
            TK_TRY(tk_frame_incomplete(frame, own->column, scratch, &values, err));
            scaling = tk_scaling_of(values, tk_keep_observed(values, frame->n));
            tk_arena_release(scratch, values);
        }
        self->profiles[p] = (tk_profile_summary){tk_arena_strdup(arena, own->stem),
                                                 tk_arena_strdup(arena, own->index),
                                                 own->first,
                                                 own->stride,
                                                 scaling.centre,
                                                 scaling.sd};
    }
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

/* The variance of the classes' means in a column, over the column's own; NaN for other profiles. */
static double separation(const tk_model_result *result, const tk_profile_summary *profile)
{
    double sum = 0;
    for (size_t j = 0; j < result->structure->count; j++) {
        const double mean = result->parameters[profile->first + j * profile->stride].q50.value;
        sum += result->structure->classes[j].share.value *
               pow((mean - profile->centre) / profile->sd, 2);
    }
    return sum;
}

/* The numeric responses that separate the classes best, in their order; or in a regression, the
 * first response and its first numeric predictors. */
static size_t choose_columns(const subject *of, const char **names)
{
    const tk_structure *self = of->result->structure;
    const tokui_table *table = of->frame->table;
    const tk_columns *columns = of->columns;
    size_t count = 0;
    for (size_t p = 0; p < self->profile_count && count < TK_SHOWN_COLUMNS; p++) {
        const double own = separation(of->result, &self->profiles[p]);
        size_t ahead = 0;
        for (size_t other = 0; other < self->profile_count; other++)
            ahead += separation(of->result, &self->profiles[other]) > own;
        if (!isnan(own) && ahead < TK_SHOWN_COLUMNS)
            names[count++] = of->model->profiles[p].column;
    }
    if (count > 0 || columns->count == columns->responses)
        return count;
    names[count++] = of->model->response_names[0];
    for (size_t c = columns->responses; c < columns->count && count < TK_SHOWN_COLUMNS; c++)
        if (!tk_table_holds_words(table, columns->index[c]))
            names[count++] = table->columns[columns->index[c]].name;
    return count;
}

static tokui_status show_rows(const subject *of, const tk_latent_rows *found, tk_arena *scratch,
                              tk_structure *self, tokui_error *err)
{
    tk_arena *arena = &of->result->arena;
    const tk_frame *frame = of->frame;
    const size_t count = tk_min_size(frame->n, TK_SHOWN_ROWS);
    const size_t span = self->is_series ? count : frame->n;
    tk_shown_rows *shown = self->shown = TK_NEW(arena, tk_shown_rows, 1);
    if (!shown || !(shown->probabilities = TK_NEW(arena, double, self->count *count)))
        return tk_no_memory(err);
    shown->count = count;
    shown->is_thinned = count < frame->n;
    shown->column_count = choose_columns(of, shown->names);
    for (size_t c = 0; c < shown->column_count; c++) {
        double *values = NULL;
        TK_TRY(tk_frame_incomplete(frame, shown->names[c], scratch, &values, err));
        shown->names[c] = tk_arena_strdup(arena, shown->names[c]);
        for (size_t r = 0; r < count; r++)
            shown->values[c][r] = values[r * span / count];
    }
    for (size_t r = 0; r < count; r++) {
        shown->labels[r] = found->labels[r * span / count];
        for (size_t j = 0; j < self->count; j++)
            shown->probabilities[j * count + r] =
                found->means[j * found->stride + r * span / count];
    }
    return TOKUI_OK;
}

static tokui_status summarise(const subject *of, const tokui_posterior *posterior,
                              tk_arena *scratch, tokui_error *err)
{
    const tk_model *model = of->model;
    tk_arena *arena = &of->result->arena;
    tk_structure *self = TK_NEW(arena, tk_structure, 1);
    if (!self)
        return tk_no_memory(err);
    *self = (tk_structure){model->class_count + model->factor_count, model->is_series,
                           .rotation = model->rotation};
    TK_TRY(add_profiles(of, scratch, self, err));
    tk_latent_rows found = {0};
    if (model->class_count > 0) {
        TK_TRY(tk_latent_rows_of(posterior, model, of->pool, scratch, &found, err));
        self->entropy = found.entropy;
        if (!(self->classes =
                  tk_arena_copy(arena, found.classes, self->count, sizeof *self->classes)))
            return tk_no_memory(err);
    }
    of->result->structure = self;
    return self->classes && of->has_figures ? show_rows(of, &found, scratch, self, err) : TOKUI_OK;
}

tokui_status tk_summarise_structure(const tokui_posterior *posterior, bool has_figures,
                                    tk_pool *pool, tk_model_result *result, tokui_error *err)
{
    const tk_fitted *fitted = posterior->fitted;
    const subject of = {fitted->model, &fitted->store->frame, &fitted->columns, pool, result,
                        has_figures};
    if ((of.model->class_count < 2 && of.model->factor_count == 0) || posterior->sampled.beta == 0)
        return TOKUI_OK;
    tk_arena scratch = {0};
    const tokui_status status = summarise(&of, posterior, &scratch, err);
    tk_arena_free(&scratch);
    return status;
}
