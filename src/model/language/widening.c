/* If x has the density p, then m + c (x - m) has p(m + (x - m) / c) / c. For a coordinate that is
 * the log of a distance from an end, that is a shift by log c. */
#include "model/language/widening.h"

#include <math.h>
#include <string.h>

#include "model/language/graph/draw.h"
#include "model/language/graph/walk.h"

typedef struct tk_stretch {
    enum { NONE, ABOUT_CENTRE, FROM_END, INTERVAL } kind;
    size_t coordinate;
    double centre; /* of an interval, as a part of its length */
} stretch;

static bool is_fixed(const tk_graph *graph, const tk_dist *dist)
{
    bool fixed = dist->distribution->form == TK_FORM_PLAIN && tk_is_constant(graph, dist->low) &&
                 tk_is_constant(graph, dist->high);
    for (size_t k = 0; k < dist->count; k++)
        fixed &= tk_is_constant(graph, dist->arguments[k]);
    return fixed;
}

static stretch stretch_of(const tk_graph *graph, const tk_dist *dist, bool is_gap)
{
    const double low = graph->nodes[dist->low].value, high = graph->nodes[dist->high].value;
    double location = 0;
    for (size_t k = 0; k < dist->count; k++)
        if (strcmp(dist->distribution->arguments[k], "mu") == 0)
            location = graph->nodes[dist->arguments[k]].value;
    if (isfinite(low) && isfinite(high)) {
        const bool is_natural = high == 1 && (low == 0 || low == -1);
        const bool is_uniform = strcmp(dist->distribution->name, "uniform") == 0;
        return (stretch){is_uniform && !is_natural ? INTERVAL : NONE, .centre = low == 0 ? 0 : 0.5};
    }
    const bool is_lognormal = strcmp(dist->distribution->name, "lognormal") == 0 && low == 0;
    return !is_gap && (is_lognormal || (isinf(low) && isinf(high)))
               ? (stretch){ABOUT_CENTRE, .centre = location}
               : (stretch){.kind = FROM_END};
}

static bool can_widen(const tk_graph *graph, const tk_effects *effects, const tk_parameter *p)
{
    bool can = p->count > 0 && !tk_is_effect(effects, p);
    for (size_t k = 0; k < p->dist_count && can; k++)
        can = is_fixed(graph, &p->dists[k]);
    /* The gaps of an ordered vector scale with it only on the whole line. */
    return can && (!p->is_ordered || (tk_equals(graph, p->dists->low, -INFINITY) &&
                                      tk_equals(graph, p->dists->high, INFINITY)));
}

tk_widening tk_widening_make(const tk_model_graph *model, const tk_effects *effects,
                             tk_arena *arena)
{
    const tk_graph *graph = &model->graph;
    tk_widening self = {model, .stretches = TK_NEW(arena, stretch, model->dim)};
    for (size_t i = 0; i < model->parameter_count && !arena->failed; i++) {
        const tk_parameter *p = &model->parameters[i];
        if (!can_widen(graph, effects, p))
            continue;
        for (size_t e = 0; e < p->count; e++) {
            stretch own =
                stretch_of(graph, &p->dists[e % p->dist_count], p->is_ordered && e % p->width > 0);
            own.coordinate = p->first_coordinate + e;
            if (own.kind != NONE)
                self.stretches[self.count++] = own;
        }
        tk_add_root(&self.terms, p->log_prior, arena);
    }
    tk_arena scratch = {0};
    const tk_ref_list nodes = tk_walk_from(&(tk_walk){.graph = graph, .arena = &scratch},
                                           self.terms.refs, self.terms.count);
    self.nodes =
        (tk_ref_list){nodes.count, tk_arena_copy(arena, nodes.refs, nodes.count, sizeof(tk_ref))};
    arena->failed |= scratch.failed;
    tk_arena_free(&scratch);
    return self;
}

static double log_prior_at(const tk_widening *self, const double *w, double *values)
{
    double sum = 0;
    tk_evaluate_nodes(&self->model->graph, self->nodes, &(tk_leaves){.w = w}, values);
    for (size_t t = 0; t < self->terms.count; t++)
        sum += values[self->terms.refs[t]];
    return sum;
}

double tk_widening_ratio(const tk_widening *widening, const double *w, double factor,
                         double *values, double *moved)
{
    double ratio = widening->count > 0 ? 0 : NAN;
    memcpy(moved, w, widening->model->dim * sizeof *w);
    for (size_t k = 0; k < widening->count; k++) {
        const stretch *own = &widening->stretches[k];
        double *x = &moved[own->coordinate];
        if (own->kind == FROM_END) {
            *x -= log(factor);
            continue;
        }
        ratio -= log(factor);
        if (own->kind == ABOUT_CENTRE)
            *x = own->centre + (*x - own->centre) / factor;
        else if (fabs(tk_constrain(*x, 0, 1) - own->centre) > factor * (1 - own->centre))
            return -INFINITY;
    }
    return ratio + log_prior_at(widening, moved, values) - log_prior_at(widening, w, values);
}
