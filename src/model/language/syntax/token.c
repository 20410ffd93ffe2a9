#include "model/language/syntax/token.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

/* Each spelling and what it means, longer ones first. */
static const char *const SYMBOLS[][2] = {
    {"%*%", "@"}, {"**", "^"},  {".^", "^"},  {".*", ".*"}, {"./", "/"},  {"<=", "<="},
    {">=", ">="}, {"==", "=="}, {"!=", "!="}, {"&&", "&&"}, {"||", "||"}, {"+", "+"},
    {"-", "-"},   {"*", "*"},   {"/", "/"},   {"^", "^"},   {"@", "@"},   {"<", "<"},
    {">", ">"},   {"!", "!"},   {"?", "?"},   {":", ":"},   {"=", "="},   {"~", "~"},
    {",", ","},   {";", ";"},   {"(", "("},   {")", ")"},   {"[", "["},   {"]", "]"},
    {"{", "{"},   {"}", "}"},   {"'", "'"},   {"|", "|"},   {"&", "&"},   {"\u2212", "-"}};

/* No-break, thin and ideographic spaces come with text pasted from documents. */
static const char *const SPACES[] = {" ",      "\t",     "\r",     "\n",     "\f",
                                     "\u00A0", "\u2009", "\u202F", "\u3000", "\uFEFF"};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static size_t space_length(const char *text)
{
    for (size_t i = 0; i < sizeof SPACES / sizeof *SPACES; i++)
        if (starts_with(text, SPACES[i]))
            return strlen(SPACES[i]);
    return 0;
}

/* Outside ASCII, all is a letter but spaces, U+2000 to U+22FF less the subscripts and letterlike
 * symbols, the signs for times and divide, and full-width punctuation. */
static bool is_letter(const char *text)
{
    const unsigned char first = (unsigned char)text[0];
    if (first < 0x80)
        return first == '_' || ((first | 0x20) >= 'a' && (first | 0x20) <= 'z');
    const unsigned char second = (unsigned char)text[1];
    if (first == 0xE2)
        return second == 0x82 || second == 0x84 || second > 0x8B;
    const char *const signs[] = {"\u00D7", "\u00F7", "\uFF08", "\uFF09", "\uFF0C",
                                 "\uFF1D", "\uFF5E", "\u301C", "\u3001"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (starts_with(text, signs[i]))
            return false;
    return space_length(text) == 0;
}

static size_t skip_blanks(const char *text, size_t at, bool *crossed_line)
{
    for (;;) {
        size_t length = space_length(text + at);
        if (text[at] == '#' || starts_with(text + at, "//")) {
            length = strcspn(text + at, "\n");
        } else if (starts_with(text + at, "/*")) {
            const char *close = strstr(text + at + 2, "*/");
            length = close ? (size_t)(close - text) + 2 - at : 0;
        }
        if (length == 0)
            return at;
        *crossed_line |= memchr(text + at, '\n', length) != NULL;
        at += length;
    }
}

static tk_token fault(tk_token token, const char *what)
{
    token.kind = TK_TOKEN_FAULT;
    token.symbol = what;
    return token;
}

static tk_token read_number(const char *text, size_t length, tk_token token)
{
    const char *end = tk_parse_number(text + token.at, text + length, &token.number);
    if (!end || !isfinite(token.number))
        return fault(token, "this number is too large");
    token.kind = TK_TOKEN_NUMBER;
    token.end = (size_t)(end - text);
    if (is_letter(end))
        return fault(token, "a name cannot start with a digit; write 2 * x for a product, and put "
                            "such a column's name in `backticks`");
    return token;
}

/* A dot may stand inside a name, as in R's Sepal.Length. */
static tk_token read_name(const char *text, tk_token token)
{
    const char *end = text + token.at;
    while (is_letter(end) || is_digit(*end) ||
           (*end == '.' && (is_letter(end + 1) || is_digit(end[1]))))
        end++;
    token.kind = TK_TOKEN_NAME;
    token.end = (size_t)(end - text);
    return token;
}

/* A doubled mark stands for itself. */
static tk_token read_quoted(const char *text, tk_token token)
{
    const char stops[] = {text[token.at], '\n', '\0'};
    do {
        token.end += 1 + strcspn(text + token.end + 1, stops);
        if (text[token.end] != stops[0])
            return fault(token, "this quotation is not closed");
    } while (text[++token.end] == stops[0]);
    token.kind = stops[0] == '`' ? TK_TOKEN_COLUMN : TK_TOKEN_STRING;
    return token;
}

static tk_token read_symbol(const char *text, tk_token token)
{
    if (starts_with(text + token.at, "/*"))
        return fault(token, "this comment is not closed");
    for (size_t i = 0; i < sizeof SYMBOLS / sizeof *SYMBOLS; i++)
        if (starts_with(text + token.at, SYMBOLS[i][0])) {
            token.kind = TK_TOKEN_SYMBOL;
            token.end = token.at + strlen(SYMBOLS[i][0]);
            token.symbol = SYMBOLS[i][1];
            return token;
        }
    return fault(token, (unsigned char)text[token.at] < 0x80
                            ? "this character has no meaning here; a column's name that holds it "
                              "goes in `backticks`"
                            : "this sign is not ASCII; type its plain form, or put a column's name "
                              "that holds it in `backticks`");
}

tk_token tk_token_after(const char *text, size_t length, const tk_token *previous)
{
    tk_token token = {.symbol = ""};
    token.at = token.end = skip_blanks(text, previous->end, &token.starts_line);
    const char *here = text + token.at;
    const bool transposes = token.at == previous->end && token.at > 0 &&
                            (previous->kind != TK_TOKEN_SYMBOL || strchr(")]'", here[-1]));
    if (*here == '\0')
        return token;
    if (is_digit(*here) || (*here == '.' && is_digit(here[1])))
        return read_number(text, length, token);
    if (is_letter(here))
        return read_name(text, token);
    if (*here == '`' || *here == '"' || (*here == '\'' && !transposes))
        return read_quoted(text, token);
    return read_symbol(text, token);
}

char *tk_token_text(const char *text, const tk_token *token, tk_arena *arena)
{
    char *copy = tk_arena_strndup(arena, text + token->at, token->end - token->at), *to = copy;
    if (!copy || (token->kind != TK_TOKEN_COLUMN && token->kind != TK_TOKEN_STRING))
        return copy;
    for (size_t at = token->at + 1; at + 1 < token->end; at += text[at] == text[token->at] ? 2 : 1)
        *to++ = text[at];
    *to = '\0';
    return copy;
}
