/* What the files of this folder share while they read the formulas of one model.
 *
 * The first error sticks. After it functions return harmless values, so callers check
 * tk_formula_failed only before they rely on one. */
#ifndef TK_FORMULA_READER_H
#define TK_FORMULA_READER_H

#include "data/table.h"
#include "model/language/syntax/builder.h"

/* Starts with its first three fields, and the builder's arena. */
typedef struct tk_formula_reader {
    const tokui_table *table; /* NULL where every name is taken for a column */
    const tk_frame *frame;    /* NULL until the rows are known */
    tokui_error *err;
    tk_builder builder; /* of the lines in the model language that the formulas come to */

    tk_source source;  /* the text at hand */
    const char *main;  /* the text that the builder's places are in */
    bool has_r_names;  /* "(Intercept)" and "sitenorth", not "intercept" and "site=north" */
    size_t used_count; /* of the columns that have been marked, each once */
    const char **used;
    size_t covariate_count, name_count;
    const struct tk_covariate **covariates;
    const char **names; /* that lines declare */
    tokui_status status;
} tk_formula_reader;

/* Fails with a caret under that place in the text at hand. */
void tk_formula_refuse(tk_formula_reader *r, size_t at, const char *format, ...) TK_PRINTF(3, 4);

/* Fails without a place. */
void tk_formula_reject(tk_formula_reader *r, const char *format, ...) TK_PRINTF(2, 3);

bool tk_formula_failed(tk_formula_reader *r);

/* Keeps the status of a call that wrote to r->err. */
bool tk_formula_succeeds(tk_formula_reader *r, tokui_status status);

/* As R would print it. Never NULL. */
const char *tk_formula_label(tk_formula_reader *r, const tk_expr *expr);

/* Text in the builder's arena. Never NULL. */
const char *tk_formula_text(tk_formula_reader *r, const char *format, ...) TK_PRINTF(2, 3);

/* Adds the columns that an expression names to those used. */
void tk_formula_use(tk_formula_reader *r, const tk_expr *expr);

/* A name for a new line that is like `stem` and `ending` joined, and is no column's. */
const tk_expr *tk_formula_fresh_name(tk_formula_reader *r, const char *stem, const char *ending);

/* Adds the line `name = value` under a fresh name, which it returns. `comment` may be NULL. */
const tk_expr *tk_formula_define(tk_formula_reader *r, const char *stem, const char *ending,
                                 const tk_expr *value, const char *comment);

static inline bool tk_is_column_leaf(const tk_expr *expr)
{
    return expr->kind == TK_EXPR_NAME || expr->kind == TK_EXPR_COLUMN;
}

bool tk_is_call_of(const tk_expr *expr, const char *name);

/* Whether it is a chain whose last operator is this. */
bool tk_is_chain_of(const tk_expr *expr, const char *joint);

/* Sets found[k] to the argument that has the keyword keywords[k], or that place; else to NULL.
 * `keywords` ends with NULL, and the first `needed` must be there. False after an error. */
bool tk_match_arguments(tk_formula_reader *r, const tk_expr *call, const char *const *keywords,
                        size_t needed, const tk_expr **found);

#endif
