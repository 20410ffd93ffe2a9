#include "reports.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_word(const char *word, FILE *stream)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@";
    const bool is_plain = *word && !word[strspn(word, PLAIN)];
    fputs(is_plain ? " " : " '", stream);
    for (; *word; word++)
        fprintf(stream, *word == '\'' ? "'\\''" : "%c", *word);
    fputs(is_plain ? "" : "'", stream);
}

const option *reports_open(reports *self, char **argv)
{
    *self = (reports){.options = {{"report", "FILE", OPTION_OUTPUT, &self->page,
                                   "write a self-contained HTML page with figures"},
                                  {"plots", "DIR", OPTION_OUTPUT, &self->plots,
                                   "write each figure there as SVG"}}};
    size_t length = 0;
    FILE *stream = open_memstream(&self->command, &length);
    if (stream) {
        fputs("tokui", stream);
        for (; *argv; argv++)
            write_word(*argv, stream);
        fclose(stream);
    }
    return self->options;
}

/* Makes the folder if it is not there, and then sets `made`. */
static bool name_figure(const reports *self, const char *name, char path[PATH_MAX], bool *made,
                        tokui_error *err)
{
    const bool fits = snprintf(path, PATH_MAX, "%s/%s.svg", self->plots, name) < PATH_MAX;
    *made = fits && mkdir(self->plots, 0777) == 0;
    if (*made || (fits && errno == EEXIST))
        return true;
    err->status = TOKUI_EIO;
    snprintf(err->message, sizeof err->message, "cannot make the folder %s: %s", self->plots,
             strerror(fits ? errno : ENAMETOOLONG));
    return false;
}

/* `tokui loo --report *.csv` would put the page in place of the first file of draws. */
static bool spares_data(const char *page, tokui_error *err)
{
    static const char *const ENDINGS[] = {".csv", ".tsv", ".gz", ".npy", ".nc", ".model"};
    const char *ending = strrchr(page, '.');
    for (size_t e = 0; ending && e < sizeof ENDINGS / sizeof *ENDINGS; e++)
        if (strcasecmp(ending, ENDINGS[e]) == 0) {
            err->status = TOKUI_EINVAL;
            snprintf(
                err->message, sizeof err->message,
                "--report takes the name of the HTML page to write, and %s is named like an input",
                page);
            return false;
        }
    return true;
}

bool reports_are_possible(const reports *self, tokui_error *err)
{
    char path[PATH_MAX];
    bool made = false;
    const bool possible =
        (!self->plots ||
         (name_figure(self, "criteria", path, &made, err) && output_is_possible(path, err))) &&
        (!self->page || (spares_data(self->page, err) && output_is_possible(self->page, err)));
    if (made)
        rmdir(self->plots);
    return possible;
}

static bool write_files(const reports *self, const tokui_report *report, tokui_error *err)
{
    char path[PATH_MAX];
    bool made = false;
    const char *svg = NULL, *name = NULL;
    for (size_t f = 0; self->plots && (svg = tokui_report_figure(report, f, &name)); f++)
        if (!name_figure(self, name, path, &made, err) || !output_write(path, svg, err))
            return false;
    return !self->page || output_write(self->page, tokui_report_html(report), err);
}

int reports_write(const reports *self, const tokui_result *result,
                  const tokui_simulation *simulation)
{
    if (!reports_wanted(self))
        return EXIT_SUCCESS;
    tokui_report *report = NULL;
    tokui_error err;
    const tokui_status status =
        result ? tokui_result_report(result, self->command, &report, &err)
               : tokui_simulation_report(simulation, self->command, &report, &err);
    const bool written = status == TOKUI_OK && write_files(self, report, &err);
    tokui_report_free(report);
    return written ? EXIT_SUCCESS : report_failure(&err);
}

void reports_close(reports *self)
{
    free(self->command);
    self->command = NULL;
}
