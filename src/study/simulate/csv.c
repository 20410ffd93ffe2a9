#include "study/simulate/csv.h"

#include <math.h>
#include <string.h>

#include "data/quoting.h"
#include "data/table.h"

const char *tk_repeats_column(size_t column)
{
    static const char *const KEYS[TK_CSV_KEYS] = {"format", "version",   "settings", "n",
                                                  "repeat", "candidate", "model"};
    return column < TK_CSV_KEYS ? KEYS[column] : tk_measure_keys[column - TK_CSV_KEYS];
}

void tk_repeats_write_header(tk_text *text)
{
    for (size_t c = 0; c < TK_CSV_COLUMNS; c++)
        tk_text_printf(text, c + 1 < TK_CSV_COLUMNS ? "%s," : "%s\n", tk_repeats_column(c));
}

/* The letter keeps a spreadsheet from reading the version as a date. */
void tk_repeats_write_job(const tokui_simulation *self, size_t job, tk_text *text)
{
    for (size_t model = 0; model < self->candidates->model_count; model++) {
        const double *of = tk_outcomes_of(self, job)[model].of;
        tk_text_printf(text, "%d,v%s,%s,%zu,%zu,%zu,", TK_CSV_FORMAT,
                       self->versions[job] ? self->versions[job] : tokui_version(),
                       self->fingerprint, self->sizes[job / self->repeats], job % self->repeats + 1,
                       model + 1);
        tk_write_quoted(self->candidates->models[model].name, text);
        for (tk_measure m = 0; m < TK_MEASURE_COUNT; m++)
            tk_text_printf(text, isnan(of[m]) ? "," : ",%.17g", of[m]);
        tk_text_printf(text, "\n");
    }
}

tokui_status tokui_simulation_csv(const tokui_simulation *result, char **text, tokui_error *err)
{
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_text out = {0};
    tk_repeats_write_header(&out);
    for (size_t job = 0; job < tk_job_count(result); job++)
        tk_repeats_write_job(result, job, &out);
    return tk_text_finish(&out, text, err);
}

tokui_status tokui_simulation_data(const tokui_simulation *result, char **text, tokui_error *err)
{
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    const tokui_table *table = result->example;
    tk_text out = {0};
    for (size_t line = 0; line <= table->rows; line++)
        for (size_t c = 0; c < table->width; c++) {
            const char *cell =
                line == 0 ? table->columns[c].name : tk_table_cell(table, line - 1, c);
            if (cell)
                tk_write_quoted(cell, &out);
            else if (isnan(table->columns[c].numbers[line - 1]))
                tk_text_printf(&out, "nan"); /* which each system's printf spells in its own way */
            else
                tk_text_printf(&out, "%.17g", table->columns[c].numbers[line - 1]);
            tk_text_printf(&out, c + 1 < table->width ? "," : "\n");
        }
    return tk_text_finish(&out, text, err);
}
