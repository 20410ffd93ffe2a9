/* Reading a command line from tables of options, and the help that they give.
 * Not getopt_long: it accepts abbreviations, which every new option could break. */
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/suggest.h"
#include "command.h"
#include "tokui/families.h"

enum { MAX_TABLES = 8, HELP_COLUMN = 22 };

int usage_error(const command *self, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fputs("tokui: ", stderr);
    vfprintf(stderr, format, args);
    va_end(args);
    fprintf(stderr, "\nTry 'tokui %s%s--help'.\n", self ? self->name : "", self ? " " : "");
    return EXIT_USAGE;
}

static int print_help(const command *self, const option *const *tables)
{
    char *families = NULL;
    tokui_error err;
    if (self->lists_families && tokui_family_help(NULL, &families, &err) != TOKUI_OK)
        return report_failure(&err);
    printf("Usage: tokui %s %s [OPTIONS]\n\n%s%s\nOptions:\n", self->name, self->usage,
           self->details, families ? families : "");
    tokui_text_free(families);
    for (; *tables; tables++)
        for (const option *item = *tables; item->name; item++) {
            const int used = printf("  --%s %s", item->name, item->argument ? item->argument : "");
            printf("%*s%s\n", used < HELP_COLUMN ? HELP_COLUMN - used : 1, "", item->help);
        }
    printf("\nExamples:\n");
    return print_text(self->examples);
}

static bool read_whole(const char *text, unsigned long long *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && errno == 0 && *value <= INT64_MAX;
}

/* Returns what the text should have been, or NULL once it is stored. */
static const char *store(const option *item, const char *text)
{
    unsigned long long whole = 0;
    char *end = NULL;
    switch (item->kind) {
    case OPTION_COUNT:
        if (!read_whole(text, &whole) || whole == 0)
            return "a whole number above 0";
        *(size_t *)item->target = (size_t)whole;
        return NULL;
    case OPTION_SEED:
        if (!read_whole(text, &whole))
            return "a whole number from 0 to 2^63 - 1";
        *(uint64_t *)item->target = whole;
        return NULL;
    case OPTION_NUMBER:
    case OPTION_POSITIVE:
        *(double *)item->target = strtod(text, &end);
        if (end == text || *end || !isfinite(*(double *)item->target))
            return "a number";
        return item->kind == OPTION_NUMBER || *(double *)item->target > 0 ? NULL
                                                                          : "a number above 0";
    case OPTION_OUTPUT:
        *(const char **)item->target = text;
        return *text && strncmp(text, "--", 2) != 0 ? NULL : "a path";
    case OPTION_CHARACTER:
        text = !strcmp(text, "tab") || !strcmp(text, "\\t") ? "\t" : text;
        text = !strcmp(text, "space") ? " " : text;
        *(char *)item->target = *text;
        return strlen(text) == 1 ? NULL : "one character";
    default:
        *(const char **)item->target = text;
        return NULL;
    }
}

static const option *find(const command *self, const option *const *tables, const char *word)
{
    char name[TK_SUGGEST_MAX_LENGTH];
    word += strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    tk_suggest suggest = {.typed = name};
    for (; *tables; tables++)
        for (const option *item = *tables; item->name; item++) {
            if (strcmp(item->name, name) == 0)
                return item;
            tk_suggest_offer(&suggest, item->name);
        }
    usage_error(self, "there is no option --%s%s%s%s", name,
                suggest.nearest ? "; did you mean --" : "", suggest.nearest ? suggest.nearest : "",
                suggest.nearest ? "?" : "");
    return NULL;
}

/* Takes the option at `*at`, and its value; returns the exit status. */
static int read_option(const command *self, const option *const *tables, char ***at,
                       arguments *read)
{
    const option *item = find(self, tables, **at);
    if (!item)
        return EXIT_USAGE;
    const char *equals = strchr(**at, '=');
    if (!item->argument && equals)
        return usage_error(self, "--%s takes no value", item->name);
    if (item->kind == OPTION_DIVIDER)
        read->operands[read->count++] = NULL;
    if (item->kind == OPTION_FLAG)
        *(int *)item->target = 1;
    if (!item->argument)
        return EXIT_SUCCESS;
    const char *text = equals ? equals + 1 : *++*at;
    if (!text)
        return usage_error(self, "--%s needs a value: --%s %s", item->name, item->name,
                           item->argument);
    const char *wanted = store(item, text);
    return wanted ? usage_error(self, "--%s takes %s, not '%s'", item->name, wanted, text)
                  : EXIT_SUCCESS;
}

static bool is_path(const option *item)
{
    return (item->kind == OPTION_TEXT || item->kind == OPTION_OUTPUT) && item->argument &&
           strcmp(item->argument, "FILE") == 0 && *(const char **)item->target;
}

/* An operand or another option that names the output's file, or NULL. */
static const char *clash_with(const option *output, const option *const *tables,
                              const arguments *read)
{
    const char *path = *(const char **)output->target;
    for (size_t o = 0; o < read->count; o++)
        if (read->operands[o] && is_same_file(path, read->operands[o]))
            return read->operands[o];
    for (; *tables; tables++)
        for (const option *item = *tables; item->name; item++)
            if (item != output && is_path(item) && is_same_file(path, *(const char **)item->target))
                return *(const char **)item->target;
    return NULL;
}

static int check_outputs(const command *self, const option *const *tables, const arguments *read)
{
    const char *clash = NULL;
    for (const option *const *table = tables; *table; table++)
        for (const option *item = *table; item->name; item++)
            if (item->kind == OPTION_OUTPUT && is_path(item) &&
                (clash = clash_with(item, tables, read)))
                return usage_error(self, "--%s would overwrite %s, which this command also uses",
                                   item->name, clash);
    return EXIT_SUCCESS;
}

bool read_arguments(const command *self, const option *const *tables, char **argv, arguments *read)
{
    int help = 0;
    *read = (arguments){.operands = argv, .seed = 1};
    const option common[] = {
        {"json", NULL, OPTION_FLAG, &read->json, "print everything as JSON"},
        {"seed", "N", OPTION_SEED, &read->seed, "the same seed gives the same result (1)"},
        {"threads", "N", OPTION_COUNT, &read->threads, "does not change the result (all cores)"},
        {"quiet", NULL, OPTION_FLAG, &read->quiet, "no progress bar and no warnings"},
        {"help", NULL, OPTION_FLAG, &help, "show this"},
        {0}};
    const option *all[MAX_TABLES + 2] = {0};
    size_t count = 0;
    for (; count < MAX_TABLES && tables[count]; count++)
        all[count] = tables[count];
    all[count] = common;

    bool only_operands = false;
    for (char **at = argv + 1; *at && !help; at++) {
        if (!only_operands && strcmp(*at, "--") == 0)
            only_operands = true;
        else if (!only_operands && strcmp(*at, "-h") == 0)
            help = 1;
        else if (only_operands || strncmp(*at, "--", 2) != 0)
            read->operands[read->count++] = *at;
        else if ((read->status = read_option(self, all, &at, read)) != EXIT_SUCCESS)
            return false;
    }
    read->status = help ? print_help(self, all) : check_outputs(self, all, read);
    return !help && read->status == EXIT_SUCCESS;
}
