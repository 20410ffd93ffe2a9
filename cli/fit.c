#include "draws_files.h"
#include "files.h"
#include "study.h"

extern const command fit_command;

typedef struct paths {
    const char *draws, *replicates, *latent, *latent_for;
} paths;

static bool read_table(const study *self, const char *path, tokui_table **table, tokui_error *err)
{
    return !path || tokui_table_read(path, &self->table_options, table, err) == TOKUI_OK;
}

static bool write_latent(const tokui_posterior *posterior, const tokui_table *table,
                         const char *path, tokui_error *err)
{
    tokui_latent *latent = NULL;
    char *text = NULL;
    const bool is_written = tokui_posterior_latent(posterior, table, &latent, err) == TOKUI_OK &&
                            tokui_latent_csv(latent, &text, err) == TOKUI_OK &&
                            output_write(path, text, err);
    tokui_text_free(text);
    tokui_latent_free(latent);
    return is_written;
}

static tokui_status produce_replicates(const void *posterior, tokui_writer write, void *user,
                                       tokui_error *err)
{
    return tokui_posterior_write_replicates(posterior, write, user, err);
}

static void fit(study *self, const paths *given, tokui_result **result, tokui_error *err)
{
    tokui_table *latent_for = NULL;
    tokui_posterior *posterior = NULL;
    const bool wants_draws = given->draws || given->replicates || given->latent;
    const bool is_ready = (!given->draws || can_write_draws(given->draws, err)) &&
                          (!given->latent || output_is_possible(given->latent, err)) &&
                          (!given->replicates || output_is_possible(given->replicates, err)) &&
                          read_table(self, given->latent_for, &latent_for, err);
    self->options.replicates = given->replicates != NULL;
    self->options.latent = given->latent != NULL;
    self->options.latent_for = latent_for;
    if (is_ready &&
        tokui_fit(self->table, self->read.operands[1], &self->options, result,
                  wants_draws ? &posterior : NULL, err) == TOKUI_OK &&
        (!given->latent || write_latent(posterior, latent_for, given->latent, err)) &&
        (!given->replicates ||
         study_write(self, given->replicates, produce_replicates, posterior, err)) &&
        given->draws)
        write_draws(posterior, given->draws, &self->read, err);
    tokui_posterior_free(posterior);
    tokui_table_free(latent_for);
}

static int run(char **argv)
{
    study self = {.max_models = 1};
    paths given = {0};
    const option own[] = {
        {"temper", NULL, OPTION_FLAG, &self.options.temper,
         "add F, WBIC and lambda by the route that compare takes, which crosses modes"},
        {"beta", "B", OPTION_POSITIVE, &self.options.beta,
         "sample prior x likelihood^B (1; with --local, 1 / log n)"},
        {"draws", "FILE", OPTION_OUTPUT, &given.draws,
         "write Stan CSV with log_lik; {} in the name makes one file a chain"},
        {"replicates", "FILE", OPTION_OUTPUT, &given.replicates,
         "write responses drawn from the model as CSV, a line for each draw"},
        {"prior-only", NULL, OPTION_FLAG, &self.options.prior_only,
         "draw from the prior, and fit nothing"},
        {"latent", "FILE", OPTION_OUTPUT, &given.latent,
         "write each row's class probabilities, or its factor scores, as CSV"},
        {"latent-for", "FILE", OPTION_TEXT, &given.latent_for,
         "write those of FILE's rows instead"},
        {"local", NULL, OPTION_FLAG, &self.options.local,
         "estimate the local learning coefficient around the best optimum found"},
        {"at", "VALUES", OPTION_TEXT, &self.options.at,
         "or around this point, such as 'a=0, b=[1, 2]'; the rest is optimised"},
        {"localization", "G", OPTION_POSITIVE, &self.options.localization,
         "the precision of the normal prior that holds a local run there (1)"},
        {"batch", "N", OPTION_COUNT, &self.options.batch, "rows in a minibatch of sgld (256)"},
        {"step", "EPS", OPTION_POSITIVE, &self.options.step,
         "the variance of sgld's noise, without a metric (both tuned by NUTS)"},
        {0}};
    tokui_result *result = NULL;
    tokui_error err = {0};
    const bool is_open = study_open(&self, &fit_command, own, argv);
    if (is_open && given.latent_for && !given.latent)
        self.read.status =
            usage_error(&fit_command, "--latent-for needs --latent, the file to write");
    else if (is_open && self.save_path && self.options.local)
        self.read.status =
            usage_error(&fit_command, "a local run is no posterior, so it has nothing to --save");
    else if (is_open)
        fit(&self, &given, &result, &err);
    return study_close(&self, result, &err);
}

const command fit_command = {
    .name = "fit",
    .summary = "sample one model: summary, draws and predictions",
    .usage = "DATA MODEL",
    .details =
        "Samples the posterior of one model, and prints its parameters and criteria.\n"
        "MODEL is a formula, a model file, or a family as 'tokui compare --help' lists them.\n",
    .examples =
        "  tokui fit examples/reactions.csv 'reaction ~ days + (days | subject)'\n"
        "  tokui fit examples/eight_schools.csv examples/schools.model --temper\n"
        "  tokui fit examples/cars.csv 'polynomial(dist ~ speed, degree=2)' --save cars.fit\n"
        "  tokui fit examples/galaxies.csv 'mixture(velocity, k=3)' --draws 'draws_{}.csv'\n"
        "  tokui fit examples/faithful.csv 'mixture(., k=2)' --latent classes.csv\n",
    .run = run};
