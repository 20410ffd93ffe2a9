#include "report/page/page.h"

#include <inttypes.h>
#include <string.h>

#include "report/markup.h"

struct tokui_report {
    tk_arena arena;
    const char *html;
    size_t count;
    const char *names[TK_MAX_FIGURES], *figures[TK_MAX_FIGURES];
};

/* The policy lets the page load nothing and run nothing. */
static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n<style>\n"
    "body { max-width: 880px; margin: 2rem auto; padding: 0 1rem; background: #fff; color: "
    "#1f2933;\n"
    "  font: 15px/1.5 Helvetica, Arial, sans-serif; overflow-wrap: anywhere }\n"
    "h1 { font-size: 1.6rem; margin-bottom: .3rem }\n"
    "h2 { font-size: 1.15rem; margin-top: 2.2rem; border-bottom: 1px solid #d1d5db; break-after: "
    "avoid }\n"
    "p { margin: .35rem 0 }\n"
    "header p, figcaption, .more { color: #4b5563 }\n"
    ".verdict, .warnings { margin: 1rem 0; padding: .5rem 1rem; border-left: 4px solid }\n"
    ".verdict { border-color: #0072b2; background: #eef6fb; font-size: 1.05rem }\n"
    ".warnings { border-color: #d55e00; background: #fdf3ec }\n"
    "figure, .table { margin: 1.6rem 0; break-inside: avoid }\n"
    "figcaption, .more { font-size: .87rem }\n"
    "svg { max-width: 100%; height: auto }\n"
    ".table { overflow-x: auto }\n"
    "table { border-collapse: collapse; min-width: 100%; font-size: .87rem;\n"
    "  font-variant-numeric: tabular-nums }\n"
    "caption { text-align: left; font-weight: 600; padding-bottom: .3rem }\n"
    "th, td { padding: .2rem .5rem; text-align: right; white-space: nowrap;\n"
    "  border-bottom: 1px solid #e5e7eb }\n"
    "tr > :first-child { text-align: left }\n"
    "thead th { border-bottom-color: #6b7280 }\n"
    "tbody th { font-weight: 400 }\n"
    "td { padding-right: 0 }\n"
    "td.e { width: 1px; padding: .2rem .5rem .2rem .25rem; color: #4b5563 }\n"
    ".methods p + p { padding-left: 2em; text-indent: -2em; font-size: .87rem }\n"
    "pre { background: #f3f4f6; padding: .6rem 1rem; white-space: pre-wrap }\n"
    "@media print { body { margin: 0; font-size: 11pt } .table { overflow: visible }\n"
    "  table { font-size: 8.5pt } }\n"
    "</style>\n";

static void write_paragraphs(const tk_document *document, tk_part part, const char *before,
                             const char *after, tk_text *text)
{
    bool any = false;
    for (const tk_block *block = document->blocks; block < document->blocks + document->count;
         block++)
        for (const char *line = block->paragraphs; block->part == part && *line;) {
            const size_t length = strcspn(line, "\n");
            tk_text_printf(text, "%s%s", any ? "" : before, length > 0 ? "<p>" : "");
            tk_markup_bytes(text, line, length);
            tk_text_printf(text, "%s", length > 0 ? "</p>\n" : "");
            line += length + (line[length] == '\n');
            any = true;
        }
    tk_text_printf(text, "%s", any ? after : "");
}

static void write_table(const tk_block *block, tk_text *text)
{
    const tk_grid *grid = &block->table.grid;
    tk_markup(text, "<div class=\"table\"><table>\n<caption>", block->table.title,
              "</caption>\n<thead><tr>");
    for (size_t c = 0; c < grid->columns; c++)
        tk_markup(text, c > 0 ? "<th scope=\"col\" colspan=\"2\">" : "<th scope=\"col\">",
                  grid->titles[c], "</th>");
    tk_text_printf(text, "</tr></thead>\n<tbody>\n");
    for (size_t r = 0; r < grid->rows; r++) {
        tk_markup(text, "<tr><th scope=\"row\">", grid->cells[0][r].value, "</th>");
        for (size_t c = 1; c < grid->columns; c++) {
            const tk_cell *cell = &grid->cells[c][r];
            tk_markup(text, "<td>", cell->value, "</td>");
            tk_markup(text, cell->error ? "<td class=\"e\">± " : "<td class=\"e\">", cell->error,
                      "</td>");
        }
        tk_text_printf(text, "</tr>\n");
    }
    tk_text_printf(text, "</tbody></table></div>\n");
    if (block->rows > grid->rows)
        tk_text_printf(text, "<p class=\"more\">And %zu more, which --json lists.</p>\n",
                       block->rows - grid->rows);
}

