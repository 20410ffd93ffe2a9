/* Items that are independent given the class, each with a Dirichlet prior over its levels. A cell
 * is its level's number, and a feature marks one level. Given counts s of an item's L levels, the
 * next row has level l with the chance (shape + s_l) / (L shape + sum s). */
#include <string.h>

#include "base/number.h"
#include "base/special.h"
#include "model/families/components/emission.h"
#include "model/families/parts/simplex.h"

enum { MAX_LEVELS = 50 };

/* A product of chances goes into its log below this. */
static const double TINY_PRODUCT = 1e-200;

/* A smaller shape is lost to rounding when a count is added and taken away. */
static const double MIN_COLLAPSED_SHAPE = 1e-8;

typedef struct item {
    tk_levels levels;
    tk_simplex simplex;
    size_t first;   /* of its features */
    double *values; /* of the levels: themselves if they are numbers, else 1, 2, ... */
} item;

/* The predictive's state has a run for each class: shape + s for every level, and then each item's
 * total of those. */
typedef struct categorical {
    tk_emission base;
    item *items;
    size_t level_count;
    bool has_score;
} categorical;

static const item *items_of(const tk_emission *base)
{
    return ((const categorical *)base)->items;
}

static tokui_status read(const tk_emission *base, const tk_frame *frame, bool with_responses,
                         tk_arena *arena, tk_cells cells, tokui_error *err)
{
    for (size_t c = 0; with_responses && c < base->response_count; c++) {
        double *codes = NULL;
        TK_TRY(tk_frame_incomplete_codes(frame, base->columns[c], &items_of(base)[c].levels, arena,
                                         &codes, err));
        for (size_t i = 0; i < frame->n; i++)
            cells.values[i * cells.stride + c] = codes[i];
        tk_arena_release(arena, codes);
    }
    return TOKUI_OK;
}

static double describe(const tk_emission *base, const double *cells, size_t stride,
                       double *features)
{
    for (size_t c = 0; c < base->response_count; c++)
        if (!isnan(cells[c]))
            features[(items_of(base)[c].first + (size_t)cells[c]) * stride] = 1;
    return 0;
}

static const double *chances_of(const tk_emission *base, const tk_natural *at, size_t c,
                                size_t label)
{
    return at->kept + tk_emission_part(base, c, label)->kept_at;
}

/* The score is the mean position among the levels, from 0 to 1, which orders the classes. */
static void outputs(const tk_emission *base, const double *w, const tk_natural *at, size_t label,
                    double *values)
{
    (void)w;
    const bool has_score = ((const categorical *)base)->has_score;
    double score = 0, *next = values + has_score;
    for (size_t c = 0; c < base->response_count; c++) {
        const size_t last = items_of(base)[c].levels.count - 1;
        for (size_t level = 1; level <= last; level++) {
            *next = chances_of(base, at, c, label)[level];
            score += *next++ * (double)level / (double)(last * base->response_count);
        }
    }
    if (has_score)
        *values = score;
}

static void respond(const tk_emission *base, const double *w, const tk_natural *at, size_t label,
                    const double *cells, tk_random *random, double *responses, double *means)
{
    (void)w, (void)cells;
    for (size_t c = 0; c < base->response_count; c++) {
        const item *it = &items_of(base)[c];
        const double *chances = chances_of(base, at, c, label);
        responses[c] = it->values[tk_draw_category(chances, it->levels.count, random)];
        means[c] = tk_dot(chances, it->values, it->levels.count);
    }
}

static size_t run_of(const tk_emission *base)
{
    return ((const categorical *)base)->level_count + base->response_count;
}

static void reset(const tk_emission *base, const double *sums, double *scratch, double *state)
{
    (void)scratch;
    for (size_t label = 0; label < base->k; label++, state += run_of(base))
        for (size_t c = 0; c < base->response_count; c++) {
            const item *it = &items_of(base)[c];
            const double *counts = sums + tk_emission_part(base, c, label)->first;
            double total = 0;
            for (size_t level = 0; level < it->levels.count; level++) {
                state[it->first + level] = it->simplex.alpha + counts[level];
                total += state[it->first + level];
            }
            state[((const categorical *)base)->level_count + c] = total;
        }
}

