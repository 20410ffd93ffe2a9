#include "model/language/model.h"

#include "model/assembly.h"
#include "model/language/engine/plan.h"
#include "model/language/engine/program.h"
#include "model/language/graph/data.h"
#include "model/language/graph/draw.h"
#include "model/language/new_levels.h"
#include "model/language/normalisation.h"
#include "model/language/residuals.h"
#include "model/language/simulation.h"
#include "model/language/widening.h"

/* What does not depend on the rows. A rebound model borrows it. */
typedef struct compiled {
    tk_model_graph graph;
    tk_engine_plan plan;
    tk_simulation simulation;
    tk_residuals residuals;
    tk_widening widening;
    const tk_effects *effects;
    const tk_model_graph *non_centred; /* or NULL */
} compiled;

/* Of a graph that is compiled a second time. */
enum { MAX_NON_CENTRED_NODES = TK_MAX_NODES / 4 };

enum { OUTPUTS, DENSITY, GRADIENT, PRIOR_GRADIENT, POINTWISE, PROGRAMS };

typedef struct language_model {
    tk_model base;
    tk_model_type type;
    const compiled *code;
    const double **inputs;
    size_t program_count; /* only the outputs, without responses */
    tk_program programs[PROGRAMS];
    size_t noise;
    double min_noise;
} language_model;

typedef struct workspace {
    double *memory[PROGRAMS];
    tk_simulation_work simulation;
} workspace;

static void *work_new(const tk_model *model, tk_arena *arena)
{
    const language_model *self = (const language_model *)model;
    workspace *work = TK_NEW(arena, workspace, 1);
    if (!work)
        return NULL;
    for (size_t p = 0; p < self->program_count; p++)
        work->memory[p] = tk_program_memory(&self->programs[p], arena);
    work->simulation = tk_simulation_work_make(&self->code->simulation, arena);
    return arena->failed ? NULL : work;
}

static bool evaluate(const tk_model *model, void *work, const double *w, tk_powers powers,
                     tk_density *density, double *gradient)
{
    /* A power of 0 must silence the likelihood even where its gradient is infinite. */
    const size_t which = !gradient ? DENSITY : powers.likelihood == 0 ? PRIOR_GRADIENT : GRADIENT;
    const tk_program *program = &((const language_model *)model)->programs[which];
    double *memory = ((workspace *)work)->memory[which];
    const uint32_t *slots = program->root_slots;
    tk_program_run(program, memory, w, powers);
    *density = (tk_density){memory[slots[0]], memory[slots[1]]};
    for (size_t i = 0; gradient && i < model->dim; i++)
        gradient[i] = memory[slots[2 + i]];
    return true;
}

static bool pointwise(const tk_model *model, void *work, const double *w, size_t first,
                      size_t count, double *log_lik)
{
    tk_program_run_rows(&((const language_model *)model)->programs[POINTWISE],
                        ((workspace *)work)->memory[POINTWISE], w,
                        &(tk_row_range){first, count, NULL, &log_lik});
    return true;
}

static void outputs(const tk_model *model, void *work, const double *w, double *values)
{
    const tk_program *program = &((const language_model *)model)->programs[OUTPUTS];
    double *memory = ((workspace *)work)->memory[OUTPUTS];
    tk_program_run(program, memory, w, (tk_powers){0});
    for (size_t i = 0; i < model->output_count; i++)
        values[i] = memory[program->root_slots[i]];
}

static void draw_prior(const tk_model *model, void *work, tk_random *random, double *w)
{
    tk_simulate_prior(&((const language_model *)model)->code->simulation,
                      &((workspace *)work)->simulation, random, w);
}

static void move_to_row(const tk_model *model, void *work, size_t row, tk_random *random, double *w)
{
    const language_model *self = (const language_model *)model;
    tk_residuals_solve(&self->code->residuals, self->inputs, row,
                       ((workspace *)work)->simulation.values, random, w);
}

static double widen_prior(const tk_model *model, void *work, const double *w, double factor)
{
    const tk_simulation_work *own = &((workspace *)work)->simulation;
    return tk_widening_ratio(&((const language_model *)model)->code->widening, w, factor,
                             own->values, own->point);
}

