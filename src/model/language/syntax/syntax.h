/* A model's text as a tree. */
#ifndef TK_LANGUAGE_SYNTAX_H
#define TK_LANGUAGE_SYNTAX_H

#include "base/arena.h"
#include "model/language/syntax/source.h"

typedef enum tk_expr_kind {
    TK_EXPR_NUMBER,
    TK_EXPR_NAME,
    TK_EXPR_COLUMN, /* a name in backticks */
    TK_EXPR_STRING,
    TK_EXPR_BLANK,    /* a bound or an end of a range that is left out */
    TK_EXPR_CALL,     /* `text` of the children */
    TK_EXPR_LIST,     /* [a, b] */
    TK_EXPR_INDEX,    /* the first child at the others */
    TK_EXPR_RANGE,    /* a:b in an index */
    TK_EXPR_UNARY,    /* `text` is "-", "!" or "'" */
    TK_EXPR_CHAIN,    /* operators of one precedence, from left to right */
    TK_EXPR_CHOICE,   /* a ? b : c */
    TK_EXPR_TRUNCATED /* a T[b, c] */
} tk_expr_kind;

typedef struct tk_expr {
    tk_expr_kind kind;
    size_t at, end; /* offsets in the text */
    const char *text;
    double number;
    size_t count, height;                /* of its children, and of the tree below it */
    struct tk_expr *first, *last, *next; /* its children, and its next sibling */
    const char *joint; /* in a chain, the operator before it; in a formula's call, its keyword */
    size_t joint_at;
} tk_expr;

typedef enum tk_statement_kind {
    TK_STATEMENT_CONST,
    TK_STATEMENT_PARAM,
    TK_STATEMENT_DERIVED,
    TK_STATEMENT_RESPONSE
} tk_statement_kind;

/* What may follow a response's distribution, as in `, right_censored = !event`. */
typedef enum tk_clause {
    TK_RIGHT_CENSORED,
    TK_LEFT_CENSORED,
    TK_UPPER_END,
    TK_FREQUENCY,
    TK_CLAUSE_COUNT
} tk_clause;

extern const char *const tk_clause_names[TK_CLAUSE_COUNT];

typedef struct tk_statement {
    tk_statement_kind kind;
    const char *name; /* NULL for a response */
    size_t line;
    const tk_expr *left; /* a name, with its sizes as an index; or the response */
    const tk_expr *right;
    bool is_ordered;
    const tk_expr *clauses[TK_CLAUSE_COUNT]; /* NULL where not given */
    const char *comment;                     /* to print above it, after an empty line; or NULL */
} tk_statement;

typedef struct tk_syntax {
    size_t count;
    tk_statement *statements;
} tk_syntax;

/* The tree borrows the source. */
tokui_status tk_parse_model(const tk_source *source, tk_arena *arena, tk_syntax *syntax,
                            tokui_error *err);
tokui_status tk_parse_expression(const tk_source *source, tk_arena *arena, tk_expr **expr,
                                 tokui_error *err);

#endif
