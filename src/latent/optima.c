/* The optima with j + 1 occupied classes are sought by splitting each class of the best few with j
 * (after Verbeek, Vlassis and Krose 2003), and from k-means. A class may empty on the way, so the
 * best with j can improve later. The cost is O(k^2) climbs, of which the best are then finished. */
#include "latent/optima.h"

#include <string.h>

#include "base/special.h"
#include "latent/starts.h"

enum {
    KEPT_A_SIZE = 4, /* of the optima with one number of occupied classes */
    PARENTS = 2,
    ROUGH_STEPS = 40,
    FINE_STEPS = 200,
    MIN_STARTS = 6, /* for each number of classes */
    MAX_STARTS = 48,
    FRESH_EVERY = 4 /* of the starts, one in so many is from k-means */
};

/* In nats of log-likelihood a step. Past so many rows the first is for that many. */
static const double ROUGH_GAIN = 0.03, FINE_GAIN = 1e-3, MANY_ROWS = 3000;

/* Nanoseconds for a search, where that allows more than the least number of starts. */
static const double AFFORDABLE = 1e8;

/* Two optima are one below this divergence, in nats. */
static const double SAME = 2;

typedef struct search {
    tk_optima *found;
    const tk_random *random;
    tk_pool *pool;
    tk_arena arena;
    tk_class_starts *starts; /* one a thread */
    size_t size;             /* the occupied classes that the starts have; 0 for given sums */
    size_t parent_count;
    const tk_variational *parents[PARENTS];
    tk_variational *climbs;
} search;

static size_t starts_a_size(const tk_classes *model)
{
    const size_t k = model->components->k;
    const double affordable = AFFORDABLE / (model->base.cost * ROUGH_STEPS * (double)k);
    return (size_t)fmin(fmax(affordable, (double)(MIN_STARTS + 2 * tk_min_size(k, MAX_STARTS / 4))),
                        MAX_STARTS);
}

size_t tk_optima_climbs(const tk_classes *model)
{
    return (starts_a_size(model) + KEPT_A_SIZE) * model->components->k;
}

double tk_optimum_log_mass(const tk_optima *self, const tk_variational *optimum)
{
    const size_t k = self->model->components->k;
    return optimum->bound + tk_lgamma((double)k + 1) -
           tk_lgamma((double)(k - optimum->occupied) + 1);
}

bool tk_optima_are_regular(const tk_optima *self, double nats)
{
    return self->count > 1 && self->items->occupied == self->model->components->k &&
           tk_optimum_log_mass(self, self->items) >
               tk_optimum_log_mass(self, self->items + 1) + nats;
}

/* At the maximising beta, a draw is the maximum. */
static bool is_spurious(const tk_variational_work *work, const tk_variational *optimum)
{
    const tk_model *model = &work->model->base;
    tk_random random = tk_random_seed(0);
    tk_components_draw(work->model->components, optimum->sums, work->of_model->at.scratch, &random,
                       work->w);
    return tk_classes_is_spurious(model, work->of_model, work->w);
}

static void make_start(const search *self, tk_class_starts *starts, size_t index, double *sums)
{
    tk_random random = tk_random_child(self->random, self->size * MAX_STARTS + index);
    const size_t split = index - index / FRESH_EVERY - 1, classes = self->size - 1;
    if (self->parent_count == 0 || index % FRESH_EVERY == 0) {
        tk_start_afresh(starts, self->size, &random, sums);
    } else {
        const size_t way = split / classes;
        tk_start_by_splitting(starts, self->parents[way / TK_WAYS_TO_SPLIT % self->parent_count],
                              self->found->beta, split % classes, way, &random, sums);
    }
    for (size_t f = 0; f < self->found->model->components->size; f++)
        sums[f] *= self->found->beta;
}

static tokui_status climb(void *context, size_t index, size_t thread, tokui_error *err)
{
    const search *self = context;
    tk_class_starts *starts = &self->starts[thread];
    const double beta = self->found->beta, rows = (double)self->found->model->base.n;
    tk_variational *own = &self->climbs[index];
    TK_TRY(tk_pool_step(self->pool, err));
    if (self->size > 0)
        make_start(self, starts, index, own->sums);
    tk_variational_climb(&starts->variational, beta, self->size > 0 ? ROUGH_STEPS : FINE_STEPS,
                         self->size > 0 ? ROUGH_GAIN * fmax(1, rows / MANY_ROWS) : FINE_GAIN, own);
    if (beta == TK_MAXIMISING_BETA && isfinite(own->bound) &&
        is_spurious(&starts->variational, own))
        own->bound = -INFINITY;
    return TOKUI_OK;
}

