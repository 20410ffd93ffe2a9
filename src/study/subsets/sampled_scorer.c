#include "study/subsets/sampled_scorer.h"

#include <string.h>

#include "criteria/convergence.h"

enum { BUCKETS = 4096, DRAWS = 100 };

/* Times the precision of a listed model. Errors average out over the subsets. */
static const double LOOSER = 2;

typedef struct entry {
    tk_arena arena;
    tk_subset set;
    tk_subset_fit fit;
    struct entry *next;
} entry;

typedef struct scorer {
    tk_subset_scorer base;
    tk_settings settings;
    tk_mutex lock;
    size_t count;
    entry *buckets[BUCKETS];
} scorer;

static void *work_new(const tk_subset_scorer *base, tk_arena *arena)
{
    (void)base;
    return TK_NEW(arena, char, 1);
}

static entry **bucket_of(scorer *self, const tk_subset *set)
{
    uint64_t hash = 0;
    for (size_t w = 0; w < TK_SUBSET_WORDS; w++)
        hash = (hash ^ set->words[w]) * 0x9E3779B97F4A7C15;
    return &self->buckets[(hash >> 40) % BUCKETS];
}

/* The kept entry of the set; failing that `made`, which may be NULL, and is then kept. */
static entry *find_or_keep(scorer *self, const tk_subset *set, entry *made)
{
    tk_mutex_lock(&self->lock);
    entry **place = bucket_of(self, set);
    while (*place && memcmp(&(*place)->set, set, sizeof *set) != 0)
        place = &(*place)->next;
    if (!*place && made) {
        *place = made;
        self->count++;
    }
    entry *found = *place;
    tk_mutex_unlock(&self->lock);
    return found;
}

static tokui_status set_moments(const tk_subset_scorer *base, const tk_draws *draws,
                                tk_arena *scratch, tk_subset_fit *fit, tokui_error *err)
{
    const tk_model *model = draws->model;
    const size_t count = tk_draws_count(draws);
    void *work = model->type->work_new(model, scratch);
    double *outputs = TK_NEW(scratch, double, model->output_count),
           *values = TK_NEW(scratch, double, base->width *count);
    size_t *places = TK_NEW(scratch, size_t, base->width);
    if (scratch->failed)
        return tk_no_memory(err);
    for (size_t c = 0; c < base->width; c++)
        while (places[c] < model->output_count &&
               strcmp(model->output_names[places[c]], base->names[c]) != 0)
            places[c]++;
    for (size_t s = 0; s < count; s++) {
        model->type->outputs(model, work, tk_draws_at(draws, s), outputs);
        for (size_t c = 0; c < base->width; c++)
            values[c * count + s] = places[c] < model->output_count ? outputs[places[c]] : 0;
    }
    for (size_t c = 0; c < base->width; c++) {
        const double *x = values + c * count;
        for (size_t s = 0; s < count; s++)
            fit->means[c] += x[s] / (double)count;
        for (size_t s = 0; s < count; s++)
            fit->variances[c] +=
                (x[s] - fit->means[c]) * (x[s] - fit->means[c]) / (double)(count - 1);
        if (fit->variances[c] > 0)
            TK_TRY(tk_mcse_of_mean(x, draws->chains, draws->length, &fit->mcse_of_means[c], err));
    }
    return TOKUI_OK;
}

static tokui_status run(const scorer *self, tk_pool *pool, tk_inference *inference,
                        tk_model **model, entry *made, tokui_error *err)
{
    const tk_subset_space *space = self->base.space;
    tk_candidate own;
    TK_TRY(tk_subset_candidate(space, &made->set, &inference->arena, &own, err));
    TK_TRY(tk_candidate_build(&(tk_candidates){1, &own, *space->frame}, 0, model, err));
    tk_plan plan = tk_plan_for(&self->settings, *model, own.spec->text, true);
    plan.random = tk_random_for(&plan.random, TK_STREAM_SUBSETS, 0);
    plan.frame = space->frame;
    plan.draws = self->settings.options.iterations ? plan.draws : DRAWS;
    plan.precision *= LOOSER;
    tk_pool part;
    tk_pool_part(pool, 0, &part);
    TK_TRY(tk_blame_candidate(own.spec->name, tk_infer(*model, &plan, &part, inference, err), err));
    if (inference->is_unfinished)
        return tk_fail(err, TOKUI_ECANCELLED, "interrupted");
    if (!tk_has_free_energy(inference))
        return tk_fail(err, TOKUI_EINVAL, "%.200s has no free energy to search by: %s",
                       own.spec->name, inference->free_energy.reason);
    const size_t width = self->base.width;
    double *moments = TK_NEW(&made->arena, double, 3 * width);
    if (!moments)
        return tk_no_memory(err);
    made->fit = (tk_subset_fit){inference->free_energy.estimate.value,
                                inference->free_energy.estimate.mcse,
                                moments,
                                moments + width,
                                moments + 2 * width,
                                0};
    return set_moments(&self->base, &inference->draws, &inference->arena, &made->fit, err);
}

static tokui_status score(tk_subset_scorer *base, void *work, const tk_subset *set,
                          bool with_moments, tk_pool *pool, const tk_subset_fit **fit,
                          tokui_error *err)
{
    (void)work, (void)with_moments;
    scorer *self = (scorer *)base;
    entry *found = find_or_keep(self, set, NULL);
    if (!found) {
        entry *made = tk_arena_owner(sizeof *made);
        if (!made)
            return tk_no_memory(err);
        tk_inference inference = {0};
        tk_model *model = NULL;
        made->set = *set;
        const tokui_status status = run(self, pool, &inference, &model, made, err);
        tk_arena_free(&inference.arena);
        tk_model_free(model);
        found = status == TOKUI_OK ? find_or_keep(self, set, made) : NULL;
        if (found != made)
            tk_arena_free(&made->arena);
        if (!found)
            return status;
    }
    *fit = &found->fit;
    return TOKUI_OK;
}

static void destroy(void *object)
{
    scorer *self = object;
    for (size_t b = 0; b < BUCKETS; b++)
        for (entry *own = self->buckets[b], *next = NULL; own; own = next) {
            next = own->next;
            tk_arena_free(&own->arena);
        }
}

tk_subset_scorer *tk_sampled_scorer_new(const tk_subset_space *space, const tk_model *whole,
                                        const tk_settings *settings, tk_arena *arena)
{
    scorer *self = TK_NEW(arena, scorer, 1);
    if (!self)
        return NULL;
    self->base = (tk_subset_scorer){
        space, whole->output_count - whole->effect_outputs, whole->output_names, work_new, score,
        0};
    self->settings = *settings;
    self->settings.wanted = TK_WANT_EVIDENCE;
    self->lock = (tk_mutex)TK_MUTEX_INIT;
    return tk_arena_adopt(arena, self, destroy) ? &self->base : NULL;
}

size_t tk_sampled_scorer_runs(const tk_subset_scorer *base)
{
    return ((const scorer *)base)->count;
}