static void write_warnings(const tokui_result *facts, tk_text *text)
{
    const char *message = NULL, *model = NULL;
    size_t w = 0;
    for (; (message = tokui_result_warning(facts, w, NULL, &model)); w++) {
        tk_text_printf(text, "%s<p><b>Warning", w == 0 ? "<div class=\"warnings\">\n" : "");
        if (model && facts->model_count > 1)
            tk_markup(text, " on ", model, "");
        tk_markup(text, ":</b> ", message, "</p>\n");
    }
    tk_text_printf(text, "%s", w > 0 ? "</div>\n" : "");
}

static void write_figure(const tk_figure *figure, tokui_report *report, tk_text *text)
{
    tk_text svg = {0};
    tk_figure_write(figure, &svg);
    report->names[report->count] = figure->name;
    report->figures[report->count] = tk_arena_strdup(&report->arena, tk_text_string(&svg));
    tk_text_printf(text, "%s<figure id=\"%s\">\n%s", report->count++ ? "" : "<h2>Figures</h2>\n",
                   figure->name, tk_text_string(&svg));
    tk_markup(text, "<figcaption>", figure->caption, "</figcaption>\n</figure>\n");
    text->failed |= svg.failed;
    tk_text_free(&svg);
}

static void write_page(const tk_page *page, tokui_report *report, tk_text *text)
{
    const tk_document *document = &page->document;
    tk_text_printf(text, "%s", HEAD);
    tk_markup(text, "<title>", page->title, "</title>\n</head>\n<body>\n");
    tk_markup(text, "<header>\n<h1>", page->title, "</h1>\n");
    write_paragraphs(document, TK_HEADING, "", "", text);
    tk_text_printf(text, "</header>\n");
    write_paragraphs(document, TK_VERDICT, "<div class=\"verdict\">\n", "</div>\n", text);
    write_warnings(page->facts, text);
    for (size_t b = 0; b < document->count; b++)
        if (document->blocks[b].part == TK_TABLE)
            write_table(&document->blocks[b], text);
    for (size_t f = 0; f < page->gallery.count; f++)
        if (tk_figure_prune(page->gallery.figures[f]))
            write_figure(page->gallery.figures[f], report, text);
    write_paragraphs(document, TK_SMALL_PRINT, "<h2>Priors and notes</h2>\n", "", text);
    write_paragraphs(document, TK_METHODS,
                     "<h2>Methods, for a paper</h2>\n<div class=\"methods\">\n", "</div>\n", text);
    tk_text_printf(
        text, "<h2>To reproduce this</h2>\n<p>tokui %s with %s kernels, seed %" PRIu64 ".</p>\n",
        tokui_version(), tokui_simd(), page->facts->seed);
    if (page->command)
        tk_markup(text, "<pre>", page->command, "</pre>\n");
    tk_text_printf(text, "</body>\n</html>\n");
}

tokui_status tk_page_finish(tk_page *page, tokui_report **report, tokui_error *err)
{
    tokui_report *self = page->document.arena->failed ? NULL : tk_arena_owner(sizeof *self);
    tk_text text = {0};
    if (self) {
        write_page(page, self, &text);
        self->html = tk_arena_strdup(&self->arena, tk_text_string(&text));
    }
    const bool failed = !self || self->arena.failed || text.failed;
    tk_text_free(&text);
    tk_arena_free(page->document.arena);
    if (failed) {
        tokui_report_free(self);
        return tk_no_memory(err);
    }
    *report = self;
    return TOKUI_OK;
}

const char *tokui_report_html(const tokui_report *report)
{
    return report->html;
}

const char *tokui_report_figure(const tokui_report *report, size_t index, const char **name)
{
    if (index >= report->count)
        return NULL;
    if (name)
        *name = report->names[index];
    return report->figures[index];
}

void tokui_report_free(tokui_report *report)
{
    if (report)
        tk_arena_free(&report->arena);
}
