#include "study.h"

extern const command compare_command;

static int run(char **argv)
{
    study self = {0};
    const option own[] = {
        {"optimize", "NAME", OPTION_TEXT, &self.options.optimize,
         "find the best value of this option of each model, with the curve around it"},
        {"by", "WHAT", OPTION_TEXT, &self.options.by,
         "what that minimises: evidence or cv (evidence)"},
        {"subsets", NULL, OPTION_FLAG, &self.options.subsets,
         "search a regression's terms: the best ten, inclusion and averages"},
        {"average", "BY", OPTION_TEXT, &self.options.average,
         "the models' weights in --predict: stacking or probability (stacking)"},
        {0}};
    tokui_result *result = NULL;
    tokui_error err = {0};
    if (study_open(&self, &compare_command, own, argv))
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
        "A MODEL is a formula, a family with a formula and options, or a model file, whose "
        "options\n"
        "are its const lines. 'NAME = MODEL' names it. Any option may be a range 1:6 or a list\n"
        "[0.1, 1, 10], which makes one candidate for each value; 'tokui help FAMILY' explains "
        "them.\n\n",
    .lists_families = true,
    .examples = "  tokui compare examples/galaxies.csv 'mixture(velocity, k=1:6)'\n"
                "  tokui compare examples/cars.csv 'polynomial(dist ~ speed, degree=0:5)' --json\n"
                "  tokui compare examples/reactions.csv 'reaction ~ days' 'reaction ~ days + (days "
                "| subject)'\n"
                "  tokui compare examples/plots.csv 'poisson(weeds ~ height * soil)' --subsets\n",
    .run = run};
