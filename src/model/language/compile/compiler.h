/* What the compiler's files share.
 *
 * The first error sticks. After it functions return harmless values, such as the number 0, so
 * callers check tk_failed only before they rely on a shape. */
#ifndef TK_LANGUAGE_COMPILER_H
#define TK_LANGUAGE_COMPILER_H

#include "base/suggest.h"
#include "model/language/compile/compile.h"
#include "model/language/graph/walk.h"
#include "model/language/syntax/syntax.h"

typedef struct tk_axis {
    size_t length;
    const tk_levels *levels; /* with `column`, where it runs over a column's levels */
    const char *column;
    bool is_closed; /* in the compiler's list: its levels differ by more than their draws */
} tk_axis;

typedef struct tk_shape {
    size_t rank;
    tk_axis axes[2];
} tk_shape;

typedef struct tk_value {
    tk_shape shape;
    size_t count;
    tk_ref *refs;    /* row-major */
    bool is_columns; /* a list of columns, which `*` treats as a matrix */
    bool is_simplex; /* along the last axis */
} tk_value;

/* What a call makes: one distribution for each element of its arguments. */
typedef struct tk_dists {
    tk_shape shape;
    size_t count;
    tk_dist *items;
    tk_axis categories; /* of a categorical */
    bool is_ordinal;
} tk_dists;

typedef enum tk_compilation_state { TK_WAITING, TK_STARTED, TK_DONE } tk_compilation_state;

/* A line that declares a name. */
typedef struct tk_symbol {
    const tk_statement *statement;
    tk_compilation_state progress;
    tk_value value;
} tk_symbol;

typedef struct tk_known_formula {
    const char *text;
    const char *const *names;
    tk_ref ref;
} tk_known_formula;

typedef struct tk_compiler {
    const tk_model_text *text;
    const tokui_table *table; /* these two may be NULL */
    const tk_frame *frame;
    tk_model_graph *model;
    tk_graph *graph;
    tk_arena *arena, scratch;
    tk_walk walk;
    tk_syntax syntax;
    tk_symbol *symbols;    /* sorted by name */
    const double **inputs; /* those that have been read, as far as `read_count` */
    tk_known_formula *formulas;
    tk_axis *levels;
    tk_ref *prior_terms;
    bool *is_checked; /* one a node, as far as `checked_count`: whether the data must meet it */
    size_t symbol_count, formula_count, levels_count, prior_term_count, checked_count, read_count;
    const tk_statement *statement;    /* the line at hand */
    const char *const *formula_names; /* while a built-in formula is compiled */
    size_t branches;                  /* how many choices lie around this expression */
    tk_shape declared;                /* of the parameter at hand */
    bool reads_given;                 /* while columns are read as predictors, whatever they are */
    tk_ref is_exempt;                 /* 1 in the rows that demands on the data pass over */
    size_t elements, declared_elements, parameter_elements;
    tk_ref spare;
    tokui_status status;
    tokui_error *err;
} tk_compiler;

/* compiler.c */

void tk_refuse(tk_compiler *c, size_t at, const char *format, ...) TK_PRINTF(3, 4);
bool tk_failed(tk_compiler *c);

/* Keeps the status of a call that wrote to c->err. */
bool tk_succeeds(tk_compiler *c, tokui_status status);

/* Demands that `holds` is 1: now if it is constant, of every row when the data are read if it
 * depends on them alone. Returns what is left to test at run time, TK_ONE if nothing. */
tk_ref tk_require(tk_compiler *c, size_t at, tk_ref holds, tk_ref subject, const char *format, ...)
    TK_PRINTF(5, 6);
tk_ref tk_both(tk_compiler *c, tk_ref a, tk_ref b);
tk_ref tk_is_whole(tk_compiler *c, tk_ref x);

/* The value, at one arbitrary point, of a node that does not vary by row. It tests an identity,
 * which holds at all points or next to none. */
double tk_value_at_test_point(tk_compiler *c, tk_ref ref);

/* value.c */

tk_value tk_value_new(tk_compiler *c, tk_shape shape);
tk_value tk_value_scalar(tk_compiler *c, tk_ref ref);
tk_value tk_value_vector(tk_compiler *c, size_t length);
unsigned tk_value_varies(const tk_compiler *c, const tk_value *value);
const char *tk_shape_words(tk_compiler *c, tk_shape shape);

/* Counts work against a limit. False once it is passed. */
bool tk_spend_elements(tk_compiler *c, size_t elements);

/* The shape to which both stretch: a number fits anything, and a vector a matrix's rows. Element i
 * of the result then takes element i % count of each. */
tk_shape tk_broadcast(tk_compiler *c, size_t at, tk_shape a, tk_shape b);

