/* The path over the parameters w, with the labels summed out, which serves any beta. An anchor is
 * the conjugate posterior of its sums a, so the density at t is
 *   p(w) exp((1 - t) theta . a) L(w)^(t beta) c^t.
 * With S(w) the expected sums, the conjugate posterior of (1 - t) a + t beta S(w) has the same
 * gradient at w, and the curvature that the labels would give if they were known. It proposes new
 * values for some of the parts, with a Metropolis test, at the cost of one E step. At the
 * posterior, a mixture's labels are also drawn and reallocated, which splits and merges its
 * classes. */
#include <string.h>

#include "base/special.h"
#include "latent/collapsed.h"
#include "latent/path.h"

/* The share of parts that a proposal changes is tuned to this acceptance rate, with this gain. */
static const double ACCEPTANCE = 0.35, GAIN = 0.15;

/* Besides the one part that it always changes, a proposal changes so many on average, at least. */
static const double MIN_PARTS = 0.2;

/* A move makes as many proposals as change each part once, up to this. */
static const double MAX_PROPOSALS = 3;

/* Past so many rows the labels are reallocated less often, in proportion. */
static const double ROWS_ALWAYS_REALLOCATED = 1000;

typedef struct work {
    tk_classes_work *of_model;
    tk_anchored_state *proposal;
    tk_fit_to_anchors fit;
    double *forward, *backward; /* the sums of a proposal and of its reverse */
    size_t *chosen;
    tk_collapsed collapsed; /* this and the rest only where the labels are reallocated */
    double *chances;
    tk_label *labels;
} work;

/* After its sums, a state holds theta, w and the log prior. */
static double *theta_of(const tk_anchored_path *path, const tk_anchored_state *state)
{
    return (double *)state->sums + path->model->components->size;
}

static double *w_of(const tk_anchored_path *path, const tk_anchored_state *state)
{
    return theta_of(path, state) + path->model->components->size;
}

static double *log_prior_of(const tk_anchored_path *path, const tk_anchored_state *state)
{
    return w_of(path, state) + path->model->base.dim;
}

static void *work_new(const tk_anchored_path *path, tk_arena *arena)
{
    const tk_model *model = &path->model->base;
    const tk_components *components = path->model->components;
    const size_t k = components->k;
    work *own = TK_NEW(arena, work, 1);
    if (!own)
        return NULL;
    *own = (work){model->type->work_new(model, arena),
                  tk_arena_alloc(arena, 1, path->state_size),
                  {k, .scores = TK_NEW(arena, double, TK_MAX_ANCHORS *k *k)},
                  TK_NEW(arena, double, components->size),
                  TK_NEW(arena, double, components->size),
                  .chosen = TK_NEW(arena, size_t, components->part_count)};
    if (path->beta == 1 && k > 1 && tk_is_collapsible(path->model)) {
        own->collapsed = tk_collapsed_new(path->model, arena);
        own->chances = TK_NEW(arena, double, k *tk_padded(model->n));
        own->labels = TK_NEW(arena, tk_label, model->n);
    }
    return own;
}

static tokui_status prepare(tk_anchored_path *path, void *own, tokui_error *err)
{
    (void)path, (void)own, (void)err;
    return TOKUI_OK;
}

/* Sets all that follows from w alone. */
static void evaluate(const tk_anchored_path *path, const work *own, tk_anchored_state *state)
{
    tk_natural at = own->of_model->at;
    at.theta = theta_of(path, state);
    *log_prior_of(path, state) =
        tk_components_expand(path->model->components, w_of(path, state), &at);
    state->log_lik = path->model->expect(path->model, own->of_model, at.theta, false, state->sums);
}