static tk_estimate log_prior_mass(const tk_model *model, void *work, tk_random *random)
{
    return tk_simulate_prior_mass(&((const language_model *)model)->code->simulation,
                                  &((workspace *)work)->simulation, random);
}

static void draw_responses(const tk_model *model, void *work, const double *w, tk_random *random,
                           double *responses, double *means)
{
    const language_model *self = (const language_model *)model;
    tk_simulate_responses(&self->code->simulation, &((workspace *)work)->simulation, self->inputs,
                          model->n, w, random, responses, means);
}

static void lower_to_tail_indices(const tk_model *model, void *work, const double *w,
                                  double *indices)
{
    const language_model *self = (const language_model *)model;
    tk_lower_to_tail_indices(&self->code->simulation, &((workspace *)work)->simulation,
                             self->inputs, model->n, w, indices);
}

static bool build_programs(language_model *self, tk_arena *scratch)
{
    const tk_engine_plan *plan = &self->code->plan;
    const size_t dim = self->base.dim;
    tk_program_data data = {.n = self->base.n,
                            .dim = dim,
                            .inputs = self->inputs,
                            .kernels = tk_step_kernels_for(tk_isa_best()),
                            .walk = {.graph = &plan->graph, .arena = scratch},
                            .columns = TK_NEW(scratch, const double *, plan->graph.count),
                            .indices = TK_NEW(scratch, const uint32_t *, plan->graph.count)};
    const tk_ref_list roots[PROGRAMS] = {[OUTPUTS] = {self->base.output_count, plan->outputs},
                                         [DENSITY] = {2, plan->with_gradient},
                                         [GRADIENT] = {2 + dim, plan->with_gradient},
                                         [PRIOR_GRADIENT] = {2 + dim, plan->with_prior_gradient}};
    bool built = !scratch->failed;
    for (size_t p = 0; p < self->program_count && built; p++)
        built = tk_program_build(&data, roots[p],
                                 (tk_ref_list){p == POINTWISE, &(tk_ref){plan->row_log_lik}},
                                 &self->base.arena, &self->programs[p]);
    return built;
}

static tokui_status bind_inputs(language_model *self, size_t n, bool with_responses,
                                tokui_error *err)
{
    self->base.n = n;
    self->program_count = with_responses ? PROGRAMS : OUTPUTS + 1;
    tk_arena scratch = {0};
    const bool built = build_programs(self, &scratch);
    tk_arena_free(&scratch);
    self->base.cost = built && with_responses ? tk_program_cost(&self->programs[GRADIENT]) : 0;
    return built ? TOKUI_OK : tk_no_memory(err);
}

static tokui_status bind(language_model *self, const tk_frame *frame, bool with_responses,
                         tokui_error *err)
{
    TK_TRY(tk_data_read(&self->code->graph, frame, with_responses, &self->base.arena, &self->inputs,
                        err));
    return bind_inputs(self, frame->n, with_responses, err);
}

static tokui_status rebind(const tk_model *model, const tk_frame *frame, bool with_responses,
                           tk_model **rebound, tokui_error *err)
{
    language_model *self = tk_model_borrow(model, sizeof *self, frame->n);
    if (!self)
        return tk_no_memory(err);
    TK_TRY(tk_model_finish(&self->base, bind(self, frame, with_responses, err), rebound, err));
    return tk_allow_for_new_levels(&self->code->simulation, frame, rebound, err);
}

static const tk_model_type TYPE = {.work_new = work_new,
                                   .evaluate = evaluate,
                                   .pointwise = pointwise,
                                   .outputs = outputs,
                                   .draw_prior = draw_prior,
                                   .move_to_row = move_to_row,
                                   .widen_prior = widen_prior,
                                   .log_prior_mass = log_prior_mass,
                                   .draw_responses = draw_responses,
                                   .lower_to_tail_indices = lower_to_tail_indices,
                                   .rebind = rebind};

