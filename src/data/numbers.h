/* Reading a column's cells as numbers. Private to the table's own files. */
#ifndef TK_DATA_NUMBERS_H
#define TK_DATA_NUMBERS_H

#include "data/table.h"

/* The decimal mark of a column, or 0 where its cells read differently under either. */
char tk_column_decimal(const tokui_table *table, size_t column);

bool tk_table_number(const tokui_table *table, size_t row, size_t column, char decimal,
                     double *value);

/* Fails with the place of a missing cell, and what to do about it. */
tokui_status tk_table_refuse_missing(const tokui_table *table, size_t row, size_t column,
                                     tokui_error *err);

#endif
