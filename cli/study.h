/* The command line that the commands on a table and models share. */
#ifndef CLI_STUDY_H
#define CLI_STUDY_H

#include "reports.h"
#include "tokui/use.h"

typedef struct study {
    arguments read;
    reports reports;
    tokui_options options;
    tokui_table_options table_options;
    size_t max_models; /* 0 for any number */
    view view;
    int shows_model;
    const char *test_path, *predict_path, *save_path;
    tokui_table *table, *test, *predict;
    option of_tables[5];
} study;

/* Once the arguments are read, completes the options and tries the reports' paths. False with
 * `read.status` set if one is bad. */
bool study_prepare(study *self, const command *asked);

/* Returns the options that say how tables are read. */
const option *study_table_options(study *self);

/* Reads the arguments, then the table. False with `read.status` set where the command is over.
 * `own` is the command's own options. Close the study either way. */
bool study_open(study *self, const command *asked, const option *own, char **argv);

/* Writes what the library puts out through a writer to a file, whole or not at all. */
typedef tokui_status (*producer)(const void *source, tokui_writer write, void *user,
                                 tokui_error *err);
bool study_write(study *self, const char *path, producer produce, const void *source,
                 tokui_error *err);

/* Prints the result, or the error, and frees everything. Returns the exit status. */
int study_close(study *self, tokui_result *result, const tokui_error *err);

#endif
