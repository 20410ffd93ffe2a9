/* A model file as a graph: what the compiler makes, and the engine and other readers take.
 *
 * To read a distribution's arguments as expressions, as src/ideal/ does, walk down from them. Stop
 * at TK_OP_CONSTANT, at TK_OP_INPUT (inputs[index].name) and at TK_OP_PARAMETER, whose `index`
 * counts the elements of all parameters and whose name is that of the output with the same `ref`.
 * The partial correlations behind an LKJ prior are the only elements without an output. */
#ifndef TK_LANGUAGE_MODEL_GRAPH_H
#define TK_LANGUAGE_MODEL_GRAPH_H

#include "data/table.h"
#include "model/language/graph/distribution.h"
#include "model/language/graph/graph.h"

/* A distribution with its arguments: of one number, or of a whole vector for dirichlet. */
typedef struct tk_dist {
    const tk_distribution *distribution;
    size_t count;
    tk_ref *arguments;          /* for a mixture, the weights */
    tk_ref *log_chances;        /* of categories, where they are known better; or NULL */
    tk_ref *ordinal;            /* of ordered_logistic, eta and then the cutpoints; or NULL */
    struct tk_dist *components; /* of a mixture, one a weight */
    bool is_discrete, is_truncated;
    tk_ref low, high;             /* the support, after truncation */
    tk_ref whole_low, whole_high; /* and before */
    tk_ref log_mass;              /* what truncation keeps */
    tk_ref log_below, log_above;  /* if truncated, the tails as formulas in y and the arguments */
    tk_ref is_valid;              /* 0 at points that put an argument outside its domain */
} tk_dist;

/* A `param` line, or one element of it where each has a distribution given the others. Its
 * coordinates follow one another, and each simplex has one fewer than its elements. */
typedef struct tk_parameter {
    const char *name;
    size_t count, width; /* elements, in rows of `width` that are each a simplex or ordered */
    size_t first_coordinate;
    tk_ref first_node; /* its distributions need only nodes before this */
    tk_dist *dists;    /* element i has number i % dist_count; for dirichlet, row i does */
    size_t dist_count;
    bool is_ordered;
    const tk_levels *levels[2]; /* that its axes run over, or NULL */
    tk_ref log_prior;           /* its term of the model's */
} tk_parameter;

typedef enum tk_input_kind {
    TK_INPUT_NUMBERS,
    TK_INPUT_LEVELS,   /* the cell's place among `levels`, from 1 */
    TK_INPUT_INDICATOR /* 1 where the cell is `text`, else 0 */
} tk_input_kind;

/* One number a row, read from the column `name`. */
typedef struct tk_input {
    const char *name;
    tk_input_kind kind;
    const tk_levels *levels;
    const char *text;
    size_t part_count; /* of an interaction, whose `name` is then no column's */
    const char *const *parts;
    size_t response;      /* the response that is this column, from 1; else 0 */
    bool is_given;        /* it is read as a predictor, though its column may be a response */
    bool may_be_missing;  /* such a cell is then NaN */
    bool may_be_infinite; /* likewise, as the open end of an interval */
    bool takes_new_levels;
} tk_input;

typedef struct tk_response {
    size_t input;
    size_t at; /* its place in the text */
    tk_dist dist;
    size_t part;        /* which element of a dirichlet vector it is, else 0 */
    tk_ref log_density; /* of one row; 0 for later parts */
    tk_ref restore;     /* the column's value as a formula in the variate, as for `log(y) ~` */
    tk_ref mean;        /* the distribution's mean before truncation, or NaN */

    /* Of element `element` of a multivariate normal, whose `dist` is given the ones before it: its
     * row of the covariance matrix, or of the factor, as far as the diagonal. Otherwise NULL. */
    const tk_ref *covariances;
    size_t element;
    bool is_factor;

    /* 0 where a row's likelihood is the density at its value; else which event it is of. */
    tk_ref outcome;
    bool is_censored; /* in some rows, or it is a condition on the column */
    bool has_gaps;    /* rows that lack it add nothing */
} tk_response;

/* A condition on the data. */
typedef struct tk_check {
    tk_ref holds, subject;
    const char *demand; /* completed by ", not" and the subject's value */
    size_t line;        /* or 0 */
} tk_check;

typedef struct tk_output {
    const char *name;
    tk_ref ref;
    const tk_levels *levels[2]; /* that the axes of its line run over, or NULL */
} tk_output;

typedef struct tk_model_graph {
    const char *name;
    tk_graph graph;
    size_t dim;
    tk_ref log_prior;         /* of the coordinates, with the Jacobian */
    tk_parameter *parameters; /* each after those that its prior needs */
    tk_input *inputs;
    tk_response *responses; /* each after those that it depends on */
    tk_check *checks;
    tk_output *outputs; /* parameters in the file's order, then derived quantities */
    size_t parameter_count, input_count, response_count, check_count, output_count;
    size_t effect_outputs; /* the last so many, where the caller has said so */
    const char *prior, *improper;
    bool has_labels;

    /* So many elements have a location and a scale that is a parameter, which makes a funnel. In
     * the non-centred form their coordinates are (x - location) / scale. */
    size_t hierarchical_count;
    bool is_non_centred;
} tk_model_graph;

#endif
