/* What the commands share: their table, their options, and talking to the user. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stdbool.h>
#include <stdio.h>

#include "files.h"
#include "platform/compiler.h"
#include "tokui/result.h"

enum { EXIT_FAULT = 1, EXIT_USAGE = 2, EXIT_INTERRUPTED = 130 };

typedef struct command {
    const char *name, *summary;
    const char *usage;    /* the operands, after the command's name */
    const char *details;  /* lines for --help, before the options */
    const char *examples; /* lines for --help, after them */
    /* `argv` starts at the command's name, and ends with NULL. Returns the exit status. */
    int (*run)(char **argv);
    bool lists_families; /* after its details */
} command;

/* Each names the type that an option's `target` points to. */
typedef enum option_kind {
    OPTION_FLAG,      /* int, set to 1 */
    OPTION_COUNT,     /* size_t, at least 1 */
    OPTION_SEED,      /* uint64_t */
    OPTION_NUMBER,    /* double, finite */
    OPTION_POSITIVE,  /* double, above 0 */
    OPTION_TEXT,      /* const char * */
    OPTION_OUTPUT,    /* const char *: a path to write to, which must not be an input's */
    OPTION_CHARACTER, /* char; "tab" and "space" are understood */
    OPTION_DIVIDER    /* none: it puts a NULL among the operands */
} option_kind;

/* A table of these ends with {0}. */
typedef struct option {
    const char *name, *argument; /* as in --name ARGUMENT; `argument` is NULL if there is none */
    option_kind kind;
    void *target;
    const char *help;
} option;

/* The operands, and the options that every command takes. */
typedef struct arguments {
    char **operands;
    size_t count;
    int json, quiet;
    uint64_t seed;
    size_t threads;
    int status; /* to exit with, once read_arguments gives false */
} arguments;

/* False once it has printed the help or a usage error. `tables` ends with NULL. Reorders `argv`. */
bool read_arguments(const command *self, const option *const *tables, char **argv, arguments *read);

/* These print to standard error, and return the exit status. */
int usage_error(const command *self, const char *format, ...) TK_PRINTF(2, 3);
int report_failure(const tokui_error *err);

/* From here on Ctrl-C and its kin leave no temporary file. */
void catch_signals(void);

/* For a library call's `progress` and `monitor`, with the arguments as its `user`. Each draws a bar
 * on a terminal and stops the call after Ctrl-C. Whatever prints through this header clears the bar
 * first. */
int show_progress(void *user, double done);
int show_work(void *user, double done, double seconds_left, const char *model, const char *stage);
bool was_interrupted(void);
void clear_progress(void);

/* To standard error, wrapped, unless --quiet. `subject` may be NULL. */
void print_warning(const arguments *read, const char *subject, const char *message);

/* These write to standard output, and return the exit status. */
int print_text(const char *text);

/* How a result is printed, unless as JSON. */
typedef struct view {
    int pointwise, details;
    const char *format;
    option options[4];
} view;

/* Returns the table of options. */
const option *view_open(view *self);

/* Returns the exit status. */
int check_view(const command *asked, const view *self, const arguments *read);
int print_result(const tokui_result *result, const arguments *read, const view *shown);

#endif
