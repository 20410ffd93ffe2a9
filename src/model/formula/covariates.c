#include "model/formula/covariates.h"

#include <math.h>
#include <string.h>

#include "base/linalg.h"
#include "data/cell.h"
#include "model/formula/arithmetic.h"
#include "model/formula/terms.h"

enum { MAX_DEGREE = 25, DEFAULT_KNOTS = 10 };

static void add_column(tk_formula_reader *r, tk_coding *coding, const tk_expr *column,
                       const char *name)
{
    tk_arena *arena = r->builder.arena;
    if (tk_make_room(arena, &coding->columns, coding->width, sizeof(void *)) &&
        tk_make_room(arena, &coding->names, coding->width, sizeof name)) {
        coding->columns[coding->width] = column;
        coding->names[coding->width++] = name;
    }
}

bool tk_formula_is_factor(const tk_formula_reader *r, const tk_expr *expr)
{
    return tk_is_call_of(expr, "factor") || tk_is_call_of(expr, "as.factor") ||
           tk_is_call_of(expr, "ordered") || tk_is_call_of(expr, "relevel") ||
           (tk_is_column_leaf(expr) &&
            tk_table_holds_labels(r->table, tk_formula_column_of(r, expr)));
}

static size_t place_of(const tk_levels *levels, const char *name)
{
    size_t k = 0;
    while (k < levels->count && strcmp(levels->names[k], name) != 0)
        k++;
    return k;
}

void tk_formula_reorder(tk_formula_reader *r, tk_factor_of *factor, const tk_levels *given)
{
    const tk_levels found = factor->levels;
    tk_levels ordered = {.names = TK_NEW(r->builder.arena, const char *, found.count)};
    for (size_t k = 0; k < found.count && !tk_formula_failed(r); k++)
        if (place_of(given, found.names[k]) == given->count)
            tk_formula_reject(r, "'%.60s' stands in column '%s', but not among its given levels",
                              found.names[k], factor->column);
    for (size_t k = 0; k < given->count && !tk_formula_failed(r); k++)
        if (place_of(&found, given->names[k]) < found.count &&
            place_of(given, given->names[k]) == k)
            ordered.names[ordered.count++] = given->names[k];
    factor->levels = ordered;
    factor->has_own_order = true;
}

static tk_factor_of relevel(tk_formula_reader *r, const tk_expr *call)
{
    const tk_expr *given[2];
    if (!tk_match_arguments(r, call, (const char *[]){"x", "ref", NULL}, 2, given))
        return (tk_factor_of){.column = ""};
    const tk_factor_of factor = tk_formula_factor(r, given[0]);
    const tk_levels reference = tk_formula_levels(r, given[1]);
    if (tk_formula_failed(r))
        return factor;
    /* A number is a place, as in R. */
    const size_t place =
        given[1]->kind == TK_EXPR_NUMBER && given[1]->number >= 1 && given[1]->number < 1e9
            ? (size_t)given[1]->number - 1
            : place_of(&factor.levels, reference.names[0]);
    if (place >= factor.levels.count) {
        tk_formula_refuse(r, given[1]->at, "'%s' has no such level", factor.column);
        return factor;
    }
    const char *first = factor.levels.names[place];
    memmove(factor.levels.names + 1, factor.levels.names, place * sizeof first);
    factor.levels.names[0] = first;
    return factor;
}

