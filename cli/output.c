/* Results, warnings and errors on their way out. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

enum { LINE_WIDTH = 100 };

/* Messages quote users' text, whose control characters would reach the terminal. */
static char *mask_controls(char *text)
{
    for (char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at) && *at != '\n' && *at != '\t')
            *at = '?';
    return text;
}

int report_failure(const tokui_error *err)
{
    clear_progress();
    tokui_error shown = *err;
    fprintf(stderr, "tokui: %s\n", mask_controls(shown.message));
    return err->status == TOKUI_ECANCELLED && was_interrupted() ? EXIT_INTERRUPTED : EXIT_FAULT;
}

void print_warning(const arguments *read, const char *subject, const char *message)
{
    if (read->quiet)
        return;
    clear_progress();
    char opening[1024];
    snprintf(opening, sizeof opening, subject ? "warning: %s:" : "warning:%s",
             subject ? subject : "");
    size_t used = (size_t)fprintf(stderr, "%s", mask_controls(opening));
    while (*message) {
        const size_t length = strcspn(message, " ");
        const bool fits = used + 1 + length <= LINE_WIDTH;
        fprintf(stderr, "%s%.*s", fits ? " " : "\n  ", (int)length, message);
        used = (fits ? used + 1 : 2) + length;
        message += length + (message[length] == ' ');
    }
    fputc('\n', stderr);
}

int print_text(const char *text)
{
    clear_progress();
    if (fputs(text, stdout) != EOF && fflush(stdout) == 0)
        return EXIT_SUCCESS;
    if (errno != EPIPE)
        fprintf(stderr, "tokui: cannot write to standard output: %s\n", strerror(errno));
    return EXIT_FAULT;
}

/* Of many models with the same kind of warning, the first few. */
static void print_warnings(const tokui_result *result, const arguments *read)
{
    enum { MAX_MODELS = 25, MAX_ALIKE = 2, MAX_CODES = 64 };
    const size_t models = tokui_result_models(result);
    const char *message = NULL, *model = NULL, *code = NULL, *codes[MAX_CODES] = {0};
    size_t counts[MAX_CODES] = {0}, hidden = 0;
    for (size_t w = 0; (message = tokui_result_warning(result, w, &code, &model)); w++) {
        size_t kind = 0;
        while (kind + 1 < MAX_CODES && codes[kind] && strcmp(codes[kind], code) != 0)
            kind++;
        codes[kind] = code;
        if (models > MAX_MODELS && model && counts[kind]++ >= MAX_ALIKE)
            hidden++;
        else
            print_warning(read, models > 1 ? model : NULL, message);
    }
    char rest[96];
    snprintf(rest, sizeof rest, "and %zu more of those kinds, which --json lists.", hidden);
    if (hidden > 0)
        print_warning(read, NULL, rest);
}

const option *view_open(view *self)
{
    *self = (view){
        .options = {{"details", NULL, OPTION_FLAG, &self->details,
                     "print every table, not the main ones alone"},
                    {"format", "NAME", OPTION_TEXT, &self->format,
                     "print the tables as markdown, latex or csv, or the methods for a paper"},
                    {"pointwise", NULL, OPTION_FLAG, &self->pointwise,
                     "add each observation's values to the JSON"}}};
    return self->options;
}

int check_view(const command *asked, const view *self, const arguments *read)
{
    static const char *const FORMATS[] = {"text", "markdown", "latex", "csv", "methods"};
    bool is_known = !self->format;
    for (size_t f = 0; f < sizeof FORMATS / sizeof *FORMATS && !is_known; f++)
        is_known = strcmp(self->format, FORMATS[f]) == 0;
    if (!is_known)
        return usage_error(asked, "--format takes text, markdown, latex, csv or methods, not '%s'",
                           self->format);
    return self->format && read->json ? usage_error(asked, "give --json or --format, not both")
                                      : EXIT_SUCCESS;
}

int print_result(const tokui_result *result, const arguments *read, const view *shown)
{
    tokui_error err;
    char *text = NULL;
    if ((read->json
             ? tokui_result_json(result, shown->pointwise ? TOKUI_JSON_POINTWISE : 0, &text, &err)
             : tokui_result_render(result, shown->format ? shown->format : "text",
                                   shown->details ? TOKUI_RENDER_DETAILS : 0, &text, &err)) !=
        TOKUI_OK)
        return report_failure(&err);
    const int status = print_text(text);
    tokui_text_free(text);
    print_warnings(result, read);
    return status;
}
