#include "study.h"

#include <string.h>

#include "ranks.h"
#include "tokui/families.h"

const option *study_table_options(study *self)
{
    tokui_table_options *table = &self->table_options;
    const option options[] = {
        {"separator", "C", OPTION_CHARACTER, &table->separator,
         "between cells, such as ; or tab (told from the file)"},
        {"decimal", "C", OPTION_CHARACTER, &table->decimal,
         "the decimal mark, . or , (told from the file)"},
        {"missing", "WORDS", OPTION_TEXT, &table->missing,
         "what marks a missing cell, such as NA,-99; or none (the usual marks)"},
        {"encoding", "NAME", OPTION_TEXT, &table->encoding,
         "such as cp932, latin1 or utf-16 (utf-8)"},
        {0}};
    _Static_assert(sizeof options == sizeof self->of_tables, "the study has room for them");
    table->size = sizeof *table;
    return memcpy(self->of_tables, options, sizeof options);
}

static bool read_command_line(study *self, const command *asked, const option *own, char **argv)
{
    tokui_options *options = &self->options;
    const option shared[] = {
        {"criteria", "LIST", OPTION_TEXT, &options->criteria,
         "some of prediction,evidence,theory (WBIC, lambda, AIC and the BICs) (all)"},
        {"time-limit", "SECONDS", OPTION_POSITIVE, &options->time_limit,
         "stop by then, with the estimates so far"},
        {"test", "FILE", OPTION_TEXT, &self->test_path, "add the loss on FILE's held-out rows"},
        {"predict", "FILE", OPTION_TEXT, &self->predict_path,
         "the predictive distribution of FILE's rows"},
        {"level", "P", OPTION_POSITIVE, &options->level, "of the intervals (0.9)"},
        {"save", "FILE", OPTION_OUTPUT, &self->save_path,
         "keep all that 'tokui predict' needs in one file"},
        {"check", "DEPTH", OPTION_TEXT, &options->check,
         "against the data: quick; full, with each row's LOO prediction; or none (quick)"},
        {"repair", "HOW", OPTION_TEXT, &options->repair,
         "where Pareto k is high: auto, within about the run's own time, or none (auto)"},
        {"refit", NULL, OPTION_FLAG, &options->refit,
         "refit without each such observation, however long that takes"},
        {"kfold", "K", OPTION_COUNT, &options->kfold, "cross-validate by refitting K times"},
        {"group", "COLUMN", OPTION_TEXT, &options->group,
         "hold out whole groups: one at a time, or in --kfold folds"},
        {"future", "M", OPTION_COUNT, &options->future,
         "predict each row after the first M from the rows before it"},
        {"subsample", "N", OPTION_COUNT, &options->subsample,
         "estimate LOO and WAIC from N random rows"},
        {"precision", "NATS", OPTION_POSITIVE, &options->precision,
         "run until the free energy's error is this small (0.1)"},
        {"budget", "N", OPTION_COUNT, &options->budget,
         "and the chains have mixed, but at most N iterations (4000; 20000 on a ladder)"},
        {"iterations", "N", OPTION_COUNT, &options->iterations,
         "iterations a chain after warm-up, at least (1000; 500 on a ladder)"},
        {"warmup", "N", OPTION_COUNT, &options->warmup,
         "iterations of tuning (500; on a ladder 100, or more as needed)"},
        {"chains", "N", OPTION_COUNT, &options->chains, "independent chains (4)"},
        {"route", "NAME", OPTION_TEXT, &options->route,
         "to the free energy: reference, ladder or auto (auto)"},
        {"sampler", "NAME", OPTION_TEXT, &options->sampler,
         "nuts, langevin, gibbs, sgld (fit), or auto: closed forms, else the fastest"},
        {"metric", "NAME", OPTION_TEXT, &options->metric, "diagonal, dense or auto (auto)"},
        {"acceptance", "P", OPTION_POSITIVE, &options->acceptance,
         "the rate to tune the step for; higher avoids divergences (0.8)"},
        {"max-depth", "N", OPTION_COUNT, &options->max_depth,
         "at most 2^N steps a trajectory (10; on a ladder 8 at the top, fewer below)"},
        {"drop-missing", NULL, OPTION_FLAG, &options->drop_missing,
         "leave out rows with a missing or non-numeric cell, for all models alike"},
        {"show-model", NULL, OPTION_FLAG, &self->shows_model,
         "print a regression as a model file, and stop"},
        {0}};
    const option *of_reports = reports_open(&self->reports, argv);
    return read_arguments(asked,
                          (const option *[]){own, view_open(&self->view), of_reports, shared,
                                             study_table_options(self), NULL},
                          argv, &self->read);
}