static void predict(const tk_emission *base, const double *state, const double *cells,
                    const size_t *among, size_t count, double *log_density)
{
    const categorical *self = (const categorical *)base;
    for (size_t place = 0; place < count; place++) {
        const double *counts = state + among[place] * run_of(base),
                     *totals = counts + self->level_count;
        double product = 1;
        for (size_t c = 0; c < base->response_count; c++) {
            if (isnan(cells[c]))
                continue;
            product *= counts[self->items[c].first + (size_t)(int)cells[c]] / totals[c];
            if (product < TINY_PRODUCT) {
                log_density[place] += log(product);
                product = 1;
            }
        }
        log_density[place] += log(product);
    }
}

static void update(const tk_emission *base, double *state, const double *cells, size_t label,
                   double sign)
{
    const categorical *self = (const categorical *)base;
    double *counts = state + label * run_of(base), *totals = counts + self->level_count;
    for (size_t c = 0; c < base->response_count; c++)
        if (!isnan(cells[c])) {
            counts[self->items[c].first + (size_t)(int)cells[c]] += sign;
            totals[c] += sign;
        }
}

static tokui_status add_item(const tk_emission_request *request, size_t c, double shape,
                             categorical *self, tokui_error *err)
{
    tk_arena *arena = request->arena;
    tk_emission *base = &self->base;
    item *it = &self->items[c];
    const char *name = base->columns[c];
    tk_frame observed;
    TK_TRY(tk_frame_observed(request->frame, request->columns.index[c], arena, &observed, err));
    TK_TRY(tk_sorted_levels(&observed, request->columns.index[c], arena, &it->levels, err));
    tk_arena_release(arena, (void *)observed.rows);
    const size_t count = it->levels.count;
    if (count < 2 || count > MAX_LEVELS)
        return tk_fail(err, TOKUI_EDATA,
                       "'%s' has %zu distinct value%s; a categorical item takes 2 to %d", name,
                       count, count == 1 ? "" : "s", MAX_LEVELS);
    it->simplex = tk_simplex_new(count, shape, arena);
    it->first = self->level_count;
    if (!(it->values = TK_NEW(arena, double, count)))
        return tk_no_memory(err);
    bool numeric = true;
    for (size_t level = 0; level < count; level++) {
        const char *text = it->levels.names[level], *end = text + strlen(text);
        numeric &= tk_parse_number(text, end, &it->values[level]) == end;
        if (level > 0)
            tk_emission_profile(base, "chance", tk_arena_printf(arena, "%s=%s", name, text), NULL,
                                arena);
        if (level > 0 || count > 2)
            tk_emission_coordinate(base, it->first + level, arena);
    }
    for (size_t level = 0; level < count && !numeric; level++)
        it->values[level] = (double)level + 1;
    base->forms[base->form_count++] =
        (tk_part_form){&tk_dirichlet_part, &it->simplex, count, .class_dim = count - 1};
    self->level_count += count;
    return TOKUI_OK;
}

/* Beside numeric responses, `shape` is theirs, and they order the classes. */
static tokui_status make(const tk_emission_request *request, tk_emission **emission,
                         tokui_error *err)
{
    static const tk_emission_type TYPE = {read, describe, outputs, respond,
                                          .predictive = {reset, predict, update}};
    tk_arena *arena = request->arena;
    const size_t count = request->columns.responses;
    size_t *levels = TK_NEW(arena, size_t, count);
    item *items = TK_NEW(arena, item, count);
    categorical *self = tk_emission_start(request, &TYPE, sizeof *self);
    double shape = 1;
    if (!self)
        return tk_no_memory(err);
    tk_emission *base = *emission = &self->base;
    self->items = items;
    if ((self->has_score = request->is_alone)) {
        TK_TRY(tk_spec_positive(request->spec, "shape", &shape, err));
        tk_emission_name(base, "score", NULL, arena);
    }
    for (size_t c = 0; c < count; c++) {
        TK_TRY(add_item(request, c, shape, self, err));
        levels[c] = items[c].levels.count;
    }
    base->levels = levels;
    base->scratch_size = MAX_LEVELS;
    base->predictive_size = shape < MIN_COLLAPSED_SHAPE ? 0 : base->k * run_of(base);
    base->prior = tk_arena_printf(arena, "each item's chances ~ Dirichlet(%g)", shape);
    return TOKUI_OK;
}

const tk_emission_kind tk_categorical_emission = {(const char *const[]){"shape", NULL}, make};
