/* A document's tables as Markdown and LaTeX. */
#include <string.h>

#include "report/export.h"

typedef void (*escaper)(const char *bytes, size_t length, tk_text *text);

static void escape_markdown(const char *bytes, size_t length, tk_text *text)
{
    for (size_t at = 0; at < length; at++) {
        const bool is_control = (unsigned char)bytes[at] < ' ';
        tk_text_append(text, "\\", !is_control && strchr("\\`*_[]<>|~&$#", bytes[at]));
        tk_text_append(text, is_control ? " " : bytes + at, 1);
    }
}

static void escape_latex(const char *bytes, size_t length, tk_text *text)
{
    static const char *const FORMS[][2] = {{"\\", "\\textbackslash{}"},
                                           {"~", "$\\sim$"},
                                           {"^", "\\textasciicircum{}"},
                                           {"|", "$|$"},
                                           {"<", "$<$"},
                                           {">", "$>$"},
                                           {"±", "$\\pm$"},
                                           {"²", "$^2$"},
                                           {"[", "{[}"},
                                           {"]", "{]}"},
                                           {"*", "{*}"},
                                           {0}};
    for (size_t at = 0; at < length; at++) {
        size_t form = 0;
        while (FORMS[form][0] && strncmp(bytes + at, FORMS[form][0], strlen(FORMS[form][0])) != 0)
            form++;
        const bool is_control = (unsigned char)bytes[at] < ' ';
        if (FORMS[form][0]) {
            tk_text_printf(text, "%s", FORMS[form][1]);
            at += strlen(FORMS[form][0]) - 1;
            continue;
        }
        tk_text_append(text, "\\", !is_control && strchr("#$%&_{}", bytes[at]));
        tk_text_append(text, is_control ? " " : bytes + at, 1);
    }
}

static void write_string(const char *string, escaper escape, tk_text *text)
{
    escape(string, string ? strlen(string) : 0, text);
}

/* The heading's lines, which say what the labels mean, as sentences. */
static void write_heading(const tk_document *document, escaper escape, tk_text *text)
{
    for (size_t b = 0; b < document->count; b++)
        for (const char *line = document->blocks[b].paragraphs;
             document->blocks[b].part == TK_HEADING && *line;) {
            const size_t length = strcspn(line, "\n");
            escape(line, length, text);
            tk_text_printf(text, "%s", length > 0 && line[length - 1] == '.' ? " " : ". ");
            line += length + (line[length] == '\n');
        }
}

static void write_caption(const tk_document *document, const tk_block *block, bool is_first,
                          escaper escape, tk_text *text)
{
    const tk_grid *grid = &block->table.grid;
    bool has_doubtful = false;
    for (size_t c = 1; c < grid->columns; c++)
        for (size_t r = 0; r < grid->rows; r++)
            has_doubtful |= grid->cells[c][r].value && grid->cells[c][r].value[0] == '?';
    if (is_first)
        write_heading(document, escape, text);
    write_string(block->table.title, escape, text);
    tk_text_printf(text, ".%s",
                   has_doubtful ? " A ? marks a number that a warning puts in doubt." : "");
    if (block->rows > grid->rows)
        tk_text_printf(text, " These are the first %zu of %zu rows.", grid->rows, block->rows);
}

static void write_markdown_table(const tk_grid *grid, tk_text *text)
{
    for (size_t c = 0; c < grid->columns; c++) {
        tk_text_printf(text, "| ");
        write_string(grid->titles[c], escape_markdown, text);
        tk_text_printf(text, c + 1 < grid->columns ? " " : " |\n");
    }
    for (size_t c = 0; c < grid->columns; c++)
        tk_text_printf(text, "%s%s", c == 0 ? "|:--" : "|--:", c + 1 < grid->columns ? "" : "|\n");
    for (size_t r = 0; r < grid->rows; r++)
        for (size_t c = 0; c < grid->columns; c++) {
            const tk_cell *cell = &grid->cells[c][r];
            tk_text_printf(text, "| ");
            write_string(cell->value, escape_markdown, text);
            tk_text_printf(text, "%s%s%s", cell->error ? " ± " : "", cell->error ? cell->error : "",
                           c + 1 < grid->columns ? " " : " |\n");
        }
}

void tk_write_markdown_tables(const tk_document *document, tk_text *text)
{
    for (size_t b = 0; b < document->count; b++) {
        const bool is_first = text->length == 0;
        if (document->blocks[b].part != TK_TABLE)
            continue;
        tk_text_append(text, "\n", !is_first);
        write_caption(document, &document->blocks[b], is_first, escape_markdown, text);
        tk_text_printf(text, "\n\n");
        write_markdown_table(&document->blocks[b].table.grid, text);
    }
}

/* A number is set as mathematics, for its minus sign; any mark before it is not. */
static void write_latex_cell(const tk_cell *cell, tk_text *text)
{
    const char *value = cell->value ? cell->value : "";
    const size_t mark = *value && strchr("?*", *value) ? 2 : 0;
    const size_t digits = strspn(value + mark, "0123456789.-");
    if (digits == 0 || value[mark + digits] || strcmp(value, "-") == 0) {
        write_string(strcmp(value, "-") == 0 ? "--" : value, escape_latex, text);
        tk_text_printf(text, "%s%s", cell->error ? " $\\pm$ " : "", cell->error ? cell->error : "");
        return;
    }
    tk_text_printf(text, "%.*s$%s%s%s$", (int)mark, value, value + mark,
                   cell->error ? " \\pm " : "", cell->error ? cell->error : "");
}

static void write_latex_table(const tk_grid *grid, tk_text *text)
{
    tk_text_printf(text, "\\begin{tabular}{l");
    for (size_t c = 1; c < grid->columns; c++)
        tk_text_printf(text, "r");
    tk_text_printf(text, "}\n\\toprule\n");
    for (size_t c = 0; c < grid->columns; c++) {
        const bool is_lambda = grid->titles[c] && strcmp(grid->titles[c], "lambda") == 0;
        tk_text_printf(text, "%s%s", c > 0 ? " & " : "", is_lambda ? "$\\lambda$" : "");
        write_string(is_lambda ? "" : grid->titles[c], escape_latex, text);
    }
    tk_text_printf(text, " \\\\\n\\midrule\n");
    for (size_t r = 0; r < grid->rows; r++) {
        write_string(grid->cells[0][r].value, escape_latex, text);
        for (size_t c = 1; c < grid->columns; c++) {
            tk_text_printf(text, " & ");
            write_latex_cell(&grid->cells[c][r], text);
        }
        tk_text_printf(text, " \\\\\n");
    }
    tk_text_printf(text, "\\bottomrule\n\\end{tabular}\n");
}

void tk_write_latex_tables(const tk_document *document, tk_text *text)
{
    for (size_t b = 0; b < document->count; b++) {
        const bool is_first = text->length == 0;
        if (document->blocks[b].part != TK_TABLE)
            continue;
        tk_text_printf(text, "%s\\begin{table}\n\\centering\\small\n\\caption{",
                       is_first ? "% Needs \\usepackage{booktabs}.\n" : "\n");
        write_caption(document, &document->blocks[b], is_first, escape_latex, text);
        tk_text_printf(text, "}\n");
        write_latex_table(&document->blocks[b].table.grid, text);
        tk_text_printf(text, "\\end{table}\n");
    }
}
