/* From a distribution's spelling to its checked arguments. */
#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "base/suggest.h"
#include "base/text.h"
#include "study/kl/constant.h"
#include "study/kl/joint.h"

/* By how much probabilities may miss a sum of 1, and a matrix its symmetry. */
static const double SLACK = 1e-8;

typedef enum matrix_form { NO_MATRIX, COVARIANCE, FACTOR, PRECISION } matrix_form;

/* Its arguments are a number, a vector and a matrix, in that order, where it has them. */
typedef struct spelling {
    const char *name, *usage;
    tk_joint_kind kind;
    tk_joint_space space;
    bool has_shape, has_vector;
    matrix_form matrix;
} spelling;

static const spelling SPELLINGS[] = {
    {"multi_normal", "mu, Sigma", TK_JOINT_NORMAL, TK_ON_NUMBERS, false, true, COVARIANCE},
    {"multi_normal_cholesky", "mu, L", TK_JOINT_NORMAL, TK_ON_NUMBERS, false, true, FACTOR},
    {"multi_normal_prec", "mu, Omega", TK_JOINT_NORMAL, TK_ON_NUMBERS, false, true, PRECISION},
    {"multi_student_t", "nu, mu, Sigma", TK_JOINT_STUDENT, TK_ON_NUMBERS, true, true, COVARIANCE},
    {"dirichlet", "alpha", TK_JOINT_DIRICHLET, TK_ON_SIMPLEX, false, true, NO_MATRIX},
    {"multinomial", "N, p", TK_JOINT_MULTINOMIAL, TK_ON_COUNTS, true, true, NO_MATRIX},
    {"wishart", "nu, Sigma", TK_JOINT_WISHART, TK_ON_COVARIANCES, true, false, COVARIANCE},
    {"inv_wishart", "nu, Sigma", TK_JOINT_INVERSE_WISHART, TK_ON_COVARIANCES, true, false,
     COVARIANCE},
    {"lkj_corr", "K, eta", TK_JOINT_LKJ, TK_ON_CORRELATIONS, true, false, NO_MATRIX},
    {0}};

typedef struct reader {
    const tk_source *source;
    tk_arena *arena;
    tokui_error *err;
} reader;

static void complain(const reader *self, const tk_expr *at, const char *format, ...)
    TK_PRINTF(3, 4);
static void complain(const reader *self, const tk_expr *at, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tk_source_error(self->source, at->at, self->err, format, args);
    va_end(args);
}
#define REFUSE(...) (complain(self, __VA_ARGS__), TOKUI_EDATA)

static bool calls(const tk_expr *expr, const char *name)
{
    return expr->kind == TK_EXPR_CALL && strcmp(expr->text, name) == 0;
}

static const spelling *spelling_of(const tk_expr *expr)
{
    for (const spelling *own = SPELLINGS; own->name; own++)
        if (calls(expr, own->name))
            return own;
    return NULL;
}

static tokui_status read_array(const reader *self, const tk_expr *expr, tk_constant_array *array)
{
    TK_TRY(tk_constant_array_of(self->source, expr, self->arena, array, self->err));
    if (array->rows == 0 || array->rows > TK_MAX_JOINT_SIZE)
        return REFUSE(expr, "this has a size of %zu; it must be from 1 to %d", array->rows,
                      TK_MAX_JOINT_SIZE);
    for (size_t i = 0; i < array->rows * array->columns; i++)
        if (!isfinite(array->values[i]))
            return REFUSE(expr, "expected finite constants");
    return TOKUI_OK;
}

static tokui_status read_number(const reader *self, const tk_expr *expr, double *value)
{
    tk_constant_array array;
    TK_TRY(read_array(self, expr, &array));
    *value = array.values[0];
    return array.rank == 0 ? TOKUI_OK : REFUSE(expr, "expected one number");
}

/* One number serves for the whole of a vector whose size is known. */
static tokui_status read_vector(const reader *self, const tk_expr *expr, size_t *size,
                                double **vector)
{
    tk_constant_array array;
    TK_TRY(read_array(self, expr, &array));
    if (array.rank == 2 || (array.rank == 0 && *size == 0))
        return REFUSE(expr, "expected a vector, such as [1, 2, 3]");
    if (array.rank == 1 && *size > 0 && array.rows != *size)
        return REFUSE(expr, "this has %zu elements, where %zu are needed", array.rows, *size);
    *size = *size > 0 ? *size : array.rows;
    if (!(*vector = TK_NEW(self->arena, double, *size)))
        return tk_no_memory(self->err);
    for (size_t j = 0; j < *size; j++)
        (*vector)[j] = array.values[j % array.rows];
    return TOKUI_OK;
}

