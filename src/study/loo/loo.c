/* The public calls: where sets of draws and models begin and end. */
#include <math.h>
#include <string.h>

#include "base/options.h"
#include "data/cell.h"
#include "data/draws/readers.h"
#include "study/loo/state.h"

/* Of the work on a file that has to be parsed. */
static const double READING_SHARE = 0.8;

/* Starting threads costs more than they save on fewer values than this. */
enum { FEW_VALUES = 1 << 16 };

tokui_status tk_loo_read_options(const tokui_loo_options *given, tokui_loo_options *options,
                                 tokui_error *err)
{
    TK_TRY(tk_options_copy(options, sizeof *options, given, err));
    options->seed = given ? options->seed : 1;
    if (!(options->r_eff >= 0 && isfinite(options->r_eff)))
        return tk_fail(err, TOKUI_EINVAL, "r_eff is %g; it must be above 0", options->r_eff);
    return TOKUI_OK;
}

static tokui_status configure(tokui_loo *loo, const tokui_loo_options *given, tokui_error *err)
{
    tokui_loo_options *options = &loo->options;
    TK_TRY(tk_loo_read_options(given, options, err));
    if (options->groups && options->groups_file)
        return tk_fail(err, TOKUI_EINVAL, "give the groups as labels or as a file, not both");
    if (options->groups_column && !options->groups_file)
        return tk_fail(err, TOKUI_EINVAL, "a column of groups needs the file that it is in");
    if (options->encoding && !(options->encoding = tk_arena_strdup(&loo->arena, options->encoding)))
        return tk_no_memory(err);
    if (options->groups_file)
        return tk_groups_read(options->groups_file, options->groups_column, options->encoding,
                              &loo->arena, &loo->groups, err);
    return options->groups ? tk_groups_of_labels(options->groups, options->group_count, &loo->arena,
                                                 &loo->groups, err)
                           : TOKUI_OK;
}

tokui_status tokui_loo_new(const tokui_loo_options *options, tokui_loo **loo, tokui_error *err)
{
    if (!loo)
        return tk_fail(err, TOKUI_EINVAL, "tokui_loo_new needs a place for its result");
    tokui_loo *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    self->beta = NAN;
    const tokui_status status = configure(self, options, err);
    if (status == TOKUI_OK)
        *loo = self;
    else
        tokui_loo_free(self);
    return status;
}

static void drop_set(tokui_loo *loo)
{
    tk_pointwise_pass_free(&loo->sweep);
    tk_draws_free(&loo->draws);
    tk_label_writer_free(&loo->fed_labels);
    loo->feed = TK_FEED_NONE;
    loo->fed_grids = 0;
}

void tokui_loo_free(tokui_loo *loo)
{
    if (!loo)
        return;
    drop_set(loo);
    for (size_t m = 0; m < loo->model_count; m++)
        tk_arena_free(&loo->models[m].result.arena);
    tk_arena_free(&loo->labels.arena);
    tk_arena_free(&loo->arena);
}

/* Each call has a pool of its own, as progress is reported on the thread that made the pool. */
static tokui_status enter(tokui_loo *loo, bool is_small, tokui_error *err)
{
    if (!loo || loo->spent)
        return tk_fail(err, TOKUI_EINVAL, "this tokui_loo is NULL, has failed or is finished");
    const tokui_loo_options *options = &loo->options;
    return tk_pool_new(is_small ? 1 : options->threads, options->progress, options->user,
                       &loo->pool, err);
}

static tokui_status leave(tokui_loo *loo, tokui_status status)
{
    tk_pool_free(loo->pool);
    loo->pool = NULL;
    loo->spent |= status != TOKUI_OK;
    return status;
}

static tokui_status blame_model(const tokui_loo *loo, tokui_status status, tokui_error *err)
{
    const tk_loo_model *model = tk_loo_current(loo);
    if (status == TOKUI_OK || status == TOKUI_ECANCELLED || status == TOKUI_ENOMEM)
        return status;
    if (model->file_count > 0)
        tk_error_prefix(err, "%s", model->files[model->file_count - 1]);
    else if (model->result.name)
        tk_error_prefix(err, "%s", model->result.name);
    else
        tk_error_prefix(err, "model %zu", loo->model_count);
    return status;
}

