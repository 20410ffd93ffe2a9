/* Which declarations are group effects. The candidates are those with normal priors that rows take
 * by level. They are admitted from the largest down, for as long as the model keeps the form in
 * effects.h. One must then also be pooled: its spread depends on parameters that its levels share,
 * or it has too many levels for each to count as a parameter. A few levels under a fixed prior are
 * fixed effects, and stay in theta. */
#include "model/language/effects/effects.h"

#include <math.h>
#include <string.h>

#include "model/language/effects/affine.h"
#include "model/language/graph/draw.h"
#include "model/language/graph/walk.h"

enum { MAX_CANDIDATES = 16, MAX_FIXED_EFFECTS = 100 };

typedef struct candidate {
    const char *name;
    size_t first, count; /* of its coordinates */
    bool is_chosen, is_barred;
} candidate;

typedef struct search {
    tk_model_graph *model;
    tk_arena scratch, trial; /* the latter holds the predictor */
    tk_walk walk;
    const tk_dist **dists; /* by coordinate; NULL unless it is normal */
    size_t count;
    candidate candidates[MAX_CANDIDATES]; /* downwards in size */
    tk_predictor predictor;
    tk_effects effects;
} search;

static bool is_normal(const tk_dist *dist)
{
    const char *name = dist->distribution->name;
    return !dist->is_truncated && (strcmp(name, "normal") == 0 || strcmp(name, "std_normal") == 0);
}

static tk_ref mean_of(const tk_dist *dist)
{
    return dist->count > 0 ? dist->arguments[0] : TK_ZERO;
}

static tk_ref sd_of(const tk_dist *dist)
{
    return dist->count > 0 ? dist->arguments[1] : TK_ONE;
}

/* Marks the coordinates that a gather's items depend on, directly or through a prior's mean. */
static void mark_gathered(const search *self, bool *is_below, bool *is_gathered)
{
    const tk_graph *graph = &self->model->graph;
    for (size_t l = 0; l < graph->list_count; l++)
        for (size_t k = 0; k < graph->lists[l].count; k++)
            is_below[graph->lists[l].refs[k]] = true;
    for (tk_ref ref = (tk_ref)graph->count; ref-- > 0;) {
        const tk_node *node = &graph->nodes[ref];
        for (unsigned i = 0; is_below[ref] && i < tk_op_arity(node->op); i++)
            is_below[node->operand[i]] = true;
        if (is_below[ref] && node->op == TK_OP_COORDINATE && self->dists[node->index]) {
            is_gathered[node->index] = true;
            is_below[mean_of(self->dists[node->index])] = true;
        }
    }
}

static void offer(search *self, candidate offered, const bool *is_gathered)
{
    size_t gathered = 0;
    for (size_t i = offered.first; i < offered.first + offered.count; i++) {
        if (!self->dists[i])
            return;
        gathered += is_gathered[i];
    }
    if (gathered < 2)
        return;
    size_t at = self->count;
    self->count += self->count < MAX_CANDIDATES;
    for (; at > 0 && self->candidates[at - 1].count < offered.count; at--)
        if (at < MAX_CANDIDATES)
            self->candidates[at] = self->candidates[at - 1];
    if (at < MAX_CANDIDATES)
        self->candidates[at] = offered;
}

static void list_candidates(search *self)
{
    const tk_model_graph *model = self->model;
    const tk_parameter *p = model->parameters, *end = p + model->parameter_count;
    bool *is_below = TK_NEW(&self->scratch, bool, model->graph.count);
    bool *is_gathered = TK_NEW(&self->scratch, bool, model->dim);
    self->dists = TK_NEW(&self->scratch, const tk_dist *, model->dim);
    if (self->scratch.failed)
        return;
    for (const tk_parameter *own = p; own < end; own++)
        for (size_t i = 0; i < own->count && !own->is_ordered; i++)
            if (is_normal(&own->dists[i % own->dist_count]))
                self->dists[own->first_coordinate + i] = &own->dists[i % own->dist_count];
    mark_gathered(self, is_below, is_gathered);
    while (p < end) {
        const tk_parameter *first = p;
        while (p < end && p->name == first->name)
            p++;
        const size_t past = p < end ? p->first_coordinate : model->dim;
        offer(self,
              (candidate){first->name, first->first_coordinate,
                          .count = past - first->first_coordinate},
              is_gathered);
    }
}

static bool priors_keep_form(search *self)
{
    const tk_model_graph *model = self->model;
    tk_predictor *predictor = &self->predictor;
    for (const tk_parameter *p = model->parameters; p < model->parameters + model->parameter_count;
         p++) {
        if (!tk_is_effect(&self->effects, p)) {
            if (tk_dependence_of(predictor, p->log_prior) != TK_FREE)
                return false;
            continue;
        }
        for (const tk_dist *dist = p->dists; dist < p->dists + p->dist_count; dist++)
            if (tk_dependence_of(predictor, mean_of(dist)) == TK_NONLINEAR ||
                tk_dependence_of(predictor, sd_of(dist)) != TK_FREE ||
                tk_dependence_of(predictor, dist->is_valid) != TK_FREE)
                return false;
    }
    return true;
}