static void describe(language_model *self, const tk_model_graph *graph)
{
    tk_model *model = &self->base;
    self->type = TYPE;
    *model =
        (tk_model){.arena = model->arena,
                   .type = &self->type,
                   .dim = graph->dim,
                   .output_count = graph->output_count,
                   .response_count = graph->response_count,
                   .effect_outputs = graph->effect_outputs,
                   .prior = graph->prior,
                   .improper = graph->improper,
                   .geometry = graph->has_labels ? TK_GEOMETRY_SYMMETRIC : TK_GEOMETRY_UNKNOWN};
    model->output_names = TK_NEW(&model->arena, const char *, graph->output_count);
    model->response_names = TK_NEW(&model->arena, const char *, graph->response_count);
    for (size_t i = 0; i < graph->output_count && model->output_names; i++)
        model->output_names[i] = graph->outputs[i].name;
    model->has_constant_likelihood = true;
    for (size_t r = 0; r < graph->response_count && model->response_names; r++) {
        const tk_response *response = &graph->responses[r];
        model->response_names[r] = graph->inputs[response->input].name;
        model->is_censored |= response->is_censored;
        if (tk_dist_is_user_defined(&response->dist))
            self->type.draw_responses = NULL;
        model->discrete_responses += response->dist.is_discrete;
        model->has_constant_likelihood &=
            !(tk_varies(&graph->graph, response->log_density) & TK_BY_POINT);
    }
}

/* Whether a parameter over these levels has a prior that the others set, or is a group effect. */
static bool are_groups(const compiled *code, const tk_levels *levels)
{
    const tk_model_graph *graph = &code->graph;
    for (size_t i = 0; levels && i < graph->parameter_count; i++) {
        const tk_parameter *p = &graph->parameters[i];
        if (p->levels[0] != levels && p->levels[1] != levels)
            continue;
        if (tk_is_effect(code->effects, p))
            return true;
        for (size_t k = 0; k < p->dists->count; k++)
            if (tk_varies(&graph->graph, p->dists->arguments[k]) & TK_BY_POINT)
                return true;
    }
    return false;
}

static void mark_outputs(tk_model *model, const compiled *code)
{
    bool *is_of_group = TK_NEW(&model->arena, bool, model->output_count);
    bool *is_constant = TK_NEW(&model->arena, bool, model->output_count);
    for (size_t i = 0; is_of_group && is_constant && i < model->output_count; i++) {
        const tk_output *output = &code->graph.outputs[i];
        is_constant[i] = !tk_varies(&code->graph.graph, output->ref);
        is_of_group[i] = i + model->effect_outputs >= model->output_count ||
                         are_groups(code, output->levels[0]) || are_groups(code, output->levels[1]);
    }
    model->is_of_group = is_of_group;
    model->is_constant = is_constant;
}

