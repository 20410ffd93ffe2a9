/* Cutting a line of delimited text into cells. */
#ifndef TK_DATA_DRAWS_FIELDS_H
#define TK_DATA_DRAWS_FIELDS_H

#include "data/draws/lines.h"

typedef struct tk_dialect {
    char separator; /* ' ' stands for any run of blanks */
    char decimal;
} tk_dialect;

/* Without the blanks and quotes around it. */
typedef struct tk_field {
    const char *start;
    size_t length;
} tk_field;

/* The rest of a line. */
typedef struct tk_fields {
    const char *at, *end; /* `at` is past `end` after the last cell */
    char separator;
} tk_fields;

static inline tk_fields tk_fields_of(const tk_line *line, char separator)
{
    return (tk_fields){line->start, line->end, separator};
}

/* False after the last cell. Separators within quotes or square brackets do not count. */
bool tk_fields_next(tk_fields *cells, tk_field *cell);

/* The number of cells up to the last that is not empty. */
size_t tk_fields_count(const tk_line *line, char separator);

/* NaN and infinities count as numbers; "NA" and its kin do not. */
bool tk_field_value(tk_field cell, char decimal, double *value);

bool tk_field_is_blank_or_na(tk_field cell);
bool tk_field_is_failed_formula(tk_field cell);

/* Whatever the letter case. */
bool tk_field_is(tk_field cell, const char *word);

/* Digits only. */
bool tk_field_is_count(tk_field cell, double *value);

#endif