static tokui_status check_probabilities(const reader *self, const tk_expr *expr,
                                        double *probabilities, size_t count)
{
    double sum = 0;
    for (size_t j = 0; j < count; j++)
        sum += probabilities[j] >= 0 ? probabilities[j] : NAN;
    if (!(fabs(sum - 1) < SLACK))
        return REFUSE(expr, "these must be 0 or more, and sum to 1");
    for (size_t j = 0; j < count; j++)
        probabilities[j] /= sum;
    return TOKUI_OK;
}

static tokui_status read_matrix(const reader *self, const tk_expr *expr, matrix_form form,
                                tk_joint *joint)
{
    tk_constant_array array;
    TK_TRY(read_array(self, expr, &array));
    const size_t size = joint->size = array.rows;
    double *a = joint->lower = array.values;
    if (array.rank != 2 || array.columns != size)
        return REFUSE(expr, "expected a square matrix, such as [[1, 0.5], [0.5, 2]]");
    for (size_t i = 0; i < size; i++)
        for (size_t j = i; j < size; j++) {
            const double scale = sqrt(fabs(a[i * size + i])) * sqrt(fabs(a[j * size + j]));
            if (form == FACTOR && (j == i ? !(a[i * size + i] > 0) : a[i * size + j] != 0))
                return REFUSE(expr,
                              "a Cholesky factor is positive on its diagonal, and 0 above it");
            if (form != FACTOR && fabs(a[i * size + j] - a[j * size + i]) > SLACK * scale)
                return REFUSE(expr, "this matrix is not symmetric, at [%zu, %zu]", i + 1, j + 1);
        }
    if (form != FACTOR && !tk_cholesky(a, size))
        return REFUSE(expr, "this matrix is not positive definite");
    if (form != PRECISION)
        return TOKUI_OK;
    if (!(joint->lower = TK_NEW(self->arena, double, size *size)))
        return tk_no_memory(self->err);
    tk_cholesky_invert(a, size, joint->lower);
    return tk_cholesky(joint->lower, size) ? TOKUI_OK
                                           : REFUSE(expr, "this matrix is too nearly singular");
}

static tokui_status check_arguments(const reader *self, const tk_expr *call, tk_joint *joint)
{
    const double least = joint->space == TK_ON_COVARIANCES ? (double)joint->size - 1 : 0;
    switch (joint->kind) {
    case TK_JOINT_NORMAL:
        return TOKUI_OK;
    case TK_JOINT_DIRICHLET:
        for (size_t j = 0; j < joint->size; j++)
            if (!(joint->vector[j] > 0) || joint->size < 2)
                return REFUSE(call->first, "alpha must have two or more elements, all above 0");
        return TOKUI_OK;
    case TK_JOINT_MULTINOMIAL:
        if (!(joint->shape >= 0 && joint->shape == floor(joint->shape)))
            return REFUSE(call->first, "N must be a whole number, 0 or more");
        return check_probabilities(self, call->last, joint->vector, joint->size);
    case TK_JOINT_LKJ:
        if (!(joint->shape >= 2 && joint->shape <= TK_MAX_JOINT_SIZE &&
              joint->shape == floor(joint->shape)))
            return REFUSE(call->first, "K must be a whole number from 2 to %d", TK_MAX_JOINT_SIZE);
        joint->size = (size_t)joint->shape;
        TK_TRY(read_number(self, call->last, &joint->shape));
        return joint->shape > 0 ? TOKUI_OK : REFUSE(call->last, "eta must be above 0");
    default:
        return joint->shape > least ? TOKUI_OK : REFUSE(call->first, "nu must be above %g", least);
    }
}

