#include <ctype.h>

#include "report/rlct/outline.h"

static const char DIGITS[] = "0123456789";

/* Appends a Greek letter's command and returns its length in bytes, or 0. */
static size_t write_greek(const char *at, tk_text *text)
{
    static const char *const letters[] = {
        "A",       "B",          "\\Gamma",  "\\Delta", "E",         "Z",      "H",     "\\Theta",
        "I",       "K",          "\\Lambda", "M",       "N",         "\\Xi",   "O",     "\\Pi",
        "P",       "?",          "\\Sigma",  "T",       "\\Upsilon", "\\Phi",  "X",     "\\Psi",
        "\\Omega", "?",          "?",        "?",       "?",         "?",      "?",     "?",
        "\\alpha", "\\beta",     "\\gamma",  "\\delta", "\\epsilon", "\\zeta", "\\eta", "\\theta",
        "\\iota",  "\\kappa",    "\\lambda", "\\mu",    "\\nu",      "\\xi",   "o",     "\\pi",
        "\\rho",   "\\varsigma", "\\sigma",  "\\tau",   "\\upsilon", "\\phi",  "\\chi", "\\psi",
        "\\omega"};
    const unsigned first = (unsigned char)at[0];
    const unsigned code =
        (first & 0xE0) == 0xC0 ? (first & 0x1F) << 6 | ((unsigned char)at[1] & 0x3F) : 0;
    if (code < 0x391 || code > 0x3C9)
        return 0;
    tk_text_printf(text, "%s%s", letters[code - 0x391], isalpha((unsigned char)at[2]) ? " " : "");
    return 2;
}

static void write_escaped(const char *at, size_t length, tk_text *text)
{
    for (size_t i = 0; i < length; i++)
        if (strchr("#%&_{}", at[i]))
            tk_text_printf(text, "\\%c", at[i]);
        else if (strchr("\\^~<>|`", at[i]))
            tk_text_printf(text, "\\symbol{%d}", at[i]);
        else
            tk_text_append(text, at + i, 1);
}

/* A name's trailing digits, its index in brackets, or what follows its underscore is a subscript.
 */
static size_t write_name(const char *at, tk_text *text)
{
    size_t length = write_greek(at, text);
    if (length == 0) {
        while (isalpha((unsigned char)at[length]))
            length++;
        const bool is_log = length == 3 && strncmp(at, "log", 3) == 0, is_word = length > 1;
        tk_text_printf(text,
                       is_log    ? "\\%.*s\\,"
                       : is_word ? "\\mathit{%.*s}"
                                 : "%.*s",
                       (int)length, at);
    }
    const bool indexed = at[length] == '[' && isdigit((unsigned char)at[length + 1]);
    const size_t start = length + (indexed || at[length] == '_');
    size_t end = start;
    while (isalnum((unsigned char)at[end]) || at[end] == '_' || (indexed && at[end] == ','))
        end++;
    const bool more = !indexed && (unsigned char)at[end] >= 0xCE && (unsigned char)at[end] <= 0xCF;
    tk_text_printf(text, "%s", end > start ? "_{" : "");
    for (size_t i = start; i < end; i++)
        tk_text_printf(text, at[i] == '_' ? "\\_" : "%c", at[i]);
    tk_text_printf(text, "%s%s", end > start ? "}" : "", more ? " " : "");
    return end + (indexed && at[end] == ']');
}

static void write_mathematics(const char *at, const char *end, tk_text *text);

static size_t write_exponent(const char *at, const char *end, tk_text *text)
{
    const char *start = at + strspn(at, " "), *stop = start;
    const bool bracket = *start == '(' || *start == '{';
    if (bracket)
        stop += strcspn(start, ")}$");
    else
        stop += isalpha((unsigned char)*start)
                    ? 1
                    : (*start == '-') + strspn(start + (*start == '-'), ".0123456789");
    stop = stop < end ? stop : end;
    tk_text_printf(text, "^{");
    write_mathematics(start + bracket, stop, text);
    tk_text_printf(text, "}");
    return (size_t)(stop - at) + (bracket && stop < end);
}

static size_t write_symbol(const char *at, tk_text *text)
{
    static const char *const symbols[][2] = {
        {"->", "\\mapsto "},    {"=>", "\\Rightarrow "}, {"!=", "\\neq "},
        {"<=", "\\leq "},       {">=", "\\geq "},        {"...", "\\cdots "},
        {"~", "\\sim "},        {"±", "\\pm "},          {"−", "-"},
        {"·", "\\cdot "},       {"⋅", "\\cdot "},        {"×", "\\times "},
        {",", ",\\allowbreak "}};
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++)
        if (strncmp(at, symbols[i][0], strlen(symbols[i][0])) == 0) {
            tk_text_printf(text, "%s", symbols[i][1]);
            return strlen(symbols[i][0]);
        }
    if (*at == '*')
        tk_text_printf(text, "%s",
                       strspn(at + 1 + strspn(at + 1, " "), DIGITS) ? "\\cdot " : "\\,");
    else if (isdigit((unsigned char)*at) || strchr(" +-/()[]|=<>.!", *at))
        tk_text_append(text, at, 1);
    return 1;
}

static void write_mathematics(const char *at, const char *end, tk_text *text)
{
    while (at < end) {
        const size_t caret = *at == '^' ? 1 : strncmp(at, "**", 2) == 0 ? 2 : 0;
        const unsigned char first = (unsigned char)*at;
        if (caret > 0)
            at += caret + write_exponent(at + caret, end, text);
        else if (isalpha(first) || first == '_' || first == 0xCE || first == 0xCF)
            at += write_name(at, text);
        else
            at += write_symbol(at, text);
    }
}

void tk_write_latex(const char *sentence, tk_text *text)
{
    for (bool mathematics = false; *sentence; mathematics = !mathematics) {
        const size_t length = strcspn(sentence, "$");
        if (mathematics) {
            tk_text_printf(text, "$");
            write_mathematics(sentence, sentence + length, text);
            tk_text_printf(text, "$");
        } else {
            write_escaped(sentence, length, text);
        }
        sentence += length + (sentence[length] == '$');
    }
}

void tk_write_latex_document(const tk_outline *outline, tk_text *text)
{
    enum { DEEPEST_INDENT = 20 };
    tk_text_printf(text, "\\documentclass{article}\n\\usepackage[margin=2cm]{geometry}"
                         "\n\\setlength{\\parindent}{0pt}\n"
                         "\\newcommand{\\entry}[3]{\\par{\\leftskip=#1em\\hangindent=2em\\textbf{#"
                         "2}\\quad #3\\par}}\n"
                         "\\begin{document}\n\\raggedright\n");
    for (size_t i = 0; i < outline->count; i++) {
        const tk_passage *passage = &outline->passages[i];
        if (passage->kind == TK_PARAGRAPH) {
            tk_text_printf(text, "\n\\medskip\n");
        } else {
            tk_text_printf(text, "\\entry{%d}{",
                           1 + (passage->depth < DEEPEST_INDENT ? passage->depth : DEEPEST_INDENT));
            tk_write_latex(passage->label, text);
            tk_text_printf(text, "}{");
        }
        tk_write_latex(passage->text, text);
        tk_text_printf(text, "%s\n", passage->kind == TK_PARAGRAPH ? "" : "}");
    }
    tk_text_printf(text, "\\end{document}\n");
}
