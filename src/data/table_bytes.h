/* A table as bytes, with all that decides how its cells are read, but not where they came from. */
#ifndef TK_DATA_TABLE_BYTES_H
#define TK_DATA_TABLE_BYTES_H

#include "base/channel.h"
#include "data/table.h"

/* The columns marked in `is_kept`, or with NULL all of them. */
void tk_table_pack(const tokui_table *table, const bool *is_kept, tk_channel *channel);

/* Free the table after a failure too. It is NULL or incomplete if the channel is then damaged. */
tokui_status tk_table_unpack(tk_channel *channel, tokui_table **table, tokui_error *err);

#endif