/* An anchor's classes choose among the state's, the largest first. */
static void fit_to_anchors(const tk_anchored_path *path, work *own, const tk_anchored_state *state)
{
    const tk_components *components = path->model->components;
    const double *theta = theta_of(path, state);
    size_t partners[TK_MAX_COMPONENTS];
    own->fit.count = path->anchors->count;
    for (size_t m = 0; m < own->fit.count; m++) {
        const tk_anchor *anchor = &path->anchors->items[m];
        tk_components_match(components, theta, anchor->sums,
                            own->fit.scores + m * components->k * components->k);
        own->fit.turns[m] = anchor->by_size;
        own->fit.log_chances[m] =
            anchor->log_weight - anchor->log_marginal + tk_pair_greedily(&own->fit, m, partners);
        own->fit.log_chances[m] +=
            tk_components_match_transitions(components, theta, partners, anchor->sums);
    }
}

/* After fit_to_anchors. A state that cannot be evaluated is one that the target does not have. */
static void set_log_ratio(const tk_anchored_path *path, const work *own, tk_anchored_state *state)
{
    const tk_anchor *anchor = &path->anchors->items[state->anchor];
    state->log_chance = tk_log_chance_of_labels(&own->fit, state->anchor);
    state->log_ratio = path->beta * state->log_lik + path->anchors->log_labellings +
                       state->log_chance - anchor->log_weight + anchor->log_marginal -
                       tk_dot(theta_of(path, state), anchor->sums, path->model->components->size);
    state->log_ratio = isfinite(state->log_ratio) ? state->log_ratio : -INFINITY;
}

static void draw(const tk_anchored_path *path, void *scratch, tk_random *random,
                 tk_anchored_state *state)
{
    work *own = scratch;
    state->anchor = tk_anchors_draw(path->anchors, random);
    tk_components_draw(path->model->components, path->anchors->items[state->anchor].sums,
                       own->of_model->at.scratch, random, w_of(path, state));
    evaluate(path, own, state);
    fit_to_anchors(path, own, state);
    set_log_ratio(path, own, state);
}

static void relabel(const tk_anchored_path *path, void *scratch, tk_random *random,
                    tk_anchored_state *state)
{
    work *own = scratch;
    size_t partners[TK_MAX_COMPONENTS];
    bool differs = false;
    fit_to_anchors(path, own, state);
    state->anchor = tk_draw_labels(&own->fit, random, partners, &differs);
    if (differs) {
        memcpy(own->proposal, state, path->state_size);
        tk_components_permute(path->model->components, w_of(path, own->proposal), partners,
                              w_of(path, state));
        evaluate(path, own, state);
        fit_to_anchors(path, own, state);
    }
    set_log_ratio(path, own, state);
}

static void blend(const tk_anchored_path *path, double t, const tk_anchored_state *state,
                  double *sums)
{
    const double *anchor = path->anchors->items[state->anchor].sums;
    for (size_t f = 0; f < path->model->components->size; f++)
        sums[f] = (1 - t) * anchor[f] + t * path->beta * state->sums[f];
}

/* The log of the density at t, less the prior; at t = 1, less c too. */
static double log_density(const tk_anchored_path *path, double t, const tk_anchored_state *state)
{
    const double *anchor = path->anchors->items[state->anchor].sums;
    if (t == 1)
        return path->beta * state->log_lik;
    return t * (path->beta * state->log_lik + state->log_chance) +
           (1 - t) * tk_dot(theta_of(path, state), anchor, path->model->components->size);
}

/* The log of the chosen parts' conjugate density, less their prior. */
static double log_proposal(const tk_anchored_path *path, const work *own, size_t count,
                           const double *sums, const tk_anchored_state *state)
{
    double sum = 0;
    for (size_t c = 0; c < count; c++) {
        const tk_part *part = &path->model->components->parts[own->chosen[c]];
        sum += tk_part_dot(part, theta_of(path, state), sums) -
               part->type->log_marginal(part, sums, own->of_model->at.scratch);
    }
    return sum;
}

