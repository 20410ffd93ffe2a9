/* Where the table is in a file: its separator, its header, and whether rows start with a name. */
#ifndef TK_DATA_LAYOUT_H
#define TK_DATA_LAYOUT_H

#include "data/records.h"

typedef struct tk_layout {
    char separator;
    size_t header;      /* the record's index; those before it are a title */
    bool has_header;    /* else that record is data */
    bool has_row_names; /* which have no cell in the header, as R's write.table leaves them */
} tk_layout;

/* Judges from the first records. `separator` is 0 if it is not known. */
tokui_status tk_layout_of(const char *text, char separator, tk_layout *layout, tokui_error *err);

#endif
