#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"
#include "study.h"

extern const command predict_command;

/* By its name, or its place from 1. */
static bool find_model(const tokui_result *saved, const char *name, size_t *model, tokui_error *err)
{
    tk_suggest suggest = {.typed = name};
    char *end = NULL;
    const size_t count = tokui_result_models(saved), place = strtoul(name, &end, 10);
    for (*model = 0; *model < count; ++*model) {
        if (strcmp(tokui_result_name(saved, *model), name) == 0)
            return true;
        tk_suggest_offer(&suggest, tokui_result_name(saved, *model));
    }
    *model = place - 1;
    if (!*end && place >= 1 && place <= count)
        return true;
    err->status = TOKUI_EINVAL;
    snprintf(err->message, sizeof err->message,
             "--model takes the name of a saved model or its place from 1 to %zu, not '%.200s'%s",
             count, name, tk_suggest_hint(&suggest));
    return false;
}

static void predict(study *self, const char *name, tokui_result **result, tokui_error *err)
{
    tokui_result *saved = NULL, *chosen = NULL;
    size_t model = 0;
    self->options.check = "none";
    if (tokui_result_read(self->read.operands[0], &saved, err) == TOKUI_OK &&
        tokui_table_read(self->read.operands[1], &self->table_options, &self->predict, err) ==
            TOKUI_OK &&
        (!name || (find_model(saved, name, &model, err) &&
                   tokui_result_fit(saved, model, &self->options, &chosen, NULL, err) == TOKUI_OK)))
        tokui_result_predict(chosen ? chosen : saved, self->predict, &self->options, result, err);
    tokui_result_free(chosen);
    tokui_result_free(saved);
}

static int run(char **argv)
{
    study self = {0};
    const char *name = NULL;
    const option own[] = {
        {"level", "P", OPTION_POSITIVE, &self.options.level, "of the intervals (0.9)"},
        {"average", "BY", OPTION_TEXT, &self.options.average,
         "the weights of a comparison's models: stacking or probability (stacking)"},
        {"model", "NAME", OPTION_TEXT, &name,
         "use this one of them alone; or give its place, from 1"},
        {0}};
    const option *tables[] = {own, view_open(&self.view), study_table_options(&self), NULL};
    tokui_result *result = NULL;
    tokui_error err = {0};
    if (!read_arguments(&predict_command, tables, argv, &self.read))
        return self.read.status;
    if (self.read.count != 2)
        return usage_error(&predict_command, "predict takes a saved fit and a table of new rows");
    if (name && self.options.average)
        return usage_error(&predict_command, "give --model or --average, not both");
    if (study_prepare(&self, &predict_command))
        predict(&self, name, &result, &err);
    return study_close(&self, result, &err);
}

const command predict_command = {
    .name = "predict",
    .summary = "predict new rows from a saved fit",
    .usage = "FIT NEW",
    .details = "Gives the predictive distribution of each row of the table NEW, without sampling.\n"
               "FIT is what fit or compare wrote with --save; it needs no other file.\n",
    .examples = "  tokui fit examples/cars.csv 'dist ~ speed' --save cars.fit\n"
                "  tokui predict cars.fit new.csv --level 0.95\n"
                "  tokui predict cars.fit new.csv --format csv\n",
    .run = run};
