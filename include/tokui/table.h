/* Tables of observations: named columns of equal length. */
#ifndef TOKUI_TABLE_H
#define TOKUI_TABLE_H

#include "tokui/core.h"

typedef struct tokui_table tokui_table;

typedef struct tokui_table_options {
    size_t size;
    char separator;       /* between cells; 0 tells it from the file */
    char decimal;         /* '.' or ','; 0 tells it from the file */
    const char *encoding; /* an iconv name such as "cp932"; NULL means UTF-8 */

    /* What marks a missing cell, beside an empty one: words between commas, or "none". NULL means
     * the usual marks, such as NA. */
    const char *missing;
} tokui_table_options;
#define TOKUI_TABLE_OPTIONS_INIT                                                                   \
    {                                                                                              \
        .size = sizeof(tokui_table_options)                                                        \
    }

/** Reads a delimited text file with a header, gzipped or not; "-" is standard input.
 *  `options` may be NULL. */
TOKUI_API tokui_status tokui_table_read(const char *path, const tokui_table_options *options,
                                        tokui_table **table, tokui_error *err);

/** Makes a table without columns. `name` stands for it in messages. */
TOKUI_API tokui_status tokui_table_new(const char *name, size_t rows, tokui_table **table,
                                       tokui_error *err);

/** Adds a copy of one number a row. NaN is a missing cell. */
TOKUI_API tokui_status tokui_table_add_numbers(tokui_table *table, const char *name,
                                               const double *values, tokui_error *err);

/** The same for true and false, as 1 and 0. A formula names the coefficient as R does: flagTRUE. */
TOKUI_API tokui_status tokui_table_add_logicals(tokui_table *table, const char *name,
                                                const double *values, tokui_error *err);

/** Adds a copy of one UTF-8 string a row, to be read as the cells of a file are. NULL is a missing
 *  cell. */
TOKUI_API tokui_status tokui_table_add_text(tokui_table *table, const char *name,
                                            const char *const *values, tokui_error *err);

/** The same for a column whose type is text: "1" and "NA" are labels there, and only NULL and the
 *  empty string are missing. */
TOKUI_API tokui_status tokui_table_add_strings(tokui_table *table, const char *name,
                                               const char *const *values, tokui_error *err);

/** Adds a factor: each row has the index of its level, or a negative one if it is missing. The
 *  first level is the reference, and levels that look like numbers stay levels. */
TOKUI_API tokui_status tokui_table_add_levels(tokui_table *table, const char *name,
                                              const int *codes, const char *const *levels,
                                              size_t count, tokui_error *err);

TOKUI_API size_t tokui_table_rows(const tokui_table *table);

TOKUI_API void tokui_table_free(tokui_table *table);

#endif
