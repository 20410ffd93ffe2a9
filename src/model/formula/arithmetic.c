#include "model/formula/arithmetic.h"

#include "base/number.h"
#include "base/suggest.h"

/* R's functions, as patterns in the model language with a _ for each argument. */
/* clang-format off */
#define SAME(name) {name, 1, name "(_)"}
static const struct {
    const char *name;
    size_t count;
    const char *pattern;
} FUNCTIONS[] = {
    SAME("log"), SAME("log2"), SAME("log10"), SAME("log1p"), SAME("exp"), SAME("expm1"),
    SAME("sqrt"), SAME("abs"), SAME("sign"), SAME("floor"), SAME("lgamma"), SAME("logit"),
    SAME("sin"), SAME("cos"), SAME("tan"), SAME("asin"), SAME("acos"), SAME("atan"),
    SAME("sinh"), SAME("cosh"), SAME("tanh"),
    SAME("mean"), SAME("sd"), SAME("min"), SAME("max"),
    {"I", 1, "_"}, {"(", 1, "_"}, {"as.numeric", 1, "_"}, {"offset", 1, "_"},
    {"log", 2, "log(_) / log(_)"}, {"ceiling", 1, "ceil(_)"}, {"var", 1, "variance(_)"},
    {"qlogis", 1, "logit(_)"}, {"plogis", 1, "inv_logit(_)"}, {"pnorm", 1, "Phi(_)"},
    {"pmin", 2, "min(_, _)"}, {"pmax", 2, "max(_, _)"}, {"ifelse", 3, "_ ? _ : _"}};

/* The nearest thing that works. Each name is followed by a space. */
static const char *const ADVICE[][2] = {
    {"bs ns rcs cr pspline lo ", "a spline is s(x), and a polynomial poly(x, 3)"},
    {"te ti t2 ", "there are splines of one variable only: s(x) + s(z)"},
    {"gp ", "a smooth function of x is s(x)"},
    {"cut cut2 ", "write steps as I(x > 3) + I(x > 7), or add the column"},
    {"C Q category ", "a factor is factor(g), and a name with odd characters goes in `backticks`"},
    {"interaction ", "write a:b"},
    {"center ", "write scale(x, scale = FALSE)"},
    {"standardize zscore ", "write scale(x)"},
    {"ln ", "write log"},
    {"pow power square ", "write I(x^2)"},
    {"median quantile ", "of a column there are mean, sd, var, min and max"},
    {"Error strata cluster frailty re gr ", "group effects are written (1 | g)"},
    {"mo ", "an ordered predictor is ordered(x)"},
    {"lag diff cumsum round rank ", "add the result to the table as a column"},
    {"normal student_t poisson bernoulli ",
     "the distribution is an option, as in regression(y ~ x, family=student)"},
    {"factor as.factor ordered relevel poly s given ", "it makes a term, so it cannot stand inside arithmetic"},
    {"cbind Surv ", "it stands alone to the left of ~"},
    {"c ", "it lists levels, as in g %in% c(\"a\", \"b\")"}};
/* clang-format on */

static void refuse_function(tk_formula_reader *r, const tk_expr *call)
{
    static const char *const TERMS[] = {"factor", "scale", "poly", "s", "relevel", "ordered"};
    const char *dot = strrchr(call->text, '.'), *advice = NULL;
    const size_t length = strlen(call->text);
    tk_suggest suggest = {.typed = dot && dot[1] ? dot + 1 : call->text};
    for (size_t i = 0; i < sizeof ADVICE / sizeof *ADVICE; i++)
        for (const char *name = ADVICE[i][0]; *name; name = strchr(name, ' ') + 1)
            if (strncmp(name, call->text, length) == 0 && name[length] == ' ')
                advice = ADVICE[i][1];
    for (size_t i = 0; i < sizeof TERMS / sizeof *TERMS; i++)
        tk_suggest_offer(&suggest, TERMS[i]);
    for (size_t i = 0; i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++) {
        if (strcmp(FUNCTIONS[i].name, call->text) == 0)
            advice = tk_formula_text(r, "it takes %zu argument%s, without names",
                                     FUNCTIONS[i].count, FUNCTIONS[i].count == 1 ? "" : "s");
        if (*FUNCTIONS[i].name != '(')
            tk_suggest_offer(&suggest, FUNCTIONS[i].name);
    }
    tk_formula_refuse(r, call->at, "%s() is not available here%s%s", call->text, advice ? "; " : "",
                      advice ? advice : tk_suggest_hint(&suggest));
}

