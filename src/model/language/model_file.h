/* Model files as a family. A spec's options override the file's `const` lines. */
#ifndef TK_LANGUAGE_MODEL_FILE_H
#define TK_LANGUAGE_MODEL_FILE_H

#include "model/language/compile/compile.h"

extern const tk_family tk_model_file_family;

/* Reads the file that a spec names into `arena`. The text borrows the spec. */
tokui_status tk_model_file_read(const tk_spec *spec, tk_arena *arena, tk_model_text *text,
                                tokui_error *err);

#endif