tk_factor_of tk_formula_factor(tk_formula_reader *r, const tk_expr *expr)
{
    tk_factor_of factor = {.column = expr->text};
    const tk_expr *given[3];
    if (tk_formula_failed(r))
        return factor;
    if (tk_is_column_leaf(expr)) {
        const size_t column = tk_formula_column_of(r, expr);
        factor.has_own_order =
            r->table->columns[column].levels || tk_table_is_numeric(r->table, column);
        if (!tk_formula_succeeds(
                r, tk_sorted_levels(r->frame, column, r->builder.arena, &factor.levels, r->err)))
            factor.levels.count = 0;
    } else if (tk_is_call_of(expr, "relevel")) {
        factor = relevel(r, expr);
    } else if (!tk_formula_is_factor(r, expr)) {
        tk_formula_refuse(r, expr->at,
                          "a factor is made from a column; a condition, as in I(x > 3), is one "
                          "already, and anything else needs a column of its own");
    } else if (tk_match_arguments(r, expr, (const char *[]){"x", "levels", "ordered", NULL}, 1,
                                  given)) {
        factor = tk_formula_factor(r, given[0]);
        const tk_levels order = given[1] ? tk_formula_levels(r, given[1]) : factor.levels;
        if (given[1])
            tk_formula_reorder(r, &factor, &order);
    }
    if (factor.levels.count > TK_MAX_TERMS + 1)
        tk_formula_reject(r,
                          "'%s' has %zu levels, and the predictors may give %d columns, the "
                          "limit; as group effects, (1 | %s), they have none",
                          factor.column, factor.levels.count, TK_MAX_TERMS, factor.column);
    return factor;
}

const tk_expr *tk_formula_places(tk_formula_reader *r, const tk_factor_of *factor)
{
    tk_builder *b = &r->builder;
    tk_expr *call = tk_build_node(b, TK_EXPR_CALL, "levels");
    tk_build_child(b, call, NULL, tk_build_name(b, factor->column));
    for (size_t k = 0; k < factor->levels.count; k++)
        tk_build_child(b, call, NULL, tk_build_node(b, TK_EXPR_STRING, factor->levels.names[k]));
    return tk_formula_define(r, factor->column, "level", call, NULL);
}

/* R's contr.poly: the orthonormal polynomials on the places 1 to k, by Gram and Schmidt. */
static void add_polynomial_contrasts(tk_formula_reader *r, const tk_expr *places, size_t k,
                                     tk_covariate *made)
{
    static const char *const ENDINGS[] = {"", ".L", ".Q", ".C"};
    double *rows = TK_NEW(r->builder.arena, double, k *k);
    for (size_t degree = 0; rows && degree < k; degree++) {
        double *row = rows + degree * k;
        for (size_t i = 0; i < k; i++)
            row[i] = degree ? rows[(degree - 1) * k + i] * ((double)i - (double)(k - 1) / 2) : 1;
        for (size_t lower = 0; lower < degree; lower++)
            tk_add_scaled(row, -tk_dot(row, rows + lower * k, k), rows + lower * k, k);
        const double norm = sqrt(tk_dot(row, row, k));
        tk_expr *values = tk_build_node(&r->builder, TK_EXPR_LIST, NULL);
        for (size_t i = 0; i < k; i++) {
            row[i] /= norm;
            tk_build_child(&r->builder, values, NULL, tk_build_number(&r->builder, row[i]));
        }
        if (degree > 0)
            add_column(r, &made->contrasts, tk_build_pattern(&r->builder, "_[_]", values, places),
                       degree < 4 ? tk_formula_text(r, "%s%s", made->label, ENDINGS[degree])
                                  : tk_formula_text(r, "%s^%zu", made->label, degree));
    }
}

static bool is_ordered(tk_formula_reader *r, const tk_expr *expr)
{
    for (const tk_expr *argument = expr->first; argument; argument = argument->next)
        if (argument->joint && strcmp(argument->joint, "ordered") == 0)
            return tk_formula_constant(r, argument, 0) != 0;
    return tk_is_call_of(expr, "ordered");
}

