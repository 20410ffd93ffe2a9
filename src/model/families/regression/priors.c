/* The priors that a user names, as in "shape ~ gamma(2, 1); x = 1", and declaring parameters. */
#include <math.h>

#include "base/number.h"
#include "base/suggest.h"
#include "model/families/regression/regression.h"

static const char *trimmed(tk_formula_reader *r, const char *text, size_t length)
{
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return tk_formula_text(r, "%.*s", (int)length, text);
}

static const tk_expr *read_distribution(tk_regression *self, const char *name, const char *text)
{
    tk_formula_reader *r = &self->reader;
    const tk_source source = {tk_formula_text(r, "the prior of %s", name), text};
    tk_expr *distribution = &r->builder.spare;
    tk_model_graph checked;
    if (tk_formula_failed(r) ||
        !tk_formula_succeeds(r,
                             tk_parse_expression(&source, r->builder.arena, &distribution, r->err)))
        return distribution;
    if (tk_is_call_of(distribution, "lkj") || tk_is_call_of(distribution, "lkj_corr"))
        distribution->text = "lkj_corr_cholesky";
    else if (!tk_is_call_of(distribution, "lkj_corr_cholesky") &&
             !tk_is_call_of(distribution->first && distribution->kind == TK_EXPR_TRUNCATED
                                ? distribution->first
                                : distribution,
                            "flat"))
        tk_formula_succeeds(r,
                            tk_compile_distribution(&source, r->builder.arena, &checked, r->err));
    tk_build_relocate(&(tk_builder){0}, distribution);
    return distribution;
}

static void read_entry(tk_regression *self, const char *entry)
{
    tk_formula_reader *r = &self->reader;
    const char *sign = strchr(entry, '~') ? strchr(entry, '~') : strrchr(entry, '=');
    if (!sign) {
        tk_formula_reject(
            r, "priors takes entries such as \"shape ~ gamma(2, 1); x = 0\", not '%.60s'", entry);
        return;
    }
    tk_named_prior made = {trimmed(r, entry, (size_t)(sign - entry)), .is_fixed = *sign == '='};
    const char *rest = trimmed(r, sign + 1, strlen(sign + 1)), *end = rest + strlen(rest);
    double value = NAN;
    if (made.is_fixed && (tk_parse_number(rest, end, &value) != end || !isfinite(value)))
        tk_formula_reject(r, "priors: '%.60s =' takes a number, and a distribution comes after ~",
                          made.name);
    made.distribution = made.is_fixed ? tk_build_number(&r->builder, value)
                                      : read_distribution(self, made.name, rest);
    (void)TK_PUSH(r->builder.arena, self->priors, self->prior_count, made);
}

void tk_read_priors(tk_regression *self)
{
    const tk_option *option = tk_spec_option(self->spec, "priors");
    for (const char *at = option ? option->text : ""; *at && !tk_formula_failed(&self->reader);) {
        /* A comma parts entries, unless it is within T[low, high]. */
        size_t length = tk_span_outside_brackets(at, ";\n,[");
        while (at[length] == '[') {
            length += strcspn(at + length, "]");
            length += tk_span_outside_brackets(at + length, ";\n,[");
        }
        const char *entry = trimmed(&self->reader, at, length);
        if (*entry)
            read_entry(self, entry);
        at += length + (at[length] != '\0');
    }
}

/* Blanks, backticks and brackets do not count, so Intercept is (Intercept). */
static bool is_spelling_of(const char *typed, const char *name, bool ignores_case)
{
    for (;; typed++, name++) {
        typed += strspn(typed, " `()");
        name += strspn(name, " `()");
        if (ignores_case ? tolower((unsigned char)*typed) != tolower((unsigned char)*name)
                         : *typed != *name)
            return false;
        if (!*typed)
            return true;
    }
}

const tk_named_prior *tk_prior_named(tk_regression *self, const char *const *names)
{
    (void)TK_PUSH(self->reader.builder.arena, self->parameter_names, self->parameter_name_count,
                  *names);
    for (; *names; names++)
        for (size_t k = 0; k < self->prior_count; k++)
            if (is_spelling_of(self->priors[k].name, *names, strstr(*names, "ntercept") != NULL)) {
                self->priors[k].is_used = true;
                return &self->priors[k];
            }
    return NULL;
}

void tk_check_priors_used(tk_regression *self)
{
    for (size_t k = 0; k < self->prior_count && !self->spec->is_subset; k++) {
        tk_suggest suggest = {.typed = self->priors[k].name};
        for (size_t p = 0; p < self->parameter_name_count; p++)
            tk_suggest_offer(&suggest, self->parameter_names[p]);
        if (!self->priors[k].is_used)
            tk_formula_reject(&self->reader,
                              "priors names '%.60s', which is no parameter of this model, or has a "
                              "prior already%s",
                              suggest.typed, tk_suggest_hint(&suggest));
    }
}

const tk_expr *tk_declare(tk_regression *self, const char *stem, const char *ending,
                          const tk_expr *rows, size_t columns, const tk_expr *distribution,
                          const char *comment)
{
    tk_builder *b = &self->reader.builder;
    const tk_expr *name = tk_formula_fresh_name(&self->reader, stem, ending);
    tk_expr *sized = tk_build_child(b, tk_build_node(b, TK_EXPR_INDEX, NULL), NULL, name);
    if (rows)
        tk_build_child(b, sized, NULL, rows);
    if (columns > 0)
        tk_build_child(b, sized, NULL, tk_build_number(b, (double)columns));
    tk_build_statement(b,
                       (tk_statement){TK_STATEMENT_PARAM, .left = sized->count > 1 ? sized : name,
                                      .right = distribution, .comment = comment});
    return name;
}

const tk_expr *tk_declare_number(tk_regression *self, const char *stem, const char *ending,
                                 const tk_named_prior *given, const tk_expr *otherwise)
{
    return given && given->is_fixed ? given->distribution
                                    : tk_declare(self, stem, ending, NULL, 0,
                                                 given ? given->distribution : otherwise, NULL);
}

void tk_describe_prior(tk_regression *self, const char *words)
{
    const char *before = self->words ? self->words : "";
    if (!strstr(before, words))
        self->words = tk_formula_text(&self->reader, "%s%s%s", before, *before ? "; " : "", words);
}

const char *tk_distribution_words(tk_regression *self, const tk_expr *distribution)
{
    tk_formula_reader *r = &self->reader;
    tk_expr *shown = tk_build_node(&r->builder, distribution->kind, distribution->text);
    for (const tk_expr *part = distribution->first; part && !tk_formula_failed(r);
         part = part->next)
        tk_build_child(&r->builder, shown, NULL,
                       part->kind == TK_EXPR_NUMBER && !*part->text
                           ? tk_build_node(&r->builder, TK_EXPR_NUMBER,
                                           tk_formula_text(r, "%.4g", part->number))
                           : part);
    return tk_formula_label(r, shown);
}

void tk_report_as(tk_regression *self, tk_reported_list *list, tk_reported item)
{
    (void)TK_PUSH(self->reader.builder.arena, list->items, list->count, item);
}
