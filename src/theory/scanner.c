#include "theory/scanner.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

/* Of an ASCII or Greek letter; else 0. */
static size_t letter_length(const char *at)
{
    const unsigned char first = (unsigned char)at[0];
    if ((first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z') || first == '_')
        return 1;
    const unsigned char second = first ? (unsigned char)at[1] : 0;
    return (first == 0xCE && second >= 0x91 && second <= 0xBF) ||
                   (first == 0xCF && second >= 0x80 && second <= 0x89)
               ? 2
               : 0;
}

static size_t index_length(const char *at)
{
    const size_t inside = *at == '[' ? strspn(at + 1, "0123456789,") : 0;
    return inside > 0 && at[1 + inside] == ']' ? inside + 2 : 0;
}

static size_t name_length(const char *at)
{
    size_t length = 0;
    for (size_t step = 1; step > 0; length += step)
        step = letter_length(at + length) +
               (letter_length(at + length) ? 0 : strspn(at + length, DIGITS));
    return length + index_length(at + length);
}

static size_t number_length(const char *at)
{
    const size_t whole = strspn(at, DIGITS);
    const size_t part = at[whole] == '.' ? strspn(at + whole + 1, DIGITS) : 0;
    if (whole + part == 0)
        return 0;
    const size_t length = whole + (at[whole] == '.') + part;
    if (at[length] != 'e' && at[length] != 'E')
        return length;
    const size_t sign = at[length + 1] == '-' || at[length + 1] == '+';
    const size_t power = strspn(at + length + 1 + sign, DIGITS);
    return power > 0 ? length + 1 + sign + power : length;
}

void tk_scanner_next(tk_scanner *scanner)
{
    /* As other programs write them, and as they are pasted from papers. */
    static const struct {
        const char *text;
        int word;
    } spellings[] = {{"**", '^'}, {"−", '-'}, {"·", '*'}, {"⋅", '*'}, {"×", '*'}};
    const char *at = scanner->start + scanner->length;
    at += strspn(at, " \t\r\n");
    scanner->start = at;
    scanner->length = *at != '\0';
    scanner->word = *at == '\0' || (*at > ' ' && *at < 127) ? *at : TK_WORD_STRANGE;
    if (letter_length(at) > 0 || number_length(at) > 0) {
        scanner->word = letter_length(at) > 0 ? TK_WORD_NAME : TK_WORD_NUMBER;
        scanner->length = letter_length(at) > 0 ? name_length(at) : number_length(at);
    }
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        if (strncmp(at, spellings[i].text, strlen(spellings[i].text)) == 0) {
            scanner->word = spellings[i].word;
            scanner->length = strlen(spellings[i].text);
        }
}

tk_scanner tk_scanner_start(const char *title, const char *text, tokui_error *err)
{
    tk_scanner scanner = {title, text, text, .err = err};
    scanner.length = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    tk_scanner_next(&scanner);
    return scanner;
}

void tk_scanner_widen_name(tk_scanner *scanner)
{
    const size_t length = strcspn(scanner->start, "=,[ \t\r\n");
    if (length > 0 && (scanner->word == TK_WORD_NAME || scanner->word == TK_WORD_STRANGE)) {
        scanner->word = TK_WORD_NAME;
        scanner->length = length + index_length(scanner->start + length);
    }
}

bool tk_scanner_take(tk_scanner *scanner, int word)
{
    if (scanner->word != word)
        return false;
    tk_scanner_next(scanner);
    return true;
}

tokui_status tk_scanner_fail(const tk_scanner *scanner, const char *format, ...)
{
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    size_t line = 1, column = 1;
    for (const char *at = scanner->text; at < scanner->start; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + (((unsigned char)*at & 0xC0) != 0x80);
    }
    if (line > 1)
        return tk_fail(scanner->err, TOKUI_EINVAL, "%s, line %zu, column %zu: %s", scanner->title,
                       line, column, cause);
    return tk_fail(scanner->err, TOKUI_EINVAL, "%s, column %zu: %s", scanner->title, column, cause);
}

tokui_status tk_scanner_expected(const tk_scanner *scanner, const char *what)
{
    enum { MAX_QUOTED = 40 };
    if (scanner->word == TK_WORD_END)
        return tk_scanner_fail(scanner, "expected %s, but the text ends", what);
    if (scanner->word == TK_WORD_STRANGE)
        return tk_scanner_fail(scanner, "expected %s, not this character; write powers as x^2",
                               what);
    if (scanner->length > MAX_QUOTED)
        return tk_scanner_fail(scanner, "expected %s", what);
    return tk_scanner_fail(scanner, "expected %s, not '%.*s'", what, (int)scanner->length,
                           scanner->start);
}
