/* A whole file as UTF-8 text. */
#ifndef TK_DATA_TEXT_FILE_H
#define TK_DATA_TEXT_FILE_H

#include "base/text.h"
#include "data/stream.h"

/* Reads `path` ("-" is standard input), gzipped or not, from `encoding` (NULL is UTF-8), without a
 * byte-order mark and with "\n" ending the lines. Refuses more than `limit` bytes. The caller frees
 * `text`, after a failure too. The system's iconv says what `encoding` means: "utf-16" without a
 * byte-order mark has another order on other systems, where "utf-16le" and "utf-16be" do not. */
tokui_status tk_text_file_read(const char *path, const char *encoding, size_t limit, tk_text *text,
                               tokui_error *err);

#endif