static void code_factor(tk_formula_reader *r, const tk_expr *expr, const char *stem,
                        tk_covariate *made)
{
    const tk_factor_of factor = tk_formula_factor(r, expr);
    const size_t count = factor.levels.count;
    const bool is_polynomial = is_ordered(r, expr);
    if (!tk_formula_failed(r) && (count == 1 || (count == r->frame->n && count > 2)))
        r->status = tk_fail(r->err, TOKUI_EDATA,
                            "'%s' has %s in every row, so it predicts nothing; leave it out",
                            factor.column, count == 1 ? "the same text" : "a different text");
    if (is_polynomial && count > MAX_DEGREE + 1)
        tk_formula_refuse(r, expr->at, "an ordered predictor has at most %d levels",
                          MAX_DEGREE + 1);
    if (tk_formula_failed(r))
        return;
    const tk_expr *places = tk_formula_places(r, &factor);
    for (size_t k = 0; k < count; k++) {
        const char *level = factor.levels.names[k], *name = tk_formula_text(r, "%s%s", stem, level);
        const tk_expr *column = tk_build_join(
            &r->builder, places, "==", tk_build_node(&r->builder, TK_EXPR_STRING, level));
        add_column(r, &made->indicators, column, name);
        if (k > 0 && !is_polynomial)
            add_column(r, &made->contrasts, column, name);
    }
    if (is_polynomial)
        add_polynomial_contrasts(r, places, count, made);
}

/* R reads true and false as logicals, and yes and no as a factor. */
static const char *word_for(const tk_formula_reader *r, const tk_expr *expr, double truth)
{
    const size_t column = tk_is_column_leaf(expr) ? tk_formula_column_of(r, expr) : SIZE_MAX;
    for (size_t i = 0; column != SIZE_MAX && i < r->frame->n; i++) {
        const char *cell = tk_table_cell(r->table, tk_frame_row(r->frame, i), column);
        double value = 0;
        if (!cell || strchr("TtFf", *cell))
            break;
        if (tk_cell_truth(cell, &value) && value == truth)
            return cell;
    }
    return truth == 1 ? "TRUE" : "FALSE";
}

static void code_logical(tk_formula_reader *r, const tk_expr *expr, const char *stem,
                         tk_covariate *made)
{
    const tk_expr *value = tk_formula_arithmetic(r, expr);
    const char *name = tk_formula_text(r, "%s%s", stem, word_for(r, expr, 1));
    add_column(r, &made->indicators, tk_build_pattern(&r->builder, "1 - _", value),
               tk_formula_text(r, "%s%s", stem, word_for(r, expr, 0)));
    add_column(r, &made->indicators, value, name);
    add_column(r, &made->contrasts, value, name);
}

static void code_polynomial(tk_formula_reader *r, const tk_expr *call, tk_covariate *made)
{
    tk_builder *b = &r->builder;
    const tk_expr *given[3];
    if (!tk_match_arguments(r, call, (const char *[]){"x", "degree", "raw", NULL}, 1, given))
        return;
    if (given[1] && given[1]->kind != TK_EXPR_NUMBER)
        tk_formula_refuse(r, given[1]->at,
                          "poly takes one column and a degree; for two write "
                          "poly(x, 2) * poly(z, 2)");
    const double degree = tk_formula_constant(r, given[1], 1);
    const bool is_raw = tk_formula_constant(r, given[2], 0) != 0;
    if (degree < 1 || degree > MAX_DEGREE || degree != floor(degree))
        tk_formula_refuse(r, call->at, "the degree is a whole number from 1 to %d", MAX_DEGREE);
    const tk_expr *x = tk_formula_arithmetic(r, given[0]);
    if (!is_raw)
        x = tk_formula_define(r, tk_formula_label(r, given[0]), "powers",
                              tk_build_pattern(b, "poly(_, _)", x, tk_build_number(b, degree)),
                              NULL);
    for (int k = 1; k <= degree && !tk_formula_failed(r); k++)
        add_column(r, &made->contrasts,
                   tk_build_pattern(b, is_raw ? "_^_" : "_[_]", x, tk_build_number(b, k)),
                   degree == 1 ? made->label : tk_formula_text(r, "%s%d", made->label, k));
}

