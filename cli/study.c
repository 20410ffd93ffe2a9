#include "study.h"

#include "ranks.h"
#include "tokui/families.h"

static bool read_command_line(study *self, const command *asked, const option *own, char **argv)
{
    tokui_options *options = &self->options;
    tokui_table_options *table = &self->table_options;
    const option shared[] = {
        {"criteria", "LIST", OPTION_TEXT, &options->criteria,
         "some of prediction,evidence,theory (WBIC, lambda, AIC and the BICs) (all)"},
        {"time-limit", "SECONDS", OPTION_POSITIVE, &options->time_limit,
         "stop by then, with the estimates so far"},
        {"test", "FILE", OPTION_TEXT, &self->test_path, "add the loss on FILE's held-out rows"},
        {"refit", NULL, OPTION_FLAG, &options->refit,
         "refit without each observation whose Pareto k is high"},
        {"kfold", "K", OPTION_COUNT, &options->kfold, "cross-validate by refitting K times"},
        {"group", "COLUMN", OPTION_TEXT, &options->group,
         "hold out whole groups: one at a time, or in --kfold folds"},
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
        {"separator", "C", OPTION_CHARACTER, &table->separator,
         "between cells, such as ; or tab (told from the file)"},
        {"decimal", "C", OPTION_CHARACTER, &table->decimal,
         "the decimal mark, . or , (told from the file)"},
        {"missing", "WORDS", OPTION_TEXT, &table->missing,
         "what marks a missing cell, such as NA,-99; or none (the usual marks)"},
        {"encoding", "NAME", OPTION_TEXT, &table->encoding,
         "such as cp932, latin1 or utf-16 (utf-8)"},
        {"show-model", NULL, OPTION_FLAG, &self->shows_model,
         "print a regression as a model file, and stop"},
        {"pointwise", NULL, OPTION_FLAG, &self->pointwise,
         "add each observation's values to the JSON"},
        {0}};
    const option *of_reports = reports_open(&self->reports, argv);
    return read_arguments(asked, (const option *[]){own, of_reports, shared, NULL}, argv,
                          &self->read);
}

bool study_prepare(study *self)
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
    if ((!options->cluster || options->cluster->rank == 0) &&
        !reports_are_possible(&self->reports, &err))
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
    self->table_options.size = sizeof self->table_options;
    if (!read_command_line(self, asked, own, argv))
        return false;
    if (read->count < 2) {
        read->status = usage_error(asked, "%s is missing: tokui %s %s",
                                   read->count ? "a model" : "the data", asked->name, asked->usage);
        return false;
    }
    if (self->most_models > 0 && read->count > 1 + self->most_models) {
        read->status =
            usage_error(asked, "%s takes one model; 'tokui compare' ranks several", asked->name);
        return false;
    }
    if (!study_prepare(self))
        return false;
    tokui_error err;
    const tokui_table_options *format = &self->table_options;
    if (tokui_table_read(read->operands[0], format, &self->table, &err) != TOKUI_OK ||
        (self->test_path &&
         tokui_table_read(self->test_path, format, &self->test, &err) != TOKUI_OK)) {
        read->status = report_failure(&err);
        return false;
    }
    self->options.test = self->test;
    if (self->shows_model)
        read->status = show_models(self);
    return !self->shows_model;
}

int study_close(study *self, tokui_result *result, const tokui_error *err)
{
    int status = self->read.status;
    const tokui_status outcome = err ? err->status : TOKUI_OK;
    if (result && outcome != TOKUI_EIO)
        status = print_result(result, &self->read, self->pointwise ? TOKUI_JSON_POINTWISE : 0);
    /* A finished run's files are worth more than those of an interrupted one. */
    if (result && outcome != TOKUI_EIO && outcome != TOKUI_ECANCELLED)
        status |= reports_write(&self->reports, result, NULL);
    if (outcome != TOKUI_OK)
        status = report_failure(err);
    reports_close(&self->reports);
    tokui_result_free(result);
    tokui_table_free(self->table);
    tokui_table_free(self->test);
    return status;
}
