#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reports.h"
#include "tokui/loo.h"

extern const command loo_command;

/* The files between two --vs, and the options that may differ from one such group to the next. */
typedef struct group {
    char **files;
    size_t count;
    const char *variable, *betas;
} group;

typedef struct request {
    arguments read;
    reports reports;
    tokui_loo_options options;
    tokui_draws_options file_options;
    view view;
    group *groups;
    size_t group_count, steps_done;
} request;

/* Each call of the library is one step of the bar. */
static int show_step(void *user, double done)
{
    request *self = user;
    const size_t steps = self->read.count + 1;
    return show_progress(&self->read, ((double)self->steps_done + done) / (double)steps);
}

static const char *value_of(char **word, const char *name)
{
    const size_t length = strlen(name);
    if (strncmp(*word, name, length) != 0)
        return NULL;
    return (*word)[length] == '=' ? *word + length + 1 : (*word)[length] ? NULL : word[1];
}

/* Notes where --var and --beta stand, before read_arguments reorders the words. */
static void place_options(char **argv, group *groups)
{
    for (char **word = argv; *word && strcmp(*word, "--") != 0; word++) {
        const char *variable = value_of(word, "--var"), *betas = value_of(word, "--beta");
        groups->variable = variable ? variable : groups->variable;
        groups->betas = betas ? betas : groups->betas;
        groups += strcmp(*word, "--vs") == 0;
    }
}

static size_t count_of(char **argv, const char *name)
{
    size_t count = 0;
    for (; *argv; argv++)
        count += value_of(argv, name) != NULL;
    return count;
}

/* Reads the list's number `index` into `beta`, and returns the list's length; 0 if it is not one.
 */
static size_t read_betas(const char *list, size_t index, double *beta)
{
    for (size_t count = 1;; count++) {
        char *end = NULL;
        const double value = strtod(list, &end);
        if (end == list || !(value >= 0 && isfinite(value)) || (*end && *end != ','))
            return 0;
        *beta = count == index + 1 ? value : *beta;
        if (!*end)
            return count;
        list = end + 1;
    }
}

static int check_groups(const request *self)
{
    for (const group *g = self->groups; g < self->groups + self->group_count; g++) {
        double beta = 0;
        const size_t betas = g->betas ? read_betas(g->betas, 0, &beta) : 1;
        if (g->count == 0)
            return usage_error(&loo_command, self->group_count > 1
                                                 ? "--vs needs files on both sides"
                                                 : "the files of draws are missing");
        if (betas == 0)
            return usage_error(&loo_command,
                               "--beta takes numbers from 0 up with commas between, not '%s'",
                               g->betas);
        if (g->count % betas != 0)
            return usage_error(&loo_command,
                               "--beta lists %zu values for %zu files; give each beta one file, or "
                               "the same number of Stan chains",
                               betas, g->count);
        if (!g->betas != !self->groups->betas)
            return usage_error(&loo_command, "give --beta once for all models, or once for each");
    }
    return EXIT_SUCCESS;
}

static bool read_command_line(request *self, char **argv)
{
    tokui_loo_options *options = &self->options;
    const char *variable = NULL, *betas = NULL;
    const option own[] = {
        {"vs", NULL, OPTION_DIVIDER, NULL, "the files after it are another model"},
        {"var", "NAME", OPTION_TEXT, &variable,
         "the log-likelihood variable; a,b joins two (log_lik, or the only one)"},
        {"r-eff", "R", OPTION_POSITIVE, &options->r_eff,
         "the draws' relative efficiency (from the chains, or else 1)"},
        {"groups", "FILE", OPTION_TEXT, &options->groups_file,
         "leave out whole groups; FILE has a label for each observation"},
        {"group-column", "NAME", OPTION_TEXT, &options->groups_column,
         "the column of labels, if FILE is a table"},
        {"beta", "B[,B...]", OPTION_TEXT, &betas,
         "the draws are tempered: one beta for all files, or one for each"},
        {"separator", "C", OPTION_CHARACTER, &self->file_options.separator,
         "between the cells of CSV (told from the file)"},
        {"decimal", "C", OPTION_CHARACTER, &self->file_options.decimal,
         "the decimal mark of CSV, . or , (told from the file)"},
        {"encoding", "NAME", OPTION_TEXT, &options->encoding, "of text, such as utf-16 (utf-8)"},
        {0}};
    const bool one_variable = count_of(argv, "--var") < 2, one_list = count_of(argv, "--beta") < 2;
    place_options(argv, self->groups);
    const option *of_reports = reports_open(&self->reports, argv);
    if (!read_arguments(&loo_command,
                        (const option *[]){own, view_open(&self->view), of_reports, NULL}, argv,
                        &self->read))
        return false;
    for (size_t at = 0; at <= self->read.count; at++) {
        group *g = &self->groups[self->group_count++];
        g->files = self->read.operands + at;
        g->variable = one_variable ? variable : g->variable;
        g->betas = one_list ? betas : g->betas;
        for (; at < self->read.count && self->read.operands[at]; at++)
            g->count++;
    }
    self->read.status = check_view(&loo_command, &self->view, &self->read);
    self->read.status = self->read.status == EXIT_SUCCESS ? check_groups(self) : self->read.status;
    return self->read.status == EXIT_SUCCESS;
}

