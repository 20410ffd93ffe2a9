#include "reports.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "platform/files.h"

/* Quotes a word as a POSIX shell needs. It takes at most 3 bytes, and 4 for each of its own. */
static char *write_word(const char *word, char *to)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@";
    const bool is_plain = *word && !word[strspn(word, PLAIN)];
    to += sprintf(to, is_plain ? " " : " '");
    for (; *word; word++)
        to += sprintf(to, *word == '\'' ? "'\\''" : "%c", *word);
    return to + sprintf(to, "%s", is_plain ? "" : "'");
}

/* NULL if memory runs out. */
static char *command_line(char **argv)
{
    size_t size = sizeof "tokui";
    for (char **word = argv; *word; word++)
        size += 3 + 4 * strlen(*word);
    char *line = malloc(size), *end = line ? line + sprintf(line, "tokui") : NULL;
    for (; end && *argv; argv++)
        end = write_word(*argv, end);
    return line;
}

const option *reports_open(reports *self, char **argv)
{
    *self = (reports){.options = {{"report", "FILE", OPTION_OUTPUT, &self->page,
                                   "write a self-contained HTML page with figures"},
                                  {"plots", "DIR", OPTION_OUTPUT, &self->plots,
                                   "write each figure there as SVG"}}};
    self->command = command_line(argv);
    return self->options;
}

/* Makes the folder if it is not there, and then sets `made`. */
static bool name_figure(const reports *self, const char *name, char path[TK_PATH_BYTES], bool *made,
                        tokui_error *err)
{
    const bool fits = snprintf(path, TK_PATH_BYTES, "%s/%s.svg", self->plots, name) < TK_PATH_BYTES;
    *made = fits && tk_folder_make(self->plots);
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
    char path[TK_PATH_BYTES];
    bool made = false;
    const bool possible =
        (!self->plots ||
         (name_figure(self, "criteria", path, &made, err) && output_is_possible(path, err))) &&
        (!self->page || (spares_data(self->page, err) && output_is_possible(self->page, err)));
    if (made)
        tk_folder_remove(self->plots);
    return possible;
}

static bool write_files(const reports *self, const tokui_report *report, tokui_error *err)
{
    char path[TK_PATH_BYTES];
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