static tokui_status read_named(const reader *self, const tk_expr *call, const spelling *own,
                               tk_joint *joint)
{
    size_t wanted = 1;
    for (const char *letter = own->usage; *letter; letter++)
        wanted += *letter == ',';
    if (call->count != wanted)
        return REFUSE(call, "here it is %s(%s)", own->name, own->usage);
    *joint = (tk_joint){own->kind, .space = own->space};
    if (own->has_shape)
        TK_TRY(read_number(self, call->first, &joint->shape));
    if (own->matrix != NO_MATRIX)
        TK_TRY(read_matrix(self, call->last, own->matrix, joint));
    if (own->has_vector)
        TK_TRY(read_vector(self, own->has_shape ? call->first->next : call->first, &joint->size,
                           &joint->vector));
    TK_TRY(check_arguments(self, call, joint));
    joint->log_constant = tk_joint_log_constant(joint);
    return isfinite(joint->log_constant) ? TOKUI_OK
                                         : REFUSE(call, "these arguments are too extreme");
}

static tokui_status start_parts(const reader *self, size_t size, tk_joint *joint)
{
    *joint = (tk_joint){TK_JOINT_INDEPENDENT, .size = size,
                        .parts = TK_NEW(self->arena, tk_scalar_distribution *, size)};
    return joint->parts ? TOKUI_OK : tk_no_memory(self->err);
}

/* `text` may be NULL, for lack of memory. */
static tokui_status read_part(const reader *self, size_t j, const char *text, tk_joint *joint)
{
    const char *name = joint->is_scalar ? self->source->name
                                        : tk_arena_printf(self->arena, "element %zu of %s", j + 1,
                                                          self->source->name);
    if (!name || !text)
        return tk_no_memory(self->err);
    TK_TRY(tk_scalar_distribution_parse(name, text, self->arena, &joint->parts[j], self->err));
    const tk_joint_space own = joint->parts[j]->dist->is_discrete ? TK_ON_COUNTS : TK_ON_NUMBERS;
    joint->space = j == 0 || joint->space == own ? own : TK_ON_BOTH;
    return TOKUI_OK;
}

static tokui_status read_list(const reader *self, const tk_expr *list, tk_joint *joint)
{
    if (list->count == 0 || list->count > TK_MAX_JOINT_SIZE)
        return REFUSE(list, "a list takes from 1 to %d laws", TK_MAX_JOINT_SIZE);
    TK_TRY(start_parts(self, list->count, joint));
    size_t j = 0;
    for (const tk_expr *item = list->first; item; item = item->next) {
        if (spelling_of(item))
            return REFUSE(item, "a list takes laws of one number");
        TK_TRY(read_part(
            self, j++,
            tk_arena_strndup(self->arena, self->source->text + item->at, item->end - item->at),
            joint));
    }
    return TOKUI_OK;
}

static bool is_elementwise(const tk_expr *call)
{
    for (const tk_distribution *own = tk_distributions; own->name; own++)
        if (calls(call, own->name))
            return own->form == TK_FORM_PLAIN && call->count <= TK_MAX_ARGUMENTS;
    return false;
}

/* A distribution of one number with vectors for arguments, perhaps truncated. Leaves the size 0
 * where `whole` is no such thing, and leaves its faults to the language. */
static tokui_status read_vectorised(const reader *self, const tk_expr *whole, tk_joint *joint)
{
    const tk_expr *call = whole->kind == TK_EXPR_TRUNCATED ? whole->first : whole;
    size_t size = 0, count = 0;
    for (const tk_expr *own = is_elementwise(call) ? call->first : NULL; own; own = own->next) {
        tk_constant_array array = {0};
        if (tk_constant_array_of(self->source, own, self->arena, &array, NULL) == TOKUI_ENOMEM)
            return tk_no_memory(self->err);
        size = size == 0 && array.rank == 1 && array.rows > 1 ? array.rows : size;
    }
    if (size == 0)
        return TOKUI_OK;
    double *arguments[TK_MAX_ARGUMENTS];
    for (const tk_expr *own = call->first; own; own = own->next)
        TK_TRY(read_vector(self, own, &size, &arguments[count++]));
    TK_TRY(start_parts(self, size, joint));
    for (size_t j = 0; j < size; j++) {
        const char *text = call->text;
        for (size_t a = 0; a < count && text; a++)
            text = tk_arena_printf(self->arena, "%s%s%.17g", text, a ? ", " : "(", arguments[a][j]);
        if (text)
            text = tk_arena_printf(self->arena, "%s)%.*s", text, (int)(whole->end - call->end),
                                   self->source->text + call->end);
        TK_TRY(read_part(self, j, text, joint));
    }
    return TOKUI_OK;
}

