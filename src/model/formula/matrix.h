/* The model matrix of a formula's terms (Chambers and Hastie 1992, section 2.4).
 *
 * A term's columns are the products of one column of each of its variables, the first varying
 * fastest. A factor is coded by its contrasts if the rest of the term lies within an earlier term,
 * and else by all its indicators. Without an intercept the first factor has its indicators too. */
#ifndef TK_FORMULA_MATRIX_H
#define TK_FORMULA_MATRIX_H

#include "model/formula/covariates.h"
#include "model/formula/terms.h"
#include "model/language/graph/model_graph.h"

enum { TK_MAX_DESIGN_WIDTH = 1000 };

typedef struct tk_matrix_column {
    const tk_expr *value;
    const char *name;
    size_t term;
    bool is_product;
    const tk_expr *curve; /* where it is the straight part of a spline, the rest of that */
} tk_matrix_column;

/* The intercept is not among its columns. */
typedef struct tk_model_matrix {
    bool has_intercept;
    size_t width;
    tk_matrix_column *columns;
    const tk_expr *offset; /* or NULL */
} tk_model_matrix;

/* Needs the reader's frame. */
tk_model_matrix tk_model_matrix_of(tk_formula_reader *r, const tk_side *side);

/* A graph, in `arena`, whose outputs are the expressions; see tk_compile_data for `restore`. What
 * they take from the reader's rows, such as levels and means, stays the same on any others. */
bool tk_formula_compile(tk_formula_reader *r, const tk_expr *const *exprs, size_t count,
                        tk_arena *arena, tk_model_graph *graph, tk_ref *restore);

#endif
