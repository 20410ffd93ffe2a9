#include "study.h"

extern const command compare_command;

static int run(char **argv)
{
    study self = {0};
    tokui_result *result = NULL;
    tokui_error err = {0};
    if (study_open(&self, &compare_command, (const option[]){{0}}, argv))
        tokui_compare(self.table, (const char *const *)self.read.operands + 1, self.read.count - 1,
                      &self.options, &result, &err);
    return study_close(&self, result, &err);
}

const command compare_command = {
    .name = "compare",
    .summary = "rank candidate models of a table",
    .usage = "DATA MODEL...",
    .details =
        "Fits each candidate, and says which predicts best, which has the most evidence, and "
        "which\n"
        "cannot be told apart. DATA is delimited text with a header, or - for standard input.\n"
        "A MODEL is a family with a formula and options, or a model file. Any option may be a\n"
        "range 1:6 or a list [0.1, 1, 10], which makes one candidate for each value.\n\n"
        "  polynomial(y ~ x, degree=)   prior=watanabe, tau=, r=\n"
        "  mixture(y, k=)               alpha=, mean=, kappa=, shape=, scale=, sd=\n",
    .examples = "  tokui compare examples/galaxies.csv 'mixture(velocity, k=1:6)'\n"
                "  tokui compare examples/cars.csv 'polynomial(dist ~ speed, degree=0:5)' --json\n",
    .run = run};