/* All that follows from the graph and its effects. */
static tokui_status prepare(language_model *self, compiled *code, size_t n, tokui_error *err)
{
    tk_arena *arena = &self->base.arena;
    TK_TRY(tk_engine_plan_make(&code->graph, n, arena, &code->plan, err));
    code->simulation = tk_simulation_make(&code->graph, arena);
    code->residuals = tk_residuals_find(&code->graph, arena);
    code->widening = tk_widening_make(&code->graph, code->effects, arena);
    describe(self, &code->graph);
    mark_outputs(&self->base, code);
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

static tokui_status compile_non_centred(tk_model_text text, const tk_frame *frame, tk_arena *arena,
                                        compiled *code, tokui_error *err)
{
    tk_model_graph *graph = TK_NEW(arena, tk_model_graph, 1);
    text.is_non_centred = true;
    code->non_centred = graph;
    return graph ? tk_compile_model(&text, frame, arena, graph, err) : tk_no_memory(err);
}

static tokui_status count_rows(language_model *self, tokui_error *err)
{
    const tk_model_graph *graph = &self->code->graph;
    tk_model *base = &self->base;
    tk_arena scratch = {0};
    tk_walk walk = {.graph = &graph->graph, .arena = &scratch};
    double *flags = TK_NEW(&scratch, double, base->n);
    size_t *gaps = TK_NEW(&scratch, size_t, base->n);
    for (size_t r = 0; r < graph->response_count && !scratch.failed; r++) {
        const tk_response *response = &graph->responses[r];
        tk_evaluate_rows(&walk, response->outcome, self->inputs, base->n, flags);
        for (size_t i = 0; i < base->n; i++) {
            const bool is_gap = response->has_gaps && isnan(self->inputs[response->input][i]);
            tk_note_outcome(base, i, is_gap ? 0 : flags[i]);
            base->missing_cells += is_gap;
            gaps[i] += is_gap;
            base->blank_rows += gaps[i] == graph->response_count;
        }
    }
    const bool failed = scratch.failed;
    tk_arena_free(&scratch);
    return failed ? tk_no_memory(err) : TOKUI_OK;
}

static tokui_status build(language_model *self, const tk_model_text *text, const tk_frame *frame,
                          tokui_error *err)
{
    tk_arena *arena = &self->base.arena;
    compiled *code = TK_NEW(arena, compiled, 1);
    if (!code)
        return tk_no_memory(err);
    self->code = code;
    TK_TRY(tk_compile_model(text, frame, arena, &code->graph, err));
    TK_TRY(tk_effects_find(&code->graph, arena, &code->effects, err));
    if (code->graph.hierarchical_count > 0 && code->graph.graph.count < MAX_NON_CENTRED_NODES)
        TK_TRY(compile_non_centred(*text, frame, arena, code, err));
    TK_TRY(prepare(self, code, frame->n, err));
    TK_TRY(bind(self, frame, true, err));
    tk_check_normalisation(&code->simulation, self->inputs, arena, &self->base.warnings);
    return count_rows(self, err);
}

tokui_status tk_language_model_new(const tk_model_text *text, const tk_frame *frame,
                                   tk_model **model, tokui_error *err)
{
    language_model *self = tk_arena_owner(sizeof *self);
    return self ? tk_model_finish(&self->base, build(self, text, frame, err), model, err)
                : tk_no_memory(err);
}

static const compiled *code_of(const tk_model *model)
{
    return model->type->evaluate == evaluate ? ((const language_model *)model)->code : NULL;
}

/* With as many coefficients as rows the fit can be perfect, and the noise then shrinks for ever. */
static bool is_degenerate(const tk_model *model, void *work, const double *w)
{
    const language_model *self = (const language_model *)model;
    double *memory = ((workspace *)work)->memory[OUTPUTS];
    tk_program_run(&self->programs[OUTPUTS], memory, w, (tk_powers){0});
    return model->dim > model->n ||
           memory[self->programs[OUTPUTS].root_slots[self->noise]] < self->min_noise;
}

void tk_language_model_declare_regular(tk_model *model, size_t noise, double min_noise)
{
    language_model *self = (language_model *)model;
    self->type.theory.learning_coefficient = tk_regular_coefficient;
    self->type.theory.is_degenerate = min_noise > 0 ? is_degenerate : NULL;
    model->is_regular = true;
    self->noise = noise;
    self->min_noise = min_noise;
}

size_t tk_language_model_hierarchical(const tk_model *model)
{
    const compiled *code = code_of(model);
    return code && code->non_centred ? code->graph.hierarchical_count : 0;
}

/* The two forms read the same inputs. */
tokui_status tk_language_model_non_centred(const tk_model *model, tk_model **twin, tokui_error *err)
{
    const language_model *centred = (const language_model *)model;
    language_model *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    compiled *code = TK_NEW(&self->base.arena, compiled, 1);
    if (code)
        code->graph = *centred->code->non_centred;
    self->code = code;
    self->inputs = centred->inputs;
    tokui_status status = code ? prepare(self, code, model->n, err) : tk_no_memory(err);
    if (status == TOKUI_OK)
        status = bind_inputs(self, model->n, true, err);
    return tk_model_finish(&self->base, status, twin, err);
}

void tk_language_model_centre(const tk_model *twin, void *work, double *w)
{
    tk_simulation_centre(&((const language_model *)twin)->code->simulation,
                         &((workspace *)work)->simulation, w);
}

const tk_effects *tk_language_model_effects(const tk_model *model)
{
    return code_of(model) ? code_of(model)->effects : NULL;
}

const double *const *tk_language_model_inputs(const tk_model *model)
{
    return ((const language_model *)model)->inputs;
}

const tk_model_graph *tk_language_model_graph(const tk_model *model)
{
    return code_of(model) ? &code_of(model)->graph : NULL;
}
