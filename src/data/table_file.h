/* Reading a table from delimited text. */
#ifndef TK_DATA_TABLE_FILE_H
#define TK_DATA_TABLE_FILE_H

#include "data/table.h"

/* Takes text as tk_text_file_read gives it, and frees it as soon as it can. `separator` is 0 if it
 * is not known. */
tokui_status tk_table_parse(tk_text *text, const char *name, char separator, tokui_table **table,
                            tokui_error *err);

#endif
