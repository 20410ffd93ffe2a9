#include "report/document.h"

static void add(tk_document *document, tk_block block)
{
    tk_block *blocks =
        tk_arena_grow(document->arena, document->blocks, document->count, sizeof block);
    if (blocks) {
        document->blocks = blocks;
        blocks[document->count++] = block;
    }
}

void tk_document_say(tk_document *document, tk_part part, tk_text *paragraphs)
{
    if (paragraphs->length > 0)
        add(document,
            (tk_block){part, .paragraphs = tk_arena_strdup(document->arena, paragraphs->data)});
    document->arena->failed |= paragraphs->failed;
    tk_text_free(paragraphs);
    *paragraphs = (tk_text){0};
}

void tk_document_table(tk_document *document, tk_titled_grid table, size_t rows)
{
    if (table.grid.columns > 1)
        add(document, (tk_block){TK_TABLE, .table = table, .rows = rows});
}

static void write_block(const tk_block *block, tk_text *text)
{
    tk_text_append(text, "\n", text->length > 0);
    if (block->part != TK_TABLE) {
        tk_write_wrapped(block->paragraphs, 2, text);
        return;
    }
    tk_text_printf(text, "%s\n", block->table.title);
    tk_grid_write(&block->table.grid, text);
    if (block->rows > block->table.grid.rows)
        tk_text_printf(text, "and %zu more, which --json lists\n",
                       block->rows - block->table.grid.rows);
}

void tk_write_document(const tk_document *document, tk_text *text)
{
    for (size_t b = 0; b < document->count && !text->failed; b++)
        write_block(&document->blocks[b], text);
}

tokui_status tk_document_finish(tk_document *document, char **text, tokui_error *err)
{
    tk_text out = {.failed = document->arena->failed};
    tk_write_document(document, &out);
    tk_arena_free(document->arena);
    return tk_text_finish(&out, text, err);
}
