#include "study/store/fitted.h"

#include <string.h>
#include <strings.h>

#include "base/special.h"
#include "data/table_bytes.h"
#include "study/setup/settings.h"

/* Of a closed form, as many as a sampler gives by default. */
enum { EXACT_CHAINS = 4, EXACT_LENGTH = 1000 };

tk_store *tk_store_new(size_t count)
{
    tk_store *store = tk_arena_owner(sizeof *store);
    if (store && !(store->fits = TK_NEW(&store->arena, tk_fitted, count))) {
        tk_arena_free(&store->arena);
        return NULL;
    }
    for (size_t m = 0; store && m < count; m++)
        store->fits[store->count++].store = store;
    if (store)
        store->users = 1;
    return store;
}

void tk_store_release(tk_store *store)
{
    if (!store || --store->users > 0)
        return;
    for (size_t m = 0; m < store->count; m++) {
        tk_model_free(store->fits[m].model);
        tk_arena_free(&store->fits[m].arena);
    }
    tokui_table_free(store->table);
    tk_arena_free(&store->arena);
}

static void release(void *store)
{
    tk_store_release(store);
}

bool tk_store_share(tk_store *store, tk_arena *arena)
{
    store->users++;
    return tk_arena_adopt(arena, store, release);
}

static bool mentions(const char *text, const char *name)
{
    while (*text && strncasecmp(text, name, strlen(name)) != 0)
        text++;
    return *text && *name;
}

/* A spec may name a column that its model does not read, as in y ~ . - id. */
static void mark_columns(const tk_candidate *item, const tokui_table *table, bool *is_needed)
{
    for (size_t c = 0; c < item->columns.count + item->columns.aside; c++)
        is_needed[item->columns.index[c]] = true;
    for (size_t c = 0; c < table->width && !item->spec->is_file; c++)
        is_needed[c] |= strchr(item->spec->formula, '-') &&
                        mentions(item->spec->formula, table->columns[c].name);
}

static tokui_status copy_rows(tk_store *store, const tk_candidates *candidates, tokui_error *err)
{
    const tokui_table *table = candidates->frame.table;
    tk_frame *frame = &store->frame;
    bool *is_needed = TK_NEW(&store->arena, bool, table->width);
    size_t *places = TK_NEW(&store->arena, size_t, table->width);
    if (frame->rows)
        frame->rows = tk_arena_copy(&store->arena, frame->rows, frame->n, sizeof *frame->rows);
    if (store->arena.failed)
        return tk_no_memory(err);
    for (size_t m = 0; m < store->count; m++)
        mark_columns(&candidates->items[m], table, is_needed);
    for (size_t c = 1; c < table->width; c++)
        places[c] = places[c - 1] + is_needed[c - 1];
    for (size_t m = 0; m < store->count; m++)
        for (size_t c = 0; c < store->fits[m].columns.count; c++)
            store->fits[m].columns.index[c] = places[store->fits[m].columns.index[c]];
    tk_text bytes = {0};
    tk_table_pack(table, is_needed, &(tk_channel){.out = &bytes});
    const tokui_status status =
        bytes.failed
            ? tk_no_memory(err)
            : tk_table_unpack(&(tk_channel){NULL, bytes.data, bytes.length, &store->arena, false},
                              &store->table, err);
    tk_text_free(&bytes);
    frame->table = store->table;
    return status;
}

tokui_status tk_store_fill(tk_store *store, const tk_candidates *candidates, tk_model **models,
                           bool is_lasting, tokui_error *err)
{
    tk_arena *arena = &store->arena;
    store->frame = candidates->frame;
    for (size_t m = 0; m < store->count; m++) {
        tk_fitted *fitted = &store->fits[m];
        fitted->draws.model = fitted->model = models[m];
        if (!candidates->items)
            continue;
        const tk_spec *spec = candidates->items[m].spec;
        const tk_columns *columns = &candidates->items[m].columns;
        fitted->spec = (tk_spec){.text = tk_arena_strdup(arena, spec->text),
                                 .source = tk_arena_strdup(arena, spec->source),
                                 .is_subset = spec->is_subset,
                                 .option_count = spec->option_count};
        fitted->columns = (tk_columns){
            columns->responses, columns->count,
            .index = tk_arena_copy(arena, columns->index, columns->count, sizeof(size_t))};
    }
    if (arena->failed)
        return tk_no_memory(err);
    return is_lasting && candidates->items ? copy_rows(store, candidates, err) : TOKUI_OK;
}

