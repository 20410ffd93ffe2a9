#include "draws_files.h"
#include "study.h"

extern const command fit_command;

static void fit(study *self, const char *predict_path, const char *draws, tokui_result **result,
                tokui_error *err)
{
    tokui_table *predict = NULL;
    tokui_posterior *posterior = NULL;
    if (draws && !can_write_draws(draws, err))
        return;
    if (predict_path && tokui_table_read(predict_path, &self->table_options, &predict, err))
        return;
    self->options.predict = predict;
    if (tokui_fit(self->table, self->read.operands[1], &self->options, result, &posterior, err) ==
            TOKUI_OK &&
        draws)
        write_draws(posterior, draws, &self->read, err);
    tokui_posterior_free(posterior);
    tokui_table_free(predict);
}

static int run(char **argv)
{
    study self = {.most_models = 1};
    const char *predict = NULL, *draws = NULL;
    const option own[] = {
        {"temper", NULL, OPTION_FLAG, &self.options.temper,
         "add F, WBIC and lambda by the route that compare takes, which crosses modes"},
        {"beta", "B", OPTION_POSITIVE, &self.options.beta, "sample prior x likelihood^B (1)"},
        {"draws", "FILE", OPTION_OUTPUT, &draws,
         "write Stan CSV with log_lik; {} in the name makes one file a chain"},
        {"predict", "FILE", OPTION_TEXT, &predict, "the predictive distribution of FILE's rows"},
        {"local", NULL, OPTION_FLAG, &self.options.local,
         "estimate the local learning coefficient around the best optimum found"},
        {"localization", "G", OPTION_POSITIVE, &self.options.localization,
         "the stiffness of the spring that holds a local run there (1)"},
        {"batch", "N", OPTION_COUNT, &self.options.batch, "rows in a minibatch of sgld (256)"},
        {"step", "EPS", OPTION_POSITIVE, &self.options.step,
         "the variance of sgld's noise, without a metric (both tuned by NUTS)"},
        {0}};
    tokui_result *result = NULL;
    tokui_error err = {0};
    if (study_open(&self, &fit_command, own, argv))
        fit(&self, predict, draws, &result, &err);
    return study_close(&self, result, &err);
}

const command fit_command = {
    .name = "fit",
    .summary = "sample one model: summary, draws and predictions",
    .usage = "DATA MODEL",
    .details = "Samples the posterior of one model, and prints its parameters and criteria.\n"
               "MODEL is a model file, or a family as 'tokui compare --help' lists them.\n",
    .examples =
        "  tokui fit examples/eight_schools.csv examples/schools.model --temper\n"
        "  tokui fit examples/cars.csv 'polynomial(dist ~ speed, degree=2)' --predict new.csv\n"
        "  tokui fit examples/galaxies.csv 'mixture(velocity, k=3)' --draws 'draws_{}.csv'\n",
    .run = run};
