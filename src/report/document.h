/* What a report says, in order, before it is laid out for a terminal or as a page. */
#ifndef TK_REPORT_DOCUMENT_H
#define TK_REPORT_DOCUMENT_H

#include "report/tables.h"

typedef enum tk_part { TK_HEADING, TK_TABLE, TK_VERDICT, TK_SMALL_PRINT, TK_METHODS } tk_part;

typedef struct tk_block {
    tk_part part;
    const char *paragraphs; /* one a line */
    tk_titled_grid table;
    size_t rows; /* that the table would have if it were not cut short; or 0 */
} tk_block;

/* Starts as {.arena}. Check the arena. */
typedef struct tk_document {
    tk_arena *arena;
    size_t count;
    tk_block *blocks;
} tk_document;

/* These add nothing that is empty. The first frees the paragraphs. */
void tk_document_say(tk_document *document, tk_part part, tk_text *paragraphs);
void tk_document_table(tk_document *document, tk_titled_grid table, size_t rows);

/* What a reader needs first, all the rest, or as on a page both. */
enum { TK_BRIEF = 1, TK_DETAILS = 2 };
void tk_document_result(const tokui_result *result, unsigned parts, tk_document *document);

/* These lay the document out for a terminal. The second frees its arena. */
void tk_write_document(const tk_document *document, tk_text *text);
tokui_status tk_document_finish(tk_document *document, char **text, tokui_error *err);

#endif
