/* The saved fit, whose format docs/predict.md gives. It holds what builds each model (its spec, any
 * source, the columns and the rows) and its draws in unconstrained coordinates. Loading builds the
 * models again, and checks that their densities at a saved point are what they were.
 *
 * Each move_ function below is a part of the format, as are tk_table_pack, tk_move_fitted,
 * tk_move_entry and tk_move_warnings. A change to one, or to a family's coordinates, needs a new
 * FORMAT and a migration. */
#include "tokui/use.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/special.h"
#include "data/stream.h"
#include "data/table_bytes.h"
#include "study/store/fitted.h"
#include "study/store/transfer.h"

enum { FORMAT = 1, MAGIC_LENGTH = 16, MAX_RESPONSES = TK_MAX_COLUMNS, READ_STEP = 1 << 20 };
static const char MAGIC[MAGIC_LENGTH + 1] = "tokui saved fit\n";

/* Other processors round differently. */
static const double AGREEMENT = 1e-6;

typedef struct header {
    char magic[MAGIC_LENGTH];
    uint64_t format, length, checksum; /* the last two of all that follows */
} header;

static uint64_t checksum_of(const char *bytes, size_t length)
{
    return crc32_z(0, (const unsigned char *)bytes, length);
}

/* Of the first draw, or of the origin where there is none. */
static tokui_status density_of(const tk_fitted *fitted, tk_density *density, tokui_error *err)
{
    const tk_model *model = fitted->model;
    tk_arena arena = {0};
    void *work = model->type->work_new(model, &arena);
    double *w = TK_NEW(&arena, double, tk_padded(model->dim));
    if (w && fitted->draws.length > 0)
        memcpy(w, fitted->draws.w, model->dim * sizeof *w);
    const tokui_status status =
        arena.failed ? tk_no_memory(err) : tk_evaluate(model, work, w, density, err);
    tk_arena_free(&arena);
    return status;
}

/* The best models are their places from 1, or 0. */
static void move_study(tk_channel *channel, tokui_result *result, size_t best[2])
{
    result->data = tk_move_text(channel, result->data);
    result->why_unranked = tk_move_text(channel, result->why_unranked);
    TK_MOVE(channel, result->seed);
    TK_MOVE(channel, result->dropped_rows);
    TK_MOVE(channel, result->missing_cells);
    TK_MOVE(channel, result->future);
    best[0] = tk_move_count(channel, best[0], result->model_count);
    best[1] = tk_move_count(channel, best[1], result->model_count);
    tk_move_warnings(channel, &result->warnings);
}

static void move_rows(tk_channel *channel, tk_frame *frame)
{
    frame->n = tk_move_count(channel, frame->n, TK_MAX_ROWS);
    frame->rows = tk_move_array(channel, frame->rows, frame->n, sizeof *frame->rows);
}

/* What builds a model, beside the table and the rows. */
typedef struct recipe {
    tk_spec spec;
    size_t pilot_count;
    const double *pilots;
} recipe;

static void move_recipe(tk_channel *channel, recipe *own)
{
    own->spec.text = tk_move_text(channel, own->spec.text);
    own->spec.source = tk_move_text(channel, own->spec.source);
    own->spec.is_subset = tk_move_flag(channel, own->spec.is_subset);
    own->spec.option_count = tk_move_flag(channel, own->spec.option_count > 0);
    own->pilot_count = tk_move_count(channel, own->pilot_count, MAX_RESPONSES);
    own->pilots = tk_move_array(channel, own->pilots, own->pilot_count, sizeof(double));
}

/* By their keys, so that a version with more of them reads these. */
static void move_criteria(tk_channel *channel, tk_model_result *model)
{
    const size_t count = tk_move_length(channel, TK_QUANTITY_COUNT);
    for (size_t k = 0; k < count && !channel->is_damaged; k++) {
        const char *key = tk_move_text(channel, channel->out ? tk_quantity_keys[k] : NULL);
        tk_entry entry = channel->out ? model->entries[k] : (tk_entry){0};
        tk_move_entry(channel, &entry);
        for (size_t q = 0; key && q < TK_QUANTITY_COUNT; q++)
            if (strcmp(key, tk_quantity_keys[q]) == 0)
                model->entries[q] = entry;
    }
}