static tokui_status add_group(request *self, tokui_loo *loo, const group *g, tokui_error *err)
{
    double beta = 0;
    const size_t betas = g->betas ? read_betas(g->betas, 0, &beta) : 0;
    tokui_status status = tokui_loo_begin_model(loo, NULL, err);
    self->file_options.variable = g->variable;
    self->steps_done += g > self->groups;
    for (size_t f = 0; f < g->count && status == TOKUI_OK; f++, self->steps_done++) {
        if (betas > 0 && read_betas(g->betas, f * betas / g->count, &beta))
            status = tokui_loo_set_beta(loo, beta, err);
        if (status == TOKUI_OK)
            status = tokui_loo_add_file(loo, g->files[f], &self->file_options, err);
    }
    return status;
}

static int compute(request *self)
{
    tokui_loo *loo = NULL;
    tokui_result *result = NULL;
    tokui_error err;
    if (!reports_are_possible(&self->reports, &err))
        return report_failure(&err);
    self->options.seed = self->read.seed;
    self->options.threads = self->read.threads;
    self->options.progress = show_step;
    self->options.user = self;
    tokui_status status = tokui_loo_new(&self->options, &loo, &err);
    for (size_t g = 0; g < self->group_count && status == TOKUI_OK; g++)
        status = add_group(self, loo, &self->groups[g], &err);
    if (status == TOKUI_OK)
        status = tokui_loo_finish(loo, &result, &err);
    tokui_loo_free(loo);
    const int code = status == TOKUI_OK ? print_result(result, &self->read, &self->view) |
                                              reports_write(&self->reports, result, NULL)
                                        : report_failure(&err);
    tokui_result_free(result);
    return code;
}

static int run(char **argv)
{
    size_t words = 1;
    while (argv[words])
        words++;
    request self = {.options = TOKUI_LOO_OPTIONS_INIT,
                    .file_options = TOKUI_DRAWS_OPTIONS_INIT,
                    .groups = calloc(words, sizeof(group))};
    if (!self.groups)
        return report_failure(&(tokui_error){TOKUI_ENOMEM, "out of memory"});
    const int code = read_command_line(&self, argv) ? compute(&self) : self.read.status;
    reports_close(&self.reports);
    free(self.groups);
    return code;
}

const command loo_command = {
    .name = "loo",
    .summary = "the criteria from another sampler's draws",
    .usage = "FILE... [--vs FILE...]...",
    .details =
        "PSIS-LOO, WAIC, Pareto k and model weights from draws of the pointwise log-likelihood.\n"
        "A FILE is Stan CSV, ArviZ NetCDF, .npy, or plain CSV with a row for each draw. It may be\n"
        "gzipped, and - is standard input. Stan files in a row are the chains of one model; any\n"
        "other file is a model of its own. --var and --beta hold for all models if they are given\n"
        "once; to vary them, repeat them after each --vs.\n",
    .examples = "  tokui loo fit_*.csv\n"
                "  tokui loo linear_*.csv --vs robust_*.csv --vs pymc.nc\n"
                "  tokui loo a.npy b.npy --json --pointwise\n"
                "  tokui loo fit.nc --groups data.csv --group-column school\n"
                "  tokui loo prior.npy b1.npy b2.npy posterior.npy --beta 0,0.05,0.22,1\n",
    .run = run};
