/* Files that appear under their names only once they are whole. What gives false sets `err`. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include <stdbool.h>
#include <stdio.h>

#include "tokui/core.h"

/* It must stay where it is from opening to closing. */
typedef struct output_file {
    const char *path;
    char *place,
        *temporary; /* `path` past any links, and its stand-in; NULL for a pipe or device */
    FILE *stream;
    struct output_file *earlier;
} output_file;

bool output_open(output_file *file, const char *path, tokui_error *err);

/* Ends the writing but not the wait under a temporary name, so that files can appear together. */
bool output_finish(output_file *file, tokui_error *err);

/* Without `keep`, removes the file. Accepts one that is {0}, or closed. */
bool output_close(output_file *file, bool keep, tokui_error *err);

/* Tries a path, so that a bad one shows before long work. */
bool output_is_possible(const char *path, tokui_error *err);

bool output_write(const char *path, const char *text, tokui_error *err);

/* For a signal handler that is about to end the program. */
void remove_temporary_files(void);

bool is_same_file(const char *first, const char *second);

#endif
