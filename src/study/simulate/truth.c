#include "study/simulate/truth.h"

#include <math.h>
#include <string.h>

#include "base/special.h"
#include "simd/isa.h"
#include "study/setup/candidates.h"
#include "study/setup/point.h"

enum { PLACEHOLDER_ROWS = 256 };

/* A model is built on a table, and its default prior scales to it. Without a design the truth gets
 * a placeholder, whose responses are the first of these kinds that suits it. */
typedef enum kind { STANDARD_NORMAL, ZERO_OR_ONE, ONE_OR_TWO, PROPORTION, KINDS } kind;

static tokui_status draw_responses(const tk_truth *truth, tk_random *random, tk_sample *sample,
                                   tk_model **rebound, tokui_error *err)
{
    const tk_model *model = truth->model;
    const tk_frame frame = tk_frame_whole(sample->table);
    TK_TRY(model->type->rebind(model, &frame, false, rebound, err));
    if ((*rebound)->warnings.count > 0)
        return tk_fail(err, TOKUI_EDATA, "its levels must all be in a --design table");
    void *work = model->type->work_new(*rebound, &sample->arena);
    const size_t count = frame.n * model->response_count;
    double *drawn = TK_NEW(&sample->arena, double, 2 * count);
    if (sample->arena.failed)
        return tk_no_memory(err);
    model->type->draw_responses(*rebound, work, truth->w, random, drawn, drawn + count);
    for (size_t r = 0; r < model->response_count; r++)
        TK_TRY(tokui_table_add_numbers(sample->table, model->response_names[r], drawn + r * frame.n,
                                       err));
    tk_arena_release(&sample->arena, drawn);
    return TOKUI_OK;
}

tokui_status tk_score_rows(const tk_model *model, const double *w, tk_arena *arena,
                           tk_scored *scored, tokui_error *err)
{
    void *work = model->type->work_new(model, arena);
    scored->log_density = TK_NEW(arena, double, tk_padded(model->n));
    if (arena->failed)
        return tk_no_memory(err);
    tk_density density;
    if (!model->type->pointwise(model, work, w, 0, model->n, scored->log_density) ||
        !model->type->evaluate(model, work, w, (tk_powers){0, 1}, &density, NULL))
        return tk_model_failed(model, err);
    scored->log_lik = density.log_lik;
    return TOKUI_OK;
}

static tokui_status score(const tk_truth *truth, tk_sample *sample, tk_model **rebound,
                          tokui_error *err)
{
    const tk_frame frame = tk_frame_whole(sample->table);
    TK_TRY(truth->model->type->rebind(truth->model, &frame, true, rebound, err));
    TK_TRY(tk_score_rows(*rebound, truth->w, &sample->arena, &sample->truth, err));
    if (!isfinite(sample->truth.log_lik))
        return tk_fail(err, TOKUI_ENUMERIC,
                       "it has no finite density at its own draws; give it milder parameters with "
                       "--at");
    return TOKUI_OK;
}

tokui_status tk_sample_draw(const tk_truth *truth, size_t rows, size_t n, tk_random random,
                            tk_sample *sample, tokui_error *err)
{
    tk_model *without_responses = NULL, *with_responses = NULL;
    rows = truth->inputs.are_fixed ? (rows + n - 1) / n * n : rows;
    TK_TRY(tokui_table_new("the simulated data", rows, &sample->table, err));
    TK_TRY(tk_inputs_draw(&truth->inputs, n, &random, sample->table, err));
    tokui_status status = draw_responses(truth, &random, sample, &without_responses, err);
    if (status == TOKUI_OK)
        status = score(truth, sample, &with_responses, err);
    tk_model_free(without_responses);
    tk_model_free(with_responses);
    return tk_blame_candidate("the truth", status, err);
}

void tk_sample_free(tk_sample *sample)
{
    tokui_table_free(sample->table);
    tk_arena_free(&sample->arena);
    *sample = (tk_sample){0};
}

static double placeholder_value(kind of, tk_random *random)
{
    const double u = tk_random_uniform(random);
    return of == STANDARD_NORMAL ? tk_normal_quantile(u)
           : of == PROPORTION    ? u
                                 : (u < 0.5) + (of == ONE_OR_TWO);
}

