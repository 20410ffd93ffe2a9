#include "study/simulate/csv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "data/table.h"

enum { CSV_FORMAT = 1 };

/* An apostrophe keeps a spreadsheet from running the text as a formula. */
static void write_quoted(const char *cell, tk_text *text)
{
    tk_text_printf(text, "\"%s", *cell && strchr("=+-@\t\r", *cell) ? "'" : "");
    for (; *cell; cell++)
        tk_text_printf(text, *cell == '"' ? "\"\"" : *cell == '\n' ? " " : "%c", *cell);
    tk_text_printf(text, "\"");
}

static void write_header(tk_text *text)
{
    tk_text_printf(text, "format,settings,n,repeat,model");
    for (tk_measure m = 0; m < TK_MEASURE_COUNT; m++)
        tk_text_printf(text, ",%s", tk_measure_keys[m]);
    tk_text_printf(text, "\n");
}

/* The letter keeps a spreadsheet from reading the fingerprint as a number. */
static void write_settings(const tokui_simulation *self, tk_text *text)
{
    tk_text_printf(text, "%d,s%08x,", CSV_FORMAT, (unsigned)self->fingerprint);
}

/* A line up to its numbers. */
static void write_key(const tokui_simulation *self, size_t job, size_t model, tk_text *text)
{
    write_settings(self, text);
    tk_text_printf(text, "%zu,%zu,", self->sizes[job / self->repeats], job % self->repeats + 1);
    write_quoted(self->candidates->models[model].name, text);
}

void tk_csv_write_job(const tokui_simulation *self, size_t job, tk_text *text)
{
    for (size_t model = 0; model < self->candidates->model_count; model++) {
        const double *of = tk_outcomes_of(self, job)[model].of;
        write_key(self, job, model, text);
        for (tk_measure m = 0; m < TK_MEASURE_COUNT; m++)
            tk_text_printf(text, isnan(of[m]) ? "," : ",%.17g", of[m]);
        tk_text_printf(text, "\n");
    }
}

void tk_csv_write_jobs(const tokui_simulation *self, const bool *done, tk_text *text)
{
    write_header(text);
    for (size_t job = 0; job < self->size_count * self->repeats; job++)
        if (!done || done[job])
            tk_csv_write_job(self, job, text);
}

tokui_status tokui_simulation_csv(const tokui_simulation *result, char **text, tokui_error *err)
{
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_text out = {0};
    tk_csv_write_jobs(result, NULL, &out);
    return tk_text_finish(&out, text, err);
}

/* Whether the text at `*at` starts with `expected`, which it skips and empties. */
static bool skip(const char **at, tk_text *expected)
{
    const bool there = !expected->failed && strncmp(*at, expected->data, expected->length) == 0;
    *at += there ? expected->length : 0;
    tk_text_free(expected);
    return there;
}

static bool read_numbers(const char *at, double *of)
{
    const char *end = at + strcspn(at, "\r\n");
    for (tk_measure m = 0; m < TK_MEASURE_COUNT; m++) {
        of[m] = NAN;
        if (at == end || *at++ != ',' ||
            (at < end && *at != ',' && !(at = tk_parse_number(at, end, &of[m]))))
            return false;
    }
    return at == end;
}

const char *tk_csv_read_line(tokui_simulation *self, const char *line, size_t model, size_t *job)
{
    tk_text expected = {0};
    const char *at = line;
    char *end = NULL;
    write_settings(self, &expected);
    if (!skip(&at, &expected))
        return "is of a run with other models, settings or version";
    const size_t n = strtoull(at, &end, 10), repeat = strtoull(end + (*end == ','), NULL, 10);
    size_t size = 0;
    while (size < self->size_count && self->sizes[size] != n)
        size++;
    if (size == self->size_count || repeat == 0 || repeat > self->repeats)
        return "has an n or a repeat that this run leaves out";
    *job = model == 0 ? size * self->repeats + repeat - 1 : *job;
    write_key(self, *job, model, &expected);
    return skip(&line, &expected) && read_numbers(line, tk_outcomes_of(self, *job)[model].of)
               ? NULL
               : "is damaged";
}

bool tk_csv_is_header(const char *line)
{
    tk_text header = {0};
    write_header(&header);
    return skip(&line, &header);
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
                write_quoted(cell, &out);
            else
                tk_text_printf(&out, "%.17g", table->columns[c].numbers[line - 1]);
            tk_text_printf(&out, c + 1 < table->width ? "," : "\n");
        }
    return tk_text_finish(&out, text, err);
}
