#include "model/formula/reader.h"

#include "base/suggest.h"
#include "model/language/syntax/printer.h"

bool tk_formula_succeeds(tk_formula_reader *r, tokui_status status)
{
    if (r->status == TOKUI_OK)
        r->status = status;
    return r->status == TOKUI_OK;
}

bool tk_formula_failed(tk_formula_reader *r)
{
    if (r->status == TOKUI_OK && r->builder.arena->failed)
        r->status = tk_no_memory(r->err);
    return r->status != TOKUI_OK;
}

void tk_formula_refuse(tk_formula_reader *r, size_t at, const char *format, ...)
{
    if (tk_formula_failed(r))
        return;
    va_list args;
    va_start(args, format);
    tk_source_error(&r->source, at, r->err, format, args);
    va_end(args);
    r->status = TOKUI_EDATA;
}

const char *tk_formula_text(tk_formula_reader *r, const char *format, ...)
{
    tk_text text = {0};
    va_list args;
    va_start(args, format);
    tk_text_vprintf(&text, format, args);
    va_end(args);
    return tk_text_keep(&text, r->builder.arena);
}

void tk_formula_reject(tk_formula_reader *r, const char *format, ...)
{
    tk_text text = {0};
    va_list args;
    va_start(args, format);
    tk_text_vprintf(&text, format, args);
    va_end(args);
    const char *message = tk_text_keep(&text, r->builder.arena);
    if (!tk_formula_failed(r))
        r->status = tk_fail(r->err, TOKUI_EINVAL, "%s", message);
}

const char *tk_formula_label(tk_formula_reader *r, const tk_expr *expr)
{
    tk_text text = {0};
    if (!tk_formula_failed(r))
        tk_print_expr(expr, true, &text);
    return tk_text_keep(&text, r->builder.arena);
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

void tk_formula_use(tk_formula_reader *r, const tk_expr *expr)
{
    if (!expr || tk_formula_failed(r))
        return;
    if (tk_is_column_leaf(expr) && !is_among(expr->text, r->used, r->used_count))
        (void)TK_PUSH(r->builder.arena, r->used, r->used_count, expr->text);
    for (const tk_expr *child = expr->first; child; child = child->next)
        tk_formula_use(r, child);
}

static bool is_taken(const tk_formula_reader *r, const char *name)
{
    for (size_t c = 0; c < r->table->width; c++)
        if (strcmp(r->table->columns[c].name, name) == 0)
            return true;
    return is_among(name, r->names, r->name_count);
}

const tk_expr *tk_formula_fresh_name(tk_formula_reader *r, const char *stem, const char *ending)
{
    enum { MAX_BYTES = 60 };
    char plain[MAX_BYTES + 1] = {0};
    size_t length = 0;
    for (const char *at = tk_formula_text(r, "%.30s_%s", stem, ending); *at && length < MAX_BYTES;
         at++) {
        const bool is_letter = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';
        if (is_letter || (length > 0 && *at >= '0' && *at <= '9'))
            plain[length++] = *at;
        else if (length > 0 && plain[length - 1] != '_')
            plain[length++] = '_';
    }
    if (length > 0 && plain[length - 1] == '_')
        plain[--length] = '\0';
    const char *name = tk_formula_text(r, "%s", plain);
    for (size_t k = 2; is_taken(r, name) && !tk_formula_failed(r); k++)
        name = tk_formula_text(r, "%s_%zu", plain, k);
    (void)TK_PUSH(r->builder.arena, r->names, r->name_count, name);
    return tk_build_node(&r->builder, TK_EXPR_NAME, name);
}

const tk_expr *tk_formula_define(tk_formula_reader *r, const char *stem, const char *ending,
                                 const tk_expr *value, const char *comment)
{
    const tk_expr *name = tk_formula_fresh_name(r, stem, ending);
    tk_build_statement(&r->builder, (tk_statement){TK_STATEMENT_DERIVED, .left = name,
                                                   .right = value, .comment = comment});
    return name;
}

bool tk_is_call_of(const tk_expr *expr, const char *name)
{
    return expr->kind == TK_EXPR_CALL && strcmp(expr->text, name) == 0;
}

bool tk_is_chain_of(const tk_expr *expr, const char *joint)
{
    return expr->kind == TK_EXPR_CHAIN && expr->last && expr->last->joint &&
           strcmp(expr->last->joint, joint) == 0;
}

bool tk_match_arguments(tk_formula_reader *r, const tk_expr *call, const char *const *keywords,
                        size_t needed, const tk_expr **found)
{
    size_t count = 0, next = 0;
    while (keywords[count])
        found[count++] = NULL;
    for (const tk_expr *given = call->first; given; given = given->next) {
        tk_suggest suggest = {.typed = given->joint};
        size_t k = 0;
        for (; given->joint && k < count && strcmp(keywords[k], given->joint) != 0; k++)
            tk_suggest_offer(&suggest, keywords[k]);
        if (given->joint && k < count && !found[k])
            found[k] = given;
        else if (given->joint)
            tk_formula_refuse(r, given->joint_at, "%s() takes no %sargument '%s' here%s",
                              call->text, k < count ? "second " : "", given->joint,
                              k < count ? "" : tk_suggest_hint(&suggest));
    }
    for (const tk_expr *given = call->first; given; given = given->next) {
        while (next < count && found[next])
            next++;
        if (!given->joint && next < count)
            found[next] = given;
        else if (!given->joint)
            tk_formula_refuse(r, given->at, "%s() takes at most %zu argument%s here", call->text,
                              count, count == 1 ? "" : "s");
    }
    for (size_t k = 0; k < needed; k++)
        if (!found[k])
            tk_formula_refuse(r, call->at, "%s() needs its argument %s", call->text, keywords[k]);
    return !tk_formula_failed(r);
}
