/* From a model's text to its graph. */
#ifndef TK_LANGUAGE_COMPILE_H
#define TK_LANGUAGE_COMPILE_H

#include "model/family.h"
#include "model/language/graph/model_graph.h"
#include "model/language/syntax/syntax.h"

enum { TK_MAX_PARAMETERS = 100000 };

/* A quantity to report under names of the caller's. Over levels, each element is
 * name[level,label]. */
typedef struct tk_reported {
    const tk_expr *expr;
    const char *name;
    const char *const *labels;
} tk_reported;

typedef struct tk_model_text {
    tk_source source;
    size_t option_count; /* these override `const` lines */
    const tk_option *options;
    bool is_non_centred; /* see the model graph's field of that name */

    /* Or, in place of the source's own, a tree that was built from it, with what that reports. */
    const tk_syntax *syntax;
    size_t reported_count;
    const tk_reported *reported;
    size_t first_effect; /* from this one on, they are group effects */
} tk_model_text;

/* The graph lives in `arena` and borrows nothing. With `frame` NULL every undeclared name is taken
 * for a column, and what needs the data, such as levels or mean(x), is an error. */
tokui_status tk_compile_model(const tk_model_text *text, const tk_frame *frame, tk_arena *arena,
                              tk_model_graph *model, tokui_error *err);

/* Expressions of the data alone, as the outputs of a graph without parameters or responses. They
 * may use the names that the tree's lines declare. Unless `restore` is NULL the first is a
 * response: that is then its column as a formula in it, and two more outputs are its log Jacobian
 * and its outcome. */
tokui_status tk_compile_data(const tk_model_text *text, const tk_expr *const *exprs, size_t count,
                             const tk_frame *frame, tk_arena *arena, tk_model_graph *model,
                             tk_ref *restore, tokui_error *err);

/* The columns that the text names, without reading a cell. */
tokui_status tk_compile_columns(const tk_model_text *text, const tokui_table *table,
                                tk_arena *arena, tk_columns *columns, tokui_error *err);

/* One distribution of one number with constant arguments, as a model whose only response is that
 * number, input 0. Its log density is -infinity outside the support. */
tokui_status tk_compile_distribution(const tk_source *source, tk_arena *arena,
                                     tk_model_graph *model, tokui_error *err);

#endif
