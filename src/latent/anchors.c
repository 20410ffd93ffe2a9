/* A sequence of choices is a distribution of permutations that can be both drawn from and evaluated
 * in O(k^2), where the sum over all of them is a permanent. */
#include "latent/anchors.h"

#include <string.h>

#include "base/special.h"

/* In nats below the likeliest: a term that rounding would lose. */
static const double NEGLIGIBLE = 40;

tk_anchors *tk_anchors_new(const tk_components *components, tk_arena *arena)
{
    tk_anchors *self = TK_NEW(arena, tk_anchors, 1);
    if (!self)
        return NULL;
    self->components = components;
    self->scratch = TK_NEW(arena, double, components->scratch_size);
    self->log_labellings = tk_lgamma((double)components->k + 1);
    for (size_t m = 0; m < TK_MAX_ANCHORS; m++) {
        self->items[m].sums = TK_NEW(arena, double, components->size);
        self->items[m].theta = TK_NEW(arena, double, components->size);
    }
    return arena->failed ? NULL : self;
}

void tk_anchors_add(tk_anchors *self, const double *sums, double weight, double min_weight)
{
    const tk_components *components = self->components;
    if (self->count == TK_MAX_ANCHORS)
        return;
    tk_anchor *anchor = &self->items[self->count];
    memcpy(anchor->sums, sums, components->size * sizeof *sums);
    tk_components_mean_theta(components, sums, self->scratch, anchor->theta);
    anchor->log_marginal = tk_components_log_marginal(components, sums, self->scratch);
    anchor->weight = weight;
    anchor->min_weight = min_weight;
    if (!isfinite(anchor->log_marginal))
        return;
    for (size_t j = 0; j < components->k; j++)
        anchor->by_size[components->k - 1 -
                        tk_place_among(sums, components->width, components->k, j)] = j;
    self->count++;
}

static void swap(tk_anchor *a, tk_anchor *b)
{
    const tk_anchor first = *a;
    *a = *b;
    *b = first;
}

void tk_anchors_prune(tk_anchors *self, size_t max_count, double min_weight)
{
    tk_anchor *items = self->items;
    size_t kept = 0, droppable = 0;
    double total = 0;
    for (size_t m = 1; m < self->count; m++)
        for (size_t at = m; at > 0 && items[at].weight > items[at - 1].weight; at--)
            swap(&items[at], &items[at - 1]);
    for (size_t m = 0; m < self->count; m++) {
        if (items[m].min_weight == 0 && (items[m].weight < min_weight || droppable++ >= max_count))
            continue;
        items[m].weight = fmax(items[m].weight, items[m].min_weight);
        total += items[m].weight;
        swap(&items[kept++], &items[m]);
    }
    self->count = kept;
    for (size_t m = 0; m < kept; m++) {
        items[m].weight /= total;
        items[m].log_weight = log(items[m].weight);
    }
}

size_t tk_anchors_draw(const tk_anchors *self, tk_random *random)
{
    double weights[TK_MAX_ANCHORS] = {0};
    for (size_t m = 0; m < self->count; m++)
        weights[m] = self->items[m].weight;
    return tk_draw_category(weights, self->count, random);
}

/* Overwrites logs with chances, and returns the log of their total. */
static double normalise(double *x, size_t count, size_t *likeliest)
{
    double total = 0;
    *likeliest = 0;
    for (size_t i = 1; i < count; i++)
        *likeliest = x[i] > x[*likeliest] ? i : *likeliest;
    const double top = x[*likeliest];
    for (size_t i = 0; i < count; i++) {
        x[i] = i == *likeliest ? 1 : x[i] > top - NEGLIGIBLE ? exp(x[i] - top) : 0;
        total += x[i];
    }
    if (total == 1)
        return top;
    for (size_t i = 0; i < count; i++)
        x[i] /= total;
    return top + log(total);
}

typedef enum rule { LIKELIEST, IDENTITY, DRAWN } rule;

/* Returns the sum of the logs of the choices' normalisers. */
static double pair_off(const tk_fit_to_anchors *fit, size_t anchor, rule by, tk_random *random,
                       size_t *partners)
{
    const size_t k = fit->k;
    size_t left[TK_MAX_COMPONENTS];
    double chances[TK_MAX_COMPONENTS], log_normalisers = 0;
    for (size_t j = 0; j < k; j++)
        left[j] = j;
    for (size_t turn = 0; turn < k; turn++) {
        const size_t chooser = fit->turns[anchor][turn], count = k - turn;
        size_t chosen = 0, own = 0;
        for (size_t i = 0; i < count; i++) {
            chances[i] = fit->scores[(anchor * k + chooser) * k + left[i]];
            own = left[i] == chooser ? i : own;
        }
        log_normalisers += normalise(chances, count, &chosen);
        if (by != LIKELIEST)
            chosen = by == IDENTITY ? own : tk_draw_category(chances, count, random);
        partners[chooser] = left[chosen];
        memmove(left + chosen, left + chosen + 1, (count - 1 - chosen) * sizeof *left);
    }
    return log_normalisers;
}

double tk_pair_greedily(const tk_fit_to_anchors *fit, size_t anchor, size_t *partners)
{
    return pair_off(fit, anchor, LIKELIEST, NULL, partners);
}

double tk_log_chance_of_labels(const tk_fit_to_anchors *fit, size_t anchor)
{
    size_t partners[TK_MAX_COMPONENTS], likeliest = 0;
    double chances[TK_MAX_ANCHORS];
    memcpy(chances, fit->log_chances, sizeof chances);
    double log_chance = fit->log_chances[anchor] - normalise(chances, fit->count, &likeliest) -
                        pair_off(fit, anchor, IDENTITY, NULL, partners);
    for (size_t j = 0; j < fit->k; j++)
        log_chance += fit->scores[(anchor * fit->k + j) * fit->k + j];
    return log_chance;
}

size_t tk_draw_labels(const tk_fit_to_anchors *fit, tk_random *random, size_t *partners,
                      bool *differs)
{
    size_t anchor = 0;
    double chances[TK_MAX_ANCHORS];
    memcpy(chances, fit->log_chances, sizeof chances);
    normalise(chances, fit->count, &anchor);
    anchor = tk_draw_category(chances, fit->count, random);
    pair_off(fit, anchor, DRAWN, random, partners);
    *differs = false;
    for (size_t j = 0; j < fit->k; j++)
        *differs |= partners[j] != j;
    return anchor;
}