static tk_draws copy_of(const tk_draws *draws, size_t most, tk_arena *arena)
{
    const size_t dim = draws->model->dim;
    const size_t length = tk_min_size(draws->length, (most - 1) / draws->chains + 1);
    tk_draws copy = {draws->model,
                     draws->beta,
                     draws->chains,
                     length,
                     TK_NEW(arena, double, draws->chains *length *dim),
                     TK_NEW(arena, tk_draw_record, draws->chains * length),
                     {dim, .scale = tk_arena_copy(arena, draws->metric.scale, dim, sizeof(double))},
                     draws->step};
    for (size_t s = 0; s < tk_draws_count(&copy) && !arena->failed; s++) {
        const size_t from = s / length * draws->length + s % length * draws->length / length;
        memcpy(tk_draws_at(&copy, s), tk_draws_at(draws, from), dim * sizeof(double));
        copy.records[s] = draws->records[from];
    }
    return copy;
}

tokui_status tk_fitted_keep(tk_fitted *fitted, const tk_draws *draws, size_t most, tokui_error *err)
{
    if (draws->length > 0)
        fitted->draws = copy_of(draws, most, &fitted->arena);
    return fitted->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

static tokui_status draw_exactly(const tk_fitted *fitted, size_t most, tk_arena *arena,
                                 tk_draws *draws, tokui_error *err)
{
    const tk_model *model = fitted->model;
    const size_t length = tk_min_size(EXACT_LENGTH, most / EXACT_CHAINS);
    const size_t count = EXACT_CHAINS * length;
    *draws = (tk_draws){model,
                        1,
                        EXACT_CHAINS,
                        length,
                        TK_NEW(arena, double, count * model->dim),
                        TK_NEW(arena, tk_draw_record, count),
                        .metric = tk_metric_new(model->dim, TK_METRIC_DIAGONAL, arena)};
    void *work = model->type->work_new(model, arena);
    if (arena->failed)
        return tk_no_memory(err);
    tk_random random = tk_random_for(&fitted->random, TK_STREAM_EXACT_DRAWS, 0);
    TK_TRY(model->type->conjugacy.draw_posterior(model, count, &random, draws->w, err));
    for (size_t s = 0; s < count; s++) {
        draws->records[s].acceptance = 1;
        TK_TRY(tk_evaluate(model, work, tk_draws_at(draws, s), &draws->records[s].density, err));
    }
    return TOKUI_OK;
}

tokui_status tk_fitted_draws(const tk_fitted *fitted, size_t most, tk_arena *arena, tk_draws *draws,
                             tokui_error *err)
{
    if (!tk_fitted_has_draws(fitted))
        return tk_fail(err, TOKUI_EINVAL,
                       "it has no draws, as it failed, was stopped, or had no prediction among its "
                       "criteria");
    if (fitted->draws.length == 0)
        return draw_exactly(fitted, most, arena, draws, err);
    *draws = tk_draws_count(&fitted->draws) > most ? copy_of(&fitted->draws, most, arena)
                                                   : fitted->draws;
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}

static void move_record(tk_channel *channel, tk_draw_record *record)
{
    tk_draw_record own = *record;
    TK_MOVE(channel, own.density.log_prior);
    TK_MOVE(channel, own.density.log_lik);
    TK_MOVE(channel, own.acceptance);
    TK_MOVE(channel, own.energy);
    TK_MOVE(channel, own.depth);
    TK_MOVE(channel, own.gradients);
    own.diverged = tk_move_flag(channel, own.diverged);
    if (!channel->out)
        *record = own;
}

void tk_move_fitted(tk_channel *channel, tk_fitted *fitted)
{
    tk_draws *draws = &fitted->draws;
    const size_t dim = fitted->model->dim;
    TK_MOVE(channel, fitted->random.key);
    TK_MOVE(channel, fitted->warmup);
    TK_MOVE(channel, fitted->max_depth);
    TK_MOVE(channel, draws->beta);
    TK_MOVE(channel, draws->step);
    draws->chains = tk_move_count(channel, draws->chains, TK_MAX_CHAINS);
    draws->length =
        tk_move_count(channel, draws->length,
                      channel->left / sizeof(tk_draw_record) / tk_max_size(draws->chains, 1));
    const size_t count = tk_draws_count(draws);
    draws->metric.scale = tk_move_array(channel, draws->metric.scale, dim, sizeof(double));
    draws->w = tk_move_array(channel, draws->w, count * dim, sizeof(double));
    if (!channel->out) {
        draws->records = TK_NEW(channel->arena, tk_draw_record, count);
        channel->is_damaged |= !channel->arena->failed && draws->length > 0 &&
                               (count == 0 || !draws->w || !draws->metric.scale);
    }
    for (size_t s = 0; s < count && draws->records && !channel->is_damaged; s++)
        move_record(channel, &draws->records[s]);
}
