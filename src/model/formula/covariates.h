/* The variables of a formula, as columns in the model language. These need the reader's frame. */
#ifndef TK_FORMULA_COVARIATES_H
#define TK_FORMULA_COVARIATES_H

#include "model/formula/reader.h"

typedef struct tk_coding {
    size_t width;
    const tk_expr **columns;
    const char **names;
} tk_coding;

typedef struct tk_covariate {
    const char *label;
    const char *column;   /* where it is one as it stands, else NULL */
    tk_coding contrasts;  /* its columns, or for a factor those beside an intercept */
    tk_coding indicators; /* of a factor's levels; else none */
    const tk_expr *curve; /* of s(x): the spline's other columns; else NULL */
} tk_covariate;

/* A column of labels, or a call such as factor(g) or relevel(g, "b"). */
typedef struct tk_factor_of {
    const char *column;
    tk_levels levels; /* those in use, without codes */
    bool has_own_order;
} tk_factor_of;

bool tk_formula_is_factor(const tk_formula_reader *r, const tk_expr *expr);

/* Takes any column as a factor. */
tk_factor_of tk_formula_factor(tk_formula_reader *r, const tk_expr *expr);

/* Puts the levels in the order of `given`, which must have them all. */
void tk_formula_reorder(tk_formula_reader *r, tk_factor_of *factor, const tk_levels *given);

/* Declares each row's place among the levels, from 1, and returns its name. */
const tk_expr *tk_formula_places(tk_formula_reader *r, const tk_factor_of *factor);

/* Of the text at hand; each is made once. NULL after an error. */
const tk_covariate *tk_covariate_of(tk_formula_reader *r, const tk_expr *expr, const char *label);

#endif