/* Returns the chance that it was accepted. */
static double propose(const tk_anchored_path *path, work *own, double t, double share,
                      tk_random *random, tk_anchored_state *state)
{
    const tk_components *components = path->model->components;
    const size_t surely = tk_random_index(random, components->part_count);
    tk_anchored_state *next = memcpy(own->proposal, state, path->state_size);
    size_t count = 0;
    blend(path, t, state, own->forward);
    for (size_t p = 0; p < components->part_count; p++)
        if (p == surely || share >= 1 || tk_random_uniform(random) < share) {
            const tk_part *part = &components->parts[own->chosen[count++] = p];
            part->type->draw(part, own->forward, own->of_model->at.scratch, random,
                             w_of(path, next));
        }
    evaluate(path, own, next);
    blend(path, t, next, own->backward);
    if (t < 1) {
        fit_to_anchors(path, own, next);
        set_log_ratio(path, own, next);
    }
    const double log_ratio = log_density(path, t, next) - log_density(path, t, state) +
                             log_proposal(path, own, count, own->backward, state) -
                             log_proposal(path, own, count, own->forward, next);
    const double chance = isfinite(log_ratio) ? fmin(1, exp(log_ratio)) : 0;
    if (tk_random_uniform(random) < chance)
        memcpy(state, next, path->state_size);
    return chance;
}

/* Draws the labels given the parameters, reallocates them, and draws the parameters given them. */
static void reallocate(const tk_anchored_path *path, work *own, tk_random *random,
                       tk_anchored_state *state)
{
    const tk_classes *model = path->model;
    model->classify(model, own->of_model, theta_of(path, state), own->chances);
    tk_collapsed_draw(&own->collapsed, own->chances, 1, tk_padded(model->base.n), random,
                      own->labels);
    tk_collapsed_reallocate(&own->collapsed, random, own->labels);
    tk_anchored_state *next = memcpy(own->proposal, state, path->state_size);
    tk_components_draw(model->components, own->collapsed.sums, own->of_model->at.scratch, random,
                       w_of(path, next));
    evaluate(path, own, next);
    if (isfinite(next->log_lik))
        memcpy(state, next, path->state_size);
}

static size_t move(const tk_anchored_path *path, void *own, double t, tk_anchored_tuning *tuning,
                   tk_random *random, tk_anchored_state *state)
{
    const double min_share = MIN_PARTS / (double)path->model->components->part_count;
    const size_t count = (size_t)fmin(round(1 / tuning->share), MAX_PROPOSALS);
    for (size_t turn = 0; turn < count; turn++) {
        const double chance = propose(path, own, t, tuning->share, random, state);
        if (tuning->is_adapting)
            tuning->share =
                fmin(1, fmax(min_share, tuning->share * exp(GAIN * (chance - ACCEPTANCE))));
    }
    if (t < 1)
        return count;
    const bool reallocates =
        ((work *)own)->labels &&
        tk_random_uniform(random) * (double)path->model->base.n < ROWS_ALWAYS_REALLOCATED;
    if (reallocates)
        reallocate(path, own, random, state);
    relabel(path, own, random, state);
    return count + reallocates;
}

static void parameters(const tk_anchored_path *path, void *own, const tk_anchored_state *state,
                       tk_random *random, double *w, tk_density *density)
{
    (void)own, (void)random;
    memcpy(w, w_of(path, state), path->model->base.dim * sizeof *w);
    *density = (tk_density){*log_prior_of(path, state), state->log_lik};
}

tk_anchored_path *tk_parameter_path_new(const tk_classes *model, double beta, tk_arena *arena)
{
    static const tk_anchored_path_type TYPE = {work_new, prepare, draw, move, relabel, parameters};
    const size_t numbers = 2 * model->components->size + model->base.dim + 1;
    tk_anchored_path *path = TK_NEW(arena, tk_anchored_path, 1);
    if (path)
        *path = (tk_anchored_path){&TYPE,
                                   "conjugate reference",
                                   model,
                                   beta,
                                   tk_anchors_new(model->components, arena),
                                   sizeof(tk_anchored_state) + numbers * sizeof(double)};
    return arena->failed ? NULL : path;
}