/* Sets `invented` if the design did not have every response. */
static tokui_status make_placeholder(const tk_inputs *inputs, kind of, tk_sample *placeholder,
                                     bool *invented, tokui_error *err)
{
    const size_t n = inputs->design ? inputs->design->rows : PLACEHOLDER_ROWS;
    tk_random random = tk_random_seed(0);
    TK_TRY(tokui_table_new(inputs->design ? inputs->design->name : "the simulated data", n,
                           &placeholder->table, err));
    TK_TRY(tk_inputs_draw(inputs, 0, &random, placeholder->table, err));
    double *values = TK_NEW(&placeholder->arena, double, n);
    if (!values)
        return tk_no_memory(err);
    for (size_t v = 0; v < inputs->count; v++) {
        if (!inputs->variables[v].is_response || inputs->variables[v].column != SIZE_MAX)
            continue;
        for (size_t i = 0; i < n; i++)
            values[i] = placeholder_value(of, &random);
        TK_TRY(tokui_table_add_numbers(placeholder->table, inputs->variables[v].name, values, err));
        *invented = true;
    }
    return TOKUI_OK;
}

static tokui_status build_on(const tk_subjects *subjects, const tokui_table *table, tk_arena *arena,
                             tk_truth *truth, tokui_error *err)
{
    TK_TRY(tk_subjects_bind(&(tk_subjects){1, subjects->items}, table, arena, err));
    TK_TRY(tk_blame_candidate("the truth",
                              tk_subject_build(subjects->items, table, &truth->model, err), err));
    const tk_model_type *type = truth->model->type;
    if (!type->rebind || !type->draw_responses)
        return tk_fail(err, TOKUI_EINVAL, "the truth cannot draw new responses");
    if (truth->model->is_censored)
        return tk_fail(err, TOKUI_EINVAL, "the truth does not say how rows come to be censored");
    truth->w = TK_NEW(arena, double, truth->model->dim);
    return truth->w ? TOKUI_OK : tk_no_memory(err);
}

/* A trial sample shows whether the model can read back what it draws. */
static tokui_status try_kind(const char *at, const tk_subjects *subjects, kind of, tk_random random,
                             tk_arena *arena, tk_truth *truth, bool *invented, tokui_error *err)
{
    tk_sample placeholder = {0}, trial = {0};
    tokui_status status = make_placeholder(&truth->inputs, of, &placeholder, invented, err);
    if (status == TOKUI_OK)
        status = build_on(subjects, placeholder.table, arena, truth, err);
    if (status == TOKUI_OK)
        status = tk_point_at(truth->model, at, &random, truth->w, err);
    if (status == TOKUI_OK)
        status = tk_sample_draw(truth, PLACEHOLDER_ROWS, PLACEHOLDER_ROWS, random, &trial, err);
    if (status == TOKUI_OK)
        status = tk_subjects_bind(subjects, trial.table, arena, err);
    tk_sample_free(&placeholder);
    tk_sample_free(&trial);
    return status;
}

tokui_status tk_truth_make(const tokui_experiment *experiment, const tk_subjects *subjects,
                           const tk_random *stream, tk_arena *arena, tk_truth *truth,
                           tokui_error *err)
{
    TK_TRY(tk_inputs_gather(experiment, subjects, arena, &truth->inputs, err));
    truth->inputs.fixed_stream = tk_random_child(stream, 0);
    tokui_error kept = {0}, latest = {0};
    bool invented = false, was_built = false;
    for (kind of = 0; of == 0 || (invented && of < KINDS); of++) {
        if (try_kind(experiment->at, subjects, of, *stream, arena, truth, &invented, &latest) ==
            TOKUI_OK)
            return TOKUI_OK;
        /* The first attempt that gave a model says the most. */
        if (of == 0 || (truth->model && !was_built))
            kept = latest;
        if (latest.status == TOKUI_ENOMEM)
            return tk_no_memory(err);
        was_built |= truth->model != NULL;
        tk_model_free(truth->model);
        truth->model = NULL;
    }
    return tk_fail(err, kept.status, "%s", kept.message);
}
