/* From a model's text to its graph. */
#ifndef TK_LANGUAGE_COMPILE_H
#define TK_LANGUAGE_COMPILE_H

#include "model/family.h"
#include "model/language/graph/model_graph.h"
#include "model/language/syntax/source.h"

enum { TK_MAX_PARAMETERS = 100000 };

/* Numbers that a caller gives a name in the text. They are copied. */
typedef struct tk_supplied {
    const char *name;
    size_t rank;     /* 0 for a number, 1 for a vector, 2 for a matrix */
    size_t sizes[2]; /* as many as the rank */
    /* Then each element is a run of one number for every row of the table, not of the frame, and a
     * vector acts as the list of columns X in `X * b`. */
    bool by_row;
    const double *values; /* row-major */
} tk_supplied;

typedef struct tk_model_text {
    tk_source source;
    size_t option_count; /* these override `const` lines */
    const tk_option *options;
    size_t supplied_count;
    const tk_supplied *supplied;
    bool is_non_centred; /* see the model graph's field of that name */
} tk_model_text;

/* The graph lives in `arena` and borrows nothing. With `frame` NULL every undeclared name is taken
 * for a column, and what needs the data, such as levels or mean(x), is an error. */
tokui_status tk_compile_model(const tk_model_text *text, const tk_frame *frame, tk_arena *arena,
                              tk_model_graph *model, tokui_error *err);

/* The columns that the text names, without reading a cell. */
tokui_status tk_compile_columns(const tk_model_text *text, const tokui_table *table,
                                tk_arena *arena, tk_columns *columns, tokui_error *err);

/* One distribution of one number with constant arguments, as a model whose only response is that
 * number, input 0. Its log density is -infinity outside the support. */
tokui_status tk_compile_distribution(const tk_source *source, tk_arena *arena,
                                     tk_model_graph *model, tokui_error *err);

#endif
