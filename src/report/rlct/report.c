/* Chooses the format, and lays the outline out for a terminal or a browser. */
#include "base/special.h"
#include "report/grid.h"
#include "report/markup.h"
#include "report/rlct/formats.h"

enum { MAX_INDENT = 40, MAX_LABEL_WIDTH = 70 };

/* The widest label among the rows that follow one another from `first`. */
static size_t label_width(const tk_rlct_outline *outline, size_t first)
{
    size_t width = 0;
    for (size_t i = first; i < outline->count && outline->passages[i].kind == TK_ROW; i++)
        width = tk_max_size(width,
                            tk_string_width(tk_plain(outline->arena, outline->passages[i].label)));
    return width;
}

static void write_passage(const tk_passage *passage, size_t width, tk_arena *arena, tk_text *text)
{
    const char *label = passage->label ? tk_plain(arena, passage->label) : "";
    const size_t depth = tk_min_size(2 + 2 * (size_t)passage->depth, MAX_INDENT);
    tk_text line = {0};
    if (passage->kind == TK_ROW)
        tk_text_printf(&line, "  %s%*s", label, (int)(width + 2 - tk_string_width(label)), "");
    else if (passage->kind == TK_STEP)
        tk_text_printf(&line, "%*s%s: ", (int)depth, "", label);
    tk_text_printf(&line, "%s\n", tk_plain(arena, passage->text));
    tk_write_wrapped(tk_text_string(&line),
                     passage->kind == TK_ROW    ? tk_min_size(width + 4, MAX_LABEL_WIDTH)
                     : passage->kind == TK_STEP ? depth + 4
                                                : 0,
                     text);
    text->failed |= line.failed;
    tk_text_free(&line);
}

static void write_text(const tokui_rlct_result *result, bool explain, tk_arena *arena,
                       tk_text *text)
{
    tk_rlct_outline outline = {.arena = arena};
    tk_outline_result(result, explain, &outline);
    size_t width = 0;
    for (size_t i = 0; i < outline.count; i++) {
        if (outline.passages[i].kind == TK_PARAGRAPH) {
            tk_text_printf(text, "%s", i > 0 ? "\n" : "");
            width = label_width(&outline, i + 1);
        }
        write_passage(&outline.passages[i], width, arena, text);
    }
    const char *k = NULL, *prior = NULL;
    if (!explain || !tk_phrase_normal_form(arena, &result->threshold, &k, &prior))
        return;
    const char *sentence = tk_arena_printf(arena, "$K = %s$, $φ*|J| = %s$", k, prior);
    tk_text_printf(text, "  %-*s", (int)width + 2, "in LaTeX");
    tk_write_latex(sentence ? sentence : "", text);
    tk_text_printf(text, "\n");
}

static void write_html(const tokui_rlct_result *result, tk_arena *arena, tk_text *text)
{
    tk_text body = {0};
    write_text(result, true, arena, &body);
    for (size_t i = 0; i < result->warnings.count; i++) {
        tk_text_printf(&body, "\nWarning:\n");
        tk_write_wrapped(result->warnings.items[i].message, 0, &body);
    }
    tk_text_printf(text, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta "
                         "charset=\"utf-8\">\n<title>tokui rlct</title>\n<pre>\n");
    tk_markup(text, "", tk_text_string(&body), "</pre>\n");
    if (result->threshold.newton_bound)
        tk_write_polygon(result, arena, text);
    tk_text_printf(text, "</html>\n");
    text->failed |= body.failed;
    tk_text_free(&body);
}

static tokui_status write_report(const tokui_rlct_result *result, tokui_rlct_format format,
                                 tk_arena *arena, char **out, tokui_error *err)
{
    tk_text text = {0};
    tk_rlct_outline outline = {.arena = arena};
    switch (format) {
    case TOKUI_RLCT_JSON:
        return tk_rlct_json(result, arena, out, err);
    case TOKUI_RLCT_TEXT:
    case TOKUI_RLCT_EXPLANATION:
        write_text(result, format == TOKUI_RLCT_EXPLANATION, arena, &text);
        break;
    case TOKUI_RLCT_LATEX:
        tk_outline_result(result, true, &outline);
        tk_write_latex_document(&outline, &text);
        break;
    case TOKUI_RLCT_SVG:
        if (!result->threshold.newton_bound)
            return tk_fail(err, TOKUI_EINVAL,
                           "a Newton polygon needs a polynomial or ideal in two variables, with at "
                           "most 2000 terms");
        tk_write_polygon(result, arena, &text);
        break;
    case TOKUI_RLCT_HTML:
        write_html(result, arena, &text);
        break;
    default:
        return tk_fail(err, TOKUI_EINVAL, "there is no format %d", (int)format);
    }
    text.failed |= arena->failed;
    return tk_text_finish(&text, out, err);
}

tokui_status tokui_rlct_render(const tokui_rlct_result *result, tokui_rlct_format format,
                               char **text, tokui_error *err)
{
    if (!result || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_arena arena = {0};
    const tokui_status status = write_report(result, format, &arena, text, err);
    tk_arena_free(&arena);
    return status;
}