size_t tk_formula_column_of(const tk_formula_reader *r, const tk_expr *leaf)
{
    size_t column = 0;
    tk_table_find(r->table, leaf->text, &column, NULL);
    return column;
}

double tk_formula_constant(tk_formula_reader *r, const tk_expr *expr, double otherwise)
{
    if (expr && expr->kind == TK_EXPR_UNARY && *expr->text == '-')
        return -tk_formula_constant(r, expr->first, otherwise);
    if (expr && expr->kind != TK_EXPR_NUMBER)
        tk_formula_refuse(r, expr->at, "expected a number, TRUE or FALSE");
    return expr && expr->kind == TK_EXPR_NUMBER ? expr->number : otherwise;
}

tk_levels tk_formula_levels(tk_formula_reader *r, const tk_expr *expr)
{
    const bool is_list = tk_is_call_of(expr, "c");
    tk_levels levels = {.names = TK_NEW(r->builder.arena, const char *, expr->count + 1)};
    for (const tk_expr *item = is_list ? expr->first : expr; item && !tk_formula_failed(r);
         item = is_list ? item->next : NULL) {
        char digits[TK_NUMBER_BYTES];
        if (item->kind != TK_EXPR_STRING && item->kind != TK_EXPR_NUMBER &&
            item->kind != TK_EXPR_UNARY)
            tk_formula_refuse(r, item->at,
                              "expected levels, as in c(\"low\", \"high\") or c(1, 2)");
        levels.names[levels.count++] =
            item->kind == TK_EXPR_STRING
                ? item->text
                : tk_formula_text(r, "%s",
                                  tk_spell_number(tk_formula_constant(r, item, 0), digits));
    }
    if (levels.count == 0)
        tk_formula_refuse(r, expr->at, "expected at least one level");
    return levels;
}

bool tk_formula_is_logical(const tk_formula_reader *r, const tk_expr *expr)
{
    if ((tk_is_call_of(expr, "(") || tk_is_call_of(expr, "I")) && expr->count == 1)
        return tk_formula_is_logical(r, expr->first);
    if (tk_is_column_leaf(expr)) {
        const size_t column = tk_formula_column_of(r, expr);
        return r->table->columns[column].is_logical ||
               (tk_table_holds_words(r->table, column) && !tk_table_holds_labels(r->table, column));
    }
    return (expr->kind == TK_EXPR_UNARY && *expr->text == '!') ||
           (expr->kind == TK_EXPR_CHAIN && strchr("<>=!&|%", *expr->last->joint));
}

static const tk_expr *equals_level(tk_formula_reader *r, const tk_expr *column, const char *joint,
                                   const char *level)
{
    tk_builder *b = &r->builder;
    if (!tk_is_column_leaf(column))
        tk_formula_refuse(r, column->at, "levels can be compared only with a column");
    return tk_build_join(b, tk_build_name(b, column->text), joint,
                         tk_build_node(b, TK_EXPR_STRING, level));
}

static const tk_expr *membership(tk_formula_reader *r, const tk_expr *chain)
{
    const tk_levels levels = tk_formula_levels(r, chain->last);
    tk_expr *any = tk_build_node(&r->builder, TK_EXPR_CHAIN, NULL);
    if (chain->count > 2)
        tk_formula_refuse(r, chain->last->joint_at, "%%in%% does not chain");
    for (size_t k = 0; k < levels.count && !tk_formula_failed(r); k++)
        tk_build_child(&r->builder, any, k ? "||" : NULL,
                       equals_level(r, chain->first, "==", levels.names[k]));
    return any->count == 1 ? any->first : any;
}

static const tk_expr *translate_chain(tk_formula_reader *r, const tk_expr *chain)
{
    const tk_expr *first = chain->first, *last = chain->last;
    if (*last->joint == '%')
        return membership(r, chain);
    if (strchr("=!", *last->joint) && last->kind == TK_EXPR_STRING)
        return equals_level(r, first, last->joint, last->text);
    if (strchr("=!", *last->joint) && first->kind == TK_EXPR_STRING)
        return equals_level(r, last, last->joint, first->text);
    /* A factor's level may be a number. */
    if (strchr("=!", *last->joint) && last->kind == TK_EXPR_NUMBER && tk_is_column_leaf(first) &&
        tk_table_holds_labels(r->table, tk_formula_column_of(r, first)))
        return equals_level(r, first, last->joint, last->text);
    if (*last->joint == ':')
        tk_formula_refuse(r, last->joint_at, "inside a function a product is written with *");
    tk_expr *made = tk_build_node(&r->builder, TK_EXPR_CHAIN, NULL);
    for (const tk_expr *operand = first; operand; operand = operand->next) {
        const char *joint = operand == first         ? NULL
                            : *operand->joint == '&' ? "&&"
                            : *operand->joint == '|' ? "||"
                                                     : operand->joint;
        tk_build_child(&r->builder, made, joint, tk_formula_arithmetic(r, operand));
    }
    return made;
}