/* With the chosen candidates as the effects. */
static bool keeps_form(search *self)
{
    for (const candidate *own = self->candidates; own < self->candidates + self->count; own++)
        memset(self->effects.is_effect + own->first, own->is_chosen, own->count * sizeof(bool));
    self->scratch.failed |= self->trial.failed;
    tk_arena_free(&self->trial);
    self->predictor = (tk_predictor){self->model, self->effects.is_effect, .arena = &self->trial};
    return priors_keep_form(self) && tk_predictor_find(&self->predictor);
}

/* A centred parent is admitted only after its children, whichever is larger. */
static bool choose(search *self)
{
    bool has_any = false;
    for (size_t c = 0; c < self->count; c++)
        self->candidates[c].is_chosen = false;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (candidate *own = self->candidates; own < self->candidates + self->count; own++) {
            if (own->is_chosen || own->is_barred)
                continue;
            own->is_chosen = true;
            own->is_chosen = keeps_form(self);
            has_grown |= own->is_chosen;
        }
        has_any |= has_grown;
    }
    return has_any && keeps_form(self);
}

static void number_coordinates(search *self)
{
    tk_effects *effects = &self->effects;
    effects->count = effects->population_dim = 0;
    for (size_t i = 0; i < self->model->dim; i++) {
        if (!effects->is_effect[i]) {
            effects->places[i] = effects->population_dim++;
            effects->population[effects->places[i]] = i;
            continue;
        }
        const size_t j = effects->places[i] = effects->count++;
        effects->coordinates[j] = i;
        effects->mean[j] = mean_of(self->dists[i]);
        effects->sd[j] = sd_of(self->dists[i]);
    }
}

static bool has_levels_of(const tk_effects *effects, const tk_effect_term *term,
                          const candidate *own)
{
    const size_t first = effects->places[own->first];
    const uint32_t *seen = NULL;
    for (const uint32_t *j = term->effect_of_level; j < term->effect_of_level + term->levels; j++) {
        if (*j < first || *j >= first + own->count)
            continue;
        if (seen && *seen != *j)
            return true;
        seen = j;
    }
    return false;
}

static size_t coordinates_under(search *self, const tk_ref *roots, size_t count)
{
    const tk_ref_list nodes = tk_walk_from(&self->walk, roots, count);
    size_t coordinates = 0;
    for (size_t at = 0; at < nodes.count; at++)
        coordinates += self->model->graph.nodes[nodes.refs[at]].op == TK_OP_COORDINATE;
    return coordinates;
}

static bool is_pooled(search *self, const candidate *own)
{
    const tk_effects *effects = &self->effects;
    tk_ref coefficients[TK_MAX_EFFECT_TERMS];
    size_t terms = 0;
    for (size_t t = 0; t < effects->term_count; t++)
        if (has_levels_of(effects, &effects->terms[t], own))
            coefficients[terms++] = effects->terms[t].coefficient;
    size_t parameters =
        coordinates_under(self, effects->sd + effects->places[own->first], own->count);
    if (parameters == 0)
        parameters = coordinates_under(self, coefficients, terms);
    return terms > 0 && parameters < own->count &&
           (parameters > 0 || own->count > MAX_FIXED_EFFECTS);
}

/* Bars what is not pooled, or if the terms are too many the smallest. True if nothing had to be. */
static bool all_stand(search *self)
{
    number_coordinates(self);
    const bool is_expanded = tk_affine_expand(&self->predictor, &self->effects);
    bool stand = is_expanded;
    for (candidate *own = self->candidates + self->count; own-- > self->candidates;) {
        if (!own->is_chosen || (is_expanded && is_pooled(self, own)))
            continue;
        own->is_barred = true;
        stand = false;
        if (!is_expanded)
            break;
    }
    return stand;
}

/* An effect's prior still rules out the theta that would make its standard deviation negative. */
static tk_ref population_prior(search *self)
{
    tk_model_graph *model = self->model;
    tk_graph *graph = &model->graph;
    tk_ref_list terms = {0};
    bool *is_guarded = TK_NEW(&self->scratch, bool, graph->count);
    for (const tk_parameter *p = model->parameters;
         is_guarded && p < model->parameters + model->parameter_count; p++) {
        if (!tk_is_effect(&self->effects, p)) {
            tk_add_root(&terms, p->log_prior, &self->scratch);
            continue;
        }
        for (const tk_dist *dist = p->dists; dist < p->dists + p->dist_count; dist++) {
            if (!is_guarded[dist->is_valid])
                tk_add_root(&terms,
                            tk_ternary(graph, TK_OP_SELECT, dist->is_valid, TK_ZERO,
                                       tk_constant(graph, -INFINITY)),
                            &self->scratch);
            is_guarded[dist->is_valid] = true;
        }
    }
    return tk_reduce(graph, TK_OP_ADD, terms.refs, terms.count);
}