/* Takes the place of the same optimum, or of the least of its size, if it is higher. */
static void offer(const search *self, const tk_variational *new, size_t hits)
{
    tk_optima *found = self->found;
    size_t place = found->count, of_size = 0;
    for (size_t m = 0; m < found->count; m++) {
        const tk_variational *old = &found->items[m];
        if (old->occupied != new->occupied)
            continue;
        if (tk_variational_divergence(&self->starts->variational, old, new) <
            SAME * fmax(1, found->beta)) {
            place = m;
            found->hits[m] += hits;
            hits = found->hits[m];
            break;
        }
        if (++of_size == KEPT_A_SIZE)
            place = m;
    }
    if (!(new->bound > (place < found->count ? found->items[place].bound : -INFINITY)))
        return;
    found->count += place == found->count;
    tk_variational room = found->items[place];
    tk_variational_copy(found->model->components, &room, new);
    for (; place > 0 &&
           tk_optimum_log_mass(found, &found->items[place - 1]) < tk_optimum_log_mass(found, &room);
         place--) {
        found->items[place] = found->items[place - 1];
        found->hits[place] = found->hits[place - 1];
    }
    found->items[place] = room;
    found->hits[place] = hits;
}

static tokui_status climb_from_starts(search *self, size_t size, tokui_error *err)
{
    const tk_optima *found = self->found;
    const size_t count = size > 1 ? starts_a_size(found->model) : 1;
    self->size = size;
    self->parent_count = 0;
    for (size_t m = 0; m < found->count && self->parent_count < PARENTS; m++)
        if (found->items[m].occupied == size - 1 && size > 1)
            self->parents[self->parent_count++] = &found->items[m];
    TK_TRY(tk_pool_for(self->pool, count, climb, self, err));
    for (size_t c = 0; c < count; c++)
        offer(self, &self->climbs[c], 1);
    return TOKUI_OK;
}

/* `from` may be the search's own optima, which the finished ones then replace. */
static tokui_status climb_from_optima(search *self, const tk_optima *from, tokui_error *err)
{
    tk_optima *found = self->found;
    const size_t count = tk_min_size(from->count, MAX_STARTS);
    size_t hits[MAX_STARTS] = {0};
    self->size = 0;
    for (size_t m = 0; m < count; m++) {
        hits[m] = from == found ? from->hits[m] : 1;
        for (size_t f = 0; f < found->model->components->size; f++)
            self->climbs[m].sums[f] = from->items[m].sums[f] * found->beta / from->beta;
    }
    TK_TRY(tk_pool_for(self->pool, count, climb, self, err));
    found->count = 0;
    for (size_t m = 0; m < count; m++)
        offer(self, &self->climbs[m], hits[m]);
    return TOKUI_OK;
}

static tokui_status run(search *self, const tk_optima *known, tokui_error *err)
{
    tk_optima *found = self->found;
    const tk_components *components = found->model->components;
    const size_t room = KEPT_A_SIZE * (components->k + 1), threads = tk_pool_threads(self->pool);
    found->items = TK_NEW(&found->arena, tk_variational, room);
    found->hits = TK_NEW(&found->arena, size_t, room);
    self->climbs = TK_NEW(&self->arena, tk_variational, MAX_STARTS);
    self->starts = TK_NEW(&self->arena, tk_class_starts, threads);
    for (size_t m = 0; found->items && m < room; m++)
        found->items[m] = tk_variational_new(components, &found->arena);
    for (size_t c = 0; self->climbs && c < MAX_STARTS; c++)
        self->climbs[c] = tk_variational_new(components, &self->arena);
    for (size_t t = 0; self->starts && t < threads; t++)
        self->starts[t] = tk_class_starts_new(found->model, &self->arena);
    if (!found->items || !found->hits || !self->climbs || found->arena.failed || self->arena.failed)
        return tk_no_memory(err);
    if (known)
        TK_TRY(climb_from_optima(self, known, err));
    for (size_t size = 1; self->random && size <= components->k; size++)
        TK_TRY(climb_from_starts(self, size, err));
    return self->random ? climb_from_optima(self, found, err) : TOKUI_OK;
}

tokui_status tk_optima_search(tk_optima *found, const tk_optima *known, const tk_random *random,
                              tk_pool *pool, tokui_error *err)
{
    search self = {found, random, .pool = pool};
    const tokui_status status = run(&self, known, err);
    tk_arena_free(&self.arena);
    return status;
}
