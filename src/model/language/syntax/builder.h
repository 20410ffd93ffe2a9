/* Making syntax trees. The parser of model files and the regression formulas both build theirs
 * here, and one compiler takes either to a graph. Check the arena before walking a tree. */
#ifndef TK_LANGUAGE_BUILDER_H
#define TK_LANGUAGE_BUILDER_H

#include "model/language/syntax/syntax.h"

/* Starts as {.arena}. Texts are borrowed. */
typedef struct tk_builder {
    tk_arena *arena;
    size_t at; /* the place in the source that new nodes stand for */
    tk_syntax syntax;
    tk_expr spare; /* stands in when the arena fails */
} tk_builder;

tk_expr *tk_build_node(tk_builder *b, tk_expr_kind kind, const char *text);
tk_expr *tk_build_number(tk_builder *b, double value);

/* A name where the language reads it as one, and else in backticks. */
tk_expr *tk_build_name(tk_builder *b, const char *name);

/* Makes `child`, which has no parent yet, the last child of `parent`; returns the parent. */
tk_expr *tk_expr_adopt(tk_expr *parent, tk_expr *child);

/* The same for any node, which may so be used many times. `joint` is its operator in a chain. */
tk_expr *tk_build_child(tk_builder *b, tk_expr *parent, const char *joint, const tk_expr *child);

/* `left` and `right` joined by the operator, or whichever of them is not NULL. */
const tk_expr *tk_build_join(tk_builder *b, const tk_expr *left, const char *joint,
                             const tk_expr *right);

/* A fixed pattern in the language, such as "normal(_, _)", with a `const tk_expr *` for each _. */
const tk_expr *tk_build_pattern(tk_builder *b, const char *pattern, ...);

/* Moves a whole tree to the builder's place. */
void tk_build_relocate(const tk_builder *b, tk_expr *expr);

/* Appends it to the builder's syntax, and names it after its left side. */
void tk_build_statement(tk_builder *b, tk_statement statement);

#endif
