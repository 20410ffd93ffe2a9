/* Results, warnings and errors on their way out. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

enum { LINE_WIDTH = 100 };

/* Messages quote users' text, whose control characters would reach the terminal. */
static char *disarm(char *text)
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
    fprintf(stderr, "tokui: %s\n", disarm(shown.message));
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
    size_t used = (size_t)fprintf(stderr, "%s", disarm(opening));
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

int print_result(const tokui_result *result, const arguments *read, unsigned flags)
{
    tokui_error err;
    char *text = NULL;
    if ((read->json ? tokui_result_json(result, flags, &text, &err)
                    : tokui_result_text(result, &text, &err)) != TOKUI_OK)
        return report_failure(&err);
    const int status = print_text(text);
    tokui_text_free(text);
    const char *message = NULL, *model = NULL;
    for (size_t w = 0; (message = tokui_result_warning(result, w, NULL, &model)); w++)
        print_warning(read, tokui_result_models(result) > 1 ? model : NULL, message);
    return status;
}
