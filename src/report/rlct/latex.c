#include <ctype.h>

#include "report/rlct/formats.h"

static const char DIGITS[] = "0123456789";

static const char *const SYMBOLS[][2] = {
    {"->", "\\mapsto "},    {"=>", "\\Rightarrow "}, {"!=", "\\neq "},
    {"<=", "\\leq "},       {">=", "\\geq "},        {"...", "\\cdots "},
    {"~", "\\sim "},        {"±", "\\pm "},          {"−", "-"},
    {"·", "\\cdot "},       {"⋅", "\\cdot "},        {"×", "\\times "},
    {",", ",\\allowbreak "}};

/* Its spelling and its LaTeX, or NULL. */
static const char *const *find_symbol(const char *at)
{
    for (size_t i = 0; i < sizeof SYMBOLS / sizeof *SYMBOLS; i++)
        if (strncmp(at, SYMBOLS[i][0], strlen(SYMBOLS[i][0])) == 0)
            return SYMBOLS[i];
    return NULL;
}

static bool is_wide(const char *at)
{
    return (unsigned char)*at >= 0x80;
}

static bool is_letter(const char *at)
{
    return is_wide(at) ? !find_symbol(at) : isalpha((unsigned char)*at);
}

/* A character outside ASCII, for text or mathematics; returns its bytes. Plain LaTeX has fonts for
 * few, so all but Greek go by their code points. */
static size_t write_wide(const char *at, tk_text *text)
{
    static const char *const CAPITALS[] = {
        "A",       "B",        "\\Gamma",   "\\Delta", "E",    "Z",     "H",      "\\Theta", "I",
        "K",       "\\Lambda", "M",         "N",       "\\Xi", "O",     "\\Pi",   "P",       NULL,
        "\\Sigma", "T",        "\\Upsilon", "\\Phi",   "X",    "\\Psi", "\\Omega"};
    static const char *const SMALL[] = {"\\alpha",   "\\beta", "\\gamma",    "\\delta", "\\epsilon",
                                        "\\zeta",    "\\eta",  "\\theta",    "\\iota",  "\\kappa",
                                        "\\lambda",  "\\mu",   "\\nu",       "\\xi",    "o",
                                        "\\pi",      "\\rho",  "\\varsigma", "\\sigma", "\\tau",
                                        "\\upsilon", "\\phi",  "\\chi",      "\\psi",   "\\omega"};
    size_t length = 1;
    unsigned code = 0;
    while (length < 4 && ((unsigned char)at[length] & 0xC0) == 0x80)
        code = code << 6 | ((unsigned char)at[length++] & 0x3F);
    code |= ((unsigned char)*at & 0x7Fu >> length) << 6 * (length - 1);
    const char *greek = code >= 0x391 && code <= 0x3A9   ? CAPITALS[code - 0x391]
                        : code >= 0x3B1 && code <= 0x3C9 ? SMALL[code - 0x3B1]
                                                         : NULL;
    if (greek)
        tk_text_printf(text, "%s%s", greek, is_letter(at + length) ? " " : "");
    else
        tk_text_printf(text, "\\mbox{\\footnotesize[U+%04X]}", code);
    return length;
}

static void write_escaped(const char *at, const char *end, tk_text *text)
{
    for (size_t length = 1; at < end; at += length) {
        length = 1;
        if (is_wide(at)) {
            tk_text_printf(text, "\\ensuremath{");
            length = write_wide(at, text);
            tk_text_printf(text, "}");
        } else if (strchr("#%&_{}", *at)) {
            tk_text_printf(text, "\\%c", *at);
        } else if (strchr("\\^~<>|\"", *at)) {
            /* Only the typewriter font has these in their ASCII places. */
            tk_text_printf(text, "\\texttt{\\symbol{%d}}", *at);
        } else {
            tk_text_append(text, at, 1);
        }
    }
}

