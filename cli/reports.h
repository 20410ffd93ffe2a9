/* --report and --plots. */
#ifndef CLI_REPORTS_H
#define CLI_REPORTS_H

#include "command.h"
#include "tokui/report.h"

typedef struct reports {
    const char *page, *plots;
    char *command; /* as typed, quoted for a shell */
    option options[3];
} reports;

/* Returns the table of options. Call it before read_arguments reorders `argv`. */
const option *reports_open(reports *self, char **argv);

static inline bool reports_wanted(const reports *self)
{
    return self->page || self->plots;
}

/* Tries the paths, so that a bad one shows before long work. False with `err` set. */
bool reports_are_possible(const reports *self, tokui_error *err);

/* Writes what was asked for, of whichever result is not NULL. Returns the exit status. */
int reports_write(const reports *self, const tokui_result *result,
                  const tokui_simulation *simulation);

void reports_close(reports *self);

#endif