static void note_dependence_on_theta(search *self)
{
    tk_effects *effects = &self->effects;
    tk_ref roots[TK_MAX_EFFECT_TERMS + 1];
    for (size_t t = 0; t < effects->term_count; t++)
        roots[t] = effects->terms[t].coefficient;
    roots[effects->term_count] =
        effects->precision != TK_ZERO ? effects->precision : effects->log_lik;
    for (size_t count = effects->term_count; count <= effects->term_count + 1; count++) {
        const tk_ref_list nodes = tk_walk_from(&self->walk, roots, count);
        for (size_t at = 0; at < nodes.count; at++) {
            const tk_node *node = &self->model->graph.nodes[nodes.refs[at]];
            if (node->op == TK_OP_COORDINATE)
                effects->moves_covariance[effects->places[node->index]] = true;
            if (node->op == TK_OP_PARAMETER && count == effects->term_count)
                effects->may_change_sign |= !(node->range & TK_POSITIVE);
        }
    }
}

static tk_ref_list list_prior_nodes(search *self, tk_arena *arena)
{
    const tk_effects *effects = &self->effects;
    tk_ref_list roots = {0};
    for (size_t j = 0; j < effects->count; j++) {
        if (effects->mean[j] == TK_ZERO && effects->sd[j] == TK_ONE)
            continue;
        const tk_ref refs[] = {
            effects->mean[j], effects->sd[j],
            tk_leaf(&self->model->graph, TK_OP_COORDINATE, effects->coordinates[j])};
        for (size_t k = 0; k < 3; k++)
            tk_add_root(&roots, refs[k], &self->scratch);
    }
    const tk_ref_list nodes = tk_walk_from(&self->walk, roots.refs, roots.count);
    return (tk_ref_list){nodes.count,
                         tk_arena_copy(arena, nodes.refs, nodes.count, sizeof(tk_ref))};
}

static const tk_effects *complete(search *self, tk_arena *arena)
{
    tk_effects *effects = &self->effects;
    effects->log_lik = self->predictor.log_lik;
    effects->precision = self->predictor.precision;
    effects->log_prior = population_prior(self);
    effects->prior_nodes = list_prior_nodes(self, arena);
    note_dependence_on_theta(self);
    for (tk_effect_term *term = effects->terms; term < effects->terms + effects->term_count; term++)
        term->effect_of_level =
            tk_arena_copy(arena, term->effect_of_level, term->levels, sizeof(uint32_t));
    return tk_arena_copy(arena, effects, 1, sizeof *effects);
}

static const tk_effects *find(search *self, tk_arena *arena)
{
    const size_t dim = self->model->dim;
    list_candidates(self);
    if (self->count == 0)
        return NULL;
    self->effects = (tk_effects){.model = self->model,
                                 .coordinates = TK_NEW(arena, size_t, dim),
                                 .population = TK_NEW(arena, size_t, dim),
                                 .places = TK_NEW(arena, size_t, dim),
                                 .is_effect = TK_NEW(arena, bool, dim),
                                 .mean = TK_NEW(arena, tk_ref, dim),
                                 .sd = TK_NEW(arena, tk_ref, dim),
                                 .moves_covariance = TK_NEW(arena, bool, dim)};
    while (!arena->failed && !self->scratch.failed && choose(self))
        if (all_stand(self))
            return complete(self, arena);
    return NULL;
}

tokui_status tk_effects_find(tk_model_graph *model, tk_arena *arena, const tk_effects **found,
                             tokui_error *err)
{
    search self = {.model = model, .walk = {.graph = &model->graph, .arena = &self.scratch}};
    *found = model->graph.list_count > 0 && model->dim > 0 ? find(&self, arena) : NULL;
    /* The model's own nodes are whole, though there was no room for these. */
    if (model->graph.is_full)
        *found = NULL;
    const bool failed = self.scratch.failed || self.trial.failed || arena->failed;
    tk_arena_free(&self.trial);
    tk_arena_free(&self.scratch);
    return failed ? tk_no_memory(err) : TOKUI_OK;
}

static void convert(const tk_effects *effects, bool to_standard, double *values, double *w)
{
    const tk_graph *graph = &effects->model->graph;
    const tk_leaves leaves = {.w = w};
    for (size_t at = 0; at < effects->prior_nodes.count; at++) {
        tk_ref ref = effects->prior_nodes.refs[at];
        const tk_node *node = &graph->nodes[ref];
        if (node->op != TK_OP_COORDINATE || !effects->is_effect[node->index]) {
            tk_evaluate_nodes(graph, (tk_ref_list){1, &ref}, &leaves, values);
            continue;
        }
        const size_t j = effects->places[node->index];
        const double mean = values[effects->mean[j]];
        const double sd = effects->sd[j] == TK_ONE ? 1 : values[effects->sd[j]];
        double *own = &w[node->index];
        values[ref] = to_standard ? *own : mean + sd * *own;
        *own = !to_standard ? values[ref] : sd > 0 ? (*own - mean) / sd : 0;
    }
}

void tk_effects_from_standard(const tk_effects *effects, double *values, double *w)
{
    convert(effects, false, values, w);
}

void tk_effects_to_standard(const tk_effects *effects, double *values, double *w)
{
    convert(effects, true, values, w);
}