/* Letters and, in a subscript, digits and underscores. Returns where they end. */
static const char *write_word(const char *at, bool is_subscript, tk_text *text)
{
    const char *start = at;
    while (is_letter(at) || (*at == '.' && is_letter(at + 1)) ||
           (*at == '_' && (is_subscript || at == start)) ||
           (is_subscript && isdigit((unsigned char)*at))) {
        size_t letters = 0;
        while (!is_subscript && isalpha((unsigned char)at[letters]))
            letters++;
        if (is_wide(at)) {
            at += write_wide(at, text);
        } else if (letters > 1) {
            const bool is_log = letters == 3 && strncmp(at, "log ", 4) == 0;
            tk_text_printf(text, is_log ? "\\%.*s" : "\\mathit{%.*s}", (int)letters, at);
            at += letters;
        } else {
            tk_text_printf(text, *at == '_' ? "\\%c" : "%c", *at);
            at++;
        }
    }
    return at;
}

/* What follows a name's first digit or underscore, and its index in brackets, is a subscript. */
static size_t write_name(const char *name, tk_text *text)
{
    const char *at = write_word(name, false, text);
    const bool has_tail = *at == '_' || isdigit((unsigned char)*at);
    if (has_tail) {
        tk_text_printf(text, "_{");
        at = write_word(at + (*at == '_' && (is_letter(at + 1) || isdigit((unsigned char)at[1]))),
                        true, text);
    }
    const size_t index = *at == '[' ? strspn(at + 1, "0123456789,") : 0;
    if (index > 0) {
        tk_text_printf(text, "%s%.*s", has_tail ? "," : "_{", (int)index, at + 1);
        at += 1 + index + (at[1 + index] == ']');
    }
    tk_text_printf(text, "%s", has_tail || index > 0 ? "}" : "");
    return (size_t)(at - name);
}

/* 2.5e-3 is not 2.5 e minus 3. */
static size_t write_number(const char *at, tk_text *text)
{
    const size_t length = strspn(at, "0123456789.");
    const bool has_power = at[length] == 'e' || at[length] == 'E';
    const char *power = at + length + has_power;
    const size_t sign = *power == '-' || *power == '+';
    const size_t digits = has_power ? strspn(power + sign, DIGITS) : 0;
    tk_text_append(text, at, length);
    if (digits == 0)
        return length;
    tk_text_printf(text, "\\mathrm{e}{%.*s}", (int)(sign + digits), power);
    return length + 1 + sign + digits;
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
    const char *const *symbol = find_symbol(at);
    if (symbol) {
        tk_text_printf(text, "%s", symbol[1]);
        return strlen(symbol[0]);
    }
    if (*at == '*')
        tk_text_printf(text, "%s",
                       strspn(at + 1 + strspn(at + 1, " "), DIGITS) ? "\\cdot " : "\\,");
    else if (strchr(" +-/()[]|=<>.!", *at))
        tk_text_append(text, at, 1);
    return 1;
}

static void write_mathematics(const char *at, const char *end, tk_text *text)
{
    while (at < end) {
        const size_t caret = *at == '^' ? 1 : strncmp(at, "**", 2) == 0 ? 2 : 0;
        if (caret > 0)
            at += caret + write_exponent(at + caret, end, text);
        else if (is_letter(at) || *at == '_')
            at += write_name(at, text);
        else if (isdigit((unsigned char)*at))
            at += write_number(at, text);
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
            write_escaped(sentence, sentence + length, text);
        }
        sentence += length + (sentence[length] == '$');
    }
}

void tk_write_latex_document(const tk_rlct_outline *outline, tk_text *text)
{
    enum { MAX_INDENT = 20 };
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
                           1 + (passage->depth < MAX_INDENT ? passage->depth : MAX_INDENT));
            tk_write_latex(passage->label, text);
            tk_text_printf(text, "}{");
        }
        tk_write_latex(passage->text, text);
        tk_text_printf(text, "%s\n", passage->kind == TK_PARAGRAPH ? "" : "}");
    }
    tk_text_printf(text, "\\end{document}\n");
}