bool study_prepare(study *self, const command *asked)
{
    tokui_options *options = &self->options;
    arguments *read = &self->read;
    tokui_error err;
    options->size = sizeof *options;
    options->seed = read->seed;
    options->monitor = show_work;
    options->partial_results = 1;
    options->user = read;
    options->figures = reports_wanted(&self->reports);
    options->cluster = all_ranks();
    /* Ranks are usually started one a core. */
    options->threads = read->threads || !options->cluster ? read->threads : 1;
    options->keep = self->save_path != NULL;
    read->status = check_view(asked, &self->view, read);
    if (read->status == 0 && (!options->cluster || options->cluster->rank == 0) &&
        (!reports_are_possible(&self->reports, &err) ||
         (self->save_path && !output_is_possible(self->save_path, &err))))
        read->status = report_failure(&err);
    return read->status == 0;
}

static int show_models(const study *self)
{
    int status = 0;
    for (size_t m = 1; m < self->read.count && status == 0; m++) {
        tokui_error err;
        char *text = NULL;
        if (tokui_show_model(self->table, self->read.operands[m], &self->options, &text, &err) !=
            TOKUI_OK)
            return report_failure(&err);
        status = print_text(m > 1 ? "\n" : "") | print_text(text);
        tokui_text_free(text);
    }
    return status;
}

bool study_open(study *self, const command *asked, const option *own, char **argv)
{
    arguments *read = &self->read;
    if (!read_command_line(self, asked, own, argv))
        return false;
    if (read->count < 2) {
        read->status = usage_error(asked, "%s is missing: tokui %s %s",
                                   read->count ? "a model" : "the data", asked->name, asked->usage);
        return false;
    }
    if (self->max_models > 0 && read->count > 1 + self->max_models) {
        read->status =
            usage_error(asked, "%s takes one model; 'tokui compare' ranks several", asked->name);
        return false;
    }
    if (!study_prepare(self, asked))
        return false;
    tokui_error err;
    const tokui_table_options *format = &self->table_options;
    if (tokui_table_read(read->operands[0], format, &self->table, &err) != TOKUI_OK ||
        (self->test_path &&
         tokui_table_read(self->test_path, format, &self->test, &err) != TOKUI_OK) ||
        (self->predict_path &&
         tokui_table_read(self->predict_path, format, &self->predict, &err) != TOKUI_OK)) {
        read->status = report_failure(&err);
        return false;
    }
    self->options.test = self->test;
    self->options.predict = self->predict;
    if (self->shows_model)
        read->status = show_models(self);
    return !self->shows_model;
}

typedef struct destination {
    output_file file;
    arguments *read;
    bool is_interrupted;
} destination;

static int put(void *user, const char *bytes, size_t length)
{
    destination *self = user;
    self->is_interrupted = show_progress(self->read, 1);
    return self->is_interrupted || fwrite(bytes, 1, length, self->file.stream) != length;
}

bool study_write(study *self, const char *path, producer produce, const void *source,
                 tokui_error *err)
{
    destination to = {.read = &self->read};
    if (!output_open(&to.file, path, err))
        return false;
    const tokui_status status = produce(source, put, &to, err);
    if (to.is_interrupted)
        *err = (tokui_error){TOKUI_ECANCELLED, "interrupted"};
    /* After a failed write, finishing is what names the file and the cause. */
    const bool is_whole = !to.is_interrupted && output_finish(&to.file, err) && status == TOKUI_OK;
    return output_close(&to.file, is_whole, err) && is_whole;
}

static tokui_status produce_save(const void *result, tokui_writer write, void *user,
                                 tokui_error *err)
{
    return tokui_result_save(result, write, user, err);
}

static int write_files(study *self, const tokui_result *result)
{
    tokui_error err;
    const int status = reports_write(&self->reports, result, NULL);
    return !self->save_path || study_write(self, self->save_path, produce_save, result, &err)
               ? status
               : report_failure(&err);
}

int study_close(study *self, tokui_result *result, const tokui_error *err)
{
    int status = self->read.status;
    const tokui_status outcome = err ? err->status : TOKUI_OK;
    if (result && outcome != TOKUI_EIO)
        status = print_result(result, &self->read, &self->view);
    /* A finished run's files are worth more than those of an interrupted one. */
    if (result && outcome != TOKUI_EIO && outcome != TOKUI_ECANCELLED)
        status |= write_files(self, result);
    if (outcome != TOKUI_OK)
        status = report_failure(err);
    reports_close(&self->reports);
    tokui_result_free(result);
    tokui_table_free(self->table);
    tokui_table_free(self->test);
    tokui_table_free(self->predict);
    return status;
}