/* An operation, or if `formula` is not NULL that formula in a, b and c, element by element. */
tk_value tk_map(tk_compiler *c, size_t at, tk_op op, const char *formula, const tk_value *operands,
                size_t count);
tk_value tk_matrix_product(tk_compiler *c, size_t at, tk_value a, tk_value b);
tk_value tk_transpose(tk_compiler *c, tk_value value);

/* False, after refusing it, unless the value is a matrix of `size` by `size`. */
bool tk_require_square(tk_compiler *c, size_t at, const tk_value *value, size_t size);
tk_value tk_cholesky_factor(tk_compiler *c, size_t at, tk_value matrix);

/* names.c */

void tk_declare_all(tk_compiler *c);
tk_symbol *tk_symbol_named(const tk_compiler *c, const char *name);

/* The line that an expression names, or NULL. */
tk_symbol *tk_find_symbol(const tk_compiler *c, const tk_expr *name);

/* Whether a name that no line declares is a column, and if there is a table, which. A name that
 * means nothing is refused. */
bool tk_find_column(tk_compiler *c, const tk_expr *name, size_t *column);
tk_value tk_compile_name(tk_compiler *c, const tk_expr *name);

/* Compiles the lines that it needs, and then the line itself, each unless that has been done. */
void tk_compile_statement(tk_compiler *c, const tk_statement *statement);

/* collect.c */

void tk_collect_columns(tk_compiler *c, tk_columns *columns);

/* advice.c: refusals of what is unknown, with what to write instead */

void tk_refuse_name(tk_compiler *c, const tk_expr *name);
void tk_refuse_function(tk_compiler *c, const tk_expr *call);
void tk_refuse_distribution(tk_compiler *c, const tk_expr *call);

/* inputs.c */

tk_ref tk_input_ref(tk_compiler *c, tk_input input);

/* The column's name if the node is one as it stands, else NULL. */
const char *tk_plain_column(const tk_compiler *c, tk_ref ref);
bool tk_is_text_column(const tk_compiler *c, const char *column);
tk_axis tk_levels_axis(tk_compiler *c, size_t at, const char *column);

/* The place, from 0, of the level with this name or, for NULL, this number. */
size_t tk_find_level(tk_compiler *c, size_t at, tk_axis axis, const char *name, double number);

/* The place along `axis`, from 1, that each row's value of a node picks. */
tk_ref tk_position(tk_compiler *c, size_t at, tk_axis axis, tk_ref ref);

/* The input that a node is, if it is one of levels; else NULL. */
const tk_input *tk_levels_input(const tk_compiler *c, tk_ref ref);

/* Marks the inputs whose new levels can take a draw from the prior. */
void tk_admit_new_levels(tk_compiler *c);

/* A run of the frame's rows for each of some nodes that depend on the data alone; NULL on failure.
 * Release them from the scratch arena. */
double *tk_row_values(tk_compiler *c, size_t at, const tk_ref *refs, size_t count);

/* fitted.c and labels.c: the functions that look at the fitted rows */

/* A call with its arguments compiled. */
typedef struct tk_application {
    const char *name, *formula;
    tk_op op;
    size_t at, count;
    tk_value values[3];
} tk_application;

static inline bool tk_is_data_column(const tk_compiler *c, const tk_value *value)
{
    return value->shape.rank == 0 && tk_value_varies(c, value) == TK_BY_ROW;
}

/* The mean, variance and sd go by the operations ADD, SQUARE and SQRT. */
tk_value tk_call_statistic(tk_compiler *c, const tk_application *call);
tk_value tk_call_column_means(tk_compiler *c, const tk_application *call);
tk_value tk_call_whiten(tk_compiler *c, const tk_application *call);
tk_value tk_call_poly(tk_compiler *c, const tk_application *call);
tk_value tk_call_spline(tk_compiler *c, const tk_application *call);
tk_value tk_call_by_level(tk_compiler *c, const tk_application *call);
tk_value tk_call_levels(tk_compiler *c, const tk_expr *call);
tk_value tk_call_interaction(tk_compiler *c, const tk_expr *call);

/* expression.c, index.c and functions.c */

tk_value tk_compile_expr(tk_compiler *c, const tk_expr *expr);
tk_ref tk_compile_scalar(tk_compiler *c, const tk_expr *expr, const char *role);
size_t tk_whole_number(tk_compiler *c, size_t at, tk_ref ref, size_t most, const char *role);

/* Refuses a result that is not finite although it depends on no parameter. */
tk_value tk_require_finite(tk_compiler *c, size_t at, const char *what, tk_value value);