/* Without centring, R divides by the root of the sum of squares over n - 1. */
static const tk_expr *translate_scale(tk_formula_reader *r, const tk_expr *call)
{
    tk_builder *b = &r->builder;
    const tk_expr *given[3];
    if (!tk_match_arguments(r, call, (const char *[]){"x", "center", "scale", NULL}, 1, given))
        return &b->spare;
    const tk_expr *x = tk_formula_arithmetic(r, given[0]);
    const double centre = tk_formula_constant(r, given[1], 1),
                 spread = tk_formula_constant(r, given[2], 1);
    const bool has_centre = given[1] && !isalpha((unsigned char)*given[1]->text);
    const bool has_spread = given[2] && !isalpha((unsigned char)*given[2]->text);
    if (!has_centre && !has_spread && centre == 1 && spread == 1)
        return tk_build_pattern(b, "scale(_)", x);
    x = tk_formula_define(r, "", "unscaled", x, NULL);
    if (has_centre || centre == 1)
        x = tk_build_join(
            b, x, "-", has_centre ? tk_build_number(b, centre) : tk_build_pattern(b, "mean(_)", x));
    const double n = (double)r->frame->n;
    if (has_spread)
        return tk_build_join(b, x, "/", tk_build_number(b, spread));
    return spread == 1 ? tk_build_pattern(b, "_ / sqrt(_ * mean(_^2))", x,
                                          tk_build_number(b, n / (n - 1)), x)
                       : x;
}

static const tk_expr *translate_call(tk_formula_reader *r, const tk_expr *call)
{
    if (tk_is_call_of(call, "scale"))
        return translate_scale(r, call);
    const size_t at = r->builder.at;
    for (size_t i = 0; i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++) {
        if (strcmp(FUNCTIONS[i].name, call->text) != 0 || FUNCTIONS[i].count != call->count)
            continue;
        const tk_expr *parts[3] = {0}, *given = call->first;
        for (size_t k = 0; k < call->count && (!given->joint || strcmp(given->joint, "base") == 0);
             k++, given = given->next)
            parts[k] = tk_formula_arithmetic(r, given);
        r->builder.at = at;
        if (!given)
            return tk_build_pattern(&r->builder, FUNCTIONS[i].pattern, parts[0], parts[1],
                                    parts[2]);
    }
    refuse_function(r, call);
    return &r->builder.spare;
}

const tk_expr *tk_formula_arithmetic(tk_formula_reader *r, const tk_expr *expr)
{
    tk_builder *b = &r->builder;
    if (tk_formula_failed(r))
        return &b->spare;
    b->at = r->source.text == r->main ? expr->at : 0;
    switch (expr->kind) {
    case TK_EXPR_NUMBER:
        return tk_build_number(b, expr->number);
    case TK_EXPR_CALL:
        return translate_call(r, expr);
    case TK_EXPR_CHAIN:
        return translate_chain(r, expr);
    case TK_EXPR_UNARY:
        return tk_build_pattern(b,
                                *expr->text == '+'   ? "_"
                                : *expr->text == '-' ? "-_"
                                                     : "!_",
                                tk_formula_arithmetic(r, expr->first));
    case TK_EXPR_STRING:
        tk_formula_refuse(r, expr->at,
                          "text in quotes is a level, as in g == \"a\"; a column's name "
                          "goes in `backticks`");
        break;
    case TK_EXPR_BLANK:
        tk_formula_refuse(r, expr->at, "'.' stands for several columns, and one is needed here");
        break;
    default:
        if (tk_table_holds_labels(r->table, tk_formula_column_of(r, expr)))
            tk_formula_refuse(r, expr->at,
                              "'%s' holds labels, and numbers are needed here; a level's indicator "
                              "is (%s == \"level\")",
                              expr->text, expr->text);
    }
    return tk_build_name(b, expr->text);
}