/* Whether it is a distribution of several numbers even as a mixture's component, where the vectors
 * of any other distribution make more components. */
static bool is_plainly_joint(const tk_expr *expr)
{
    if (expr->kind == TK_EXPR_TRUNCATED)
        return is_plainly_joint(expr->first);
    bool found = spelling_of(expr) || expr->kind == TK_EXPR_LIST;
    for (const tk_expr *own = calls(expr, "mixture") && expr->first ? expr->first->next : NULL; own;
         own = own->next)
        found |= is_plainly_joint(own);
    return found;
}

static tokui_status read_joint(const reader *self, const tk_expr *expr, tk_joint *joint);

static tokui_status read_mixture(const reader *self, const tk_expr *call, tk_joint *joint)
{
    size_t count = call->count - 1;
    if (count > TK_MAX_JOINT_SIZE)
        return REFUSE(call, "this has %zu components; the limit is %d", count, TK_MAX_JOINT_SIZE);
    *joint = (tk_joint){TK_JOINT_MIXTURE, .count = count,
                        .components = TK_NEW(self->arena, tk_joint, count)};
    tk_constant_array weights;
    TK_TRY(joint->components ? read_array(self, call->first, &weights) : tk_no_memory(self->err));
    TK_TRY(read_vector(self, call->first, &count, &joint->vector));
    if (count == 2 && weights.rank == 0)
        joint->vector[1] = 1 - joint->vector[0];
    TK_TRY(check_probabilities(self, call->first, joint->vector, count));
    tk_joint *component = joint->components;
    for (const tk_expr *own = call->first->next; own; own = own->next, component++) {
        if (!is_plainly_joint(own))
            return REFUSE(own, "beside a law of a vector, write independent elements as a list, "
                               "such as [normal(0, 1), normal(0, 2)]");
        TK_TRY(read_joint(self, own, component));
        if (component->space >= TK_ON_COVARIANCES)
            return REFUSE(own, "laws of matrices cannot be mixed");
        if (!tk_joints_share_measure(component, joint->components))
            return REFUSE(own, "this component is not of the first one's size and kind");
    }
    joint->size = joint->components->size;
    joint->space = joint->components->space;
    return TOKUI_OK;
}

static tokui_status read_joint(const reader *self, const tk_expr *expr, tk_joint *joint)
{
    const spelling *named = spelling_of(expr);
    if (expr->kind == TK_EXPR_TRUNCATED)
        return REFUSE(expr, "a law of several numbers cannot be truncated as a whole");
    return named                        ? read_named(self, expr, named, joint)
           : expr->kind == TK_EXPR_LIST ? read_list(self, expr, joint)
                                        : read_mixture(self, expr, joint);
}

/* The language knows only some of these names, so it cannot suggest them all. */
static tokui_status check_name(const reader *self, const tk_expr *call)
{
    if (calls(call, "lkj_corr_cholesky"))
        return REFUSE(call, "here it is lkj_corr(K, eta), which has the same divergences");
    tk_suggest suggest = {.typed = call->text};
    for (const tk_distribution *own = tk_distributions; own->name; own++)
        if (calls(call, own->name))
            return TOKUI_OK;
    if (!strstr(call->text, "multi") && !strstr(call->text, "wish"))
        return TOKUI_OK;
    for (const spelling *own = SPELLINGS; own->name; own++)
        tk_suggest_offer(&suggest, own->name);
    return REFUSE(call, "there is no distribution '%s'%s", call->text, tk_suggest_hint(&suggest));
}

tokui_status tk_joint_parse(const tk_source *source, tk_arena *arena, tk_joint *joint,
                            tokui_error *err)
{
    const reader self = {source, arena, err};
    tk_expr *expr = NULL;
    *joint = (tk_joint){0};
    TK_TRY(tk_parse_expression(source, arena, &expr, err));
    if (is_plainly_joint(expr))
        return read_joint(&self, expr, joint);
    if (expr->kind == TK_EXPR_CALL)
        TK_TRY(check_name(&self, expr));
    TK_TRY(read_vectorised(&self, expr, joint));
    if (joint->size > 0)
        return TOKUI_OK;
    TK_TRY(start_parts(&self, 1, joint));
    joint->is_scalar = true;
    return read_part(&self, 0, source->text, joint);
}
