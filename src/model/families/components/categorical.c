/* A latent class: independent items, each with a Dirichlet prior over its levels. The features
 * after the first mark each item's level. */
#include <string.h>

#include "base/linalg.h"
#include "base/number.h"
#include "model/families/components/component.h"
#include "model/families/parts/simplex.h"

enum { MAX_LEVELS = 50 };

typedef struct item {
    tk_levels levels;
    tk_simplex simplex;
    double *values; /* of the levels: themselves if they are numbers, else 1, 2, ... */
} item;

typedef struct categorical {
    tk_component base;
    item *items;
} categorical;

static const item *first_item(const tk_component *base)
{
    return ((const categorical *)base)->items;
}

static const item *past_items(const tk_component *base)
{
    return first_item(base) + base->response_count;
}

static tokui_status read(const tk_component *base, const tk_frame *frame, tk_arena *arena,
                         tk_observations *rows, tokui_error *err)
{
    const item *items = first_item(base);
    for (size_t c = 0, first = 1; rows->values && c < base->response_count; c++) {
        size_t *codes = NULL;
        TK_TRY(tk_frame_codes(frame, base->columns[c], &items[c].levels, arena, &codes, err));
        for (size_t i = 0; i < frame->n; i++)
            rows->values[(first + codes[i]) * tk_padded(frame->n) + i] = 1;
        first += items[c].levels.count;
        tk_arena_release(arena, codes);
    }
    return TOKUI_OK;
}

static double expand(const tk_component *base, const double *w, double *chance, double *theta)
{
    double log_prior = 0;
    *theta++ = 0;
    for (const item *it = first_item(base); it < past_items(base); it++) {
        log_prior += tk_simplex_expand(&it->simplex, w, chance, theta);
        w += it->levels.count - 1;
        chance += it->levels.count;
        theta += it->levels.count;
    }
    return log_prior;
}

static void gradient_of(const tk_component *base, const double *w, double *chance,
                        const double *sums, double prior_power, double *gradient)
{
    (void)w;
    for (const item *it = first_item(base); it < past_items(base); it++) {
        tk_simplex_gradient(&it->simplex, chance, sums + 1, prior_power, gradient);
        gradient += it->levels.count - 1;
        chance += it->levels.count;
        sums += it->levels.count;
    }
}

static void draw(const tk_component *base, const double *sums, double *scratch, tk_random *random,
                 double *w)
{
    (void)scratch;
    for (const item *it = first_item(base); it < past_items(base); it++) {
        tk_simplex_draw(&it->simplex, sums + 1, random, w);
        w += it->levels.count - 1;
        sums += it->levels.count;
    }
}

/* First the mean position among the levels, from 0 to 1, which orders the classes. */
static void outputs(const tk_component *base, const double *w, double *chance, double *values)
{
    double *score = values++;
    expand(base, w, chance, chance + base->feature_count);
    *score = 0;
    for (const item *it = first_item(base); it < past_items(base); it++) {
        for (size_t level = 1; level < it->levels.count; level++) {
            *values++ = chance[level];
            *score += chance[level] * (double)level /
                      (double)((it->levels.count - 1) * base->response_count);
        }
        chance += it->levels.count;
    }
}

static void respond(const tk_component *base, const double *w, double *chance, double trials,
                    tk_random *random, double *responses, double *means)
{
    (void)w, (void)trials;
    for (const item *it = first_item(base); it < past_items(base); it++) {
        *responses++ = it->values[tk_draw_category(chance, it->levels.count, random)];
        *means++ = tk_dot(chance, it->values, it->levels.count);
        chance += it->levels.count;
    }
}

static tokui_status read_item(const tk_component_request *request, size_t c, double shape,
                              categorical *self, tokui_error *err)
{
    tk_arena *arena = request->arena;
    item *it = &self->items[c];
    const char *name = self->base.columns[c];
    TK_TRY(tk_sorted_levels(request->frame, request->columns->index[c], arena, &it->levels, err));
    const size_t count = it->levels.count;
    if (count < 2 || count > MAX_LEVELS)
        return tk_fail(
            err, TOKUI_EDATA,
            "'%s' has %zu distinct value%s; an item of a latent class model takes 2 to %d", name,
            count, count == 1 ? "" : "s", MAX_LEVELS);
    it->simplex = tk_simplex_new(count, shape, arena);
    if (!(it->values = TK_NEW(arena, double, count)))
        return tk_no_memory(err);
    bool numeric = true;
    for (size_t level = 0; level < count; level++) {
        const char *text = it->levels.names[level], *end = text + strlen(text);
        numeric &= tk_parse_number(text, end, &it->values[level]) == end;
        if (level > 0)
            tk_component_name(&self->base, "chance", tk_arena_printf(arena, "%s=%s", name, text),
                              arena);
    }
    for (size_t level = 0; level < count && !numeric; level++)
        it->values[level] = (double)level + 1;
    self->base.dim += count - 1;
    self->base.feature_count += count;
    return TOKUI_OK;
}

tokui_status tk_categorical_component(const tk_component_request *request,
                                      const tk_component **component, tokui_error *err)
{
    static const tk_component_type TYPE = {read, expand,  gradient_of,
                                           draw, outputs, .respond = respond};
    void *made = NULL;
    double shape = 1;
    TK_TRY(tk_component_start(request, (const char *[]){"shape", NULL}, &TYPE, sizeof(categorical),
                              &made, err));
    TK_TRY(tk_spec_positive(request->spec, "shape", &shape, err));
    categorical *self = made;
    tk_component *base = &self->base;
    size_t *levels = TK_NEW(request->arena, size_t, base->response_count);
    self->items = TK_NEW(request->arena, item, base->response_count);
    if (request->arena->failed)
        return tk_no_memory(err);
    base->feature_count = 1;
    tk_component_name(base, "score", NULL, request->arena);
    for (size_t c = 0; c < base->response_count; c++) {
        TK_TRY(read_item(request, c, shape, self, err));
        levels[c] = self->items[c].levels.count;
    }
    base->levels = levels;
    base->scratch_size = 2 * base->feature_count;
    base->prior = tk_arena_printf(request->arena, "each item's chances ~ Dirichlet(%g)", shape);
    *component = base;
    return TOKUI_OK;
}