static void move_result(tk_channel *channel, tk_model_result *model)
{
    model->name = tk_move_text(channel, model->name);
    model->spec = tk_move_text(channel, model->spec);
    model->prior = tk_move_text(channel, model->prior);
    model->method = tk_move_text(channel, model->method);
    model->error = tk_move_text(channel, model->error);
    model->is_exact = tk_move_flag(channel, model->is_exact);
    TK_MOVE(channel, model->integrated_effects);
    TK_MOVE(channel, model->matched_rows);
    TK_MOVE(channel, model->refitted_rows);
    TK_MOVE(channel, model->future_refits);
    TK_MOVE(channel, model->subsample);
    TK_MOVE(channel, model->sampling.gradients);
    TK_MOVE(channel, model->sampling.divergences);
    move_criteria(channel, model);
    tk_move_warnings(channel, &model->warnings);
}

static void move_check(tk_channel *channel, tk_density *density)
{
    TK_MOVE(channel, density->log_prior);
    TK_MOVE(channel, density->log_lik);
}

static tokui_status pack(const tokui_result *result, tk_channel *channel, tokui_error *err)
{
    const tk_store *store = result->models->fitted->store;
    if (!store->table || result->models->entries[TK_LOCAL_LAMBDA].applies)
        return tk_fail(err, TOKUI_EINVAL, "%s cannot be saved",
                       store->table ? "a local run is no posterior, and"
                                    : "a model given as functions");
    tokui_result study = *result;
    tk_frame frame = store->frame;
    size_t best[] = {study.best_prediction ? (size_t)(study.best_prediction - study.models) + 1 : 0,
                     study.best_evidence ? (size_t)(study.best_evidence - study.models) + 1 : 0};
    tk_move_text(channel, tokui_version());
    tk_move_flag(channel, result->command == TK_FIT);
    tk_move_count(channel, result->model_count, TK_MAX_CANDIDATES);
    move_study(channel, &study, best);
    tk_table_pack(store->table, NULL, channel);
    move_rows(channel, &frame);
    for (size_t m = 0; m < result->model_count; m++) {
        tk_model_result model = result->models[m];
        tk_fitted fitted = *model.fitted;
        tk_density density;
        TK_TRY(density_of(&fitted, &density, err));
        move_recipe(channel, &(recipe){fitted.spec, fitted.model->response_count,
                                       fitted.model->pilot_variances});
        move_result(channel, &model);
        tk_move_count(channel, fitted.model->dim, SIZE_MAX);
        tk_move_fitted(channel, &fitted);
        move_check(channel, &density);
    }
    return channel->out->failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tokui_result_save(const tokui_result *result, tokui_writer write, void *user,
                               tokui_error *err)
{
    TK_TRY(write ? tk_check_kept(result, err) : tk_fail(err, TOKUI_EINVAL, "the writer is NULL"));
    tk_text body = {0};
    tokui_status status = pack(result, &(tk_channel){.out = &body}, err);
    header head = {.format = FORMAT, body.length, checksum_of(tk_text_string(&body), body.length)};
    memcpy(head.magic, MAGIC, MAGIC_LENGTH);
    if (status == TOKUI_OK &&
        (write(user, (const char *)&head, sizeof head) || write(user, body.data, body.length)))
        status = tk_fail(err, TOKUI_EIO, "the fit could not be written");
    tk_text_free(&body);
    return status;
}

typedef struct loader {
    tk_arena scratch;
    tk_channel channel;
    const char *version; /* that saved it */
    tokui_result *result;
    tk_store *store;
} loader;

/* After each part that is read. */
static tokui_status check_part(const loader *self, bool is_sound, tokui_error *err)
{
    if (self->channel.arena->failed)
        return tk_no_memory(err);
    return is_sound && !self->channel.is_damaged
               ? TOKUI_OK
               : tk_fail(err, TOKUI_EDATA, "it is damaged: its parts do not fit together");
}

/* A source without options is the whole model, and its spec only a name. No file is ever read. */
static tokui_status read_spec(loader *self, const tk_spec *saved, tk_spec *spec, tokui_error *err)
{
    tk_spec_list list = {0};
    *spec = (tk_spec){saved->text, saved->text, saved->text, "", .is_file = true};
    if (!saved->source || saved->option_count > 0) {
        TK_TRY(tk_spec_expand(saved->text, &self->scratch, &list, err));
        TK_TRY(check_part(self, list.count == 1, err));
        *spec = list.specs[0];
    }
    spec->source = saved->source;
    spec->is_subset = saved->is_subset;
    return check_part(self, spec->is_file == (saved->source != NULL), err);
}

static tokui_status rebuild(loader *self, const recipe *saved, tk_fitted *fitted, tokui_error *err)
{
    tk_spec spec;
    tk_candidate item = {.spec = &spec};
    const tk_candidates candidates = {1, &item, self->store->frame};
    TK_TRY(read_spec(self, &saved->spec, &spec, err));
    TK_TRY(tk_family_find(&spec, &item.family, err));
    TK_TRY(item.family->columns(&spec, self->store->table, &fitted->arena, &item.columns, err));
    TK_TRY(tk_candidate_build(&candidates, 0, &fitted->model, err));
    tk_model *model = fitted->model;
    fitted->draws.model = model;
    fitted->spec = saved->spec;
    fitted->columns = item.columns;
    TK_TRY(check_part(self,
                      saved->pilot_count == model->response_count &&
                          !saved->pilots == !model->pilot_variances,
                      err));
    if (!saved->pilots || !model->pilot_variances)
        return TOKUI_OK;
    memcpy(model->pilot_variances, saved->pilots, saved->pilot_count * sizeof *saved->pilots);
    model->type->adopt_pilot(model);
    return model->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

static bool agree(double a, double b)
{
    return isfinite(a) ? fabs(a - b) <= AGREEMENT * (1 + fabs(a)) : !isfinite(b);
}

static tokui_status refuse_model(const loader *self, const char *name, tokui_error *err)
{
    return tk_fail(err, TOKUI_EDATA,
                   "this version builds '%.200s' differently from tokui %.20s, which saved it; fit "
                   "it again",
                   name, self->version);
}

static tokui_status load_model(loader *self, size_t index, tokui_error *err)
{
    tk_channel *channel = &self->channel;
    tk_model_result *model = &self->result->models[index];
    tk_fitted *fitted = model->fitted = &self->store->fits[index];
    recipe saved = {0};
    channel->arena = &fitted->arena;
    move_recipe(channel, &saved);
    TK_TRY(check_part(self, saved.spec.text != NULL, err));
    channel->arena = &model->arena;
    move_result(channel, model);
    model->dim = tk_move_count(channel, 0, SIZE_MAX);
    TK_TRY(check_part(self, model->name != NULL, err));
    TK_TRY(rebuild(self, &saved, fitted, err));
    if (model->dim != fitted->model->dim)
        return refuse_model(self, model->name, err);
    tk_density then = {0}, now = {0};
    channel->arena = &fitted->arena;
    tk_move_fitted(channel, fitted);
    move_check(channel, &then);
    TK_TRY(check_part(self, fitted->draws.length != 1, err));
    TK_TRY(density_of(fitted, &now, err));
    model->chains = fitted->draws.chains;
    model->draws = fitted->draws.length;
    model->sampling.warmup = fitted->warmup;
    model->is_prior = fitted->draws.length > 0 && fitted->draws.beta == 0;
    return agree(then.log_prior, now.log_prior) && agree(then.log_lik, now.log_lik)
               ? TOKUI_OK
               : refuse_model(self, model->name, err);
}

static tokui_status load_rows(loader *self, tokui_error *err)
{
    tk_store *store = self->store;
    tk_frame *frame = &store->frame;
    self->channel.arena = &store->arena;
    TK_TRY(tk_table_unpack(&self->channel, &store->table, err));
    move_rows(&self->channel, frame);
    TK_TRY(check_part(self, store->table && store->table->width > 0 && frame->n > 0, err));
    bool is_inside = true;
    for (size_t i = 0; i < frame->n && is_inside; i++)
        is_inside = tk_frame_row(frame, i) < store->table->rows;
    frame->table = store->table;
    self->result->n = frame->n;
    return check_part(self, is_inside, err);
}

static tokui_status unpack(loader *self, tokui_error *err)
{
    tk_channel *channel = &self->channel;
    size_t best[2] = {0};
    self->version = tk_move_text(channel, NULL);
    const bool is_fit = tk_move_flag(channel, false);
    const size_t count = tk_move_count(channel, 0, is_fit ? 1 : TK_MAX_CANDIDATES);
    TK_TRY(check_part(self, self->version && count > 0, err));
    TK_TRY(tk_result_new(is_fit ? TK_FIT : TK_COMPARE, count, &self->result, err));
    tokui_result *result = self->result;
    if (!(self->store = tk_store_new(count)) || !tk_store_share(self->store, &result->arena))
        return tk_no_memory(err);
    channel->arena = &result->arena;
    move_study(channel, result, best);
    TK_TRY(check_part(self, true, err));
    result->best_prediction = best[0] ? &result->models[best[0] - 1] : NULL;
    result->best_evidence = best[1] ? &result->models[best[1] - 1] : NULL;
    TK_TRY(load_rows(self, err));
    for (size_t m = 0; m < count; m++)
        TK_TRY(load_model(self, m, err));
    return check_part(self, channel->left == 0 && result->future < result->n, err);
}

static tokui_status read_header(const char *bytes, size_t length, header *head, tokui_error *err)
{
    if (length < MAGIC_LENGTH || memcmp(bytes, MAGIC, MAGIC_LENGTH) != 0)
        return tk_fail(err, TOKUI_EDATA, "it is not a saved fit; --save writes those");
    if (length < sizeof *head)
        return tk_fail(err, TOKUI_EDATA, "it is damaged: it ends within its header");
    memcpy(head, bytes, sizeof *head);
    if (head->format > FORMAT)
        return tk_fail(err, TOKUI_EDATA,
                       "it has format %zu, and tokui %s reads up to format %d; update tokui",
                       (size_t)head->format, tokui_version(), FORMAT);
    return head->format == FORMAT ? TOKUI_OK
                                  : tk_fail(err, TOKUI_EDATA, "it is damaged: it has no format");
}

static tokui_status load(loader *self, const char *bytes, size_t length, tokui_error *err)
{
    header head;
    TK_TRY(read_header(bytes, length, &head, err));
    self->channel =
        (tk_channel){NULL, bytes + sizeof head, length - sizeof head, &self->scratch, false};
    if (self->channel.left != head.length)
        return tk_fail(err, TOKUI_EDATA, "it is damaged: it is %s than its header says",
                       self->channel.left < head.length ? "shorter" : "longer");
    if (checksum_of(self->channel.in, self->channel.left) != head.checksum)
        return tk_fail(err, TOKUI_EDATA, "it is damaged: its checksum does not match");
    return unpack(self, err);
}

tokui_status tokui_result_load(const char *name, const char *bytes, size_t length,
                               tokui_result **result, tokui_error *err)
{
    if (!name || !bytes || !result)
        return tk_fail(err, TOKUI_EINVAL, "loading needs a name, bytes and a place to go");
    loader self = {0};
    const tokui_status status = load(&self, bytes, length, err);
    tk_store_release(self.store);
    tk_arena_free(&self.scratch);
    if (status == TOKUI_OK) {
        *result = self.result;
        return TOKUI_OK;
    }
    tokui_result_free(self.result);
    if (status == TOKUI_ENOMEM)
        return status;
    tk_error_prefix(err, "%s", name);
    if (err)
        err->status = TOKUI_EDATA;
    return TOKUI_EDATA;
}

/* Stops at a header that is none, and just past the length that one states. */
static tokui_status read_bytes(tk_stream *stream, char *block, tk_text *bytes, tokui_error *err)
{
    header head;
    for (size_t got = READ_STEP; got == READ_STEP;) {
        TK_TRY(tk_stream_read(stream, block, READ_STEP, &got, err));
        tk_text_append(bytes, block, got);
        if (bytes->failed)
            return tk_no_memory(err);
        if (read_header(tk_text_string(bytes), bytes->length, &head, NULL) != TOKUI_OK ||
            bytes->length - sizeof head > head.length)
            break;
    }
    return TOKUI_OK;
}

tokui_status tokui_result_read(const char *path, tokui_result **result, tokui_error *err)
{
    if (!path)
        return tk_fail(err, TOKUI_EINVAL, "the path is NULL");
    tk_stream stream = {0};
    tk_text bytes = {0};
    tk_arena arena = {0};
    char *block = TK_NEW(&arena, char, READ_STEP);
    tokui_status status = block ? tk_stream_open(path, &stream, err) : tk_no_memory(err);
    if (status == TOKUI_OK)
        status = read_bytes(&stream, block, &bytes, err);
    if (status == TOKUI_OK)
        status = tokui_result_load(stream.name, tk_text_string(&bytes), bytes.length, result, err);
    tk_stream_close(&stream);
    tk_text_free(&bytes);
    tk_arena_free(&arena);
    return status;
}
