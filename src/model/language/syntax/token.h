/* Cutting a model's text into tokens. */
#ifndef TK_LANGUAGE_TOKEN_H
#define TK_LANGUAGE_TOKEN_H

#include "base/arena.h"

typedef enum tk_token_kind {
    TK_TOKEN_END,
    TK_TOKEN_NUMBER,
    TK_TOKEN_NAME,
    TK_TOKEN_COLUMN, /* in backticks */
    TK_TOKEN_STRING,
    TK_TOKEN_SYMBOL,
    TK_TOKEN_FAULT
} tk_token_kind;

typedef struct tk_token {
    tk_token_kind kind;
    size_t at, end;
    bool starts_line;
    double number;
    const char *symbol; /* its usual spelling, or what is wrong for a fault; else "" */
} tk_token;

/* The token that follows `previous`; {0} stands before the first. */
tk_token tk_token_after(const char *text, size_t length, const tk_token *previous);

/* A copy of its text, without any quotation marks; NULL if the arena fails. */
char *tk_token_text(const char *text, const tk_token *token, tk_arena *arena);

#endif