static void code_spline(tk_formula_reader *r, const tk_expr *call, tk_covariate *made)
{
    tk_builder *b = &r->builder;
    const tk_expr *given[4];
    if (!tk_match_arguments(r, call, (const char *[]){"x", "k", "bs", "by", NULL}, 1, given))
        return;
    if (given[1] && given[1]->kind != TK_EXPR_NUMBER)
        tk_formula_refuse(r, given[1]->at, "a spline has one variable; write s(x) + s(z)");
    if (given[2] && strcmp(given[2]->text, "cr") != 0 && strcmp(given[2]->text, "tp") != 0)
        tk_formula_refuse(r, given[2]->at,
                          "every spline here is a cubic one, as with bs = \"cr\"; "
                          "for bs = \"re\" write (1 | g)");
    if (given[3])
        tk_formula_refuse(r, given[3]->at,
                          "a spline is the same for all rows; write s(x) + x:g for "
                          "a trend that differs by group");
    const tk_expr *x = tk_formula_arithmetic(r, given[0]);
    const tk_expr *knots = tk_build_number(b, tk_formula_constant(r, given[1], DEFAULT_KNOTS));
    const char *of = tk_formula_label(r, given[0]);
    made->curve =
        tk_formula_define(r, of, "curve", tk_build_pattern(b, "spline(_, _)", x, knots), NULL);
    add_column(r, &made->contrasts, x, tk_formula_text(r, "s(%s)", of));
}

/* given(a, b): columns that a client has worked out for one variable, which keep their own names.
 * With `factor = g` they are the contrasts of that factor. */
static void code_given(tk_formula_reader *r, const tk_expr *call, tk_covariate *made)
{
    tk_coding own = {0};
    for (const tk_expr *part = call->first; part && !tk_formula_failed(r); part = part->next) {
        if (!tk_is_column_leaf(part))
            tk_formula_refuse(r, part->at, "given() takes columns");
        else if (tk_formula_is_factor(r, part) && (part->joint || call->count == 1))
            code_factor(r, part, part->text, made);
        else if (tk_formula_is_logical(r, part) && call->count == 1)
            code_logical(r, part, part->text, made);
        else
            add_column(r, &own, tk_formula_arithmetic(r, part), part->text);
    }
    if (call->count == 0)
        tk_formula_refuse(r, call->at, "given() takes columns");
    made->contrasts = own.width > 0 ? own : made->contrasts;
}

const tk_covariate *tk_covariate_of(tk_formula_reader *r, const tk_expr *expr, const char *label)
{
    tk_arena *arena = r->builder.arena;
    for (size_t k = 0; k < r->covariate_count; k++)
        if (strcmp(r->covariates[k]->label, label) == 0)
            return r->covariates[k];
    tk_covariate *made = TK_NEW(arena, tk_covariate, 1);
    const bool has_room = tk_make_room(arena, &r->covariates, r->covariate_count, sizeof(void *));
    if (tk_formula_failed(r) || !has_room)
        return NULL;
    r->builder.at = r->source.text == r->main ? expr->at : 0;
    *made = (tk_covariate){label, .column = tk_is_column_leaf(expr) ? expr->text : NULL};
    const bool is_wrapped =
        (tk_is_call_of(expr, "factor") || tk_is_call_of(expr, "as.factor")) && expr->count == 1;
    if (is_wrapped && tk_formula_is_logical(r, expr->first))
        code_logical(r, expr->first, label, made);
    else if (tk_formula_is_factor(r, expr))
        code_factor(r, expr, label, made);
    else if (tk_formula_is_logical(r, expr))
        code_logical(r, expr, label, made);
    else if (tk_is_call_of(expr, "poly"))
        code_polynomial(r, expr, made);
    else if (tk_is_call_of(expr, "s"))
        code_spline(r, expr, made);
    else if (tk_is_call_of(expr, "given"))
        code_given(r, expr, made);
    else
        add_column(r, &made->contrasts, tk_formula_arithmetic(r, expr), label);
    r->covariates[r->covariate_count++] = made;
    return tk_formula_failed(r) ? NULL : made;
}