static tokui_status end_set(tokui_loo *loo, tokui_error *err)
{
    if (loo->feed == TK_FEED_NONE)
        return TOKUI_OK;
    tokui_status status = loo->feed >= TK_FEED_CHAINS ? tk_draws_complete(&loo->draws, err)
                                                      : tk_loo_end_feeding(loo, err);
    if (status == TOKUI_OK)
        status = tk_loo_summarise_set(loo, err);
    drop_set(loo);
    return blame_model(loo, status, err);
}

static tokui_status end_model(tokui_loo *loo, tokui_error *err)
{
    if (!loo->model_is_open)
        return TOKUI_OK;
    TK_TRY(end_set(loo, err));
    loo->model_is_open = false;
    tk_loo_model *model = tk_loo_current(loo);
    return model->rung_count > 0 ? blame_model(loo, tk_loo_temper(model, loo->n, err), err)
                                 : TOKUI_OK;
}

static tokui_status open_model(tokui_loo *loo, tokui_error *err)
{
    if (loo->model_is_open)
        return TOKUI_OK;
    if (loo->model_count == TK_MAX_LOO_MODELS)
        return tk_fail(err, TOKUI_EINVAL, "there are more than %d models, the limit",
                       TK_MAX_LOO_MODELS);
    tk_loo_model *models =
        tk_arena_grow(&loo->arena, loo->models, loo->model_count, sizeof *models);
    if (!models)
        return tk_no_memory(err);
    loo->models = models;
    tk_model_result *result = &models[loo->model_count++].result;
    result->method = "draws";
    result->name = tk_arena_strdup(&result->arena, loo->next_name);
    loo->next_name = NULL;
    loo->model_is_open = true;
    return result->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

static tokui_status begin_model(tokui_loo *loo, const char *name, tokui_error *err)
{
    if (loo->next_name)
        return tk_fail(err, TOKUI_EINVAL, "the model %s was given no draws", loo->next_name);
    TK_TRY(end_model(loo, err));
    loo->next_name = tk_arena_strdup(&loo->arena, name);
    return loo->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tokui_loo_begin_model(tokui_loo *loo, const char *name, tokui_error *err)
{
    TK_TRY(enter(loo, loo && loo->feed == TK_FEED_NONE, err));
    return leave(loo, begin_model(loo, name, err));
}

tokui_status tokui_loo_set_beta(tokui_loo *loo, double beta, tokui_error *err)
{
    TK_TRY(enter(loo, loo && loo->feed == TK_FEED_NONE, err));
    if (!(beta >= 0 && isfinite(beta)))
        return leave(loo, tk_fail(err, TOKUI_EINVAL, "beta is %g; it must be 0 or more", beta));
    if (isnan(loo->beta) && loo->model_is_open)
        return leave(loo, tk_fail(err, TOKUI_EINVAL, "set beta before a model's first draws"));
    const tokui_status status = beta == loo->beta ? TOKUI_OK : end_set(loo, err);
    loo->beta = beta;
    return leave(loo, status);
}

static tokui_status add_block(tokui_loo *loo, const tokui_log_lik *given, tk_feed feed,
                              tokui_error *err)
{
    tokui_log_lik block;
    TK_TRY(tk_options_copy(&block, sizeof block, given, err));
    if (loo->feed != TK_FEED_NONE && loo->feed != feed)
        return tk_fail(err, TOKUI_EINVAL,
                       "a model's draws come as blocks of observations, blocks of draws or files, "
                       "but not mixed; call tokui_loo_begin_model for another");
    TK_TRY(open_model(loo, err));
    const tokui_status status = feed == TK_FEED_DRAWS ? tk_loo_feed_draws(loo, &block, err)
                                                      : tk_loo_feed_observations(loo, &block, err);
    loo->feed = feed;
    return blame_model(loo, status, err);
}

tokui_status tokui_loo_add_observations(tokui_loo *loo, const tokui_log_lik *block,
                                        tokui_error *err)
{
    const bool is_small =
        !block ||
        (block->chains + !block->chains) * block->draws * block->observations < FEW_VALUES;
    TK_TRY(enter(loo, is_small, err));
    return leave(loo, add_block(loo, block, TK_FEED_OBSERVATIONS, err));
}

tokui_status tokui_loo_add_draws(tokui_loo *loo, const tokui_log_lik *block, tokui_error *err)
{
    TK_TRY(enter(loo, true, err));
    return leave(loo, add_block(loo, block, TK_FEED_DRAWS, err));
}

static tokui_status add_sample(tokui_loo *loo, const tokui_sample *sample, tk_arena *arena,
                               tokui_error *err)
{
    tk_given given;
    TK_TRY(tk_given_open(sample, loo->pool, arena, &given, err));
    if (!given.sample.pointwise || given.sample.n == 0)
        return tk_fail(err, TOKUI_EINVAL, "leave-one-out needs the sample's n and pointwise");
    if (loo->groups.source || !isnan(loo->beta))
        return tk_fail(err, TOKUI_EINVAL, "moment matching serves neither groups nor a beta");
    TK_TRY(tk_matrix_check_shape(given.sample.chains, given.sample.draws, given.sample.n, err));
    TK_TRY(end_model(loo, err));
    loo->next_name = loo->next_name ? loo->next_name : given.sample.name;
    TK_TRY(open_model(loo, err));
    TK_TRY(blame_model(loo, tk_loo_feed_sample(loo, &given, err), err));
    TK_TRY(end_model(loo, err));
    return blame_model(loo, tk_loo_match_moments(loo, &given, arena, err), err);
}

/* On one thread, as only the caller's may run the sample's functions. */
tokui_status tokui_loo_add_sample(tokui_loo *loo, const tokui_sample *sample, tokui_error *err)
{
    TK_TRY(enter(loo, true, err));
    tk_arena arena = {0};
    const tokui_status status = add_sample(loo, sample, &arena, err);
    tk_arena_free(&arena);
    return leave(loo, status);
}

static tokui_status read_file(tokui_loo *loo, const char *path, tk_draws_file *file,
                              tokui_error *err)
{
    const tk_feed feed = tk_draws_file_is_chain(file) ? TK_FEED_CHAINS : TK_FEED_FILE;
    if (loo->feed != TK_FEED_NONE && (loo->feed != TK_FEED_CHAINS || feed != TK_FEED_CHAINS))
        TK_TRY(end_model(loo, err));
    TK_TRY(open_model(loo, err));
    tk_loo_model *model = tk_loo_current(loo);
    const char **files = tk_arena_grow(&loo->arena, model->files, model->file_count, sizeof *files);
    const char *name = tk_arena_strdup(&loo->arena, tk_file_name(path));
    if (!files || !name)
        return tk_no_memory(err);
    files[model->file_count++] = name;
    model->files = files;
    loo->feed = feed;
    return tk_draws_file_read(file, &loo->draws, err);
}

static tokui_status add_file(tokui_loo *loo, const char *path, const tokui_draws_options *given,
                             tokui_error *err)
{
    tokui_draws_options options;
    TK_TRY(tk_options_copy(&options, sizeof options, given, err));
    if (!path)
        return tk_fail(err, TOKUI_EINVAL, "the path of the draws is NULL");
    TK_TRY(tk_check_decimal(options.decimal, err));
    const tk_draws_request request = {options.variable,  loo->options.encoding,
                                      options.separator, options.decimal,
                                      loo->beta == 0,    options.fitted_params};
    tk_draws_file *file = NULL;
    TK_TRY(tk_draws_file_open(path, &request, loo->pool, READING_SHARE, &file, err));
    const tokui_status status = read_file(loo, path, file, err);
    tk_draws_file_close(file);
    return status;
}

tokui_status tokui_loo_add_file(tokui_loo *loo, const char *path,
                                const tokui_draws_options *options, tokui_error *err)
{
    TK_TRY(enter(loo, false, err));
    return leave(loo, add_file(loo, path, options, err));
}

static tokui_status finish(tokui_loo *loo, tokui_result **result, tokui_error *err)
{
    loo->spent = true;
    TK_TRY(begin_model(loo, NULL, err));
    if (!result || loo->model_count == 0)
        return tk_fail(err, TOKUI_EINVAL,
                       "tokui_loo_finish needs draws, and a place for its result");
    return tk_loo_compare_models(loo, result, err);
}

tokui_status tokui_loo_finish(tokui_loo *loo, tokui_result **result, tokui_error *err)
{
    TK_TRY(enter(loo, false, err));
    return leave(loo, finish(loo, result, err));
}