/* A built-in formula, whose placeholders are y and then `names`, up to a NULL. */
tk_ref tk_compile_formula(tk_compiler *c, const char *text, const char *const *names);
tk_value tk_compile_index(tk_compiler *c, const tk_expr *expr);
tk_value tk_compile_list(tk_compiler *c, const tk_expr *expr);
tk_value tk_compile_call(tk_compiler *c, const tk_expr *expr);

/* NULL just past the last. */
const char *tk_function_name(size_t index);

/* distribution.c and density.c */

/* The distribution that a call names, with its arguments counted; NULL after an error. */
const tk_distribution *tk_called_distribution(tk_compiler *c, const tk_expr *call);

/* The named distribution with one argument or two; NULL after an error. */
tk_dist *tk_make_dist(tk_compiler *c, size_t at, const char *name, tk_ref first, tk_ref second);

/* `width` is the length to which a dirichlet's single argument stretches. */
tk_dists tk_compile_dists(tk_compiler *c, const tk_expr *expr, size_t width);
void tk_truncate(tk_compiler *c, size_t at, tk_dist *dist, tk_ref low, tk_ref high);

/* One of the distribution's formulas at `y`. */
tk_ref tk_dist_formula(tk_compiler *c, const tk_dist *dist, const char *text, tk_ref y);

/* The log density at `y`, one number or a dirichlet's vector, which must be in the support. */
tk_ref tk_dist_density(tk_compiler *c, const tk_dist *dist, const tk_ref *y);

/* The log probability of the values from `low` to `high`, ends included; either may be infinite. */
tk_ref tk_dist_log_mass(tk_compiler *c, size_t at, const tk_dist *dist, tk_ref low, tk_ref high);
tk_ref tk_dist_mean(tk_compiler *c, const tk_dist *dist);
tk_ref tk_dist_supports(tk_compiler *c, const tk_dist *dist, tk_ref y);

/* The log density, or -infinity where `holds` is 0. */
tk_ref tk_guard(tk_compiler *c, tk_ref holds, tk_ref log_density);

/* The greater or lesser of two ends of supports. */
tk_ref tk_extreme(tk_compiler *c, tk_op op, tk_ref a, tk_ref b);
tk_ref tk_require_unit_sum(tk_compiler *c, size_t at, const tk_ref *refs, size_t count,
                           const char *what);

/* joint.c */

/* An element of a multivariate normal vector. */
typedef struct tk_joint_element {
    tk_dist *dist;     /* given the elements before it */
    size_t index;      /* among those of all the vectors */
    tk_ref mean;       /* whatever they are */
    const tk_ref *row; /* of the matrix that the call gives, in the scratch arena */
    bool is_factor;
} tk_joint_element;

/* Returns the element's value. */
typedef tk_ref (*tk_element_sink)(tk_compiler *c, const tk_joint_element *element,
                                  const void *context);

/* Multivariate normal vectors, or rows of a matrix, one element after another. */
tk_value tk_compile_multi_normal(tk_compiler *c, const tk_expr *call, tk_shape shape,
                                 tk_element_sink sink, const void *context);
tk_value tk_compile_correlation(tk_compiler *c, const tk_expr *call, tk_shape shape);

/* transform.c and censoring.c */

/* A response that is an invertible function of a column, such as log(y) or (y - 3) / 2. */
typedef struct tk_transform {
    tk_ref column, log_jacobian;
    tk_ref restore; /* the column as a formula in the response */
    tk_ref outcome; /* above 0 where the derivative is 0 or infinite, so that the Jacobian is left
                       out */
    bool is_condition; /* such as y > 3, which has no inverse; `restore` then changes nothing */
} tk_transform;

tk_transform tk_find_transform(tk_compiler *c, size_t at, tk_ref y);

/* The response `y`, had its column held `value`. */
tk_ref tk_transform_value(tk_compiler *c, const tk_transform *transform, tk_ref y, tk_ref value);

/* Which rows of the line at hand are known only to lie in an interval. Each flag is 1 or 0 a row.
 */
typedef struct tk_censoring {
    tk_ref is_exact, is_right, is_left, is_between;
    tk_ref low, high;
} tk_censoring;

tk_censoring tk_censoring_of(tk_compiler *c, const tk_dist *dist, const tk_transform *transform,
                             tk_ref y);

/* A row's log-likelihood, given what it would be if the row were exact. */
tk_ref tk_censor(tk_compiler *c, const tk_censoring *censoring, const tk_dist *dist, tk_ref exact);

/* parameter.c and response.c */

/* Adds one coordinate, the last, with this prior; returns its value in the prior's support. */
tk_ref tk_add_parameter(tk_compiler *c, tk_dist *dist);

tk_value tk_compile_parameter(tk_compiler *c, const tk_statement *statement);
void tk_compile_response(tk_compiler *c, const tk_statement *statement);
void tk_link_responses(tk_compiler *c);

#endif
